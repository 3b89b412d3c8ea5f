"""PageRank for a fixed number of iterations, as LDBC Graphalytics defines it."""

from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.parallel.kernels import kernel
from edgemark.workloads.base import Query, Workload, require_close


class PageRank(Workload):
    name = "pagerank"
    title = "PageRank"
    definition = (
        "Ranks start at 1/n and are updated a fixed number of times. The rank of a vertex with no outgoing "
        "arc is spread over all vertices. Weights are ignored."
    )
    validation = "Every value is within 0.01% of a separate computation in double precision."
    parameters: ClassVar = {
        "iterations": Parameter(int, 30, "updates of every rank", least=0, below=2**31),
        "damping": Parameter(float, 0.85, "the chance of following an arc", least=0, below=1),
    }

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        expected = _pushed_ranks(graph.offsets, graph.targets, query["iterations"], query["damping"])
        for answer in answers:
            require_close(graph, answer, expected, "rank")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges * query["iterations"]}


@kernel
def _pushed_ranks(offsets: np.ndarray, targets: np.ndarray, iterations: int, damping: float) -> np.ndarray:
    vertices = len(offsets) - 1
    ranks = np.full(vertices, 1 / vertices)
    for _ in range(iterations):
        received, sunk = np.zeros(vertices), 0.0
        for vertex in range(vertices):
            neighbours = targets[offsets[vertex] : offsets[vertex + 1]]
            if len(neighbours) == 0:
                sunk += ranks[vertex]
            share = ranks[vertex] / len(neighbours)
            for neighbour in neighbours:
                received[neighbour] += share
        for vertex in range(vertices):
            ranks[vertex] = (1 - damping) / vertices + damping * (received[vertex] + sunk / vertices)
    return ranks
