"""Which rows travel before each step, and where they land.

A rank's table has its own rows, then a cache of the rows that are pushed to it, then room for those that one step
pulls. Pushing after a step is sending before the next, so the strategies differ only in their schedules. Rows
arrive in their slots, with no copy.
"""

from collections import defaultdict
from functools import cached_property

import numpy as np

from edgemark.engines.force.block import Block
from edgemark.engines.force.forces import AHEAD
from edgemark.graph.slots import slots_of
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.mpi.transfers import Transfers
from edgemark.parallel.partition import offsets_of


class Schedule:
    def __init__(self, ranks: int, slots: np.ndarray, arrivals: np.ndarray, rows: np.ndarray, leavings: np.ndarray):
        """slots[i] is filled at arrivals[i], and rows[i] is sent at leavings[i], both as step × ranks + other rank.

        Both times rise, and the slots of one arrival are consecutive.
        """
        self.incoming: dict[int, list[tuple[int, slice]]] = defaultdict(list)
        self.outgoing: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
        for time, start, stop in _runs(arrivals):
            self.incoming[time // ranks].append((time % ranks, slice(slots[start], slots[stop - 1] + 1)))
        for time, start, stop in _runs(leavings):
            self.outgoing[time // ranks].append((time % ranks, rows[start:stop]))

    @classmethod
    def agreed(cls, block: Block, steps: np.ndarray, vertices: np.ndarray, slots: np.ndarray) -> "Schedule":
        """Collective. Tell the owners when each vertex is wanted, sorted by step and vertex: the reverse graph."""
        comm, owners = block.comm, block.owners(vertices)
        # A step travels in the low half of its vertex's id.
        fetch = Fetch(comm, block.bounds << 32, (vertices << 32 | steps)[np.argsort(owners, kind="stable")])
        leavings = (fetch.wanted & 0xFFFFFFFF) * comm.size + np.repeat(np.arange(comm.size), fetch.leaving)
        order = np.argsort(leavings, kind="stable")
        rows = (fetch.wanted[order] >> 32).astype(np.int32)
        return cls(comm.size, slots, steps * comm.size + owners, rows, leavings[order])

    def start(self, step: int, table: np.ndarray, transfers: Transfers) -> None:
        for rank, slots in self.incoming.get(step, ()):
            transfers.receive(rank, table[slots])
        for rank, rows in self.outgoing.get(step, ()):
            transfers.send_rows(rank, table, rows)


def _runs(times: np.ndarray) -> list[tuple[int, int, int]]:
    """Each value, with where its run starts and stops."""
    edges = np.flatnonzero(np.diff(times, prepend=-1, append=-1))
    return list(zip(times[edges[:-1]].tolist(), edges[:-1].tolist(), edges[1:].tolist(), strict=True))


class Plan:
    def __init__(
        self,
        block: Block,
        pairs: tuple[np.ndarray, ...],
        steps: int,
        budget: float | None = 0,
        trips: int = 1,
        segments: int = 0,
    ) -> None:
        """Collective. `pairs` is CSR like the block's own. Each rank cuts its rows into `steps` minibatches.

        At most `budget` rows are cached for each own row, or with None all that are read. A cached row travels
        `trips` times an epoch. With `segments`, the pairs are split into the local ones and that many groups of owners.
        """
        self.comm = comm = block.comm
        offsets, targets, self.weights = pairs
        all_cuts = block.bounds[:-1, np.newaxis] + np.outer(np.diff(block.bounds), np.arange(steps + 1)) // steps
        self.cuts, self.cached, self.pulled = all_cuts[comm.rank] - block.first, 0, 0
        # The slot that each pair reads. On one rank, they are the graph's own targets.
        self.reads = targets
        # The offsets of each segment's pairs, and the ranks that it waits for.
        self.segments = [(offsets, list(range(comm.size)))]
        if comm.size == 1:
            return

        slots = self.reads = self.slots[:-AHEAD]
        slots -= block.first
        remote = np.flatnonzero(slots.view(np.uint32) >= block.rows)
        reads, read_of_pair = _distinct(targets[remote], np.searchsorted(remote, offsets[self.cuts]), block.vertices)
        read_steps, vertices = reads >> 32, reads & 0xFFFFFFFF
        owners, landing = block.owners(vertices), np.empty(len(reads), np.int32)
        pushed = _pushing_ranks(block, vertices, budget, trips)[owners]

        cache, place = np.unique(vertices[pushed], return_inverse=True)
        landing[pushed], self.cached = block.rows + place, len(cache)
        # A row travels before the step that follows the one in which its owner moved it.
        due = np.searchsorted(all_cuts[:, :-1].ravel(), cache, "right") % steps
        order = np.argsort(due, kind="stable")
        self.pushes = Schedule.agreed(block, due[order], cache[order], block.rows + order)

        due = read_steps[~pushed]
        place = np.arange(len(due)) - np.searchsorted(due, np.arange(steps))[due]
        landing[~pushed], self.pulled = block.rows + self.cached + place, int(place.max(initial=-1)) + 1
        self.pulls = Schedule.agreed(block, due, vertices[~pushed], landing[~pushed])

        slots[remote] = landing[read_of_pair]
        if segments:
            # Counted round the ring from here, so that the ranks do not all wait for the same one first.
            distance = (np.arange(comm.size) - comm.rank) % comm.size
            of_rank = -(-distance * min(segments, comm.size - 1) // (comm.size - 1))
            of_pair = np.zeros(len(slots), np.uint8)
            of_pair[remote] = of_rank[owners][read_of_pair]
            self._split(offsets, of_rank, of_pair)

    @cached_property
    def slots(self) -> np.ndarray:
        """`reads` with spare entries at the end, for the CPU's kernels to prefetch from."""
        return np.concatenate([self.reads, np.zeros(AHEAD, np.int32)], dtype=np.int32)

    def pull(self, table: np.ndarray, transfers: Transfers) -> None:
        """Collective. Fetch the remote rows of a plan that has one step and no cache."""
        if self.comm.size > 1:
            self.pulls.start(0, table, transfers)
            transfers.finish()
            self.comm.counters["rounds"] += 1

    def _split(self, offsets: np.ndarray, segment_of_rank: np.ndarray, segment_of_pair: np.ndarray) -> None:
        order, start = np.argsort(segment_of_pair, kind="stable"), 0
        self.slots[:-AHEAD], self.segments = self.slots[order], []
        self.weights = self.weights[order] if len(self.weights) else self.weights
        for segment in range(segment_of_rank.max() + 1):
            own = start + offsets_of(segment_of_pair == segment)[offsets]
            self.segments.append((own, np.flatnonzero(segment_of_rank == segment).tolist()))
            start = own[-1]


def _distinct(targets: np.ndarray, cuts: np.ndarray, vertices: int) -> tuple[np.ndarray, np.ndarray]:
    """The reads, each as its step above its vertex, and which one each target is. Step s has cuts[s]:cuts[s + 1]."""
    if len(cuts) > 2:
        return np.unique(np.repeat(np.arange(len(cuts) - 1), np.diff(cuts)) << 32 | targets, return_inverse=True)
    numbers, reads = slots_of(targets, range(0), vertices, 1)
    return reads.astype(np.int64), numbers


def _pushing_ranks(block: Block, reads: np.ndarray, budget: float | None, trips: int) -> np.ndarray:
    """Whether each rank's rows are cached here. Those whose rows save the most bytes come first."""
    pushing = np.full(block.comm.size, budget is None)
    if budget:
        pulls, rows = (np.bincount(block.owners(some), minlength=len(pushing)) for some in (reads, np.unique(reads)))
        room = budget * block.rows
        for rank in np.argsort(-pulls / np.maximum(rows, 1), kind="stable"):
            pushing[rank] = rows[rank] <= room and trips * rows[rank] < pulls[rank]
            room -= rows[rank] * pushing[rank]
    return pushing


def plan_negatives(block: Block, drawn: np.ndarray, first_slot: int) -> tuple[np.ndarray, Schedule | None]:
    """drawn[step, rank] are that rank's negatives, which all ranks know. Give their slots here, and how they come."""
    comm, (steps, ranks, count) = block.comm, drawn.shape
    drawn, slots = np.sort(drawn), np.zeros((steps, count + AHEAD), np.int32)
    owners, own = block.owners(drawn), drawn[:, comm.rank]
    remote = owners[:, comm.rank] != comm.rank
    slots[:, :count] = np.where(remote, first_slot + np.arange(count), own - block.first)
    if ranks == 1:
        return slots, None
    arrivals = np.arange(steps)[:, np.newaxis] * ranks + owners[:, comm.rank]
    sent = (owners == comm.rank) & (np.arange(ranks) != comm.rank)[:, np.newaxis]
    landing, leavings = slots[:, :count][remote], np.flatnonzero(sent) // count
    return slots, Schedule(ranks, landing, arrivals[remote], drawn[sent] - block.first, leavings)
