"""igraph's C core, on one thread."""

from typing import ClassVar

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class IGraph(System):
    name = "igraph"
    summary = "igraph's C library"
    workloads = ("bfs", "sssp", "wcc")
    declines: ClassVar = {"pagerank": "its PageRank solves to convergence, and cannot stop after a fixed count"}
    packages = ("igraph",)

    def prepare(self, graph: Graph) -> None:
        import igraph

        sources, targets, weights = graph.edge_list()
        # The base class returns plain lists, where `Graph` would wrap them in objects inside the timing.
        edges = np.column_stack([sources, targets]).astype(np.int64).data if len(sources) else []
        # igraph remembers that a graph is connected, and then skips the search. A spare vertex prevents that.
        self.graph = igraph.GraphBase(graph.vertices + (self.workload == "wcc"), edges, graph.directed)
        self.weights = None if weights is None else weights.tolist()

    def bfs(self, source: int) -> Answer:
        order, layers, parents = self.graph.bfs(source)

        def depths() -> np.ndarray:
            hops = np.full(len(parents), -1)
            hops[order[: layers[-1]]] = np.repeat(np.arange(len(layers) - 1), np.diff(layers))
            return hops

        return depths

    def sssp(self, source: int) -> Answer:
        distances = self.graph.distances(source, weights=self.weights, algorithm="dijkstra")
        return lambda: np.array(distances[0], float)

    def wcc(self) -> Answer:
        labels = self.graph.connected_components("weak")
        return lambda: np.array(labels[:-1])
