"""Locally dominant matching with a GPU for each rank. The rounds are those of the CPU's, and so is the answer.

A round points the queued rows, matches the mutual pointers, and queues the rows that pointed at those in vain. One rank
does all rounds in one kernel. Several launch each of these steps, and exchange between them.
"""

from typing import NamedTuple

import numpy as np
from numba import cuda

from edgemark.engines.matching.choice import NOBODY, TAKEN
from edgemark.engines.matching.cuda.choice import Arcs, best_candidate, no_offers, rescan
from edgemark.engines.matching.cuda.exchanges import Exchange
from edgemark.parallel.cuda.gpu import (
    WARP,
    Array,
    device_function,
    device_kernel,
    each_lane,
    each_thread,
    each_warp,
    lane,
    launch,
    sync_grid,
    xp,
)

_QUEUED, _MATCHED, _ROUNDS = range(3)


class _State(NamedTuple):
    offers: Array
    candidates: Array
    # Where each row's vertex points, the key of that edge, and where each column's points, as far as it was heard.
    of_rows: Array
    keys: Array
    of_columns: Array
    # For each column, the rows that point at it: where they begin in `pointing`, and how many they are.
    starts: Array
    counts: Array
    pointing: Array
    # Two lists of rows, which the ranks that share them number alike, and their lengths.
    queue: Array
    matched: Array
    lengths: Array


def locally_dominant(exchange: Exchange) -> tuple[Array, int]:
    """Collective. The mate of each of this rank's own vertices, or NOBODY, and the number of rounds."""
    arcs, columns, rows = exchange.arcs, exchange.columns, len(exchange.arcs.pieces.firsts) - 1
    of_rows, alone = xp.full(rows, NOBODY, np.int32), exchange.comm.size == 1
    pointers = of_rows, xp.empty(rows, np.int64), of_rows if alone else xp.full(columns, NOBODY, np.int32)
    pointing = exchange.column_offsets, xp.zeros(columns, np.int32), xp.empty(len(arcs.targets), np.int32)
    lists = xp.arange(rows, dtype=np.int32), xp.empty(rows, np.int32), xp.zeros(3, np.int64)
    state = _State(*no_offers(arcs, columns), *pointers, *pointing, *lists)
    if alone:
        launch(_all_rounds, rows * WARP, arcs, state, xp.zeros(1, np.int64))
        return of_rows, int(state.lengths[_ROUNDS])
    queue, rounds = state.queue.copy(), 0
    exchange.start()
    while exchange.comm.allreduce(np.array([len(queue)]))[0]:
        rounds += 1
        state.lengths.fill(0)
        launch(_point_queued, len(queue) * WARP, arcs, state, queue)
        exchange.agree(queue, of_rows, state.keys)
        heard = exchange.tell(queue, of_rows, state.of_columns)
        launch(_match_heard, len(queue) + len(heard), arcs, state, queue, heard)
        taken = exchange.taken(state.matched[: int(state.lengths[_MATCHED])], of_rows).astype(np.int32)
        launch(_release_taken, len(taken) * WARP, arcs, state, taken)
        queue = exchange.queue(state.queue[: int(state.lengths[_QUEUED])].copy())
    return of_rows[exchange.own], rounds


@device_function
def _point(arcs: Arcs, state: _State, queue: Array, count: int) -> None:
    """No offer changes meanwhile, so all lanes see the same ones and take the same turns."""
    for place in each_warp(count):
        row = np.int64(queue[place])
        arc = best_candidate(arcs, state.candidates, row)
        while arc != NOBODY and state.offers[arcs.targets[arc]] == TAKEN:
            rescan(arcs, state.offers, state.candidates, arc)
            arc = best_candidate(arcs, state.candidates, row)
        if lane() == 0:
            state.of_rows[row] = NOBODY if arc == NOBODY else arcs.first_column + arcs.targets[arc]
            state.keys[row] = 0 if arc == NOBODY else arcs.keys[arc]


@device_function
def _match(arcs: Arcs, state: _State, row: int, is_new: bool) -> None:
    """For a row whose pointer is new, or at which a new one may point."""
    column = state.of_rows[row] - arcs.first_column if 0 <= row < len(state.of_rows) else NOBODY
    if 0 <= column < len(state.offers):
        if state.of_columns[column] != arcs.first_row + row:
            if is_new:
                state.pointing[state.starts[column] + cuda.atomic.add(state.counts, column, 1)] = row
        elif cuda.atomic.exch(state.offers, column, TAKEN) != TAKEN:
            state.matched[cuda.atomic.add(state.lengths, _MATCHED, 1)] = row


@device_function
def _release(arcs: Arcs, state: _State, taken: Array, count: int) -> None:
    for place in each_warp(count):
        column = taken[place] - arcs.first_column
        state.offers[column], start = TAKEN, state.starts[column]
        for at in each_lane(start, start + state.counts[column]):
            if arcs.first_row + state.pointing[at] != state.of_columns[column]:
                state.queue[cuda.atomic.add(state.lengths, _QUEUED, 1)] = state.pointing[at]


@device_kernel(resident=True)
def _all_rounds(arcs: Arcs, state: _State, arrivals: Array) -> None:
    queued = len(state.queue)
    while queued:
        _point(arcs, state, state.queue, queued)
        if cuda.grid(1) == 0:
            state.lengths[_MATCHED] = 0
        sync_grid(arrivals)
        for place in each_thread(queued):
            _match(arcs, state, state.queue[place], True)
            _match(arcs, state, state.of_rows[state.queue[place]], False)
        if cuda.grid(1) == 0:
            state.lengths[_QUEUED], state.lengths[_ROUNDS] = 0, state.lengths[_ROUNDS] + 1
        sync_grid(arrivals)
        _release(arcs, state, state.matched, state.lengths[_MATCHED])
        sync_grid(arrivals)
        queued = state.lengths[_QUEUED]


@device_kernel
def _point_queued(arcs: Arcs, state: _State, queue: Array) -> None:
    _point(arcs, state, queue, len(queue))


@device_kernel
def _match_heard(arcs: Arcs, state: _State, queue: Array, heard: Array) -> None:
    for place in each_thread(len(queue) + len(heard)):
        is_new = place < len(queue)
        _match(arcs, state, queue[place] if is_new else heard[place - len(queue)] - arcs.first_row, is_new)


@device_kernel
def _release_taken(arcs: Arcs, state: _State, taken: Array) -> None:
    _release(arcs, state, taken, len(taken))
