"""Brandes's (2001) dependencies. A search lists the arcs of all shortest paths, between places in its own order.

Counting the paths, and passing shares back, are then two plain sweeps over that list. With sources enough, each thread
of each rank takes its own. Otherwise threads share the arcs of each wide level, and a rank lists those that leave its
own vertices. Path counts then cross to a ghost's owner after each level, and dependencies come back the same way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.structure.share import Share
from edgemark.graph.csr import frozen
from edgemark.parallel.jit.intrinsics import prefetch, select
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.fetch import Fetch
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
    if comm.size > 1:
        _load_kernels_of_both_ways(share)
    if len(sources) > together:
        sums = pool.each(lambda thread: _summed(share, own[thread :: pool.threads], _ANY_WIDTH), pool.threads)
        parts.append(comm.allreduce(sum(sums[1:], sums[0]))[share.first : share.last])
    if (together or not parts) and comm.size > 1:
        parts.append(_summed_by_ranks(share, sources[:together]))
    elif together or not parts:
        parts.append(_summed(share, sources[:together], pool.least_work * graph.vertices // (graph.arcs + 1) + 1))
    return sum(parts[1:], parts[0])


def _new_search(offsets: np.ndarray, targets: np.ndarray) -> tuple[_Search, np.ndarray]:
    """With two numbers for each place."""
    # Only what is written takes memory. NumPy asks for huge pages for a large block, so all is cut from one.
    rows = len(offsets) + 1
    pairs, tables, listed = np.split(np.empty(3 * rows + len(targets) + 1, np.uint64), [2 * rows, 3 * rows])
    counts, (places, order) = pairs.view(np.float64).reshape(rows, 2), tables.view(np.uint32).reshape(2, rows)
    places[:] = 0
    search = _Search(offsets, targets, places, order, listed, np.zeros(4, np.int64))
    # A rehearsal on a small graph then compiles what a large one needs.
    _enter(search, search.arcs[: _onward(search, search.arcs, ThreadPool(1).jobs, 0)])
    _add_by_logarithms(search, counts, np.empty(0))
    return search, counts


def _load_kernels_of_both_ways(share: Share) -> None:
    """The count of sources decides how ranks search, and a rehearsal has another. With no vertex, these do nothing."""
    search, counts = _new_search(share.offsets[:1], share.targets[:0])
    _narrow_levels(search, _ANY_WIDTH)
    _add_dependencies(search, counts, np.empty(0))
    _places_of(search, share.slots_of(search.targets)[1])
    _count_by_logarithms(search.arcs[:0], counts)
    _pass_back_by_logarithms(search.arcs[:0], counts)


def _enter_level(search: _Search, pool: ThreadPool, found: np.ndarray) -> None:
    """Follow the level's arcs on all threads, each with its row of `found`."""

    def work(jobs: np.ndarray, thread: int) -> np.ndarray:
        return np.asarray(found[thread, : _onward(search, found[thread], jobs, thread)])

    for onward in pool.loop(work, int(search.cursors[_END] - search.cursors[_BEGIN]), _PIECE):
        _enter(search, onward)


def _summed(share: Share, sources: Sequence[int], width: int) -> np.ndarray:
    """Over the whole graph. All threads help with the levels that have `width` vertices."""
    scores = np.zeros(share.graph.vertices)
    search, counts = _new_search(share.offsets, share.targets)
    found = np.empty((0 if width == _ANY_WIDTH else share.pool.threads, len(share.targets) + 1), np.uint64)
    for source in sources:
        _begin(search, int(source))
        while _narrow_levels(search, width):
            _enter_level(search, share.pool, found)
            search.cursors[[_BEGIN, _END]] = search.cursors[[_END, _FREE]]
        if not _add_dependencies(search, counts, scores):
            _add_by_logarithms(search, counts, scores)
    return scores


