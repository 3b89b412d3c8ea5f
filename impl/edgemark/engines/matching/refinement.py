"""Improving a partition by many small searches, each from one boundary vertex (Sanders and Schulz, 2011).

A search moves vertices in order of gain, through losses too, and then goes back to the best point that it reached
(Fiduccia and Mattheyses, 1982). The best moves often lead into parts that are full. So parts may overflow
for a round, and are then rebalanced (after Maas, Gottesbüren and Seemaier, ALENEX 2024).
"""

import numpy as np

from edgemark.engines.matching.choice import NOBODY
from edgemark.engines.matching.heap import ENTRY, pop, push
from edgemark.engines.matching.levels import Level, cut_of, weight_of
from edgemark.engines.matching.links import Linked, best_move, connect, linked, move, state_of
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import kernel, span

_ROUNDS = 3
# A search ends so many moves after its best point, or after the arcs of as many vertices of the mean degree. A short
# boundary is cheap to search and has long plateaus, so patience rises with the vertices for each one on it.
_LEAST_PATIENCE, _MOST_PATIENCE, _PATIENCE_PER_VERTEX = 12, 200, 3
# In a round, moves that gain nothing may visit as many arcs as the graph has, and this many more. Choosing moves may
# read this many times as many links. Past either, as on a clique, only moves that gain are made.
_WASTED_ARCS, _READINGS = 20_000, 16
# A part may lie below its limit by this many times the mean of all parts.
_SHORTFALL = 4
# How far parts may overflow in each such round. One that gains less than this share of the cut is the last.
_OVERFLOWS_AT_HUBS, _OVERFLOWS, _WORTH_ANOTHER = (0.3, 0.2), (0.1, 0.05, 0.05), 0.005
# Without hubs, full parts block each other only where they are small: this share of the vertices is on the boundary.
_CROWDED = 0.15
# The parts that a large vertex asks for room.
_ASKED = 256


def search(level: Level, parts: np.ndarray, near: np.ndarray, limits: np.ndarray, hubs: bool = False) -> np.ndarray:
    """Bring `parts` within their `limits` and lower the cut, in place.

    `near` is true at least on the boundary, and so is the result on the new one.
    """
    refiner = _Refiner(level, parts, near, limits)
    refiner.rebalance()
    crowded = len(limits) > 2 and np.count_nonzero(refiner.boundary) > _CROWDED * len(near)
    cut = cut_of(level, parts) if hubs or crowded else 0
    for overflow in (_OVERFLOWS_AT_HUBS if hubs else _OVERFLOWS) if cut else ():
        before, old_cut = parts.copy(), cut
        refiner.overflow_round(overflow)
        cut = cut_of(level, parts)
        if cut > old_cut or refiner.overflows():
            parts[:], near = before, refiner.touched()
            del refiner  # Before the next is made.
            refiner = _Refiner(level, parts, near, limits)
            break
        if cut > (1 - _WORTH_ANOTHER) * old_cut:
            break
    patience = _PATIENCE_PER_VERTEX * len(near) // max(int(refiner.boundary.sum()), 1)
    refiner.search(_ROUNDS, min(max(patience, _LEAST_PATIENCE), _MOST_PATIENCE), refiner.floors)
    return refiner.touched()


class _Refiner:
    def __init__(self, level: Level, parts: np.ndarray, near: np.ndarray, limits: np.ndarray) -> None:
        self.level, self.limits, self.partition, self.searches = level, limits, linked(level, parts, limits.copy()), 0
        self.boundary = _boundary(level, self.partition, near, np.zeros(len(near), bool))
        self.heap = np.empty(len(parts) + len(level.targets) + 2, ENTRY)
        self.moves = np.empty((len(parts), 2), VERTEX)
        # Draining one part would fill all the others, and leave no room for any move.
        slack = (limits.sum() - self.partition.loads.sum()) // len(limits)
        self.floors = np.maximum(limits - _SHORTFALL * max(slack, 1), 1)

    def touched(self) -> np.ndarray:
        return np.asarray(self.partition.places[: len(self.level.sizes)] > 0)

    def overflows(self) -> bool:
        return bool((self.partition.loads > self.limits).any())

    def rebalance(self) -> None:
        _rebalance(self.level, self.partition, self.heap)

    def overflow_round(self, overflow: float) -> None:
        self.partition.limits[:] = self.limits * (1 + overflow)
        self.search(1, 1, np.ones_like(self.floors))
        self.partition.limits[:] = self.limits
        self.rebalance()
        self.boundary = self.partition.states["links"][self.partition.places[: len(self.boundary)]] > 0
        self.search(1, 1, self.floors)

    def search(self, rounds: int, patience: int, floors: np.ndarray) -> None:
        due = self.boundary
        for _ in range(rounds):
            starts, due = np.flatnonzero(due[: len(self.boundary)]), np.zeros(len(self.partition.parts), bool)
            self.searches = _search(
                self.level, self.partition, floors, starts, due, self.searches, self.heap, self.moves, patience
            )


