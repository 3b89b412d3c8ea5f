"""Bringing parts within their limits, on threads and ranks: those that overflow shed what loses least for its size."""

from functools import partial

import numpy as np

from edgemark.engines.matching.choice import NOBODY
from edgemark.engines.matching.gains import Gains, State, most_room
from edgemark.engines.matching.levels import Level, over_rows
from edgemark.engines.matching.packing import fit_in_turn, of_lower_ranks
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import select
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.pool import claim

# How often parts shed to their neighbours before they shed to any part, and how often in all.
_GENTLE_SHEDS, _SHEDS = 2, 5


def rebalance(gains: Gains) -> int:
    """Collective. Return by how much the parts still overflow."""
    for attempt in range(_SHEDS):
        if not (gains.state.loads > gains.state.limits).any():
            break
        _shed(gains, anywhere=attempt >= _GENTLE_SHEDS)
    return int((gains.state.loads - gains.state.limits).clip(min=0).sum())


def _shed(gains: Gains, anywhere: bool) -> None:
    """A vertex goes to a neighbouring part with room, or to any if it has none.

    If others take that room first, it waits for the next try, unless it may go `anywhere`.
    """
    level, state, comm = gains.level, gains.state, gains.comm
    room, count = state.limits - state.loads, len(state.loads)
    over = np.flatnonzero(room < 0)
    rows = np.full(count, NOBODY, VERTEX)
    rows[over] = np.arange(len(over))
    # Each part sheds whole buckets, the cheapest first, and then what it must of the last.
    offered = np.pad(gains.offered(rows, len(over)), ((0, 0), (1, 1))).cumsum(axis=1)
    sums, (lasts, owed) = comm.allreduce(offered), np.full((2, count), NOBODY)
    lasts[over] = last = (sums[:, 1:-1] < -room[over, np.newaxis]).sum(axis=1)
    at_last = offered[rows[over], last + 1] - offered[rows[over], last]
    owed[over] = -room[over] - sums[rows[over], last] - of_lower_ranks(at_last, comm)
    leaving, wanted = np.empty(gains.slots.owned, bool), np.zeros(count, np.int64)
    over_rows(gains.pool, level, partial(_within, level, state, lasts, leaving))
    movers = _needed(level, state, lasts, owed, np.flatnonzero(leaving), wanted)
    (targets, homeless), seated = np.empty((2, len(movers)), VERTEX), np.zeros(count, np.int64)
    sizes = _seat(level, state, room - of_lower_ranks(wanted, comm), anywhere, movers, targets, homeless, seated)
    targets[homeless[: len(sizes)]] = fit_in_turn(sizes, room - comm.allreduce(seated), comm)
    gains.move(movers, targets)


@kernel(allocates=False)
def _within(level: Level, state: State, lasts: np.ndarray, found: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    """Find the vertices that were offered in their part's buckets up to the last."""
    roomiest = most_room(state)
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for vertex in span(first, stop):
            part, size = state.parts[vertex], level.sizes[vertex]
            found[vertex] = (part != NOBODY) & (state.buckets[vertex] <= lasts[part]) & (size > 0) & (size <= roomiest)


@kernel
def _needed(
    level: Level, state: State, lasts: np.ndarray, owed: np.ndarray, movers: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """The `movers` without those of a last bucket that are not `owed`. Sum what they want of each part's room."""
    count = 0
    for vertex in movers:
        part, size, escape = state.parts[vertex], level.sizes[vertex], state.escapes[vertex]
        if state.buckets[vertex] == lasts[part]:
            if owed[part] <= 0:
                continue
            owed[part] -= size
        wanted[escape] += size * (escape != NOBODY)
        movers[count] = vertex
        count += 1
    return movers[:count]


@kernel
def _seat(
    level: Level,
    state: State,
    room: np.ndarray,
    anywhere: bool,
    movers: np.ndarray,
    targets: np.ndarray,
    homeless: np.ndarray,
    seated: np.ndarray,
) -> np.ndarray:
    """Give each mover its escape while there is room. List those to go anywhere, and return their sizes."""
    sizes, count = np.empty(len(movers), np.int64), 0
    for place in range(len(movers)):
        size, escape = level.sizes[movers[place]], state.escapes[movers[place]]
        room[escape] -= size * (escape != NOBODY)
        fits = (escape != NOBODY) & (room[escape] >= 0)
        seated[escape] += size * fits
        targets[place], homeless[count], sizes[count] = select(fits, np.int64(escape), NOBODY), place, size
        count += (escape == NOBODY) | (anywhere & (not fits))
    return sizes[:count]
