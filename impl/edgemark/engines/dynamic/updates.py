"""A batch on the CPU. Each thread takes the arcs of its own vertices, in order of arrival, so none needs a lock.

A repeat within the batch finds the arc that came before it, so consolidation needs no sort.
"""

import numpy as np

from edgemark.engines.dynamic.blocks import (
    ABSENT,
    DELETE,
    FIND,
    INSERT,
    NO_HINT,
    Blocks,
    capacity_for,
    copy_arc,
    hashed,
    index_at,
    index_words,
    is_sparse,
    list_of,
    merge_arc,
    most_hints,
    place_of,
    read_values,
    type_at,
    write_arc,
)
from edgemark.parallel.jit.intrinsics import prefetch
from edgemark.parallel.jit.kernels import inlined, kernel

_AHEAD = 6
_WORDS_IN_LINE = 16


@kernel(allocates=False)
def plan(
    heads: np.ndarray, ends: np.ndarray, thread: int, threads: int, growing: bool, mine: np.ndarray, crowded: np.ndarray
) -> tuple[int, int]:
    """List this thread's rows of a batch, and each vertex that they may overfill, with the capacity that it needs."""
    count = overfull = 0
    for row in range(len(ends)):
        mine[count] = row
        # Four heads share a cache line, and so a thread.
        count += ((ends[row, 0] >> 2) * 0x9E3779B1 & 0xFFFFFFFF) * threads >> 32 == thread
    if growing:
        for turn in range(count):
            prefetch(heads, 2 * ends[mine[min(turn + 4 * _AHEAD, count - 1)], 0])
            vertex = ends[mine[turn], 0]
            sizes = heads[2 * vertex + 1]
            heads[2 * vertex + 1] = sizes + 1
            crowded[overfull, 0] = vertex
            overfull += sizes & 0xFFFFFFFF == sizes >> 32
        for turn in range(overfull):
            crowded[turn, 1] = capacity_for(heads[2 * crowded[turn, 0] + 1] & 0xFFFFFFFF)
        for turn in range(count):
            heads[2 * ends[mine[turn], 0] + 1] -= 1
    return count, overfull


@kernel(allocates=False)
def apply(
    blocks: Blocks, action: int, merge: int, ends: np.ndarray, values: np.ndarray, mine: np.ndarray, met: np.ndarray
) -> tuple[int, int]:
    """Return how many of the rows `mine` met an arc, and how many lists became sparse, which then head `mine`.

    FIND fills in `values` and `met`. For INSERT, the lists have room.
    """
    hits = sparse = 0
    for turn in range(len(mine)):
        prefetch(blocks.heads, 2 * ends[mine[min(turn + 3 * _AHEAD, len(mine) - 1)], 0])
        _prefetch_list(blocks, ends, mine[min(turn + 2 * _AHEAD, len(mine) - 1)])
        if action != INSERT:
            _prefetch_hit(blocks, ends, mine[min(turn + _AHEAD, len(mine) - 1)])
        row = mine[turn]
        vertex = ends[row, 0]
        start, degree, capacity = list_of(blocks, vertex)
        place = place_of(blocks, start, degree, capacity, ends[row, 1], ends[row, 2] if blocks.typed else 0)
        hits += place != ABSENT
        written = ABSENT
        if place == ABSENT:
            if action == INSERT:
                write_arc(blocks, start, capacity, degree, ends, values, row)
                blocks.heads[2 * vertex + 1] += 1
                written, degree = degree, degree + 1
        elif action == FIND:
            met[row] = True
            read_values(blocks, start, capacity, place, values, row)
        elif action == DELETE:
            written, degree = place, degree - 1
            copy_arc(blocks, start, capacity, degree, blocks, start, capacity, place)
            blocks.heads[2 * vertex + 1] -= 1
            if is_sparse(degree, capacity) and (degree == 0 or not is_sparse(degree + 1, capacity)):
                mine[sparse] = vertex
                sparse += 1
        else:
            merge_arc(blocks, start, capacity, place, merge, values, row)
        if 0 <= written < degree and capacity >= blocks.indexed_from:
            full = blocks.words[index_at(blocks, start, capacity)] >= most_hints(blocks, capacity)
            add_hints(blocks, start, capacity, 0 if full else written, degree if full else written + 1, full)
    return hits, sparse


@inlined
def _prefetch_list(blocks: Blocks, ends: np.ndarray, row: int) -> None:
    start, degree, capacity = list_of(blocks, ends[row, 0])
    prefetch(blocks.words, start + degree)
    if capacity >= blocks.indexed_from:
        index = index_at(blocks, start, capacity)
        prefetch(blocks.words, index)
        slot = hashed(blocks, capacity, ends[row, 1], ends[row, 2] if blocks.typed else 0)[0]
        prefetch(blocks.words, index + 2 + slot)
    else:
        for place in range(0, degree, _WORDS_IN_LINE):
            prefetch(blocks.words, start + place)


@inlined
def _prefetch_hit(blocks: Blocks, ends: np.ndarray, row: int) -> None:
    """Where the first hints lead, and the slot of the last arc, which a deletion moves into the gap."""
    start, degree, capacity = list_of(blocks, ends[row, 0])
    if degree and capacity >= blocks.indexed_from:
        hints, slots = index_at(blocks, start, capacity) + 2, index_words(blocks, capacity) - 2
        slot, key = hashed(blocks, capacity, ends[row, 1], ends[row, 2] if blocks.typed else 0)
        place = degree
        for step in range(4):
            place = min(place, (blocks.words[hints + min(slot + step, slots - 1)] ^ key) & 0xFFFFFFFF)
        prefetch(blocks.words, start + place)
        last = blocks.words[start + degree - 1], type_at(blocks, start, capacity, degree - 1)
        prefetch(blocks.words, hints + hashed(blocks, capacity, last[0], last[1])[0])


@inlined
def add_hints(blocks: Blocks, start: int, capacity: int, first: int, last: int, afresh: bool) -> None:
    """For the arcs from place `first` up to `last`."""
    words, index, slots = blocks.words, index_at(blocks, start, capacity), index_words(blocks, capacity) - 2
    if afresh:
        words[index] = 0
        for slot in range(slots):
            words[np.uint64(index + 2 + slot)] = NO_HINT
    for place in range(first, last):
        slot, key = hashed(blocks, capacity, words[start + place], type_at(blocks, start, capacity, place))
        while words[np.uint64(index + 2 + slot)] != NO_HINT:
            slot = slot + 1 if slot + 1 < slots else 0
        words[np.uint64(index + 2 + slot)] = place ^ key
    words[index] += last - first


@kernel(allocates=False)
def export(blocks: Blocks, vertices: np.ndarray, ends: np.ndarray, values: np.ndarray) -> None:
    """Write out the arcs of some lists as a batch."""
    row = 0
    for vertex in vertices:
        start, degree, capacity = list_of(blocks, vertex)
        for place in range(degree):
            ends[row, 0], ends[row, 1] = vertex, blocks.words[start + place]
            if blocks.typed:
                ends[row, 2] = blocks.words[start + capacity + place]
            read_values(blocks, start, capacity, place, values, row)
            row += 1
