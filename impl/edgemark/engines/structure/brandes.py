"""Brandes's (2001) dependencies: count shortest paths level by level, and then pass shares back up the levels.

With sources enough, each thread of each rank takes its own. Otherwise all share each wide level. Every rank then knows
all vertices' depths and counts, and reads only its own arcs.

A mesh has more shortest paths than a float can count. Such a search is made again on their logarithms.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.structure.share import Share
from edgemark.graph.csr import VERTEX, Graph
from edgemark.parallel.jit.intrinsics import compare_and_swap, prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import claim

_PIECE, _AHEAD, _ANY_WIDTH = 64, 4, 2**62
# Up to so many paths, a count's reciprocal keeps all its digits.
_MOST_PATHS = 1e290


class _Search(NamedTuple):
    offsets: np.ndarray
    targets: np.ndarray
    # Counted from 1, so that 0 is a vertex that was not reached.
    depths: np.ndarray
    # Its shortest paths. On the way back, 1 and its dependency, over those.
    paths: np.ndarray
    # Depth d has the vertices order[levels[d]:levels[d + 1]].
    order: np.ndarray
    levels: np.ndarray
    scores: np.ndarray
    in_logarithms: bool


def betweenness(
    graph: Graph, sources: Sequence[int], *, comm: Any = None, threads: int | None = 1, device: str = "cpu"
) -> np.ndarray:
    """The sum of each vertex's dependencies on `sources`, by hops. A source has none on itself."""
    share = Share("betweenness", graph, comm, threads, device, arcs=True)
    comm, pool = share.comm, share.pool
    if not all(0 <= source < graph.vertices for source in sources):
        raise InputError(f"a source is outside the vertices, which are numbered from 0 to {graph.vertices - 1}")
    together = len(sources) % (comm.size * pool.threads) if len(sources) < 8 * comm.size * pool.threads else 0
    own = sources[together:][comm.rank :: comm.size]

    def alone(thread: int) -> np.ndarray:
        return _summed(None, _new_search(share), own[thread :: pool.threads])

    parts = pool.each(alone, pool.threads) if len(sources) > together else []
    parts = [comm.allreduce(sum(parts[1:], parts[0]))] if parts else []
    if together:
        parts.append(_summed(share if comm.size * pool.threads > 1 else None, _new_search(share), sources[:together]))
    return (sum(parts[1:], parts[0]) if parts else np.zeros(graph.vertices))[share.first : share.last]


def _new_search(share: Share) -> _Search:
    vertices = len(share.offsets) - 1
    marks = (
        np.zeros(vertices, VERTEX),
        np.zeros(vertices),
        np.empty(vertices + 1, VERTEX),
        np.empty(vertices + 3, VERTEX),
    )
    return _Search(share.offsets, share.targets, *marks, np.zeros(vertices), False)


def _summed(share: Share | None, search: _Search, sources: Sequence[int]) -> np.ndarray:
    """By this thread alone, unless all of a `share` help."""
    reached = 0
    for source in sources:
        while True:
            _begin(search, reached, int(source))
            deepest = _descend(share, search)
            reached = int(search.levels[deepest + 1])
            if search.in_logarithms or _fits(search, reached):
                break
            search = search._replace(in_logarithms=True)
            search.paths.fill(-math.inf)
        _ascend(share, search, deepest)
    return search.scores


def _width(share: Share | None, search: _Search) -> int:
    """The vertices from which a level is shared."""
    if share is None:
        return _ANY_WIDTH
    return 0 if share.comm.size > 1 else share.pool.least_work * len(search.depths) // (len(search.targets) + 1) + 1


def _descend(share: Share | None, search: _Search) -> int:
    """Return the deepest level."""
    depth, levels = 1, search.levels
    while True:
        depth = _count_narrow(search, depth, _width(share, search))
        if share is None or levels[depth] == levels[depth + 1]:
            return depth - 1
        level = share.owned(search.order[levels[depth] : levels[depth + 1]])

        def work(jobs: np.ndarray, thread: int) -> np.ndarray:
            found = np.empty(len(search.depths), VERTEX)
            return found[: _count_wide(search, level, depth, found, jobs, thread)]  # noqa: B023

        found = np.concatenate(share.pool.loop(work, len(level), _PIECE))
        if share.comm.size > 1:
            everyone, counts = share.comm.allgatherv(found), share.comm.allgatherv(search.paths[found])
            search.depths[everyone], search.paths[everyone] = depth + 1, -math.inf if search.in_logarithms else 0
            with np.errstate(over="ignore"):
                (np.logaddexp if search.in_logarithms else np.add).at(search.paths, everyone, counts)
            found = np.unique(everyone)
        depth += 1
        levels[depth + 1] = levels[depth] + len(found)
        search.order[levels[depth] : levels[depth + 1]] = found


def _ascend(share: Share | None, search: _Search, depth: int) -> None:
    while (depth := _pass_narrow(search, depth, _width(share, search))) > 1 and share:
        level = share.owned(search.order[search.levels[depth] : search.levels[depth + 1]])
        share.pool.loop(partial(_pass_wide, search, level, depth), len(level), _PIECE)
        if share.comm.size > 1:
            everyone = share.comm.allgatherv(level)
            search.paths[everyone] = share.comm.allgatherv(search.paths[level])
        depth -= 1


