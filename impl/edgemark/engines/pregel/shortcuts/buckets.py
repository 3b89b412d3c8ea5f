"""A thread's buckets of the vertices that it has lowered, and relaxing the arcs of some of them."""

from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.pregel.operations import compiled
from edgemark.engines.pregel.rows import Rows
from edgemark.parallel.jit.buffers import ADDRESS, USED, extend
from edgemark.parallel.jit.intrinsics import (
    array_at,
    bits_set,
    compare_and_swap,
    copy_items,
    prefetch,
    prefetch_to_write,
    select,
    size_of,
)
from edgemark.parallel.jit.kernels import inlined, span

# The last bucket takes all that lies beyond the others.
BUCKETS = 128
BEYOND = BUCKETS - 1
# A thread lines up this many arcs before it looks where they lead, and copies that many at a time.
BATCH, _STRIP = 512, 8
# A vertex's first arcs start loading this many turns before its own.
_AHEAD = 16


class Worker(NamedTuple):
    """One thread's part of each array, or all threads'."""

    # Buffers of entries: a vertex, and the value that it was given.
    buckets: np.ndarray
    tally: np.ndarray
    # Entries that it has taken back out of the current bucket.
    queue: np.ndarray
    # A batch of arcs: where each leads, and the value that it offers.
    targets: np.ndarray
    offers: np.ndarray
    # A bit for each vertex: whether the thread has marked an arc to it in this search.
    marks: np.ndarray


@compiled
def entries_of(bucket: np.ndarray, like: Any) -> np.ndarray:
    return array_at(bucket[ADDRESS], bucket[USED] // size_of(like), like)


@inlined
def degree(rows: Rows, vertex: int) -> int:
    return int(rows.offsets[vertex + np.uint64(1)] - rows.offsets[vertex])


@inlined
def file(worker: Worker, state: Any, vertex: int, value: Any, weighted: bool) -> None:
    """Without weights, the first bucket is the next level."""
    bucket = 0
    if weighted:
        bucket = max(int(min((value - state.base) * state.per_width, BEYOND)), state.bucket)
        if bucket == BEYOND:
            worker.tally[0].least_beyond = min(worker.tally[0].least_beyond, value)
    like = worker.queue[0]
    entry = array_at(extend(worker.buckets[np.uint64(bucket)], size_of(like)), 1, like)[0]
    entry.vertex, entry.value = vertex, value


@inlined
def push(
    rows: Rows, values: np.ndarray, entries: np.ndarray, worker: Worker, state: Any, weighted: bool, shared: bool
) -> None:
    """Rows are copied end to end first. Looping over each would mispredict its end, and stall on each miss.

    Two threads may both take a vertex of the next level. They write the same value, so it is only read twice.
    """
    done = loading = arc = stop = 0
    value, last = state.level, len(entries) - 1
    while arc < stop or done <= last:
        filled = 0
        while filled < BATCH and (arc < stop or done <= last):
            if arc >= stop:
                while loading <= min(done + _AHEAD, last):
                    later = entries[np.uint64(min(loading + _AHEAD, last))].vertex
                    _prefetch_row(rows, values, entries[np.uint64(loading)].vertex, later, weighted)
                    loading += 1
                vertex, value, done = entries[np.uint64(done)].vertex, entries[np.uint64(done)].value, done + 1
                arc, stop = rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)]
                if weighted:  # An entry is out of date once its vertex has been lowered again.
                    stop = select(value == values[vertex], stop, arc)
            filled, arc = _copy_strip(rows, arc, stop, value, worker, filled, weighted), arc + _STRIP
        worker.tally[0].read += filled
        for place in span(0, _keep_lower(values, worker, filled, state.level, weighted)):
            target, offer = worker.targets[place], worker.offers[place] if weighted else state.level
            if _lowered(values, target, offer, weighted and shared):
                prefetch(rows.offsets, target)
                file(worker, state, target, offer, weighted)


@inlined
def _keep_lower(values: np.ndarray, worker: Worker, filled: int, level: Any, weighted: bool) -> int:
    """Move the arcs that would lower their targets to the front of the batch, and return their count."""
    targets, offers, count = worker.targets, worker.offers, 0
    for low in range(0, filled, 64):
        lower = np.uint64(0)
        # A bit for each arc. With no branch and no store, the loads all overlap.
        for back in span(0, min(filled - low, 64)):
            place = np.uint64(min(filled, low + 64) - 1) - back
            lower = lower + lower + np.uint64((offers[place] if weighted else level) < values[targets[place]])
        while lower:
            place = np.uint64(low) + _lowest_bit(lower)
            prefetch_to_write(values, targets[place])
            targets[np.uint64(count)] = targets[place]
            if weighted:
                offers[np.uint64(count)] = offers[place]
            count, lower = count + 1, lower & (lower - np.uint64(1))
    return count


