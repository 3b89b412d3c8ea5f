"""A rank's share of a graph: a block of rows, of about equal work."""

from copy import copy

import numpy as np

from edgemark.graph.csr import Graph, frozen
from edgemark.graph.widths import require_narrow
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds, owners_of


class Block:
    def __init__(self, graph: Graph, comm: Comm) -> None:
        """It reads only its own rows. `targets` are vertices of the whole graph, and `weights` may be empty."""
        require_narrow(graph, "force")
        self.comm, self.vertices, self.bounds = comm, graph.vertices, balanced_bounds(graph.offsets, comm.size)
        self.first, last = self.bounds[comm.rank : comm.rank + 2].tolist()
        self.rows, arcs = last - self.first, slice(graph.offsets[self.first], graph.offsets[last])
        self.offsets = graph.offsets[self.first : last + 1] - arcs.start
        self.targets = frozen(graph.targets[arcs])
        self.weights = np.empty(0, np.float32) if graph.weights is None else graph.weights[arcs].astype(np.float32)

    def symmetrised(self) -> "Block":
        """Collective. The same rows of the matrix plus its transpose."""
        from scipy.sparse import csr_array

        arcs = np.empty(len(self.targets), [("source", np.int32), ("target", np.int32), ("weight", np.float32)])
        arcs["source"] = np.repeat(np.arange(self.first, self.first + self.rows, dtype=np.int32), np.diff(self.offsets))
        arcs["target"], arcs["weight"] = self.targets, self.weights if len(self.weights) else 1
        arriving, shape = self.comm.scatter(arcs, self.owners(self.targets)), (self.rows, self.vertices)
        matrix = csr_array((arriving["weight"].copy(), (arriving["target"] - self.first, arriving["source"])), shape)
        matrix += csr_array((arcs["weight"].copy(), self.targets, self.offsets), shape)
        both = copy(self)
        both.offsets, both.targets = matrix.indptr.astype(np.int64), frozen(matrix.indices.astype(np.int32))
        both.weights = matrix.data
        return both

    def owners(self, vertices: np.ndarray) -> np.ndarray:
        return owners_of(self.bounds, vertices)
