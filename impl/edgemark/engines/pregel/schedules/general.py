"""The schedule for programs that promise nothing: any messages, to any vertex.

The vertices that are due are cut into chunks, which threads take in any order. A chunk writes its packets into its own
buffer, and chunks are delivered in their order, so no thread count changes the order of a vertex's messages.
"""

import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import numpy as np

from edgemark.engines.pregel.checkpoint import Snapshot
from edgemark.engines.pregel.operations import Vertex, new_packet
from edgemark.engines.pregel.program import Combiner, Program, combine
from edgemark.engines.pregel.rows import Rows
from edgemark.engines.pregel.schedules.agreement import SENDERS, STAYING, TOTALS
from edgemark.engines.pregel.schedules.delivery import BOX, CHUNK, ROUND, Boxes, deliver, gather
from edgemark.engines.pregel.schedules.exchange import Exchanger, Transport
from edgemark.engines.pregel.schedules.supersteps import (
    EXCHANGE,
    FINISHED,
    Run,
    Schedule,
    fill,
    status_functions,
    vertex_runner,
)
from edgemark.engines.pregel.shard import Shard, arc_weights
from edgemark.parallel.jit.buffers import USED, release
from edgemark.parallel.jit.intrinsics import array_at, local_copy, prefetch, write_back
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds
from edgemark.parallel.pool import claim, finish, next_job, post

_CHUNKS_PER_THREAD = 8
# A vertex's value and arcs start loading this many turns before its own.
_AHEAD = 4
# A superstep with fewer vertices and messages is done before a sleeping thread has woken up.
_WORTH_SHARING = 30_000
# The leader's kernel returns this to have the workers called or dismissed.
_SWITCH_THREADS = -4