@kernel(allocates=False)
def _begin(search: _Search, reached: int, source: int) -> None:
    for vertex in search.order[:reached]:
        search.depths[vertex], search.paths[vertex] = 0, -math.inf if search.in_logarithms else 0.0
    search.depths[source], search.paths[source] = 1, 0.0 if search.in_logarithms else 1.0
    search.order[0], search.levels[1], search.levels[2] = source, 0, 1


@kernel(allocates=False)
def _fits(search: _Search, reached: int) -> bool:
    """Where many were reached, reading all counts in order is quicker."""
    too_many = 0
    for vertex in span(0, len(search.paths) if 8 * reached > len(search.paths) else 0):
        too_many += search.paths[vertex] > _MOST_PATHS
    for vertex in search.order[: 0 if 8 * reached > len(search.paths) else reached]:
        too_many += search.paths[vertex] > _MOST_PATHS
    return not too_many


@inlined
def _plus(search: _Search, one: float, other: float) -> float:
    if search.in_logarithms:
        return max(one, other) + math.log1p(math.exp(-abs(one - other)))
    return one + other


@inlined
def _fetch_ahead(search: _Search, vertices: np.ndarray, place: int, end: int) -> None:
    prefetch(search.offsets, vertices[np.uint64(min(place + 2 * _AHEAD, end - 1))])
    prefetch(search.targets, search.offsets[np.uint32(vertices[np.uint64(min(place + _AHEAD, end - 1))])])


@kernel(allocates=False)
def _count_narrow(search: _Search, depth: int, width: int) -> int:
    """Go down until a level is empty, or has `width` vertices, and return its depth."""
    levels, order = search.levels, search.order
    while 0 < levels[depth + 1] - levels[depth] < width:
        end = np.uint64(levels[depth + 1])
        for place in range(levels[depth], levels[depth + 1]):
            _fetch_ahead(search, order, place, np.int64(end))
            vertex = np.uint32(order[np.uint64(place)])
            paths = search.paths[vertex]
            for arc in span(search.offsets[vertex], search.offsets[vertex + np.uint32(1)]):
                other = np.uint32(search.targets[arc])
                known = search.depths[other]
                if (known == 0) | (known > depth):
                    order[end], search.depths[other] = other, depth + 1
                    search.paths[other], end = _plus(search, search.paths[other], paths), end + np.uint64(known == 0)
        depth += 1
        levels[depth + 1] = end
    return depth


@kernel(allocates=False)
def _count_wide(
    search: _Search, level: np.ndarray, depth: int, found: np.ndarray, jobs: np.ndarray, thread: int
) -> int:
    count = 0
    start, stop = claim(jobs, thread)
    while start < stop:
        for place in range(start, stop):
            _fetch_ahead(search, level, place, len(level))
            vertex = np.uint32(level[place])
            for arc in span(search.offsets[vertex], search.offsets[vertex + np.uint32(1)]):
                other = np.uint32(search.targets[arc])
                known = search.depths[other]
                if known == 0 and compare_and_swap(search.depths, other, 0, depth + 1)[0]:
                    found[count] = other
                    count += 1
                done, held = 0 < known <= depth, search.paths[other] if known == 0 or known > depth else 0.0
                while not done:
                    done, held = compare_and_swap(search.paths, other, held, _plus(search, held, search.paths[vertex]))
        start, stop = claim(jobs, thread)
    return count


@inlined
def _pass_back(search: _Search, vertex: np.uint32, depth: int) -> None:
    paths, total = search.paths[vertex], 0.0
    for arc in span(search.offsets[vertex], search.offsets[vertex + np.uint32(1)]):
        other = np.uint32(search.targets[arc])
        if search.depths[other] > depth:
            total += math.exp(paths + search.paths[other]) if search.in_logarithms else paths * search.paths[other]
    search.scores[vertex] += total
    search.paths[vertex] = math.log1p(total) - paths if search.in_logarithms else (1 + total) / paths


@kernel(allocates=False)
def _pass_narrow(search: _Search, depth: int, width: int) -> int:
    """Go up to the source, or to a level of `width` vertices, and return its depth."""
    while depth > 1 and search.levels[depth + 1] - search.levels[depth] < width:
        for place in range(search.levels[depth], search.levels[depth + 1]):
            _fetch_ahead(search, search.order, place, search.levels[depth + 1])
            _pass_back(search, np.uint32(search.order[np.uint64(place)]), depth)
        depth -= 1
    return depth


@kernel(allocates=False)
def _pass_wide(search: _Search, level: np.ndarray, depth: int, jobs: np.ndarray, thread: int) -> None:
    start, stop = claim(jobs, thread)
    while start < stop:
        for place in range(start, stop):
            _fetch_ahead(search, level, place, len(level))
            _pass_back(search, np.uint32(level[place]), depth)
        start, stop = claim(jobs, thread)
