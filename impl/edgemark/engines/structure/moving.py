"""Leiden's moves: each vertex joins the neighbouring community that adds most to modularity.

A pass is 16 rounds, each over a sample of the vertices: numbers often follow the graph, and in their order the first
community would grow before any other. The vertices are cut into pieces. A piece is worked through in order, and sees
the others as they were when the round began. Pieces depend on the graph alone, so no count of ranks or threads changes
the answer.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgemark.engines.structure.level import Level, Rows, Scratch, link
from edgemark.engines.structure.totals import Totals
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.pool import claim

# Vertices take their turns in runs. Rounds that follow each other lie far apart.
_ROUNDS, _RUN = (0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15), 16
_SPAN = len(_ROUNDS) * _RUN
_MOST_PASSES, _SETTLED = 20, 1e-3


class _State(NamedTuple):
    """Vertices are slots of the level, and communities are slots of the totals."""

    # As the round began, and as each vertex's own piece has it since.
    labels: np.ndarray
    chosen: np.ndarray
    volumes: np.ndarray
    totals: np.ndarray
    # The id of this rank's first vertex, and the names of the communities that other ranks own.
    first: int
    others: np.ndarray
    # Whether a vertex is to be looked at in this pass, and in the next.
    due: np.ndarray
    later: np.ndarray
    # Those that moved in this round, each piece's from its first vertex's place on, and how many they are.
    movers: np.ndarray
    counts: np.ndarray
    refining: bool
    # For refining: the communities that no move may leave.
    within: np.ndarray
    # What a unit of volume times another takes from the weight between them.
    cost: float


def moved(
    level: Level, volumes: np.ndarray, labels: np.ndarray, cost: float, within: np.ndarray | None = None
) -> np.ndarray:
    """Collective. The labels of this rank's vertices, once few vertices move any more.

    With `within` it refines, in one pass: a vertex that is still alone joins a neighbour that has the same value there.
    So each community that results is connected.
    """
    pool, neighbours, totals, pieces = level.workers.pool, level.neighbours, Totals(level), len(level.cuts) - 1
    labels = totals.slots(neighbours.with_ghosts(labels))
    totals.values[:] = np.bincount(labels[: level.owned], volumes, len(totals.values))
    if level.comm.size > 1:
        totals.agree(labels[:0])
    state = _State(
        labels=labels,
        chosen=labels[: level.owned].copy(),
        volumes=volumes,
        totals=totals.values,
        first=level.first,
        others=totals.others.ids,
        due=np.ones(level.owned, bool),
        later=np.zeros(neighbours.count, bool),
        movers=np.empty(level.owned, VERTEX),
        counts=np.empty(pieces, np.int64),
        refining=within is not None,
        within=labels[:0] if within is None else neighbours.with_ghosts(within),
        cost=float(cost),
    )
    border = _Border(level, totals) if level.is_spread else None
    scratch = level.workers.scratch(len(state.totals))

    # On ranks, the totals and the scratch grow between rounds, and these names then get new arrays.
    def work(round_: int, jobs: np.ndarray, thread: int) -> None:
        _choose(level.rows, state, scratch[thread], level.cuts, round_, jobs, thread)

    for _ in range(1 if state.refining else _MOST_PASSES):
        moves = 0
        for round_ in _ROUNDS:
            pool.loop(partial(work, round_), pieces, 1, pool.threads if pieces > 1 else 1)
            movers, left = _commit(state, level.cuts)
            if not border:
                moves += len(movers)
            elif count := int(level.comm.allreduce(np.array([len(movers)]))[0]):
                state = border.tell(state, movers, left, round_)
                moves, scratch = moves + count, level.workers.scratch(len(state.totals))
        if state.refining or moves <= _SETTLED * level.vertices:
            break
        state.due[:] = neighbours.reduced(state.later, np.logical_or) if border else state.later
        state.later[:] = False
    return totals.names(state.chosen) if border else state.chosen


class _Border:
    """What a rank tells the others after a round: the labels of that round's vertices, and what communities gained."""

    def __init__(self, level: Level, totals: Totals) -> None:
        self.totals, ghosts = totals, level.neighbours.ghosts
        by_round = [np.flatnonzero(_round_of(ghosts) == round_) for round_ in range(len(_ROUNDS))]
        self.plans = [(level.owned + some, Fetch(level.comm, level.bounds, ghosts[some])) for some in by_round]

    def tell(self, state: _State, movers: np.ndarray, left: np.ndarray, round_: int) -> _State:
        totals, (ghosts, fetch) = self.totals, self.plans[round_]
        heard = fetch.reply(totals.names(state.chosen[fetch.wanted]))
        state.labels[ghosts] = totals.slots(heard)
        joined = totals.agree(np.concatenate([left, state.chosen[movers]]))
        if state.refining:
            state.due[joined] = False
        return state._replace(totals=totals.values, others=totals.others.ids)


