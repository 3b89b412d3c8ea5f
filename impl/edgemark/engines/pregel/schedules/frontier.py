"""The schedule for programs in which the senders vary: a superstep costs what its frontier costs.

Messages are pushed from a small frontier and pulled from a large one (Beamer, Asanović and Patterson,
SC 2012). Each rank chooses for itself, since ghosts bring it every message that its arcs need.
"""

from functools import cache
from typing import Any

import numpy as np

from edgemark.engines.pregel.operations import Step, compiled
from edgemark.engines.pregel.program import Combiner, Program, unchanged
from edgemark.engines.pregel.rows import Rows
from edgemark.engines.pregel.schedules.agreement import SENDERS, STAYING, Ending
from edgemark.engines.pregel.schedules.lists import (
    BATCH,
    CLEAR,
    COMPUTE,
    DUE,
    DUE_SIDE,
    EARLY,
    EVERYONE,
    FRESH_ARCS,
    HELD,
    HELD_SIDE,
    LISTED,
    MAY_PULL,
    MEASURED,
    NONE,
    PULL,
    PUSH,
    RELEASE,
    RESET,
    SENT,
    SPREAD,
    STANDING,
    Lists,
    Subscribers,
    address_ghosts,
    append,
    measure,
    new_lists,
    packet,
)
from edgemark.engines.pregel.schedules.push_pull import delivery
from edgemark.engines.pregel.schedules.supersteps import (
    ASLEEP,
    AWAKE,
    EXCHANGE,
    FINISHED,
    Run,
    Schedule,
    Tally,
    fill,
    status_functions,
    vertex_runner,
)
from edgemark.engines.pregel.shard import Shard
from edgemark.parallel.jit.intrinsics import local_copy, prefetch, write_back
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.halo import Halo
from edgemark.parallel.partition import VERTEX_COST, offsets_of
from edgemark.parallel.pool import claim, finish, next_job, post

# Work for each thread, in vertices, that is worth sharing at all, and worth cutting into many pieces.
_WORTH_SHARING, _WORTH_BALANCING = 320, 2048
# A shard this small stays in the leader's cache. A small job is then cheaper there than moved to another core.
_CACHED_VERTICES = 2**18
# When all messages are alike, a pull stops at the first, and reads about this share of the fresh arcs.
_EARLY_EXIT = 1 / 16
# Fewer senders' messages are delivered in less time than a further call of the kernel takes.
_WORTH_OVERLAPPING = 1024


class FrontierSchedule(Schedule):
    def __init__(self, program: Program, shard: Shard, comm: Comm, threads: int, journalled: bool) -> None:
        super().__init__(program, shard, comm, threads, journalled)
        outgoing, owned = shard.reaching(), self.owned
        # A monotone program reads each arc about once, which repays no transposition. A pull cannot see a zero.
        self.pulls = (shard.has_incoming or not program.monotone) and (program.monotone or not program.inferred)
        incoming, self.arcs = shard.incoming() if self.pulls else outgoing, outgoing.size
        self.lists = new_lists(program, owned, shard.slots, threads)
        packets = np.empty(self.ghosts.leaving.sum(), packet(program))
        self.subscribers = Subscribers(*self.ghosts.subscriptions(), offsets_of(self.ghosts.leaving), packets)
        if comm.size > 1:
            self.halo = Halo(self.ghosts, packets, self.lists.frontier[owned:])
            self.frontier_bytes = self.lists.frontier.view(np.uint8).data
        self.kernel, self.arrays = _compile(program, journalled), (incoming, outgoing, self.lists, self.subscribers)

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        """The kernel's first job fills the large arrays."""
        lists = self.lists
        is_watched = self.comm.size == 1 or self.state.step["period"][0] or not Ending.suits(self.program)
        self.ending = None if is_watched else Ending(self.comm)
        lists.held_flags.fill(0)
        lists.counts.fill(0)
        lists.counts[FRESH_ARCS], lists.counts[MAY_PULL] = self.arcs, self.pulls
        if awake is None:
            lists.counts[EVERYONE], lists.counts[DUE] = True, len(lists.inbox)
        else:
            lists.due[0, : len(awake)], lists.counts[DUE] = awake, len(awake)
        return np.empty(len(lists.inbox), self.program.value)

    def meet(self) -> bool:
        """While the ghosts' messages travel, a rank delivers its own, if they are too few ever to be pulled."""
        run, counts = self.state, self.lists.counts
        self.halo.start(run.following.tolist())
        if counts[SENT] >= _WORTH_OVERLAPPING and run.tallies["arcs"].sum() <= self.owned / 4:
            counts[EARLY] = True
            self.advance()
        if self.ending is None:
            self.agreement.reach()
            self._append_ghosts()
            return True
        self._append_ghosts()
        if self.ending.is_found(run.status[SENDERS], run.status[STAYING]):
            fill(run.step, {"number": self.ending.supersteps, "rounds": self.ending.rounds, "sent": 0})
            return False
        # As far as this rank knows, some vertex is awake.
        run.agreed[Combiner.SUM, SENDERS], run.agreed[Combiner.SUM, STAYING] = counts[SENT], 1
        return True

    def _append_ghosts(self) -> None:
        """Their packets arrive beyond the room of the own ones."""
        counts, size = self.lists.counts, self.halo.size
        end = counts.item(SENT) * size
        for arrived, (_, _, room) in zip(self.halo.finish(), self.halo.arriving, strict=True):
            self.frontier_bytes[end : end + arrived] = room[:arrived]
            end += arrived
        counts[SENT] = end // size


