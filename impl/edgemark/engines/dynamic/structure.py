"""A dynamic graph over ranks and tiers. Its methods are collective, and take ids that have been checked.

Each rank gives its own part of the ids or the batch. An array of values has one for each of this rank's rows.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np

from edgemark.engines.dynamic.analytics import Analytics
from edgemark.engines.dynamic.backend import Backend, Readable
from edgemark.engines.dynamic.batch import Array, Batch
from edgemark.engines.dynamic.blocks import DELETE, FIND, INSERT, UPDATE, Columns, Mask
from edgemark.engines.dynamic.paging import PagedLists
from edgemark.engines.dynamic.slots import RankSlots, Slots
from edgemark.graph.csr import MOST_VERTICES, VERTEX
from edgemark.parallel.search.rounds import Search

_PIECE = 2**21


class Watcher(Protocol):
    def before(self, arcs: Batch) -> None:
        """These arcs of this rank, in slots, are about to be inserted, updated or deleted. Not a collective."""


class Structure:
    # The same lists as `outgoing` in an undirected graph, and None in a directed one that keeps no others.
    incoming: Any

    def __init__(
        self,
        backend: Backend,
        vertices: int,
        directed: bool,
        columns: Columns,
        cap: int | None = None,
        folder: Path | None = None,
    ) -> None:
        """`cap` bounds the arcs that each rank has resident."""
        self.backend, self.xp = backend, backend.xp
        self.directed, self.columns, self.cap, self.folder = directed, columns, cap, folder
        # Of all ranks. The ids in use are below `ids`.
        self.ids = self.vertices = vertices
        self.arcs = self.changes = 0
        self.watchers: WeakSet[Watcher] = WeakSet()
        # For the graph as it now is, with weights and without.
        self._searches: dict[bool, Search | None] = {}
        self._begin(vertices)
        self.living[: sum(map(len, self.slots.spans(vertices)))] = True

    @property
    def sides(self) -> list[Any]:
        return [self.outgoing, self.incoming] if self.directed and self.incoming else [self.outgoing]

    @property
    def bytes(self) -> int:
        return self.backend.count(self.living.nbytes + self.slots.bytes + sum(lists.bytes for lists in self.sides))

    def insert_vertices(self, ids: Array) -> None:
        self.ids = max(self.ids, *self.backend.comm.allgather(int(ids.max()) + 1 if len(ids) else 0))
        if self.ids > self.slots.room:
            self._widen(min(max(self.ids, self.slots.room * 5 // 4), MOST_VERTICES))
        rows = self._rows(ids)
        self.vertices += self.backend.count(len(rows) - int(self.living[rows].sum()))
        self.living[rows] = True
        self.note_change()

    def note_change(self, action: int = UPDATE, rows: int = 0, hits: int = 0) -> None:
        """So many arcs of all ranks were given, and so many of them were there."""
        self.arcs += rows - hits if action == INSERT else -hits if action == DELETE else 0
        self.changes += 1
        self._searches.clear()

    def delete_vertices(self, ids: Array) -> None:
        slots, rows = self.slots, self._rows(ids)
        rows = rows[self.living[rows]]
        self.living[rows] = False
        self.vertices -= self.backend.count(len(rows))
        gone = [self.outgoing.arcs(rows)]
        if self.incoming is None:
            living = slots.filled(self.living)
            gone += [arcs.chosen(self.xp, ~living[arcs.ends[:, 1]]) for arcs in self._pieces(self.outgoing)]
        elif self.directed:
            gone.append(self.incoming.arcs(rows).reversed())
        self.change(DELETE, slots.named(Batch.joined(self.xp, gone)))

    def change(self, action: int, batch: Batch, merge: int = 0, mirrored: bool = False) -> tuple[int, int]:
        """Return the rows of all ranks, and how many of them met an edge that was there.

        The batch has no loop. If it is `mirrored`, it or a later one has the other arc of each undirected edge.
        """
        arcs = self.slots.routed(batch if self.directed or mirrored else batch.both_ways(self.xp), action == INSERT)
        for watcher in list(self.watchers):
            watcher.before(arcs)
        hits = self.outgoing.apply(action, arcs, merge)
        if self.directed and self.incoming:
            self.incoming.apply(action, self.slots.routed(batch.reversed(), action == INSERT), merge)
        rows = arcs.size
        if self.backend.comm.size > 1:
            rows, hits = self.backend.comm.allreduce(np.array([rows, hits])).tolist()
        self.note_change(action, rows, hits)
        if action == DELETE and self.backend.comm.size > 1:
            self._shed_ghosts(hits)
        return (rows, hits) if self.directed else (rows // 2, hits // 2)

    def find(self, ends: Array) -> tuple[Array, Array]:
        """Whether each arc is there, and its values or NaN. Its source may be any rank's."""
        return self.slots.find(ends, self.find_own)

    def find_own(self, ends: Array) -> tuple[Array, Array]:
        """By slots. Not a collective."""
        met, values = self.xp.zeros(len(ends), bool), self.xp.full((len(ends), self.columns.values), np.nan)
        self.outgoing.apply(FIND, Batch(ends, values), 0, met)
        return met, values

    def pieces(self) -> Iterator[Batch]:
        """This rank's arcs. All ranks get equally many pieces, and their next ones together have a few million."""
        return map(self.slots.named, self._pieces(self.outgoing))

    def keep_incoming(self) -> None:
        """From now on a directed graph has each arc in a list of its target too. The two sides share the cap."""
        if self.incoming is None:
            incoming = self._new_lists(self.cap and self.cap // 2)
            if self.cap:
                self.outgoing.limit(self.cap - self.cap // 2)
            for arcs in self.pieces():
                incoming.apply(INSERT, self.slots.routed(arcs.reversed(), adding=True), 0)
            self.incoming = incoming

    def analytics(self, mask: Mask) -> Analytics:
        return Analytics(self.backend, self.slots, self.outgoing, self.incoming, self.ids, self.arcs, mask)

    def depths(self, mask: Mask, source: int) -> Array:
        """Hops, or -1."""
        if search := self._search(mask, weighted=False):
            return search.run(np.array([source], np.uint32), 0, 2**32 - 1)[0].view(np.int32)
        return as_depths(self.xp, self.analytics(mask).search(source, weighted=False))

    def distances(self, mask: Mask, source: int, weighted: bool) -> Array:
        if not (search := self._search(mask, weighted)):
            return self.analytics(mask).search(source, weighted)
        if weighted:
            return search.run(np.array([source], np.uint32), 0, np.inf)[0]
        return as_distances(self.xp, self.depths(mask, source))

    def _search(self, mask: Mask, weighted: bool) -> Search | None:
        if mask.by_time or mask.by_type:
            return None
        if weighted not in self._searches:
            self._searches[weighted] = self.backend.search(self.outgoing, self.arcs, not self.directed, weighted)
        return self._searches[weighted]

    def pagerank(self, mask: Mask, ranks: Array | None, iterations: int, damping: float, tolerance: float) -> Array:
        return self.analytics(mask).pagerank(self.living, ranks, iterations, damping, tolerance)

    def _begin(self, room: int) -> None:
        """With no vertex and no arc."""
        self.slots = (Slots if self.backend.comm.size == 1 else RankSlots)(self.backend, room)
        self.living = self.xp.zeros(self.slots.rows, bool)
        self.outgoing = self._new_lists(self.cap)
        self.incoming = None if self.directed else self.outgoing
        # The ghosts after the last partitioning, and the arcs deleted since `_shed_ghosts` looked.
        self._former_ghosts = self._deleted = 0

    def _new_lists(self, cap: int | None) -> Any:
        if cap is None:
            return self.backend.lists(self.slots.rows, self.columns)
        return PagedLists(self.backend, *self.backend.tiers(self.slots.rows, self.columns, self.folder), cap)

    def _rows(self, ids: Array) -> Array:
        return self.xp.unique(*self.slots.to_owners(ids))

    def _pieces(self, lists: Readable) -> Iterator[Batch]:
        """In slots."""
        totals, count = np.cumsum(self.backend.get(lists.degrees)), self.arcs // _PIECE + 1
        cuts = totals.searchsorted(np.arange(1, count) * totals.max(initial=0) // count)
        for first, last in pairwise([0, *cuts.tolist(), len(totals)]):
            yield lists.arcs(self.xp.arange(first, last, dtype=VERTEX))

    def _widen(self, room: int) -> None:
        if self.backend.comm.size > 1:
            self._repartition(room)
            return
        living = self.backend.widened(self.living, room, False)
        for lists in self.sides:
            lists.extend(room)
        self.slots.rows, self.living = room, living

    def _shed_ghosts(self, deleted: int) -> None:
        """A ghost outlives its arcs. Once enough deletions have paid for it, partitioning again drops it."""
        self._deleted += deleted
        if self._deleted > self.arcs + self.ids:
            self._deleted = 0
            if self.backend.count(self.slots.ghosts > 2 * self._former_ghosts + self.slots.rows):
                self._repartition(self.slots.room)

    def _repartition(self, room: int) -> None:
        """Share the graph out among the ranks anew. All slots change, so followed answers start afresh."""
        ids, pieces = self.slots.ids(self.xp.flatnonzero(self.living)), self.pieces()
        if self.cap:
            self.outgoing.limit(0)
        self.watchers.clear()
        self._begin(room)
        self.living[self._rows(ids)] = True
        for arcs in pieces:
            self.outgoing.apply(INSERT, self.slots.routed(arcs, adding=True), 0)
        self._former_ghosts = self.slots.ghosts


def as_depths(xp: Any, distances: Array) -> Array:
    return xp.where(distances == np.inf, -1, distances).astype(np.int32)


def as_distances(xp: Any, depths: Array) -> Array:
    return xp.where(depths < 0, np.inf, depths)
