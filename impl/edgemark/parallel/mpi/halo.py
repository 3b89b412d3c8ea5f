"""The exchange that each step repeats between ranks that have ghosts of each other's vertices, and no others."""

import numpy as np

from edgemark.parallel.mpi.ghosts import Ghosts
from edgemark.parallel.partition import offsets_of


class Halo:
    """Each neighbour gets one message a step, perhaps empty, so none need be told what to expect. Buffers are cut once.

    Both arrays have room for an item for each ghost, in the order of the ranks.
    """

    def __init__(self, ghosts: Ghosts, outgoing: np.ndarray, incoming: np.ndarray) -> None:
        from mpi4py import MPI

        self.comm, self.size, self.status, self.byte = ghosts.comm, outgoing.itemsize, MPI.Status(), MPI.UNSIGNED_CHAR
        self.leaving, self.arriving = self._parts(outgoing, ghosts.leaving), self._parts(incoming, ghosts.arriving)

    def _parts(self, items: np.ndarray, counts: np.ndarray) -> list[tuple[int, int, memoryview]]:
        """A rank, how many of its bytes come before, and room for the next. It has several only past MPI's limit."""
        memory, starts = items.view(np.uint8).data, offsets_of(counts) * self.size
        most = max(self.comm.largest_count // self.size, 1) * self.size
        return [
            (rank, done, memory[starts[rank] : starts[rank + 1]][done : done + most])
            for rank in np.flatnonzero(counts).tolist()
            for done in range(0, counts[rank] * self.size, most)
        ]

    def start(self, counts: list[int]) -> None:
        """Send each rank r the first counts[r] of its items, which must be left alone until `finish`."""
        mpi, size, items = self.comm.mpi, self.size, sum(counts)
        self.receiving = [mpi.Irecv(room, rank) for rank, _, room in self.arriving]
        self.sending = [mpi.Isend(part[: max(counts[r] * size - done, 0)], r) for r, done, part in self.leaving]
        self.comm.counters["messages"] += items
        self.comm.counters["bytes_sent"] += items * size

    def finish(self) -> list[int]:
        """How many bytes came into each part of `arriving`."""
        arrived = []
        for request in self.receiving:
            request.Wait(self.status)
            arrived.append(self.status.Get_count(self.byte))
        for request in self.sending:
            request.Wait()
        return arrived
