"""A sparse matrix times a dense one on GPUs, with a warp for each row, or for each piece of a long one."""

import numpy as np
from numba import cuda

from edgemark.engines.force import product as on_host
from edgemark.engines.force.block import Block
from edgemark.engines.force.cuda.transfers import StagedTransfers
from edgemark.engines.force.plan import Plan
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.gpu import WARP, Array, device_kernel, each_warp, lane, launch, to_device, xp
from edgemark.parallel.cuda.pieces import Pieces, cut
from edgemark.parallel.mpi.comm import Comm

# The columns that a lane sums at a time. Their loads are in flight together.
_SHARE = 4
_ZERO, _ONE = np.float32(0), np.float32(1)


class Arcs:
    """A block's sparse matrix, on the GPU."""

    def __init__(self, block: Block, plan: Plan) -> None:
        self.slots, self.weights = to_device(plan.reads, np.int32), to_device(plan.weights)
        # The host has no more use for them.
        block.weights = plan.weights = plan.weights[:0].copy()
        self.pieces = cut(to_device(block.offsets), least=1)
        self.long_rows = xp.flatnonzero(self.pieces.firsts[1:] - self.pieces.firsts[:-1] > 1)

    def multiply(self, table: Array, product: Array) -> None:
        product[self.long_rows] = 0
        launch(_multiply, len(self.pieces.rows) * WARP, self.pieces, self.slots, self.weights, table, product)


class Product(on_host.Product):
    """`run` returns a CuPy array."""

    transfers = StagedTransfers

    def __init__(self, graph: Graph, dense: np.ndarray, comm: Comm | None = None, threads: int = 1) -> None:
        super().__init__(graph, dense, comm, threads)
        self.table, self.arcs = to_device(self.table), Arcs(self.block, self.plan)

    def _multiplied(self) -> Array:
        product = xp.empty((self.block.rows, self.table.shape[1]), np.float32)
        self.arcs.multiply(self.table, product)
        return product


@device_kernel
def _multiply(pieces: Pieces, slots: Array, weights: Array, table: Array, product: Array) -> None:
    sums, dim = cuda.local.array(_SHARE, np.float32), table.shape[1]
    for piece in each_warp(len(pieces.rows)):
        row = pieces.rows[piece]
        alone = pieces.firsts[row + 1] - pieces.firsts[row] == 1
        for first in range(lane(), dim, _SHARE * WARP):
            for i in range(_SHARE):
                sums[i] = _ZERO
            for arc in range(pieces.starts[piece], pieces.starts[piece + 1]):
                slot, weight = np.uint32(slots[arc]), weights[arc] if len(weights) else _ONE
                for i in range(_SHARE):
                    # A column past the end reads the last one again, so that no load waits behind a branch.
                    sums[i] += weight * table[slot, min(first + i * WARP, dim - 1)]
            for i in range(_SHARE):
                if first + i * WARP < dim and alone:
                    product[row, first + i * WARP] = sums[i]
                elif first + i * WARP < dim:
                    cuda.atomic.add(product, (row, first + i * WARP), sums[i])
