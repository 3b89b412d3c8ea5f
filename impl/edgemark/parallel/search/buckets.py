"""A thread's buckets of the vertices that it has lowered, and relaxing the arcs of some of them."""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from edgemark.parallel.jit.bits import lowest_bit
from edgemark.parallel.jit.buffers import ADDRESS, USED, extend
from edgemark.parallel.jit.internals import counting_references
from edgemark.parallel.jit.intrinsics import (
    array_at,
    compare_and_swap,
    copy_items,
    prefetch,
    prefetch_to_write,
    select,
    size_of,
)
from edgemark.parallel.jit.kernels import inlined, span
from edgemark.parallel.search.adjacency import AHEAD, Adjacency, degree, extent, prefetch_head, weight_shift

# The last bucket takes all that lies beyond the others.
BUCKETS = 128
BEYOND = BUCKETS - 1
# A thread lines up this many arcs before it looks where they lead, and copies that many at a time.
BATCH, _STRIP = 512, 8
# From this mean degree on, so many entries are out of date that a pass to drop them costs less than their lists.
_OFTEN_LOWERED = 8
# Unlike an `inlined` function, such a one may return an array.
_viewing = register_jitable(forceinline=True, error_model="numpy", **counting_references(True))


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


@_viewing
def entries_of(bucket: np.ndarray, like: Any) -> np.ndarray:
    return array_at(bucket[ADDRESS], bucket[USED] // size_of(like), like)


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
    lists: Adjacency, values: np.ndarray, entries: np.ndarray, worker: Worker, state: Any, weighted: bool, shared: bool
) -> None:
    """Rows are copied end to end first. Looping over each would mispredict its end, and stall on each miss.

    Two threads may both take a vertex of the next level. They write the same value, so it is only read twice.
    """
    done = loading = arc = stop = shift = 0
    value, last = state.level, len(entries) - 1
    if weighted and lists.arcs >= _OFTEN_LOWERED * lists.vertices:
        last = _keep_current(lists, values, entries) - 1
    while arc < stop or done <= last:
        filled = 0
        while filled < BATCH and (arc < stop or done <= last):
            if arc >= stop:
                while loading <= min(done + AHEAD, last):
                    later = entries[np.uint64(min(loading + AHEAD, last))].vertex
                    prefetch_list(lists, values, entries[np.uint64(loading)].vertex, later, weighted)
                    loading += 1
                vertex, value, done = entries[np.uint64(done)].vertex, entries[np.uint64(done)].value, done + 1
                (arc, stop), shift = extent(lists.heads, vertex), weight_shift(lists.heads, lists.id_columns, vertex)
                if weighted:  # An entry is out of date once its vertex has been lowered again.
                    stop = select(value == values[vertex], stop, arc)
            if weighted and state.pruning:
                end = min(stop, arc + BATCH + _STRIP - filled)
                kept = _copy_below(lists, arc, end, shift, value, state.ceiling, worker, filled)
                worker.tally[0].read += end - arc - (kept - filled)
                filled, arc = kept, end
            else:
                filled, arc = _copy_strip(lists, arc, stop, shift, value, worker, filled, weighted), arc + _STRIP
        worker.tally[0].read += filled
        for place in span(0, _keep_lower(values, worker, filled, state.level, weighted)):
            target, offer = worker.targets[place], worker.offers[place] if weighted else state.level
            if lowered(values, target, offer, weighted and shared):
                prefetch_head(lists.heads, target)
                file(worker, state, target, offer, weighted)


@inlined
def _keep_current(lists: Adjacency, values: np.ndarray, entries: np.ndarray) -> int:
    """Move the entries that have arcs and are not out of date to the front, and return their count."""
    count = 0
    for place in span(0, len(entries)):
        prefetch(values, entries[place].vertex)
        prefetch_head(lists.heads, entries[place].vertex)
    for place in span(0, len(entries)):
        vertex, value, kept = entries[place].vertex, entries[place].value, entries[np.uint64(count)]
        kept.vertex, kept.value = vertex, value
        count += (value == values[vertex]) & (degree(lists, vertex) > 0)
    return count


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
            place = np.uint64(low) + lowest_bit(lower)
            prefetch_to_write(values, targets[place])
            targets[np.uint64(count)] = targets[place]
            if weighted:
                offers[np.uint64(count)] = offers[place]
            count, lower = count + 1, lower & (lower - np.uint64(1))
    return count


@inlined
def prefetch_list(lists: Adjacency, values: np.ndarray, vertex: int, later: int, weighted: bool) -> None:
    prefetch_head(lists.heads, later)
    (start, stop), shift = extent(lists.heads, vertex), weight_shift(lists.heads, lists.id_columns, vertex)
    prefetch(lists.targets, start)
    prefetch(lists.targets, stop - 1)
    if weighted:
        prefetch(values, vertex)
        prefetch(lists.weights, start + shift)
        prefetch(lists.weights, stop - 1 + shift)
    # The processor follows a longer list by itself.
    for arc in range(start + 8, min(stop - 1, start + 128), 16):
        prefetch(lists.targets, arc + 8)
        if weighted:
            prefetch(lists.weights, arc + shift)
            prefetch(lists.weights, arc + shift + 8)


@inlined
def _copy_strip(
    lists: Adjacency, arc: int, stop: int, shift: int, value: Any, worker: Worker, filled: int, weighted: bool
) -> int:
    """Add a list's next arcs to the batch, and return its new length. Any too many are written over by the next."""
    at, weights_at, to = np.uint64(arc), np.uint64(arc + shift), np.uint64(filled)
    if arc + shift + _STRIP <= len(lists.weights) if weighted else arc + _STRIP <= len(lists.targets):
        copy_items(_strip(worker.targets, to), _strip(lists.targets, at), _STRIP)
        if weighted:
            for place in span(0, _STRIP):
                worker.offers[to + place] = value + lists.weights[weights_at + place]
    else:
        for place in span(0, min(stop - arc, _STRIP)):
            worker.targets[to + place] = lists.targets[at + place]
            if weighted:
                worker.offers[to + place] = value + lists.weights[weights_at + place]
    return int(filled + min(stop - arc, _STRIP))


@inlined
def _copy_below(
    lists: Adjacency, arc: int, stop: int, shift: int, value: Any, ceiling: Any, worker: Worker, filled: int
) -> int:
    """Add those of these arcs whose offers are below the ceiling to the batch, and return its new length."""
    for place in span(arc, stop):
        offer = value + lists.weights[place + np.uint64(shift)]
        worker.targets[np.uint64(filled)], worker.offers[np.uint64(filled)] = lists.targets[place], offer
        filled += offer < ceiling
    return filled


@_viewing
def _strip(array: np.ndarray, first: int) -> np.ndarray:
    """A slice, without the checks of one."""
    return array_at(array.ctypes.data + first * np.uint64(size_of(array[0])), _STRIP, array[0])


@inlined
def lowered(values: np.ndarray, vertex: int, value: Any, atomically: bool) -> bool:
    old, stored = values[vertex], False
    while value < old and not stored:
        if atomically:
            stored, old = compare_and_swap(values, vertex, old, value)
        else:
            values[vertex], stored = value, True
    return stored
