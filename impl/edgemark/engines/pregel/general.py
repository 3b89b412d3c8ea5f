"""The schedule for programs that promise nothing: any messages, to any vertex.

The vertices that are due are cut into lanes, which threads take in any order. A lane writes its letters into its own
buffer, and lanes are delivered in their order, so no thread count changes the order of a vertex's messages.
"""

import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import numpy as np

from edgemark.engines.pregel.adjacency import by_slot
from edgemark.engines.pregel.checkpoint import Snapshot
from edgemark.engines.pregel.delivery import BOX, LANE, ROUND, Boxes, deliver, gather
from edgemark.engines.pregel.program import Program, combine
from edgemark.engines.pregel.shard import Rows, Shard, neighbours_rows, places_back
from edgemark.engines.pregel.shipping import Shipping, Transport
from edgemark.engines.pregel.supersteps import (
    EXCHANGE,
    FINISHED,
    SENDERS,
    STAYING,
    TOTALS,
    Core,
    Schedule,
    bookkeepers,
    fill,
    vertex_runner,
)
from edgemark.engines.pregel.verbs import Vertex, new_letter
from edgemark.parallel.jit.buffers import USED, array_at, release
from edgemark.parallel.jit.intrinsics import local_copy, prefetch, write_back
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import VERTEX_COST, offsets_of
from edgemark.parallel.team import claim, finish, next_job, post

_LANES_PER_THREAD = 8
# A vertex's value and arcs start loading this many turns before its own.
_AHEAD = 4
# A superstep with fewer vertices and messages is done before a sleeping thread has woken up.
_WORTH_SHARING = 30_000
# The leader's kernel returns this to have the helpers called or dismissed.
_REGROUP = -4


