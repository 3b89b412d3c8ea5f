"""Coarsening: contract matched pairs, or clusters, level after level."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from edgemark.common.errors import InputError, look_up
from edgemark.engines.matching.choice import NOBODY, Block, block_of, name_of, tie_break
from edgemark.engines.matching.clustering import clustered
from edgemark.engines.matching.dominant import locally_dominant
from edgemark.engines.matching.exchanges import Sparse
from edgemark.engines.matching.levels import Level, over_rows, weight_of
from edgemark.engines.matching.matchers import MATCHERS
from edgemark.engines.matching.shares import Share, Step, contracted, named_in_turn, share_of
from edgemark.engines.matching.slots import Slots
from edgemark.graph.csr import VERTEX, Graph, frozen, transpose
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import ThreadPool, claim

# From this many times the vertices to stop at, one rank makes only pairs. Clusters would shrink a level past that.
_LAST_PAIRS = 4
# The rounds of mutual pointers that find the pairs across ranks.
_ROUNDS_ACROSS = 5
# No coarse vertex grows past this many times the mean size on the coarsest level.
_LARGEST = 3
# Nor does a cluster grow past this many times the mean size on its own level.
_GROWTH, _GROWTH_AT_HUBS = 8, 64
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
    for step, share in Coarsener(matcher, ThreadPool(threads)).steps(share_of(graph, Comm(), threads), vertices, seed):
        # The transpose of an undirected graph is itself, with its rows in order.
        offsets, targets, weights = map(frozen, transpose(*share.level[:3], share.vertices))
        graphs.append(Graph(offsets, targets, weights, False, np.arange(share.vertices)))
        maps.append(step.merged)
    return Hierarchy(graphs, maps)


@dataclass(frozen=True)
class Coarsener:
    """With `clusters`, label propagation takes the matcher's place on all but the last levels."""

    matcher: str
    pool: ThreadPool
    clusters: bool = False

    def __post_init__(self) -> None:
        look_up("matcher", self.matcher, MATCHERS)

    def steps(self, share: Share, vertices: int, seed: int, light: int = -1) -> Iterator[tuple[Step, Share]]:
        """Collective. Each coarser level, after the step that leads to it, down to about `vertices`.

        A vertex without edges is set aside, if its size is at most `light`.
        """
        largest = largest_size(share.size, vertices)
        growth = _GROWTH_AT_HUBS if self.clusters and share.has_hubs else _GROWTH
        while share.vertices > vertices:
            if self.clusters and (share.comm.size > 1 or share.vertices > _LAST_PAIRS * vertices):
                leaders = clustered(share, min(largest, growth * max(share.size // share.vertices, 1)), seed, self.pool)
            else:
                leaders = self._pairs(share, largest, seed)
            names, bounds = named_in_turn(share, leaders, light, self.pool)
            if bounds[-1] > NO_PROGRESS * share.vertices:
                return
            step, share = contracted(share, names, bounds, self.pool)
            seed = (seed + 1) % 2**62
            yield step, share

    def _pairs(self, share: Share, largest: int, seed: int) -> np.ndarray:
        """The slot that leads each own vertex's pair."""
        level, slots = share.level, share.slots
        scales, ratings = np.empty(slots.count), np.empty(len(level.targets))
        over_rows(self.pool, level, partial(_scale, level, scales))
        slots.to_ghosts(scales)
        sizes = frozen(slots.with_ghosts(level.sizes))
        over_rows(self.pool, level, partial(_rate, level, sizes, slots.names, largest, seed, scales, ratings))
        block = block_of(level.offsets, level.targets, ratings, seed)
        mates = MATCHERS[self.matcher](block, self.pool) if share.comm.size == 1 else self._on_ranks(block, slots)
        if sum(share.comm.allgather(np.count_nonzero(mates == NOBODY))) > MANY_SINGLE * share.vertices:
            _pair_siblings(level, largest, mates, np.full(slots.count + 1, NOBODY, VERTEX))
        return np.asarray(_lead(mates, slots.names))

    def _on_ranks(self, block: Block, slots: Slots) -> np.ndarray:
        """Mutual pointers find the pairs that span two ranks. The matcher then pairs the others on each."""
        pointers = locally_dominant(Sparse(block, slots), self.pool, _ROUNDS_ACROSS)[0]
        targets, free = slots.find(pointers), np.zeros(slots.count, bool)
        across = (targets >= slots.owned) & (slots.with_ghosts(pointers)[targets] == slots.names[: slots.owned])
        free[: slots.owned] = ~across
        arcs = np.flatnonzero(free[block.targets] & np.repeat(~across, np.diff(block.offsets)))
        within = block_of(arcs.searchsorted(block.offsets), block.targets[arcs], block.keys[arcs], block.seed)
        return np.where(across, targets, MATCHERS[self.matcher](within, self.pool))


def largest_size(total: int, vertices: int) -> int:
    return max(int(_LARGEST * total / vertices), 2)


@inlined
def jitter(seed: int, one: int, other: int) -> float:
    """A factor of up to 1.016. It leaves few ties, which matchers are slower to break."""
    return float((2**26 + np.int64(tie_break(seed, one, other) >> np.uint64(44))) / 2**26)


@kernel(allocates=False)
def _scale(level: Level, scales: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    """An edge counts for less between large or well-connected ends. Else hubs swallow each other, level after level."""
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for vertex in range(first, stop):
            total = 0.0
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                total += abs(weight_of(level, arc))
            scales[vertex] = 1 / np.sqrt(np.sqrt(total * max(level.sizes[vertex], 1)))


@kernel(allocates=False)
def _rate(
    level: Level,
    sizes: np.ndarray,
    names: np.ndarray,
    largest: int,
    seed: int,
    scales: np.ndarray,
    ratings: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    """What the matcher sees as weights, which is zero for a pair that would be too large."""
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for vertex in range(first, stop):
            room, name = largest - sizes[vertex], name_of(names, vertex)
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                target = np.uint32(level.targets[arc])
                scale = scales[vertex] * scales[target] * jitter(seed, name, name_of(names, target))
                rating = weight_of(level, arc) * scale
                ratings[arc] = rating if sizes[target] <= room and rating > 0 else 0.0


@kernel(allocates=False)
def _pair_siblings(level: Level, largest: int, mates: np.ndarray, waiting: np.ndarray) -> None:
    """Pair single vertices whose heaviest edges lead to the same neighbour. Isolated ones share the last place."""
    for vertex in range(len(mates)):
        if mates[vertex] == NOBODY:
            favourite, heaviest = len(waiting) - 1, 0.0
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                if weight_of(level, arc) > heaviest:
                    favourite, heaviest = level.targets[arc], weight_of(level, arc)
            other = waiting[favourite]
            if other != NOBODY and level.sizes[vertex] + level.sizes[other] <= largest:
                mates[vertex], mates[other], waiting[favourite] = other, vertex, NOBODY
            elif other == NOBODY or level.sizes[vertex] < level.sizes[other]:
                waiting[favourite] = vertex


@kernel
def _lead(mates: np.ndarray, names: np.ndarray) -> np.ndarray:
    """Overwrite each vertex's mate with the first of the two. Across ranks it is either, so that no rank gets all."""
    for vertex in range(len(mates)):
        mate = mates[vertex]
        if mate >= len(mates):
            first_leads = tie_break(0, names[vertex], names[mate]) & np.uint64(1) == 0
            mates[vertex] = vertex if (names[vertex] < names[mate]) == first_leads else mate
        else:
            mates[vertex] = min(np.uint32(vertex), np.uint32(mate))
    return mates
