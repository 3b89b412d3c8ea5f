"""A level that is dealt out to ranks, and the step to a coarser one. All here is collective."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.matching.choice import NOBODY, require_undirected
from edgemark.engines.matching.levels import UNIT_WEIGHTS, Level, contract, gathered
from edgemark.engines.matching.slots import Slots, alone, numbered, own_rows
from edgemark.graph.csr import VERTEX, Graph, frozen
from edgemark.parallel.jit.intrinsics import select
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.pool import ThreadPool

# A hub has this many times the mean degree.
_HUB = 6


class Share:
    """This rank's rows of a level. Without `slots`, they are all of it, and no other rank takes part."""

    def __init__(self, level: Level, slots: Slots | None = None) -> None:
        self.level, self.slots = level, slots or alone(len(level.sizes))
        self.comm = self.slots.comm
        self.own = slice(self.slots.first, self.slots.first + self.slots.owned)
        # Of the whole level.
        self.vertices = int(self.slots.bounds[-1])
        self.arcs, self.size = self.comm.allreduce(np.array([len(level.targets), level.sizes.sum()])).tolist()

    @cached_property
    def has_hubs(self) -> bool:
        degree = max(self.comm.allgather(_greatest_degree(self.level.offsets)))
        return bool(degree * self.vertices > _HUB * self.arcs)

    def whole(self) -> Level:
        if self.comm.size == 1:
            return self.level
        offsets, targets, weights, sizes = self.level
        degrees, *rest = map(self.comm.allgatherv, (np.diff(offsets), self.slots.names[targets], weights, sizes))
        return Level(*map(frozen, (offsets_of(degrees), *rest)))


@kernel(allocates=False)
def _greatest_degree(offsets: np.ndarray) -> int:
    degree = 0
    for row in range(len(offsets) - 1):
        degree = max(degree, offsets[row + 1] - offsets[row])
    return degree


def share_of(graph: Graph, comm: Comm, threads: int, vertex_weights: np.ndarray | None = None) -> Share:
    """A rank reads only its own rows, and its own of `vertex_weights`."""
    require_undirected(graph)
    offsets, targets, weights, slots = own_rows(graph, comm, threads)
    sizes = np.ones(slots.owned, np.int64) if vertex_weights is None else _sizes(np.asarray(vertex_weights), slots)
    return Share(Level(offsets, targets, UNIT_WEIGHTS if weights is None else weights, frozen(sizes)), slots)


def _sizes(weights: np.ndarray, slots: Slots) -> np.ndarray:
    if weights.shape == (slots.bounds[-1],):
        sizes = np.asarray(weights[slots.first :][: slots.owned], np.float64)
        are_whole = ((sizes >= 0) & (sizes == sizes.round())).all()
        if sum(slots.comm.allgather(sizes.sum() if are_whole else np.inf)) < 2**52:
            return sizes.astype(np.int64)
    raise InputError("vertex_weights must be a whole number of zero or more for each vertex, below 2^52 in sum")


@dataclass(frozen=True)
class Step:
    """Own vertex v is part of the coarser level's vertex merged[v] among `slots`, or of NOBODY if it is set aside."""

    merged: np.ndarray
    slots: Slots
    # Those set aside, and their sizes.
    aside: np.ndarray
    sizes: np.ndarray

    def project(self, pool: ThreadPool, values: np.ndarray, missing: int = NOBODY) -> np.ndarray:
        """From a value for each own vertex of the coarser level, one for each of the finer."""
        return gathered(pool, self.slots.with_ghosts(values), self.merged, missing)


def named_in_turn(share: Share, leaders: np.ndarray, light: int, pool: ThreadPool) -> tuple[np.ndarray, np.ndarray]:
    """From the slot that leads each own vertex's group, the group's name, and the bounds of each rank's names.

    A group belongs to its leader's rank. A vertex without edges is NOBODY's, if its size is at most `light`.
    """
    slots, leads = share.slots, np.zeros(share.slots.count + 1, bool)
    _flag(share.level, light, leaders, leads)
    slots.raise_at_owners(leads[:-1])
    bounds = offsets_of(np.array(share.comm.allgather(np.count_nonzero(leads[: slots.owned]))))
    names = _count_from(int(bounds[share.comm.rank]), leads, np.empty(slots.count, VERTEX))
    slots.to_ghosts(names)
    return gathered(pool, names, leaders, NOBODY), bounds


@kernel(allocates=False)
def _flag(level: Level, light: int, leaders: np.ndarray, leads: np.ndarray) -> None:
    """NOBODY flags the spare last place."""
    for vertex in range(len(leaders)):
        is_aside = (level.offsets[vertex] == level.offsets[vertex + 1]) & (level.sizes[vertex] <= light)
        leaders[vertex] = select(is_aside, NOBODY, np.int64(leaders[vertex]))
        leads[leaders[vertex]] = True


@kernel
def _count_from(count: int, flags: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    for place in range(len(numbers)):
        numbers[place] = count
        count += flags[place]
    return numbers


def contracted(share: Share, names: np.ndarray, bounds: np.ndarray, pool: ThreadPool) -> tuple[Step, Share]:
    """Own vertex v becomes names[v] of a level whose vertices bounds[r]:bounds[r + 1] belong to rank r."""
    comm, aside, merged = share.comm, np.flatnonzero(names == NOBODY), share.slots.with_ghosts(names)
    if comm.size == 1:
        coarse = Share(contract(share.level, merged, int(bounds[1]), pool))
        return Step(merged, coarse.slots, aside, share.level.sizes[aside]), coarse
    kept = merged != NOBODY
    merged[kept], slots = numbered(comm, bounds, merged[kept], pool.threads)
    # Each rank contracts the members that it holds. The owners then merge those pieces, by contracting again.
    pieces, rows, own = _pieces_at_owners(contract(share.level, merged, slots.count, pool), slots, pool.threads)
    level = contract(pieces, np.arange(own.count, dtype=VERTEX), own.count, pool, rows)
    coarse = Share(level._replace(offsets=level.offsets[: own.owned + 1], sizes=level.sizes[: own.owned]), own)
    return Step(merged[: len(names)], slots, aside, share.level.sizes[aside]), coarse


def _pieces_at_owners(pieces: Level, slots: Slots, threads: int) -> tuple[Level, np.ndarray, Slots]:
    """From a row for each slot: all ranks' rows for the own vertices, the vertex of each, and their targets' slots."""
    comm, owned, split = slots.comm, slots.owned, pieces.offsets[slots.owned]
    degrees, leaving = np.diff(pieces.offsets), np.diff(pieces.offsets[owned + offsets_of(slots.arriving)])
    degrees, sizes = (np.append(rows[:owned], slots.to_owners(rows[owned:])) for rows in (degrees, pieces.sizes))
    names, weights = (
        np.append(arcs[:split], comm.alltoallv(arcs[split:], leaving)[0])
        for arcs in (slots.names[pieces.targets], pieces.weights)
    )
    rows = np.append(np.arange(owned, dtype=VERTEX), slots.wanted)
    targets, slots = numbered(comm, slots.bounds, names, threads)
    return Level(*map(frozen, (offsets_of(degrees), targets, weights, sizes))), rows, slots
