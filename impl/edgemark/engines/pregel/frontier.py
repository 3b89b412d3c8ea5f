"""The schedule for programs in which the senders vary: a superstep costs what its frontier costs.

Messages are pushed from a small frontier and pulled from a large one (Beamer, Asanović and Patterson,
SC 2012). Each rank chooses for itself, since ghosts bring it every message that its arcs need.
"""

from functools import cache
from typing import Any

import numpy as np

from edgemark.engines.pregel.adjacency import by_slot
from edgemark.engines.pregel.mail import (
    ALIKE,
    BATCH,
    CLEAR,
    COMPUTE,
    DUE,
    DUE_SIDE,
    EVERYONE,
    FRESH_ARCS,
    HELD,
    HELD_SIDE,
    LISTED,
    NONE,
    PULL,
    PUSH,
    RELEASE,
    RESET,
    SENT,
    SPREAD,
    STANDING,
    SURVEYED,
    Mail,
    Post,
    address,
    append,
    letter,
    new_mail,
    survey,
)
from edgemark.engines.pregel.program import Program, unchanged
from edgemark.engines.pregel.push_pull import delivery
from edgemark.engines.pregel.shard import Rows, Shard
from edgemark.engines.pregel.supersteps import (
    ASLEEP,
    AWAKE,
    EXCHANGE,
    FINISHED,
    FOLLOWING,
    Core,
    Schedule,
    Tally,
    bookkeepers,
    vertex_runner,
)
from edgemark.engines.pregel.verbs import Step, compiled
from edgemark.parallel.jit.intrinsics import local_copy, prefetch, write_back
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import VERTEX_COST
from edgemark.parallel.team import claim, finish, next_job, post

# Work for each thread, in vertices, that is worth sharing at all, and worth cutting into many pieces.
_WORTH_SHARING, _WORTH_BALANCING = 320, 2048
# A shard this small stays in the leader's cache. A small job is then cheaper there than moved to another core.
_CACHED_VERTICES = 2**18
# When all messages are alike, a pull stops at the first, and reads about this share of the fresh arcs.
_EARLY_EXIT = 1 / 16


class FrontierSchedule(Schedule):
    def __init__(self, program: Program, shard: Shard, comm: Comm, threads: int, journalled: bool) -> None:
        super().__init__(program, shard, comm, threads, journalled)
        incoming, outgoing = by_slot(shard, threads)
        owned, self.arcs = len(shard.order), len(incoming.columns)
        # Vertices with no arcs come last, and a pull need not look at them.
        incoming = incoming._replace(offsets=incoming.offsets[: incoming.offsets.searchsorted(self.arcs) + 1])
        self.mail = new_mail(program, owned, shard.slots, threads)
        letters = np.empty(self.ghosts.leaving.sum(), letter(program))
        self.post = Post(*self.ghosts.subscriptions(owned), self.ghosts.starts, letters)
        self.kernel, self.arrays = _compile(program, journalled), (incoming, outgoing, self.mail, self.post)

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        """The kernel's first job fills the large arrays."""
        mail = self.mail
        mail.held_flags.fill(0)
        mail.counts.fill(0)
        mail.counts[FRESH_ARCS] = self.arcs
        if awake is None:
            mail.counts[EVERYONE], mail.counts[DUE] = True, len(mail.inbox)
        else:
            mail.due[0, : len(awake)], mail.counts[DUE] = awake, len(awake)
        return np.empty(len(mail.inbox), self.program.value)

    def exchange(self) -> None:
        if self.comm.size == 1:
            return
        leaving, arriving = (rows[:, FOLLOWING].astype(np.int64) for rows in (self.core.status, self.core.statuses))
        mail = self.mail
        self.ghosts.send(self.post.letters, leaving, mail.frontier[mail.counts[SENT] :], arriving)
        mail.counts[SENT] += arriving.sum()


