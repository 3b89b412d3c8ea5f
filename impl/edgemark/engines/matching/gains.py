"""A partition on threads and ranks, which knows for each vertex what moving it would gain.

A vertex is weighed again only once a neighbour has moved, so the interior costs nothing.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgemark.engines.matching.choice import NOBODY, UNDECIDED
from edgemark.engines.matching.levels import Level, over_rows, weight_of
from edgemark.engines.matching.packing import loads_of
from edgemark.engines.matching.shares import Share
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.intrinsics import select
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import LINE, ThreadPool, claim

_BUCKETS = 256


class State(NamedTuple):
    # For each slot: its part, whether a neighbour has moved since it was weighed, and its bid. That is zero, or its
    # priority in the high half and the part that it bids for in the low.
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


class Gains:
    """Collective, as are its methods. `near` is true at least on the boundary."""

    def __init__(
        self, share: Share, parts: np.ndarray, near: np.ndarray, limits: np.ndarray, tolerance: float, pool: ThreadPool
    ) -> None:
        self.level, self.slots, self.comm, self.pool, self.outer = share.level, share.slots, share.comm, pool, 0
        vertices, count = len(parts), len(limits)
        self.state = State(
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
        self.offered(np.empty(0, VERTEX), 0)
        return int(self.comm.allreduce(np.array([self.outer]))[0])

    def offered(self, rows: np.ndarray, count: int) -> np.ndarray:
        """Weigh the vertices of the parts that have one of `count` rows, and sum their sizes in each bucket."""
        offered = np.zeros((self.pool.threads, count, _BUCKETS), np.int64)
        self.outer += sum(over_rows(self.pool, self.level, partial(_weigh, self.level, self.state, rows, offered)))
        return np.asarray(offered.sum(axis=0))

    def move(self, movers: np.ndarray, targets: np.ndarray) -> None:
        """A mover whose target is NOBODY stays."""
        state, changes = self.state, np.zeros_like(self.state.scratch[:, 0])
        over_rows(self.pool, self.level, partial(_move, self.level, state, movers, targets, changes), len(movers))
        state.loads[:] += self.comm.allreduce(changes.sum(axis=0)[: len(state.loads)])
        self.slots.to_ghosts(state.parts)
        self.slots.raise_at_owners(state.due)


@kernel(allocates=False)
def _weigh(level: Level, state: State, rows: np.ndarray, offered: np.ndarray, jobs: np.ndarray, thread: int) -> int:
    """Bring the vertices that are due up to date, and return by how much their cut edges have grown.

    Where `rows` gives each part that overflows a row of `offered`, it takes only theirs, and sums them by bucket.
    """
    growth, roomiest = 0, most_room(state)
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
def _weigh_one(level: Level, state: State, vertex: np.uint64, pulls: np.ndarray, met: np.ndarray) -> int:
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
def most_room(state: State) -> int:
    room = 0
    for part in range(len(state.loads)):
        room = max(room, state.limits[part] - state.loads[part])
    return room


@kernel(allocates=False)
def _move(
    level: Level,
    state: State,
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
            if targets[place] == NOBODY:
                continue
            changes[thread, state.parts[vertex]] -= level.sizes[vertex]
            changes[thread, targets[place]] += level.sizes[vertex]
            state.parts[vertex], state.due[vertex] = targets[place], True
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                # Threads that only read a cache line can all keep it.
                if not state.due[np.uint32(level.targets[arc])]:
                    state.due[np.uint32(level.targets[arc])] = True
