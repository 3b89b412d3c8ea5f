"""Vectors from the slowest modes of a random walk, by subspace iteration on the engine's sparse-dense product.

A round averages every vertex's neighbours four times, and then makes the rows equally long and the columns
uncorrelated, as Cleora does (Rychalska and others, 2021). Without that, all columns would tend to the same mode.
How slow the modes are differs from graph to graph, so the filter and the final smoothing follow a measure of it.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from edgemark.engines.force.block import Block
from edgemark.engines.force.plan import Plan
from edgemark.engines.force.product import TINY, multiply_rows
from edgemark.graph.entries import check_memory
from edgemark.parallel.jit.aligned import empty_rows
from edgemark.parallel.mpi.transfers import Transfers
from edgemark.parallel.partition import VERTEX_COST, balanced_spans
from edgemark.parallel.threads import in_threads

T = TypeVar("T")

_ROUNDS = 4
# A hop with this shift is a lazy walk, which damps the modes that change sign along an edge.
_LAZY = 0.4
# Smoothing lasts this many times the life of the mean mode: long on a sparse graph, and short where walks mix fast.
_LIVES, _FEWEST_HOPS, _MOST_HOPS = 1.5, 2, 20
# Fewer columns than this converge slowly, so they are the principal components of this many.
_NARROWEST = 32
# From this many columns on, the last is the degree's logarithm, which rows of equal length would hide.
_ROOM_FOR_DEGREE, _DEGREE_SCALE = 16, 0.15
# Of the covariance's trace. It is above single precision's rounding, so that columns which depend on others factorise.
_RIDGE = 1e-5
# Arcs in a thread's piece. Sums are taken piece by piece, so no thread count changes them.
_PIECE = 2**15


class Propagation:
    """Every rank makes one from its block of an undirected graph, and calls `run`."""

    transfers: ClassVar[type[Transfers]] = Transfers

    def __init__(self, block: Block, threads: int) -> None:
        self.block, self.threads, self.libraries = block, threads, ThreadpoolController()
        self.plan = Plan(block, (block.offsets, block.targets, self._weights()), steps=1)
        self.pieces = balanced_spans(block.offsets, (len(block.targets) + VERTEX_COST * block.rows) // _PIECE + 1)
        # A hop sums nothing over pieces, so they can be few.
        self.hop_pieces = balanced_spans(block.offsets, min(len(self.pieces), 24 * threads) or 1)

    def run(self, dim: int, scatter: Callable[[np.ndarray], None]) -> np.ndarray:
        """This rank's rows. `scatter` fills an array of them with random numbers."""
        block, width = self.block, max(dim, _NARROWEST)
        check_memory(32 * width**2, f"the covariances of {width:,} columns")
        self.table, self.spare = (self._empty(block.rows + self.plan.pulled, width) for _ in range(2))
        self.travelling = self.transfers(block.comm)
        scatter(self.table[: block.rows])
        with self.libraries.limit(limits=1, user_api="blas"):
            for _ in range(_ROUNDS):
                self._hop(0)
                kept = self._kept()
                # The filter's roots are spread below the mean eigenvalue, where the modes to be damped lie.
                self._hop(0.9 * max(kept, _LAZY))
                self._hop(0.5 * kept)
                self._hop(-0.5 * kept, unit=True)
                self._transform(_whitening(self._covariance()), self.spare)
                self.table, self.spare = self.spare, self.table
            life = (1 + _LAZY) / max(1 - kept, 1e-3)
            for _ in range(min(max(round(_LIVES * life), _FEWEST_HOPS), _MOST_HOPS)):
                self._hop(_LAZY, unit=True)
            vectors = self.table[: block.rows]
            if dim < width:
                vectors = self._empty(block.rows, dim)
                self._transform(_principal_axes(self._covariance(), dim), vectors)
        if dim >= _ROOM_FOR_DEGREE:
            logs = np.log1p(np.diff(block.offsets))
            vectors[:, -1] = self._here(_DEGREE_SCALE * (logs - self._total([logs.sum()]) / block.vertices))
        block.comm.counters["cache_bytes"] += 2 * self.table[block.rows :].nbytes
        del self.table, self.spare, self.travelling
        return vectors

    def _hop(self, shift: float, unit: bool = False) -> None:
        """Each row becomes the mean of its neighbours' plus `shift` times itself, and with `unit` has length 1."""
        self.plan.pull(self.table, self.travelling)
        self._average(np.float32(shift), unit)
        self.table, self.spare = self.spare, self.table

    def _kept(self) -> float:
        """The share of the rows that the last hop kept: their Rayleigh quotient, or 0 if that is negative."""

        def products(rows: slice) -> list[float]:
            before = self.spare[rows].ravel()
            return [float(before.dot(other)) for other in (self.table[rows].ravel(), before)]

        kept, whole = self._total(self._each(products), (2,))
        return max(float(kept / whole), 0) if whole else 0

    def _covariance(self) -> np.ndarray:
        """It centres the rows first, since in single precision a large mean would drown the rest."""
        table, width, vertices = self.table, self.table.shape[1], self.block.vertices
        mean = self._here(self._total(self._each(lambda rows: self._fetched(table[rows].sum(0))), (width,)) / vertices)

        def products(rows: slice) -> np.ndarray:
            some = table[rows]
            some -= mean
            return self._fetched(some.T @ some)

        return self._total(self._each(products), (width, width)) / vertices

    def _transform(self, matrix: np.ndarray, into: np.ndarray) -> None:
        matrix = self._here(matrix)
        list(self._each(lambda rows: self._multiply(self.table[rows], matrix, into[rows])))

    def _total(self, parts: Iterable[Any], shape: tuple[int, ...] = (1,)) -> np.ndarray:
        """Collective, in double precision."""
        return self.block.comm.allreduce(sum(parts, np.zeros(shape)))

    def _each(self, work: Callable[[slice], T]) -> Iterator[T]:
        return in_threads(work, self.pieces, self.threads)

    # What follows is all that differs on a GPU.

    def _weights(self) -> np.ndarray:
        return _shares(self.block) if len(self.block.weights) else self.block.weights

    def _empty(self, rows: int, dim: int) -> np.ndarray:
        return empty_rows(rows, dim)

    def _here(self, array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array, np.float32)

    def _fetched(self, array: np.ndarray) -> np.ndarray:
        return array

    def _multiply(self, rows: np.ndarray, matrix: np.ndarray, into: np.ndarray) -> None:
        np.matmul(rows, matrix, out=into)

    def _average(self, shift: np.float32, unit: bool) -> None:
        arrays = (self.block.offsets, self.plan.slots, self.plan.weights), self.table, self.spare

        def multiply(rows: slice) -> None:
            multiply_rows(*arrays, (rows.start, rows.stop), False, True, shift, unit)

        list(in_threads(multiply, self.hop_pieces, self.threads))


def _shares(block: Block) -> np.ndarray:
    """Each arc's share of its row's weight."""
    degrees = np.diff(block.offsets)
    totals = np.add.reduceat(block.weights, block.offsets[:-1][degrees > 0], dtype=np.float64)
    return np.asarray(block.weights / np.repeat(np.where(totals, totals, 1), degrees[degrees > 0]), np.float32)


def _whitening(covariance: np.ndarray) -> np.ndarray:
    """By Cholesky's factor, which unlike eigenvectors moves little when the sums are rounded differently."""
    ridge = _RIDGE * np.trace(covariance) + TINY
    return np.linalg.inv(np.linalg.cholesky(covariance + ridge * np.eye(len(covariance)))).T


def _principal_axes(covariance: np.ndarray, count: int) -> np.ndarray:
    axes = np.linalg.eigh(covariance)[1][:, : -count - 1 : -1]
    return np.asarray(axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)]))
