"""The lists and boxes of the frontier schedule, and the moves on them that are the same for every program."""

from typing import NamedTuple

import numpy as np

from edgemark.engines.pregel.program import Program
from edgemark.engines.pregel.rows import Rows
from edgemark.engines.pregel.schedules.supersteps import Run, Tally
from edgemark.parallel.jit.intrinsics import copy_items, fetch_add, prefetch
from edgemark.parallel.jit.kernels import inlined, span
from edgemark.parallel.pool import LINE

# Jobs. A superstep is PUSH, or SPREAD, PULL and perhaps CLEAR; then COMPUTE.
NONE, RESET, PUSH, SPREAD, PULL, CLEAR, COMPUTE, RELEASE = range(8)

# A thread collects this many items before it appends them to a shared list.
BATCH = 1024

# Cells of `counts`. First the lengths of the lists that threads append to.
SENT, DUE, HELD = 0, LINE, 2 * LINE
# Then the leader's own: which of the two `due` and `held` lists is being filled, whether the first superstep
# is for every slot, the length of the frontier without ghosts, and the arcs that no message has left along.
DUE_SIDE, HELD_SIDE, EVERYONE, MEASURED, FRESH_ARCS = range(3 * LINE, 3 * LINE + 5)
# Whether it can pull, and whether it is to deliver its own senders' messages while the ghosts' are on their way.
MAY_PULL, EARLY = FRESH_ARCS + 1, FRESH_ARCS + 2

# Flags of a slot: it is in the `held` list; no later broadcast has replaced its held one.
LISTED, STANDING = 1, 2


class Lists(NamedTuple):
    counts: np.ndarray
    # (slot, message) for each own vertex and ghost that sends in this superstep.
    frontier: np.ndarray
    # For pulling: the frontier by slot, and its least message.
    outbox: np.ndarray
    floor: np.ndarray
    # What each own slot was sent: in this superstep, or ever if the program is monotone.
    inbox: np.ndarray
    # The slots that run in the next superstep, with room for one that is written and not counted.
    due: np.ndarray
    # The slots with a broadcast beyond the horizon, and each slot's flags and message.
    held: np.ndarray
    held_flags: np.ndarray
    held_message: np.ndarray
    # Each thread's batches for `frontier`, `due` and `held`.
    sent_batch: np.ndarray
    due_batch: np.ndarray
    held_batch: np.ndarray


class Subscribers(NamedTuple):
    """Who has a ghost of each own slot, as CSR, and the buffer that holds rank r's packets from starts[r]."""

    offsets: np.ndarray
    ranks: np.ndarray
    slots: np.ndarray
    starts: np.ndarray
    packets: np.ndarray


def packet(program: Program) -> np.dtype:
    return np.dtype([("slot", np.uint32), ("message", program.message)])


def new_lists(program: Program, owned: int, slots: int, threads: int) -> Lists:
    holdable = owned if program.horizon else 0
    return Lists(
        counts=np.zeros(4 * LINE, np.int64),
        frontier=np.empty(slots, packet(program)),
        outbox=np.empty(slots, program.message),
        floor=np.empty(1, program.message),
        inbox=np.empty(owned, program.inbox),
        due=np.empty((2, owned + 1), np.uint32),
        held=np.empty((2, holdable), np.uint32),
        held_flags=np.zeros(holdable, np.uint8),
        held_message=np.empty(holdable, program.message),
        sent_batch=np.empty((threads, BATCH), packet(program)),
        due_batch=np.empty((threads, BATCH), np.uint32),
        held_batch=np.empty((threads, BATCH), np.uint32),
    )


@inlined
def append(lists: Lists, length: int, shared: np.ndarray, batch: np.ndarray, count: int) -> None:
    """Move `count` items from a thread's batch to the end of the list whose length is counts[length]."""
    if count:
        copy_items(shared[fetch_add(lists.counts, length, count) :], batch, count)


@inlined
def measure(packets: np.ndarray, outgoing: Rows, tally: Tally) -> None:
    """Note what the choice between push and pull depends on, and have the arcs on their way."""
    for i in span(0, len(packets)):
        slot, message = packets[i].slot, packets[i].message
        prefetch(outgoing.columns, outgoing.offsets[slot])
        tally.arcs += outgoing.offsets[slot + np.uint64(1)] - outgoing.offsets[slot]
        tally.least, tally.greatest = min(tally.least, message), max(tally.greatest, message)


@inlined
def address_ghosts(run: Run, lists: Lists, ghosts: Subscribers) -> None:
    """Write a packet for each ghost of each sender, and count those that follow for each rank."""
    for rank in range(len(run.following)):
        run.following[rank] = 0
    for i in span(0, lists.counts[SENT]):
        sender = lists.frontier[i]
        for ghost in span(ghosts.offsets[sender.slot], ghosts.offsets[sender.slot + 1]):
            rank = ghosts.ranks[ghost]
            written = ghosts.packets[ghosts.starts[rank] + run.following[rank]]
            written.slot, written.message = ghosts.slots[ghost], sender.message
            run.following[rank] += 1
