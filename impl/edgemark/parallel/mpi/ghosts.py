"""Copies of remote vertices, and the plan by which their owners update them.

A rank numbers its slots: first its own vertices, then its ghosts. However many arcs lead from a vertex
to a rank, one value travels there.
"""

import numpy as np

from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.partition import offsets_of, owners_of


class Ghosts:
    def __init__(self, comm: Comm, bounds: np.ndarray, own_slots: np.ndarray, ghosts: np.ndarray) -> None:
        """Collective. Vertex bounds[rank] + i has own_slots[i]; the vertices `ghosts` follow in that order."""
        self.comm = comm
        # Each owner's values travel in the order of their slots here, so both ends copy nearly in sequence.
        # A rank may have more ghosts than vertices of its own, so everything here is as narrow as it can be.
        self.arriving_slots = np.argsort(owners_of(bounds, ghosts), kind="stable").astype(np.uint32)
        fetch = Fetch(comm, bounds, ghosts[self.arriving_slots])
        self.arriving, self.leaving, self.leaving_slots = fetch.arriving, fetch.leaving, own_slots[fetch.wanted]
        self.arriving_slots += len(own_slots)
        self.starts = offsets_of(self.leaving)[:-1]
        self.most = max(comm.allgather(max(len(fetch.wanted), len(ghosts))))

    def subscriptions(self, owned: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Collective. For each own slot, as CSR: the ranks that have a ghost of it, and its slot there."""
        remote_slots = self.comm.alltoallv(self.arriving_slots, self.arriving)[0]
        ranks = np.repeat(np.arange(self.comm.size, dtype=np.uint32), self.leaving)
        order = np.argsort(self.leaving_slots, kind="stable")
        rows = owned if self.comm.size > 1 else 0
        return offsets_of(np.bincount(self.leaving_slots, minlength=rows)), ranks[order], remote_slots[order]

    def refresh(self, values: np.ndarray, outgoing: np.ndarray, incoming: np.ndarray) -> None:
        """Collective. Copy every owner's value to its ghosts. Only values travel, in the planned order."""
        _gather(values, self.leaving_slots, outgoing)
        self.send(outgoing, self.leaving, incoming, self.arriving)
        _scatter(incoming, self.arriving_slots, values)

    def send(self, items: np.ndarray, counts: np.ndarray, incoming: np.ndarray, arriving: np.ndarray) -> None:
        """Collective. Send counts[r] items from starts[r] to rank r: at most one for each of its ghosts."""
        self.comm.counters["messages"] += int(counts.sum())
        self.comm.alltoallv_into(items, counts, self.starts, incoming, arriving, self.most)


@kernel
def _gather(values: np.ndarray, slots: np.ndarray, packed: np.ndarray) -> None:
    for place in span(0, len(slots)):
        packed[place] = values[slots[place]]


@kernel
def _scatter(packed: np.ndarray, slots: np.ndarray, values: np.ndarray) -> None:
    for place in span(0, len(slots)):
        values[slots[place]] = packed[place]
