"""The frontier schedule's jobs that bring the frontier's messages to the inboxes, and note who falls due."""

from typing import Any

import numpy as np

from edgemark.engines.pregel.mail import (
    ALIKE,
    BATCH,
    DUE,
    DUE_SIDE,
    EVERYONE,
    PULL,
    PUSH,
    RESET,
    SPREAD,
    Mail,
    append,
)
from edgemark.engines.pregel.program import Program, combine, unchanged
from edgemark.engines.pregel.shard import Rows
from edgemark.engines.pregel.supersteps import (
    ASLEEP,
    AWAKE,
    WOKEN,
    Core,
    Tally,
)
from edgemark.engines.pregel.verbs import compiled
from edgemark.parallel.jit.intrinsics import compare_and_swap, prefetch, select
from edgemark.parallel.jit.kernels import Kernel, inlined, span
from edgemark.parallel.team import claim, is_shared

# In a pull, a slot's first arcs start loading this many turns before its own.
_AHEAD = 32


def delivery(program: Program) -> Kernel:
    combiner, widen, monotone = int(program.combiner or 0), program.inbox.type, program.monotone
    weighted, along = program.along is not None, compiled(program.along or unchanged, program.checked)
    nothing, silence = program.identity(program.inbox), program.identity(program.message)
    initial = program.value.type(program.initial)

    @inlined
    def merge(mail: Any, message: Any, rows: Rows, arc: int) -> Any:
        return widen(combine(combiner, mail, widen(along(message, rows.weights[arc] if weighted else 1.0))))

    @inlined
    def push(core: Core, outgoing: Rows, mail: Mail, tally: Tally, thread: int, low: int, high: int) -> None:
        due, batch, count = mail.due[mail.counts[DUE_SIDE]], mail.due_batch[thread], 0
        inbox, states, shared = mail.inbox, core.states, is_shared(core.board)
        for i in span(low, high):
            sender, message = mail.frontier[i].slot, mail.frontier[i].message
            start, end = outgoing.offsets[sender], outgoing.offsets[sender + np.uint64(1)]
            tally.work += end - start
            for arc in span(start, end):
                slot = outgoing.columns[arc]
                old = inbox[slot]
                new = merge(old, message, outgoing, arc)
                if new == old:
                    continue
                if shared:
                    stored = False
                    while not stored:
                        stored, old = compare_and_swap(inbox, slot, old, merge(old, message, outgoing, arc))
                    woken = states[slot] == ASLEEP and compare_and_swap(states, slot, ASLEEP, WOKEN)[0]
                else:
                    inbox[slot], woken = new, states[slot] == ASLEEP
                    states[slot] = max(states[slot], WOKEN)
                batch[np.uint64(count)] = slot
                count += woken
                if count == BATCH:
                    append(mail, DUE, due, batch, count)
                    count = 0
        append(mail, DUE, due, batch, count)

    @inlined
    def prefetch_inboxes(outgoing: Rows, mail: Mail, low: int, high: int) -> None:
        """On a mesh, a row's first and last arcs lead to most of the cache lines that it needs."""
        for i in span(low, high):
            sender = mail.frontier[i].slot
            start, end = outgoing.offsets[sender], outgoing.offsets[sender + np.uint64(1)]
            if start < end:
                prefetch(mail.inbox, outgoing.columns[np.uint64(start)])
                prefetch(mail.inbox, outgoing.columns[np.uint64(end - 1)])

    @inlined
    def push_alike(core: Core, outgoing: Rows, mail: Mail, tally: Tally, thread: int, low: int, high: int) -> None:
        inbox, due, message = mail.inbox, mail.due[mail.counts[DUE_SIDE]], widen(mail.frontier[0].message)
        shared = is_shared(core.board)
        batch, count = (mail.due_batch[thread], 0) if shared else (due, mail.counts[DUE])
        prefetch_inboxes(outgoing, mail, low, high)
        for i in span(low, high):
            sender = mail.frontier[i].slot
            start, end = outgoing.offsets[sender], outgoing.offsets[sender + np.uint64(1)]
            tally.work += end - start
            if not shared:  # No branch, so none to mispredict.
                for arc in span(start, end):
                    slot = outgoing.columns[arc]
                    old = inbox[slot]
                    inbox[slot], batch[np.uint64(count)] = min(old, message), slot
                    count += message < old
                continue
            for arc in span(start, end):
                slot = outgoing.columns[arc]
                old = inbox[slot]
                if message < old and compare_and_swap(inbox, slot, old, message)[0]:
                    batch[np.uint64(count)] = slot
                    count += 1
                    if count == BATCH:
                        append(mail, DUE, due, batch, count)
                        count = 0
        if shared:
            append(mail, DUE, due, batch, count)
        else:
            mail.counts[DUE] = count

    @inlined
    def pull(core: Core, incoming: Rows, mail: Mail, tally: Tally, thread: int, low: int, high: int) -> None:
        batch, count, floor, alike = mail.due_batch[thread], 0, mail.floor[0], mail.counts[ALIKE]
        for slot in span(low, high):
            later = min(slot + np.uint64(_AHEAD), np.uint64(high - 1))
            prefetch(incoming.columns, select(mail.inbox[later] > floor, incoming.offsets[later], 0))
            old = new = mail.inbox[slot]
            # No message of this superstep is below the floor.
            if monotone and old <= floor:
                continue
            for arc in span(incoming.offsets[slot], incoming.offsets[slot + np.uint64(1)]):
                tally.work += 1
                message = mail.outbox[incoming.columns[arc]]
                if not weighted or message != silence:
                    new = merge(new, message, incoming, arc)
                if monotone and new <= floor:
                    break
            if new != old:
                mail.inbox[slot] = new
                batch[np.uint64(count)] = slot
                if alike:
                    count += 1
                elif core.states[slot] == ASLEEP:
                    core.states[slot] = WOKEN
                    count += 1
        append(mail, DUE, mail.due[mail.counts[DUE_SIDE]], batch, count)

    @inlined
    def deliver(
        core: Core, incoming: Rows, outgoing: Rows, mail: Mail, values: np.ndarray, tally: Tally, thread: int, job: int
    ) -> None:
        while True:
            low, high = claim(core.board, thread)
            if low >= high:
                return
            if job == RESET:
                mail.outbox[low:high], mail.inbox[low:high], values[low:high] = silence, nothing, initial
                core.states[low:high] = AWAKE if mail.counts[EVERYONE] else ASLEEP
            elif job == PUSH and monotone and not weighted and mail.counts[ALIKE]:
                push_alike(core, outgoing, mail, tally, thread, low, high)
            elif job == PUSH:
                push(core, outgoing, mail, tally, thread, low, high)
            elif job == PULL:
                pull(core, incoming, mail, tally, thread, low, high)
            else:
                for i in span(low, high):
                    mail.outbox[mail.frontier[i].slot] = mail.frontier[i].message if job == SPREAD else silence

    return deliver
