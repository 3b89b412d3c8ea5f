"""Multilevel partitioning (Karypis and Kumar, 1998): coarsen, cut the coarsest graph, and refine on the way back."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.matching.bisection import side_limit, split
from edgemark.engines.matching.coarsening import Coarsener
from edgemark.engines.matching.levels import Level, contract, cut_of, finest, has_hubs, induced
from edgemark.engines.matching.packing import components, fill_in_turn, repack
from edgemark.engines.matching.refinement import refine
from edgemark.graph.csr import VERTEX, Graph
from edgemark.graph.weights import summable
from edgemark.parallel.jit.hashing import uniform
from edgemark.parallel.placement import placed
from edgemark.parallel.pool import ThreadPool

# Coarsening stops at this many vertices for each part, or at this many in all.
_PER_PART, _FEWEST = 20, 100
# A graph of so few vertices is bisected as it is, with the best of this many tries.
_FLAT, _BISECTIONS = 400, 4
# With more parts, each is too small for its first shape to matter much, and every bisection gets one try.
_MANY_PARTS = 2000
# The levels with less than this share of the arcs are made, cut and refined several times over. Those tries together
# cost about what the input's own level does, or one of `_SMALL` arcs.
_TRIED_FROM, _MOST_TRIES, _SMALL = 1 / 8, 12, 120_000
# In arcs, what a try spends on each part.
_COST_OF_A_PART = 500
# Parts are left empty, or to small components, for as long as the others keep this much room to move.
_ROOM = 1.03
# The start from a dense core is refined if it cuts less than this times the other, and alone if less than that.
_PROMISING, _UNBEATABLE = 1.15, 0.9

# From the vertices to stop at and a seed: each coarser level, after the map that leads to it.
Coarsening = Callable[[int, int], Iterator[tuple[np.ndarray, Level]]]


@dataclass(frozen=True)
class Partition:
    parts: np.ndarray
    # How many times the graph was coarsened.
    levels: int


@dataclass(frozen=True)
class _Method:
    coarsener: Coarsener
    seed: int
    # Whether to keep only the maps between levels, and what coarsens the finest one in place of `coarsener`.
    forget: bool = False
    coarsening: Coarsening | None = None

    def levels(self, level: Level, vertices: int) -> "_Levels":
        return _Levels(
            level, (self.coarsening or partial(self.coarsener.levels, level))(vertices, self.seed), self.forget
        )


class Partitioner:
    """Cuts an undirected graph into parts, with little weight on the edges between them, whatever the threads.

    A vertex weighs 1, or its whole number among `vertex_weights`. A GPU coarsens, and the host refines.
    With `clusters`, the pairs of a graph with hubs grow into clusters. With `constant_memory`, only the vertex maps
    are kept, and each level is contracted again on the way back.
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
        _, threads, on_gpu = placed("partitioning", comm, threads, device, on_ranks=False)
        self.level = first_level(graph, vertex_weights)
        self.method = _Method(Coarsener(matcher, ThreadPool(threads), clusters), 0, constant_memory)
        if on_gpu:
            from edgemark.engines.matching.cuda import coarsening

            self.method = replace(self.method, coarsening=coarsening.Coarsener(self.level, matcher).levels)

    def run(self, parts: int, imbalance: float = 0.03, seed: int = 1) -> Partition:
        """No part weighs more than (1 + imbalance) * ceil(total / parts).

        Where some vertices are too heavy for that, it is as balanced as dealing them out, heaviest first.
        """
        if parts < 1 or not 0 <= imbalance < math.inf:
            raise InputError(f"parts must be at least 1 and imbalance at least 0, not {parts} and {imbalance}")
        return _within_limit(self.level, parts, imbalance, replace(self.method, seed=seed))


def partition(graph: Graph, parts: int, imbalance: float = 0.03, *, seed: int = 1, **options: Any) -> Partition:
    """One run of a `Partitioner`."""
    return Partitioner(graph, **options).run(parts, imbalance, seed)


