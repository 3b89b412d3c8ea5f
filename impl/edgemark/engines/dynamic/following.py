"""Answers that follow a changing graph, and are brought up to date from the last one when they are next read."""

import math

import numpy as np

from edgemark.engines.dynamic.backend import Labels
from edgemark.engines.dynamic.batch import Array, Batch
from edgemark.engines.dynamic.blocks import Mask
from edgemark.engines.dynamic.structure import Structure, as_depths, as_distances

# Noting a batch takes as long as so many more of its rows would. One batch of a few rows is always repaired.
_ROWS_FOR_A_CALL, _FEW = 128, 64


class FollowedSearch:
    # Once this share of the arcs has changed, a new search is quicker than a repair.
    most_changed = 1 / 128

    def __init__(self, graph: Structure, mask: Mask, source: int, hops: bool) -> None:
        """It answers with depths if it counts `hops`, and else with distances."""
        self.graph, self.mask, self.source, self.hops = graph, mask, source, hops
        self.weighted = not hops and bool(graph.columns.weighted)
        # The last new search's answer, and the labels that are made from it once there is a repair to prepare.
        self.found: Array = None
        self.labels: Labels | None = None
        # Since the last answer: the arcs that changed; and those that may have been on a shortest path, with the
        # distance that each gave its target.
        self.touched: list[Array] = []
        self.tight: list[tuple[Array, Array]] = []
        # The rows of the batches since then, and how many answers were repairs.
        self.noted = self.repairs = 0

    def before(self, arcs: Batch) -> None:
        graph, xp, rows = self.graph, self.graph.xp, self.graph.slots.rows
        self.noted += arcs.size + _ROWS_FOR_A_CALL
        if self.noted > max(self.most_changed * graph.arcs / graph.backend.comm.size, _ROWS_FOR_A_CALL + _FEW):
            self._forget()
            return
        distances = self._labels(rows).distances
        sources, targets = arcs.ends[:, 0], arcs.ends[:, 1]
        here, there = distances[sources], distances[xp.minimum(targets, rows - 1)]
        # Only its owner knows a ghost's distance.
        there[targets >= rows] = np.inf
        # An arc from a vertex that was not reached is tried if ever that is.
        reached = here < np.inf
        self.touched.append(arcs.ends.take(xp.flatnonzero(reached), axis=0))
        asked = xp.flatnonzero(reached & (here + (not self.weighted) <= there))
        ends = arcs.ends.take(asked, axis=0)
        given = here[asked] + self._lengths(ends)
        tight = xp.flatnonzero((given < np.inf) & (given <= there[asked]))
        self.tight.append((ends.take(tight, axis=0), given[tight]))

    def answer(self) -> Array:
        """Collective. For this rank's rows, in a new array."""
        graph, rows, is_watching = self.graph, self.graph.slots.rows, self in self.graph.watchers
        # A search that fails leaves nothing to repair.
        graph.watchers.discard(self)
        if graph.backend.count(not is_watching) == 0 and self._repair():
            self.repairs += 1
            distances = self._labels(rows).distances[:rows]
            answer = as_depths(graph.xp, distances) if self.hops else distances.copy()
        else:
            self._forget()
            asked = self.mask, self.source
            self.found = graph.depths(*asked) if self.hops else graph.distances(*asked, self.weighted)
            answer = self.found.copy()
        self.touched, self.tight, self.noted = [], [], 0
        graph.watchers.add(self)
        return answer

    def _forget(self) -> None:
        self.found, self.labels, self.touched, self.tight = None, None, [], []
        self.graph.watchers.discard(self)

    def _labels(self, slots: int) -> Labels:
        """For so many at least."""
        xp, widened = self.graph.xp, self.graph.backend.widened
        labels = self.labels or Labels.of(xp, as_distances(xp, self.found) if self.hops else self.found, self.weighted)
        if len(labels.marks) < slots:
            labels = Labels.of(xp, widened(labels.distances, slots, np.inf), self.weighted)
        self.found, self.labels = None, labels
        return labels

    def _repair(self) -> bool:
        graph, xp = self.graph, self.graph.xp
        none = Batch.blank(xp, 0, graph.columns).ends
        ends = xp.concatenate([none, *self.touched])
        lengths = self._lengths(ends)
        if graph.backend.count((lengths < 0).sum()):
            return False
        suspects = self._suspects(*map(xp.concatenate, zip((none, xp.empty(0)), *self.tight, strict=True)))
        if graph.backend.count(len(suspects)):
            graph.keep_incoming()
        offers = ends[:, 0].copy(), ends[:, 1].copy(), lengths
        return graph.analytics(self.mask).repair(self._labels(graph.slots.count), self.source, suspects, offers)

    def _suspects(self, ends: Array, given: Array) -> Array:
        """This rank's rows that had their distance from an arc that has since gone or grown longer."""
        slots, distances = self.graph.slots, self._labels(self.graph.slots.rows).distances
        worse = distances[ends[:, 0]] + self._lengths(ends) > given
        rows, given = slots.to_owners(slots.ids(ends[:, 1][worse]), given[worse])
        return self.graph.xp.unique(rows[given <= distances[rows]])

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
        self.changes, self.slots = -1, graph.slots

    def ranks(self) -> Array:
        """Collective."""
        graph, start = self.graph, None
        if self.changes != graph.changes:
            if self.last is not None and graph.vertices and self.slots is graph.slots:
                start = graph.backend.widened(self.last, graph.slots.rows, 0)
                start = graph.xp.maximum(start, (1 - self.damping) / graph.vertices) * graph.living
                start /= graph.backend.total(start.sum())
            enough = enough_iterations(self.damping, self.tolerance)
            self.last = graph.pagerank(self.mask, start, enough, self.damping, self.tolerance)
            self.changes, self.slots = graph.changes, graph.slots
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
