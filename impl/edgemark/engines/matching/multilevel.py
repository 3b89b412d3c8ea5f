"""Multilevel partitioning (Karypis and Kumar, 1998): coarsen, cut the coarsest graph, and refine on the way back.

The large levels are dealt out to the ranks, and the first small one is gathered. All here is collective.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.matching.choice import NOBODY
from edgemark.engines.matching.coarsening import Coarsener
from edgemark.engines.matching.hierarchy import Levels, Refiner
from edgemark.engines.matching.initial import Method, best_of_tries, coarsest_vertices
from edgemark.engines.matching.levels import cut_of, induced
from edgemark.engines.matching.packing import components, densest_first, fill_in_turn, loads_of, repack
from edgemark.engines.matching.shares import Share, Step, share_of
from edgemark.graph.csr import VERTEX, Graph
from edgemark.graph.weights import summable
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.placement import placed
from edgemark.parallel.pool import ThreadPool

# A level is small once it has this share of the input's arcs and vertices, or half a rank's, or this many.
_SMALL_SHARE, _SMALL = 1 / 32, 15_000
# The tries on it may together cost what this many times as many arcs do.
_BUDGET = 8
# Parts are left empty, or to small components, for as long as the others keep this much room to move.
_ROOM = 1.03
# The start from a dense core is refined if it cuts less than this times the other, and alone if less than that.
_PROMISING, _UNBEATABLE = 1.15, 0.75


@dataclass(frozen=True)
class Partition:
    # Of this rank's own vertices.
    parts: np.ndarray
    # How many times the graph was coarsened.
    levels: int


class Partitioner:
    """Cuts an undirected graph into parts, with little weight on the edges between them, whatever the threads.

    Every rank of `comm` makes one, and calls `run`. A vertex weighs 1, or its whole number among `vertex_weights`.
    A GPU coarsens, and the host refines. Without `clusters`, the matcher makes every level. With `constant_memory`,
    only the vertex maps are kept, and each level is contracted again on the way back.
    """

    def __init__(
        self,
        graph: Graph,
        *,
        comm: Any = None,
        threads: int = 1,
        device: str = "cpu",
        vertex_weights: np.ndarray | None = None,
        matcher: str = "suitor",
        clusters: bool = True,
        constant_memory: bool = False,
    ) -> None:
        if device == "cuda" and Comm.of(comm).size > 1:
            raise InputError(f"partitioning on a GPU runs on one rank, not {Comm.of(comm).size}")
        self.comm, threads, on_gpu = placed("partitioning", comm, threads, device)
        self.pool, self.constant_memory = ThreadPool(threads), constant_memory
        self.coarsener = Coarsener(matcher, self.pool, clusters)
        self.finest = first_level(graph, self.comm, threads, vertex_weights)
        self.on_gpu: Callable[[int, int], Iterator[tuple[Step, Share]]] | None = None
        if on_gpu:
            from edgemark.engines.matching.cuda import coarsening

            self.on_gpu = coarsening.Coarsener(self.finest.level, matcher).steps

    def run(self, parts: int, imbalance: float = 0.03, seed: int = 1) -> Partition:
        """No part weighs more than (1 + imbalance) * ceil(total / parts).

        Where some vertices are too heavy for that, it is as balanced as dealing them out, heaviest first.
        """
        if parts < 1 or not 0 <= imbalance < math.inf:
            raise InputError(f"parts must be at least 1 and imbalance at least 0, not {parts} and {imbalance}")
        finest, sizes = self.finest, self.finest.level.sizes
        count = max(min(parts, finest.vertices), 1)
        equal = -(-finest.size // count)
        limit = int(min((1 + imbalance) * equal + 1e-9, finest.size))
        if limit == finest.size:
            return Partition(np.zeros(len(sizes), VERTEX), 0)
        found = self._multilevel(count, equal, limit, seed)

        def is_over() -> bool:
            return bool(loads_of(found.parts, sizes, count, self.comm).max() > limit)

        def refine_within(limit: int) -> None:
            refiner = Refiner(np.full(count, limit), finest.has_hubs, self.pool)
            refiner.refine(finest, found.parts, limits=refiner.limits)

        if is_over():
            refine_within(limit)
            if is_over():
                refine_within(repack(sizes, found.parts, count, limit, self.comm))
        return found

    def _multilevel(self, count: int, equal: int, limit: int, seed: int) -> Partition:
        """Components that fit into any part come last, whole. Until then their room is the other vertices'."""
        light = limit - equal + 1
        steps = self._large_steps(coarsest_vertices(count), light, seed)
        levels = Levels(self.finest, steps, self.constant_memory, self.pool)
        small, own = levels.top.whole(), levels.top.own
        firsts = components(small)
        sizes = loads_of(firsts, small.sizes, len(firsts), Comm())
        kept = np.flatnonzero(sizes[firsts] > light)
        small, rest = induced(small, kept), int(small.sizes[kept].sum())
        needed = 1 if rest <= limit else min(count, math.ceil(rest * _ROOM / limit))
        refiner = Refiner(np.full(needed, limit), self.finest.has_hubs, self.pool)
        budget = _BUDGET * max(_SMALL_SHARE * self.finest.arcs, _SMALL)
        best = best_of_tries(small, refiner, Method(self.coarsener, seed, self.constant_memory), budget, self.comm)
        parts, near = np.full(len(firsts), NOBODY, VERTEX), np.zeros(len(firsts), bool)
        parts[kept], near[kept] = best.parts, best.near
        parts = _carried_down(levels, parts[own], near[own], best.cut, refiner)
        if any(self.comm.allgather(NOBODY in parts)):
            loads, places = loads_of(parts, self.finest.level.sizes, count, self.comm), np.full_like(firsts, NOBODY)
            roots = np.flatnonzero((sizes <= light) & (firsts == np.arange(len(firsts))))
            places[roots] = _fill(sizes[roots], loads, equal, Comm())
            np.maximum(parts, _with_those_aside(levels, places[firsts[own]], loads, equal), out=parts)
        return Partition(parts, len(levels.steps) + best.levels)

    def _large_steps(self, vertices: int, light: int, seed: int) -> Iterator[tuple[Step, Share]]:
        share = self.finest
        small = max((share.arcs + share.vertices) * min(_SMALL_SHARE, 0.5 / self.comm.size), _SMALL)
        steps = self.on_gpu(vertices, seed) if self.on_gpu else self.coarsener.steps(share, vertices, seed, light)
        while share.arcs + share.vertices > small and (step := next(steps, None)):
            share = step[1]
            yield step


