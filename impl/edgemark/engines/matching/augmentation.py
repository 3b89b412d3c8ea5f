"""The 2/3 - epsilon method (Pettie and Sanders, 2004): apply the best short augmentation at random vertices.

An augmentation centred at a vertex adds at most one edge there and one at its mate, and drops the matched edges that
they touch. A matching that no such augmentation improves weighs at least two thirds of the optimum.
"""

from typing import Any

import numpy as np

from edgemark.engines.matching.choice import NOBODY, Block
from edgemark.parallel.jit.hashing import permutation
from edgemark.parallel.jit.kernels import inlined, kernel, span

# A gain below this share of the weight that is added may be rounding, and could send the sweeps in circles.
_ROUNDING = 1e-14


def augment(block: Block, mates: np.ndarray, sweeps: int | None = None) -> int:
    """Improve `mates` in place until nothing gains, or for at most `sweeps`. Return how many were made."""
    vertices, arcs = len(mates), (block.offsets, block.targets, block.keys.view(np.float64))
    held = _matched_weights(*arcs, mates, np.zeros(vertices))
    order, due, closing = permutation(vertices, block.seed), np.ones(vertices, bool), np.zeros(vertices, np.int64)
    made = 0
    while due.any() and made != sweeps:
        _sweep(arcs, order, mates, held, due, closing)
        made += 1
    return made


@kernel
def _matched_weights(
    offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, mates: np.ndarray, held: np.ndarray
) -> np.ndarray:
    for vertex in range(len(mates)):
        for arc in span(offsets[vertex], offsets[vertex + 1]):
            if targets[arc] == mates[vertex]:
                held[vertex] = weights[arc]
                break
    return held


@kernel(allocates=False)
def _two_best_arms(
    offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, held: np.ndarray, vertex: int, mate: int
) -> tuple[int, float, int, float]:
    """The two arcs that gain most over the matched edge at their target, each with that gain. No arc gains zero."""
    best, most, second, next_most = NOBODY, 0.0, NOBODY, 0.0
    for arc in range(offsets[vertex], offsets[vertex + 1]):
        if weights[arc] > next_most and targets[arc] != mate:
            gain = weights[arc] - held[targets[arc]]
            if gain > most:
                best, most, second, next_most = arc, gain, best, most
            elif gain > next_most:
                second, next_most = arc, gain
    return best, most, second, next_most


@inlined
def _wake(offsets: np.ndarray, targets: np.ndarray, due: np.ndarray, vertex: int) -> None:
    due[vertex] = True
    for arc in span(offsets[vertex], offsets[vertex + 1]):
        due[targets[arc]] = True


@kernel(allocates=False)
def _sweep(
    arcs: Any, order: np.ndarray, mates: np.ndarray, held: np.ndarray, due: np.ndarray, closing: np.ndarray
) -> None:
    """`held` is the weight of each vertex's matched edge. A vertex is `due` if it or a neighbour has changed."""
    offsets, targets, weights = arcs
    for centre in order:
        if not due[centre]:
            continue
        mate = np.int64(mates[centre])
        due[centre] = False
        near, gain, spare, spare_gain = _two_best_arms(offsets, targets, weights, held, centre, mate)
        far = NOBODY
        if mate != NOBODY:
            due[mate] = False
            far, far_gain, far_spare, far_spare_gain = _two_best_arms(offsets, targets, weights, held, mate, centre)
            best_near, best_far = gain, far_gain
            if near != NOBODY and far != NOBODY and targets[near] == targets[far]:
                if spare_gain + far_gain > gain + far_spare_gain:
                    near, gain = spare, spare_gain
                else:
                    far, far_gain = far_spare, far_spare_gain
            gain += far_gain
            # A 4-cycle drops one edge at the far side, not two. closing[v] may be left from another centre.
            # It gains no more than the weight of either arc, plus the best arm on the other side.
            start, stop, to_beat = offsets[centre], offsets[centre + 1], max(gain, held[centre])
            for arc in range(start, stop):
                if weights[arc] + best_far > to_beat:
                    closing[targets[arc]] = arc
            for arc in range(offsets[mate], offsets[mate + 1]):
                across = mates[targets[arc]] if weights[arc] + best_near > to_beat else NOBODY
                if across != NOBODY and across != mate and start <= closing[across] < stop:
                    other = closing[across]
                    cycle = weights[arc] + weights[other] - held[across]
                    if cycle > gain and targets[other] == across and min(weights[arc], weights[other]) > 0:
                        near, far, gain = other, arc, cycle
        added = (weights[near] if near != NOBODY else 0.0) + (weights[far] if far != NOBODY else 0.0)
        # Between two infinite edges the difference is NaN, which is no gain.
        if not gain - held[centre] > _ROUNDING * added:
            continue
        for vertex, arc in ((centre, near), (mate, far)):
            if arc != NOBODY:
                target = np.int64(targets[arc])
                for end, other in ((vertex, target), (target, vertex)):
                    left = mates[end]
                    if left != NOBODY:
                        mates[left], held[left] = NOBODY, 0.0
                        _wake(offsets, targets, due, left)
                    mates[end], held[end] = other, weights[arc]
                    _wake(offsets, targets, due, end)
