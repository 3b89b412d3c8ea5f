"""NVIDIA's cuSPARSE, through CuPy."""

from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import on_host, simulated
from edgemark.systems.base import PRECISION, Answer, Declined, System
from edgemark.systems.libraries.power import PowerIteration, csr_on_gpu
from edgemark.systems.weighted import for_pagerank

_LAYOUT = Parameter(str, "rows", "of the dense matrices; CuPy itself uses columns", choices=("rows", "columns"))
# CUSPARSE_SPMM_CSR_ALG2, which NVIDIA's manual advises for matrices stored by rows. CuPy has no name for it.
_BEST_BY_ROWS = 6


class CuSparse(System):
    name = "cusparse"
    summary = "cuSPARSE's SpMV and SpMM on a GPU, through CuPy"
    workloads = on_cuda = ("pagerank", "spmm")
    options: ClassVar = {"pagerank": {"precision": PRECISION}, "spmm": {"layout": _LAYOUT}}
    on_cpu, optional = False, True

    def prepare(self, graph: Graph) -> None:
        if simulated():
            raise Declined("the simulator has no cuSPARSE")
        import cupy
        from cupyx.scipy.sparse import csr_matrix

        from edgemark.parallel.cuda.gpu import to_device

        real = np.dtype(f"float{self.settings.get('precision', 32)}")
        graph = for_pagerank(graph, self.params) if self.workload == "pagerank" else graph
        offsets, columns, values = csr_on_gpu(graph, self.workload, real)
        self.cupy, self.matrix = cupy, csr_matrix((values, columns, offsets), shape=(graph.vertices,) * 2)
        self.matrix.has_canonical_format = True
        if self.workload == "pagerank":
            self.power = PowerIteration(graph, real, self.matrix, to_device)
        else:
            self.dense = cupy.asarray(
                to_device(graph.extras["dense"]), order="C" if self.settings["layout"] == "rows" else "F"
            )

    def pagerank(self, **query: Any) -> Answer:
        ranks = self.power.run(**query)
        return lambda: on_host(ranks)

    def spmm(self) -> Answer:
        by_rows = self.settings["layout"] == "rows" and self.matrix.nnz
        product = self._product_by_rows() if by_rows else self.matrix @ self.dense
        return lambda: on_host(product)

    def _product_by_rows(self) -> Any:
        from cupy_backends.cuda.libs import cusparse as library
        from cupyx.cusparse import DnMatDescriptor, SpMatDescriptor

        cupy, real, plain = self.cupy, self.cupy.cuda.runtime.CUDA_R_32F, library.CUSPARSE_OPERATION_NON_TRANSPOSE

        def described(array: Any) -> Any:
            made = library.createDnMat(*array.shape, array.shape[1], array.data.ptr, real, library.CUSPARSE_ORDER_ROW)
            return DnMatDescriptor(made, None, library.destroyDnMat)

        product, one, zero = cupy.empty_like(self.dense), np.ones(1, np.float32), np.zeros(1, np.float32)
        a, b, c = SpMatDescriptor.create(self.matrix), described(self.dense), described(product)
        call = cupy.cuda.device.get_cusparse_handle(), plain, plain, one.ctypes.data, a.desc, b.desc
        how = zero.ctypes.data, c.desc, real, _BEST_BY_ROWS
        room = cupy.empty(library.spMM_bufferSize(*call, *how), np.int8)
        library.spMM(*call, *how, room.data.ptr)
        return product
