"""A CSR behind the dynamic graph's queries, for measuring the same kernels on both layouts."""

from collections.abc import Iterator

import numpy as np

from edgemark.engines.dynamic.backend import Backend
from edgemark.engines.dynamic.batch import Array
from edgemark.engines.dynamic.blocks import Blocks, Columns
from edgemark.engines.dynamic.graph import new_backend
from edgemark.engines.dynamic.queries import Queries
from edgemark.engines.dynamic.structure import Structure
from edgemark.graph.csr import Graph


class StaticGraph(Queries):
    """Only its analytics work."""

    def __init__(self, graph: Graph, *, threads: int = 1, device: str = "cpu") -> None:
        backend, columns = new_backend(None, threads, device), Columns(weighted=int(graph.weights is not None))
        self._graph = structure = Structure(backend, graph.vertices, graph.directed, columns)
        structure.outgoing, structure.arcs = _Rows(backend, graph, columns), graph.arcs
        structure.incoming = None if graph.directed else structure.outgoing


class _Rows:
    def __init__(self, backend: Backend, graph: Graph, columns: Columns) -> None:
        # Copies, which get the same huge pages as the pool.
        arrays = graph.offsets, graph.targets, np.empty(0) if graph.weights is None else graph.weights
        offsets, targets, weights = (backend.put(np.array(array)) for array in arrays)
        self.blocks = Blocks(offsets, targets, weights, *columns, csr=1)
        self.degrees = backend.put(graph.degrees().astype(np.int32))
        self.is_unsigned = bool(arrays[2].min(initial=0) >= 0)

    def visit(self, vertices: Array) -> Iterator[tuple[Blocks, Array]]:
        yield self.blocks, vertices
