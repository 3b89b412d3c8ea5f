"""The usual way to change a graph on a GPU: sort all arcs again for each batch, with CuPy, and make a new CSR."""

from typing import Any

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Declined, System
from edgemark.systems.replay import Replay, Updates


class SortedCSR(System):
    name = "csr-sort"
    summary = "A CSR on a GPU, rebuilt for each batch by CuPy's radix sort"
    workloads = on_cuda = ("stream",)
    on_cpu, optional = False, True

    def prepare(self, graph: Graph) -> None:
        if len(graph.extras["asked"]):
            raise Declined("it answers no queries; set queries=0")
        self.stream = _Sorting(self, graph).run


class _Sorting(Replay):
    """It keeps each arc as one number too, so that a batch need not expand the CSR first."""

    keeps = ()

    def begin(self, start: Updates) -> None:
        from edgemark.parallel.cuda.gpu import xp

        self.xp, self.keys = xp, xp.empty(0, np.int64)
        self.firsts = xp.arange(self.graph.vertices + 1, dtype=np.int64) << 32
        self.insert(self.converted(start))

    def converted(self, batch: Updates) -> Any:
        from edgemark.parallel.cuda.gpu import to_device

        sources, targets = (batch if self.graph.directed else batch.both_ways())[:2]
        return to_device(sources.astype(np.int64) << 32 | targets)

    def insert(self, batch: Any) -> None:
        keys = self.xp.concatenate([self.keys, batch])
        keys.sort()
        distinct = self.xp.ones(len(keys), bool)
        distinct[1:] = keys[1:] != keys[:-1]
        self._rebuild(keys[distinct])

    def delete(self, batch: Any) -> None:
        """The arcs that stay are in order already."""
        if len(self.keys):
            places = self.xp.minimum(self.xp.searchsorted(self.keys, batch), len(self.keys) - 1)
            kept = self.xp.ones(len(self.keys), bool)
            kept[places[self.keys[places] == batch]] = False
            self._rebuild(self.keys[kept])

    def edges(self) -> list[np.ndarray]:
        sources, targets = np.arange(self.graph.vertices, dtype=np.int32), self.targets.get()
        sources = sources.repeat(np.diff(self.offsets.get()))
        once = self.graph.directed | (sources < targets)
        return [sources[once], targets[once]]

    def size(self) -> tuple[int, int]:
        return sum(array.nbytes for array in (self.keys, self.offsets, self.targets)), len(self.keys)

    def _rebuild(self, keys: Any) -> None:
        self.keys, self.offsets, self.targets = keys, self.xp.searchsorted(keys, self.firsts), keys.astype(np.int32)
