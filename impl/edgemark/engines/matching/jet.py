"""Improving a partition in rounds, on all threads and ranks (Jet: Gilbert, Madduri, Boman and Rajamanickam, 2024).

In a round, boundary vertices bid to move, whatever the room, and even at a small loss. A bid stands if it loses nothing
once the neighbours with higher bids have moved. Parts that then overflow shed what is cheapest, and the best state of
all is kept. A step reads only what the one before left, so threads change nothing. Without hubs, each rank then
searches its own vertices, which straightens what rounds leave ragged.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgemark.engines.matching.choice import LOW, NOBODY, UNDECIDED
from edgemark.engines.matching.levels import Level, over_rows, weight_of
from edgemark.engines.matching.packing import fit_in_turn, loads_before, loads_of
from edgemark.engines.matching.refinement import search
from edgemark.engines.matching.shares import Share
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.intrinsics import select
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import LINE, ThreadPool, claim

# The most rounds, and how many in a row may gain less than a given share of the cut. Meshes have long plateaus.
_AT_HUBS, _ON_MESHES, _SEARCHES = (6, 2, 0.005), (24, 4, 0.001), (2, 1, 0.001)
_LOSS_AT_HUBS, _LOSS_ON_MESHES = 0.25, 0.6
# How often parts shed to their neighbours before they shed to any part, and how often in all.
_GENTLE_SHEDS, _SHEDS = 2, 5
_BUCKETS = 256


class _State(NamedTuple):
    # For each slot: its part, whether a neighbour has moved since it was weighed, and its bid. That is zero, or its
    # priority over the part that it bids for.
    parts: np.ndarray
    due: np.ndarray
    bids: np.ndarray
    # For each own vertex: the weight of its cut edges, and whether it moved in the last round, which bars it from this.
    outer: np.ndarray
    moved: np.ndarray
    # Also its best neighbouring part with room, or NOBODY, and the class of what leaving would lose for its size.
    escapes: np.ndarray
    buckets: np.ndarray
    # For each part: the sum of its vertices' sizes, and the most that this may be.
    loads: np.ndarray
    limits: np.ndarray
    # For each thread: a sum for each part, and the parts that have one.
    scratch: np.ndarray
    mean_size: float
    # The loss that a bid may have, as a share of the weight in its own part.
    tolerance: float
    first_name: int


def jet(
    share: Share, parts: np.ndarray, near: np.ndarray, limits: np.ndarray, hubs: bool, pool: ThreadPool
) -> np.ndarray:
    """Collective. Bring the own vertices' `parts` within their `limits` and lower the cut, in place.

    `near` is true at least on the boundary, and so is the result on the new one.
    """
    rounds = _Rounds(share, parts, near, limits, _LOSS_AT_HUBS if hubs else _LOSS_ON_MESHES, pool)
    stages = [(rounds.advance, _AT_HUBS)] if hubs else [(rounds.advance, _ON_MESHES), (rounds.search, _SEARCHES)]
    record = rounds.rebalance(), rounds.weigh()
    parts[:], near = rounds.state.parts[: len(parts)], rounds.state.outer > 0
    for step, (most, patience, worthwhile) in stages:
        idle = 0
        for _ in range(most):
            step()
            standing = rounds.rebalance(), rounds.weigh()
            idle = 0 if standing < (record[0], (1 - worthwhile) * record[1]) else idle + 1
            if standing < record:
                record, parts[:], near = standing, rounds.state.parts[: len(parts)], rounds.state.outer > 0
            if idle == patience:
                break
    return near


class _Rounds:
    def __init__(
        self, share: Share, parts: np.ndarray, near: np.ndarray, limits: np.ndarray, tolerance: float, pool: ThreadPool
    ) -> None:
        self.level, self.slots, self.comm, self.pool, self.outer = share.level, share.slots, share.comm, pool, 0
        vertices, count = len(parts), len(limits)
        self.state = _State(
            parts=self.slots.with_ghosts(parts.copy()),
            due=np.append(near, np.zeros(len(self.slots.ghosts), bool)),
            bids=np.zeros(self.slots.count, np.int64),
            outer=np.zeros(vertices, np.int64),
            moved=np.zeros(vertices, bool),
            escapes=np.full(vertices, UNDECIDED, VERTEX),
            buckets=np.empty(vertices, np.uint8),
            loads=loads_of(parts, self.level.sizes, count, self.comm),
            limits=limits,
            scratch=np.zeros((pool.threads, 2, count + LINE), np.int64),
            mean_size=share.size / max(share.vertices, 1),
            tolerance=tolerance,
            first_name=self.slots.first,
        )

    def weigh(self) -> int:
        """Bring every bid up to date, and return twice the cut."""
        self._weigh(np.empty(0, VERTEX), 0)
        return int(self.comm.allreduce(np.array([self.outer]))[0])

    def _weigh(self, rows: np.ndarray, count: int) -> np.ndarray:
        offered = np.zeros((self.pool.threads, count, _BUCKETS), np.int64)
        self.outer += sum(over_rows(self.pool, self.level, partial(_weigh, self.level, self.state, rows, offered)))
        return np.asarray(offered.sum(axis=0))

    def advance(self) -> None:
        """Carry out the bids that stand."""
        state, leaving = self.state, np.empty(self.slots.owned, bool)
        self.slots.to_ghosts(state.bids)
        over_rows(self.pool, self.level, partial(_judge, self.level, state, leaving))
        movers, state.moved[:] = np.flatnonzero(leaving), leaving
        self._move(movers, (state.bids[movers] & LOW).astype(VERTEX))

    def search(self) -> None:
        """Each rank searches among its own vertices, within a share of each part's room that suits its boundary."""
        level, state, comm = self.level, self.state, self.comm
        own, count, near = state.parts[: self.slots.owned], len(state.loads), state.outer > 0
        claims = comm.allgather_array(np.bincount(own[near], minlength=count)).cumsum(axis=0)
        ends = np.vstack([np.zeros(count), claims / claims[-1].clip(min=1)]) * (state.limits - state.loads).clip(min=0)
        room, parts = np.diff(ends.astype(np.int64), axis=0)[comm.rank], state.parts.copy()
        if near.any():
            search(level, parts, near, loads_of(own, level.sizes, count, Comm()) + room)
        movers = np.flatnonzero(parts != state.parts)
        self._move(movers, parts[movers])

    def rebalance(self) -> int:
        """Return by how much the parts still overflow."""
        for attempt in range(_SHEDS):
            if not (self.state.loads > self.state.limits).any():
                break
            self._shed(anywhere=attempt >= _GENTLE_SHEDS)
        return int((self.state.loads - self.state.limits).clip(min=0).sum())

    def _shed(self, anywhere: bool) -> None:
        """A vertex goes to a neighbouring part with room, or to any if it has none.

        If others take that room first, it waits for the next try, unless it may go `anywhere`.
        """
        level, state, comm = self.level, self.state, self.comm
        room, count = state.limits - state.loads, len(state.loads)
        over = np.flatnonzero(room < 0)
        rows = np.full(count, NOBODY, VERTEX)
        rows[over] = np.arange(len(over))
        # Each part sheds whole buckets, the cheapest first, and then what it must of the last.
        sums = comm.allreduce(self._weigh(rows, len(over))).cumsum(axis=1)
        lasts, leaving = np.full(count, NOBODY), np.empty(self.slots.owned, bool)
        lasts[over] = (sums < -room[over, np.newaxis]).sum(axis=1)
        over_rows(self.pool, level, partial(_within, level, state, lasts, leaving))
        movers = np.flatnonzero(leaving)
        movers = movers[np.argsort(state.buckets[movers], kind="stable")]
        sources, sizes = state.parts[movers], level.sizes[movers]
        at_last = np.where(state.buckets[movers] == lasts[sources], sources, NOBODY)
        owed = -room - loads_of(np.where(at_last == NOBODY, sources, NOBODY), sizes, count, comm)
        needed = (at_last == NOBODY) | (loads_before(at_last, sizes, count, comm) < owed[sources])
        movers, sizes = movers[needed], sizes[needed]
        targets = state.escapes[movers]
        homeless = targets == NOBODY
        targets[loads_before(targets, sizes, count, comm) + sizes > room[targets]] = NOBODY
        homeless = targets == NOBODY if anywhere else homeless
        targets[homeless] = fit_in_turn(sizes[homeless], room - loads_of(targets, sizes, count, comm), comm)
        self._move(movers[targets != NOBODY], targets[targets != NOBODY])

    def _move(self, movers: np.ndarray, targets: np.ndarray) -> None:
        state, changes = self.state, np.zeros_like(self.state.scratch[:, 0])
        over_rows(self.pool, self.level, partial(_move, self.level, state, movers, targets, changes), len(movers))
        state.loads[:] += self.comm.allreduce(changes.sum(axis=0)[: len(state.loads)])
        self.slots.to_ghosts(state.parts)
        self.slots.raise_at_owners(state.due)


