"""A batch on the CPU. A thread takes all the arcs of a vertex, in order of arrival, so none needs a lock.

A large batch is first dealt into groups of sources, whose lists then stay in the cache while they are changed. A
repeat within the batch finds the arc that came before it, so consolidation needs no sort.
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
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import claim

# Runs of ids are dealt to the groups in turn. Neighbouring ids then stay together, as their heads and blocks do.
# With a power of two of groups, the heads of one would all compete for the same sets of the cache.
GROUPS, RUN = 251, 128
_AHEAD = 6
_WORDS_IN_LINE = 16


@kernel(allocates=False)
def deal(ends: np.ndarray, values: np.ndarray, nexts: np.ndarray, to_ends: np.ndarray, to_values: np.ndarray) -> None:
    """Copy each row to its group's next place. With nowhere to copy to, that counts the groups' rows."""
    for row in span(0, len(ends)):
        group = np.uint32(ends[row, 0]) // np.uint32(RUN) % np.uint32(GROUPS)
        place, nexts[group] = np.uint64(nexts[group]), nexts[group] + 1
        if not len(to_ends):
            continue
        to_ends[place, 0], to_ends[place, 1] = ends[row, 0], ends[row, 1]
        if ends.shape[1] > 2:
            to_ends[place, 2] = ends[row, 2]
        for column in span(0, values.shape[1]):
            to_values[place, column] = values[row, column]


@kernel(allocates=False)
def plan(heads: np.ndarray, ends: np.ndarray, crowded: np.ndarray) -> int:
    """List each vertex that inserting these rows may overfill, with the capacity that it needs, and count them.

    A list that grows gains half its size, so that an arc moves about twice in all.
    """
    overfull = 0
    for row in range(len(ends)):
        prefetch(heads, 2 * ends[min(row + 4 * _AHEAD, len(ends) - 1), 0])
        sizes = heads[np.uint64(2 * ends[row, 0] + 1)]
        heads[np.uint64(2 * ends[row, 0] + 1)], crowded[overfull, 0] = sizes + 1, ends[row, 0]
        overfull += sizes & 0xFFFFFFFF == sizes >> 32
    for turn in range(overfull):
        sizes = heads[2 * crowded[turn, 0] + 1]
        crowded[turn, 1] = capacity_for(max(sizes & 0xFFFFFFFF, (sizes >> 32) * 5 // 4))
    for row in span(0, len(ends)):
        heads[np.uint64(2 * ends[row, 0] + 1)] -= 1
    return overfull


@kernel(allocates=False)
def apply(
    blocks: Blocks, action: int, merge: int, ends: np.ndarray, values: np.ndarray, emptied: np.ndarray, met: np.ndarray
) -> tuple[int, int]:
    """Return how many rows met an arc, and how many lists became sparse, whose vertices then head `emptied`.

    FIND fills in `values` and `met`. For INSERT, the lists have room.
    """
    hits, sparse, last = 0, 0, len(ends) - 1
    for row in range(len(ends)):
        prefetch(blocks.heads, 2 * ends[min(row + 3 * _AHEAD, last), 0])
        _prefetch_list(blocks, ends, min(row + 2 * _AHEAD, last))
        if action != INSERT:
            _prefetch_hit(blocks, ends, min(row + _AHEAD, last))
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
                emptied[sparse] = vertex
                sparse += 1
        else:
            merge_arc(blocks, start, capacity, place, merge, values, row)
        if 0 <= written < degree and capacity >= blocks.indexed_from:
            full = blocks.words[index_at(blocks, start, capacity)] >= most_hints(blocks, capacity)
            add_hints(blocks, start, capacity, 0 if full else written, degree if full else written + 1, full)
    return hits, sparse


@kernel
def plan_groups(heads: np.ndarray, ends: np.ndarray, bounds: np.ndarray, jobs: np.ndarray, thread: int) -> np.ndarray:
    """`plan` as a `ThreadPool.loop` over the groups, whose rows are bounds[group]:bounds[group + 1]."""
    crowded, count = np.empty((min(len(ends), len(heads) // 2) + 1, 2), np.int64), 0
    first, stop = claim(jobs, thread)
    while first < stop:
        count += plan(heads, ends[bounds[first] : bounds[stop]], crowded[count:])
        first, stop = claim(jobs, thread)
    return crowded[:count]


@kernel
def apply_groups(
    blocks: Blocks,
    action: int,
    merge: int,
    ends: np.ndarray,
    values: np.ndarray,
    met: np.ndarray,
    bounds: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> tuple[int, np.ndarray]:
    """`apply` in the same way. A list that became sparse may be named twice."""
    emptied, hits, sparse = np.empty(len(ends) if action == DELETE else 0, VERTEX), 0, 0
    first, stop = claim(jobs, thread)
    while first < stop:
        rows = slice(bounds[first], bounds[stop])
        more = apply(blocks, action, merge, ends[rows], values[rows], emptied[sparse:], met[rows])
        hits, sparse = hits + more[0], sparse + more[1]
        first, stop = claim(jobs, thread)
    return hits, emptied[:sparse]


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
