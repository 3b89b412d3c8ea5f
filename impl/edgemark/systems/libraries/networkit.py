"""NetworKit's C++ algorithms, with OpenMP where they have it."""

from collections import deque
from itertools import chain, starmap
from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined
from edgemark.systems.reordering import Reordering, with_reorder
from edgemark.systems.replay import Replay, Updates
from edgemark.systems.weighted import for_pagerank, positive_edges


class NetworKit(Reordering):
    name = "networkit"
    summary = "NetworKit's C++ library"
    threaded = ("pagerank", "wcc", "lcc", "hyperanf", "stream", "triangles", "kcore", "betweenness", "communities")
    workloads = (*threaded, "bfs", "sssp", "ingest", "matching")
    declines: ClassVar = {
        "cdlp": "its label propagation is asynchronous",
        "maxflow": "its Dinic gives the value and no flow, which leaves nothing to validate",
    }
    packages = ("networkit",)
    options: ClassVar = with_reorder(
        workloads,
        {
            "wcc": {"components": Parameter(str, "serial", "which of its two methods", choices=("serial", "parallel"))},
            "lcc": {"turbo": Parameter(bool, True, "whether it first orders the edges by degree")},
            "communities": {"iterations": Parameter(int, 3, "of Leiden", least=1)},
            "matching": {"matcher": Parameter(str, "suitor", "which of its two", choices=("suitor", "path-growing"))},
        },
    )

    def lay_out(self, graph: Graph) -> None:
        import networkit

        networkit.setNumberOfThreads(self.threads)
        self.library = networkit
        if self.workload == "stream":
            self.stream = _Updating(self, graph).run
        if self.workload in ("ingest", "stream"):
            return
        if self.workload in ("lcc", "hyperanf") and graph.directed:
            raise Declined("it solves this only on undirected graphs")
        graph = for_pagerank(graph, self.params) if self.workload == "pagerank" else graph
        self.degrees = graph.degrees() if self.workload == "triangles" else np.empty(0)
        sources, targets, weights = positive_edges(graph) if self.workload == "matching" else graph.edge_list()
        # NetworKit spreads the rank of sinks only in directed graphs, and an isolated vertex is a sink.
        directed = graph.directed or (self.workload == "pagerank" and not graph.degrees().all())
        if directed and not graph.directed:
            sources, targets = graph.sources(), graph.targets
        self.build(sources, targets, None if weights is None else weights.copy(), graph.vertices, directed)

    def build(self, sources: np.ndarray, targets: np.ndarray, weights: Any, vertices: int, directed: bool) -> None:
        ends, weighted = (sources.astype(np.uint64), targets.astype(np.uint64)), weights is not None
        self.graph = self.library.GraphFromCoo((weights, ends) if weighted else ends, vertices, weighted, directed)

    def pagerank(self, iterations: int, damping: float, tolerance: float = 0) -> Answer:
        centrality = self.library.centrality
        sinks = centrality.SinkHandling.DistributeSinks
        solver = centrality.PageRank(self.graph, damp=damping, tol=tolerance, distributeSinks=sinks)
        if iterations == 0:  # It always makes one.
            return lambda: np.full(self.graph.numberOfNodes(), 1 / self.graph.numberOfNodes())
        solver.maxIterations, solver.norm = iterations, centrality.Norm.L1_NORM
        solver.run()
        return lambda: np.array(solver.scores())

    def bfs(self, source: int) -> Answer:
        return _distances(self.library.distance.BFS(self.graph, source, storePaths=False).run(), -1)

    def sssp(self, source: int) -> Answer:
        return _distances(self.library.distance.Dijkstra(self.graph, source, storePaths=False).run(), np.inf)

    def wcc(self) -> Answer:
        methods = self.library.components
        parallel = self.settings["components"] == "parallel"
        solver = (methods.ParallelConnectedComponents if parallel else methods.ConnectedComponents)(self.graph).run()
        return lambda: np.array(solver.getPartition().getVector())

    def matching(self) -> Answer:
        """Its Suitor for sorted rows is left out: the sort alone takes longer than the plain one's whole run."""
        matchers = self.library.matching
        if self.settings["matcher"] == "suitor":
            solver = matchers.SuitorMatcher(self.graph, sortSuitor=False).run()
        else:
            solver = matchers.PathGrowingMatcher(self.graph).run()
        # A vertex without a mate has the greatest unsigned number, which is -1 when signed.
        return lambda: np.array(solver.getMatching().getVector(), np.uint64).view(np.int64)

    def lcc(self) -> Answer:
        solver = self.library.centrality.LocalClusteringCoefficient(self.graph, self.settings.get("turbo", True)).run()
        return lambda: np.array(solver.scores())

    def triangles(self) -> Answer:
        """From its clustering coefficients, which are quicker than its counts for each edge."""
        coefficients, degrees = self.lcc(), self.degrees
        return lambda: np.round(coefficients() * degrees * (degrees - 1) / 2)

    def kcore(self) -> Answer:
        solver = self.library.centrality.CoreDecomposition(self.graph).run()
        return lambda: np.array(solver.scores())

    def betweenness(self, sources: list[int]) -> Answer:
        """Its Brandes takes all sources. For some, its searches count the paths, and we add up in Python."""
        if len(sources) == self.graph.numberOfNodes():
            solver = self.library.centrality.Betweenness(self.graph).run()
            return lambda: np.array(solver.scores())
        scores = np.zeros(self.graph.numberOfNodes())
        for source in sources:
            search, dependencies = self.library.distance.BFS(self.graph, source, True, True).run(), [0.0] * len(scores)
            for vertex in search.getNodesSortedByDistance()[::-1]:
                share = (1 + dependencies[vertex]) / search.numberOfPaths(vertex)
                for before in search.getPredecessors(vertex):
                    dependencies[before] += share * search.numberOfPaths(before)
            dependencies[source] = 0
            scores += dependencies
        return lambda: scores

    def communities(self, resolution: float, seed: int) -> Answer:
        self.library.setSeed(seed, True)
        solver = self.library.community.ParallelLeiden(self.graph, self.settings["iterations"], True, resolution).run()
        return lambda: np.array(solver.getPartition().getVector())

    def hyperanf(self, bits: int, seed: int) -> Answer:
        """ANF's k masks err by 0.78/√k, and HyperLogLog's m registers by 1.04/√m, so it needs fewer."""
        self.library.setSeed(seed, True)
        try:
            solver = self.library.distance.NeighborhoodFunctionApproximation(self.graph, round(2**bits * 0.75**2))
        except RuntimeError as error:
            raise Declined(f"ANF: {error}") from error
        solver.run()
        return lambda: np.array([self.graph.numberOfNodes(), *solver.getNeighborhoodFunction()])

    def ingest(self, path: str, vertices: int, directed: bool) -> Answer:
        """Its reader keeps loops. Removing them is left out of the time, in its favour."""
        graph = self.library.graphio.EdgeListReader("\t", 0, continuous=True, directed=directed).read(path)

        def degrees() -> np.ndarray:
            graph.removeSelfLoops()
            graph.removeMultiEdges()
            return np.array([graph.degree(u) if graph.hasNode(u) else 0 for u in range(vertices)])

        return degrees


