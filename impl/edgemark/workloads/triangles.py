"""The triangles that each vertex is in."""

from functools import lru_cache

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.workloads.base import Query, Workload, require_close
from edgemark.workloads.lcc import arcs_among_neighbours


class Triangles(Workload):
    name = "triangles"
    title = "Triangles"
    copies, edge_nanoseconds = 3, 100
    definition = "For each vertex, the triangles that it is in when direction is ignored."
    validation = "Every count equals that of a separate listing of the triangles."

    def view(self, params: Settings) -> View:
        return View(ignore_direction=True)

    def rehearsal_graph(self, graph: Graph) -> Graph:
        """A clique, since short rows may be counted as they are, and only long ones ordered first."""
        ids = np.arange(64)
        targets = np.nonzero(ids[:, None] != ids)[1].astype(graph.targets.dtype)
        return Graph(np.arange(len(ids) + 1) * (len(ids) - 1), targets, None, False, ids)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            require_close(graph, answer, _reference(graph), "a count of", tolerance=0)

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges, "triangles": int(answer.astype(np.int64).sum()) // 3}

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return answer.astype(np.int64)


@lru_cache(1)
def _reference(graph: Graph) -> np.ndarray:
    return arcs_among_neighbours(graph)[0] // 2
