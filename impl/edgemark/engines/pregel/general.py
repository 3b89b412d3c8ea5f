"""The schedule for programs that promise nothing: any messages, to any vertex.

The vertices that are due are cut into lanes, which threads take in any order. A lane writes its letters into its own
buffer, and lanes are delivered in their order, so no thread count changes the order of a vertex's messages.
"""

import itertools
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import numpy as np

from edgemark.engines.pregel.adjacency import by_slot
from edgemark.engines.pregel.checkpoint import Snapshot
from edgemark.engines.pregel.delivery import BOX, LANE, ROUND, Boxes, deliver, gather
from edgemark.engines.pregel.program import Program, combine
from edgemark.engines.pregel.shard import Rows, Shard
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
from edgemark.engines.pregel.verbs import new_letter
from edgemark.parallel.buffers import USED, array_at, release
from edgemark.parallel.comm import Comm
from edgemark.parallel.intrinsics import local_copy, write_back
from edgemark.parallel.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.partition import VERTEX_COST, offsets_of

_LANES_PER_THREAD = 8
# A superstep with fewer vertices and messages is done before Python has handed it to threads.
_WORTH_SHARING = 30_000
# Jobs of the kernel, beside a lane's number. It answers _SHARE when the lanes are for threads to run.
_LEAD, _CLOSE, _SHARE = -1, -4, -5


