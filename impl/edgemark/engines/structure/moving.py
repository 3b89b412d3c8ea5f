"""Leiden's moves: each vertex joins the neighbouring community that adds most to modularity.

A pass is 16 rounds, each over a sample of the vertices: numbers often follow the graph, and in their order the first
community would grow before any other. The vertices are cut into pieces. A piece is worked through in order, and sees
the others as they were when the round began. Pieces depend on the graph alone, so no count of ranks or threads changes
the answer.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgemark.engines.structure.share import Share
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import claim

# Vertex v is in the round v // _RUN % 16. Rounds that follow each other lie far apart.
_ROUNDS, _RUN = (0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15), 16
_SPAN = len(_ROUNDS) * _RUN
# In arcs.
_PIECE, _MOST_PIECES = 2**17, 64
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
    # Those that moved in this round, each piece's from its first vertex's place on, and how many they are.
    movers: np.ndarray
    counts: np.ndarray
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
    # One piece is quicker done by every rank than told to all.
    comm, vertices = share.comm if len(level.targets) >= _PIECE else Comm(), len(labels)
    totals, due = np.bincount(labels, level.volumes, vertices), np.ones((2, vertices), np.uint8)
    cuts = cut(level.offsets, min(len(level.targets) // _PIECE + 1, _MOST_PIECES))
    start, stop = ((len(cuts) - 1) * rank // comm.size for rank in (comm.rank, comm.rank + 1))
    cuts, lists = cuts[start : stop + 1], (np.empty(vertices, VERTEX), np.empty(stop - start, np.int64))
    state = _State(labels.copy(), labels.copy(), totals, due[0], due[1], *lists, bounds, cost)

    def work(round_: int, jobs: np.ndarray, thread: int) -> None:
        _choose(level, state, scratch[thread], cuts, round_, jobs, thread)

    for _ in range(1 if len(bounds) else _MOST_PASSES):
        moves, state.later[:] = 0, 0
        for round_ in _ROUNDS:
            share.pool.loop(partial(work, round_), stop - start, 1, share.pool.threads if stop - start > 1 else 1)
            movers = _movers(state, cuts)
            if comm.size > 1:
                told = comm.allgatherv(movers.astype(np.int64) << 32 | state.chosen[movers])
                movers = (told >> 32).astype(VERTEX)
                state.chosen[movers] = told.astype(VERTEX)
            _commit(level, state, movers)
            moves += len(movers)
        if moves <= _SETTLED * vertices:
            break
        state.due[:] = comm.allreduce(state.later.astype(np.int32)) > 0 if comm.size > 1 else state.later
    return state.labels


def cut(offsets: np.ndarray, pieces: int) -> np.ndarray:
    """The bounds of so many ranges of rows, with about equal arcs."""
    return np.append(np.searchsorted(offsets, np.arange(pieces) * offsets[-1] // pieces), len(offsets) - 1)


@inlined
def link(level: Level, scratch: Scratch, arc: np.uint64, label: np.uint32, count: np.uint64) -> np.uint64:
    """Add an arc's weight to the link with `label`, and return how many are now linked."""
    before, weight = scratch.links[label], level.weights[arc] if len(level.weights) else 1.0
    scratch.linked[count], scratch.links[label] = label, before + weight
    return count + np.uint64((before == 0) & (weight > 0))


@inlined
def _best(level: Level, state: _State, scratch: Scratch, vertex: np.uint64, start: int, stop: int, round_: int) -> int:
    """The label for a vertex of the piece from `start` to `stop`."""
    refining, count, volume = len(state.bounds) > 0, np.uint64(0), level.volumes[vertex]
    for arc in span(level.offsets[vertex], level.offsets[vertex + np.uint64(1)]):
        other = np.uint32(level.targets[arc])
        if not refining or state.bounds[other] == state.bounds[vertex]:
            labels = state.chosen if np.uint64(other - start) < np.uint64(stop - start) else state.labels
            count = link(level, scratch, arc, np.uint32(labels[other]), count)
    best, cost = np.uint32(state.chosen[vertex]), state.cost * volume
    most = scratch.links[best] - cost * (state.totals[best] + scratch.gained[best] - volume)
    # Alone under its own name, if no other has that.
    if most < 0 and not refining and state.totals[vertex] + scratch.gained[vertex] <= 0:
        best, most = np.uint32(vertex), 0.0
    for place in span(0, count):
        label = np.uint32(scratch.linked[place])
        gain = scratch.links[label] - cost * (state.totals[label] + scratch.gained[label])
        scratch.links[label] = 0
        # The vertex of that name may be leaving, unseen, and its part would then fall apart.
        unsure = refining and label % _SPAN // _RUN == round_ and not start <= label < stop
        if gain > most and not unsure:
            best, most = label, gain
    return int(np.int64(best))


@kernel(allocates=False)
def _choose(
    level: Level, state: _State, scratch: Scratch, cuts: np.ndarray, round_: int, jobs: np.ndarray, thread: int
) -> None:
    piece, end = claim(jobs, thread)
    while piece < end:
        start, stop, count = cuts[piece], cuts[piece + 1], 0
        for run in range(start - start % _SPAN + round_ * _RUN, stop, _SPAN):
            for vertex in span(max(run, start), min(run + _RUN, stop)):
                own = state.chosen[vertex]
                best = _best(level, state, scratch, vertex, start, stop, round_) if state.due[vertex] else own
                if best == own:
                    continue
                state.chosen[vertex], state.movers[start + count], count = best, vertex, count + 1
                scratch.gained[own] -= level.volumes[vertex]
                scratch.gained[best] += level.volumes[vertex]
                if not len(state.bounds):
                    for arc in span(level.offsets[vertex], level.offsets[vertex + np.uint64(1)]):
                        state.later[np.uint32(level.targets[arc])] = 1
                elif start <= best < stop:
                    state.due[best] = 0
        for mover in state.movers[start : start + count]:
            scratch.gained[state.labels[mover]] = scratch.gained[state.chosen[mover]] = 0
        state.counts[piece] = count
        piece, end = claim(jobs, thread)


@kernel
def _movers(state: _State, cuts: np.ndarray) -> np.ndarray:
    movers, count = np.empty(state.counts.sum(), VERTEX), 0
    for piece, some in enumerate(state.counts):
        for place in range(some):
            movers[count + place] = state.movers[cuts[piece] + place]
        count += some
    return movers


@kernel(allocates=False)
def _commit(level: Level, state: _State, movers: np.ndarray) -> None:
    for vertex in movers:
        state.totals[state.labels[vertex]] -= level.volumes[vertex]
        state.totals[state.chosen[vertex]] += level.volumes[vertex]
        state.labels[vertex] = state.chosen[vertex]
        if len(state.bounds):
            state.due[state.chosen[vertex]] = 0
