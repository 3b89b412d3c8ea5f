"""Brandes's (2001) dependencies. A search lists the arcs of all shortest paths, between places in its own order.

Counting the paths, and passing shares back, are then two plain sweeps over that list. With sources enough, each thread
of each rank takes its own. Otherwise all share the arcs of each wide level, and every rank keeps the whole list.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.structure.share import Share
from edgemark.parallel.jit.intrinsics import prefetch, select
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import ThreadPool, claim

_PIECE, _AHEAD, _ANY_WIDTH = 64, 8, 2**62
# Up to so many paths, a count's reciprocal keeps all its digits.
_MOST_PATHS = 1e290
_ONE, _HALF = np.uint64(1), np.uint64(32)
# The places where a level begins and where it ends, the next free place, and the arcs that are listed.
_BEGIN, _END, _FREE, _LISTED = range(4)


class _Search(NamedTuple):
    offsets: np.ndarray
    targets: np.ndarray
    # Vertex order[p] has the place p. They count from 1, so that 0 is a vertex that was not reached.
    places: np.ndarray
    order: np.ndarray
    # The place that an arc leaves, above the one that it enters.
    arcs: np.ndarray
    cursors: np.ndarray


def sum_dependencies(share: Share, sources: Sequence[int]) -> np.ndarray:
    graph, comm, pool, workers = share.graph, share.comm, share.pool, share.comm.size * share.pool.threads
    if not all(0 <= source < graph.vertices for source in sources):
        raise InputError(f"a source is outside the vertices, which are numbered from 0 to {graph.vertices - 1}")
    together = len(sources) % workers if len(sources) < 8 * workers else 0
    own, parts = sources[together:][comm.rank :: comm.size], []
    if len(sources) > together:
        sums = pool.each(lambda thread: _summed(share, own[thread :: pool.threads], _ANY_WIDTH), pool.threads)
        parts.append(comm.allreduce(sum(sums[1:], sums[0])))
    if together or not parts:
        width = 0 if comm.size > 1 else pool.least_work * graph.vertices // (graph.arcs + 1) + 1
        parts.append(_summed(share, sources[:together], width))
    return sum(parts[1:], parts[0])[share.first : share.last]


def _summed(share: Share, sources: Sequence[int], width: int) -> np.ndarray:
    """All ranks and threads help with the levels that have `width` vertices."""
    vertices, arcs = len(share.offsets) - 1, len(share.targets)
    # Only what is written takes memory. NumPy asks for huge pages for a large block, so all is cut from one.
    rows = vertices + 2
    pairs, tables, listed = np.split(np.empty(3 * rows + arcs + 1, np.uint64), [2 * rows, 3 * rows])
    counts, (places, order) = pairs.view(np.float64).reshape(rows, 2), tables.view(np.uint32).reshape(2, rows)
    places[:] = 0
    search = _Search(share.offsets, share.targets, places, order, listed, np.zeros(4, np.int64))
    found = np.empty((0 if width == _ANY_WIDTH else share.pool.threads, arcs + 1), np.uint64)
    scores = np.zeros(vertices)

    def work(jobs: np.ndarray, thread: int) -> np.ndarray:
        return np.asarray(found[thread, : _onward(search, share.first, share.last, found[thread], jobs, thread)])

    # A rehearsal on a small graph then compiles what a large one needs.
    _enter(search, search.arcs[: _onward(search, 0, 0, search.arcs, ThreadPool(1).jobs, 0)])
    _add_by_logarithms(search, counts, scores)
    for source in sources:
        _begin(search, int(source))
        while level := _narrow_levels(search, width):
            pieces = share.pool.loop(work, level, _PIECE)
            for onward in [share.comm.allgatherv(np.concatenate(pieces))] if share.comm.size > 1 else pieces:
                _enter(search, onward)
            search.cursors[[_BEGIN, _END]] = search.cursors[[_END, _FREE]]
        if not _add_dependencies(search, counts, scores):
            _add_by_logarithms(search, counts, scores)
    return scores


@kernel(allocates=False)
def _begin(search: _Search, source: int) -> None:
    for place in range(1, search.cursors[_FREE]):
        search.places[search.order[place]] = 0
    search.places[source], search.order[1] = 1, source
    search.cursors[_BEGIN], search.cursors[_END], search.cursors[_FREE], search.cursors[_LISTED] = 1, 2, 2, 0


@inlined
def _row(search: _Search, place: np.uint64, end: np.uint64) -> range:
    """The arcs of the vertex at `place`. Those of later places below `end` start loading."""
    prefetch(search.offsets, search.order[min(place + np.uint64(2 * _AHEAD), end - _ONE)])
    prefetch(search.targets, search.offsets[search.order[min(place + np.uint64(_AHEAD), end - _ONE)]])
    vertex = np.uint64(search.order[place])
    return span(search.offsets[vertex], search.offsets[vertex + _ONE])


@inlined
def _reach(search: _Search, vertex: np.uint32, free: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The vertex's place, which it gets now if it has none, and the next free one. There is no branch to mispredict."""
    known = np.uint64(search.places[vertex])
    place = select(known == 0, free, known)
    search.places[vertex], search.order[free] = place, vertex
    return place, free + np.uint64(known == 0)


