"""Betweenness from some sources, as the sum of Brandes's (2001) dependencies."""

from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.store import Header
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query, Workload, named_vertex
from edgemark.workloads.share import Share
from edgemark.workloads.traversal import drawn_sources

# Beside the relative tolerance. A dependency on a mesh can be too small for any float.
_NEGLIGIBLE = 1e-30


class Betweenness(Workload):
    name = "betweenness"
    title = "Betweenness"
    copies, edge_nanoseconds = 3, 20
    definition = (
        "For each vertex, its share of the shortest paths from a source to each other vertex, summed over those and "
        "over the sources. Paths count hops and follow direction, and do not pass through their own ends. The sum is "
        "neither normalised nor halved."
    )
    validation = "Every value is within 0.01% of a separate computation, on the logarithms of the path counts."
    parameters: ClassVar = {
        "source": Parameter(str, None, "the only one, by the input's own id"),
        "sources": Parameter(
            int, 1, "without `source`: how many to draw from the largest strong component, or all vertices", least=1
        ),
        "seed": SEED,
    }

    def faithful(self, given: Settings, summary: Header) -> Settings:
        return {"sources": summary["vertices"]} | given

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        if "source" in params:
            return [{"sources": [named_vertex(graph, "source", params["source"])]}]
        if params["sources"] >= graph.vertices:
            return [{"sources": list(range(graph.vertices))}]
        return [{"sources": drawn_sources(graph, params["sources"], params["seed"])}]

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        return {"sources": [0, 1, 2][: len(query["sources"])]}

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        expected = _reference(graph, tuple(query["sources"]))
        for answer in answers:
            Share(graph).require_close(answer + _NEGLIGIBLE, expected + _NEGLIGIBLE, "betweenness")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges * len(query["sources"]), "sources": len(query["sources"])}


@lru_cache(1)
def _reference(graph: Graph, sources: tuple[int, ...]) -> np.ndarray:
    from scipy.sparse.csgraph import breadth_first_order

    matrix, scores = graph.matrix(), np.zeros(graph.vertices)
    entering = matrix.T.tocsr() if graph.directed else matrix
    rows = entering.indptr.astype(np.int64), entering.indices.astype(np.int32)
    for source in sources:
        _add_dependencies(*rows, *breadth_first_order(matrix, source), scores)
    return scores


@kernel
def _add_dependencies(
    offsets: np.ndarray, senders: np.ndarray, order: np.ndarray, parents: np.ndarray, scores: np.ndarray
) -> None:
    """Each vertex gathers its paths from its predecessors, and later hands them its dependency."""
    depths, logs, dependencies = np.full(len(scores), -2), np.full(len(scores), -np.inf), np.zeros(len(scores))
    depths[order[0]] = logs[order[0]] = 0
    for vertex in order[1:]:
        depths[vertex] = depths[parents[vertex]] + 1
        for before in senders[offsets[vertex] : offsets[vertex + 1]]:
            if depths[before] == depths[vertex] - 1:
                logs[vertex] = np.logaddexp(logs[vertex], logs[before])
    for vertex in order[:0:-1]:
        scores[vertex] += dependencies[vertex]
        for before in senders[offsets[vertex] : offsets[vertex + 1]]:
            if depths[before] == depths[vertex] - 1:
                dependencies[before] += np.exp(logs[before] - logs[vertex]) * (1 + dependencies[vertex])
