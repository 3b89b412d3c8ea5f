"""Leiden's moves: each vertex joins the neighbouring community that adds most to modularity.

A pass is a number of rounds, each over a range of vertices that is cut into pieces. A piece is worked through in order,
and sees the others as they were when the round began. Pieces depend on the graph alone, so no count of ranks or threads
changes the answer.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edgemark.engines.structure.share import Share
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.partition import balanced_bounds
from edgemark.parallel.pool import claim

# A round has a 16th of the vertices, so that few neighbours move at once, in pieces of about so many arcs.
_ROUNDS, _PIECE, _MOST_PIECES = 16, 2**13, 64
_MOST_PASSES, _SETTLED = 20, 1e-3
NO_BOUNDS = np.empty(0, VERTEX)


class Level(NamedTuple):
    """A graph without its loops, which count only in the volumes. `weights` may be empty."""

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    volumes: np.ndarray


class Scratch(NamedTuple):
    """A thread's own. For each community, the weight to it and the volume that it has gained: both 0 between uses."""

    links: np.ndarray
    gained: np.ndarray
    linked: np.ndarray


class _State(NamedTuple):
    # As the round began, and as each vertex's own piece has it since.
    labels: np.ndarray
    chosen: np.ndarray
    totals: np.ndarray
    # Whether a vertex is to be looked at in this pass, and in the next.
    due: np.ndarray
    later: np.ndarray
    # For refining: the communities that no move may leave.
    bounds: np.ndarray
    # What a unit of volume times another takes from the weight between them.
    cost: float


def moved(
    share: Share, scratch: list[Scratch], level: Level, labels: np.ndarray, cost: float, bounds: np.ndarray = NO_BOUNDS
) -> np.ndarray:
    """Collective. The labels once few vertices move any more.

    With `bounds` it refines, in one pass: a vertex that is still alone joins a neighbour within its bound. So each
    community that results is connected.
    """
    comm, vertices = share.comm, len(labels)
    totals, due = np.bincount(labels, level.volumes, vertices), np.ones((2, vertices), np.uint8)
    state = _State(labels.copy(), labels.copy(), totals, due[0], due[1], bounds, cost)
    pieces = min(len(level.targets) // (_ROUNDS * _PIECE), _MOST_PIECES)
    cuts = balanced_bounds(level.offsets, _ROUNDS * pieces if pieces > 1 else 1)
    rounds = [cuts[a : b + 1] for a, b in pairwise(range(0, len(cuts), pieces if pieces > 1 else 1))]
    for _ in range(1 if len(bounds) else _MOST_PASSES):
        moves, state.later[:] = 0, 0
        for whole in rounds:
            start, stop = (len(whole[1:]) * rank // comm.size for rank in (comm.rank, comm.rank + 1))
            own, first, last = whole[start : stop + 1], int(whole[0]), int(whole[-1])

            def work(jobs: np.ndarray, thread: int) -> None:
                _choose(level, state, scratch[thread], own, first, last, jobs, thread)  # noqa: B023

            share.pool.loop(work, stop - start, 1, share.pool.threads if stop - start > 1 else 1)
            if comm.size > 1:
                state.chosen[first:last] = comm.allgatherv(state.chosen[own[0] : own[-1]])
            moves += _commit(level, state, first, last)
        if moves <= _SETTLED * vertices:
            break
        state.due[:] = comm.allreduce(state.later.astype(np.int32)) > 0 if comm.size > 1 else state.later
    return state.labels


@inlined
def link(level: Level, scratch: Scratch, arc: np.uint64, label: np.uint32, count: np.uint64) -> np.uint64:
    """Add an arc's weight to the link with `label`, and return how many are now linked."""
    before, weight = scratch.links[label], level.weights[arc] if len(level.weights) else 1.0
    scratch.linked[count], scratch.links[label] = label, before + weight
    return count + np.uint64((before == 0) & (weight > 0))


@kernel(allocates=False)
def _choose(
    level: Level,
    state: _State,
    scratch: Scratch,
    cuts: np.ndarray,
    first: int,
    last: int,
    jobs: np.ndarray,
    thread: int,
) -> None:
    """For the pieces between `cuts`, in the round from `first` to `last`."""
    refining = len(state.bounds) > 0
    piece, end = claim(jobs, thread)
    while piece < end:
        start, stop = cuts[piece], cuts[piece + 1]
        for vertex in span(start, stop):
            if not state.due[vertex]:
                continue
            count, own, volume = np.uint64(0), np.uint32(state.chosen[vertex]), level.volumes[vertex]

            for arc in span(level.offsets[vertex], level.offsets[vertex + np.uint64(1)]):
                other = np.uint32(level.targets[arc])
                if not refining or state.bounds[other] == state.bounds[vertex]:
                    labels = state.chosen if np.uint64(other - start) < np.uint64(stop - start) else state.labels
                    count = link(level, scratch, arc, np.uint32(labels[other]), count)
            best, cost = own, state.cost * volume
            most = scratch.links[own] - cost * (state.totals[own] + scratch.gained[own] - volume)
            for turn in span(0, count):
                label = np.uint32(scratch.linked[turn])
                gain = scratch.links[label] - cost * (state.totals[label] + scratch.gained[label])
                scratch.links[label] = 0
                # The vertex of that name may be leaving, unseen, and its part would then fall apart.
                unsure = refining and first <= label < last and not start <= label < stop
                if gain > most and not unsure:
                    best, most = label, gain
            if best != own:
                state.chosen[vertex] = best
                scratch.gained[own] -= volume
                scratch.gained[best] += volume
                if not refining:
                    for arc in span(level.offsets[vertex], level.offsets[vertex + np.uint64(1)]):
                        state.later[np.uint32(level.targets[arc])] = 1
                elif start <= best < stop:
                    state.due[best] = 0
        for vertex in span(start, stop):
            scratch.gained[np.uint32(state.labels[vertex])] = scratch.gained[np.uint32(state.chosen[vertex])] = 0
        piece, end = claim(jobs, thread)


@kernel(allocates=False)
def _commit(level: Level, state: _State, first: int, last: int) -> int:
    moves = 0
    for vertex in span(first, last):
        old, new = np.uint32(state.labels[vertex]), np.uint32(state.chosen[vertex])
        if old != new:
            state.totals[old] -= level.volumes[vertex]
            state.totals[new] += level.volumes[vertex]
            state.labels[vertex], moves = new, moves + 1
            if len(state.bounds):
                state.due[new] = 0
    return moves
