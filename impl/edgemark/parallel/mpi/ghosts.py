"""Copies of remote vertices, and the plan by which their owners update them.

A rank numbers its slots: first its own vertices, then its ghosts, both in rising order. However many arcs lead from a
vertex to a rank, one value travels there. Two ranks exchange a message only if one has ghosts of the other's vertices.
"""

import numpy as np

from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.mpi.transfers import exchange
from edgemark.parallel.partition import offsets_of


class Ghosts(Fetch):
    """Collective, as are its methods. Rank r owns the vertices bounds[r]:bounds[r + 1]."""

    def __init__(self, comm: Comm, bounds: np.ndarray, ghosts: np.ndarray) -> None:
        super().__init__(comm, bounds, ghosts)
        self.bounds, self.ghosts, self.first = bounds, ghosts, int(bounds[comm.rank])
        self.owned = int(bounds[comm.rank + 1]) - self.first
        self.count = self.owned + len(ghosts)

    def subscriptions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each own slot, as CSR: the ranks that have a ghost of it, and its slot there."""
        slots = np.arange(self.owned, self.owned + self.arriving.sum(), dtype=np.uint32)
        remote_slots = self.comm.alltoallv(slots, self.arriving)[0]
        ranks = np.repeat(np.arange(self.comm.size, dtype=np.uint32), self.leaving)
        order = np.argsort(self.wanted, kind="stable")
        rows = self.owned if self.comm.size > 1 else 0
        return offsets_of(np.bincount(self.wanted, minlength=rows)), ranks[order], remote_slots[order]

    def to_ghosts(self, values: np.ndarray) -> None:
        """Of a value for each slot, replace the ghosts' by their owners'."""
        if self.comm.size > 1:
            exchange(self.comm, values.take(self.wanted), self.leaving, self.arriving, values[self.owned :])

    def with_ghosts(self, values: np.ndarray) -> np.ndarray:
        """From a value for each own vertex, one for each slot. On one rank it is the same array."""
        if self.comm.size > 1:
            values = np.concatenate([values, np.empty(len(self.ghosts), values.dtype)])
            self.to_ghosts(values)
        return values

    def reduced(self, values: np.ndarray, combine: np.ufunc) -> np.ndarray:
        """Fold the values of all ranks' ghosts into those of their owners, in place, and return the own ones."""
        own = values[: self.owned]
        combine.at(own, self.wanted, self.to_owners(values[self.owned :]))
        return own
