"""What the libraries for partitioning share: the problem's bound, and weights in the integers that they take."""

import math

from edgemark.graph.csr import Graph
from edgemark.graph.weights import without_gaps
from edgemark.systems.base import Declined
from edgemark.systems.libraries.weighted import scaled_weights


class Problem:
    """For a library whose sums of weights have `bits` bits. Weights that are all 1 are None."""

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
