"""The steps of a search that go over all vertices in order, for rounds that reach much of the graph."""

from typing import Any

import numpy as np

from edgemark.parallel.jit.bits import bit_of, lowest_bit, set_bit
from edgemark.parallel.jit.intrinsics import prefetch
from edgemark.parallel.jit.kernels import inlined, span
from edgemark.parallel.search.adjacency import AHEAD, Adjacency, degree, extent, weight_shift
from edgemark.parallel.search.buckets import Worker, file, lowered, prefetch_list

_PROBED = 64


@inlined
def mark(lists: Adjacency, values: np.ndarray, level: np.ndarray, worker: Worker) -> None:
    """A large level leads nearly everywhere, so threads that wrote its values would take each other's cache lines."""
    marks, last, read = worker.marks, len(level) - 1, 0
    for place in range(len(level)):
        soon, later = level[np.uint64(min(place + AHEAD, last))], level[np.uint64(min(place + 2 * AHEAD, last))]
        prefetch_list(lists, values, soon.vertex, later.vertex, False)
        start, stop = extent(lists.heads, level[np.uint64(place)].vertex)
        for arc in span(start, stop):
            set_bit(marks, lists.targets[arc])
        read += stop - start
    worker.tally[0].read += read


@inlined
def collect(
    marks: np.ndarray, settled: np.ndarray, values: np.ndarray, low: int, high: int, worker: Worker, state: Any
) -> None:
    """Give the next level the vertices that any thread has newly marked in these words. They are then in order."""
    for word in span(low, high):
        marked = np.uint64(0)
        for thread in range(len(marks)):
            marked |= marks[thread, word]
        fresh, settled[word] = marked & ~settled[word], marked | settled[word]
        while fresh:
            vertex, fresh = word * np.uint64(64) + lowest_bit(fresh), fresh & (fresh - np.uint64(1))
            if lowered(values, vertex, state.level, False):
                file(worker, state, vertex, state.level, False)


@inlined
def survey(values: np.ndarray, settled: np.ndarray, low: int, high: int, state: Any) -> None:
    """Set these words' bits from the values. A pull reads them at random, and bits fit the cache."""
    for word in range(low, high):
        own, unsettled = values[64 * word : 64 * word + 64], np.uint64(0)
        for place in span(0, len(own)):
            unsettled |= np.uint64(state.level < own[place]) << place
        settled[word] = ~unsettled


@inlined
def cost_of_pull(lists: Adjacency, values: np.ndarray, level: Any) -> int:
    """About how many arcs it would read, from a sample of the vertices."""
    stride, read = lists.vertices // _PROBED | 1, 0
    for vertex in range(stride // 2, lists.vertices, stride):
        start, stop = extent(lists.heads, np.uint64(vertex))
        for arc in span(start, stop if level < values[vertex] else start):
            read += 1
            if values[lists.targets[arc]] < level:
                break
    return read * stride


@inlined
def pull_level(
    lists: Adjacency,
    values: np.ndarray,
    settled: np.ndarray,
    ends: np.ndarray,
    words: tuple[int, int],
    worker: Worker,
    state: Any,
) -> None:
    """Give the next level those of up to BATCH vertices, in these words, that have a settled neighbour."""
    waiting, count, read = worker.targets, 0, 0
    for word in span(*words):
        unsettled, found = ~settled[word], np.uint64(0)
        while unsettled:
            place, unsettled = lowest_bit(unsettled), unsettled & (unsettled - np.uint64(1))
            vertex = word * np.uint64(64) + place
            is_near = bit_of(settled, ends[vertex, 0]) | bit_of(settled, ends[vertex, 1])
            found |= is_near << place
            waiting[np.uint64(count)], arcs = vertex, degree(lists, vertex)
            count, read = count + ((arcs > 2) & (is_near == 0)), read + min(arcs, 2)
        while found:
            vertex, found = word * np.uint64(64) + lowest_bit(found), found & (found - np.uint64(1))
            values[vertex] = state.level
            file(worker, state, vertex, state.level, False)
    for turn in range(-AHEAD, count if count else -AHEAD):
        prefetch(lists.targets, extent(lists.heads, waiting[np.uint64(min(turn + AHEAD, count - 1))])[0] + 1)
        if turn >= 0:
            other = waiting[np.uint64(turn)]
            start, stop = extent(lists.heads, other)
            for arc in span(start + 1, stop - 1):
                read += 1
                if bit_of(settled, lists.targets[arc]):
                    values[other] = state.level
                    file(worker, state, other, state.level, False)
                    break
    worker.tally[0].read += read


@inlined
def pull_above(lists: Adjacency, values: np.ndarray, low: int, high: int, worker: Worker, state: Any) -> None:
    """Up to BATCH vertices of a symmetric graph take the offers that the ceiling kept from them."""
    waiting, count, read = worker.targets, 0, 0
    for vertex in span(low, high):
        waiting[np.uint64(count)] = vertex
        count += (values[vertex] >= state.ceiling) & (degree(lists, vertex) > 0)
    for turn in range(-AHEAD, count if count else -AHEAD):
        later = waiting[np.uint64(min(turn + AHEAD, count - 1))]
        prefetch_list(lists, values, later, later, True)
        if 0 <= turn + AHEAD // 4 < count:
            for arc in span(*extent(lists.heads, waiting[np.uint64(turn + AHEAD // 4)])):
                prefetch(values, lists.targets[arc])
        if turn >= 0:
            read += _pull(lists, values, waiting[np.uint64(turn)], worker, state)
    worker.tally[0].read += read


@inlined
def _pull(lists: Adjacency, values: np.ndarray, vertex: int, worker: Worker, state: Any) -> int:
    """The vertex is filed only if it has something to offer in turn. Returns its degree."""
    (start, stop), shift = extent(lists.heads, vertex), np.uint64(weight_shift(lists.heads, lists.id_columns, vertex))
    least, helps = np.float64(values[vertex]), False
    for arc in span(start, stop):
        least = min(least, values[lists.targets[arc]] + lists.weights[arc + shift])
    values[vertex] = least
    for arc in span(start, stop):
        helps |= values[vertex] + lists.weights[arc + shift] < values[lists.targets[arc]]
    if helps:
        file(worker, state, vertex, values[vertex], True)
    return stop - start


@inlined
def file_reached(values: np.ndarray, low: int, high: int, worker: Worker, state: Any) -> None:
    for vertex in span(low, high):
        if values[vertex] < state.unreached:
            file(worker, state, vertex, values[vertex], True)
