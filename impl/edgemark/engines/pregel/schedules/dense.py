"""The schedule for programs in which nearly every vertex sends in every superstep.

It keeps no lists of vertices. A thread takes a block, pulls its messages through the tiles, and runs its
vertices while they are still in the cache.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.pregel.program import Program, combine
from edgemark.engines.pregel.schedules.supersteps import (
    ASLEEP,
    AWAKE,
    EXCHANGE,
    FINISHED,
    Run,
    Schedule,
    status_functions,
    vertex_runner,
)
from edgemark.engines.pregel.schedules.tiles import BLOCK_ROWS, Tiles, cut_tiles
from edgemark.engines.pregel.shard import Shard
from edgemark.parallel.jit.intrinsics import local_copy, write_back
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import claim, finish, next_job, post

_COMPUTE, _PULL_AND_COMPUTE = range(2)


class Boxes(NamedTuple):
    # Superstep s writes outboxes[s % 2], a message for each slot, and reads the other.
    outboxes: np.ndarray
    # A block's worth for each thread.
    inboxes: np.ndarray


class DenseSchedule(Schedule):
    def __init__(self, program: Program, shard: Shard, comm: Comm, threads: int, journalled: bool) -> None:
        super().__init__(program, shard, comm, threads, journalled)
        tiles = cut_tiles(shard, threads)
        inboxes = np.full((threads, BLOCK_ROWS), program.identity(program.inbox))
        self.boxes = Boxes(np.empty((2, shard.slots), program.message), inboxes)
        self.outgoing = np.empty(self.ghosts.leaving.sum(), program.message)
        self.incoming = np.empty(self.ghosts.arriving.sum(), program.message)
        self.kernel, self.arrays = _compile(program, journalled), (tiles, self.boxes)

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        """The boxes need nothing: every superstep rewrites a whole outbox, and leaves the inboxes empty."""
        states = self.state.states
        states.fill(ASLEEP)
        states[slice(None) if awake is None else awake] = AWAKE
        return np.full(len(states), self.program.initial, self.program.value)

    def exchange(self) -> None:
        written = self.boxes.outboxes[(self.state.step["number"][0] - 1) % 2]
        if self.comm.size > 1:
            self.ghosts.refresh(written, self.outgoing, self.incoming)


@cache
def _compile(program: Program, journalled: bool) -> Kernel:
    run_vertex, (write_status, read_statuses) = vertex_runner(program, journalled), status_functions(program)
    combiner, widen = int(program.combiner or 0), program.inbox.type
    nothing, no_message = program.identity(program.inbox), program.identity(program.message)
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)

    @inlined
    def merge(total: Any, message: Any) -> Any:
        return widen(combine(combiner, total, widen(message)))

    @inlined
    def pull_tile(stream: np.ndarray, outbox: np.ndarray, inbox: np.ndarray) -> int:
        place, rows = np.uint64(0), 0
        while place < np.uint64(len(stream)):
            row, end = stream[place], place + two + stream[place + one]
            place += two
            # Four chains, so that no addition waits for the one before it.
            a = b = c = d = nothing
            while place + four <= end:
                a = merge(a, outbox[stream[place]])
                b = merge(b, outbox[stream[place + one]])
                c = merge(c, outbox[stream[place + two]])
                d = merge(d, outbox[stream[place + three]])
                place += four
            while place < end:
                a = merge(a, outbox[stream[place]])
                place += one
            inbox[row] = merge(inbox[row], merge(merge(a, b), merge(c, d)))
            rows += 1
        return len(stream) - 2 * rows

    @inlined
    def work(run: Run, tiles: Tiles, boxes: Boxes, values: np.ndarray, thread: int, pulling: bool) -> None:
        step, vertex = local_copy(run.step[0]), local_copy(run.vertex[0])
        tally = local_copy(run.tallies[thread])
        inbox, read, written = (
            boxes.inboxes[thread],
            boxes.outboxes[~step.number & 1],
            boxes.outboxes[step.number & 1],
        )
        while True:
            block, end = claim(run.jobs, thread)
            if block >= end:
                break
            if pulling:
                for tile in range(tiles.first_tile[block], tiles.first_tile[block + 1]):
                    stream = tiles.stream[tiles.starts[tile] : tiles.starts[tile + 1]]
                    tally.work += pull_tile(stream, read[tiles.bases[tile] :], inbox)
            low = np.uint64(tiles.bounds[block])
            for slot in span(low, tiles.bounds[block + 1]):
                received, inbox[slot - low] = inbox[slot - low], nothing
                vertex.sending = False
                if run.states[slot] == AWAKE or received != nothing:
                    run_vertex(run, values, slot, received, vertex, step, tally)
                    run.states[slot] = ASLEEP if vertex.halted else AWAKE
                    vertex.sending &= vertex.degree > 0
                written[slot] = vertex.message if vertex.sending else no_message
                tally.senders += vertex.sending
        write_back(run.tallies[thread], tally)

    def thread_main(run: Run, tiles: Tiles, boxes: Boxes, values: np.ndarray, thread: int) -> int:
        while True:
            if thread == 0:
                sent, awake, _ = read_statuses(run)
                if not (sent or awake):
                    return FINISHED
                job = post(run.jobs, _PULL_AND_COMPUTE if sent else _COMPUTE, len(tiles.bounds) - 1, 1, True)
            else:
                job = next_job(run.jobs, thread)
            if job < 0:
                return job
            work(run, tiles, boxes, values, thread, job == _PULL_AND_COMPUTE)
            finish(run.jobs, thread)
            if thread == 0 and write_status(run, True):
                return EXCHANGE

    return kernel(thread_main, key=f"{program.key}{journalled}", allocates=False)
