"""Collectives that count what they send. Every rank must make the same calls in the same order."""

from collections import Counter
from typing import Any, TypeVar

import numpy as np

from edgemark.parallel.partition import offsets_of

T = TypeVar("T")

# Before MPI 4, counts and displacements are C ints.
LARGEST_COUNT = 2**31 - 1


class Comm:
    """A group of ranks. `Comm()` is a single rank, which never starts MPI.

    `counters["bytes_sent"]` grows by the payload that this rank sends to other ranks.
    """

    def __init__(self, mpi: Any = None, largest_count: int = LARGEST_COUNT) -> None:
        self.mpi = mpi
        self.rank: int = mpi.rank if mpi else 0
        self.size: int = mpi.size if mpi else 1
        self.largest_count = largest_count
        self.counters: Counter[str] = Counter()

    @classmethod
    def of(cls, given: Any) -> "Comm":
        """From what a user may give: an mpi4py communicator, a Comm, or None for a single rank."""
        return given if isinstance(given, cls) else cls(given)

    @classmethod
    def world(cls) -> "Comm":
        """All ranks that the launcher started."""
        from mpi4py import MPI

        return cls(MPI.COMM_WORLD)

    def part(self, mpi: Any) -> "Comm":
        """Some of these ranks. What they send is added to these counters."""
        part = Comm(mpi, self.largest_count)
        part.counters = self.counters
        return part

    def barrier(self) -> None:
        if self.size > 1:
            self.mpi.Barrier()

    def allgather(self, item: T) -> list[T]:
        """Every rank's `item`, in rank order. For bookkeeping: it is pickled, and not counted."""
        return list(self.mpi.allgather(item)) if self.size > 1 else [item]

    def allgather_array(self, row: np.ndarray) -> np.ndarray:
        """Every rank's `row`, stacked."""
        if self.size == 1:
            return row[np.newaxis].copy()
        rows = np.empty((self.size, len(row)), row.dtype)
        self.mpi.Allgather(row.view(np.uint8), rows.view(np.uint8))
        self.counters["bytes_sent"] += row.nbytes * (self.size - 1)
        return rows

    def allgatherv(self, items: np.ndarray) -> np.ndarray:
        """Every rank's items, end to end, in a new array. Each item is a message to every other rank."""
        if self.size == 1:
            return items.copy()
        arriving = self.allgather_array(np.array([len(items)]))[:, 0]
        received = np.empty(arriving.sum(), items.dtype)
        self.counters["messages"] += len(items) * (self.size - 1)
        if received.nbytes > self.largest_count:
            counts = np.full(self.size, len(items))
            self.alltoallv_into(items, counts, np.zeros_like(counts), received, arriving, len(received))
        else:
            self.mpi.Allgatherv(items.view(np.uint8), [received.view(np.uint8), arriving * items.itemsize])
            self.counters["bytes_sent"] += items.nbytes * (self.size - 1)
        return received

    def broadcast(self, items: np.ndarray, root: int) -> np.ndarray:
        """The items of rank `root`. Those of the other ranks give only the dtype."""
        if self.size == 1:
            return items
        count = np.array([len(items)])
        self.mpi.Bcast(count, root)
        if self.rank == root:
            self.counters["messages"] += len(items) * (self.size - 1)
            self.counters["bytes_sent"] += (count.nbytes + items.nbytes) * (self.size - 1)
        else:
            items = np.empty(count[0], items.dtype)
        for done in range(0, items.nbytes, self.largest_count):
            self.mpi.Bcast(items.view(np.uint8)[done : done + self.largest_count], root)
        return items

    def allreduce(self, counts: np.ndarray) -> np.ndarray:
        """The sum of every rank's array. It is counted as a reduce-scatter and a gather would send it."""
        if self.size == 1:
            return counts
        summed = np.empty_like(counts)
        self.mpi.Allreduce(counts, summed)
        self.counters["bytes_sent"] += 2 * counts.nbytes * (self.size - 1) // self.size
        return summed

    def scatter(self, items: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        """Send items[i] to ranks[i]. Those from one rank keep their order."""
        if self.size == 1:
            return items
        return self.alltoallv(items[np.argsort(ranks, kind="stable")], np.bincount(ranks, minlength=self.size))[0]

    def alltoall(self, rows: np.ndarray) -> np.ndarray:
        """Send rows[r] to rank r. Return what each rank sent here."""
        if self.size == 1:
            return rows.copy()
        received = np.empty_like(rows)
        self.mpi.Alltoall(rows.view(np.uint8), received.view(np.uint8))
        self.counters["bytes_sent"] += rows.nbytes // self.size * (self.size - 1)
        return received

    def alltoallv(self, items: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Send the first counts[0] items to rank 0, the next counts[1] to rank 1, and so on.

        Return the items that arrive, in rank order, and how many came from each rank.
        """
        if self.size == 1:
            return items, counts
        arriving = self.alltoall(counts.astype(np.int64))
        received = np.empty(arriving.sum(), items.dtype)
        most = max(self.allgather(max(len(items), len(received))))
        self.alltoallv_into(items, counts, offsets_of(counts)[:-1], received, arriving, most)
        return received, arriving

    def alltoallv_into(
        self,
        items: np.ndarray,
        counts: np.ndarray,
        starts: np.ndarray,
        received: np.ndarray,
        arriving: np.ndarray,
        most: int,
    ) -> None:
        """Send counts[r] items from starts[r] to rank r, and fill `received` in rank order.

        Items are flat memory of any dtype. `most`, the same on all ranks, bounds every rank's buffer
        lengths; it tells them all alike whether the exchange has to go in pieces.
        """
        size = items.itemsize
        self.counters["bytes_sent"] += int(counts.sum() - counts[self.rank]) * size
        outgoing, counts, starts = items.view(np.uint8), counts * size, starts * size
        incoming, arriving = received.view(np.uint8), arriving * size
        places = offsets_of(arriving)[:-1]
        if most * size <= self.largest_count:
            self.mpi.Alltoallv([outgoing, (counts, starts)], [incoming, (arriving, places)])
            return
        piece = max(self.largest_count // self.size, 1)
        for done in range(0, max(self.allgather(int(counts.max()))), piece):
            leaving, coming = (np.clip(total - done, 0, piece) for total in (counts, arriving))
            packed = np.concatenate([outgoing[at:][:n] for at, n in zip(starts + done, leaving, strict=True)])
            landed = np.empty(coming.sum(), np.uint8)
            self.mpi.Alltoallv([packed, leaving], [landed, coming])
            for at, part in zip(places + done, np.split(landed, coming.cumsum()[:-1]), strict=True):
                incoming[at:][: len(part)] = part
