"""A rank's share of a graph: its own vertices, and its ghosts, which are their neighbours on other ranks."""

from functools import cached_property

import numpy as np

from edgemark.graph.csr import VERTEX, Graph, frozen
from edgemark.graph.pieces import release
from edgemark.graph.slots import slots_of
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.ghosts import Ghosts
from edgemark.parallel.partition import balanced_bounds


class Slots(Ghosts):
    """Collective. A vertex's name is its id in the whole graph. On one rank, that is also its slot."""

    @cached_property
    def names(self) -> np.ndarray:
        """Of each slot. It is empty on one rank."""
        end = self.first + self.owned if self.comm.size > 1 else 0
        return frozen(np.concatenate([np.arange(self.first, end, dtype=VERTEX), self.ghosts]))

    def find(self, names: np.ndarray) -> np.ndarray:
        """The slot of each of `names`, or -1 if it has none here."""
        if not self.count:
            return np.full(len(names), -1, VERTEX)
        is_own = (names >= self.first) & (names < self.first + self.owned)
        slots = np.where(is_own, names - self.first, self.owned + self.ghosts.searchsorted(names))
        return np.where(self.names.take(slots, mode="clip") == names, slots, -1).astype(VERTEX)

    def raise_at_owners(self, flags: np.ndarray) -> None:
        """Collective. Of a flag for each slot, move the ghosts' to their owners."""
        if self.comm.size > 1:
            flags[self.wanted[self.to_owners(flags[self.owned :])]] = True
            flags[self.owned :] = False


def alone(vertices: int) -> Slots:
    return Slots(Comm(), np.array([0, vertices]), np.empty(0, VERTEX))


def numbered(comm: Comm, bounds: np.ndarray, names: np.ndarray, threads: int) -> tuple[np.ndarray, Slots]:
    """Collective. The slot of each of `names`, where rank r owns bounds[r]:bounds[r + 1], and those slots."""
    if comm.size == 1:
        return names, alone(bounds[1])
    slots, ghosts = slots_of(names, range(*bounds[comm.rank : comm.rank + 2]), int(bounds[-1]), threads)
    return slots, Slots(comm, bounds, ghosts)


def own_rows(graph: Graph, comm: Comm, threads: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None, Slots]:
    """Collective. The offsets, targets and weights of a range of rows, with slots for targets, and those slots."""
    bounds = balanced_bounds(graph.offsets, comm.size)
    offsets = graph.offsets[bounds[comm.rank] : bounds[comm.rank + 1] + 1]
    arcs = slice(offsets[0], offsets[-1])
    targets, slots = numbered(comm, bounds, graph.targets[arcs], threads)
    if comm.size > 1:
        offsets = offsets - offsets[0]
        release(graph.targets)
    weights = None if graph.weights is None else frozen(np.asarray(graph.weights[arcs], np.float64))
    return frozen(offsets), frozen(targets), weights, slots