class GeneralSchedule(Schedule):
    def __init__(self, program: Program, shard: Shard, comm: Comm, threads: int, transport: Transport) -> None:
        self.letter = np.dtype([("to", np.int32), ("message", program.message)])
        super().__init__(program, shard, comm, threads, False, _LANES_PER_THREAD * threads if threads > 1 else 1)
        self.shard, lanes = shard, self.core.vertex
        incoming, outgoing = by_slot(shard, threads)
        owned, arcs = len(shard.order), shard.outgoing.offsets
        before = offsets_of(np.diff(incoming.offsets) + shard.degrees + VERTEX_COST)
        self.boxes = Boxes(
            round=np.zeros(1, ROUND),
            boxes=np.zeros(owned, BOX),
            due=np.empty(owned + 1, np.uint32),
            stayed=np.empty(owned, np.uint32),
            notices=np.empty(shard.slots, self.letter),
            slot_of=shard.slot_of,
            cuts=before.searchsorted(np.linspace(0, before[-1], len(lanes))),
        )
        self.boxes.boxes["first_arc"] = arcs[shard.order] - arcs[0]
        self.workspaces = np.zeros((threads, 0 if program.workspace is None else len(shard.slot_of)), program.workspace)
        fill(self.boxes.round, {"workspace_bytes": self.workspaces[0].nbytes, "worth_sharing": _WORTH_SHARING})
        fill(lanes, {"vertices": len(shard.slot_of), "targets_at": shard.outgoing.columns[arcs[0] :].ctypes.data})
        lanes["lane_at"] = lanes.ctypes.data + lanes.itemsize * np.arange(len(lanes))
        self.back = places_back(shard, comm) if "back" in program.edge_fields else None
        self.is_clean = False
        self.shipping = Shipping(lanes, shard, comm, transport, program.combiner, threads)
        self.kernel, self.arrays = _compile(program), (incoming, outgoing, self.boxes)
        weakref.finalize(self, release, lanes["letters"], lanes["pool"], lanes["gathered"], self.boxes.round["inbox"])

    def own_fields(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """`letter`, `edge` and `work_item` hold nothing: they tell compiled code their types."""
        kinds = {"letter": self.letter, "edge": self.program.edge, "work_item": self.program.workspace}
        kinds |= dict.fromkeys(["second_offsets_at", "second_targets_at"] * self.program.two_hops, np.int64)
        return {"waking": np.bool_}, {name: kind for name, kind in kinds.items() if kind is not None} | LANE

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        boxes, lanes, program = self.boxes, self.core.vertex, self.program
        if not self.is_clean:
            boxes.notices["to"], self.workspaces[:] = -1, 0
            boxes.boxes["count"] = boxes.boxes["awake"] = lanes["letters"][:, USED] = 0
        self.is_clean, self.core.step["waking"] = False, awake is None
        self._keep_awake(self.slots[:0] if awake is None else np.sort(awake))
        self.shipping.seconds_packing = 0
        if not self.shipping.is_needless:
            self.core.step["period"] = 1
        if program.two_hops:
            # These are messages in all but name, so every run pays for them.
            self.second = neighbours_rows(self.shard, self.comm)
            lanes["second_offsets_at"] = self.second.offsets.ctypes.data
            lanes["second_targets_at"] = self.second.columns.ctypes.data
        self.edges = self._first_edges()
        lanes["edges_at"], lanes["workspace_at"] = self.edges.ctypes.data, self.workspaces.ctypes.data
        values = np.empty(len(self.slots), program.value)
        values[:] = program.initial
        return values

    def _first_edges(self) -> np.ndarray:
        kind, fields = self.program.edge, self.program.edge_fields
        edges = np.zeros(0 if kind is None else self.core.degrees.sum(), kind)
        if kind is not None and (not fields or "weight" in fields):
            (edges["weight"] if fields else edges)[self.shard.real] = self.shard.weights
        if self.back is not None:
            edges["back"] = self.back
        return edges

    def _keep_awake(self, slots: np.ndarray) -> None:
        lanes = self.core.vertex
        lanes["stayed"] = lanes["low"] = 0
        self.boxes.boxes["awake"][slots], self.boxes.stayed[: len(slots)], lanes["stayed"][0] = True, slots, len(slots)

    def helpers(self) -> AbstractContextManager[Any]:
        """`advance` calls them for large supersteps only. Spinning in between, they would hinder packing."""
        return nullcontext()

    def advance(self) -> int:
        present, outcome = self.boxes.round, _REGROUP
        present["shared"] = present["delivered"] = False
        while outcome == _REGROUP:
            with super().helpers() if present["shared"][0] else nullcontext():
                outcome = super().advance()
        # A run that ends by itself leaves no mail and no vertex awake.
        self.is_clean = outcome == FINISHED and not self.core.step["halted"][0]
        return outcome

    def exchange(self) -> None:
        if not self.shipping.is_needless:
            self.shipping.ship()

    def edge_values(self) -> Callable[[], np.ndarray]:
        edges, real = self.edges, slice(None) if self.program.edge is None else self.shard.real
        return lambda: edges[real]

    def seconds_packing(self) -> float | None:
        return None if self.shipping.item is None else self.shipping.seconds_packing

    def snapshot(self) -> Snapshot:
        to, messages, items = self.shipping.unsent()
        to[to < 0] = ~(self.first + self.core.order[~to[to < 0]])
        return Snapshot(self.values[self.slots], self.boxes.boxes["awake"][self.slots], self.edges, to, messages, items)

    def restore(self, snapshot: Snapshot, totals: list[float]) -> None:
        """Become as after the superstep that was saved, and send its mail."""
        self.values[self.slots], self.edges[:], self.boxes.boxes["awake"] = snapshot.values, snapshot.edges, False
        self._keep_awake(np.sort(self.slots[snapshot.awake]))
        self.core.step["waking"] = False
        to, status = snapshot.to.copy(), self.core.status
        to[to < 0] = ~self.slots[~to[to < 0] - self.first].astype(np.int32)
        self.shipping.write(to, snapshot.messages, snapshot.items)
        status[:] = self.core.statuses
        status[:, SENDERS], status[:, STAYING] = len(to), snapshot.awake.sum()
        if self.comm.rank == 0:
            status[:, TOTALS:] = totals
        self.core.statuses[:] = self.comm.alltoall(status)
        self.exchange()


@cache
def _compile(program: Program) -> Kernel:
    run_lane, (write_status, read_statuses) = _lane_runner(program), bookkeepers(program)

    @inlined
    def lead(core: Core, outgoing: Rows, mail: Boxes) -> int:
        """Deliver the mail and post the lanes, or return FINISHED or _REGROUP."""
        step, present, lanes = core.step[0], mail.round[0], len(core.vertex) - 1
        if not present.delivered:
            sent, awake, _ = read_statuses(core)
            if step.halted or not (sent or awake or step.waking):
                return FINISHED
            messages = deliver(core.vertex, mail, outgoing)
            present.waking, step.waking = step.waking, False
            present.everyone = present.pulling or present.waking
            present.due = len(mail.boxes) if present.everyone else present.due
            if present.shared != (lanes > 1 and messages + present.due > present.worth_sharing):
                present.shared, present.delivered = not present.shared, True
                return _REGROUP
        present.delivered = False
        return post(core.board, 0, lanes if present.shared else 1, 1, present.shared)

    def take_part(core: Core, incoming: Rows, outgoing: Rows, mail: Boxes, values: np.ndarray, thread: int) -> int:
        while True:
            job = next_job(core.board, thread) if thread else lead(core, outgoing, mail)
            if job < 0:
                return job
            while True:
                lane, end = claim(core.board, thread)
                if lane == end:
                    break
                run_lane(core, incoming, mail, values, lane, thread)
            finish(core.board, thread)
            if thread == 0 and write_status(core, True):
                return EXCHANGE

    return kernel(take_part, key=program.key, _nrt=False)


@inlined
def _cut(mail: Boxes, present: Any, lane: int) -> int:
    """The place among the slots that are due where a lane begins."""
    if not present.shared:
        return int(lane * present.due)
    return int(mail.cuts[lane] if present.everyone else lane * present.due // (len(mail.cuts) - 1))


def _lane_runner(program: Program) -> Kernel:
    run_vertex = vertex_runner(program)
    combiner, widen = int(program.combiner or 0), program.inbox.type
    nothing = None if program.combiner is None else program.identity(program.inbox)

    def as_they_are(messages: np.ndarray) -> Any:
        return messages

    def combined(messages: np.ndarray) -> Any:
        total = nothing
        for message in messages:
            total = widen(combine(combiner, total, widen(message)))
        return total

    def copy_number(letter: Any, message: Any) -> None:
        letter.message = message

    def copy_struct(letter: Any, message: Any) -> None:
        write_back(letter.message, message)

    def prefetch_edges(vertex: Vertex, arc: int) -> None:
        prefetch(array_at(vertex.targets_at, 0, np.int32(0)), arc)
        prefetch(array_at(vertex.edges_at, 0, vertex.edge), arc)
        prefetch(array_at(vertex.edges_at + 64, 0, vertex.edge), arc)

    def prefetch_nothing(vertex: Vertex, arc: int) -> None:
        pass

    prefetch_arcs = inlined(prefetch_nothing if program.edge is None else prefetch_edges)
    received = inlined(as_they_are if program.combiner is None else combined)
    copy = inlined(copy_struct if program.message.names else copy_number)

    @inlined
    def run_lane(core: Core, incoming: Rows, mail: Boxes, values: np.ndarray, job: int, thread: int) -> None:
        lane, step, present = core.vertex[job], local_copy(core.step[0]), local_copy(mail.round[0])
        lane.pool[USED], lane.low, high = 0, _cut(mail, present, job), _cut(mail, present, job + 1)
        vertex, tally = local_copy(lane), local_copy(core.tallies[job])
        vertex.workspace_at += thread * present.workspace_bytes
        for place in span(vertex.low, high):
            slot = np.uint32(place) if present.everyone else mail.due[place]
            if not present.everyone and np.int64(place) + _AHEAD < high:
                later = mail.due[np.int64(place) + _AHEAD]
                prefetch(values, later)
                prefetch_arcs(vertex, mail.boxes[later].first_arc)
            address, count = gather(lane, mail, present, incoming, slot)
            box, messages = mail.boxes[slot], array_at(address, count, vertex.letter.message)
            if len(messages) or box.awake or present.waking:
                vertex.first_arc = box.first_arc
                run_vertex(core, values, slot, received(messages), vertex, step, tally)
                tally.work += len(messages)
                box.awake = not vertex.halted
                if box.awake:
                    mail.stayed[vertex.low + vertex.stayed] = slot
                    vertex.stayed += 1
                if vertex.sending and vertex.degree:
                    copy(new_letter(vertex, ~np.int64(slot)), vertex.message)
        tally.senders += vertex.written
        lane.stayed = vertex.stayed
        write_back(core.tallies[job], tally)

    return run_lane
