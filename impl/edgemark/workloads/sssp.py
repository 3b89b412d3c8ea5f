"""Single-source shortest paths. An answer holds each vertex's distance from the source, or infinity."""

from heapq import heappop, heappush
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query, require_close
from edgemark.workloads.traversal import Traversal
from edgemark.workloads.weights import WEIGHTS_OR_RANDOM, require_no_negative_weight


class ShortestPaths(Traversal):
    name = "sssp"
    title = "Shortest paths"
    edge_nanoseconds, arc_bytes = 20, 12
    graphalytics, graphalytics_problem = "SSSP", {"weights": "file"}
    definition = "The least total weight from a source to every vertex. Of parallel edges, the lightest counts."
    validation = (
        "A certificate: no arc shortens a distance, and tight arcs lead from the source to every vertex reached. "
        "An answer that rounds differently must be within 0.01% of Dijkstra's."
    )
    parameters: ClassVar = Traversal.parameters | {"weights": WEIGHTS_OR_RANDOM}
    default_weights, unreached = "random", np.inf

    def view(self, params: Settings) -> View:
        return View(weights=params["weights"], merge="min", seed=params["seed"])

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        require_no_negative_weight(graph.weights, "shortest paths")
        return super().queries(graph, params)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        arcs = graph.offsets, graph.targets, graph.weights
        for answer in answers:
            if not _is_certified(*arcs, query["source"], answer.astype(np.float64)):
                require_close(graph, answer, _dijkstra(*arcs, query["source"]), "distance")

    def reached(self, answer: np.ndarray) -> np.ndarray:
        return np.isfinite(answer)


@kernel
def _is_certified(
    offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, source: int, distances: np.ndarray
) -> bool:
    """Exact, since any slack on an arc would add up along a path.

    Walking from the source is what stops a cycle of zero weight from vouching for itself.
    """
    proven, queue = np.zeros(len(distances), np.bool_), np.empty(len(distances), np.int64)
    proven[source], queue[0] = True, source
    visited, queued = 0, 1
    while visited < queued:
        vertex = queue[visited]
        visited += 1
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            neighbour, offered = targets[arc], distances[vertex] + weights[arc]
            if not distances[neighbour] <= offered:
                return False
            if distances[neighbour] == offered and not proven[neighbour]:
                proven[neighbour], queue[queued] = True, neighbour
                queued += 1
    for vertex in range(len(distances)):
        if not proven[vertex] and distances[vertex] != np.inf:
            return False
    return bool(distances[source] == 0)


@kernel
def _dijkstra(offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, source: int) -> np.ndarray:
    distances = np.full(len(offsets) - 1, np.inf)
    distances[source], heap = 0, [(0.0, source)]
    while heap:
        distance, vertex = heappop(heap)
        if distance == distances[vertex]:
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                if distance + weights[arc] < distances[targets[arc]]:
                    distances[targets[arc]] = distance + weights[arc]
                    heappush(heap, (distance + weights[arc], int(np.int64(targets[arc]))))
    return distances
