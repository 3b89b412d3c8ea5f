"""The CPU's propagation with its tables on a GPU. Only the small covariances go to the host, to be factorised."""

import numpy as np

from edgemark.engines.force import propagation as on_host
from edgemark.engines.force.block import Block
from edgemark.engines.force.cuda.product import Arcs
from edgemark.engines.force.cuda.transfers import StagedTransfers
from edgemark.parallel.cuda.gpu import Array, to_device, to_host, xp
from edgemark.parallel.threads import spans

# Rows that are summed in single precision.
_PIECE = 2**16


class Propagation(on_host.Propagation):
    transfers = StagedTransfers

    def __init__(self, block: Block, threads: int) -> None:
        super().__init__(block, threads=1)
        self.arcs, self.pieces = Arcs(block, self.plan), spans(block.rows, _PIECE)

    def _empty(self, rows: int, dim: int) -> Array:
        return xp.empty((rows, dim), np.float32)

    def _here(self, array: np.ndarray) -> Array:
        return to_device(super()._here(array))

    def _fetched(self, array: Array) -> np.ndarray:
        return to_host(array)

    def _multiply(self, rows: Array, matrix: Array, into: Array) -> None:
        xp.matmul(rows, matrix, out=into)

    def _average(self, shift: np.float32, unit: bool) -> None:
        means = self.spare[: self.block.rows]
        self.arcs.multiply(self.table, means)
        if shift:
            means += self.table[: self.block.rows] * float(shift)
        if unit:
            means /= xp.maximum(xp.sqrt((means * means).sum(axis=1, keepdims=True)), float(on_host.TINY))
