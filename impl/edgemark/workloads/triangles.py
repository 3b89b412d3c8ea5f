"""The triangles that each vertex is in."""

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.workloads.base import Query
from edgemark.workloads.lcc import arcs_among_neighbours
from edgemark.workloads.share import Share, SplitWorkload


class Triangles(SplitWorkload):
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

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            share.require_close(answer, arcs_among_neighbours(share)[0] // 2, "a count of", tolerance=0)

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        corners = sum(share.comm.allgather(int(answer.astype(np.int64).sum())))
        return {"edges": share.graph.edges, "triangles": corners // 3}

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return answer.astype(np.int64)
