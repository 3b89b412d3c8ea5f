"""rustworkx's blossom algorithm, which is cubic in the vertices."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined, System
from edgemark.systems.weighted import positive_edges, whole_numbers

MOST_VERTICES = 20_000


class Rustworkx(System):
    name = "rustworkx"
    summary = "rustworkx's optimal matching, for graphs of a few thousand vertices"
    workloads = ("matching",)
    packages = ("rustworkx",)

    def prepare(self, graph: Graph) -> None:
        import rustworkx

        if graph.vertices > MOST_VERTICES:
            raise Declined(f"its time is cubic in the vertices; above {MOST_VERTICES:,}, use lemon")
        sources, targets, weights = positive_edges(graph)
        self.solve, self.graph = rustworkx.max_weight_matching, rustworkx.PyGraph()
        self.graph.add_nodes_from(range(graph.vertices))
        self.graph.add_edges_from(
            zip(sources.tolist(), targets.tolist(), whole_numbers(weights, 60).tolist(), strict=True)
        )
        self.reported["optimal"] = 1

    def matching(self) -> Answer:
        pairs = self.solve(self.graph, weight_fn=int)

        def mates() -> np.ndarray:
            ends, found = np.array(list(pairs), np.int64).reshape(-1, 2), np.full(len(self.graph), -1)
            found[ends] = ends[:, ::-1]
            return found

        return mates