@kernel
def _boundary(level: Level, partition: Linked, near: np.ndarray, found: np.ndarray) -> np.ndarray:
    for vertex in range(len(near)):
        if near[vertex]:
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                found[vertex] |= partition.parts[np.uint32(level.targets[arc])] != partition.parts[vertex]
            if found[vertex]:
                connect(level, partition, vertex)
    return found


@kernel(allocates=False)
def _rebalance(level: Level, partition: Linked, heap: np.ndarray) -> None:
    """Take vertices out of parts that are over their limit, those first that lose least for their size.

    They go to a neighbouring part, or else to any with room.
    """
    parts, loads, limits, places, _, _ = partition
    queued = spare = over = 0
    for part in range(len(loads)):
        over += loads[part] > limits[part]
    for vertex in range(len(level.sizes) if over else 0):
        if parts[vertex] != NOBODY and loads[parts[vertex]] > limits[parts[vertex]] and level.sizes[vertex]:
            gain = best_move(level, partition, vertex)[1]
            if not places[vertex]:
                for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                    gain -= weight_of(level, arc)
            queued = push(heap, queued, gain / level.sizes[vertex], vertex)
    while queued:
        promised, vertex, size = heap[1].gain, heap[1].vertex, level.sizes[heap[1].vertex]
        queued = pop(heap, queued)
        if loads[parts[vertex]] <= limits[parts[vertex]] or not size:
            continue
        if not places[vertex]:
            connect(level, partition, vertex)
        target, gain = best_move(level, partition, vertex)
        if gain / size < promised:
            queued = push(heap, queued, gain / size, vertex)
            continue
        if target == NOBODY:
            for _ in range(min(len(loads), _ASKED) if size > 1 else len(loads)):
                if loads[spare] + size <= limits[spare]:
                    target = spare
                    break
                spare = (spare + 1) % len(loads)
        if target != NOBODY:
            source = parts[vertex]
            move(level, partition, vertex, target, heap, 0, np.inf)
            for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
                other = np.int64(level.targets[arc])
                if (
                    other < len(level.sizes)
                    and parts[other] == source
                    and level.sizes[other]
                    and queued < len(heap) - 2
                ):
                    queued = push(heap, queued, best_move(level, partition, other)[1] / level.sizes[other], other)


@kernel(allocates=False)
def _search(
    level: Level,
    partition: Linked,
    floors: np.ndarray,
    starts: np.ndarray,
    due: np.ndarray,
    search: int,
    heap: np.ndarray,
    moves: np.ndarray,
    patience: int,
) -> int:
    """Search from each of `starts` that no search has moved since. Mark the neighbours of kept moves as `due`.

    Searches are numbered on from `search`, and the last number is returned.
    """
    offsets, parts = level.offsets, partition.parts
    earlier, budget = search, patience * len(level.targets) // len(level.sizes)
    waste = len(level.targets) + _WASTED_ARCS
    unread = _READINGS * waste
    for start in starts:
        if state_of(partition, start).search > earlier:
            continue
        target, gain = best_move(level, partition, start)
        if target == NOBODY or gain < -state_of(partition, start).inner / 2 or (gain <= 0 and min(waste, unread) <= 0):
            continue
        search += 1
        # `ahead` is the gain, and `spent` the arcs visited, since the best point. `deepest` bounds the loss.
        queued, deepest = push(heap, 0, gain, start), -state_of(partition, start).inner
        made, kept, spent, ahead = 0, 0, 0, 0.0
        while queued and made - kept < patience and (unread > 0 or not made):
            promised, vertex = heap[1].gain, heap[1].vertex
            queued = pop(heap, queued)
            source, degree = parts[vertex], offsets[vertex + 1] - offsets[vertex]
            if (
                state_of(partition, vertex).search == search
                or partition.loads[source] - level.sizes[vertex] < floors[source]
            ):
                continue
            over_budget = spent + degree > budget or waste <= 0
            if over_budget and ahead + promised <= 0:
                continue
            target, gain = best_move(level, partition, vertex)
            unread -= state_of(partition, vertex).links
            if target == NOBODY or ahead + gain < deepest or (ahead + gain <= 0 and over_budget):
                continue
            if gain < promised:
                queued = push(heap, queued, gain, vertex)
                continue
            state_of(partition, vertex).search, moves[made, 0], moves[made, 1] = search, vertex, source
            made, ahead, waste = made + 1, ahead + gain, waste - degree * (ahead + gain <= 0)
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
