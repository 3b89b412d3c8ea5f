"""PETSc's distributed product of an AIJ matrix and a dense one, in the precision that it was built with."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.partition import balanced_bounds
from edgemark.systems.base import Answer, System


class PETSc(System):
    name = "petsc"
    summary = "PETSc's MatMatMult, over MPI ranks. Its bytes are not counted"
    workloads = ("spmm",)
    packages = ("petsc4py",)
    distributed = optional = True
    installer = "conda install -c conda-forge petsc4py"

    def prepare(self, graph: Graph) -> None:
        from petsc4py import PETSc as library

        first, last = balanced_bounds(graph.offsets, self.comm.size)[self.comm.rank : self.comm.rank + 2].tolist()
        offsets, dense = graph.offsets[first : last + 1], graph.extras["dense"][first:last]
        arcs, rows = slice(offsets[0], offsets[-1]), (last - first, graph.vertices)
        values = np.ones(offsets[-1] - offsets[0]) if graph.weights is None else graph.weights[arcs]
        indices = (array.astype(library.IntType) for array in (offsets - offsets[0], graph.targets[arcs]))
        comm = self.comm.mpi or library.COMM_SELF
        self.matrix = library.Mat().createAIJ(
            (rows, rows), csr=(*indices, values.astype(library.ScalarType)), comm=comm
        )
        self.dense = library.Mat().createDense((rows, (library.DECIDE, dense.shape[1])), comm=comm)
        self.dense.setUp()
        self.dense.getDenseArray()[:] = dense
        self.dense.assemble()
        self.product = None

    def spmm(self) -> Answer:
        """The warm-up run plans the exchange and allocates the product. Later ones overwrite it."""
        self.product = product = self.matrix.matMult(self.dense, self.product)
        return lambda: np.ascontiguousarray(product.getDenseArray().real)