class GeneralSchedule(Schedule):
    def __init__(self, program: Program, shard: Shard, comm: Comm, threads: int, transport: Transport) -> None:
        self.letter = np.dtype([("to", np.int32), ("message", program.message)])
        super().__init__(program, shard, comm, _LANES_PER_THREAD * threads if threads > 1 else 1)
        self.threads, self.pool, self.shard = threads, ThreadPoolExecutor(threads), shard
        incoming, outgoing = by_slot(shard, threads)
        owned, arcs = len(shard.order), shard.outgoing.offsets
        self.boxes = Boxes(
            round=np.zeros(1, ROUND),
            boxes=np.zeros(owned, BOX),
            due=np.empty(owned + 1, np.uint32),
            stayed=np.empty(owned, np.uint32),
            notices=np.empty(shard.slots, self.letter),
            slot_of=shard.slot_of,
        )
        self.boxes.round["worth_sharing"] = _WORTH_SHARING
        self.boxes.boxes["first_arc"] = arcs[shard.order] - arcs[0]
        self.work = np.diff(incoming.offsets) + shard.degrees + VERTEX_COST
        self.everyone = self._cuts(self.work)
        self.workspaces = np.zeros((threads, 0 if program.workspace is None else len(shard.slot_of)), program.workspace)
        lanes = self.core.vertex
        fill(lanes, {"vertices": len(shard.slot_of), "targets_at": shard.outgoing.columns[arcs[0] :].ctypes.data})
        self.shipping = Shipping(lanes, shard, comm, transport, program.combiner, self.pool, threads)
        self.kernel, self.arrays = _compile(program), (incoming, outgoing, self.boxes)
        weakref.finalize(self, release, lanes["letters"], lanes["pool"], lanes["gathered"], self.boxes.round["inbox"])

    def own_fields(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """`letter`, `edge` and `work_item` hold nothing: they tell compiled code their types."""
        kinds = {"letter": self.letter, "edge": self.program.edge, "work_item": self.program.workspace}
        return {"waking": np.bool_}, {name: kind for name, kind in kinds.items() if kind is not None} | LANE

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        boxes, lanes, program = self.boxes, self.core.vertex, self.program
        boxes.notices["to"], self.workspaces[:] = -1, 0
        boxes.boxes["count"] = boxes.boxes["awake"] = lanes["letters"][:, USED] = 0
        self._keep_awake(np.arange(len(self.slots)) if awake is None else np.sort(awake))
        self.shipping.seconds_packing = 0
        if not self.shipping.is_needless:
            self.core.step["period"] = 1
        self.edges = np.zeros(0 if program.edge is None else self.core.degrees.sum(), program.edge)
        if program.edge is not None and "weight" in (program.edge.names or ["weight"]):
            (self.edges["weight"] if program.edge.names else self.edges)[self.shard.real] = self.shard.weights
        lanes["edges_at"], lanes["workspace_at"] = self.edges.ctypes.data, self.workspaces.ctypes.data
        values = np.zeros(len(self.slots), program.value)
        values[:] = program.initial
        return values

    def _keep_awake(self, slots: np.ndarray) -> None:
        lanes = self.core.vertex
        lanes["stayed"] = lanes["low"] = 0
        self.boxes.boxes["awake"][slots], self.boxes.stayed[: len(slots)], lanes["stayed"][0] = True, slots, len(slots)

    def helpers(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def advance(self) -> int:
        outcome = self._do(_LEAD)
        while outcome == _SHARE:
            lanes, present, turns = self.core.vertex[:-1], self.boxes.round[0], itertools.count()
            cuts = self.everyone if present["everyone"] else self._cuts(self.work[self.boxes.due[: present["due"]]])
            lanes["low"], lanes["high"] = cuts[:-1], cuts[1:]
            # All threads end before any fault is raised, so that none outlives the run.
            for thread in wait([self.pool.submit(self._take_lanes, own, turns) for own in self.workspaces]).done:
                thread.result()
            outcome = self._do(_CLOSE)
        return outcome

    def _cuts(self, work: np.ndarray) -> np.ndarray:
        before = offsets_of(work)
        return before.searchsorted(np.linspace(0, before[-1], len(self.core.vertex)))

    def _take_lanes(self, workspace: np.ndarray, turns: Iterator[int]) -> None:
        while (lane := next(turns)) < len(self.core.vertex) - 1:
            self.core.vertex["workspace_at"][lane] = workspace.ctypes.data
            self._do(lane)

    def _do(self, job: int) -> int:
        return self.kernel(self.core, *self.arrays, self.values, job)

    def exchange(self) -> None:
        if not self.shipping.is_needless:
            self.shipping.ship()

    def edge_values(self) -> Callable[[], np.ndarray]:
        edges, real = self.edges, slice(None) if self.program.edge is None else self.shard.real
        return lambda: edges[real]

    def snapshot(self) -> Snapshot:
        to, messages, items = self.shipping.unsent()
        to[to < 0] = ~(self.first + self.core.order[~to[to < 0]])
        return Snapshot(self.values[self.slots], self.boxes.boxes["awake"][self.slots], self.edges, to, messages, items)

    def restore(self, snapshot: Snapshot, totals: list[float]) -> None:
        """Become as after the superstep that was saved, and send its mail."""
        self.values[self.slots], self.edges[:], self.boxes.boxes["awake"] = snapshot.values, snapshot.edges, False
        self._keep_awake(np.sort(self.slots[snapshot.awake]))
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

    def take_part(core: Core, incoming: Rows, outgoing: Rows, mail: Boxes, values: np.ndarray, job: int) -> int:
        while True:
            if job == _LEAD:
                step, present = core.step[0], mail.round[0]
                sent, awake, _ = read_statuses(core)
                if step.halted or not (sent or awake or step.waking):
                    return FINISHED
                work = deliver(core.vertex, mail, outgoing, step.number)
                present.waking, step.waking = step.waking, False
                present.everyone = present.pulling or present.waking
                present.due = len(values) if present.everyone else present.due
                if len(core.vertex) > 2 and work + present.due > present.worth_sharing:
                    return _SHARE
                core.vertex[0].low, core.vertex[0].high = 0, present.due
            if job != _CLOSE:
                run_lane(core, incoming, mail, values, max(job, 0))
            if job >= 0:
                return job
            if write_status(core, True):
                return EXCHANGE
            job = _LEAD

    return kernel(take_part, key=program.key, _nrt=False)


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

    received = inlined(as_they_are if program.combiner is None else combined)
    copy = inlined(copy_struct if program.message.names else copy_number)

    @inlined
    def run_lane(core: Core, incoming: Rows, mail: Boxes, values: np.ndarray, lane: int) -> None:
        vertex, step, present = core.vertex[lane], local_copy(core.step[0]), local_copy(mail.round[0])
        tally = local_copy(core.tallies[lane])
        vertex.pool[USED] = vertex.written = 0
        for place in span(vertex.low, vertex.high):
            slot = np.uint32(place) if present.everyone else mail.due[place]
            address, count = gather(vertex, mail, present, incoming, slot, step.number)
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
        write_back(core.tallies[lane], tally)

    return run_lane
