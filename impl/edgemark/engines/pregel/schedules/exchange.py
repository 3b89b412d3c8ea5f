"""The general schedule's messages between ranks: addressing, packing, and sending in pieces."""

import pickle
import weakref
from dataclasses import dataclass
from itertools import pairwise
from time import perf_counter
from typing import Any, Literal

import numpy as np

from edgemark.engines.pregel.operations import is_array
from edgemark.engines.pregel.program import Combiner
from edgemark.engines.pregel.shard import Shard
from edgemark.parallel.jit.buffers import ADDRESS, USED, contents, extended, release
from edgemark.parallel.jit.intrinsics import array_at, copy_items
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.mpi.transfers import exchange
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.pool import ThreadPool

# Fewer bytes are copied before another thread has woken up.
_WORTH_SHARING = 2**18
_REDUCTIONS = {Combiner.SUM: np.add, Combiner.MIN: np.minimum, Combiner.MAX: np.maximum}


@dataclass(frozen=True)
class Transport:
    """How messages travel. None of it changes what arrives."""

    # Flat memory, with arrays packed by all threads or by one; or a pickled Python object for each message.
    packing: Literal["parallel", "serial", "pickle"] = "parallel"
    # The bytes that a rank packs before it sends them.
    budget: int = 2**28
    reuse_buffers: bool = True


