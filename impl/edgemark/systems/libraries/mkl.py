"""Intel's oneMKL, through its inspector-executor interface for sparse matrices."""

import ctypes
from functools import cache
from importlib import metadata
from typing import Any, ClassVar
from weakref import finalize

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.parallel.jit.aligned import empty_rows
from edgemark.systems.base import PRECISION, Answer, Declined
from edgemark.systems.libraries.power import PowerIteration
from edgemark.systems.reordering import Reordering, with_reorder
from edgemark.systems.weighted import for_pagerank

# From mkl_spblas.h.
_FROM_ZERO, _NOT_TRANSPOSED, _GENERAL, _LOWER, _NOT_UNIT, _ROW_MAJOR = 0, 10, 20, 40, 50, 101
_EXPECTED_CALLS = 100
_OPTIMIZE = {"optimize": Parameter(bool, True, "let it inspect the matrix in `prepare`")}


class Mkl(Reordering):
    name = "mkl"
    summary = "oneMKL's sparse products, on all threads"
    workloads = threaded = ("spmm", "pagerank")
    packages = ("mkl", "numpy", "scipy")
    options: ClassVar = with_reorder(workloads, {"spmm": _OPTIMIZE, "pagerank": _OPTIMIZE | {"precision": PRECISION}})
    # As its developer guide advises, under "Managing Multi-core Performance".
    pins_openmp = True
    optional = True

    def lay_out(self, graph: Graph) -> None:
        graph = for_pagerank(graph, self.params) if self.workload == "pagerank" else graph
        if not 0 < graph.arcs < 2**31:
            raise Declined("its matrices have at least one entry, and indices of 32 bits")
        _library().MKL_Set_Num_Threads(self.threads)
        real = np.float64 if self.settings.get("precision") == 64 else np.float32
        matrix = graph.matrix(real)
        # For PageRank, a row has the arcs into it.
        matrix = matrix.T.tocsr() if graph.directed and self.workload == "pagerank" else matrix
        self.matrix = _Matrix(np.asarray(matrix.indptr, np.int32), np.asarray(matrix.indices, np.int32), matrix.data)
        if self.workload == "spmm":
            self.dense = graph.extras["dense"]
        else:
            self.power = PowerIteration(graph, real, self.matrix, np.asarray)
        if self.settings["optimize"]:
            self.matrix.optimize(self.dense.shape[1] if self.workload == "spmm" else None)

    def spmm(self) -> Answer:
        product = self.matrix.multiply(self.dense, empty_rows(*self.dense.shape))
        return lambda: product

    def pagerank(self, iterations: int, damping: float, tolerance: float = 0) -> Answer:
        from threadpoolctl import threadpool_limits

        # The threads of numpy's own BLAS would spin beside MKL's.
        with threadpool_limits({"libscipy_openblas": 1, "libopenblas": 1}):
            ranks = self.power.run(iterations, damping, tolerance)
        return lambda: ranks


class _Description(ctypes.Structure):
    _fields_ = (("type", ctypes.c_int), ("mode", ctypes.c_int), ("diag", ctypes.c_int))


class _Matrix:
    """A square one. MKL keeps only the arrays' addresses."""

    def __init__(self, offsets: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
        self.arrays, self.handle, size = (offsets, columns, values), ctypes.c_void_p(), len(offsets) - 1
        self.letter = "s" if values.dtype == np.float32 else "d"
        self.real: Any = np.ctypeslib.as_ctypes_type(values.dtype)
        self.kind = _Description(_GENERAL, _LOWER, _NOT_UNIT)
        shape = _FROM_ZERO, size, size
        _call(f"{self.letter}_create_csr", ctypes.byref(self.handle), *shape, offsets, offsets[1:], columns, values)
        finalize(self, _call, "destroy", self.handle)

    def optimize(self, columns: int | None) -> None:
        """For products with so many columns, or with a vector."""
        hint, dense = ("set_mm_hint", (_ROW_MAJOR, columns)) if columns else ("set_mv_hint", ())
        _call(hint, self.handle, _NOT_TRANSPOSED, self.kind, *dense, _EXPECTED_CALLS)
        _call("optimize", self.handle)

    def multiply(self, dense: np.ndarray, product: np.ndarray) -> np.ndarray:
        sparse, dim = (_NOT_TRANSPOSED, self.real(1), self.handle, self.kind), dense.shape[1]
        _call(f"{self.letter}_mm", *sparse, _ROW_MAJOR, dense, dim, dim, self.real(0), product, dim)
        return product

    def __matmul__(self, vector: np.ndarray) -> np.ndarray:
        product = np.empty_like(vector)
        _call(f"{self.letter}_mv", _NOT_TRANSPOSED, self.real(1), self.handle, self.kind, vector, self.real(0), product)
        return product


@cache
def _library() -> ctypes.CDLL:
    """Its wheel puts it where the loader does not look."""
    return ctypes.CDLL(str(next(file for file in metadata.files("mkl") or () if "mkl_rt" in file.name).locate()))


def _call(name: str, *arguments: Any) -> None:
    given = (ctypes.c_void_p(one.ctypes.data) if isinstance(one, np.ndarray) else one for one in arguments)
    if status := getattr(_library(), f"mkl_sparse_{name}")(*given):
        raise RuntimeError(f"mkl_sparse_{name} ended with status {status}")
