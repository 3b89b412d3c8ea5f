"""Answers that follow a changing graph, and are brought up to date from the last one when they are next read."""

import math

import numpy as np

from edgemark.engines.dynamic.backend import Labels
from edgemark.engines.dynamic.batch import Array, Batch
from edgemark.engines.dynamic.blocks import Mask
from edgemark.engines.dynamic.structure import Structure

# Noting a batch takes as long as so many more of its rows would. One batch of a few rows is always repaired.
_ROWS_FOR_A_CALL, _FEW = 128, 64


class FollowedSearch:
    # Once this share of the arcs has changed, a new search is quicker than a repair.
    most_changed = 1 / 128

    def __init__(self, graph: Structure, mask: Mask, source: int, weighted: bool) -> None:
        self.graph, self.mask, self.source, self.weighted = graph, mask, source, weighted
        # None while a new search is due.
        self.labels: Labels | None = None
        # Since the last answer: the arcs that changed, and those of them that were on a shortest path.
        self.touched: list[Array] = []
        self.tight: list[Array] = []
        self.rows = self.repairs = 0

    def before(self, arcs: Batch) -> None:
        graph, xp = self.graph, self.graph.xp
        self.rows += arcs.size + _ROWS_FOR_A_CALL
        most = max(self.most_changed * graph.arcs / graph.backend.comm.size, _ROWS_FOR_A_CALL + _FEW)
        if self.labels is None or self.rows > most:
            self.labels, self.touched, self.tight = None, [], []
            graph.watchers.discard(self)
            return
        self.labels = self._widened(self.labels)
        here, there = (self.labels.distances[arcs.ends[:, end]] for end in (0, 1))
        # An arc from a vertex that was not reached is tried if ever that is.
        self.touched.append(arcs.chosen(xp, here < np.inf).ends)
        ends = arcs.chosen(xp, (there < np.inf) & (here + (not self.weighted) <= there)).ends
        self.tight.append(ends[self._supports(self.labels, ends)])

    def distances(self) -> Array:
        """Collective."""
        graph, labels = self.graph, self.labels and self._widened(self.labels)
        # A search that fails leaves nothing to repair.
        self.labels = None
        if graph.backend.count(labels is None) == 0 and labels and self._repair(labels):
            self.repairs += 1
        else:
            distances = graph.distances(self.mask, self.source, self.weighted)
            labels = Labels.of(graph.xp, distances, self.weighted)
        self.labels, self.touched, self.tight, self.rows = labels, [], [], 0
        graph.watchers.add(self)
        return labels.distances

    def _repair(self, labels: Labels) -> bool:
        graph, xp = self.graph, self.graph.xp
        none = Batch.blank(xp, 0, graph.columns).ends
        ends, tight = xp.concatenate([none, *self.touched]), xp.concatenate([none, *self.tight])
        lengths = self._lengths(ends)
        if graph.backend.count((lengths < 0).sum()):
            return False
        suspects = xp.unique(graph.backend.allgatherv(tight[:, 1][~self._supports(labels, tight)]))
        if len(suspects):
            graph.keep_incoming()
        offers = ends[:, 0].copy(), ends[:, 1].copy(), lengths
        return graph.analytics(self.mask).repair(labels, self.source, suspects, offers)

    def _widened(self, labels: Labels) -> Labels:
        widened = self.graph.widened
        return labels._replace(distances=widened(labels.distances, np.inf), marks=widened(labels.marks, 0))

    def _supports(self, labels: Labels, ends: Array) -> Array:
        return labels.distances[ends[:, 0]] + self._lengths(ends) <= labels.distances[ends[:, 1]]

    def _lengths(self, ends: Array) -> Array:
        """Of this rank's arcs as they are now. One that is absent or not seen is endless."""
        xp = self.graph.xp
        met, values = self.graph.find_own(ends)
        seen = met & seen_arcs(xp, self.mask, Batch(ends, values))
        return xp.where(seen, values[:, 0] if self.weighted else xp.ones(len(ends)), np.inf)


class FollowedRanks:
    """The iteration starts from the last ranks, which are near the new ones."""

    def __init__(self, graph: Structure, mask: Mask, damping: float, tolerance: float) -> None:
        self.graph, self.mask, self.damping, self.tolerance = graph, mask, damping, tolerance
        self.last: Array | None = None
        self.changes = -1

    def ranks(self) -> Array:
        """Collective."""
        graph, start = self.graph, None
        if self.changes != graph.changes:
            if self.last is not None and graph.vertices:
                start = graph.xp.maximum(graph.widened(self.last, 0), (1 - self.damping) / graph.vertices)
                start *= graph.widened(graph.living, False)
                start /= start.sum()
            enough = enough_iterations(self.damping, self.tolerance)
            self.last = graph.pagerank(self.mask, start, enough, self.damping, self.tolerance)
            self.changes = graph.changes
        return self.last


def enough_iterations(damping: float, tolerance: float) -> int:
    """The change starts below 2, and shrinks by the damping each time."""
    return math.ceil(math.log(tolerance / 2, damping)) + 1 if damping else 1


def seen_arcs(xp: Array, mask: Mask, batch: Batch) -> Array:
    """Which arcs of a batch are seen. The last of a mask's types is never marked."""
    seen = xp.ones(batch.size, bool)
    if mask.by_type:
        seen &= mask.types[xp.minimum(batch.ends[:, 2], len(mask.types) - 1)]
    if mask.by_time:
        seen &= (batch.values[:, -2] <= mask.until) & (batch.values[:, -1] >= mask.since)
    return seen
