"""What the sparse libraries share: PageRank by products with their matrix, and on a GPU that matrix."""

from collections.abc import Callable
from typing import Any

import numpy as np

from edgemark.graph.csr import Graph


def csr_on_gpu(graph: Graph, workload: str, real: Any) -> list[Any]:
    """Offsets, columns and values on the GPU, with indices of 32 bits where they fit.

    Only the graph's own arrays are uploaded, as for our engines. For PageRank, a row has the arcs into it.
    """
    from edgemark.parallel.cuda.gpu import to_device, xp

    index = np.int32 if graph.arcs < 2**31 else np.int64
    offsets, columns = to_device(graph.offsets, index), to_device(graph.targets, index)
    values = xp.ones(graph.arcs, real) if graph.weights is None else to_device(graph.weights).astype(real)
    if graph.directed and workload == "pagerank":
        order, vertices = xp.argsort(columns), xp.arange(graph.vertices + 1, dtype=index)
        rows = xp.searchsorted(offsets[1:], order.astype(index), side="right").astype(index)
        offsets, columns, values = xp.searchsorted(columns[order], vertices).astype(index), rows, values[order]
    return [offsets, columns, values]


class PowerIteration:
    """`upload` makes the library's array from numpy's. The host waits for the GPU only to test a tolerance."""

    def __init__(self, graph: Graph, real: Any, matrix: Any, upload: Callable[[np.ndarray], Any]) -> None:
        degrees, self.matrix, self.vertices = graph.degrees(), matrix, graph.vertices
        self.shares, self.sinks = upload((1 / np.maximum(degrees, 1)).astype(real)), upload((degrees == 0).astype(real))
        self.start = upload(np.full(graph.vertices, 1 / graph.vertices, real))

    def run(self, iterations: int, damping: float, tolerance: float = 0) -> Any:
        ranks, shares, sinks = self.start, self.shares * damping, self.sinks * (damping / self.vertices)
        for _ in range(iterations):
            before, ranks = ranks, self.matrix @ (ranks * shares)
            ranks += before @ sinks + (1 - damping) / self.vertices
            if tolerance and abs(ranks - before).sum() < tolerance:
                break
        return ranks
