"""Local clustering coefficients, as LDBC Graphalytics defines them."""

from functools import lru_cache

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query, Workload, require_close


class Clustering(Workload):
    name = "lcc"
    title = "Local clustering"
    copies, edge_nanoseconds = 4, 300
    graphalytics = "LCC"
    definition = (
        "The arcs among a vertex's d distinct in- and out-neighbours, over d(d − 1), or 0 where d is below 2. "
        "An undirected edge counts as two arcs."
    )
    validation = "Every value is within 0.01% of a separate listing of the triangles."

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            require_close(graph, answer, _reference(graph), "coefficient")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges, "mean_coefficient": float(answer.mean())}


@lru_cache(1)
def _reference(graph: Graph) -> np.ndarray:
    arcs, degrees = arcs_among_neighbours(graph)
    return np.asarray(arcs / np.maximum(degrees * (degrees - 1), 1))


def arcs_among_neighbours(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """For each vertex, with the number of its distinct neighbours."""
    from scipy.sparse import triu

    pairs = graph.matrix(np.int8)
    pairs += pairs.T
    degrees = np.diff(pairs.indptr).astype(np.int64)
    order = np.argsort(degrees, kind="stable")
    upward, arcs = triu(pairs[order][:, order], format="csr"), np.empty(graph.vertices)
    arcs[order] = _opposite_arcs(upward.indptr.astype(np.int64), upward.indices.astype(np.int32), upward.data)
    return arcs, degrees


@kernel
def _opposite_arcs(offsets: np.ndarray, targets: np.ndarray, arcs: np.ndarray) -> np.ndarray:
    """Meet each triangle once, at its least vertex, and credit each corner with the arcs of the side opposite."""
    credit, joined = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1, np.int8)
    for low in range(len(credit)):
        for side in range(offsets[low], offsets[low + 1]):
            joined[targets[side]] = arcs[side]
        for side in range(offsets[low], offsets[low + 1]):
            middle = targets[side]
            for far in range(offsets[middle], offsets[middle + 1]):
                if joined[targets[far]]:
                    credit[low] += arcs[far]
                    credit[middle] += joined[targets[far]]
                    credit[targets[far]] += arcs[side]
        for side in range(offsets[low], offsets[low + 1]):
            joined[targets[side]] = 0
    return credit