@kernel(allocates=False)
def _weigh(level: Level, state: _State, rows: np.ndarray, offered: np.ndarray, jobs: np.ndarray, thread: int) -> int:
    """Bring the vertices that are due up to date, and return by how much their cut edges have grown.

    Where `rows` gives each part that overflows a row of `offered`, it takes only theirs, and sums them by bucket.
    """
    growth, roomiest = 0, _roomiest(state)
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return growth
        for vertex in span(first, stop):
            due, row = state.due[vertex], NOBODY
            if len(rows):
                part, size, escape = state.parts[vertex], level.sizes[vertex], state.escapes[vertex]
                if part == NOBODY or rows[part] == NOBODY or not 0 < size <= roomiest:
                    continue
                row = rows[part]
                due |= escape == UNDECIDED or (escape != NOBODY and state.loads[escape] + size > state.limits[escape])
            if due:
                growth += _weigh_one(level, state, vertex, state.scratch[thread, 0], state.scratch[thread, 1])
            if row != NOBODY:
                offered[thread, row, state.buckets[vertex]] += level.sizes[vertex]


@inlined
def _weigh_one(level: Level, state: _State, vertex: np.uint64, pulls: np.ndarray, met: np.ndarray) -> int:
    start, stop, own = level.offsets[vertex], level.offsets[vertex + np.uint64(1)], state.parts[vertex]
    count, size, is_long = 0, level.sizes[vertex], stop - start >= len(state.loads)
    if is_long:
        count = len(state.loads)
        for arc in span(start, stop):
            pulls[np.uint32(state.parts[np.uint32(level.targets[arc])])] += int(weight_of(level, arc))
    else:
        for arc in span(start, stop):
            part = np.uint32(state.parts[np.uint32(level.targets[arc])])
            met[np.uint64(count)] = part
            count += pulls[part] == 0
            pulls[part] += int(weight_of(level, arc))
    inner, pulls[own] = pulls[own], 0
    outer, best, most, escape, escaping = 0, 0, 0, NOBODY, 0
    for place in span(0, count):
        other = place if is_long else np.uint64(met[place])
        pull, pulls[other] = pulls[other], 0
        fits = (pull > escaping) & (state.loads[other] + size <= state.limits[other])
        outer, best, most = outer + pull, select(pull > most, np.int64(other), best), max(most, pull)
        escape, escaping = select(fits, np.int64(other), escape), select(fits, pull, escaping)
    growth, state.outer[vertex], state.escapes[vertex] = outer - state.outer[vertex], outer, escape
    state.buckets[vertex] = _bucket((inner - escaping) * state.mean_size / max(size, 1))
    state.bids[vertex], state.due[vertex] = 0, state.moved[vertex]
    if most and not state.moved[vertex] and (most >= inner or inner - most < int(state.tolerance * inner)):
        lot = np.int64(random_bits(outer, state.first_name + np.int64(vertex)) >> np.uint64(40)) / 2**24
        state.bids[vertex] = (2**30 + (_ordinal(most - inner + lot) >> 1)) << 32 | best
    return int(growth)


