"""Searches and PageRank over lists where they lie. Every rank keeps the value of every vertex, and its own arcs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.dynamic.backend import BOTTOM_UP, DEPENDANTS, PULL, PUSH, SUPPORTED, Backend, Labels, Readable
from edgemark.engines.dynamic.batch import Array
from edgemark.engines.dynamic.blocks import Mask
from edgemark.graph.csr import VERTEX

# A level goes bottom-up once it has this share of the arcs not yet tried (Beamer, Asanović and Patterson, 2012).
_BOTTOM_UP_SHARE = 1 / 12
# The shares of more vertices fit the cache better in single precision. A tolerance needs double.
_CACHED_VERTICES = 2**17


@dataclass
class Analytics:
    """Collective. It holds until the graph next changes."""

    backend: Backend
    outgoing: Readable
    # The same lists in an undirected graph, and None in a directed one that keeps no others.
    incoming: Readable | None
    vertices: int
    arcs: int
    mask: Mask

    def search(self, source: int, weighted: bool) -> Array:
        xp = self.backend.xp
        distances = xp.full(self.vertices, np.inf)
        distances[source] = 0
        labels = Labels.of(xp, distances, weighted)
        self._settle(labels, xp.full(1, source, VERTEX), by_levels=not weighted)
        return distances

    def repair(self, labels: Labels, source: int, suspects: Array, offers: tuple[Array, Array, Array]) -> bool:
        """Bring a search up to date, unless that would cost more than a new one (after Ramalingam and Reps, 1996).

        `suspects` may have lost the arc that gave them their distance. `offers` are the sources, targets and lengths
        of this rank's arcs that are new or changed.
        """
        distances, adopted = labels.distances, suspects
        if len(suspects):
            assert self.incoming is not None
            if (orphans := self._orphans(self.incoming, labels, source, suspects)) is None:
                return False
            adopted = self._agreed(labels, self._sweep(PULL, self.incoming, labels, orphans))
        shortened = self._agreed(labels, self.backend.lower(distances, offers[1], distances[offers[0]] + offers[2]))
        self._settle(labels, self.backend.xp.unique(self.backend.xp.concatenate([adopted, shortened])), by_levels=False)
        return True

    def pagerank(self, living: Array, ranks: Array | None, iterations: int, damping: float, tolerance: float) -> Array:
        """From `ranks`, or from equal ones. A vertex that is not living has none."""
        backend, xp, count = self.backend, self.backend.xp, int(living.sum())
        if not count:
            return xp.zeros(self.vertices)
        if self.mask.by_time or self.mask.by_type:
            degrees = backend.spread(True, self.outgoing, self.mask, xp.ones(self.vertices), self._listed)
        else:
            degrees = self.outgoing.degrees.astype(np.float64)
        degrees = backend.allreduce(degrees)
        passed, sinks = damping / xp.maximum(degrees, 1), xp.flatnonzero(degrees == 0)
        ranks = living.astype(np.float64) / count if ranks is None else ranks
        lists = self.incoming or self.outgoing
        active = xp.flatnonzero(lists.degrees).astype(VERTEX)
        kind = np.float64 if tolerance or self.vertices <= _CACHED_VERTICES else np.float32
        for _ in range(iterations):
            shares = (ranks * passed).astype(kind, copy=False)
            everywhere = (1 - damping + damping * ranks[sinks].sum()) / count
            sums = backend.allreduce(backend.spread(self.incoming is not None, lists, self.mask, shares, active))
            sums += everywhere if count == self.vertices else everywhere * living
            ranks, before = sums, ranks
            backend.comm.counters["rounds"] += 1
            if tolerance and backend.count(float(abs(ranks - before).sum()) >= tolerance) == 0:
                break
        return ranks

    @cached_property
    def _listed(self) -> Array:
        return self.backend.xp.flatnonzero(self.outgoing.degrees).astype(VERTEX)

    def _orphans(self, incoming: Readable, labels: Labels, source: int, suspects: Array) -> Array | None:
        """Make those unreached that no nearer vertex supports any more, and return them; or give up."""
        xp, distances, orphaned, cost = self.backend.xp, labels.distances, [suspects[:0]], 0
        while len(suspects := suspects[(distances[suspects] < np.inf) & (suspects != source)]):
            orphans = suspects[~xp.isin(suspects, self._all(self._sweep(SUPPORTED, incoming, labels, suspects)))]
            suspects = xp.unique(self._all(self._sweep(DEPENDANTS, self.outgoing, labels, orphans)))
            distances[orphans] = np.inf
            orphaned.append(orphans)
            # A round takes as long as some hundreds of vertices do.
            if (cost := cost + len(orphans) + 256) > self.vertices // 4 + 2**14:
                return None
        return xp.concatenate(orphaned)

    def _settle(self, labels: Labels, found: Array, by_levels: bool) -> None:
        backend, tried = self.backend, 0
        frontier = backend.frontier(self.outgoing, self.mask, labels, self.vertices / max(self.arcs, self.vertices))
        unreached = None
        while True:
            near, level = frontier.advance(found)
            if not len(near):
                break
            bottom_up = False
            if by_levels and self.incoming is not None:
                arcs = backend.count(self.outgoing.degrees[near].sum())
                tried += arcs
                bottom_up = arcs > _BOTTOM_UP_SHARE * max(self.arcs - tried - frontier.tried, 2 * self.vertices)
            if bottom_up and self.incoming is not None:
                if unreached is None:
                    listed = (labels.distances == np.inf) & (self.incoming.degrees > 0)
                    unreached = backend.xp.flatnonzero(listed).astype(VERTEX)
                else:
                    unreached = unreached[labels.distances[unreached] == np.inf]
                found = self._sweep(BOTTOM_UP, self.incoming, labels, unreached, level)
            else:
                found = self._sweep(PUSH, self.outgoing, labels, near)
            found = self._agreed(labels, found)
        if backend.count(labels.negative[0]):
            raise InputError("the search met a negative weight, which shortest paths cannot take")

    def _sweep(self, step: int, lists: Readable, labels: Labels, vertices: Array, level: float = 0.0) -> Array:
        self.backend.comm.counters["rounds"] += 1
        return self.backend.sweep(step, lists, self.mask, labels, self.backend.own(vertices), level)

    def _all(self, vertices: Array) -> Array:
        return self.backend.allgatherv(vertices) if self.backend.comm.size > 1 else vertices

    def _agreed(self, labels: Labels, found: Array) -> Array:
        """The vertices that any rank brought nearer, once all have the least distance. Owners choose among offers."""
        backend, distances = self.backend, labels.distances
        if backend.comm.size == 1:
            return found
        offered, offers = backend.scatter(found % backend.comm.size, found, distances[found])
        distances[offered] = np.inf
        won = backend.lower(distances, offered, offers)
        found, least = backend.allgatherv(won), backend.allgatherv(distances[won])
        distances[found] = least
        return found
