"""The back end for a GPU."""

from pathlib import Path

import numpy as np

from edgemark.engines.dynamic.backend import FARTHEST, Backend, Labels, Readable
from edgemark.engines.dynamic.blocks import Columns, Mask
from edgemark.engines.dynamic.cuda import sweeps
from edgemark.engines.dynamic.cuda.balance import launch_evenly
from edgemark.engines.dynamic.cuda.lists import DeviceLists, PinnedLists
from edgemark.graph.csr import VERTEX
from edgemark.parallel.cuda import collectives, gpu
from edgemark.parallel.cuda.gpu import Array, device_offsets, launch, xp


class CudaBackend(Backend):
    xp = xp

    def put(self, array: np.ndarray) -> Array:
        return gpu.to_device(array)

    def get(self, array: Array) -> np.ndarray:
        return gpu.to_host(array)

    def lists(self, vertices: int, columns: Columns) -> DeviceLists:
        return DeviceLists(vertices, columns)

    def tiers(self, vertices: int, columns: Columns, folder: Path | None) -> tuple[DeviceLists, PinnedLists]:
        return DeviceLists(vertices, columns), PinnedLists(vertices, columns)

    def frontier(self, lists: Readable, mask: Mask, labels: Labels, share: float) -> "_Frontier":
        return _Frontier(self, labels, share)

    def sweep(self, step: int, lists: Readable, mask: Mask, labels: Labels, vertices: Array, level: float) -> Array:
        found, count = xp.empty(len(labels.marks), VERTEX), xp.zeros(1, np.int32)
        for blocks, some in lists.visit(xp.ascontiguousarray(vertices)):
            offsets = device_offsets(lists.degrees[some])
            launch_evenly(sweeps.sweep, offsets, step, blocks, mask, labels, level, some, found, count)
        found = found[: int(count[0])].copy()
        labels.marks[found] = 0
        return found

    def spread(self, pulling: bool, lists: Readable, mask: Mask, shares: Array, vertices: Array) -> Array:
        sums = xp.zeros(len(shares), np.float64)
        for blocks, some in lists.visit(vertices):
            offsets = device_offsets(lists.degrees[some])
            launch_evenly(sweeps.spread, offsets, int(pulling), blocks, mask, shares, some, sums)
        return sums

    def lower(self, distances: Array, vertices: Array, offers: Array) -> Array:
        better = offers < distances[vertices]
        vertices = vertices[better]
        launch(sweeps.lower, len(vertices), distances, vertices, offers[better])
        return xp.unique(vertices)

    def alltoallv(self, items: Array, counts: np.ndarray) -> Array:
        return collectives.alltoallv(self.comm, items, counts)[0]

    def allgatherv(self, items: Array) -> Array:
        return collectives.allgatherv(self.comm, items)


class _Frontier:
    tried = 0

    def __init__(self, backend: Backend, labels: Labels, share: float) -> None:
        self.backend, self.labels, self.share, self.horizon = backend, labels, share, 0.0
        self.far: list[Array] = []

    def advance(self, found: Array) -> tuple[Array, float]:
        distances = self.labels.distances
        if not self.labels.weighted:
            return found, self.backend.least(distances[found].max() if len(found) else np.inf)
        near = self._sorted_out(found)
        if not self.backend.count(len(near)):
            # One that has come within the horizon since it was put aside has been tried.
            pile, self.far, horizon = xp.unique(xp.concatenate(self.far)), [], np.inf
            if len(pile := pile[distances[pile] > self.horizon]):
                # The midpoint stands in for the mean, whose rounding could differ between runs.
                least, most = float(distances[pile].min()), float(distances[pile].max())
                horizon = min(least + self.share * (most - least) / 2, FARTHEST)
            self.horizon = self.backend.least(horizon)
            near = self._sorted_out(pile)
        return near, self.horizon

    def _sorted_out(self, vertices: Array) -> Array:
        within = self.labels.distances[vertices] <= self.horizon
        self.far.append(vertices[~within])
        return vertices[within]
