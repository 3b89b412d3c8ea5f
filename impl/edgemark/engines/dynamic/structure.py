"""A dynamic graph over ranks and tiers. Its methods are collective, and take batches that have been checked."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakSet

import numpy as np

from edgemark.engines.dynamic.analytics import Analytics
from edgemark.engines.dynamic.backend import Backend
from edgemark.engines.dynamic.batch import Array, Batch
from edgemark.engines.dynamic.blocks import DELETE, FIND, INSERT, UPDATE, Columns, Mask
from edgemark.engines.dynamic.paging import PagedLists
from edgemark.graph.csr import VERTEX
from edgemark.parallel.search.rounds import Search

_PIECE = 2**21


class Watcher(Protocol):
    def before(self, arcs: Batch) -> None:
        """These arcs of this rank are about to be inserted, updated or deleted. Not a collective."""


class Structure:
    def __init__(
        self, backend: Backend, directed: bool, columns: Columns, cap: int | None = None, folder: Path | None = None
    ) -> None:
        """`cap` bounds the arcs that each rank has resident."""
        self.backend, self.xp = backend, backend.xp
        self.directed, self.columns, self.cap, self.folder = directed, columns, cap, folder
        # For each id that there is room for. Those in use are below `ids`.
        self._living = self.living = self.xp.zeros(0, bool)
        self.ids = self.vertices = self.arcs = self.changes = 0
        self.outgoing = self._new_lists(cap)
        self.incoming = None if directed else self.outgoing
        self.watchers: WeakSet[Watcher] = WeakSet()
        # Whether the host has ever stored a negative weight, which only the search in steps can report.
        self.is_signed = False
        # For the graph as it now is, with weights and without.
        self._searches: dict[bool, Search | None] = {}

    @property
    def sides(self) -> list[Any]:
        return [self.outgoing, self.incoming] if self.directed and self.incoming else [self.outgoing]

    @property
    def bytes(self) -> int:
        return self.backend.count(self._living.nbytes + sum(lists.bytes for lists in self.sides))

    def insert_vertices(self, ids: Array) -> None:
        """The ids are distinct, and the same on all ranks."""
        needed = max(int(ids.max()) + 1, self.ids) if len(ids) else self.ids
        if needed > len(self._living):
            living = self.xp.zeros(max(needed, len(self._living) * 5 // 4), bool)
            living[: self.ids] = self.living
            for lists in self.sides:
                lists.extend(len(living))
            self._living = living
        self.vertices += len(ids) - int(self._living[ids].sum())
        self._living[ids], self.ids, self.living = True, needed, self._living[:needed]
        self.note_change()

    def note_change(self, action: int = UPDATE, rows: int = 0, hits: int = 0) -> None:
        """So many arcs of all ranks were given, and so many of them were there."""
        self.arcs += rows - hits if action == INSERT else -hits if action == DELETE else 0
        self.changes += 1
        self._searches.clear()

    def delete_vertices(self, ids: Array) -> None:
        """The ids are distinct, living, and the same on all ranks."""
        self._living[ids] = False
        self.vertices -= len(ids)
        self.change(DELETE, self.outgoing.arcs(self.backend.own(ids)))
        if self.incoming is None:
            arriving = [arcs.chosen(self.xp, ~self._living[arcs.ends[:, 1]]) for arcs in self.pieces()]
            self.change(DELETE, Batch.joined(self.xp, arriving))
        elif self.directed:
            self.change(DELETE, self.incoming.arcs(self.backend.own(ids)).reversed())

    def change(self, action: int, batch: Batch, merge: int = 0, mirrored: bool = False) -> tuple[int, int]:
        """Return the rows of all ranks, and how many of them met an edge that was there.

        The batch has no loop. If it is `mirrored`, it or a later one has the other arc of each undirected edge.
        """
        arcs = self.backend.routed(batch if self.directed or mirrored else batch.both_ways(self.xp))
        for watcher in list(self.watchers):
            watcher.before(arcs)
        if self.xp is np and self.columns.weighted and action != DELETE:
            self.is_signed |= bool(arcs.values[:, 0].min(initial=0) < 0)
        hits = self.outgoing.apply(action, arcs, merge)
        if self.directed and self.incoming:
            self.incoming.apply(action, self.backend.routed(batch.reversed()), merge)
        rows = arcs.size
        if self.backend.comm.size > 1:
            rows, hits = self.backend.comm.allreduce(np.array([rows, hits])).tolist()
        self.note_change(action, rows, hits)
        return (rows, hits) if self.directed else (rows // 2, hits // 2)

    def find(self, ends: Array) -> tuple[Array, Array]:
        """Whether each arc is there, and its values or NaN. Its source may be any rank's."""
        backend, size = self.backend, self.backend.comm.size
        if size == 1:
            return self.find_own(ends)
        owners = ends[:, 0] % size
        asked, askers = backend.scatter(owners, ends, self.xp.full(len(ends), backend.comm.rank, VERTEX))
        answers = backend.scatter(askers, *self.find_own(asked))
        return Batch(*answers).chosen(self.xp, self.xp.argsort(self.xp.argsort(owners, kind="stable")))

    def find_own(self, ends: Array) -> tuple[Array, Array]:
        """Not a collective."""
        met, values = self.xp.zeros(len(ends), bool), self.xp.full((len(ends), self.columns.values), np.nan)
        self.outgoing.apply(FIND, Batch(ends, values), 0, met)
        return met, values

    def pieces(self) -> Iterator[Batch]:
        """This rank's arcs by rising source, a few million at a time. All ranks get the same number of pieces."""
        totals = np.cumsum(self.backend.get(self.backend.allreduce(self.outgoing.degrees[: self.ids].copy())))
        cuts = np.unique(np.searchsorted(totals, np.arange(_PIECE, self.arcs, _PIECE)))
        for first, last in pairwise([0, *cuts.tolist(), self.ids]):
            yield self.outgoing.arcs(self.backend.own(self.xp.arange(first, last, dtype=VERTEX)))

    def keep_incoming(self) -> None:
        """From now on a directed graph has each arc in a list of its target too. The two sides share the cap."""
        if self.incoming is None:
            incoming = self._new_lists(self.cap and self.cap // 2)
            if self.cap:
                self.outgoing.limit(self.cap - self.cap // 2)
            for arcs in self.pieces():
                incoming.apply(INSERT, self.backend.routed(arcs.reversed()), 0)
            self.incoming = incoming

    def analytics(self, mask: Mask) -> Analytics:
        """Its arrays cover every id that there is room for."""
        return Analytics(self.backend, self.outgoing, self.incoming, len(self._living), self.arcs, mask)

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
        return np.where((depths := self.depths(mask, source)) < 0, np.inf, depths)

    def _search(self, mask: Mask, weighted: bool) -> Search | None:
        if mask.by_time or mask.by_type or (weighted and self.is_signed):
            return None
        if weighted not in self._searches:
            self._searches[weighted] = self.backend.search(self.outgoing, self.arcs, not self.directed, weighted)
        return self._searches[weighted]

    def pagerank(self, mask: Mask, ranks: Array | None, iterations: int, damping: float, tolerance: float) -> Array:
        return self.analytics(mask).pagerank(self._living, ranks, iterations, damping, tolerance)

    def widened(self, values: Array, fill: float) -> Array:
        """With a value for every id that there is room for."""
        lacking = len(self._living) - len(values)
        return self.xp.concatenate([values, self.xp.full(lacking, fill, values.dtype)]) if lacking else values

    def _new_lists(self, cap: int | None) -> Any:
        near = self.backend.tier(len(self._living), self.columns)
        if cap is None:
            return near
        far = self.backend.tier(len(self._living), self.columns, True, self.folder)
        return PagedLists(self.backend, near, far, cap)


def as_depths(xp: Any, distances: Array) -> Array:
    return xp.where(distances == np.inf, -1, distances).astype(np.int32)
