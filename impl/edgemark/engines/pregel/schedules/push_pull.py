"""The frontier schedule's jobs that bring the frontier's messages to the inboxes, and note who falls due."""

from typing import Any

import numpy as np

from edgemark.engines.pregel.operations import compiled
from edgemark.engines.pregel.program import Program, combine, unchanged
from edgemark.engines.pregel.rows import Rows
from edgemark.engines.pregel.schedules.lists import (
    BATCH,
    DUE,
    DUE_SIDE,
    EVERYONE,
    PULL,
    PUSH,
    RESET,
    SPREAD,
    Lists,
    append,
)
from edgemark.engines.pregel.schedules.supersteps import ASLEEP, AWAKE, WOKEN, Run, Tally
from edgemark.parallel.jit.intrinsics import compare_and_swap, prefetch, select
from edgemark.parallel.jit.kernels import Kernel, inlined, span
from edgemark.parallel.pool import claim, is_shared

# In a pull, a slot's first arcs start loading this many turns before its own.
_AHEAD = 32


def delivery(program: Program) -> Kernel:
    combiner, widen, monotone = int(program.combiner or 0), program.inbox.type, program.monotone
    weighted, along = program.along is not None, compiled(program.along or unchanged, program.checked)
    nothing, no_message = program.identity(program.inbox), program.identity(program.message)
    wakes_always, skips_silence = program.inferred and not monotone, weighted or program.widens_silence
    initial = program.value.type(program.initial)

    @inlined
    def merge(total: Any, message: Any, rows: Rows, arc: int) -> Any:
        return widen(combine(combiner, total, widen(along(message, rows.weights[arc] if weighted else 1.0))))

    @inlined
    def push(run: Run, outgoing: Rows, lists: Lists, tally: Tally, thread: int, low: int, high: int) -> None:
        due, batch, count = lists.due[lists.counts[DUE_SIDE]], lists.due_batch[thread], 0
        inbox, states, shared = lists.inbox, run.states, is_shared(run.jobs)
        for i in span(low, high):
            sender, message = lists.frontier[i].slot, lists.frontier[i].message
            start, end = outgoing.offsets[sender], outgoing.offsets[sender + np.uint64(1)]
            tally.work += end - start
            for arc in span(start, end):
                slot = outgoing.columns[arc]
                old = inbox[slot]
                new = merge(old, message, outgoing, arc)
                if new == old and not wakes_always:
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
                    append(lists, DUE, due, batch, count)
                    count = 0
        append(lists, DUE, due, batch, count)

    @inlined
    def pull(run: Run, incoming: Rows, lists: Lists, tally: Tally, thread: int, low: int, high: int) -> None:
        batch, count, floor = lists.due_batch[thread], 0, lists.floor[0]
        for slot in span(low, high):
            later = min(slot + np.uint64(_AHEAD), np.uint64(high - 1))
            prefetch(incoming.columns, select(lists.inbox[later] > floor, incoming.offsets[later], 0))
            old = new = lists.inbox[slot]
            # No message of this superstep is below the floor.
            if monotone and old <= floor:
                continue
            for arc in span(incoming.offsets[slot], incoming.offsets[slot + np.uint64(1)]):
                tally.work += 1
                message = lists.outbox[incoming.columns[arc]]
                if not skips_silence or message != no_message:
                    new = merge(new, message, incoming, arc)
                if monotone and new <= floor:
                    break
            if new != old:
                lists.inbox[slot] = new
                batch[np.uint64(count)] = slot
                if run.states[slot] == ASLEEP:
                    run.states[slot] = WOKEN
                    count += 1
        append(lists, DUE, lists.due[lists.counts[DUE_SIDE]], batch, count)

    @inlined
    def deliver(
        run: Run, incoming: Rows, outgoing: Rows, lists: Lists, values: np.ndarray, tally: Tally, thread: int, job: int
    ) -> None:
        while True:
            low, high = claim(run.jobs, thread)
            if low >= high:
                return
            if job == RESET:
                lists.outbox[low:high], lists.inbox[low:high], values[low:high] = no_message, nothing, initial
                run.states[low:high] = AWAKE if lists.counts[EVERYONE] else ASLEEP
            elif job == PUSH:
                push(run, outgoing, lists, tally, thread, low, high)
            elif job == PULL:
                pull(run, incoming, lists, tally, thread, low, high)
            else:
                for i in span(low, high):
                    lists.outbox[lists.frontier[i].slot] = lists.frontier[i].message if job == SPREAD else no_message

    return deliver