def _summed_by_ranks(share: Share, sources: Sequence[int]) -> np.ndarray:
    """Collective. Over this rank's slots, with logarithms of the path counts. Each ghost is reported once a source."""
    comm, offsets = share.comm, share.offsets[share.first : share.last + 1]
    (targets, ghosts), owned = share.slots_of(share.targets[offsets[0] : offsets[-1]]), len(offsets) - 1
    # Ghosts, and one spare slot, have empty rows.
    padded = np.pad(offsets - offsets[0], (0, len(ghosts) + 1), "edge")
    search, counts = _new_search(frozen(padded), frozen(targets))
    found, scores = np.empty((share.pool.threads, len(targets) + 1), np.uint64), np.zeros(owned)
    cursors, (paths, dependencies) = search.cursors, counts.T
    for source in sources:
        # Elsewhere the source is the spare slot, which no arc leads to.
        _begin(search, source - share.first if share.first <= source < share.last else owned + len(ghosts))
        counts[1], levels = 0, []
        while comm.allreduce(cursors[[_END]] - cursors[_BEGIN])[0]:
            listed, new = cursors[[_LISTED, _FREE]]
            _enter_level(search, share.pool, found)
            reached = np.sort(search.order[new : cursors[_FREE]])
            reached = reached[reached >= owned]
            fetch = Fetch(comm, share.bounds, ghosts[reached - owned])
            told, heard = search.places[reached], _places_of(search, fetch.wanted)
            counts[new : cursors[_FREE]], arcs = (-np.inf, 0), search.arcs[listed : cursors[_LISTED]]
            _count_by_logarithms(arcs, counts)
            # A ghost may have been reached before, by another rank.
            late, arrived = heard < new, fetch.to_owners(paths[told])
            np.logaddexp.at(paths, heard[~late], arrived[~late])
            levels.append((arcs, told, heard, late, fetch))
            cursors[[_BEGIN, _END]] = cursors[[_END, _FREE]]
        for arcs, told, heard, late, fetch in reversed(levels):
            # With endless paths of its own, a vertex passes nothing back.
            paths[told] = fetch.reply(np.where(late, np.inf, paths[heard]))
            dependencies[told] = fetch.reply(dependencies[heard])
            _pass_back_by_logarithms(arcs, counts)
        places = 2 + np.flatnonzero(search.order[2 : cursors[_FREE]] < owned)
        scores[search.order[places]] += dependencies[places]
    return scores


@kernel
def _places_of(search: _Search, vertices: np.ndarray) -> np.ndarray:
    places, free = np.empty(len(vertices), np.uint32), np.uint64(search.cursors[_FREE])
    for number, vertex in enumerate(vertices):
        places[number], free = _reach(search, np.uint32(vertex), free)
    search.cursors[_FREE] = free
    return places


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
def _onward(search: _Search, found: np.ndarray, jobs: np.ndarray, thread: int) -> int:
    """List the arcs from the level's vertices to those not yet reached: the place, above the vertex."""
    count, begin, end = np.uint64(0), search.cursors[_BEGIN], np.uint64(search.cursors[_END])
    start, stop = claim(jobs, thread)
    while start < stop:
        for place in span(begin + start, begin + stop):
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
    _count_by_logarithms(arcs, counts)
    _pass_back_by_logarithms(arcs, counts)
    for place in span(2, reached):
        scores[search.order[place]] += counts[place, 1]


@kernel(allocates=False)
def _count_by_logarithms(arcs: np.ndarray, counts: np.ndarray) -> None:
    for arc in arcs:
        counts[np.uint32(arc), 0] = np.logaddexp(counts[np.uint32(arc), 0], counts[arc >> _HALF, 0])


@kernel(allocates=False)
def _pass_back_by_logarithms(arcs: np.ndarray, counts: np.ndarray) -> None:
    for arc in arcs[::-1]:
        near, far = arc >> _HALF, np.uint32(arc)
        counts[near, 1] += np.exp(counts[near, 0] - counts[far, 0]) * (1 + counts[far, 1])
