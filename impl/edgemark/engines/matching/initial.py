"""The first partition, of a graph so small that every rank holds it: the best of several multilevel runs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from edgemark.engines.matching.bisection import side_limit, split
from edgemark.engines.matching.coarsening import Coarsener
from edgemark.engines.matching.hierarchy import Levels, Refiner
from edgemark.engines.matching.levels import Level, cut_of, induced
from edgemark.engines.matching.packing import loads_of
from edgemark.engines.matching.shares import Share
from edgemark.graph.csr import VERTEX
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import ThreadPool
from edgemark.parallel.threads import in_threads

# Coarsening stops at this many vertices for each part, or at this many in all.
_PER_PART, _FEWEST = 20, 100
# A graph of so few vertices is bisected as it is, with the best of this many tries.
_FLAT, _BISECTIONS = 400, 4
# With more parts, each is too small for its first shape to matter much, and every bisection gets one try.
_MANY_PARTS = 2000
_MOST_TRIES = 12
# In arcs, what a try spends on each part.
_COST_OF_A_PART = 500


def coarsest_vertices(parts: int) -> int:
    return max(_PER_PART * parts, _FEWEST)


@dataclass(frozen=True, order=True)
class Try:
    overflow: int
    cut: float
    number: int
    parts: np.ndarray
    near: np.ndarray
    levels: int


@dataclass(frozen=True)
class Method:
    coarsener: Coarsener
    seed: int
    # Whether to keep only the maps between levels.
    forget: bool

    def levels(self, level: Level, vertices: int) -> Levels:
        share = Share(level)
        return Levels(share, self.coarsener.steps(share, vertices, self.seed), self.forget, self.coarsener.pool)


def best_of_tries(level: Level, refiner: Refiner, method: Method, budget: float, comm: Comm) -> Try:
    """Collective. The tries together cost about `budget` arcs, and are dealt out to the ranks and their threads."""
    count, arcs, threads = len(refiner.limits), len(level.targets), refiner.pool.threads
    if count == 1:
        return Try(0, 0, 0, np.zeros(len(level.sizes), VERTEX), np.zeros(len(level.sizes), bool), 0)
    coarsest = arcs * min(coarsest_vertices(count) / len(level.sizes), 1) ** (0.5 if refiner.hubs else 1)
    cost = arcs + 2 * coarsest * math.log2(count) + _COST_OF_A_PART * count
    # Clusters suit roads and social graphs, and pairs suit meshes, so tries come in twos.
    tries = 2 * min(max(round(budget / cost / 2), 1), _MOST_TRIES // 2) if count <= _MANY_PARTS else 1
    numbers = range(comm.rank, max(tries, comm.size), comm.size)

    def attempt(number: int) -> Try:
        pool = ThreadPool(max(threads // len(numbers), 1))
        coarsener = replace(method.coarsener, pool=pool, clusters=method.coarsener.clusters and number % 2 == 0)
        own = Method(coarsener, (method.seed + 1000 * number) % 2**62, method.forget)
        return _try(level, replace(refiner, pool=pool), own, number)

    best = min(in_threads(attempt, numbers, threads))
    winner = min(comm.allgather((best.overflow, best.cut, best.number, comm.rank)))[-1]
    overflow, cut, levels = comm.allgather((best.overflow, best.cut, best.levels))[winner]
    return Try(overflow, cut, 0, comm.broadcast(best.parts, winner), comm.broadcast(best.near, winner), levels)


def _try(level: Level, refiner: Refiner, method: Method, number: int) -> Try:
    count = len(refiner.limits)
    levels = method.levels(level, coarsest_vertices(count))
    parts = _bisect_recursively(levels.top.level, count, int(refiner.relaxed(levels.top)[0]), method)
    parts, near = levels.refined(parts, refiner.refine(levels.top, parts), refiner)
    overflow = (loads_of(parts, level.sizes, count, Comm()) - refiner.relaxed(levels.finest)).max()
    return Try(max(overflow, 0), cut_of(level, parts, refiner.pool), number, parts, near, len(levels.steps))


def _bisect_recursively(level: Level, count: int, limit: int, method: Method) -> np.ndarray:
    if len(level.sizes) <= _FLAT or count > _MANY_PARTS:
        return split(level, count, limit, 1 if count > _MANY_PARTS else _BISECTIONS, method.seed)
    shares, levels = (count // 2, count - count // 2), method.levels(level, _FEWEST)
    sides = (split(levels.top.level, count, limit, _BISECTIONS, method.seed, once=True) > 0).astype(VERTEX)
    limits = np.array([side_limit(levels.top.size, share, count, limit) for share in shares])
    refiner = Refiner(limits, False, method.coarsener.pool)
    sides = levels.refined(sides, refiner.refine(levels.top, sides), refiner)[0]
    parts = sides * VERTEX(shares[0])
    for side, share in enumerate(shares):
        vertices = np.flatnonzero(sides == side)
        if share > 1 and len(vertices):
            parts[vertices] += _bisect_recursively(induced(level, vertices), share, limit, method)
    return parts
