"""rustworkx's blossom algorithm, which is cubic in the vertices, and its graphs under a stream."""

from typing import Any

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined, System
from edgemark.systems.replay import Replay, Updates
from edgemark.systems.weighted import positive_edges, scaled_weights

MOST_VERTICES = 20_000


class Rustworkx(System):
    name = "rustworkx"
    summary = "rustworkx's linked lists, and its optimal matching for graphs of a few thousand vertices"
    workloads = ("matching", "stream")
    packages = ("rustworkx",)

    def prepare(self, graph: Graph) -> None:
        import rustworkx

        if self.workload == "stream":
            self.library = rustworkx
            self.stream = _Updating(self, graph).run
            return
        if graph.vertices > MOST_VERTICES:
            raise Declined(f"its time is cubic in the vertices; above {MOST_VERTICES:,}, use lemon")
        sources, targets, weights = positive_edges(graph)
        self.solve, self.graph = rustworkx.max_weight_matching, rustworkx.PyGraph()
        self.graph.add_nodes_from(range(graph.vertices))
        self.graph.add_edges_from(
            zip(sources.tolist(), targets.tolist(), scaled_weights(weights, 60).tolist(), strict=True)
        )
        self.reported["optimal"] = 1

    def matching(self) -> Answer:
        pairs = self.solve(self.graph, weight_fn=int)

        def mates() -> np.ndarray:
            ends, found = np.array(list(pairs), np.int64).reshape(-1, 2), np.full(len(self.graph), -1)
            found[ends] = ends[:, ::-1]
            return found

        return mates


class _Updating(Replay):
    """Without `multigraph`, a repeated edge replaces the old one. Each is looked for along a linked list."""

    system: Rustworkx

    def begin(self, start: Updates) -> None:
        library = self.system.library
        self.held = (library.PyDiGraph if self.graph.directed else library.PyGraph)(multigraph=False)
        self.held.add_nodes_from([None] * self.graph.vertices)
        self.insert(self.converted(start.distinct(self.graph.directed)))

    def converted(self, batch: Updates) -> list[tuple[Any, ...]]:
        return list(zip(*(column.tolist() for column in batch[:3] if column is not None), strict=True))

    def insert(self, batch: list[tuple[Any, ...]]) -> None:
        (self.held.extend_from_weighted_edge_list if self.weighted else self.held.extend_from_edge_list)(batch)

    def delete(self, batch: list[tuple[Any, ...]]) -> None:
        """Its call for a batch stops at the first absent edge."""
        remove, absent = self.held.remove_edge, self.system.library.NoEdgeBetweenNodes
        for source, target in batch:
            try:  # noqa: SIM105 (`suppress` would slow the library down)
                remove(source, target)
            except absent:
                pass

    def ask(self, query: str, source: int, **others: Any) -> Answer:
        library, vertices = self.system.library, self.graph.vertices
        if query == "bfs":
            layers = library.bfs_layers(self.held, [source])
            return lambda: _dense(vertices, {v: depth for depth, layer in enumerate(layers) for v in layer}, -1)
        if query == "sssp":
            distances = library.dijkstra_shortest_path_lengths(self.held, source, float)
            return lambda: _dense(vertices, dict(distances) | {source: 0.0}, np.inf)
        # It takes only directed graphs, and multiplies the tolerance by the number of vertices.
        arcs, tolerance = self.held if self.graph.directed else self.held.to_directed(), others["tolerance"] / vertices
        ranks = library.pagerank(arcs, others["damping"], tol=tolerance, max_iter=others["iterations"])
        return lambda: _dense(vertices, dict(ranks), 0.0)

    def edges(self) -> list[np.ndarray]:
        edges = self.held.weighted_edge_list() if self.weighted else self.held.edge_list()
        return list(np.array(list(edges), float if self.weighted else np.int32).reshape(-1, 2 + self.weighted).T)


def _dense(vertices: int, values: dict[int, Any], otherwise: float) -> np.ndarray:
    answer = np.full(vertices, otherwise)
    answer[list(values)] = list(values.values())
    return answer
