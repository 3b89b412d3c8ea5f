"""Cutting a small graph in two, and each side again.

One side grows from a random vertex, and is then improved (Fiduccia and Mattheyses, 1982).
Growing is a pass like the others: side 1 starts with everything, so it has to give until it is within its limit.
"""

from typing import NamedTuple

import numpy as np

from edgemark.engines.matching.heap import ENTRY, pop, push
from edgemark.engines.matching.levels import Level
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.kernels import inlined, kernel, span

_PASSES = 4
# A pass ends this many moves after its best point, or a quarter of the vertices.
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


def split(level: Level, count: int, limit: int, tries: int, seed: int, once: bool = False) -> np.ndarray:
    """Each vertex's part among `count` of at most `limit`, by recursive bisection.

    With `once` there is only the first bisection, and a vertex gets the first part of its side.
    """
    vertices, arcs = len(level.sizes), len(level.targets)
    parts, best, sides, moves, locks, places = np.zeros((6, vertices), VERTEX)
    (gains, degrees), (loads, limits, queued) = np.zeros((2, vertices)), np.zeros((3, 2), np.int64)
    cut = _Cut(sides, gains, degrees, locks, loads, limits, np.empty((2, vertices + arcs + 2), ENTRY), queued)
    room = Level(np.zeros(vertices + 1, np.int64), np.empty(arcs, VERTEX), np.empty(arcs), np.empty(vertices, np.int64))
    members, waiting = np.arange(vertices, dtype=VERTEX), np.zeros((count.bit_length() + 2, 3), np.int64)
    waiting[0] = 0, vertices, count
    _split(level, room, cut, waiting, limit, tries, seed, once, members, places, moves, best, parts)
    return parts


@inlined
def side_limit(total: int, share: int, count: int, limit: int) -> int:
    """The most for a side that has `share` of the `count` parts. Each bisection to come gets as much of the slack."""
    slack = max(count * limit / max(total, 1), 1.0) ** (1 / np.ceil(np.log2(count)))
    return int(np.ceil(total * share / count * slack))


@kernel(allocates=False)
def _split(
    level: Level,
    room: Level,
    cut: _Cut,
    waiting: np.ndarray,
    limit: int,
    tries: int,
    seed: int,
    once: bool,
    members: np.ndarray,
    places: np.ndarray,
    moves: np.ndarray,
    best: np.ndarray,
    parts: np.ndarray,
) -> None:
    """A row of `waiting` is a range of `members` that are still in one part, and how many parts they are to make.

    `room` takes the graph of one such part, and `places`, `moves` and `best` are scratch for its vertices.
    """
    depth = 1
    while depth:
        depth -= 1
        low, high, count = waiting[depth, 0], waiting[depth, 1], waiting[depth, 2]
        vertices, half = high - low, count // 2
        if vertices == 0 or count == 1:
            continue
        total = _copy_part(level, members[low:high], parts, places, room)
        for side in range(2):
            # Large vertices need some room to move at all.
            cut.limits[side] = side_limit(total, count - half if side else half, count, limit)
            cut.limits[side] += (total - vertices) // (2 * vertices) if total > vertices else 0
        _bisect(room, cut, vertices, tries, seed + low, moves, best)
        middle = low
        for place in range(vertices):
            vertex = members[low + place]
            if best[place]:
                parts[vertex] += half
            else:
                members[low + place], members[middle] = members[middle], vertex
                middle += 1
        if not once:
            waiting[depth, 1], waiting[depth, 2] = middle, half
            waiting[depth + 1, 0], waiting[depth + 1, 1], waiting[depth + 1, 2] = middle, high, count - half
            depth += 2


@inlined
def _copy_part(level: Level, members: np.ndarray, parts: np.ndarray, places: np.ndarray, room: Level) -> int:
    """Write the graph of one part's `members` to the start of `room`, and return its size."""
    for place in range(len(members)):
        places[members[place]] = place
    end = total = 0
    for place in range(len(members)):
        vertex = members[place]
        for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
            target = np.uint32(level.targets[arc])
            if parts[target] == parts[vertex]:
                room.targets[end], room.weights[end] = places[target], level.weights[arc]
                end += 1
        room.offsets[place + 1], room.sizes[place] = end, level.sizes[vertex]
        total += level.sizes[vertex]
    return total


@inlined
def _bisect(level: Level, cut: _Cut, vertices: int, tries: int, seed: int, moves: np.ndarray, best: np.ndarray) -> None:
    """Leave in `best` the sides of the try that is least over the limits, and then cuts least."""
    sides, gains, degrees, locks, loads, limits, heaps, queued = cut
    lock, record = 0, (np.inf, np.inf)
    loads[0] = loads[1] = 0
    for vertex in range(vertices):
        degrees[vertex] = locks[vertex] = 0
        loads[1] += level.sizes[vertex]
        for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
            degrees[vertex] += level.weights[arc]
    for attempt in range(tries):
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
            while made - kept < min(_PATIENCE, 1 + vertices // 4) or loads[1] > limits[1]:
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
