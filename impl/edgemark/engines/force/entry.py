"""The engine on either device. Every rank of `comm` makes one of these, and calls `run` with the same arguments.

`run` gives this rank's rows, as a CuPy array on a GPU. The ranks' rows, in order, cover the graph.
"""

from typing import Any

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.placement import placed


class ForceEmbedding:
    """`run(dim, seed=1)` gives a vector for each vertex. `options` are those of options.py."""

    def __init__(
        self, graph: Graph, *, comm: Any = None, threads: int = 1, device: str = "cpu", **options: Any
    ) -> None:
        from edgemark.engines.force.engine import ForceEmbedding as Backend

        comm, threads, on_gpu = placed("force", comm, threads, device)
        if on_gpu:
            from edgemark.engines.force.cuda.engine import ForceEmbedding as Backend
        self.backend = Backend(graph, comm, threads, **options)
        self.run = self.backend.run


class Product:
    """`run()` gives the graph's matrix times `dense`, which has a row for each vertex."""

    def __init__(
        self, graph: Graph, dense: np.ndarray, *, comm: Any = None, threads: int = 1, device: str = "cpu"
    ) -> None:
        from edgemark.engines.force.product import Product as Backend

        comm, threads, on_gpu = placed("force", comm, threads, device)
        if on_gpu:
            from edgemark.engines.force.cuda.product import Product as Backend
        self.run = Backend(graph, dense, comm, threads).run
