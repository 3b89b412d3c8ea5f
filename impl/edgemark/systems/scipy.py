"""SciPy's sparse matrices and `csgraph`, on one thread."""

from typing import ClassVar

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import PRECISION, Answer, System


class SciPy(System):
    name = "scipy"
    summary = "scipy.sparse products and scipy.sparse.csgraph"
    workloads = ("pagerank", "bfs", "sssp", "wcc", "spmm")
    packages = ("scipy", "numpy")
    options: ClassVar = {"pagerank": {"precision": PRECISION}}

    def prepare(self, graph: Graph) -> None:
        from scipy.sparse import csgraph, csr_array

        if self.workload == "spmm":
            self.matrix, self.dense = graph.matrix(np.float32), np.array(graph.extras["dense"])
            return
        # csgraph converts anything but float64 values and int32 indices, again on every call.
        self.real = np.dtype(f"float{self.settings.get('precision', 64)}")
        values = np.ones(graph.arcs, self.real) if graph.weights is None else graph.weights.copy()
        index = np.int32 if graph.arcs < 2**31 else np.int64
        arrays = values, graph.targets.astype(index), graph.offsets.astype(index)
        self.matrix, self.csgraph = csr_array(arrays, shape=(graph.vertices,) * 2), csgraph
        if self.workload == "pagerank":
            self.degrees = graph.degrees()
            self.matrix = self.matrix.T.tocsr() if graph.directed else self.matrix

    def pagerank(self, iterations: int, damping: float) -> Answer:
        vertices, sinks = len(self.degrees), np.flatnonzero(self.degrees == 0)
        share = (damping / np.maximum(self.degrees, 1)).astype(self.real)
        ranks = np.full(vertices, 1 / vertices, self.real)
        for _ in range(iterations):
            everywhere = (1 - damping + damping * float(ranks[sinks].sum())) / vertices
            ranks *= share
            ranks = self.matrix @ ranks
            ranks += everywhere
        return lambda: ranks

    def bfs(self, source: int) -> Answer:
        """SciPy gives the search tree. Reading depths off it is left out of the time, in its favour."""
        order, parents = self.csgraph.breadth_first_order(self.matrix, source)

        def depths() -> np.ndarray:
            above = np.where(parents < 0, source, parents)
            hops = (parents >= 0).astype(np.int64)
            while (above != source).any():
                hops, above = hops + hops[above], above[above]
            reached = np.full(len(parents), -1)
            reached[order] = hops[order]
            return reached

        return depths

    def sssp(self, source: int) -> Answer:
        distances = self.csgraph.dijkstra(self.matrix, indices=source)
        return lambda: distances

    def wcc(self) -> Answer:
        """The matrix is symmetric, so strong components are the weak ones, and need no transpose."""
        labels = self.csgraph.connected_components(self.matrix, connection="strong")[1]
        return lambda: labels

    def spmm(self) -> Answer:
        product = self.matrix @ self.dense
        return lambda: product
