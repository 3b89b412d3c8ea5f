"""Cutting a small graph in two: grow one side from a random vertex, then improve it (Fiduccia and Mattheyses, 1982).

Growing is a pass like the others: side 1 starts with everything, so it has to give until it is within its limit.
"""

from typing import NamedTuple

import numpy as np

from edgemark.engines.matching.heap import ENTRY, pop, push
from edgemark.engines.matching.levels import Level
from edgemark.graph.csr import VERTEX
from edgemark.parallel.hashing import random_bits
from edgemark.parallel.kernels import inlined, kernel, span

_TRIES, _PASSES = 4, 4
# A pass ends this many moves after its best point.
_PATIENCE = 25


class _Cut(NamedTuple):
    # For each vertex: its side, what changing sides would gain, the weight of its edges, and the last pass to move it.
    sides: np.ndarray
    gains: np.ndarray
    degrees: np.ndarray
    locks: np.ndarray
    # For each side: the sum of its sizes, the most that this may be, its heap, and that heap's size.
    loads: np.ndarray
    limits: np.ndarray
    heaps: np.ndarray
    queued: np.ndarray


def bisect(level: Level, limits: np.ndarray, seed: int) -> np.ndarray:
    """A side, 0 or 1, for each vertex: of several tries, the one that is least over `limits`, and then cuts least."""
    vertices = len(level.sizes)
    best, sides, moves, locks = np.zeros((4, vertices), VERTEX)
    (gains, degrees), (loads, queued) = np.zeros((2, vertices)), np.zeros((2, 2), np.int64)
    heaps = np.empty((2, vertices + len(level.targets) + 2), ENTRY)
    _bisect(level, _Cut(sides, gains, degrees, locks, loads, limits, heaps, queued), seed, moves, best)
    return best


@kernel(_nrt=False)
def _bisect(level: Level, cut: _Cut, seed: int, moves: np.ndarray, best: np.ndarray) -> None:
    sides, gains, degrees, locks, loads, limits, heaps, queued = cut
    vertices, lock, record = len(sides), 0, (np.inf, np.inf)
    for vertex in range(vertices):
        loads[1] += level.sizes[vertex]
        for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
            degrees[vertex] += level.weights[arc]
    for attempt in range(_TRIES):
        for vertex in range(vertices):
            sides[vertex], gains[vertex] = 1, -degrees[vertex]
        loads[0], loads[1] = 0, loads[0] + loads[1]
        standing = (float(max(loads[1] - limits[1], 0)), 0.0)
        for _ in range(_PASSES):
            lock += 1
            queued[0] = queued[1] = 0
            for vertex in range(vertices):
                if gains[vertex] > -degrees[vertex]:
                    queued[sides[vertex]] = push(heaps[sides[vertex]], queued[sides[vertex]], gains[vertex], vertex)
            # A side that has to give and has no boundary left gives its vertices in turn, from a random one.
            anywhere = int(np.int64(random_bits(seed, attempt) % np.uint64(vertices)))
            weight, made, kept, looked = standing[1], 0, 0, 0
            while made - kept < _PATIENCE:
                side = _giving_side(cut, lock)
                if side < 0:
                    break
                vertex = heaps[side][1].vertex if queued[side] else anywhere
                while looked < vertices and (sides[vertex] != side or locks[vertex] == lock):
                    vertex = anywhere = (anywhere + 1) % vertices
                    looked += 1
                if sides[vertex] != side or locks[vertex] == lock:
                    break
                weight, locks[vertex], moves[made], made = weight - gains[vertex], lock, vertex, made + 1
                _flip(level, cut, vertex, lock)
                now = (float(max(loads[0] - limits[0], loads[1] - limits[1], 0)), weight)
                if now < standing:
                    standing, kept = now, made
            for undone in range(kept, made):
                _flip(level, cut, moves[undone], 0)
            if not kept:
                break
        if standing < record:
            record = standing
            for vertex in range(vertices):
                best[vertex] = sides[vertex]


@inlined
def _giving_side(cut: _Cut, lock: int) -> int:
    """The side that is over its limit, or else has the better move. It is -1 if neither has any."""
    for side in range(2):
        heap = cut.heaps[side]
        while cut.queued[side] and (cut.locks[heap[1].vertex] == lock or heap[1].gain != cut.gains[heap[1].vertex]):
            cut.queued[side] = pop(heap, cut.queued[side])
    if cut.loads[0] > cut.limits[0] or cut.loads[1] > cut.limits[1]:
        return int(cut.loads[1] > cut.limits[1])
    if cut.queued[0] and cut.queued[1]:
        return int(cut.heaps[1][1].gain > cut.heaps[0][1].gain)
    return 0 if cut.queued[0] else 1 if cut.queued[1] else -1


@inlined
def _flip(level: Level, cut: _Cut, vertex: int, lock: int) -> None:
    """Move a vertex across. Unless `lock` is zero, queue its neighbours that this pass has not moved."""
    side = cut.sides[vertex]
    cut.sides[vertex], cut.gains[vertex] = 1 - side, -cut.gains[vertex]
    cut.loads[side] -= level.sizes[vertex]
    cut.loads[1 - side] += level.sizes[vertex]
    for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
        other = np.uint32(level.targets[arc])
        theirs = cut.sides[other]
        cut.gains[other] += 2 * level.weights[arc] if theirs == side else -2 * level.weights[arc]
        if lock and cut.locks[other] != lock:
            cut.queued[theirs] = push(cut.heaps[theirs], cut.queued[theirs], cut.gains[other], other)
