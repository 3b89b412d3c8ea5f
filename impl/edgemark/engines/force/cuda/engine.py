"""The CPU's engine with its table on a GPU. It draws the same walks and negatives, so it finds the same vectors."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.force import engine as on_host
from edgemark.engines.force.cuda.forces import Minibatch, Pairs, force_kernel, move
from edgemark.engines.force.cuda.propagation import Propagation
from edgemark.engines.force.cuda.transfers import StagedTransfers
from edgemark.engines.force.forces import AHEAD, REPEL, SCORE, SUM
from edgemark.engines.force.plan import Plan
from edgemark.engines.force.walks import accumulate, hop_stream, next_vertex
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.gpu import (
    WARP,
    Array,
    device_kernel,
    each_lane,
    each_thread,
    each_warp,
    launch,
    to_device,
    to_host,
    xp,
)
from edgemark.parallel.cuda.pieces import cut
from edgemark.parallel.mpi.comm import Comm

# A default minibatch is as large as leaves an epoch so many steps, each with its own negatives.
_FEWEST_STEPS = 128


class _Work(NamedTuple):
    table: Array
    pairs: Pairs
    # On the host: the first piece of each step, and its rate.
    first_pieces: list[int]
    rates: np.ndarray
    negatives: Array
    scalars: Array
    sums: Array


class ForceEmbedding(on_host.ForceEmbedding):
    """`run` returns a CuPy array."""

    transfers, propagation_kind = StagedTransfers, Propagation

    def __init__(self, graph: Graph, comm: Comm | None = None, threads: int = 1, **options: object) -> None:
        super().__init__(graph, comm, threads, **options)
        block, hops = self.block, self.options["walk"]
        if hops and self.comm.size == 1:
            # Walks then differ from epoch to epoch only in their slots, which the GPU fills in.
            self.arcs = tuple(map(to_device, (block.offsets, block.targets, block.weights)))
            self._plan_walks(np.zeros((block.rows, hops), np.int32))

    def _planned(self, *pairs: np.ndarray) -> Plan:
        plan, self.segments = super()._planned(*pairs), []
        slots, weights = to_device(plan.reads, np.int32), to_device(plan.weights)
        for offsets, _ in plan.segments:
            pieces = cut(to_device(offsets), least=1)
            first_pieces = to_host(pieces.firsts[to_device(plan.cuts)]).tolist()
            self.segments.append((Pairs(pieces.starts, pieces.rows, slots, weights), first_pieces))
        return plan

    def _usual_batch(self) -> int:
        return max(super()._usual_batch(), self.block.vertices // (self.comm.size * _FEWEST_STEPS))

    def _empty(self, rows: int, dim: int) -> Array:
        return xp.empty((rows, dim), np.float32)

    def _start(self, rows: Array, seed: int) -> None:
        launch(_scatter, len(rows) * WARP, rows, self.block.first, seed, on_host.start_scale(rows.shape[1]))

    def _walker(self, seed: int) -> Callable[[int], None]:
        """Walks that cross ranks are made on the hosts."""
        if self.comm.size > 1:
            return super()._walker(seed)
        (offsets, targets, weights), rows = self.arcs, self.block.rows
        running, visited = xp.empty_like(weights), self.segments[0][0].slots
        launch(_accumulate, rows if len(weights) else 0, offsets, weights, running)
        return lambda epoch: launch(_walk, rows, offsets, targets, running, self.options["walk"], seed, epoch, visited)

    def _works(self, table: Array, rates: np.ndarray, negatives: np.ndarray, rows: int, pairs: int) -> list[Any]:
        room = xp.empty(pairs, np.float32), xp.zeros((rows, table.shape[1]), np.float32)
        drawn = to_device(negatives[:, :-AHEAD])
        return [_Work(table, *segment, rates, drawn, *room) for segment in self.segments]

    def _compute(self, work: Any, steps: range, first: bool, last: bool) -> None:
        add_forces = force_kernel(work.table.shape[1], self.options["similarity"] == "t")
        arrays, summing = (work.table, work.pairs, work.negatives, work.scalars, work.sums), SUM | REPEL * last
        for step in steps:
            (row, end), (piece, stop) = self.plan.cuts[step : step + 2].tolist(), work.first_pieces[step : step + 2]
            for stages in [SCORE | summing] if self.options["fused"] else [SCORE, summing]:
                launch(add_forces, (stop - piece) * WARP, *arrays, Minibatch(row, piece, stop - piece, step), stages)
            if last:
                launch(move, (end - row) * WARP, work.table, work.sums, row, end - row, np.float32(work.rates[step]))


@device_kernel
def _scatter(rows: Array, first: int, seed: int, scale: float) -> None:
    for row in each_warp(len(rows)):
        for column in each_lane(0, rows.shape[1]):
            rows[row, column] = on_host.start_bits(seed, first + row, column) * scale


@device_kernel
def _accumulate(offsets: Array, weights: Array, running: Array) -> None:
    for row in each_thread(len(offsets) - 1):
        accumulate(offsets, weights, running, row)


@device_kernel
def _walk(offsets: Array, targets: Array, running: Array, hops: int, seed: int, sample: int, visited: Array) -> None:
    for start in each_thread(len(offsets) - 1):
        here = start
        for hop in range(hops):
            here = next_vertex(offsets, targets, running, here, hop_stream(seed, sample, hop), start)
            visited[start * hops + hop] = here
