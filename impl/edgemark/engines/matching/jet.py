"""Improving a partition in rounds, on all threads and ranks (Jet: Gilbert, Madduri, Boman and Rajamanickam, 2024).

In a round, boundary vertices bid to move, whatever the room, and even at a small loss. A bid stands if it loses nothing
once the neighbours with higher bids have moved. Parts that then overflow shed what is cheapest, and the best state of
all is kept. A step reads only what the one before left, so threads change nothing. Where the boundary is thin, each
rank then searches its own vertices, which straightens what rounds leave ragged.
"""

from functools import partial

import numpy as np

from edgemark.engines.matching.choice import LOW
from edgemark.engines.matching.gains import Gains, State
from edgemark.engines.matching.levels import Level, over_rows, weight_of
from edgemark.engines.matching.packing import loads_of
from edgemark.engines.matching.refinement import search
from edgemark.engines.matching.shares import Share
from edgemark.engines.matching.shedding import rebalance
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import select
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import ThreadPool, claim

# The most rounds, and how many in a row may gain less than a given share of the cut. A thin boundary has plateaus.
_DENSE, _THIN, _SEARCHES = (6, 2, 0.005), (24, 4, 0.001), (2, 1, 0.001)
_DENSE_LOSS, _THIN_LOSS = 0.25, 0.6


def jet(
    share: Share, parts: np.ndarray, near: np.ndarray, limits: np.ndarray, is_dense: bool, pool: ThreadPool
) -> np.ndarray:
    """Collective. Bring the own vertices' `parts` within their `limits` and lower the cut, in place.

    `near` is true at least on the boundary, and so is the result on the new one. One that `is_dense` gets few rounds.
    """
    gains = Gains(share, parts, near, limits, _DENSE_LOSS if is_dense else _THIN_LOSS, pool)
    stages = [(_advance, _DENSE)] if is_dense else [(_advance, _THIN), (_search, _SEARCHES)]
    record = rebalance(gains), gains.weigh()
    parts[:], near = gains.state.parts[: len(parts)], gains.state.outer > 0
    for step, (most, patience, worthwhile) in stages:
        idle = 0
        for _ in range(most):
            step(gains)
            standing = rebalance(gains), gains.weigh()
            idle = 0 if standing < (record[0], (1 - worthwhile) * record[1]) else idle + 1
            if standing < record:
                record, parts[:], near = standing, gains.state.parts[: len(parts)], gains.state.outer > 0
            if idle == patience:
                break
    return near


def _advance(gains: Gains) -> None:
    """Carry out the bids that stand."""
    state = gains.state
    gains.slots.to_ghosts(state.bids)
    over_rows(gains.pool, gains.level, partial(_judge, gains.level, state))
    movers = np.flatnonzero(state.moved)
    gains.move(movers, state.bids[movers].astype(VERTEX))


def _search(gains: Gains) -> None:
    """Each rank searches among its own vertices, within a share of each part's room that suits its boundary."""
    level, state, comm = gains.level, gains.state, gains.comm
    own, count, near = state.parts[: gains.slots.owned], len(state.loads), state.outer > 0
    claims = comm.allgather_array(np.bincount(own[near], minlength=count)).cumsum(axis=0)
    ends = np.vstack([np.zeros(count), claims / claims[-1].clip(min=1)]) * (state.limits - state.loads).clip(min=0)
    room, parts = np.diff(ends.astype(np.int64), axis=0)[comm.rank], state.parts.copy()
    if near.any():
        search(level, parts, near, loads_of(own, level.sizes, count, Comm()) + room)
    movers = np.flatnonzero(parts != state.parts)
    gains.move(movers, parts[movers])


@kernel(allocates=False)
def _judge(level: Level, state: State, jobs: np.ndarray, thread: int) -> None:
    """Mark as `moved` the vertices whose bid stands."""
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for vertex in span(first, stop):
            bid, own, gain = state.bids[vertex], state.parts[vertex], 0
            if bid:
                for arc in span(level.offsets[vertex], level.offsets[vertex + np.uint64(1)]):
                    other = np.uint32(level.targets[arc])
                    part = select(state.bids[other] > bid, state.bids[other] & LOW, np.int64(state.parts[other]))
                    gain += int(weight_of(level, arc)) * (int(part == bid & LOW) - int(part == own))
            state.moved[vertex] = bid != 0 and gain >= 0