class _Updating(Replay):
    """Only insertion without weights has a call for a batch. Each edge is looked for by a scan of its list."""

    system: NetworKit

    def begin(self, start: Updates) -> None:
        self.system.graph = None
        sources, targets, weights = start.distinct(self.graph.directed)[:3]
        self.system.build(sources, targets, weights, self.graph.vertices, self.graph.directed)

    def converted(self, batch: Updates) -> tuple[Any, Any]:
        columns = (column.tolist() for column in batch[:3] if column is not None)
        return (batch.sources.astype(np.uint64), batch.targets.astype(np.uint64)), list(zip(*columns, strict=True))

    def insert(self, batch: tuple[Any, Any]) -> None:
        if self.weighted:
            deque(starmap(self.system.graph.setWeight, batch[1]), 0)
        else:
            self.system.graph.addEdges(batch[0], checkMultiEdge=True)

    def delete(self, batch: tuple[Any, Any]) -> None:
        has, remove = self.system.graph.hasEdge, self.system.graph.removeEdge
        for source, target in batch[1]:
            if has(source, target):
                remove(source, target)

    def ask(self, query: str, source: int, **others: Any) -> Answer:
        if query != "pagerank":
            return super().ask(query, source, **others)
        if self.weighted:
            raise Declined("its PageRank follows the weights")
        # In an undirected graph it lets the rank of sinks leak until the end, and then scales all ranks up.
        leak = 1 if self.graph.directed else 1 - others["damping"]
        ranks = self.system.pagerank(2 * others["iterations"], others["damping"], others["tolerance"] * leak)
        return lambda: ranks() / ranks().sum()

    def edges(self) -> list[np.ndarray]:
        graph, width = self.system.graph, 2 + self.weighted
        listed = chain.from_iterable(graph.iterEdgesWeights() if self.weighted else graph.iterEdges())
        return list(np.fromiter(listed, float if self.weighted else np.int32).reshape(-1, width).T)


def _distances(solver: Any, unreached: float) -> Answer:
    def answer() -> np.ndarray:
        distances = solver.getDistances(asarray=True)
        return np.where(distances == np.finfo(float).max, unreached, distances)

    return answer
