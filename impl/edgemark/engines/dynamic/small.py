"""A small batch on the CPU, in one call. Step by step from Python, the calls would take longer than the work.

Each array that is passed costs as much as a few updates do, so the lists come as one: their books, with addresses.
"""

import numpy as np

from edgemark.engines.dynamic import pool, updates
from edgemark.engines.dynamic.blocks import INSERT, Blocks, block_words, capacity_for, is_sparse, list_of
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import array_at
from edgemark.parallel.jit.kernels import inlined, kernel

UNDONE = -1
_CACHED_EDGES = 512
# Cells of the books. Each array has its address, and then its length.
TOP, LIVE, HEADS, REALS, FREE, COLUMNS, BOOKS = 0, 1, 2, 4, 6, 8, 12


@inlined
def is_wasteful(top: int, live: int, vertices: int) -> bool:
    """Whether the free blocks are worth a packing, which also looks at every vertex."""
    return top - live > max(live // 2, vertices, 4096)


@kernel(allocates=False)
def pack(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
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
        if not known:
            return UNDONE
        if weights is not None:  # noqa: SIM102 (numba drops only a branch that is this plain)
            if not 0 <= weights[row] < np.inf:
                return UNDONE
        for _ in range(0 if source == target else 1 if directed else 2):
            ends[count, 0], ends[count, 1] = source, target
            if weights is not None:
                values[count, 0] = weights[row]
            source, target, count = target, source, count + 1
    return count


@kernel
def deal_edges(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    living: np.ndarray,
    directed: bool,
    nexts: np.ndarray,
    to_ends: np.ndarray,
    to_values: np.ndarray,
) -> bool:
    """`pack` and `updates.deal`, a few rows at a time. `weights` may be empty. It fails if `pack` does."""
    ends, values = np.empty((2 * _CACHED_EDGES, 2), VERTEX), np.empty((2 * _CACHED_EDGES, to_values.shape[1]))
    for first in range(0, len(sources), _CACHED_EDGES):
        rows = slice(first, first + _CACHED_EDGES)
        if not len(weights):
            arcs = pack(sources[rows], targets[rows], None, living, directed, ends, values)
        else:
            arcs = pack(sources[rows], targets[rows], weights[rows], living, directed, ends, values)
        if arcs == UNDONE:
            return False
        updates.deal(ends[:arcs], values[:arcs], nexts, to_ends, to_values)
    return True


@kernel
def change_edges(
    books: np.ndarray,
    living: np.ndarray,
    directed: bool,
    action: int,
    merge: int,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None,
) -> tuple[int, int]:
    """`pack` and `change`. Return the arcs, and how many of them met one or else UNDONE."""
    most = len(sources) * (1 if directed else 2)
    ends, values = np.empty((most, 2), VERTEX), np.empty((most, 0 if weights is None else 1))
    arcs = pack(sources, targets, weights, living, directed, ends, values)
    return arcs, UNDONE if arcs == UNDONE else change(books, action, merge, ends[:arcs], values[:arcs])


@kernel
def change(books: np.ndarray, action: int, merge: int, ends: np.ndarray, values: np.ndarray) -> int:
    """Return the rows that met an arc. If the pool is due for packing, that is UNDONE, and nothing has changed."""
    heads, reals = array_at(books[HEADS], books[HEADS + 1], np.int64(0)), array_at(books[REALS], books[REALS + 1], 0.0)
    words, kept = array_at(books[REALS], 2 * len(reals), np.int32(0)), books[COLUMNS:]
    blocks = Blocks(heads, words, reals, kept[0], kept[1], kept[2], kept[3], np.int64(0))  # type: ignore[arg-type]
    moving, inserting = np.empty((len(ends), 2), np.int64), action == INSERT
    count = updates.plan(heads, ends, moving) if inserting else 0
    # A list moves once to grow and once to shrink at most, and shrinks to less than it had.
    most = 0
    for turn in range(count if inserting else len(ends)):
        capacity = moving[turn, 1] if inserting else list_of(blocks, ends[turn, 0])[2]
        most += 2 * block_words(blocks, capacity) if inserting or _may_shrink(blocks, ends, turn) else 0
    if books[TOP] + most > len(words) or is_wasteful(books[TOP], books[LIVE], len(heads) // 2):
        return UNDONE
    for turn in range(count):
        _resize(blocks, books, moving[turn, 0], moving[turn, 1])
    emptied = np.empty(len(ends), VERTEX)
    hits, sparse = updates.apply(blocks, action, merge, ends, values, emptied, array_at(0, 0, np.bool_(False)))
    # Room was made for repeats too.
    for turn in range(count + sparse):
        vertex = moving[turn, 0] if inserting else emptied[turn]
        _, degree, capacity = list_of(blocks, vertex)
        if is_sparse(degree, capacity):
            _resize(blocks, books, vertex, capacity_for(degree))
    return int(hits)


@inlined
def _may_shrink(blocks: Blocks, ends: np.ndarray, row: int) -> bool:
    _, degree, capacity = list_of(blocks, ends[row, 0])
    return is_sparse(degree - len(ends), capacity)


@kernel(allocates=False)
def _resize(blocks: Blocks, books: np.ndarray, vertex: int, capacity: int) -> None:
    free, (former, _, had) = array_at(books[FREE], books[FREE + 1], np.int64(0)), list_of(blocks, vertex)
    start, books[TOP] = pool.claim_block(blocks, free, books[TOP], capacity)
    pool.move_list(blocks, blocks, vertex, start, capacity)
    pool.free_block(blocks, free, former, had)
    books[LIVE] += block_words(blocks, capacity) - block_words(blocks, had)
