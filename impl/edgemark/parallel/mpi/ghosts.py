"""Copies of remote vertices, and the plan by which their owners update them.

A rank numbers its slots: first its own vertices, then its ghosts, both in rising order. However many arcs lead from a
vertex to a rank, one value travels there. Two ranks exchange a message only if one has ghosts of the other's vertices.
"""

import numpy as np

from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.mpi.transfers import Transfers
from edgemark.parallel.partition import offsets_of


class Ghosts:
    def __init__(self, comm: Comm, bounds: np.ndarray, ghosts: np.ndarray) -> None:
        """Collective. Rank r owns the vertices bounds[r]:bounds[r + 1]."""
        fetch = Fetch(comm, bounds, ghosts)
        self.comm, self.owned = comm, int(bounds[comm.rank + 1] - bounds[comm.rank])
        self.arriving, self.leaving, self.leaving_slots = fetch.arriving, fetch.leaving, fetch.wanted
        self.starts = offsets_of(self.leaving)[:-1]

    def subscriptions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Collective. For each own slot, as CSR: the ranks that have a ghost of it, and its slot there."""
        slots = np.arange(self.owned, self.owned + self.arriving.sum(), dtype=np.uint32)
        remote_slots = self.comm.alltoallv(slots, self.arriving)[0]
        ranks = np.repeat(np.arange(self.comm.size, dtype=np.uint32), self.leaving)
        order = np.argsort(self.leaving_slots, kind="stable")
        rows = self.owned if self.comm.size > 1 else 0
        return offsets_of(np.bincount(self.leaving_slots, minlength=rows)), ranks[order], remote_slots[order]

    def refresh(self, values: np.ndarray, outgoing: np.ndarray) -> None:
        """Collective. Copy every owner's value to its ghosts. Only values travel, in the planned order."""
        values.take(self.leaving_slots, out=outgoing, mode="clip")
        self.send(outgoing, self.leaving, values[self.owned :], self.arriving)

    def send(self, items: np.ndarray, counts: np.ndarray, incoming: np.ndarray, arriving: np.ndarray) -> None:
        """Collective. Send counts[r] items from starts[r] to rank r, and fill `incoming` in rank order."""
        transfers, places = Transfers(self.comm), offsets_of(arriving)
        for rank in np.flatnonzero(arriving).tolist():
            transfers.receive(rank, incoming[places[rank] : places[rank + 1]])
        for rank in np.flatnonzero(counts).tolist():
            transfers.send(rank, items[self.starts[rank] :][: counts[rank]])
        transfers.finish()