@kernel(allocates=False)
def _narrow_levels(search: _Search, width: int) -> int:
    """Go on until a level is empty, or has `width` vertices. Return how many it has."""
    cursors = search.cursors
    begin, end, listed = np.uint64(cursors[_BEGIN]), np.uint64(cursors[_END]), np.uint64(cursors[_LISTED])
    while begin < end and np.int64(end - begin) < width:
        free = end
        for place in span(begin, end):
            for arc in _row(search, place, free):
                other, free = _reach(search, np.uint32(search.targets[arc]), free)
                search.arcs[listed] = place << _HALF | other
                listed += np.uint64(other >= end)
        begin, end = end, free
    cursors[_BEGIN], cursors[_END], cursors[_FREE], cursors[_LISTED] = begin, end, end, listed
    return int(cursors[_END] - cursors[_BEGIN])


@kernel(allocates=False)
def _onward(search: _Search, first: int, last: int, found: np.ndarray, jobs: np.ndarray, thread: int) -> int:
    """List the arcs from the level's own vertices to those not yet reached: the place, above the vertex."""
    count, begin, end = np.uint64(0), search.cursors[_BEGIN], np.uint64(search.cursors[_END])
    start, stop = claim(jobs, thread)
    while start < stop:
        for place in span(begin + start, begin + stop):
            if first <= search.order[place] < last:
                for arc in _row(search, place, end):
                    other = np.uint64(search.targets[arc])
                    found[count] = place << _HALF | other
                    count += np.uint64(search.places[other] == 0)
        start, stop = claim(jobs, thread)
    return int(np.int64(count))


@kernel(allocates=False)
def _enter(search: _Search, onward: np.ndarray) -> None:
    free, listed = np.uint64(search.cursors[_FREE]), np.uint64(search.cursors[_LISTED])
    for arc in onward:
        other, free = _reach(search, np.uint32(arc), free)
        search.arcs[listed] = arc >> _HALF << _HALF | other
        listed += _ONE
    search.cursors[_FREE], search.cursors[_LISTED] = free, listed


@kernel(allocates=False)
def _add_dependencies(search: _Search, counts: np.ndarray, scores: np.ndarray) -> bool:
    """A place has its paths, and the sum of 1 over the paths of all that lies beyond it. Their product is its share.

    It returns False, and adds nothing, where there are more paths than a float can count, as on a large mesh.
    """
    reached, arcs = search.cursors[_FREE], search.arcs[: search.cursors[_LISTED]]
    for place in span(1, reached):
        counts[place, 0], counts[place, 1] = place == 1, 0
    for arc in arcs:
        counts[np.uint32(arc), 0] += counts[arc >> _HALF, 0]
    for arc in arcs[::-1]:
        paths = counts[np.uint32(arc), 0]
        if paths > _MOST_PATHS:
            return False
        counts[arc >> _HALF, 1] += 1 / paths + counts[np.uint32(arc), 1]
    for place in span(2, reached):
        scores[search.order[place]] += counts[place, 0] * counts[place, 1]
    return True


@kernel(allocates=False)
def _add_by_logarithms(search: _Search, counts: np.ndarray, scores: np.ndarray) -> None:
    """A place has the logarithm of its paths, and its dependency."""
    reached, arcs = search.cursors[_FREE], search.arcs[: search.cursors[_LISTED]]
    for place in span(1, reached):
        counts[place, 0], counts[place, 1] = 0 if place == 1 else -np.inf, 0
    for arc in arcs:
        counts[np.uint32(arc), 0] = np.logaddexp(counts[np.uint32(arc), 0], counts[arc >> _HALF, 0])
    for arc in arcs[::-1]:
        near, far = arc >> _HALF, np.uint32(arc)
        counts[near, 1] += np.exp(counts[near, 0] - counts[far, 0]) * (1 + counts[far, 1])
    for place in span(2, reached):
        scores[search.order[place]] += counts[place, 1]
