"""An insertion on the CPU that is large beside the lists: all of them are written anew, into a new pool.

Arcs are appended with no search, and one pass over each list then merges its repeats. Both kernels are a
`ThreadPool.loop` over the groups of a dealt batch, whose rows are bounds[group]:bounds[group + 1].
"""

import numpy as np

from edgemark.engines.dynamic.blocks import (
    ABSENT,
    Blocks,
    block_words,
    capacity_for,
    copy_arc,
    is_sparse,
    list_of,
    merge_arc,
    place_of,
    read_values,
    type_at,
    value_columns,
    write_arc,
)
from edgemark.engines.dynamic.updates import GROUPS, RUN, add_hints
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import prefetch_to_write
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import claim

# Of a hashed target. A byte for each then fits a core's own cache.
_MARK_BITS = 18
_AHEAD = 16


@kernel(allocates=False)
def measure(
    old: Blocks,
    heads: np.ndarray,
    words: np.ndarray,
    ends: np.ndarray,
    bounds: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    """Give the new `heads` their capacities and their starts within their run, and count the `words` of each run."""
    group, stop = claim(jobs, thread)
    while group < stop:
        for row in span(bounds[group], bounds[group + 1]):
            heads[np.uint64(2 * np.int64(ends[row, 0]) + 1)] += 1
        for run in range(group, len(words), GROUPS):
            start = 0
            for vertex in _vertices_of(old, run):
                capacity = capacity_for(heads[2 * vertex + 1] + list_of(old, vertex)[1])
                heads[2 * vertex], heads[2 * vertex + 1] = start, capacity << 32
                start += block_words(old, capacity)
            words[run] = start
        group, stop = claim(jobs, thread)


@kernel
def fill(
    old: Blocks,
    new: Blocks,
    starts: np.ndarray,
    merge: int,
    ends: np.ndarray,
    values: np.ndarray,
    bounds: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> tuple[int, np.ndarray]:
    """`starts` are those of the runs. Return how many rows met an arc, and the lists that this has left sparse."""
    marks, repeat = np.zeros(1 << _MARK_BITS, np.bool_), np.empty((1, value_columns(new)))
    emptied, hits, sparse = np.empty(min(len(ends), len(new.heads) // 2), VERTEX), 0, 0
    group, stop = claim(jobs, thread)
    while group < stop:
        for run in range(group, len(starts), GROUPS):
            for vertex in _vertices_of(old, run):
                _carry_over(old, new, vertex, starts[run])
        for row in range(bounds[group], bounds[group + 1]):
            start, degree, _ = list_of(new, ends[min(row + _AHEAD, len(ends) - 1), 0])
            prefetch_to_write(new.words, start + degree)
            start, degree, capacity = list_of(new, ends[row, 0])
            write_arc(new, start, capacity, degree, ends, values, row)
            new.heads[np.uint64(2 * np.int64(ends[row, 0]) + 1)] += 1
        for run in range(group, len(starts), GROUPS):
            for vertex in _vertices_of(old, run):
                start, given, capacity = list_of(new, vertex)
                repeats = given - _consolidate(new, start, given, capacity, merge, marks, repeat)
                new.heads[2 * vertex + 1] -= repeats
                hits += repeats
                if repeats and is_sparse(given - repeats, capacity):
                    emptied[sparse] = vertex
                    sparse += 1
        group, stop = claim(jobs, thread)
    return hits, emptied[:sparse]


@inlined
def _vertices_of(blocks: Blocks, run: int) -> range:
    return range(run * RUN, min((run + 1) * RUN, len(blocks.heads) // 2))


@inlined
def _carry_over(old: Blocks, new: Blocks, vertex: int, run_start: int) -> None:
    (start, degree, capacity), (to, _, room) = list_of(old, vertex), list_of(new, vertex)
    for place in range(degree):
        copy_arc(old, start, capacity, place, new, run_start + to, room, place)
    new.heads[2 * vertex], new.heads[2 * vertex + 1] = run_start + to, room << 32 | degree


@inlined
def _mark_of(blocks: Blocks, word: int) -> np.uint64:
    return np.uint64(blocks.words[np.uint64(word)]) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _MARK_BITS)


@inlined
def _consolidate(
    blocks: Blocks, start: int, given: int, capacity: int, merge: int, marks: np.ndarray, repeat: np.ndarray
) -> int:
    """Fold each repeat into the first of its kind, close the gaps, make the index, and return the degree.

    Only an arc whose target is marked can be a repeat. No mark is set before, or after.
    """
    degree, hinted, is_indexed = 0, 0, capacity >= blocks.indexed_from
    for place in range(given):
        mark = _mark_of(blocks, start + place)
        if marks[mark]:
            if is_indexed:
                add_hints(blocks, start, capacity, hinted, degree, hinted == 0)
                hinted = degree
            kind = type_at(blocks, start, capacity, place)
            first = place_of(blocks, start, degree, capacity, blocks.words[start + place], kind)
            if first != ABSENT:
                read_values(blocks, start, capacity, place, repeat, 0)
                merge_arc(blocks, start, capacity, first, merge, repeat, 0)
                continue
        marks[mark] = True
        if degree < place:
            copy_arc(blocks, start, capacity, place, blocks, start, capacity, degree)
        degree += 1
    if is_indexed:
        add_hints(blocks, start, capacity, hinted, degree, hinted == 0)
    for place in range(degree):
        marks[_mark_of(blocks, start + place)] = False
    return degree
