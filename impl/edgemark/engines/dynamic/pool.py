"""The memory manager's kernels on the CPU. A free block holds the start of the next free one of its size."""

import numpy as np

from edgemark.engines.dynamic.blocks import (
    Blocks,
    block_words,
    capacity_for,
    column_at,
    index_at,
    index_words,
    list_of,
    size_class,
    value_columns,
)
from edgemark.engines.dynamic.updates import add_hints
from edgemark.parallel.jit.intrinsics import prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span

NO_BLOCK = -1


@kernel(allocates=False)
def fit(degrees: np.ndarray) -> None:
    """Turn degrees into capacities."""
    for turn in range(len(degrees)):
        degrees[turn] = capacity_for(degrees[turn])


@kernel(allocates=False)
def claim(blocks: Blocks, free: np.ndarray, top: int, capacities: np.ndarray, starts: np.ndarray) -> tuple[int, int]:
    """Choose a free block for each capacity, or else one at `top`. Return the new top, and the words claimed."""
    claimed = 0
    for turn in range(len(capacities)):
        starts[turn], top = claim_block(blocks, free, top, capacities[turn])
        claimed += block_words(blocks, capacities[turn])
    return top, claimed


@inlined
def claim_block(blocks: Blocks, free: np.ndarray, top: int, capacity: int) -> tuple[int, int]:
    """Its start, and the new top."""
    size = size_class(capacity)
    if free[size] == NO_BLOCK:
        return top, top + block_words(blocks, capacity)
    start, free[size] = free[size], np.int64(blocks.reals[free[size] >> 1])
    prefetch(blocks.reals, free[size] >> 1)
    return start, top


@kernel(allocates=False)
def release(blocks: Blocks, free: np.ndarray, heads: np.ndarray, reusing: bool) -> int:
    """Free the blocks of these former heads, and return their words."""
    released = 0
    for turn in range(len(heads)):
        released += block_words(blocks, heads[turn, 1] >> 32)
        if reusing:
            free_block(blocks, free, heads[turn, 0], heads[turn, 1] >> 32)
    return released


@inlined
def free_block(blocks: Blocks, free: np.ndarray, start: int, capacity: int) -> None:
    if capacity:
        size = size_class(capacity)
        blocks.reals[start >> 1], free[size] = free[size], start


@kernel(allocates=False)
def move(source: Blocks, target: Blocks, vertices: np.ndarray, starts: np.ndarray, capacities: np.ndarray) -> None:
    """Copy lists to new blocks, and point the target's heads there. A capacity of 0 drops a list."""
    for turn in range(len(vertices)):
        later = min(turn + 8, len(vertices) - 1)
        prefetch(source.words, source.heads[2 * vertices[later]])
        prefetch(target.words, starts[later])
        move_list(source, target, vertices[turn], starts[turn], capacities[turn])


@inlined
def move_list(source: Blocks, target: Blocks, vertex: int, to: int, room: int) -> None:
    start, degree, capacity = list_of(source, vertex)
    degree = min(degree, room)
    for column in range(1 + source.typed):
        _copy(source, start + column * capacity, target, to + column * room, degree)
    for column in range(value_columns(source)):
        at = column_at(source, start, capacity, column)
        _copy(source, 2 * at, target, 2 * column_at(target, to, room, column), 2 * degree)
    if room == capacity:
        _copy(source, index_at(source, start, room), target, index_at(target, to, room), index_words(source, room))
    elif room >= target.indexed_from:
        add_hints(target, to, room, 0, degree, True)
    target.heads[2 * vertex], target.heads[2 * vertex + 1] = to, room << 32 | degree


@inlined
def _copy(source: Blocks, start: int, target: Blocks, to: int, count: int) -> None:
    for word in span(0, count):
        target.words[np.uint64(to) + word] = source.words[np.uint64(start) + word]