@cache
def _compile(program: Program, journalled: bool) -> Kernel:
    lead, deliver, compute = _leader(program), delivery(program), _computation(program, journalled)

    def thread_main(
        run: Run, incoming: Rows, outgoing: Rows, lists: Lists, ghosts: Subscribers, values: np.ndarray, thread: int
    ) -> int:
        job = NONE
        while True:
            job = next_job(run.jobs, thread) if thread else lead(run, incoming, outgoing, lists, ghosts, job)
            if job < 0:
                return job
            tally = local_copy(run.tallies[thread])
            if job < COMPUTE:
                deliver(run, incoming, outgoing, lists, values, tally, thread, job)
            else:
                compute(run, outgoing, lists, values, tally, thread, job)
            write_back(run.tallies[thread], tally)
            finish(run.jobs, thread)

    return kernel(thread_main, key=f"{program.key}{journalled}", allocates=False)


@inlined
def _post(run: Run, job: int, items: int, work: int) -> int:
    """A small job goes in one piece a thread, so that a thread tends to meet the same vertices again."""
    threads = len(run.tallies) - 1
    shared = work >= (_WORTH_BALANCING if len(run.states) < _CACHED_VERTICES else _WORTH_SHARING) * threads
    pieces = 32 * threads if work >= _WORTH_BALANCING * threads else threads if shared else 1
    return post(run.jobs, job, items, min(items // pieces + 1, BATCH), shared)


def _leader(program: Program) -> Kernel:
    write_status, read_statuses = status_functions(program)
    monotone, weighted = program.monotone, program.along is not None
    next_horizon = compiled(program.horizon or unchanged, program.checked)

    @inlined
    def start_delivery(run: Run, incoming: Rows, outgoing: Rows, lists: Lists) -> int:
        senders, blank = lists.counts[SENT], run.tallies[-1]
        whole = local_copy(blank)
        measure(lists.frontier[lists.counts[MEASURED] : senders], outgoing, whole)
        for thread in range(len(run.tallies)):
            tally = run.tallies[thread]
            whole.arcs += tally.arcs
            whole.least, whole.greatest = min(whole.least, tally.least), max(whole.greatest, tally.greatest)
            tally.arcs, tally.least, tally.greatest = 0, blank.least, blank.greatest
        lists.counts[FRESH_ARCS] = max(lists.counts[FRESH_ARCS] - whole.arcs, 0)
        alike = monotone and not weighted and whole.least == whole.greatest
        pulled = _EARLY_EXIT * lists.counts[FRESH_ARCS] if alike else len(incoming.columns) / 2
        if lists.counts[MAY_PULL] and whole.arcs > pulled + len(incoming.offsets) / 4 + senders:
            lists.floor[0] = whole.least
            return _post(run, SPREAD, senders, senders)
        return _post(run, PUSH, senders, whole.arcs // VERTEX_COST)

    @inlined
    def start_list(run: Run, lists: Lists, job: int, length: int, side: int) -> int:
        """Work through the list that was being filled, and fill its twin."""
        items = lists.counts[length]
        lists.counts[length] = lists.counts[SENT] = 0
        lists.counts[side] ^= 1
        return _post(run, job, items, items)

    @inlined
    def lead(run: Run, incoming: Rows, outgoing: Rows, lists: Lists, ghosts: Subscribers, done: int) -> int:
        """Open the job that follows `done`, or return EXCHANGE or FINISHED."""
        if lists.counts[EARLY] and done == PUSH:
            lists.counts[EARLY] = lists.counts[SENT] = lists.counts[MEASURED] = 0
            return EXCHANGE
        if done == NONE and run.step[0].number == run.step[0].begin:
            return _post(run, RESET, len(lists.outbox), len(lists.outbox) // 16)
        if done == RESET and not lists.counts[EVERYONE]:
            for slot in lists.due[0, : lists.counts[DUE]]:
                run.states[slot] = AWAKE
        if done == SPREAD:
            return _post(run, PULL, len(incoming.offsets) - 1, len(incoming.offsets))
        if done == PULL and not monotone:  # Otherwise old messages may stay: delivered again, they are dropped.
            return _post(run, CLEAR, lists.counts[SENT], lists.counts[SENT])
        if done >= COMPUTE:
            pausing = write_status(run, done == COMPUTE)
            lists.counts[EVERYONE] = False
            lists.counts[MEASURED] = lists.counts[SENT]
            if len(run.following) > 1:
                address_ghosts(run, lists, ghosts)
            if pausing:
                return EXCHANGE
        if done == NONE or done >= COMPUTE:
            sent, awake, least_held = (True, True, np.inf) if lists.counts[EARLY] else read_statuses(run)
            if sent:
                return start_delivery(run, incoming, outgoing, lists)
            if not awake:
                if least_held == np.inf:
                    return FINISHED
                step = run.step[0]
                step.horizon = max(step.horizon, least_held, next_horizon(least_held, step))
                for thread in range(len(run.tallies)):
                    run.tallies[thread].least_held = np.inf
                return start_list(run, lists, RELEASE, HELD, HELD_SIDE)
        return start_list(run, lists, COMPUTE, DUE, DUE_SIDE)

    return lead


def _computation(program: Program, journalled: bool) -> Kernel:
    run_vertex = vertex_runner(program, journalled)
    monotone, holding, inferred = program.monotone, program.horizon is not None, program.inferred
    nothing = program.identity(program.inbox)

    @inlined
    def send_or_hold(
        lists: Lists, step: Step, tally: Tally, thread: int, slot: int, message: Any, sent: int, held: int
    ) -> tuple[int, int]:
        """Add a broadcast to one of the thread's batches, and return their new lengths."""
        if holding and message > step.horizon:
            lists.held_message[slot], tally.least_held = message, min(tally.least_held, message)
            lists.held_batch[thread, np.uint64(held)] = slot
            is_new, lists.held_flags[slot] = not lists.held_flags[slot], LISTED | STANDING
            return sent, held + is_new
        if holding:
            lists.held_flags[slot] &= LISTED
        written = lists.sent_batch[thread, np.uint64(sent)]
        written.slot, written.message = slot, message
        return sent + 1, held

    @inlined
    def compute(
        run: Run, outgoing: Rows, lists: Lists, values: np.ndarray, tally: Tally, thread: int, job: int
    ) -> None:
        step, vertex = local_copy(run.step[0]), local_copy(run.vertex[0])
        due_side, held_side, everyone = lists.counts[DUE_SIDE], lists.counts[HELD_SIDE], lists.counts[EVERYONE]
        while True:
            low, high = claim(run.jobs, thread)
            if low >= high:
                return
            sent = held = staying = 0
            if holding and job == RELEASE:
                for slot in lists.held[held_side ^ 1, low:high]:
                    standing, lists.held_flags[slot] = lists.held_flags[slot] & STANDING, 0
                    if standing:
                        message = lists.held_message[slot]
                        sent, held = send_or_hold(lists, step, tally, thread, slot, message, sent, held)
            else:
                due = lists.due[due_side ^ 1]
                # A loop this short keeps many misses in flight, where the next would wait for each.
                for i in span(low, low if everyone else high):
                    prefetch(values, due[i])
                    prefetch(outgoing.offsets, due[i])
                    if holding:
                        prefetch(lists.held_flags, due[i])
                for i in span(low, high):
                    slot = np.uint32(i) if everyone else due[i]
                    received = lists.inbox[slot]
                    if not monotone:
                        lists.inbox[slot] = nothing
                        # Its messages cancelled out.
                        if received == nothing and run.states[slot] != AWAKE and not inferred:
                            run.states[slot] = ASLEEP
                            continue
                    run_vertex(run, values, slot, received, vertex, step, tally)
                    run.states[slot] = ASLEEP if vertex.halted else AWAKE
                    if not vertex.halted:
                        lists.due_batch[thread, staying] = slot
                        staying += 1
                    if vertex.sending and vertex.degree:
                        sent, held = send_or_hold(lists, step, tally, thread, slot, vertex.message, sent, held)
            tally.senders += sent
            measure(lists.sent_batch[thread, :sent], outgoing, tally)
            append(lists, SENT, lists.frontier, lists.sent_batch[thread], sent)
            append(lists, DUE, lists.due[due_side], lists.due_batch[thread], staying)
            append(lists, HELD, lists.held[held_side], lists.held_batch[thread], held)

    return compute
