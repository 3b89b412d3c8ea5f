"""The schedule for programs in which nearly every vertex sends in every superstep.

It keeps no lists of vertices. A thread takes a block, pulls its messages through the tiles, and runs its
vertices while they are still in the cache.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.pregel.operations import Step, Vertex, put
from edgemark.engines.pregel.program import Combiner, Program, combine
from edgemark.engines.pregel.schedules.agreement import SENDERS, STAYING
from edgemark.engines.pregel.schedules.supersteps import (
    ASLEEP,
    AWAKE,
    EXCHANGE,
    FINISHED,
    Run,
    Schedule,
    Tally,
    status_functions,
    vertex_runner,
)
from edgemark.engines.pregel.schedules.tiles import Tiles, cut_tiles
from edgemark.engines.pregel.shard import Shard
from edgemark.graph.pieces import large_file, release, release_part
from edgemark.parallel.jit.intrinsics import local_copy, write_back
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.halo import Halo
from edgemark.parallel.pool import claim, finish, next_job, post

_COMPUTE, _PULL_AND_COMPUTE = range(2)


class Boxes(NamedTuple):
    # Superstep s writes outboxes[s % 2], a message for each slot, and reads the other.
    outboxes: np.ndarray
    # A block's worth for each thread.
    inboxes: np.ndarray
    # The one value that all vertices start with.
    initial: np.ndarray
    # Whether the offsets, which give only the degrees here, stay in resident memory for a block at a time.
    releasing: bool


class DenseSchedule(Schedule):
    def __init__(self, program: Program, shard: Shard, comm: Comm, threads: int, journalled: bool) -> None:
        super().__init__(program, shard, comm, threads, journalled)
        by_sender = comm.size == 1
        tiles = cut_tiles(shard.reaching() if by_sender else shard.incoming(), by_sender, shard.slots, threads)
        inboxes = np.empty((threads, 1 << tiles.bits), program.inbox)
        initial = np.full(1, program.initial, program.value)
        releasing = large_file(self.state.offsets) is not None
        release(self.state.offsets)
        self.boxes = Boxes(np.empty((2, shard.slots), program.message), inboxes, initial, releasing)
        self.outgoing = np.empty(self.ghosts.leaving.sum(), program.message)
        if comm.size > 1:
            self.halos = [Halo(self.ghosts, self.outgoing, outbox[self.owned :]) for outbox in self.boxes.outboxes]
            self.number, self.leaving = self.state.step["number"], self.ghosts.leaving.tolist()
        self.kernel, self.arrays = _compile(program, journalled), (tiles, self.boxes)

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        """Every superstep rewrites a whole outbox, and the first one fills in the values."""
        self.boxes.inboxes.fill(self.program.identity(self.program.inbox))
        states = self.state.states
        states.fill(ASLEEP)
        states[slice(None) if awake is None else awake] = AWAKE
        return np.empty(len(states), self.program.value)

    def meet(self) -> bool:
        """The values travel while the ranks agree. A rank on which no vertex sent sends none."""
        side = (self.number.item() - 1) % 2
        halo, written = self.halos[side], self.boxes.outboxes[side]
        if self.state.status[SENDERS]:
            written.take(self.ghosts.wanted, out=self.outgoing, mode="clip")
            halo.start(self.leaving)
        else:
            halo.start([0] * self.comm.size)
        self.agreement.reach()
        for arrived, (_, _, room) in zip(halo.finish(), halo.arriving, strict=True):
            if not arrived:
                np.frombuffer(room, written.dtype).fill(self.program.identity(written.dtype))
        return True


@cache
def _compile(program: Program, journalled: bool) -> Kernel:
    run_vertex, (write_status, read_statuses) = vertex_runner(program, journalled), status_functions(program)
    combiner, widen = int(program.combiner or 0), program.inbox.type
    summed = int(Combiner.SUM)
    nothing, no_message = program.identity(program.inbox), program.identity(program.message)

    @inlined
    def merge(inbox: np.ndarray, cell: int, message: Any) -> None:
        slot = cell & np.uint32(0xFFFF)
        inbox[slot] = combine(combiner, inbox[slot], widen(message))

    @inlined
    def pull_tile(cells: np.ndarray, outbox: np.ndarray, inbox: np.ndarray) -> None:
        """Neighbouring cells often have one receiver, and would wait for each other. So it reads in four places."""
        quarter, shift = np.uint64(len(cells) // 4), np.uint32(16)
        half = quarter + quarter
        for place in span(0, quarter):
            a, b, c, d = cells[place], cells[place + quarter], cells[place + half], cells[place + half + quarter]
            messages = outbox[a >> shift], outbox[b >> shift], outbox[c >> shift], outbox[d >> shift]
            merge(inbox, a, messages[0])
            merge(inbox, b, messages[1])
            merge(inbox, c, messages[2])
            merge(inbox, d, messages[3])
        for place in span(half + half, len(cells)):
            merge(inbox, cells[place], outbox[cells[place] >> shift])

    @inlined
    def visit(
        run: Run,
        values: np.ndarray,
        inbox: np.ndarray,
        outbox: np.ndarray,
        slot: int,
        place: int,
        vertex: Vertex,
        step: Step,
        tally: Tally,
    ) -> None:
        received, inbox[place], vertex.message = inbox[place], nothing, no_message
        run_vertex(run, values, slot, received, vertex, step, tally)
        run.states[slot] = ASLEEP if vertex.halted else AWAKE
        sending = vertex.sending & (vertex.degree > 0)
        outbox[slot] = vertex.message if sending else no_message
        tally.senders += sending

    @inlined
    def work(run: Run, tiles: Tiles, boxes: Boxes, values: np.ndarray, thread: int, pulling: bool) -> None:
        step, vertex = local_copy(run.step[0]), local_copy(run.vertex[0])
        tally = local_copy(run.tallies[thread])
        inbox, read, written = (
            boxes.inboxes[thread],
            boxes.outboxes[~step.number & 1],
            boxes.outboxes[step.number & 1],
        )
        all_awake = step.number > step.begin and run.agreed[summed, STAYING] == step.vertices
        while True:
            block, end = claim(run.jobs, thread)
            if block >= end:
                break
            if pulling:
                for other in range(tiles.starts.shape[1]):
                    cells = tiles.cells[tiles.starts[block, other] : tiles.ends[block, other]]
                    pull_tile(cells, read[other << tiles.bits :], inbox)
                    tally.work += len(cells)
            low, high = np.uint64(block << tiles.bits), min(block + 1 << tiles.bits, len(values))
            for slot in span(low, high if step.number == step.begin else 0):
                put(values, slot, boxes.initial[0])
            # With no vertex to skip, the loop has no branch of its own, and may be vectorised.
            if all_awake:
                for slot in span(low, high):
                    visit(run, values, inbox, written, slot, slot - low, vertex, step, tally)
            else:
                for slot in span(low, high):
                    written[slot] = no_message
                    if run.states[slot] == AWAKE or inbox[slot - low] != nothing:
                        visit(run, values, inbox, written, slot, slot - low, vertex, step, tally)
            if boxes.releasing:
                release_part(run.offsets[np.int64(low) : high])
        write_back(run.tallies[thread], tally)

    def thread_main(run: Run, tiles: Tiles, boxes: Boxes, values: np.ndarray, thread: int) -> int:
        while True:
            if thread == 0:
                sent, awake, _ = read_statuses(run)
                if not (sent or awake):
                    return FINISHED
                job = post(run.jobs, _PULL_AND_COMPUTE if sent else _COMPUTE, len(tiles.starts), 1, True)
            else:
                job = next_job(run.jobs, thread)
            if job < 0:
                return job
            work(run, tiles, boxes, values, thread, job == _PULL_AND_COMPUTE)
            finish(run.jobs, thread)
            if thread == 0 and write_status(run, True):
                return EXCHANGE

    return kernel(thread_main, key=f"{program.key}{journalled}", allocates=False)
