"""Moving messages from outboxes to inboxes, by all threads of the grid. Each function returns the arcs that it read.

An inbox is changed only by atomics meanwhile. A plain read of it may be out of date, which at worst repeats some work.
"""

from typing import Any

import numpy as np
from numba import cuda

from edgemark.engines.pregel.cuda.layout import Jagged, Rows
from edgemark.engines.pregel.cuda.state import ASLEEP, LONG, RUNNING, SHORT, WOKEN, Frontier, Vertices, merge
from edgemark.engines.pregel.program import Program, combine, unchanged
from edgemark.parallel.cuda.gpu import PIECE, WARP, Array, device_function, each_lane, each_thread, each_warp

# A row is short up to so many arcs. It then has a few threads, and otherwise a warp for each piece.
_SHORT_ROW, _SHARERS = WARP // 2, WARP // 8 or 1


@device_function
def list_runner(frontier: Frontier, side: int, slot: int) -> None:
    frontier.running[side, cuda.atomic.add(frontier.lengths, (side, RUNNING), 1)] = slot


@device_function
def list_sender(frontier: Frontier, side: int, arcs: Rows, sender: int, message: Any) -> None:
    degree = arcs.offsets[sender + 1] - arcs.offsets[sender]
    if degree <= _SHORT_ROW:
        entry = cuda.atomic.add(frontier.lengths, (side, SHORT), 1)
        frontier.senders[entry], frontier.messages[entry] = sender, message
    else:
        count = (degree + PIECE - 1) // PIECE
        last = len(frontier.senders) - 1 - cuda.atomic.add(frontier.lengths, (side, LONG), count)
        for piece in range(count):
            frontier.senders[last - piece], frontier.messages[last - piece] = sender, message
            frontier.pieces[last - piece] = piece


def _arriving(program: Program) -> Any:
    along, weighted, widen = device_function(program.along or unchanged), program.along is not None, program.inbox.type

    def arriving(weights: Array, arc: int, message: Any) -> Any:
        return widen(along(message, weights[arc] if weighted else 1.0))

    return device_function(arriving)


def pusher(program: Program) -> Any:
    arriving, combiner, monotone = _arriving(program), int(program.combiner or 0), program.monotone
    nothing, silence = program.identity(program.inbox), program.identity(program.message)

    @device_function
    def offer(own: Vertices, arcs: Rows, frontier: Frontier, side: int, arc: int, message: Any) -> None:
        slot, arrived = arcs.columns[arc], arriving(arcs.weights, arc, message)
        if arrived < own.inbox[slot] if monotone else arrived != nothing:
            merge(combiner, own.inbox, slot, arrived)
            if cuda.atomic.max(own.states, slot, WOKEN) == ASLEEP:
                list_runner(frontier, side, slot)

    def push(own: Vertices, arcs: Rows, frontier: Frontier, side: int) -> int:
        """Along the rows of the listed senders, whose outboxes it empties. It lists the vertices that it wakes."""
        read = 0
        for item in each_thread(frontier.lengths[side, SHORT] * _SHARERS):
            sender, message = frontier.senders[item // _SHARERS], frontier.messages[item // _SHARERS]
            own.outbox[sender] = silence
            for arc in range(arcs.offsets[sender] + item % _SHARERS, arcs.offsets[sender + 1], _SHARERS):
                offer(own, arcs, frontier, side, arc, message)
                read += 1
        for item in each_warp(frontier.lengths[side, LONG]):
            entry = len(frontier.senders) - 1 - item
            sender, message = frontier.senders[entry], frontier.messages[entry]
            start, own.outbox[sender] = arcs.offsets[sender] + np.int64(frontier.pieces[entry]) * PIECE, silence
            for arc in each_lane(start, min(start + PIECE, arcs.offsets[sender + 1])):
                offer(own, arcs, frontier, side, arc, message)
                read += 1
        return read

    return device_function(push)


def puller(program: Program) -> Any:
    arriving, combiner, monotone = _arriving(program), int(program.combiner or 0), program.monotone
    nothing, silence = program.identity(program.inbox), program.identity(program.message)
    widen, holds = program.inbox.type, program.horizon is not None

    @device_function
    def heard(own: Vertices, arcs: Jagged, piece: int, k: int, length: int, horizon: float) -> Any:
        """Past the piece's end it reads the last arc again, so that no load waits behind a branch."""
        arc = np.uint64(arcs.diagonals[np.uint32(min(k, length - 1))] + piece)
        message = own.outbox[arcs.columns[arc]]
        arrived = arriving(arcs.weights, arc, message)
        return nothing if (k >= length) | (message == silence) | (holds and message > horizon) else arrived

    @device_function
    def both(one: Any, other: Any) -> Any:
        return widen(combine(combiner, one, other))

    def pull(own: Vertices, arcs: Jagged, least: float, horizon: float) -> int:
        """A monotone program's vertex that has `least` can hear nothing better in this superstep."""
        read = 0
        for piece in each_thread(len(arcs.rows)):
            row, length = arcs.rows[piece], np.int64(arcs.lengths[piece])
            known = own.inbox[row] if monotone else nothing
            total, k = known, 0
            while k < length and not (monotone and total <= least):
                # Four loads are in flight together.
                a, b = heard(own, arcs, piece, k, length, horizon), heard(own, arcs, piece, k + 1, length, horizon)
                c, d = heard(own, arcs, piece, k + 2, length, horizon), heard(own, arcs, piece, k + 3, length, horizon)
                total, k = both(total, both(both(a, b), both(c, d))), k + 4
            if total != known:
                merge(combiner, own.inbox, row, total)
            read += min(k, int(length))
        return read

    return device_function(pull)