class GeneralSchedule(Schedule):
    def __init__(self, program: Program, shard: Shard, comm: Comm, threads: int, transport: Transport) -> None:
        self.packet = np.dtype([("to", np.int32), ("message", program.message)])
        super().__init__(program, shard, comm, threads, False, _CHUNKS_PER_THREAD * threads if threads > 1 else 1)
        self.shard, chunks = shard, self.state.vertex
        incoming, outgoing = shard.incoming(), shard.reaching()
        owned, arcs, vertices = self.owned, shard.outgoing.offsets, shard.graph.vertices
        self.boxes = Boxes(
            round=np.zeros(1, ROUND),
            slots=np.zeros(owned, BOX),
            due=np.empty(owned + 1, np.uint32),
            stayed=np.empty(owned, np.uint32),
            broadcasts=np.empty(shard.slots, self.packet),
            cuts=balanced_bounds(incoming.offsets, len(chunks) - 1),
        )
        self.workspaces = np.zeros((threads, 0 if program.workspace is None else vertices), program.workspace)
        fill(self.boxes.round, {"workspace_bytes": self.workspaces[0].nbytes, "worth_sharing": _WORTH_SHARING})
        fill(chunks, {"vertices": vertices, "targets_at": shard.outgoing.columns[arcs[0] :].ctypes.data})
        chunks["_chunk_at"] = chunks.ctypes.data + chunks.itemsize * np.arange(len(chunks))
        self.back = shard.places_back() if "back" in program.edge_fields else None
        self.is_clean = False
        self.exchanger = Exchanger(chunks, shard, transport, program.combiner, threads)
        if self.exchanger.item is not None:  # A rehearsal that sends no array must still load the kernels that pack.
            self.exchanger.exchange()
        self.kernel, self.arrays = _compile(program), (incoming, outgoing, self.boxes)
        weakref.finalize(
            self, release, chunks["_packets"], chunks["pool"], chunks["gathered"], self.boxes.round["inbox"]
        )

    def own_fields(self) -> dict[str, Any]:
        """`_packet`, `edge` and `work_item` hold nothing: they tell compiled code their types."""
        kinds = {"_packet": self.packet, "edge": self.program.edge, "work_item": self.program.workspace}
        if self.program.two_hops:
            kinds |= dict.fromkeys(["second_rows_at", "second_offsets_at", "second_targets_at"], np.int64)
        return {name: kind for name, kind in kinds.items() if kind is not None} | CHUNK

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        boxes, chunks, program = self.boxes, self.state.vertex, self.program
        if not self.is_clean:
            boxes.broadcasts["to"], self.workspaces[:] = -1, 0
            boxes.slots["count"] = boxes.slots["awake"] = chunks["_packets"][:, USED] = 0
        self.is_clean, self.state.step["waking"] = False, awake is None
        self._keep_awake(np.empty(0, np.intp) if awake is None else np.sort(awake))
        self.exchanger.seconds_packing = 0
        if not self.exchanger.is_needless:
            self.state.step["period"] = 1
        if program.two_hops:
            # These are messages in all but name, so every run pays for them.
            self.second = rows, (offsets, columns, _) = self.shard.neighbours_rows()
            chunks["second_rows_at"], chunks["second_offsets_at"] = rows.ctypes.data, offsets.ctypes.data
            chunks["second_targets_at"] = columns.ctypes.data
        self.edges = self._first_edges()
        chunks["edges_at"], chunks["workspace_at"] = self.edges.ctypes.data, self.workspaces.ctypes.data
        values = np.empty(self.owned, program.value)
        values[:] = program.initial
        return values

    def _first_edges(self) -> np.ndarray:
        kind, fields = self.program.edge, self.program.edge_fields
        edges = np.zeros(0 if kind is None else self.shard.outgoing.size, kind)
        if kind is not None and (not fields or "weight" in fields):
            (edges["weight"] if fields else edges)[self.shard.real] = arc_weights(self.shard.graph, self.shard.own)
        if self.back is not None:
            edges["back"] = self.back
        return edges

    def _keep_awake(self, slots: np.ndarray) -> None:
        chunks = self.state.vertex
        chunks["stayed"] = chunks["low"] = 0
        self.boxes.slots["awake"][slots], self.boxes.stayed[: len(slots)], chunks["stayed"][0] = True, slots, len(slots)

    def workers(self) -> AbstractContextManager[Any]:
        """`advance` calls them for large supersteps only. Spinning in between, they would hinder packing."""
        return nullcontext()

    def advance(self) -> int:
        current, outcome = self.boxes.round, _SWITCH_THREADS
        current["shared"] = current["delivered"] = False
        while outcome == _SWITCH_THREADS:
            with super().workers() if current["shared"][0] else nullcontext():
                outcome = super().advance()
        # A run that ends by itself leaves no message and no vertex awake.
        self.is_clean = outcome == FINISHED and not self.state.step["halted"][0]
        return outcome

    def resume(self) -> None:
        if self.state.agreed[Combiner.SUM, SENDERS] and not self.exchanger.is_needless:
            self.exchanger.exchange()

    def edge_values(self) -> Callable[[], np.ndarray]:
        edges, real = self.edges, slice(None) if self.program.edge is None else self.shard.real
        return lambda: edges[real]

    def seconds_packing(self) -> float | None:
        return None if self.exchanger.item is None else self.exchanger.seconds_packing

    def snapshot(self) -> Snapshot:
        to, messages, items = self.exchanger.unsent()
        to[to < 0] = ~(self.first + ~to[to < 0])
        return Snapshot(self.values, self.boxes.slots["awake"], self.edges, to, messages, items)

    def restore(self, snapshot: Snapshot, totals: list[float]) -> None:
        """Become as after the superstep that was saved, and send its messages."""
        self.values[:], self.edges[:], self.boxes.slots["awake"] = snapshot.values, snapshot.edges, False
        self._keep_awake(np.flatnonzero(snapshot.awake))
        self.state.step["waking"] = False
        to, status = snapshot.to.copy(), self.state.status
        to[to < 0] = ~(~to[to < 0] - self.first)
        self.exchanger.write(to, snapshot.messages, snapshot.items)
        status[:] = self.state.agreed[0]
        status[SENDERS], status[STAYING] = len(to), snapshot.awake.sum()
        if self.comm.rank == 0:
            status[TOTALS:] = totals
        self.state.agreed[:] = status
        if self.comm.size > 1:
            self.meet()
        if not self.exchanger.is_needless:
            self.exchanger.exchange()