@inlined
def mark(rows: Rows, values: np.ndarray, level: np.ndarray, worker: Worker) -> None:
    """A large level leads nearly everywhere, so threads that wrote its values would take each other's cache lines."""
    marks, last, read = worker.marks, len(level) - 1, 0
    for place in range(len(level)):
        soon, later = level[np.uint64(min(place + _AHEAD, last))], level[np.uint64(min(place + 2 * _AHEAD, last))]
        _prefetch_row(rows, values, soon.vertex, later.vertex, False)
        vertex = level[np.uint64(place)].vertex
        for arc in span(rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)]):
            marks[rows.columns[arc] >> np.uint32(6)] |= _bit(rows.columns[arc])
        read += degree(rows, vertex)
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
            vertex, fresh = word * np.uint64(64) + _lowest_bit(fresh), fresh & (fresh - np.uint64(1))
            if _lowered(values, vertex, state.level, False):
                file(worker, state, vertex, state.level, False)


@inlined
def _lowest_bit(word: np.uint64) -> np.uint64:
    return np.uint64(bits_set(~word & (word - np.uint64(1))))


@inlined
def survey(values: np.ndarray, settled: np.ndarray, low: int, high: int, state: Any) -> None:
    """Set these words' bits from the values. A pull reads them at random, and bits fit the cache."""
    for word in range(low, high):
        own, unsettled = values[64 * word : 64 * word + 64], np.uint64(0)
        for place in span(0, len(own)):
            unsettled |= np.uint64(state.level < own[place]) << place
        settled[word] = ~unsettled


@inlined
def pull(rows: Rows, values: np.ndarray, settled: np.ndarray, low: int, high: int, worker: Worker, state: Any) -> None:
    """Give the next level those of up to BATCH vertices, in these words, that have a settled neighbour."""
    waiting, count, read = worker.targets, 0, 0
    for word in span(low, high):
        unsettled = ~settled[word]
        while unsettled:
            vertex, unsettled = word * np.uint64(64) + _lowest_bit(unsettled), unsettled & (unsettled - np.uint64(1))
            waiting[np.uint64(count)] = vertex
            count += degree(rows, vertex) > 0
    for place in range(-_AHEAD, count if count else -_AHEAD):
        prefetch(rows.columns, rows.offsets[waiting[np.uint64(min(place + _AHEAD, count - 1))]])
        if place >= 0:
            vertex = waiting[np.uint64(place)]
            for arc in span(rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)]):
                read += 1
                if settled[rows.columns[arc] >> np.uint32(6)] & _bit(rows.columns[arc]):
                    values[vertex] = state.level
                    file(worker, state, vertex, state.level, False)
                    break
    worker.tally[0].read += read


@inlined
def _bit(vertex: int) -> np.uint64:
    return np.uint64(1) << np.uint64(vertex & 63)


@inlined
def _prefetch_row(rows: Rows, values: np.ndarray, vertex: int, later: int, weighted: bool) -> None:
    prefetch(rows.offsets, later)
    start, last = rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)] - 1
    prefetch(rows.columns, start)
    prefetch(rows.columns, last)
    if weighted:
        prefetch(values, vertex)
        prefetch(rows.weights, start)
        prefetch(rows.weights, last)
    # The processor follows a longer row by itself.
    for arc in range(start + 8, min(last, start + 128), 16):
        prefetch(rows.columns, arc + 8)
        if weighted:
            prefetch(rows.weights, arc)
            prefetch(rows.weights, arc + 8)


@inlined
def _copy_strip(rows: Rows, arc: int, stop: int, value: Any, worker: Worker, filled: int, weighted: bool) -> int:
    """Add a row's next arcs to the batch, and return its new length. Any too many are written over by the next."""
    at, to = np.uint64(arc), np.uint64(filled)
    if arc + _STRIP <= len(rows.columns):
        copy_items(_strip(worker.targets, to), _strip(rows.columns, at), _STRIP)
        if weighted:
            for place in span(0, _STRIP):
                worker.offers[to + place] = value + rows.weights[at + place]
    else:
        for place in span(0, min(stop - arc, _STRIP)):
            worker.targets[to + place] = rows.columns[at + place]
            if weighted:
                worker.offers[to + place] = value + rows.weights[at + place]
    return int(filled + min(stop - arc, _STRIP))


@compiled
def _strip(array: np.ndarray, first: int) -> np.ndarray:
    """A slice, without the checks of one."""
    return array_at(array.ctypes.data + first * np.uint64(size_of(array[0])), _STRIP, array[0])


@inlined
def _lowered(values: np.ndarray, vertex: int, value: Any, atomically: bool) -> bool:
    old, stored = values[vertex], False
    while value < old and not stored:
        if atomically:
            stored, old = compare_and_swap(values, vertex, old, value)
        else:
            values[vertex], stored = value, True
    return stored
