"""Weakly connected components. An answer gives each vertex a label that only its component has."""

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query, Workload, WrongAnswer


class Components(Workload):
    name = "wcc"
    title = "Connected components"
    edge_nanoseconds = 2
    graphalytics = "WCC"
    definition = "The components of the graph when direction is ignored."
    validation = "The labels make the same partition as a separate union-find."

    def view(self, params: Settings) -> View:
        return View(ignore_direction=True)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        expected = least_connected(graph.offsets, graph.targets)
        for answer in answers:
            claimed = least_with_same_label(answer)
            if (wrong := claimed != expected).any():
                vertex = wrong.argmax()
                joined = claimed[vertex] != vertex
                other = claimed[vertex] if joined else expected[vertex]
                fault = "share a label but are not connected" if joined else "are connected but differ in label"
                raise WrongAnswer(f"vertices {graph.ids[other]} and {graph.ids[vertex]} {fault}")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges, "components": len(np.unique(answer))}

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        """A component is named after its least id."""
        return graph.ids[least_with_same_label(answer)]

    def from_published(self, graph: Graph, values: np.ndarray) -> np.ndarray:
        return self.canonical(graph, values)


def least_with_same_label(labels: np.ndarray) -> np.ndarray:
    _, firsts, groups = np.unique(labels, return_index=True, return_inverse=True)
    return firsts[groups]


@kernel
def least_connected(offsets: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Rem's union-find with splicing, in which a parent is never above its child."""
    parent = np.arange(len(offsets) - 1)
    for vertex in range(len(parent)):
        for neighbour in targets[offsets[vertex] : offsets[vertex + 1]]:
            one, other = vertex, neighbour
            while parent[one] != parent[other]:
                if parent[one] < parent[other]:
                    one, other = other, one
                above, parent[one] = parent[one], parent[other]
                one = above
    for vertex in range(len(parent)):
        parent[vertex] = parent[parent[vertex]]
    return parent