@inlined
def _ordinal(number: float) -> int:
    """A whole number of 32 bits that rises with `number`, by 2^23 for each doubling."""
    bits = np.int64(np.float32(abs(number)).view(np.int32))
    return int(select(number < 0, -bits, bits))


@inlined
def _bucket(loss: float) -> int:
    """Two for each doubling from 2^-12 on, either side of zero."""
    steps = min(max((_ordinal(abs(loss)) >> 22) - 2 * (127 - 12), 0), _BUCKETS // 2 - 1)
    return int(_BUCKETS // 2 + select(loss < 0, -steps, steps))


@inlined
def _roomiest(state: _State) -> int:
    room = 0
    for part in range(len(state.loads)):
        room = max(room, state.limits[part] - state.loads[part])
    return room


@kernel(allocates=False)
def _within(level: Level, state: _State, lasts: np.ndarray, found: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    """Find the vertices that `_weigh` offered in their part's buckets up to the last."""
    roomiest = _roomiest(state)
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for vertex in span(first, stop):
            part, size = state.parts[vertex], level.sizes[vertex]
            found[vertex] = (part != NOBODY) & (state.buckets[vertex] <= lasts[part]) & (size > 0) & (size <= roomiest)


@kernel(allocates=False)
def _judge(level: Level, state: _State, stands: np.ndarray, jobs: np.ndarray, thread: int) -> None:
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
            stands[vertex] = bid != 0 and gain >= 0


@kernel(allocates=False)
def _move(
    level: Level,
    state: _State,
    movers: np.ndarray,
    targets: np.ndarray,
    changes: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for place in span(first, stop):
            vertex = movers[place]
            changes[thread, state.parts[vertex]] -= level.sizes[vertex]
            changes[thread, targets[place]] += level.sizes[vertex]
            state.parts[vertex], state.due[vertex] = targets[place], True
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                # Threads that only read a cache line can all keep it.
                if not state.due[np.uint32(level.targets[arc])]:
                    state.due[np.uint32(level.targets[arc])] = True