@cache
def _compile(program: Program, journalled: bool) -> Kernel:
    lead, deliver, compute = _leader(program), delivery(program), _computation(program, journalled)

    def take_part(
        core: Core, incoming: Rows, outgoing: Rows, mail: Mail, posting: Post, values: np.ndarray, thread: int
    ) -> int:
        job = NONE
        while True:
            job = next_job(core.board, thread) if thread else lead(core, incoming, outgoing, mail, posting, job)
            if job < 0:
                return job
            tally = local_copy(core.tallies[thread])
            if job < COMPUTE:
                deliver(core, incoming, outgoing, mail, values, tally, thread, job)
            else:
                compute(core, outgoing, mail, values, tally, thread, job)
            write_back(core.tallies[thread], tally)
            finish(core.board, thread)

    return kernel(take_part, key=f"{program.key}{journalled}", _nrt=False)


@inlined
def _share_out(core: Core, job: int, items: int, work: int) -> int:
    """A small job goes in one piece a thread, so that a thread tends to meet the same vertices again."""
    threads = len(core.tallies) - 1
    shared = work >= (_WORTH_BALANCING if len(core.states) < _CACHED_VERTICES else _WORTH_SHARING) * threads
    pieces = 32 * threads if work >= _WORTH_BALANCING * threads else threads if shared else 1
    return post(core.board, job, items, min(items // pieces + 1, BATCH), shared)


def _leader(program: Program) -> Kernel:
    write_status, read_statuses = bookkeepers(program)
    monotone, weighted = program.monotone, program.along is not None
    next_horizon = compiled(program.horizon or unchanged, program.checked)

    @inlined
    def start_delivery(core: Core, incoming: Rows, outgoing: Rows, mail: Mail) -> int:
        senders, blank = mail.counts[SENT], core.tallies[-1]
        whole = local_copy(blank)
        survey(mail.frontier[mail.counts[SURVEYED] : senders], outgoing, whole)
        for thread in range(len(core.tallies)):
            tally = core.tallies[thread]
            whole.arcs += tally.arcs
            whole.least, whole.greatest = min(whole.least, tally.least), max(whole.greatest, tally.greatest)
            tally.arcs, tally.least, tally.greatest = 0, blank.least, blank.greatest
        mail.counts[FRESH_ARCS] = max(mail.counts[FRESH_ARCS] - whole.arcs, 0)
        alike = monotone and not weighted and whole.least == whole.greatest
        mail.counts[ALIKE] = alike and mail.counts[DUE] == 0
        pulled = _EARLY_EXIT * mail.counts[FRESH_ARCS] if alike else len(incoming.columns) / 2
        if whole.arcs > pulled + len(incoming.offsets) / 4 + senders:
            mail.floor[0] = whole.least
            return _share_out(core, SPREAD, senders, senders)
        return _share_out(core, PUSH, senders, whole.arcs // VERTEX_COST)

    @inlined
    def start_list(core: Core, mail: Mail, job: int, length: int, side: int) -> int:
        """Work through the list that was being filled, and fill its twin."""
        items = mail.counts[length]
        mail.counts[length] = mail.counts[SENT] = 0
        mail.counts[side] ^= 1
        return _share_out(core, job, items, items)

    @inlined
    def lead(core: Core, incoming: Rows, outgoing: Rows, mail: Mail, posting: Post, done: int) -> int:
        """Post the job that follows `done`, or return EXCHANGE or FINISHED."""
        if done == NONE and core.step[0].number == core.step[0].begin:
            return _share_out(core, RESET, len(mail.outbox), len(mail.outbox) // 16)
        if done == RESET and not mail.counts[EVERYONE]:
            for slot in mail.due[0, : mail.counts[DUE]]:
                core.states[slot] = AWAKE
        if done == SPREAD:
            return _share_out(core, PULL, len(incoming.offsets) - 1, len(incoming.offsets))
        if done == PULL and not monotone:  # Otherwise old messages may stay: delivered again, they are dropped.
            return _share_out(core, CLEAR, mail.counts[SENT], mail.counts[SENT])
        if done >= COMPUTE:
            pausing = write_status(core, done == COMPUTE)
            mail.counts[EVERYONE] = mail.counts[ALIKE] = False
            mail.counts[SURVEYED] = mail.counts[SENT]
            if len(core.statuses) > 1:
                address(core, mail, posting)
            if pausing:
                return EXCHANGE
        if done == NONE or done >= COMPUTE:
            sent, awake, least_held = read_statuses(core)
            if sent:
                return start_delivery(core, incoming, outgoing, mail)
            if not awake:
                if least_held == np.inf:
                    return FINISHED
                step = core.step[0]
                step.horizon = max(step.horizon, least_held, next_horizon(least_held, step))
                for thread in range(len(core.tallies)):
                    core.tallies[thread].least_held = np.inf
                return start_list(core, mail, RELEASE, HELD, HELD_SIDE)
        return start_list(core, mail, COMPUTE, DUE, DUE_SIDE)

    return lead


def _computation(program: Program, journalled: bool) -> Kernel:
    run_vertex = vertex_runner(program, journalled)
    monotone, holding = program.monotone, program.horizon is not None
    nothing = program.identity(program.inbox)

    @inlined
    def send_or_hold(
        mail: Mail, step: Step, tally: Tally, thread: int, slot: int, message: Any, sent: int, held: int
    ) -> tuple[int, int]:
        """Add a broadcast to one of the thread's batches, and return their new lengths."""
        if holding and message > step.horizon:
            mail.held_message[slot], tally.least_held = message, min(tally.least_held, message)
            mail.held_batch[thread, np.uint64(held)] = slot
            is_new, mail.held_flags[slot] = not mail.held_flags[slot], LISTED | STANDING
            return sent, held + is_new
        if holding:
            mail.held_flags[slot] &= LISTED
        written = mail.sent_batch[thread, np.uint64(sent)]
        written.slot, written.message = slot, message
        return sent + 1, held

    @inlined
    def compute(
        core: Core, outgoing: Rows, mail: Mail, values: np.ndarray, tally: Tally, thread: int, job: int
    ) -> None:
        step, vertex = local_copy(core.step[0]), local_copy(core.vertex[0])
        due_side, held_side, everyone = mail.counts[DUE_SIDE], mail.counts[HELD_SIDE], mail.counts[EVERYONE]
        while True:
            low, high = claim(core.board, thread)
            if low >= high:
                return
            sent = held = staying = 0
            if holding and job == RELEASE:
                for slot in mail.held[held_side ^ 1, low:high]:
                    standing, mail.held_flags[slot] = mail.held_flags[slot] & STANDING, 0
                    if standing:
                        message = mail.held_message[slot]
                        sent, held = send_or_hold(mail, step, tally, thread, slot, message, sent, held)
            else:
                due, marked = mail.due[due_side ^ 1], not mail.counts[ALIKE]
                # A loop this short keeps many misses in flight, where the next would wait for each.
                for i in span(low, low if everyone else high):
                    prefetch(values, due[i])
                    prefetch(outgoing.offsets, due[i])
                    if holding:
                        prefetch(mail.held_flags, due[i])
                for i in span(low, high):
                    slot = np.uint32(i) if everyone else due[i]
                    received = mail.inbox[slot]
                    if not monotone:
                        mail.inbox[slot] = nothing
                        if received == nothing and core.states[slot] != AWAKE:  # Its messages cancelled out.
                            core.states[slot] = ASLEEP
                            continue
                    run_vertex(core, values, slot, received, vertex, step, tally)
                    if marked or not vertex.halted:
                        core.states[slot] = ASLEEP if vertex.halted else AWAKE
                    if not vertex.halted:
                        mail.due_batch[thread, staying] = slot
                        staying += 1
                    # Not `vertex.degree`, which would be loaded in every superstep.
                    if vertex.sending and not (everyone and core.degrees[slot] == 0):
                        sent, held = send_or_hold(mail, step, tally, thread, slot, vertex.message, sent, held)
            tally.senders += sent
            survey(mail.sent_batch[thread, :sent], outgoing, tally)
            append(mail, SENT, mail.frontier, mail.sent_batch[thread], sent)
            append(mail, DUE, mail.due[due_side], mail.due_batch[thread], staying)
            append(mail, HELD, mail.held[held_side], mail.held_batch[thread], held)

    return compute
