"""One rank's share of a graph: a range of vertices, and the arcs that leave and enter them.

A rank numbers its slots: its own vertices in the graph's order, and then its ghosts. On one rank a slot is therefore a
vertex, and the graph's arrays serve as they are. Whatever else a schedule needs is built when it asks.
"""

from functools import cached_property

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.pregel.program import Program
from edgemark.engines.pregel.rows import NO_WEIGHTS, Rows, by_slot, chosen_rows, joined, sampled_weights, transposed
from edgemark.graph.csr import MOST_VERTICES, Graph
from edgemark.graph.pieces import release
from edgemark.graph.reversal import reversed_arcs
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.mpi.ghosts import Ghosts
from edgemark.parallel.partition import offsets_of


class Shard:
    """Collective, as are its methods. A rank reads only its own rows of `graph`."""

    def __init__(self, graph: Graph, comm: Comm, program: Program, bounds: np.ndarray, threads: int) -> None:
        """Rank r owns the vertices bounds[r]:bounds[r + 1]."""
        self.graph, self.comm, self.bounds, self.threads = graph, comm, bounds, threads
        self.own = range(*bounds[comm.rank : comm.rank + 2].tolist())
        _require_slots(int(np.diff(bounds).max()))
        if program.along and graph.weights is None:
            raise InputError("this program reads weights, and the graph has none")
        weights = graph.weights if program.along and graph.weights is not None else NO_WEIGHTS
        # Row i lists the vertices to which the i-th own vertex has an arc. `real` picks those that are not reversed.
        self.outgoing = Rows(graph.offsets[self.own.start : self.own.stop + 1], graph.targets, weights).frozen()
        self.real: np.ndarray | slice = slice(None)
        self.symmetric = program.both_ways or not graph.directed
        if graph.directed and program.both_ways:
            reverse = self._reversed(self.outgoing)
            self.outgoing, self.real = joined(self.outgoing, reverse, program.edge is not None, threads)
        # The arcs that enter the own vertices, where they are at hand.
        self.entering = self.outgoing if self.symmetric else None
        if not (self.symmetric or program.along) and (stored := reversed_arcs(graph)):
            self.entering = Rows(stored[0][self.own.start : self.own.stop + 1], stored[1], NO_WEIGHTS).frozen()
        # Whether `incoming` is there without a transposition of its own.
        self.has_incoming = self.entering is not None or comm.size > 1

    @cached_property
    def _incoming_and_ghosts(self) -> tuple[Rows, np.ndarray]:
        rows = self.entering or self._reversed(self.outgoing)
        if self.comm.size == 1:
            return rows, rows.columns[:0]
        rows, ghosts = by_slot(rows, self.own, self.graph.vertices, self.threads)
        release(self.graph.targets, *self.graph.extras.values())
        _require_slots(max(self.comm.allgather(len(self.own) + len(ghosts))))
        return rows, ghosts

    @cached_property
    def ghosts(self) -> Ghosts:
        ghosts = self._incoming_and_ghosts[1] if self.comm.size > 1 else self.graph.targets[:0]
        return Ghosts(self.comm, self.bounds, ghosts)

    @property
    def slots(self) -> int:
        return self.ghosts.count

    def incoming(self) -> Rows:
        """For each own slot, the slots that send to it."""
        return self._incoming_and_ghosts[0].unsigned()

    def reaching(self) -> Rows:
        """For each slot, the own slots that it sends to."""
        if self.comm.size == 1:
            return self.outgoing.unsigned()
        return transposed(self._incoming_and_ghosts[0], self.slots, self.threads).unsigned()

    def facts(self) -> dict[str, float]:
        """Of the whole graph: what a program may choose its labels and its horizon by."""
        comm, degrees = self.comm, np.diff(self.outgoing.offsets)
        busiest = (int(degrees.max()), self.own.start + int(degrees.argmax())) if len(degrees) else (-1, 0)
        senders = sum(comm.allgather(int(np.count_nonzero(degrees))))
        sample = np.concatenate(comm.allgather(sampled_weights(self.outgoing)))
        return {
            "hub": max(comm.allgather(busiest), key=lambda candidate: candidate[0])[1],
            "mean_degree": self.graph.arcs / senders if senders else 1,
            "mean_weight": sample.mean() if len(sample) else 1,
        }

    def places_back(self) -> np.ndarray:
        """For each arc, the place of the opposite one in its row. Every arc must have just one."""
        offsets, columns, _ = self.outgoing
        places = np.arange(offsets[0], offsets[-1], dtype=np.float64) - np.repeat(offsets[:-1], np.diff(offsets))
        return self._reversed(Rows(offsets - offsets[0], columns[self.outgoing.arcs], places)).weights.astype(np.uint32)

    def neighbours_rows(self) -> tuple[np.ndarray, Rows]:
        """For each arc, which row is that of the vertex that it leads to; and the rows."""
        own, comm = self.outgoing, self.comm
        if comm.size == 1:
            return own.columns, own
        numbered, wanted = by_slot(own, range(0), self.graph.vertices, self.threads)
        fetch = Fetch(comm, self.bounds, wanted)
        answer = chosen_rows(own, fetch.wanted.astype(np.int64), self.threads)
        columns = comm.alltoallv(answer.columns, np.diff(answer.offsets[offsets_of(fetch.leaving)]))[0]
        return numbered.columns, Rows(offsets_of(fetch.reply(np.diff(answer.offsets))), columns, NO_WEIGHTS)

    def _reversed(self, rows: Rows) -> Rows:
        """For each own vertex, those with an arc to it. Each arc goes to the owner of its target."""
        comm, vertices = self.comm, self.graph.vertices
        if comm.size == 1:
            return transposed(rows, vertices, self.threads)
        numbered, targets = by_slot(rows, range(0), vertices, self.threads)
        flipped, fetch = transposed(numbered, len(targets), self.threads), Fetch(comm, self.bounds, targets)
        del numbered
        counts = np.diff(flipped.offsets[offsets_of(fetch.arriving)])
        lengths = comm.alltoallv(np.diff(flipped.offsets).astype(np.int32), fetch.arriving)[0]
        sources = comm.alltoallv(np.add(flipped.columns, self.own.start, dtype=targets.dtype), counts)[0]
        weights = comm.alltoallv(flipped.weights, counts)[0] if any(comm.allgather(len(rows.weights))) else NO_WEIGHTS
        del flipped
        # What arrives is a piece of a row for each rank that has arcs to its vertex. The pieces are brought together.
        pieces = np.argsort(fetch.wanted, kind="stable")
        merged = chosen_rows(Rows(offsets_of(lengths), sources, weights), pieces, self.threads)
        firsts = offsets_of(np.bincount(fetch.wanted, minlength=len(self.own)))
        return merged._replace(offsets=merged.offsets[firsts]).frozen()


def arc_weights(graph: Graph, own: range) -> np.ndarray | float:
    """Of the arcs that leave the vertices `own`."""
    return 1.0 if graph.weights is None else graph.weights[graph.offsets[own.start] : graph.offsets[own.stop]]


def _require_slots(slots: int) -> None:
    """Vertices may have 64-bit ids, but each rank numbers those that it sees in 32."""
    if slots > MOST_VERTICES:
        raise InputError(f"a rank would see {slots:,} vertices, past its limit of {MOST_VERTICES:,}; use more ranks")
