"""The CPU's propagation with its tables on a GPU. Only the small covariances go to the host, to be factorised."""

import math
from copy import copy

import numpy as np

from edgemark.engines.force import propagation as on_host
from edgemark.engines.force.block import Block
from edgemark.engines.force.cuda.product import Arcs
from edgemark.engines.force.cuda.transfers import StagedTransfers
from edgemark.parallel.cuda.gpu import (
    WARP,
    Array,
    device_kernel,
    each_lane,
    each_warp,
    launch,
    to_device,
    to_host,
    warp_sum,
    xp,
)
from edgemark.parallel.threads import spans

# Rows that are summed in single precision.
_PIECE = 2**18
_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), on_host.TINY


class Propagation(on_host.Propagation):
    transfers = StagedTransfers

    def __init__(self, block: Block, threads: int) -> None:
        super().__init__(copy(block), threads=1)
        self.arcs, self.pieces = Arcs(self.block, self.plan), spans(block.rows, _PIECE)
        self.totals = xp.empty((block.rows, 1), np.float32)
        self.arcs.multiply(xp.ones((block.rows + self.plan.pulled, 1), np.float32), self.totals)

    def _weights(self) -> np.ndarray:
        """A row's sum is divided by its total afterwards."""
        return self.block.weights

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
        launch(_finish, len(means) * WARP, self.table, self.totals, shift, unit, means)


@device_kernel
def _finish(table: Array, totals: Array, shift: np.float32, unit: bool, means: Array) -> None:
    for row in each_warp(len(means)):
        share, square = _ONE / totals[row, 0] if totals[row, 0] > 0 else _ZERO, _ZERO
        for column in each_lane(0, means.shape[1]):
            mean = means[row, column] = means[row, column] * share + shift * table[row, column]
            square += mean * mean
        if unit:
            length = max(math.sqrt(warp_sum(square)), _TINY)
            for column in each_lane(0, means.shape[1]):
                means[row, column] /= length
