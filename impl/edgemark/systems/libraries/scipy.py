"""SciPy's sparse matrices and `csgraph`, on one thread."""

from typing import Any, ClassVar

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import PRECISION, Answer, Declined
from edgemark.systems.capacities import FlowNetwork
from edgemark.systems.reordering import Reordering, with_reorder
from edgemark.systems.replay import Replay, Updates
from edgemark.systems.weighted import for_pagerank, whole_weights


class SciPy(Reordering):
    name = "scipy"
    summary = "scipy.sparse products and scipy.sparse.csgraph"
    workloads = ("pagerank", "bfs", "sssp", "wcc", "cdlp", "maxflow", "spmm", "stream")
    packages = ("scipy", "numpy")
    options: ClassVar = with_reorder(workloads, {"pagerank": {"precision": PRECISION}})

    def lay_out(self, graph: Graph) -> None:
        from scipy.sparse import csgraph

        if self.workload == "stream":
            self.csgraph, self.real, self.stream = csgraph, np.dtype(np.float64), _Rebuilding(self, graph).run
            return
        if self.workload == "spmm":
            self.matrix, self.dense = graph.matrix(np.float32), np.array(graph.extras["dense"])
            return
        self.real, self.csgraph = np.dtype(f"float{self.settings.get('precision', 64)}"), csgraph
        if self.workload == "maxflow":
            self.network = FlowNetwork(graph, lambda bounded: _matrix(bounded, whole_weights(bounded, np.int32)))
            self.arcs = graph.sources(), graph.targets
            return
        graph = for_pagerank(graph, self.params) if self.workload == "pagerank" else graph
        values = np.ones(graph.arcs, self.real) if graph.weights is None else graph.weights.astype(self.real)
        self.matrix = _matrix(graph, values)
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
        """SciPy gives the search's order and tree. A level ends with the last child of the level before."""
        order, parents = self.csgraph.breadth_first_order(self.matrix, source)

        def depths() -> np.ndarray:
            children = np.bincount(parents[order[1:]], minlength=len(parents))[order].cumsum()
            ends = [0, 1]
            while ends[-1] < len(order):
                ends.append(1 + children.item(ends[-1] - 1))
            hops = np.full(len(parents), -1, np.int32)
            hops[order] = np.repeat(np.arange(len(ends) - 1, dtype=np.int32), np.diff(ends))
            return hops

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
        labels, rows = self.first_labels(vertices).astype(index), np.arange(vertices + 1, dtype=index)
        ones, heard = np.ones(vertices, np.int32), np.flatnonzero(np.diff(self.matrix.indptr))
        for _ in range(iterations):
            counts = self.matrix @ type(self.matrix)((ones, labels, rows), shape=self.matrix.shape)
            scores = counts.indices - (counts.data.astype(np.int64) << 32)
            labels[heard] = np.minimum.reduceat(scores, counts.indptr[heard]) & 0xFFFFFFFF
        return lambda: labels

    def maxflow(self, source: int, sink: int) -> Answer:
        """Dinic's algorithm. It gives the net flow between each pair."""
        net = self.csgraph.maximum_flow(self.network.between(source, sink), source, sink).flow
        return lambda: np.maximum(net[self.arcs], 0) if net.nnz else np.zeros(len(self.arcs[0]))

    def spmm(self) -> Answer:
        product = self.matrix @ self.dense
        return lambda: product


def _matrix(graph: Graph, values: np.ndarray) -> Any:
    """csgraph converts anything but float64 values and int32 indices, again on every call."""
    from scipy.sparse import csr_array

    index = np.int32 if graph.arcs < 2**31 else np.int64
    return csr_array((values, graph.targets.astype(index), graph.offsets.astype(index)), shape=(graph.vertices,) * 2)


class _Rebuilding(Replay):
    """A new CSR for each batch, by merging the old one with the batch's. That takes linear time, and no sort."""

    system: SciPy

    def begin(self, start: Updates) -> None:
        if self.weighted and not self.graph.extras["weights"].all():
            raise Declined("its sums of matrices drop an edge of weight 0")
        self.matrix = self._matrix(self.converted(start))

    def converted(self, batch: Updates) -> Updates:
        return batch if self.graph.directed else batch.both_ways()

    def insert(self, batch: Updates) -> None:
        if self.weighted:
            self.delete(batch._replace(weights=None))
        self.matrix = self.matrix + self._matrix(batch)

    def delete(self, batch: Updates) -> None:
        gone = self._matrix(batch)
        self.matrix = self.matrix - self.matrix.multiply(gone) if self.weighted else self.matrix > gone

    def ask(self, query: str, source: int, **others: Any) -> Answer:
        values = self.matrix.data if self.weighted and query != "pagerank" else np.ones(self.matrix.nnz)
        matrix = type(self.matrix)((values, self.matrix.indices, self.matrix.indptr), self.matrix.shape)
        self.system.matrix, self.system.degrees = matrix.T if query == "pagerank" else matrix, np.diff(matrix.indptr)
        return super().ask(query, source, **others)

    def edges(self) -> list[np.ndarray]:
        arcs = self.matrix.tocoo()
        once = self.graph.directed | (arcs.row < arcs.col)
        return [column[once] for column in (arcs.row, arcs.col, arcs.data)[: 2 + self.weighted]]

    def size(self) -> tuple[int, int]:
        return self.matrix.data.nbytes + self.matrix.indices.nbytes + self.matrix.indptr.nbytes, self.matrix.nnz

    def _matrix(self, batch: Updates) -> Any:
        from scipy.sparse import csr_array

        batch = batch if batch.weights is None else batch.distinct(directed=True)
        values = np.ones(len(batch.sources), bool) if batch.weights is None else batch.weights
        return csr_array((values, batch[:2]), shape=(self.graph.vertices,) * 2)
