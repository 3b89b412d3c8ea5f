"""Breadth-first search. An answer holds each vertex's hops from the source, or -1."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query, WrongAnswer
from edgemark.workloads.traversal import Traversal

UNREACHED = -1


class BreadthFirstSearch(Traversal):
    name = "bfs"
    title = "Breadth-first search"
    edge_nanoseconds, unreached = 2, UNREACHED
    graphalytics = "BFS"
    definition = "The number of hops from a source to every vertex, along the direction of the arcs."
    validation = "A certificate: every vertex is exactly one hop beyond the nearest vertex with an arc to it."

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            # Floats hold any depth exactly, and let a fraction or a NaN fail like any other wrong value.
            implied = _implied_depths(graph.offsets, graph.targets, query["source"], answer.astype(np.float64))
            if (wrong := answer != implied).any():
                vertex = wrong.argmax()
                raise WrongAnswer(
                    f"vertex {graph.ids[vertex]} has depth {answer[vertex]}, but its neighbours imply "
                    f"{implied[vertex]:.0f} ({UNREACHED} is unreached)"
                )

    def reached(self, answer: np.ndarray) -> np.ndarray:
        return answer != UNREACHED

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        return {"vertex": graph.ids}, np.where(self.reached(answer), answer, np.inf)

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return np.where(self.reached(answer), answer.astype(np.int64), np.iinfo(np.int64).max)


@kernel
def _implied_depths(offsets: np.ndarray, targets: np.ndarray, source: int, depths: np.ndarray) -> np.ndarray:
    implied = np.full(len(depths), np.float64(UNREACHED))
    for vertex, depth in enumerate(depths):
        if 0 <= depth < len(depths):
            for neighbour in targets[offsets[vertex] : offsets[vertex + 1]]:
                if implied[neighbour] == UNREACHED or depth + 1 < implied[neighbour]:
                    implied[neighbour] = depth + 1
    implied[source] = 0
    return implied