@cache
def _compile(program: Program) -> Kernel:
    run_chunk, (write_status, read_statuses) = _chunk_runner(program), status_functions(program)

    @inlined
    def lead(run: Run, outgoing: Rows, boxes: Boxes) -> int:
        """Deliver the messages and post the chunks, or return FINISHED or _SWITCH_THREADS."""
        step, current, chunks = run.step[0], boxes.round[0], len(run.vertex) - 1
        if not current.delivered:
            sent, awake, _ = read_statuses(run)
            if step.halted or not (sent or awake or step.waking):
                return FINISHED
            messages = deliver(run.vertex, boxes, outgoing, step.first)
            current.waking, step.waking = step.waking, False
            current.everyone = current.pulling or current.waking
            current.due = len(boxes.slots) if current.everyone else current.due
            if current.shared != (chunks > 1 and messages + current.due > current.worth_sharing):
                current.shared, current.delivered = not current.shared, True
                return _SWITCH_THREADS
        current.delivered = False
        return post(run.jobs, 0, chunks if current.shared else 1, 1, current.shared)

    def thread_main(run: Run, incoming: Rows, outgoing: Rows, boxes: Boxes, values: np.ndarray, thread: int) -> int:
        while True:
            job = next_job(run.jobs, thread) if thread else lead(run, outgoing, boxes)
            if job < 0:
                return job
            while True:
                chunk, end = claim(run.jobs, thread)
                if chunk == end:
                    break
                run_chunk(run, incoming, boxes, values, chunk, thread)
            finish(run.jobs, thread)
            if thread == 0 and write_status(run, True):
                return EXCHANGE

    return kernel(thread_main, key=program.key, allocates=False)


@inlined
def _cut(boxes: Boxes, current: Any, chunk: int) -> int:
    """The place among the slots that are due where a chunk begins."""
    if not current.shared:
        return int(chunk * current.due)
    return int(boxes.cuts[chunk] if current.everyone else chunk * current.due // (len(boxes.cuts) - 1))


def _chunk_runner(program: Program) -> Kernel:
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

    def copy_number(packet: Any, message: Any) -> None:
        packet.message = message

    def copy_struct(packet: Any, message: Any) -> None:
        write_back(packet.message, message)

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
    def run_chunk(run: Run, incoming: Rows, boxes: Boxes, values: np.ndarray, job: int, thread: int) -> None:
        chunk, step, current = run.vertex[job], local_copy(run.step[0]), local_copy(boxes.round[0])
        chunk.pool[USED], chunk.low, high = 0, _cut(boxes, current, job), _cut(boxes, current, job + 1)
        vertex, tally = local_copy(chunk), local_copy(run.tallies[job])
        vertex.workspace_at += thread * current.workspace_bytes
        for place in span(vertex.low, high):
            slot = np.uint32(place) if current.everyone else boxes.due[place]
            if not current.everyone and np.int64(place) + _AHEAD < high:
                later = boxes.due[np.int64(place) + _AHEAD]
                prefetch(values, later)
                prefetch_arcs(vertex, run.offsets[later] - run.offsets[0])
            address, count = gather(chunk, boxes, current, incoming, slot)
            box, messages = boxes.slots[slot], array_at(address, count, vertex._packet.message)
            if len(messages) or box.awake or current.waking:
                vertex.first_arc = run.offsets[slot] - run.offsets[0]
                run_vertex(run, values, slot, received(messages), vertex, step, tally)
                tally.work += len(messages)
                box.awake = not vertex.halted
                if box.awake:
                    boxes.stayed[vertex.low + vertex.stayed] = slot
                    vertex.stayed += 1
                if vertex.sending and vertex.degree:
                    copy(new_packet(vertex, ~np.int64(slot)), vertex.message)
        tally.senders += vertex.written
        chunk.stayed = vertex.stayed
        write_back(run.tallies[job], tally)

    return run_chunk
