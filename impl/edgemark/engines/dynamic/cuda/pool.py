"""The memory manager's kernels on a GPU. Each size has a stack of free blocks.

Claims and releases are separate launches, so a stack only shrinks or only grows, and one atomic addition serves a
thread. Its count may run past either end meanwhile. A block that finds its stack full waits for the next packing.
"""

import numpy as np
from numba import cuda

from edgemark.engines.dynamic.blocks import (
    NO_HINT,
    Blocks,
    block_words,
    capacity_for,
    copy_arc,
    hashed,
    index_at,
    index_words,
    list_of,
    most_hints,
    read_values,
    size_class,
    type_at,
)
from edgemark.engines.dynamic.cuda.balance import each_piece, items_of, owner
from edgemark.parallel.cuda.gpu import Array, device_function, device_kernel, each_thread

TOP, WORDS = range(2)


@device_kernel
def claim(blocks: Blocks, free: Array, heights: Array, books: Array, capacities: Array, starts: Array) -> None:
    for turn in each_thread(len(capacities)):
        if capacities[turn]:
            size, words = size_class(capacities[turn]), block_words(blocks, capacities[turn])
            cuda.atomic.add(books, WORDS, words)
            height = cuda.atomic.add(heights, size, -1)
            starts[turn] = free[size, height - 1] if height > 0 else cuda.atomic.add(books, TOP, words)


@device_kernel
def release(blocks: Blocks, free: Array, heights: Array, books: Array, heads: Array) -> None:
    for turn in each_thread(len(heads)):
        capacity = heads[turn, 1] >> 32
        if capacity:
            cuda.atomic.add(books, WORDS, block_words(blocks, capacity))
            height = cuda.atomic.add(heights, size_class(capacity), 1)
            if height < free.shape[1]:
                free[size_class(capacity), height] = heads[turn, 0]


@device_kernel
def fit(blocks: Blocks, pending: Array, vertices: Array, capacities: Array) -> None:
    """The capacities for lists that have to move. Their indexes are marked as full, so that the move rebuilds them."""
    for turn in each_thread(len(vertices)):
        start, degree, capacity = list_of(blocks, vertices[turn])
        capacities[turn] = capacity_for(degree + pending[vertices[turn]])
        if capacity >= blocks.indexed_from:
            blocks.words[index_at(blocks, start, capacity)] = most_hints(blocks, capacity)


@device_function
def hint_room(blocks: Blocks, start: int, capacity: int) -> int:
    if capacity < blocks.indexed_from:
        return 1 << 32
    return most_hints(blocks, capacity) - blocks.words[index_at(blocks, start, capacity)]


@device_function
def add_hint(blocks: Blocks, start: int, capacity: int, place: int) -> None:
    """For an arc that this thread has written. The index's count is not raised."""
    if capacity >= blocks.indexed_from:
        hints, slots = index_at(blocks, start, capacity) + 2, index_words(blocks, capacity) - 2
        slot, key = hashed(blocks, capacity, blocks.words[start + place], type_at(blocks, start, capacity, place))
        while cuda.atomic.cas(blocks.words, hints + slot, np.int32(NO_HINT), np.int32(place ^ key)) != NO_HINT:
            slot = slot + 1 if slot + 1 < slots else 0


@device_function
def _keeps_index(source: Blocks, start: int, capacity: int, room: int) -> bool:
    return room == capacity and hint_room(source, start, capacity) > 0


@device_kernel
def move_indexes(offsets: Array, source: Blocks, target: Blocks, vertices: Array, starts: Array, rooms: Array) -> None:
    """Over the words of the new indexes: copy them, or clear them for `move_arcs` to fill."""
    for piece in each_piece(offsets):
        turn = 0
        for item in items_of(offsets, piece):
            turn = owner(offsets, item, turn)
            start, degree, capacity = list_of(source, vertices[turn])
            word = item - offsets[turn]
            at = index_at(target, starts[turn], rooms[turn]) + word
            if _keeps_index(source, start, capacity, rooms[turn]):
                target.words[at] = source.words[index_at(source, start, capacity) + word]
            else:
                target.words[at] = NO_HINT if word else degree


@device_kernel
def move_arcs(offsets: Array, source: Blocks, target: Blocks, vertices: Array, starts: Array, rooms: Array) -> None:
    for piece in each_piece(offsets):
        turn = 0
        for item in items_of(offsets, piece):
            turn = owner(offsets, item, turn)
            start, _, capacity = list_of(source, vertices[turn])
            place = item - offsets[turn]
            copy_arc(source, start, capacity, place, target, starts[turn], rooms[turn], place)
            if not _keeps_index(source, start, capacity, rooms[turn]):
                add_hint(target, starts[turn], rooms[turn], place)


@device_kernel
def export(offsets: Array, blocks: Blocks, vertices: Array, ends: Array, values: Array) -> None:
    for piece in each_piece(offsets):
        turn = 0
        for row in items_of(offsets, piece):
            turn = owner(offsets, row, turn)
            start, _, capacity = list_of(blocks, vertices[turn])
            place = row - offsets[turn]
            ends[row, 0], ends[row, 1] = vertices[turn], blocks.words[start + place]
            if blocks.typed:
                ends[row, 2] = type_at(blocks, start, capacity, place)
            read_values(blocks, start, capacity, place, values, row)