def _within_limit(level: Level, parts: int, imbalance: float, method: _Method) -> Partition:
    parts, total = min(parts, len(level.sizes)), int(level.sizes.sum())
    if parts <= 1:
        return Partition(np.zeros(len(level.sizes), VERTEX), 0)
    share = -(-total // parts)
    limit = int(min((1 + imbalance) * share + 1e-9, total))
    if method.coarsening is None and (firsts := components(level)).any():
        found = _around_small_components(level, firsts, parts, limit, method)
    else:
        found = _multilevel(level, parts, limit, method)

    def is_over() -> bool:
        return bool(np.bincount(found.parts, level.sizes).max() > limit)

    if is_over():
        refine(level, found.parts, np.ones(len(level.sizes), bool), np.full(parts, limit))
    if is_over():
        limit = repack(level.sizes, found.parts, parts, limit)
        refine(level, found.parts, np.ones(len(level.sizes), bool), np.full(parts, limit))
    return found


def first_level(graph: Graph, vertex_weights: np.ndarray | None = None) -> Level:
    if vertex_weights is not None:
        sizes = np.asarray(vertex_weights, np.float64)
        if sizes.shape != (graph.vertices,) or not (
            ((sizes >= 0) & (sizes == sizes.round())).all() and sizes.sum() < 2**52
        ):
            raise InputError("vertex_weights must be a whole number of zero or more for each vertex, below 2^52 in sum")
    level = finest(graph, vertex_weights)
    return level if graph.weights is None else level._replace(weights=summable(level.weights))


def _around_small_components(level: Level, firsts: np.ndarray, count: int, limit: int, method: _Method) -> Partition:
    """Components that fit anywhere come last, whole. Until then their room is the other vertices'."""
    sizes, share = np.bincount(firsts, level.sizes).astype(np.int64), -(-int(level.sizes.sum()) // count)
    small = (sizes <= limit - share + 1)[firsts]
    if not small.any():
        return _multilevel(level, count, limit, method)
    parts, rest = np.empty(len(firsts), VERTEX), induced(level, np.flatnonzero(~small))
    found = _multilevel(rest, count, limit, method)
    roots = np.flatnonzero(small & (firsts == np.arange(len(firsts))))
    parts[roots] = fill_in_turn(sizes[roots], np.bincount(found.parts, rest.sizes, count).astype(np.int64), share)
    parts[small], parts[~small] = parts[firsts[small]], found.parts
    return Partition(parts, found.levels)


def _multilevel(level: Level, count: int, limit: int, method: _Method) -> Partition:
    """A graph with hubs may be one dense core with a fringe, which no coarsening finds. Degrees alone do."""
    if level.sizes.sum() <= limit:
        return Partition(np.zeros(len(level.sizes), VERTEX), 0)
    limits, hubs = np.full(min(count, math.ceil(level.sizes.sum() * _ROOM / limit)), limit), has_hubs(level)
    levels = method.levels(level, max(_PER_PART * len(limits), _FEWEST))
    depth = len(levels.maps)
    cut, parts, near = _best_of_tries(levels, limits, hubs, method)
    if not hubs:
        return Partition(levels.refined(parts, near, limits, hubs)[0], depth)
    density = (np.diff(level.offsets) + uniform(len(level.sizes), method.seed, 0)) / level.sizes.clip(min=1)
    order, cored = np.argsort(-density), np.empty(len(density), VERTEX)
    cored[order] = fill_in_turn(level.sizes[order], np.zeros_like(limits), limit)
    cored_cut, choices = cut_of(level, cored), []
    if cored_cut >= _UNBEATABLE * cut:
        parts = levels.refined(parts, near, limits, hubs)[0]
        choices.append((cut := cut_of(level, parts), parts))
    if cored_cut < _PROMISING * cut:
        refine(level, cored, np.ones(len(cored), bool), limits, hubs)
        choices.append((cut_of(level, cored), cored))
    return Partition(min(choices, key=lambda choice: choice[0])[1], depth)


class _Levels:
    """A hierarchy that is used up from the top. Vertex v of level i is in vertex maps[i][v] of level i + 1."""

    def __init__(self, finest: Level, steps: Iterator[tuple[np.ndarray, Level]], forget: bool) -> None:
        self.finest, self.top, self.arcs = finest, finest, [len(finest.targets)]
        self.maps: list[np.ndarray] = []
        self.finer: list[Level | None] = []
        for merged, coarser in steps:
            self.maps.append(merged)
            self.arcs.append(len(coarser.targets))
            self.finer.append(None if forget else self.top)
            self.top = coarser

    def improved(
        self, parts: np.ndarray, limits: np.ndarray, hubs: bool, depth: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Refine a first partition of the top level, and go down to `depth`."""
        near = refine(self.top, parts, np.ones(len(parts), bool), _relaxed(limits, self.top), hubs)
        return self.refined(parts, near, limits, hubs, depth)

    def refined(
        self, parts: np.ndarray, near: np.ndarray, limits: np.ndarray, hubs: bool, depth: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Carry a partition of the top level down to `depth`. Return it, with what is near its boundary."""
        while len(self.maps) > depth:
            merged, self.top = self.maps.pop(), self.finest  # The old top goes before the next is made.
            parts, self.top = parts[merged], self.finer.pop() or _contracted(self.finest, self.maps)
            near = refine(self.top, parts, near[merged], _relaxed(limits, self.top), hubs)
        return parts, near


def _best_of_tries(
    levels: _Levels, limits: np.ndarray, hubs: bool, method: _Method
) -> tuple[float, np.ndarray, np.ndarray]:
    """Go down to a level that is still small. Return its cut, its parts, and what is near their boundary."""
    count, budget, coarsest = len(limits), max(levels.arcs[0], _SMALL), len(levels.maps)
    depth = next((depth for depth, arcs in enumerate(levels.arcs) if arcs <= _TRIED_FROM * budget), coarsest)
    cost = levels.arcs[depth] + 2 * levels.arcs[-1] * math.log2(count) + _COST_OF_A_PART * count
    tries = []
    for attempt in range(min(max(int(budget / cost), 1), _MOST_TRIES)):
        own = _Method(method.coarsener, (method.seed + 1000 * attempt) % 2**62, method.forget)
        upper = own.levels(levels.top, max(_PER_PART * count, _FEWEST)) if attempt else levels
        parts = _bisect_recursively(upper.top, count, int(_relaxed(limits, upper.top)[0]), own)
        parts, near = upper.improved(parts, limits, hubs, 0 if attempt else depth)
        over = np.bincount(parts, upper.top.sizes).max() - _relaxed(limits, upper.top)[0]
        tries.append((max(over, 0), cut_of(upper.top, parts), attempt, parts, near))
    _, cut, _, parts, near = min(tries)
    return cut, parts, near


def _contracted(level: Level, maps: list[np.ndarray]) -> Level:
    return contract(level, reduce(lambda upper, lower: upper[lower], reversed(maps))) if maps else level


def _relaxed(limits: np.ndarray, level: Level) -> np.ndarray:
    """Large vertices need some room to move at all."""
    return limits + int(level.sizes.sum()) // (2 * len(level.sizes))


def _bisect_recursively(level: Level, count: int, limit: int, method: _Method) -> np.ndarray:
    if len(level.sizes) <= _FLAT or count > _MANY_PARTS:
        return split(level, count, limit, 1 if count > _MANY_PARTS else _BISECTIONS, method.seed)
    shares, levels = (count // 2, count - count // 2), method.levels(level, _FEWEST)
    sides = (split(levels.top, count, limit, _BISECTIONS, method.seed, once=True) > 0).astype(VERTEX)
    limits = np.array([side_limit(int(level.sizes.sum()), share, count, limit) for share in shares])
    sides = levels.improved(sides, limits, hubs=False)[0]
    parts = sides * VERTEX(shares[0])
    for side, share in enumerate(shares):
        vertices = np.flatnonzero(sides == side)
        if share > 1 and len(vertices):
            parts[vertices] += _bisect_recursively(induced(level, vertices), share, limit, method)
    return parts
