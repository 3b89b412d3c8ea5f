"""A sparse matrix times a dense one, both split by rows. A rank fetches only the dense rows that its arcs read."""

from typing import Any, ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.force.block import Block
from edgemark.engines.force.forces import AHEAD
from edgemark.engines.force.plan import Plan
from edgemark.engines.force.rows import add_rows, dot
from edgemark.graph.csr import Graph
from edgemark.parallel.jit.aligned import empty_rows
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.transfers import Transfers
from edgemark.parallel.partition import balanced_spans
from edgemark.parallel.threads import in_threads

_TILE = 32
# A shorter row than this has no direction.
TINY = np.float32(1e-15)
# With fewer products than this, starting threads costs more than they save.
_WORTH_SHARING = 2**23


class Product:
    """Every rank of `comm` makes one, and calls `run`."""

    transfers: ClassVar[type[Transfers]] = Transfers

    def __init__(self, graph: Graph, dense: np.ndarray, comm: Comm | None = None, threads: int = 1) -> None:
        """A rank reads only its own rows of the graph and of `dense`."""
        if dense.ndim != 2 or len(dense) != graph.vertices:
            raise InputError(f"expected a row for each of {graph.vertices:,} vertices, not the shape {dense.shape}")
        self.block = block = Block(graph, comm or Comm())
        self.plan, self.threads = Plan(block, (block.offsets, block.targets, block.weights), steps=1), threads
        own = dense[block.first :][: block.rows]
        if self.plan.pulled:
            self.table = empty_rows(block.rows + self.plan.pulled, dense.shape[1])
            self.table[: block.rows] = own
        else:
            self.table = np.ascontiguousarray(own, np.float32)

    def run(self) -> np.ndarray:
        """This rank's rows of the product."""
        self.plan.pull(self.table, self.transfers(self.block.comm))
        if self.block.comm.size > 1:
            self.block.comm.counters["cache_bytes"] += self.table[self.block.rows :].nbytes
        return self._multiplied()

    def _multiplied(self) -> np.ndarray:
        plan, product = self.plan, empty_rows(self.block.rows, self.table.shape[1])
        multiply((self.block.offsets, plan.slots, plan.weights), self.table, product, False, self.threads)
        return product


def multiply(arcs: tuple[np.ndarray, ...], table: np.ndarray, product: np.ndarray, keep: bool, threads: int) -> None:
    """Set `product` to the CSR `arcs` times `table`, or with `keep` add to it. Its slots have AHEAD spare entries."""

    def some_rows(rows: slice) -> None:
        multiply_rows(arcs, table, product, (rows.start, rows.stop), keep, False, np.float32(0), False)

    shared = threads > 1 and len(arcs[1]) * table.shape[1] > _WORTH_SHARING
    list(in_threads(some_rows, balanced_spans(arcs[0], 8 * threads) if shared else [slice(0, len(product))], threads))


@kernel
def multiply_rows(
    arcs: Any,
    table: np.ndarray,
    product: np.ndarray,
    rows: tuple[int, int],
    keep: bool,
    mean: bool,
    shift: np.float32,
    unit: bool,
) -> None:
    """`multiply` for a range of `rows`. Each also gets `shift` times its own of `table`, and with `unit` length 1.

    Without weights an arc counts 1, or for a `mean` its equal share of the row.
    """
    offsets, slots, weights = arcs
    equal, own, factor = np.ones(_TILE, np.float32), np.empty(1, np.int32), np.empty(1, np.float32)
    for row in range(rows[0], rows[1]):
        arc, end, adding = offsets[row], offsets[row + 1], keep
        for place in range(min(end - arc, _TILE) if mean else 0):
            equal[place] = 1 / (end - arc)
        if shift:
            own[0], factor[0], adding = row, shift, True
            add_rows(product, row, keep, table, own, factor, None)
        while arc < end or not adding:
            count = min(end - arc, _TILE)
            factors = weights[arc : arc + count] if len(weights) else equal[:count]
            add_rows(product, row, adding, table, slots[arc:], factors, AHEAD)
            arc, adding = arc + count, True
        if unit:
            own[0], factor[0] = row, np.float32(1) / max(np.sqrt(dot(product, row, row, row)), TINY)
            add_rows(product, row, False, product, own, factor, None)
