"""What searches from a source have in common: where they start, and how many edges they reach."""

from typing import ClassVar

import numpy as np

from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.parallel.hashing import permutation
from edgemark.workloads.base import Query, Workload, named_vertex


class Traversal(Workload):
    vertex_keys = ("source",)
    parameters: ClassVar = {
        "source": Parameter(str, None, "where to start, by the input's own id"),
        "sources": Parameter(
            int, 1, "without `source`: how many to draw from the largest strong component", least=1, below=1025
        ),
        "seed": SEED,
    }

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        if "source" in params:
            return [{"source": named_vertex(graph, "source", params["source"])}]
        candidates = _largest_strong_component(graph)
        drawn = candidates[permutation(len(candidates), params["seed"])[: params["sources"]]]
        return [{"source": source} for source in drawn.tolist()]

    def reached(self, answer: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        reached = self.reached(answer)
        arcs = int(graph.degrees()[reached].sum())
        return {"edges": arcs if graph.directed else arcs // 2, "reached": int(reached.sum())}


def _largest_strong_component(graph: Graph) -> np.ndarray:
    """Among several of one size, as in a graph with no cycle, the one with the most arcs leaving its vertices."""
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(graph.matrix(), connection="strong")[1]
    sizes, arcs = np.bincount(labels)[labels], np.bincount(labels, graph.degrees())[labels]
    return np.flatnonzero(labels == labels[np.where(sizes == sizes.max(), arcs, -1).argmax()])
