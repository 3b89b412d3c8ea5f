"""Messages that travel while a rank computes, counted like the collectives."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.threads import spans


class Transfers:
    """Two ranks must start their messages to each other in the same order, and agree on the sizes.

    Arrays are contiguous, and must be left alone until they have been waited for.
    """

    def __init__(self, comm: Comm) -> None:
        self.comm = comm
        self._sending: list[Any] = []
        self._receiving: dict[int, list[Any]] = defaultdict(list)
        # By rank, the last copy that `send_rows` made: still on its way, or free to be written again.
        self._lent: dict[int, np.ndarray] = {}
        self._spare: dict[int, np.ndarray] = {}

    def send(self, rank: int, items: np.ndarray) -> None:
        self.comm.counters["bytes_sent"] += items.nbytes
        self.comm.counters["messages"] += len(items)
        self._sending += [self.comm.mpi.Isend(piece, rank) for piece in self._pieces(items)]

    def send_rows(self, rank: int, table: np.ndarray, rows: np.ndarray) -> None:
        """Send a copy of table[rows], in a finished one's room if that fits: fresh pages take longer than copying."""
        room, shape = self._spare.pop(rank, None), (len(rows), *table.shape[1:])
        if room is None or (room.shape, room.dtype) != (shape, table.dtype):
            room = np.empty(shape, table.dtype)
        self._lent[rank] = table.take(rows, axis=0, out=room, mode="clip")
        self.send(rank, room)

    def receive(self, rank: int, items: np.ndarray) -> None:
        self._receiving[rank] += [self.comm.mpi.Irecv(piece, rank) for piece in self._pieces(items)]

    def wait_for(self, ranks: Iterable[int]) -> None:
        """Until all that was expected from these ranks is here."""
        for rank in ranks:
            for request in self._receiving.pop(rank, ()):
                request.Wait()

    def finish(self) -> None:
        self.wait_for(list(self._receiving))
        while self._sending:
            self._sending.pop().Wait()
        self._spare, self._lent = self._lent, {}

    def _pieces(self, items: np.ndarray) -> list[np.ndarray]:
        flat = items.reshape(-1).view(np.uint8)
        return [flat[piece] for piece in spans(len(flat), self.comm.largest_count)]


def exchange(
    comm: Comm, items: np.ndarray, leaving: np.ndarray, arriving: np.ndarray, into: np.ndarray | None = None
) -> np.ndarray:
    """Like `Comm.alltoallv`, where each rank knows how many items the others have for it, so none waits for all."""
    transfers, received = Transfers(comm), np.empty(arriving.sum(), items.dtype) if into is None else into
    sent, landed = offsets_of(leaving).tolist(), offsets_of(arriving).tolist()
    for rank in np.flatnonzero(leaving + arriving).tolist():
        part, room = items[sent[rank] : sent[rank + 1]], received[landed[rank] : landed[rank + 1]]
        if rank == comm.rank:
            room[:] = part
        else:
            transfers.receive(rank, room)
            transfers.send(rank, part)
    transfers.finish()
    return received
