"""What searches from a source have in common: where they start, and how many edges they reach."""

from collections.abc import Callable
from functools import lru_cache
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.parallel.jit.hashing import permutation
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query, named_vertex
from edgemark.workloads.share import Rows, Share, SplitWorkload


class Traversal(SplitWorkload):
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
        return [{"source": source} for source in drawn_sources(graph, params["sources"], params["seed"])]

    def reached(self, answer: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        reached = self.reached(answer)
        arcs = sum(share.comm.allgather(int(np.diff(share.rows.offsets)[reached].sum())))
        return {"edges": arcs if share.graph.directed else arcs // 2, "reached": share.count(reached)}


def least_offers(share: Share, source: int, offers: Callable[[slice, Rows], np.ndarray]) -> np.ndarray:
    """Collective. For each own vertex, the least that an arc to it `offers`, or infinity. The source has 0."""
    least = np.full(share.size, np.inf)
    for rows, part in share.pieces():
        np.minimum.at(least, *share.to_owners(part.targets, offers(rows, part)))
    least[share.vertices() == source] = 0
    return least


@lru_cache(1)
def drawn_sources(graph: Graph, count: int, seed: int) -> list[int]:
    candidates = _largest_strong_component(graph)
    return list(candidates[permutation(len(candidates), seed)[:count]].tolist())


def _largest_strong_component(graph: Graph) -> np.ndarray:
    """Among several of one size, as in a graph with no cycle, the one with the most arcs leaving its vertices."""
    labels = _strong_components(graph.offsets, graph.targets, *(np.full(graph.vertices, -1) for _ in range(5)))
    sizes, arcs = np.bincount(labels)[labels], np.bincount(labels, graph.degrees())[labels]
    return np.flatnonzero(labels == labels[np.where(sizes == sizes.max(), arcs, -1).argmax()])


@kernel
def _strong_components(
    offsets: np.ndarray,
    targets: np.ndarray,
    labels: np.ndarray,
    least: np.ndarray,
    cursors: np.ndarray,
    path: np.ndarray,
    unlabelled: np.ndarray,
) -> np.ndarray:
    """Tarjan's search, which reads the arcs where they lie. All arrays but the graph's start at -1.

    least[u] is the lowest place in the stack `unlabelled` that u is known to reach.
    """
    for root in range(len(labels)):
        depth, waiting, path[0] = int(least[root] < 0), 0, root
        while depth:
            vertex = path[depth - 1]
            if least[vertex] < 0:
                least[vertex], cursors[vertex], unlabelled[waiting] = waiting, offsets[vertex], vertex
                waiting += 1
            arc, end = cursors[vertex], offsets[vertex + 1]
            while arc < end and least[targets[arc]] >= 0:
                least[vertex] = min(least[vertex], least[targets[arc]])
                arc += 1
            if arc < end:
                cursors[vertex], path[depth] = arc, targets[arc]
                depth += 1
                continue
            depth -= 1
            while labels[vertex] < 0 and unlabelled[least[vertex]] == vertex:
                waiting -= 1
                labels[unlabelled[waiting]], least[unlabelled[waiting]] = vertex, len(labels)
    return labels