@inlined
def _round_of(vertex: int) -> int:
    """By its id. Also for arrays."""
    return vertex % _SPAN // _RUN


@inlined
def _may_leave(state: _State, label: np.uint32, start: int, stop: int, round_: int) -> bool:
    """Whether the vertex that a community is named after has its turn in this round, unseen by this piece."""
    owned = len(state.chosen)
    name = state.first + label if label < owned else np.int64(state.others[label - owned])
    return _round_of(name) == round_ and not start <= label < stop


@inlined
def _best(rows: Rows, state: _State, scratch: Scratch, vertex: np.uint64, start: int, stop: int, round_: int) -> int:
    """The label for a vertex of the piece from `start` to `stop`."""
    refining, count, volume = state.refining, np.uint64(0), state.volumes[vertex]
    for arc in span(rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)]):
        other = np.uint32(rows.targets[arc])
        if not refining or state.within[other] == state.within[vertex]:
            labels = state.chosen if np.uint64(other - start) < np.uint64(stop - start) else state.labels
            count = link(rows, scratch, arc, np.uint32(labels[other]), count)
    best, cost = np.uint32(state.chosen[vertex]), state.cost * volume
    most = scratch.links[best] - cost * (state.totals[best] + scratch.gained[best] - volume)
    # Alone under its own name, if no other has that.
    if most < 0 and not refining and state.totals[vertex] + scratch.gained[vertex] <= 0:
        best, most = np.uint32(vertex), 0.0
    for place in span(0, count):
        label = np.uint32(scratch.linked[place])
        gain = scratch.links[label] - cost * (state.totals[label] + scratch.gained[label])
        scratch.links[label] = 0
        # A part whose first vertex left would fall apart.
        unsure = refining and gain > most and _may_leave(state, label, start, stop, round_)
        if (gain > most) & (not unsure):
            best, most = label, gain
    return int(np.int64(best))


@kernel(allocates=False)
def _choose(
    rows: Rows, state: _State, scratch: Scratch, cuts: np.ndarray, round_: int, jobs: np.ndarray, thread: int
) -> None:
    piece, end = claim(jobs, thread)
    while piece < end:
        start, stop, count = cuts[piece], cuts[piece + 1], 0
        for run in range(start - (state.first + start) % _SPAN + round_ * _RUN, stop, _SPAN):
            for vertex in span(max(run, start), max(min(run + _RUN, stop), 0)):
                own = state.chosen[vertex]
                best = _best(rows, state, scratch, vertex, start, stop, round_) if state.due[vertex] else own
                if best == own:
                    continue
                state.chosen[vertex], state.movers[start + count], count = best, vertex, count + 1
                scratch.gained[own] -= state.volumes[vertex]
                scratch.gained[best] += state.volumes[vertex]
                if not state.refining:
                    for arc in span(rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)]):
                        state.later[np.uint32(rows.targets[arc])] = True
                elif start <= best < stop:
                    state.due[best] = False
        for mover in state.movers[start : start + count]:
            scratch.gained[state.labels[mover]] = scratch.gained[state.chosen[mover]] = 0
        state.counts[piece] = count
        piece, end = claim(jobs, thread)


@kernel
def _commit(state: _State, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Make the round's moves. Return the movers, and the communities that they left."""
    movers, left, count = np.empty(state.counts.sum(), VERTEX), np.empty(state.counts.sum(), VERTEX), 0
    for piece, some in enumerate(state.counts):
        for place in span(cuts[piece], cuts[piece] + some):
            vertex = np.uint32(state.movers[place])
            former, label = np.uint32(state.labels[vertex]), np.uint32(state.chosen[vertex])
            state.totals[former] -= state.volumes[vertex]
            state.totals[label] += state.volumes[vertex]
            state.labels[vertex], movers[count], left[count] = label, vertex, former
            count += 1
            if state.refining and label < len(state.due):
                state.due[label] = False
    return movers, left
