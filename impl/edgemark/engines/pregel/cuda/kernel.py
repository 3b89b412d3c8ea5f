"""One kernel that stays on the GPU for many supersteps, with the master, the choice of direction and the horizon.

A superstep delivers and then computes, with a barrier after each. It pushes from lists, or pulls and then looks at all
vertices. All threads take each decision alike, from tallies that nobody is writing: those of the last superstep are in
one row, while the other is filled.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from edgemark.engines.pregel.cuda.compute import computer, tally_up
from edgemark.engines.pregel.cuda.delivery import list_runner, list_sender, puller, pusher
from edgemark.engines.pregel.cuda.layout import Layout, pulls
from edgemark.engines.pregel.cuda.state import (
    ARCS,
    AWAKE,
    HELD,
    LEAST,
    LONG,
    RUNNING,
    SENDERS,
    SHORT,
    STAYING,
    TOTALS,
    Frontier,
    Vertices,
    blank_tally,
)
from edgemark.engines.pregel.operations import Step
from edgemark.engines.pregel.program import Combiner, Program, unchanged
from edgemark.parallel.cuda.gpu import (
    Array,
    device_function,
    device_kernel,
    each_thread,
    lane,
    sync_block,
    sync_grid,
    warp_sum,
)

_MIN = int(Combiner.MIN)
# A superstep pulls once one arc in so many carries a message. Pulling pays sooner where a row can be left early.
_PULL_FROM, _PULL_EARLY_FROM = 3, 16
# The horizon moves further at a time while a thread has less than one arc in a superstep, and less above so many.
_BUSY, _MOST_BANDS = 16, 1024
# A whole number this large may have been rounded up on its way into a tally.
_EXACT = 2.0**53


class Books(NamedTuple):
    """Each block has its own copy of the record `step`, on which it runs the master."""

    steps: Any
    tallies: Array
    # The aggregators' totals, for each turn of a launch: those of the superstep before it.
    log: Array
    arrivals: Array
    arcs_read: Array


def _no_master(step: Step) -> None:
    pass


@cache
def superstep_kernel(program: Program) -> Any:
    push, pull, run_vertices = pusher(program), puller(program), computer(program)
    master, next_horizon = device_function(program.master or _no_master), device_function(program.horizon or unchanged)
    blanks, silence, aggregators = blank_tally(program), program.identity(program.message), len(program.aggregators)
    holds, dense, may_pull = program.horizon is not None, program.dense, pulls(program)
    logs, width = program.log, len(blanks)
    pull_from = _PULL_EARLY_FROM if program.monotone and not program.along else _PULL_FROM

    @device_function
    def begin(step: Step, last: Array, log: Array, number: int, turn: int) -> None:
        if cuda.threadIdx.x == 0:
            step.number, step.sent = number, np.int64(last[SENDERS])
            for i in range(aggregators):
                step.totals[i] = last[TOTALS + i]
                if logs:
                    log[turn, i] = last[TOTALS + i]
            if holds:
                step._supersteps, step._arcs = step._supersteps + 1, step._arcs + last[ARCS]
            if number:
                master(step)
        sync_block()

    @device_function
    def move_horizon(own: Vertices, step: Step, last: Array, arrivals: Array) -> bool:
        """Whether any message was held back."""
        least = math.inf
        for sender in each_thread(len(own.outbox)):
            if own.outbox[sender] != silence:
                least = min(least, np.float64(own.outbox[sender]))
        tally_up(_MIN, last, HELD, least)
        sync_grid(arrivals)
        if cuda.threadIdx.x == 0 and last[HELD] < math.inf:
            load = step._arcs / (step._supersteps * cuda.gridsize(1))
            bands = 2 * step._bands if load < 1 else step._bands // 2 if load > _BUSY else step._bands
            step._bands, step._supersteps, step._arcs = min(max(bands, 1), _MOST_BANDS), 0, 0.0
            step.horizon = last[HELD]
            for _ in range(step._bands):
                step.horizon = max(next_horizon(step.horizon, step), step.horizon)
        sync_block()
        return bool(last[HELD] < math.inf)

    @device_function
    def list_all(own: Vertices, layout: Layout, frontier: Frontier, side: int, horizon: float, staying: bool) -> None:
        for sender in each_thread(len(own.outbox)):
            message = own.outbox[sender]
            if message != silence and not (holds and message > horizon):
                list_sender(frontier, side, layout.outgoing, sender, message)
        for slot in each_thread(len(own.states) if staying else 0):
            if own.states[slot] == AWAKE:
                list_runner(frontier, side, slot)

    def run_supersteps(
        own: Vertices, layout: Layout, frontier: Frontier, books: Books, arcs: int, first: int, turns: int
    ) -> None:
        """From superstep `first` on. The lists are empty at the launch, and `arcs` are those of all ranks."""
        step, listed, read = books.steps[cuda.blockIdx.x], False, 0
        for turn in range(turns):
            number, side = first + turn, (first + turn) & 1
            last, tally = books.tallies[1 - side], books.tallies[side]
            begin(step, last, books.log, number, turn)
            finished = step.halted
            if number and not (finished or last[SENDERS] or last[STAYING]):
                finished, listed = not (holds and move_horizon(own, step, last, books.arrivals)), False
            if finished:
                step._finished = True
                break
            if cuda.grid(1) == 0:
                frontier.lengths[1 - side, RUNNING] = frontier.lengths[1 - side, SHORT] = 0
                frontier.lengths[1 - side, LONG] = 0
            if dense or number == 0 or (may_pull and last[ARCS] * pull_from > arcs):
                if may_pull and last[SENDERS]:
                    least = last[LEAST] if abs(last[LEAST]) < _EXACT else -math.inf
                    read += pull(own, layout.incoming, least, step.horizon)
                listed = False
            else:
                if not listed:
                    list_all(own, layout, frontier, side, step.horizon, last[STAYING] > 0)
                    sync_grid(books.arrivals)
                read += push(own, layout.outgoing, frontier, side)
                listed = True
            sync_grid(books.arrivals)
            if cuda.grid(1) == 0:
                for i in range(width):
                    last[i] = blanks[i]
            run_vertices(own, layout.outgoing, frontier, side, listed, step, tally)
            sync_grid(books.arrivals)
        read = warp_sum(read)
        if lane() == 0 and read:
            cuda.atomic.add(books.arcs_read, 0, read)

    return device_kernel(run_supersteps, key=program.key, resident=True)