def partition(graph: Graph, parts: int, imbalance: float = 0.03, *, seed: int = 1, **options: Any) -> Partition:
    """One run of a `Partitioner`."""
    return Partitioner(graph, **options).run(parts, imbalance, seed)


def first_level(graph: Graph, comm: Comm, threads: int, vertex_weights: np.ndarray | None = None) -> Share:
    share = share_of(graph, comm, threads, vertex_weights)
    if graph.weights is not None:
        share.level = share.level._replace(weights=summable(share.level.weights, comm))
    return share


def _fill(sizes: np.ndarray, loads: np.ndarray, equal: int, comm: Comm) -> np.ndarray:
    parts = fill_in_turn(sizes, loads, equal, comm)
    loads += loads_of(parts, sizes, len(loads), comm)
    return parts


def _with_those_aside(levels: Levels, places: np.ndarray, loads: np.ndarray, equal: int) -> np.ndarray:
    """Carry the top level's `places` down, and give one to each vertex that a step set aside."""
    for step in reversed(levels.steps):
        places = step.project(levels.pool, places)
        places[step.aside] = _fill(step.sizes, loads, equal, levels.finest.comm)
    return places


def _carried_down(levels: Levels, parts: np.ndarray, near: np.ndarray, cut: float, refiner: Refiner) -> np.ndarray:
    """A graph with hubs may be one dense core with a fringe, which no coarsening finds. Degrees alone do."""
    finest = levels.finest
    if not (refiner.hubs and cut):
        return levels.refined(parts, near, refiner)[0]

    def cut_by(parts: np.ndarray) -> float:
        return sum(finest.comm.allgather(cut_of(finest.level, finest.slots.with_ghosts(parts), levels.pool)))

    cored = levels.projected(parts.copy(), len(levels.steps))
    densest_first(finest.level, cored, refiner.limits, finest.comm)
    cored_cut = cut_by(cored)
    if cored_cut < _UNBEATABLE * cut:
        refiner.refine(finest, cored)
        return cored
    parts = levels.refined(parts, near, refiner)[0]
    if cored_cut >= _PROMISING * cut:
        return parts
    refiner.refine(finest, cored)
    return min(parts, cored, key=cut_by)
