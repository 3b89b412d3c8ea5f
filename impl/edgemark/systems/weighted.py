"""Weights in the form that a system takes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph, frozen
from edgemark.graph.weights import without_gaps
from edgemark.parallel.partition import offsets_of
from edgemark.systems.base import Declined


def positive_edges(graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges that may be matched. The libraries would take those of weight zero too."""
    sources, targets, weights = graph.edge_list()
    assert weights is not None
    positive = weights > 0
    return sources[positive], targets[positive], weights[positive]


def follows_weights(params: Settings) -> bool:
    """Whether a PageRank does."""
    return bool(params.get("weights", "unit") != "unit")


def for_pagerank(graph: Graph, params: Settings) -> Graph:
    """Weights that are to be followed get a mean of 1 at each vertex, as if it had none, and arcs of weight zero go.

    A weighted graph comes back directed, since the two arcs of an edge then differ.
    """
    if graph.weights is None or not follows_weights(params):
        return replace(graph, weights=None)
    kept = graph.weights > 0
    degrees = np.diff(offsets_of(kept)[graph.offsets])
    offsets, weights, some = offsets_of(degrees), graph.weights[kept], degrees > 0
    starts, lengths = offsets[:-1][some], degrees[some]
    weights /= np.repeat(np.add.reduceat(weights, starts) / lengths, lengths)
    return Graph(frozen(offsets), frozen(graph.targets[kept]), frozen(weights), True, graph.ids)


def require_no_weights(params: Settings) -> None:
    if follows_weights(params):
        raise Declined("its PageRank ignores weights")


def whole_weights(graph: Graph, kind: Any) -> np.ndarray:
    """For a library that takes only integers, and in which an arc and its opposite must fit together."""
    assert graph.weights is not None
    if (graph.weights % 1).any():
        raise Declined("it takes only whole numbers as weights; choose weights=unit or weights=random")
    if graph.weights.max(initial=0) >= 2 ** (np.iinfo(kind).bits - 2):
        raise Declined(f"the weights are too large for its {np.dtype(kind).name}")
    return graph.weights.astype(kind)


def scaled_weights(weights: np.ndarray, bits: int) -> np.ndarray:
    """Weights from 1 to 2^bits. Any that are not such already are scaled to fill that range, and rounded."""
    if not ((weights >= 1) & (weights <= 2**bits) & (weights % 1 == 0)).all():
        weights = np.rint(np.ldexp(weights, bits - math.frexp(weights.max())[1])).clip(min=1)
    return weights.astype(np.int64)


class Partitioning:
    """That problem, for a library whose sums of weights have `bits` bits. Weights that are all 1 are None."""

    def __init__(self, graph: Graph, bits: int) -> None:
        self.sizes = graph.extras.get("vertex_weights")
        self.total = graph.vertices if self.sizes is None else int(self.sizes.sum())
        if self.total >= 2 ** (bits - 2):
            raise Declined(f"the vertex weights are too large for its {bits} bits")
        each = max(min(bits - 4 - graph.arcs.bit_length(), 30), 0)
        self.weights = None if graph.weights is None else scaled_weights(without_gaps(graph.weights, each), each)

    def limit(self, parts: int, imbalance: float) -> int:
        """The most that a part may weigh."""
        return min(math.floor((1 + imbalance) * math.ceil(self.total / parts) + 1e-9), self.total)
