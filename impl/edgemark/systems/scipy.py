"""SciPy's sparse matrices and `csgraph`, on one thread."""

from typing import ClassVar

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import PRECISION, Answer, System, whole_weights


class SciPy(System):
    name = "scipy"
    summary = "scipy.sparse products and scipy.sparse.csgraph"
    workloads = ("pagerank", "bfs", "sssp", "wcc", "cdlp", "maxflow", "spmm")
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
        if self.workload == "maxflow":
            values, self.arcs = whole_weights(graph, np.int32), (graph.sources(), graph.targets)
        index = np.int32 if graph.arcs < 2**31 else np.int64
        arrays = values, graph.targets.astype(index), graph.offsets.astype(index)
        self.matrix, self.csgraph = csr_array(arrays, shape=(graph.vertices,) * 2), csgraph
        if self.workload == "cdlp":
            self.matrix = (self.matrix + self.matrix.T if graph.directed else self.matrix).astype(np.int32)
        if self.workload == "pagerank":
            self.degrees = graph.degrees()
            self.matrix = self.matrix.T.tocsr() if graph.directed else self.matrix

    def pagerank(self, iterations: int, damping: float, tolerance: float = 0) -> Answer:
        vertices, sinks = len(self.degrees), np.flatnonzero(self.degrees == 0)
        share = (damping / np.maximum(self.degrees, 1)).astype(self.real)
        ranks = np.full(vertices, 1 / vertices, self.real)
        for _ in range(iterations):
            everywhere = (1 - damping + damping * float(ranks[sinks].sum())) / vertices
            before = ranks.copy() if tolerance else ranks
            ranks *= share
            ranks = self.matrix @ ranks
            ranks += everywhere
            if tolerance and abs(ranks - before).sum() < tolerance:
                break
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

    def cdlp(self, iterations: int) -> Answer:
        """A product with the labels' indicator matrix counts each vertex's neighbours by label."""
        vertices, index = self.matrix.shape[0], self.matrix.indices.dtype
        labels, rows = np.arange(vertices, dtype=index), np.arange(vertices + 1, dtype=index)
        ones, heard = np.ones(vertices, np.int32), np.flatnonzero(np.diff(self.matrix.indptr))
        for _ in range(iterations):
            counts = self.matrix @ type(self.matrix)((ones, labels, rows), shape=self.matrix.shape)
            scores = counts.indices - (counts.data.astype(np.int64) << 32)
            labels[heard] = np.minimum.reduceat(scores, counts.indptr[heard]) & 0xFFFFFFFF
        return lambda: labels

    def maxflow(self, source: int, sink: int) -> Answer:
        """Dinic's algorithm. It gives the net flow between each pair."""
        net = self.csgraph.maximum_flow(self.matrix, source, sink).flow
        return lambda: np.maximum(net[self.arcs], 0) if net.nnz else np.zeros(len(self.arcs[0]))

    def spmm(self) -> Answer:
        product = self.matrix @ self.dense
        return lambda: product
