"""Core numbers (Seidman, 1983)."""

from functools import lru_cache

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query, Workload, require_close


class Cores(Workload):
    name = "kcore"
    title = "Core numbers"
    edge_nanoseconds = 20
    definition = (
        "For each vertex, the greatest k such that it is in a subgraph where all have k neighbours or more. "
        "Direction is ignored."
    )
    validation = "Every number equals that of a separate computation, which removes a vertex of least degree at a time."

    def view(self, params: Settings) -> View:
        return View(ignore_direction=True)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            require_close(graph, answer, _reference(graph), "core number", tolerance=0)

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges, "degeneracy": int(answer.max())}

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return answer.astype(np.int64)


@lru_cache(1)
def _reference(graph: Graph) -> np.ndarray:
    degrees = graph.degrees()
    order = np.argsort(degrees)
    firsts = np.searchsorted(degrees[order], np.arange(degrees.max() + 1))
    _remove_in_order(graph.offsets, graph.targets, degrees, order, np.argsort(order), firsts)
    return degrees


@kernel
def _remove_in_order(
    offsets: np.ndarray,
    targets: np.ndarray,
    degrees: np.ndarray,
    order: np.ndarray,
    places: np.ndarray,
    firsts: np.ndarray,
) -> None:
    """Batagelj and Zaveršnik's (2003) bins: `order` stays sorted by degree, and degree d begins at firsts[d]."""
    for turn in range(len(order)):
        vertex = order[turn]
        for other in targets[offsets[vertex] : offsets[vertex + 1]]:
            if degrees[other] > degrees[vertex]:
                front = firsts[degrees[other]]
                order[places[other]], places[order[front]] = order[front], places[other]
                order[front], places[other] = other, front
                firsts[degrees[other]] += 1
                degrees[other] -= 1