class Exchanger:
    """Moves the packets of all chunks to the last chunk of the rank that needs them."""

    def __init__(
        self, chunks: np.ndarray, shard: Shard, transport: Transport, combiner: Combiner | None, threads: int
    ) -> None:
        comm = shard.comm
        self.packets, self.pools, self.packet = chunks["_packets"], chunks["pool"], chunks.dtype["_packet"]
        self.comm, self.transport, self.combiner, self.bounds = comm, transport, combiner, shard.bounds
        self.packers = ThreadPool(threads if transport.packing == "parallel" else 1, _WORTH_SHARING)
        self.subscriptions = shard.ghosts.subscriptions()
        self.near = (shard.ghosts.leaving > 0) | (shard.ghosts.arriving > 0)
        self.near[comm.rank] = True
        self.are_all_near = all(comm.allgather(bool(self.near.all())))
        message = self.packet["message"]
        self.item = message["_item"] if is_array(message) else None
        self.raw = np.dtype((np.void, self.packet.itemsize))
        self.is_needless = comm.size == 1 and self.item is None and transport.packing != "pickle"
        self.staging = np.zeros((4, 3), np.int64)
        self.seconds_packing = 0.0
        weakref.finalize(self, release, self.staging)

    def exchange(self) -> None:
        """Collective."""
        packets = self._collected()
        if self.combiner is not None and self.comm.size > 1:
            packets = _combined(packets, self.combiner)
        self.packets[:, USED] = self.pools[-1, USED] = 0
        if not self.transport.reuse_buffers:
            release(self.packets, self.pools[-1:])
        to, sizes, done, more = packets["to"].copy(), self._sizes(packets), 0, True
        budget = self.transport.budget if self.comm.size > 1 else np.iinfo(np.int64).max
        while more:
            chosen, addressed, firsts, done = _address(
                to, sizes, self.raw.itemsize, done, budget, self.bounds, self.comm.rank, self.subscriptions
            )
            outgoing = self._staged(1, len(chosen) * self.raw.itemsize, self.packets[-1]).view(self.raw)
            outgoing = packets.view(self.raw).take(chosen, out=outgoing, mode="clip").view(self.packet)
            outgoing["to"] = addressed
            self.comm.counters["messages"] += len(chosen) - int(np.diff(firsts)[self.comm.rank])
            more = self._send(outgoing, offsets_of(sizes[chosen]), firsts, done < len(packets))
        if self.item is not None:
            arrived = contents(self.packets[-1]).view(self.packet)
            arrived["message"]["_address"] = self.pools[-1, ADDRESS] + offsets_of(self._sizes(arrived))[:-1]
        if not self.transport.reuse_buffers:
            release(self.staging, self.pools[:-1])

    def unsent(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Copies of the chunks' packets: where each goes, and its message. An array's is its length, then its items."""
        packets = self._collected()
        if self.item is None:
            return packets["to"].copy(), packets["message"].copy(), np.empty(0)
        offsets = offsets_of(self._sizes(packets))
        items = self._pack(packets, offsets, np.empty(offsets[-1], np.uint8)).view(self.item)
        return packets["to"].copy(), packets["message"]["_length"].copy(), items

    def write(self, to: np.ndarray, messages: np.ndarray, items: np.ndarray) -> None:
        """Give the first chunk what `unsent` returned."""
        packets = extended(self.packets[0], len(to) * self.raw.itemsize).view(self.packet)
        packets["to"] = to
        if self.item is None:
            packets["message"] = messages
            return
        self.pools[0, USED], packets["message"]["_length"] = 0, messages
        packets["message"]["_address"] = offsets_of(self._sizes(packets))[:-1]
        extended(self.pools[0], items.nbytes)[:] = items.view(np.uint8)

    def _collected(self) -> np.ndarray:
        """All chunks' packets in one array, with the true addresses of any items."""
        used = self.packets[:-1, USED]
        joined, starts = self._staged(0, used.sum()), offsets_of(used)
        for chunk in np.flatnonzero(used):
            part = joined[starts[chunk] : starts[chunk + 1]]
            part[:] = contents(self.packets[chunk])
            if self.item is not None:
                part.view(self.packet)["message"]["_address"] += self.pools[chunk, ADDRESS]
        return joined.view(self.packet)

    def _sizes(self, packets: np.ndarray) -> np.ndarray:
        if self.item is None:
            return np.zeros(len(packets), np.int64)
        return packets["message"]["_length"] * np.int64(self.item.itemsize)

    def _staged(self, row: int, size: int, destination: np.ndarray | None = None) -> np.ndarray:
        """Room to write in. On a single rank, flat memory is written straight to its `destination`."""
        if destination is not None and self.comm.size == 1 and self.transport.packing != "pickle":
            return extended(destination, size)
        self.staging[row, USED] = 0
        return extended(self.staging[row], size)

    def _pack(self, packets: np.ndarray, offsets: np.ndarray, packed: np.ndarray) -> np.ndarray:
        """The lengths' prefix sum gives every array its place, so threads copy a region each."""
        addresses, began = packets["message"]["_address"].copy(), perf_counter()
        threads = self.packers.threads_for(len(packed))
        cuts = [*offsets.searchsorted(np.arange(threads) * len(packed) // threads).tolist(), len(packets)]
        self.packers.each(lambda thread: _copy_arrays(addresses, offsets, packed, *cuts[thread : thread + 2]), threads)
        self.seconds_packing += perf_counter() - began
        return packed

    def _send(self, packets: np.ndarray, offsets: np.ndarray, firsts: np.ndarray, more: bool) -> bool:
        """Send packets[firsts[r]:firsts[r + 1]] to rank r. Return whether any rank has more."""
        packed = self._staged(2, offsets[-1], self.pools[-1])
        if self.item is not None:
            self._pack(packets, offsets, packed)
        if self.transport.packing == "pickle":
            return self._send_objects(packets, firsts, offsets, packed, more)
        if self.comm.size == 1:
            return False
        if self.item is not None:
            self._alltoallv(packed, offsets[firsts], self.pools[-1], more)
        return self._alltoallv(packets.view(np.uint8), firsts * self.raw.itemsize, self.packets[-1], more)[1]

    def _send_objects(
        self, packets: np.ndarray, firsts: np.ndarray, offsets: np.ndarray, packed: np.ndarray, more: bool
    ) -> bool:
        objects: list[Any] = packets.tolist()
        if self.item is not None:
            objects = [
                (packet, packed[a:b].tobytes()) for packet, (a, b) in zip(objects, pairwise(offsets), strict=True)
            ]
        pickles = [pickle.dumps(objects[start:stop]) for start, stop in pairwise(firsts)]
        if self.comm.size > 1:
            self.staging[3, USED], joined = 0, np.frombuffer(b"".join(pickles), np.uint8)
            bounds, more = self._alltoallv(joined, offsets_of(np.array(list(map(len, pickles)))), self.staging[3], more)
            pickles = [contents(self.staging[3])[start:stop].tobytes() for start, stop in pairwise(bounds)]
        objects = [packet for one in pickles for packet in pickle.loads(one)]
        if self.item is not None:
            items = np.frombuffer(b"".join(content for _, content in objects), np.uint8)
            extended(self.pools[-1], len(items))[:], objects = items, [packet for packet, _ in objects]
        extended(self.packets[-1], len(objects) * self.raw.itemsize).view(self.packet)[:] = objects
        return more

    def _alltoallv(self, data: np.ndarray, bounds: np.ndarray, into: np.ndarray, more: bool) -> tuple[np.ndarray, bool]:
        """Send data[bounds[r]:bounds[r + 1]] to rank r, and append what arrives to the buffer `into`."""
        leaving = np.diff(bounds)
        arriving, more = self._announced(leaving, more)
        self._transfer(data, leaving, extended(into, arriving.sum()), arriving)
        self.comm.counters["pieces"] += self.comm.rank == 0
        return offsets_of(arriving), more

    def _announced(self, leaving: np.ndarray, more: bool) -> tuple[np.ndarray, bool]:
        """The bytes that each rank has for this one, and whether any has more.

        As long as all messages follow arcs, only ranks that an arc joins tell each other.
        """
        comm, near = self.comm, self.near
        if not self.are_all_near:
            strays, unfinished = comm.allreduce(np.array([leaving[~near].any(), more], np.int64))
            if not strays:
                arriving, sizes = np.zeros_like(leaving), leaving.itemsize * near
                self._transfer(leaving[near].view(np.uint8), sizes, told := np.empty(sizes.sum(), np.uint8), sizes)
                arriving[near] = told.view(leaving.dtype)
                return arriving, bool(unfinished)
        arriving, unfinished = comm.alltoall(np.column_stack([leaving, np.full(comm.size, more)])).T
        return arriving, bool(unfinished.any())

    def _transfer(self, data: np.ndarray, leaving: np.ndarray, room: np.ndarray, arriving: np.ndarray) -> None:
        """Between the ranks that have bytes for each other. Those are no messages to count: their packets were."""
        counted = self.comm.counters["messages"]
        exchange(self.comm, data, leaving, arriving, room)
        self.comm.counters["messages"] = counted


def _combined(packets: np.ndarray, combiner: Combiner) -> np.ndarray:
    """One packet for each target. No two broadcasts have the same `to`, so they stay as they are."""
    packets = packets[np.argsort(packets["to"], kind="stable")]
    firsts = np.unique(packets["to"], return_index=True)[1]
    merged = packets[firsts]
    merged["message"] = _REDUCTIONS[combiner].reduceat(packets["message"], firsts)
    return merged


@kernel
def _address(
    to: np.ndarray,
    sizes: np.ndarray,
    packet_bytes: int,
    start: int,
    budget: int,
    bounds: np.ndarray,
    own_rank: int,
    subscriptions: tuple[np.ndarray, ...],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
    """Copies of the packets from `start` that fit the budget, or of one, in the order of the ranks they go to.

    A copy takes `packet_bytes`, and the `sizes` of any array that it holds.
    Return which packet each copies, its new `to`, where each rank's begin, and the first packet that is left.
    """
    ranks, (ghost_offsets, ghost_ranks, ghost_slots) = len(bounds) - 1, subscriptions
    cursors, stop = np.zeros(ranks + 2, np.int64), len(to)
    chosen, addressed = np.empty(0, np.int64), np.empty(0, np.int32)
    for filling in range(2):
        for packet in range(start, stop):
            first = last = 0
            if to[packet] < 0 and ranks > 1:
                first, last = ghost_offsets[~to[packet]], ghost_offsets[~to[packet] + 1]
            budget -= 0 if filling else (packet_bytes + sizes[packet]) * (1 + last - first)
            if budget < 0 and packet > start and not filling:
                stop = packet
                break
            for ghost in range(first - 1, last):
                rank, code = own_rank, np.int64(to[packet])
                if ghost >= first:
                    rank, code = int(ghost_ranks[ghost]), ~np.int64(ghost_slots[ghost])
                elif code >= 0 and ranks > 1:
                    rank = int(np.searchsorted(bounds, code, "right")) - 1
                if filling:
                    chosen[cursors[rank + 1]], addressed[cursors[rank + 1]] = packet, code
                cursors[rank + 2 - filling] += 1
        if not filling:
            for rank in range(ranks):
                cursors[rank + 2] += cursors[rank + 1]
            chosen, addressed = np.empty(cursors[-1], np.int64), np.empty(cursors[-1], np.int32)
    return chosen, addressed, cursors[:-1], stop


@kernel(allocates=False)
def _copy_arrays(addresses: np.ndarray, offsets: np.ndarray, packed: np.ndarray, low: int, high: int) -> None:
    for packet in range(low, high):
        size = offsets[packet + 1] - offsets[packet]
        copy_items(packed[offsets[packet] :], array_at(addresses[packet], size, np.uint8(0)), size)
