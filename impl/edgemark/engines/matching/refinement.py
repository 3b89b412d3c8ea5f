"""Improving a partition by many small searches, each from one boundary vertex (Sanders and Schulz, 2011).

A search moves vertices in order of gain, through losses too, and then goes back to the best point that it reached
(Fiduccia and Mattheyses, 1982).
"""

import numpy as np

from edgemark.engines.matching.choice import NOBODY
from edgemark.engines.matching.heap import ENTRY, pop, push
from edgemark.engines.matching.levels import Level
from edgemark.engines.matching.links import Linked, best_move, connect, linked, move
from edgemark.graph.csr import VERTEX
from edgemark.parallel.kernels import kernel, span

_ROUNDS = 3
# A search ends this many moves after its best point, or after the arcs of as many vertices of the mean degree.
_PATIENCE = 12
# A part may lie below its limit by this many times the mean of all parts.
_SHORTFALL = 4


def refine(level: Level, parts: np.ndarray, near: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Bring `parts` within their `limits` and lower the cut, in place.

    `near` is true at least on the boundary, and so is the result on the new one.
    """
    partition = linked(level, parts, limits)
    due = _boundary(level, partition, near, np.zeros(len(parts), bool))
    heap, moves = np.empty(len(parts) + len(level.targets) + 2, ENTRY), np.empty((len(parts), 2), VERTEX)
    if (partition.loads > limits).any():
        _shed(level, partition, heap)
    # Draining one part would fill all the others, and leave no room for any move.
    slack = (limits.sum() - partition.loads.sum()) // len(limits)
    floors = np.maximum(limits - _SHORTFALL * max(slack, 1), 1)
    searches = 0
    for _ in range(_ROUNDS):
        starts, due = np.flatnonzero(due), np.zeros(len(parts), bool)
        searches = _search(level, partition, floors, starts, due, searches, heap, moves)
    return partition.states["first"] > 0


@kernel
def _boundary(level: Level, partition: Linked, near: np.ndarray, found: np.ndarray) -> np.ndarray:
    for vertex in range(len(near)):
        if near[vertex]:
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                found[vertex] |= partition.parts[np.uint32(level.targets[arc])] != partition.parts[vertex]
            if found[vertex]:
                connect(level, partition, vertex)
    return found


@kernel(_nrt=False)
def _shed(level: Level, partition: Linked, heap: np.ndarray) -> None:
    """Take the cheapest vertices out of parts that are over their limit: to a neighbour, or else to the emptiest."""
    parts, loads, limits, states, _ = partition
    queued = 0
    for vertex in range(len(parts)):
        if loads[parts[vertex]] > limits[parts[vertex]]:
            queued = push(heap, queued, np.inf if states[vertex].first else -np.inf, vertex)
    while queued:
        promised, vertex = heap[1].gain, heap[1].vertex
        queued = pop(heap, queued)
        if loads[parts[vertex]] <= limits[parts[vertex]]:
            continue
        if not states[vertex].first:
            connect(level, partition, vertex)
        target, gain = best_move(level, partition, vertex)
        if gain < promised:
            queued = push(heap, queued, gain, vertex)
            continue
        if target == NOBODY:
            most = level.sizes[vertex] - 1
            for part in range(len(loads)):
                if limits[part] - loads[part] > most:
                    target, most = part, limits[part] - loads[part]
        if target != NOBODY:
            queued = move(level, partition, vertex, target, heap, queued, -np.inf)


@kernel(_nrt=False)
def _search(
    level: Level,
    partition: Linked,
    floors: np.ndarray,
    starts: np.ndarray,
    due: np.ndarray,
    search: int,
    heap: np.ndarray,
    moves: np.ndarray,
) -> int:
    """Search from each of `starts` that no search has moved since. Mark the neighbours of kept moves as `due`.

    Searches are numbered on from `search`, and the last number is returned.
    """
    offsets, parts, states = level.offsets, partition.parts, partition.states
    earlier, budget = search, _PATIENCE * len(level.targets) // len(parts)
    for start in starts:
        if states[start].search > earlier:
            continue
        target, gain = best_move(level, partition, start)
        if target == NOBODY or gain < -states[start].inner / 2:
            continue
        search += 1
        # `ahead` is the gain, and `spent` the arcs visited, since the best point. `deepest` bounds the loss.
        queued, deepest = push(heap, 0, gain, start), -states[start].inner
        made, kept, spent, ahead = 0, 0, 0, 0.0
        while queued and made - kept < _PATIENCE:
            promised, vertex = heap[1].gain, heap[1].vertex
            queued = pop(heap, queued)
            source, degree = parts[vertex], offsets[vertex + 1] - offsets[vertex]
            if states[vertex].search == search or partition.loads[source] - level.sizes[vertex] < floors[source]:
                continue
            target, gain = best_move(level, partition, vertex)
            if target == NOBODY or ahead + gain < deepest or (ahead + gain <= 0 and spent + degree > budget):
                continue
            if gain < promised:
                queued = push(heap, queued, gain, vertex)
                continue
            states[vertex].search, moves[made, 0], moves[made, 1] = search, vertex, source
            made, ahead = made + 1, ahead + gain
            spent = 0 if ahead > 0 else spent + degree
            if ahead >= 0:
                kept, ahead = made, 0.0
            queued = move(level, partition, vertex, target, heap, queued, deepest - ahead)
        for undone in range(made - 1, kept - 1, -1):
            move(level, partition, moves[undone, 0], moves[undone, 1], heap, 0, np.inf)
        for index in range(kept):
            for arc in span(offsets[moves[index, 0]], offsets[moves[index, 0] + 1]):
                due[np.uint32(level.targets[arc])] = True
    return search
