"""Our dynamic graph: replaying streams, and as the structure under the analytics."""

from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.parallel.jit.hashing import permutation
from edgemark.parallel.threads import spans
from edgemark.systems.base import Answer, Declined, System
from edgemark.systems.replay import Replay, Updates

_TIERS = {
    "resident": Parameter(int, None, "the most arcs that a rank keeps in the device's memory", least=1, below=2**62),
    "folder": Parameter(str, None, "for the file of the other lists; TMPDIR unless given"),
}
_GROWN = {"grown": Parameter(int, None, "insert the edges shuffled, so many at a time, not in one load", least=1)}
_INCREMENTAL = {"incremental": Parameter(bool, True, "whether a query updates the last answer")}


class InPlace(System):
    """The three analytics, by the `searched` object's methods."""

    searched: Any

    def bfs(self, source: int) -> Answer:
        return self.searched.bfs(source).view

    def sssp(self, source: int) -> Answer:
        return self.searched.sssp(source).view

    def pagerank(self, iterations: int, damping: float, tolerance: float | None = None) -> Answer:
        if self.workload == "pagerank" and self.params.get("weights", "unit") != "unit":
            raise Declined("its PageRank ignores weights")
        return self.searched.pagerank(iterations, damping, tolerance).view


class Dynamic(InPlace):
    name = "dynamic"
    summary = "Lists in pooled blocks, changed in batches and analysed in place, over MPI ranks and threads"
    workloads = threaded = on_cuda = ("stream", "pagerank", "bfs", "sssp")
    packages = ("numba", "numpy", "mpi4py")
    options: ClassVar = dict.fromkeys(workloads, _TIERS | _GROWN) | {"stream": _TIERS | _INCREMENTAL}
    distributed, ours, precedence = True, True, 1

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.dynamic import DynamicGraph

        self.graph_class: Any = DynamicGraph
        self.where: dict[str, Any] = (
            self.placement | {"gather": False} | {name: self.settings.get(name) for name in _TIERS}
        )
        if self.workload == "stream":
            self.stream = _Replay(self, graph).run
        elif "grown" in self.settings:
            edges, weighted = Updates(*graph.edge_list()), graph.weights is not None
            self.searched = DynamicGraph(graph.vertices, directed=graph.directed, weights=weighted, **self.where)
            order = permutation(graph.edges, 1)
            for rows in spans(graph.edges, self.settings["grown"]):
                self.searched.insert(*edges.rows(np.array_split(order[rows], self.comm.size)[self.comm.rank]))
        else:
            self.searched = DynamicGraph.from_graph(graph, **self.where)


class _Replay(Replay):
    merges, keeps = ("sum", "min", "max", "first", "last"), ("weights", "times", "types")
    system: Dynamic

    def converted(self, batch: Updates) -> Updates:
        """This rank's share, on its device."""
        comm, count = self.system.comm, len(batch.sources)
        share = batch.rows(slice(count * comm.rank // comm.size, count * (comm.rank + 1) // comm.size))
        if self.system.device == "cpu":
            return share
        from edgemark.parallel.cuda.gpu import to_device

        return share.mapped(to_device)

    def begin(self, start: Updates) -> None:
        self.held: Any = None
        self.follower: Any = None
        kept = {name: name in self.graph.extras for name in self.keeps}
        self.held = self.system.graph_class(
            self.graph.vertices, directed=self.graph.directed, merge=self.merge, **kept, **self.system.where
        )
        self.held.insert(*self.converted(start))

    def insert(self, batch: Updates) -> None:
        self.held.insert(*batch)

    def delete(self, batch: Updates) -> None:
        self.held.delete(batch.sources, batch.targets, batch.types)

    def ask(self, query: str, source: int, **others: Any) -> Answer:
        filters = {"window": others["window"], "types": self.graph.extras.get("seen")}
        asked = {name: others[name] for name in ("damping", "tolerance")} if query == "pagerank" else {"source": source}
        if self.system.settings["incremental"]:
            self.follower = self.follower or getattr(self.held, f"follow_{query}")(**asked, **filters)
            answer = self.follower()
        else:
            answer = getattr(self.held, query)(**asked, **filters)
        return lambda: answer

    def edges(self) -> list[np.ndarray]:
        return [column for column in self.held.edge_list() if column is not None]

    def size(self) -> tuple[int, int]:
        return self.held.bytes, self.held.edges * (1 if self.graph.directed else 2)
