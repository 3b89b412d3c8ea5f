"""igraph's C core, on one thread."""

import random
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined
from edgemark.systems.capacities import FlowNetwork
from edgemark.systems.reordering import Reordering, with_reorder


class IGraph(Reordering):
    name = "igraph"
    summary = "igraph's C library"
    workloads = ("bfs", "sssp", "wcc", "lcc", "hyperanf", "maxflow", "kcore", "betweenness", "communities")
    declines: ClassVar = {
        "pagerank": "its PageRank solves to convergence, and cannot stop after a fixed count",
        "cdlp": "its label propagation is asynchronous, and breaks ties at random",
    }
    packages = ("igraph",)
    options: ClassVar = with_reorder(
        workloads, {"communities": {"iterations": Parameter(int, 2, "of Leiden", least=1)}}
    )

    def lay_out(self, graph: Graph) -> None:
        import igraph

        if self.workload == "lcc" and graph.directed:
            raise Declined("its clustering coefficient ignores direction")
        sources, targets, weights = graph.edge_list()
        self.given = graph
        # The base class returns plain lists, where `Graph` would wrap them in objects inside the timing.
        edges = np.column_stack([sources, targets]).astype(np.int64).data if len(sources) else []
        # igraph remembers that a graph is connected, and then skips the search. A spare vertex prevents that.
        self.graph = igraph.GraphBase(graph.vertices + (self.workload == "wcc"), edges, graph.directed)
        if self.workload == "maxflow":
            self.network = FlowNetwork(graph, lambda bounded: np.asarray(bounded.edge_list()[2]).tolist())
            # For each arc, its edge and which way it runs. A positive flow on an edge goes to the greater vertex.
            rising = graph.directed | (graph.sources() < graph.targets)
            self.edges, self.signs = rising.cumsum() - 1, np.where(rising, 1.0, -1.0)
            self.edges[~rising] = [] if graph.directed else np.argsort(targets, kind="stable")
        else:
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

    def lcc(self) -> Answer:
        coefficients = self.graph.transitivity_local_undirected(mode="zero")
        return lambda: np.array(coefficients)

    def kcore(self) -> Answer:
        cores = self.graph.coreness()
        return lambda: np.array(cores)

    def betweenness(self, sources: list[int]) -> Answer:
        """It halves an undirected graph's."""
        scores = self.graph.betweenness(sources=sources)
        return lambda: np.array(scores) * (1 if self.given.directed else 2)

    def communities(self, resolution: float, seed: int) -> Answer:
        """It draws from Python's own generator."""
        random.seed(seed)
        how = {"resolution": resolution, "normalize_resolution": True, "n_iterations": self.settings["iterations"]}
        labels = self.graph.community_leiden(edge_weights=self.weights, **how)[0]
        return lambda: np.array(labels)

    def hyperanf(self, bits: int, seed: int) -> Answer:
        """Exactly, by a search from every vertex. It counts an undirected pair once."""
        apart = np.array(self.graph.path_length_hist()[0]) * (1 if self.given.directed else 2)
        return lambda: np.append(self.given.vertices, apart).cumsum()

    def maxflow(self, source: int, sink: int) -> Answer:
        flows = self.graph.maxflow(source, sink, self.network.between(source, sink))[1]
        return lambda: np.maximum(np.array(flows, float)[self.edges] * self.signs, 0)
