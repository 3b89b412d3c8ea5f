"""Coarsening by matching: contract matched pairs, level after level."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgemark.common.errors import InputError, look_up
from edgemark.engines.matching.choice import NOBODY, block_of, tie_break
from edgemark.engines.matching.clustering import clustered
from edgemark.engines.matching.levels import Level, contract, finest, has_hubs, in_ranges
from edgemark.engines.matching.matchers import MATCHERS
from edgemark.graph.csr import VERTEX, Graph, frozen, transpose
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import ThreadPool

# No coarse vertex grows past this many times the mean size on the coarsest level.
_LARGEST = 3
# Nor does a cluster grow past this many times the mean size on its own level.
_GROWTH = 16
# Matching has stalled when it leaves this share of the vertices alone, and coarsening when a level keeps that share.
MANY_SINGLE, NO_PROGRESS = 0.25, 0.95


@dataclass(frozen=True)
class Hierarchy:
    """graphs[0] is the input. Vertex v of graphs[i] is part of the vertex maps[i][v] of graphs[i + 1]."""

    graphs: list[Graph]
    maps: list[np.ndarray]


def coarsen(
    graph: Graph, vertices: int = 100, matcher: str = "suitor", *, seed: int = 1, threads: int = 1
) -> Hierarchy:
    """Shrink an undirected graph to about `vertices`. A coarse edge weighs the sum of the edges that it stands for."""
    if vertices < 1:
        raise InputError(f"vertices must be at least 1, not {vertices}")
    graphs, maps = [graph], []
    for merged, level in Coarsener(matcher, ThreadPool(threads)).levels(finest(graph), vertices, seed):
        # The transpose of an undirected graph is itself, with its rows in order.
        offsets, targets, weights = map(frozen, transpose(*level[:3], len(level.sizes)))
        graphs.append(Graph(offsets, targets, weights, False, np.arange(len(level.sizes))))
        maps.append(merged)
    return Hierarchy(graphs, maps)


class Coarsener:
    """With `clusters`, the pairs of a graph with hubs grow into clusters by label propagation."""

    def __init__(self, matcher: str, pool: ThreadPool, clusters: bool = False) -> None:
        self.match, self.pool, self.clusters = look_up("matcher", matcher, MATCHERS), pool, clusters

    def levels(self, level: Level, vertices: int, seed: int) -> Iterator[tuple[np.ndarray, Level]]:
        """Each coarser level, after the map that leads to it, down to about `vertices`."""
        largest = largest_size(level.sizes.sum(), vertices)
        clusters = self.clusters and has_hubs(level)
        while len(level.sizes) > vertices:
            merged = self._pairs(level, largest, seed)
            if clusters:
                merged = clustered(level, merged, min(largest, _GROWTH * int(level.sizes.sum()) // len(merged)))
            if merged.max() + 1 > NO_PROGRESS * len(merged):
                return
            level, seed = contract(level, merged, self.pool), (seed + 1) % 2**63
            yield merged, level

    def _pairs(self, level: Level, largest: int, seed: int) -> np.ndarray:
        vertices = len(level.sizes)
        scales, ratings = np.empty(vertices), np.empty(len(level.targets))
        in_ranges(self.pool, level.offsets, partial(_scale, level, scales))
        in_ranges(self.pool, level.offsets, partial(_rate, level, largest, seed, scales, ratings))
        mates = self.match(block_of(level.offsets, level.targets, ratings, seed), self.pool)
        if np.count_nonzero(mates == NOBODY) > MANY_SINGLE * vertices:
            _pair_siblings(level, largest, mates, np.full(vertices + 1, NOBODY, VERTEX))
        return np.asarray(_number(mates))


def largest_size(total: int, vertices: int) -> int:
    return max(int(_LARGEST * total / vertices), 2)


@inlined
def jitter(seed: int, one: int, other: int) -> float:
    """A factor of up to 1.016. It leaves few ties, which matchers are slower to break."""
    return float((2**26 + np.int64(tie_break(seed, one, other) >> np.uint64(44))) / 2**26)


@kernel(allocates=False)
def _scale(level: Level, scales: np.ndarray, first: int, last: int) -> None:
    """An edge counts for less between large or well-connected ends. Else hubs swallow each other, level after level."""
    for vertex in range(first, last):
        total = 0.0
        for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
            total += abs(level.weights[arc])
        scales[vertex] = 1 / np.sqrt(np.sqrt(total * max(level.sizes[vertex], 1)))


@kernel(allocates=False)
def _rate(
    level: Level, largest: int, seed: int, scales: np.ndarray, ratings: np.ndarray, first: int, last: int
) -> None:
    """What the matcher sees as weights, which is zero for a pair that would be too large."""
    for vertex in range(first, last):
        room = largest - level.sizes[vertex]
        for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
            target = np.uint32(level.targets[arc])
            rating = level.weights[arc] * (scales[vertex] * scales[target] * jitter(seed, vertex, level.targets[arc]))
            ratings[arc] = rating if level.sizes[target] <= room and rating > 0 else 0.0


@kernel(allocates=False)
def _pair_siblings(level: Level, largest: int, mates: np.ndarray, waiting: np.ndarray) -> None:
    """Pair single vertices whose heaviest edges lead to the same neighbour. Isolated ones share the last place."""
    for vertex in range(len(mates)):
        if mates[vertex] == NOBODY:
            favourite, heaviest = len(mates), 0.0
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                if level.weights[arc] > heaviest:
                    favourite, heaviest = level.targets[arc], level.weights[arc]
            other = waiting[favourite]
            if other != NOBODY and level.sizes[vertex] + level.sizes[other] <= largest:
                mates[vertex], mates[other], waiting[favourite] = other, vertex, NOBODY
            elif other == NOBODY or level.sizes[vertex] < level.sizes[other]:
                waiting[favourite] = vertex


@kernel
def _number(mates: np.ndarray) -> np.ndarray:
    """Overwrite each vertex's mate with the number of its coarse vertex."""
    count = 0
    for vertex in range(len(mates)):
        if 0 <= mates[vertex] < vertex:
            mates[vertex] = mates[mates[vertex]]
        else:
            mates[vertex] = count
            count += 1
    return mates
