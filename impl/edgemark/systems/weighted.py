"""What the baselines for matching and partitioning share: weights in the form that they take."""

import math

import numpy as np

from edgemark.graph.csr import Graph


def positive_edges(graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges that may be matched. The libraries would take those of weight zero too."""
    sources, targets, weights = graph.edge_list()
    assert weights is not None
    positive = weights > 0
    return sources[positive], targets[positive], weights[positive]


def whole_numbers(weights: np.ndarray, bits: int) -> np.ndarray:
    """Weights from 1 to 2^bits. Any that are not such already are scaled to fill that range, and rounded."""
    if not ((weights >= 1) & (weights <= 2**bits) & (weights % 1 == 0)).all():
        weights = np.rint(np.ldexp(weights, bits - math.frexp(weights.max())[1])).clip(min=1)
    return weights.astype(np.int64)
