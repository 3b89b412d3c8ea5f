"""Searches and PageRank over lists where they lie. A rank has a value for each of its slots.

In a search, a ghost's distance is the best that this rank knows of, and never less than its owner's. That is enough to
push along arcs. Any other step first fetches the distances that it reads.
"""

from dataclasses import dataclass

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.dynamic.backend import BOTTOM_UP, DEPENDANTS, PULL, PUSH, SUPPORTED, Backend, Labels, Readable
from edgemark.engines.dynamic.batch import Array
from edgemark.engines.dynamic.blocks import Mask
from edgemark.engines.dynamic.slots import NO_ROW, Slots
from edgemark.graph.csr import VERTEX

# A level goes bottom-up once it has this share of the arcs not yet tried (Beamer, Asanović and Patterson, 2012).
_BOTTOM_UP_SHARE = 1 / 12
# The shares of more vertices fit the cache better in single precision. A tolerance needs double.
_CACHED_VERTICES = 2**17


@dataclass
class Analytics:
    """Collective. It holds until the graph next changes."""

    backend: Backend
    slots: Slots
    outgoing: Readable
    incoming: Readable | None
    # Of all ranks.
    ids: int
    arcs: int
    mask: Mask

    def search(self, source: int, weighted: bool) -> Array:
        """The distances of this rank's rows."""
        xp, row = self.backend.xp, self.slots.row_of(source)
        distances, start = xp.full(self.slots.count, np.inf), xp.full(int(row != NO_ROW), row, VERTEX)
        distances[start] = 0
        self._settle(Labels.of(xp, distances, weighted), start, by_levels=not weighted)
        return distances[: self.slots.rows]

    def repair(self, labels: Labels, source: int, suspects: Array, offers: tuple[Array, Array, Array]) -> bool:
        """Bring a search up to date, unless that would cost more than a new one (after Ramalingam and Reps, 1996).

        `suspects` are rows that may have lost the arc that gave them their distance. `offers` are the sources, targets
        and lengths of this rank's arcs that are new or changed.
        """
        backend, distances = self.backend, labels.distances
        if (orphans := self._orphans(labels, self.slots.row_of(source), suspects)) is None:
            return False
        # An orphan's ghosts would keep its former distance.
        distances[self.slots.rows :] = np.inf
        adopted = self._sweep(PULL, labels, orphans) if backend.count(len(orphans)) else orphans
        shortened = self._agreed(labels, backend.lower(distances, offers[1], distances[offers[0]] + offers[2]))
        self._settle(labels, backend.xp.unique(backend.xp.concatenate([adopted, shortened])), by_levels=False)
        return True

    def pagerank(self, living: Array, ranks: Array | None, iterations: int, damping: float, tolerance: float) -> Array:
        """For this rank's rows, from `ranks` or from equal ones. A vertex that is not living has none."""
        backend, xp, slots = self.backend, self.backend.xp, self.slots
        own = int(living.sum())
        if not (count := backend.count(own)):
            return xp.zeros(slots.rows)
        if self.mask.by_time or self.mask.by_type:
            seen = backend.spread(True, self.outgoing, self.mask, xp.ones(slots.count), self._listed(self.outgoing))
            degrees = seen[: slots.rows]
        else:
            degrees = self.outgoing.degrees.astype(np.float64)
        passed, sinks = damping / xp.maximum(degrees, 1), xp.flatnonzero(degrees == 0)
        ranks = living.astype(np.float64) / count if ranks is None else ranks
        active = self._listed(self.incoming or self.outgoing)
        kind = np.float64 if tolerance or self.ids <= _CACHED_VERTICES else np.float32
        for _ in range(iterations):
            everywhere = (1 - damping + damping * backend.total(ranks[sinks].sum())) / count
            sums = self._received((ranks * passed).astype(kind, copy=False), active)
            sums += everywhere if own == slots.rows else everywhere * living
            ranks, before = sums, ranks
            backend.comm.counters["rounds"] += 1
            if tolerance and backend.total(abs(ranks - before).sum()) < tolerance:
                break
        return ranks

    def _listed(self, lists: Readable) -> Array:
        return self.backend.xp.flatnonzero(lists.degrees).astype(VERTEX)

    def _received(self, shares: Array, active: Array) -> Array:
        """For each row, the sum of the shares of those with an arc to it."""
        backend, slots = self.backend, self.slots
        if self.incoming is not None:
            return backend.spread(True, self.incoming, self.mask, slots.filled(shares), active)[: slots.rows]
        shares = backend.widened(shares, slots.count, 0)
        return slots.summed(backend.spread(False, self.outgoing, self.mask, shares, active))

    def _orphans(self, labels: Labels, source: int, suspects: Array) -> Array | None:
        """Make those unreached that no nearer vertex supports any more, and return them; or give up."""
        backend, xp, distances, orphaned, cost = self.backend, self.backend.xp, labels.distances, [suspects[:0]], 0
        while backend.count(len(suspects := suspects[(distances[suspects] < np.inf) & (suspects != source)])):
            orphans = suspects[~xp.isin(suspects, self._sweep(SUPPORTED, labels, suspects))]
            suspects = xp.unique(*self.slots.to_owners(self.slots.ids(self._sweep(DEPENDANTS, labels, orphans))))
            distances[orphans] = np.inf
            orphaned.append(orphans)
            # A round takes as long as some hundreds of vertices do.
            if (cost := cost + backend.count(len(orphans)) + 256) > self.ids // 4 + 2**14:
                return None
        return xp.concatenate(orphaned)

    def _settle(self, labels: Labels, found: Array, by_levels: bool) -> None:
        backend, tried = self.backend, 0
        frontier = backend.frontier(self.outgoing, self.mask, labels, self.ids / max(self.arcs, self.ids))
        unreached = None
        while True:
            near, level = frontier.advance(found)
            if level == np.inf:
                break
            bottom_up = False
            if by_levels and self.incoming is not None:
                arcs = backend.count(self.outgoing.degrees[near].sum())
                tried += arcs
                bottom_up = arcs > _BOTTOM_UP_SHARE * max(self.arcs - tried - frontier.tried, 2 * self.ids)
            if bottom_up and self.incoming is not None:
                if unreached is None:
                    listed = (labels.distances[: self.slots.rows] == np.inf) & (self.incoming.degrees > 0)
                    unreached = backend.xp.flatnonzero(listed).astype(VERTEX)
                else:
                    unreached = unreached[labels.distances[unreached] == np.inf]
                found = self._sweep(BOTTOM_UP, labels, unreached, level)
            else:
                found = self._agreed(labels, self._sweep(PUSH, labels, near))
        if backend.count(labels.negative[0]):
            raise InputError("the search met a negative weight, which shortest paths cannot take")

    def _sweep(self, step: int, labels: Labels, rows: Array, level: float = 0.0) -> Array:
        lists = self.outgoing if step in (PUSH, DEPENDANTS) else self.incoming
        assert lists is not None
        if step != PUSH and self.backend.comm.size > 1:
            self.slots.refresh(labels.distances, None if step == BOTTOM_UP else lists.arcs(rows).ends[:, 1])
        self.backend.comm.counters["rounds"] += 1
        return self.backend.sweep(step, lists, self.mask, labels, rows, level)

    def _agreed(self, labels: Labels, found: Array) -> Array:
        """From the slots that this rank brought nearer, the rows that any did. Owners choose among the offers."""
        backend, slots, distances = self.backend, self.slots, labels.distances
        if backend.comm.size == 1:
            return found
        own, ghosts = found[found < slots.rows], found[found >= slots.rows]
        won = backend.lower(distances, *slots.to_owners(slots.ids(ghosts), distances[ghosts]))
        labels.marks[own] = 1
        won = won[labels.marks[won] == 0]
        labels.marks[own] = 0
        return backend.xp.concatenate([own, won])
