"""A small batch on the CPU, in two calls. Step by step from Python, the calls would take longer than the work."""

import numpy as np

from edgemark.engines.dynamic import pool, updates
from edgemark.engines.dynamic.blocks import INSERT, Blocks, block_words, capacity_for, is_sparse, list_of
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import kernel

UNDONE = -1


@kernel(allocates=False)
def pack(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    living: np.ndarray,
    directed: bool,
    ends: np.ndarray,
    values: np.ndarray,
) -> int:
    """Write the arcs of all edges but the loops, and count them. A batch that needs a closer look is left UNDONE."""
    count = 0
    for row in range(len(sources)):
        source, target = np.int64(sources[row]), np.int64(targets[row])
        known = 0 <= source < len(living) and 0 <= target < len(living) and living[source] and living[target]
        if not known or (values.shape[1] and not np.isfinite(weights[row])):
            return UNDONE
        for _ in range(0 if source == target else 1 if directed else 2):
            ends[count, 0], ends[count, 1] = source, target
            if values.shape[1]:
                values[count, 0] = weights[row]
            source, target, count = target, source, count + 1
    return count


@kernel
def change(
    blocks: Blocks, free: np.ndarray, top: int, action: int, merge: int, ends: np.ndarray, values: np.ndarray
) -> tuple[int, int, int]:
    """Return the rows that met an arc, the new top, and the words that came into use.

    If the pool might run out, the first is UNDONE, and nothing has changed.
    """
    rows, moving, inserting = np.empty(len(ends), np.int64), np.empty((len(ends), 2), np.int64), action == INSERT
    count = updates.plan(blocks.heads, ends, np.int64(0), np.int64(1), inserting, rows, moving)[1]
    # A list moves once to grow and once to shrink at most, and shrinks to less than it had.
    most = 0
    for turn in range(count if inserting else len(ends)):
        capacity = moving[turn, 1] if inserting else list_of(blocks, ends[turn, 0])[2]
        most += 2 * block_words(blocks, capacity) if inserting or _may_shrink(blocks, ends, turn) else 0
    if top + most > len(blocks.words):
        return UNDONE, top, 0
    top, grown = _resize(blocks, free, top, moving[:count, 0].astype(VERTEX), moving[:count, 1].copy())
    hits, sparse = updates.apply(blocks, action, merge, ends, values, rows, np.empty(0, np.bool_))
    # Room was made for repeats too.
    suspects = moving[:count, 0].copy() if inserting else rows[:sparse]
    for vertex in suspects:
        _, degree, capacity = list_of(blocks, vertex)
        if is_sparse(degree, capacity):
            top, words = _resize(blocks, free, top, np.full(1, vertex, VERTEX), np.full(1, capacity_for(degree)))
            grown += words
    return hits, top, grown


@kernel(allocates=False)
def _may_shrink(blocks: Blocks, ends: np.ndarray, row: int) -> bool:
    _, degree, capacity = list_of(blocks, ends[row, 0])
    return is_sparse(degree - len(ends), capacity)


@kernel
def _resize(
    blocks: Blocks, free: np.ndarray, top: int, vertices: np.ndarray, capacities: np.ndarray
) -> tuple[int, int]:
    starts, former = np.empty(len(vertices), np.int64), np.empty((len(vertices), 2), np.int64)
    for turn, vertex in enumerate(vertices):
        former[turn, 0], former[turn, 1] = blocks.heads[2 * vertex], blocks.heads[2 * vertex + 1]
    top, claimed = pool.claim(blocks, free, top, capacities, starts)
    pool.move(blocks, blocks, vertices, starts, capacities)
    return top, claimed - pool.release(blocks, free, former, np.bool_(True))
