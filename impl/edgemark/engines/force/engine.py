"""A spectral start, then forces (Force2Vec: Rahman, Sujon and Azad, 2020), across ranks as by Ranawaka and Azad."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import SEED, settle
from edgemark.engines.force.block import Block
from edgemark.engines.force.forces import FRESH, MOVE, REPEL, SCORE, SUM, Work, train
from edgemark.engines.force.options import CPU_BATCH, DIM, OPTIONS, epochs_of
from edgemark.engines.force.plan import Plan, Schedule, plan_negatives
from edgemark.engines.force.propagation import Propagation
from edgemark.engines.force.walks import Walkers
from edgemark.graph.csr import Graph
from edgemark.parallel.jit.aligned import empty_rows
from edgemark.parallel.jit.hashing import below, random_bits
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.transfers import Transfers
from edgemark.parallel.pool import ThreadPool
from edgemark.parallel.threads import in_threads, spans

# Groups of other ranks, whose pairs are computed in turn when messages overlap.
_SEGMENTS = 4
# The length of a starting vector. Longer ones leave noise that training has to undo.
_SPREAD = 0.01
# With fewer products than this in a call, waking the threads costs more than they save.
_WORTH_SHARING = 2**21


class ForceEmbedding:
    """On the CPU. A GPU's subclass replaces how arrays are made, pairs are drawn and forces are computed."""

    transfers: ClassVar[type[Transfers]] = Transfers
    propagation_kind: ClassVar[type[Propagation]] = Propagation

    def __init__(self, graph: Graph, comm: Comm | None = None, threads: int = 1, **options: object) -> None:
        self.comm = comm or Comm()
        self.options, self.pool = settle(OPTIONS, options, "force"), ThreadPool(threads)
        self.block = block = Block(graph, self.comm)
        are_usable = block.weights.min(initial=0) >= 0 and block.weights.max(initial=0) < np.inf
        if not (graph.vertices and all(self.comm.allgather(are_usable))):
            raise InputError("an embedding needs a graph with vertices, and no negative weights, nor any past float32")
        batch = self.options.get("batch", self._usual_batch())
        self.steps = -(-graph.vertices // (self.comm.size * (batch or graph.vertices)))
        self.epochs, self.propagation = epochs_of(self.options), None
        if self.options["form"] == "spectral":
            self.propagation = self.propagation_kind(block.symmetrised() if graph.directed else block, threads)
        if self.epochs and not self.options["walk"]:
            # Weights count relative to their mean, so that one rate suits any unit.
            total = sum(self.comm.allgather(block.weights.sum(dtype=np.float64)))
            weights = (block.weights / (total / graph.arcs if total else 1)).astype(np.float32)
            self.plan = self._planned(block.offsets, block.targets, weights)

    def run(self, dim: int, seed: int = 1) -> np.ndarray:
        """The vectors of this rank's vertices. The ranks' rows, in order, cover the graph."""
        block, dim, seed = self.block, DIM.parse("dim", dim), SEED.parse("seed", seed)
        walk = self._walker(seed) if self.options["walk"] else None
        if self.propagation:
            table = self.propagation.run(dim, partial(self._start, seed=seed))
        else:
            table = self._empty(block.rows + (self._remote_rows() if self.epochs and not walk else 0), dim)
            self._start(table[: block.rows], seed)
        for epoch in range(self.epochs):
            if walk:
                walk(epoch)
            if len(table) < (rows := block.rows + self._remote_rows()):
                table, own = self._empty(rows, dim), table[: block.rows]
                table[: block.rows] = own
            self._epoch(table, epoch, seed, cache_is_full=epoch > 0 and not walk)
        self.comm.counters["cache_bytes"] += table[block.rows :].nbytes
        return table[: block.rows]

    def _usual_batch(self) -> int:
        return CPU_BATCH

    def _empty(self, rows: int, dim: int) -> np.ndarray:
        return empty_rows(rows, dim)

    def _start(self, rows: np.ndarray, seed: int) -> None:
        first, scale = self.block.first, start_scale(rows.shape[1])
        pieces = spans(len(rows), _WORTH_SHARING // rows.shape[1] + 1)
        list(in_threads(lambda some: _scatter(rows[some], first + some.start, seed, scale), pieces, self.pool.threads))

    def _walker(self, seed: int) -> Callable[[int], None]:
        """What gives an epoch its pairs."""
        walkers = Walkers(self.block, self.pool.threads)
        return lambda epoch: self._plan_walks(walkers.walks(self.options["walk"], seed, epoch))

    def _plan_walks(self, visited: np.ndarray) -> None:
        offsets = np.arange(len(visited) + 1) * visited.shape[1]
        self.plan = self._planned(offsets, visited.ravel(), self.block.weights[:0])

    def _planned(self, *pairs: np.ndarray) -> Plan:
        options = self.options
        budget = {"pull": 0, "push": None, "adaptive": options["budget"]}[options["strategy"]]
        segments = _SEGMENTS if options["overlap"] else 0
        # New pairs need a new cache, so with walks a pushed row travels twice in an epoch.
        return Plan(self.block, pairs, self.steps, budget, 2 if options["walk"] else 1, segments)

    def _remote_rows(self) -> int:
        return self.plan.cached + self.plan.pulled + self.options["negatives"] if self.comm.size > 1 else 0

    def _epoch(self, table: np.ndarray, epoch: int, seed: int, cache_is_full: bool) -> None:
        block, options, plan, steps = self.block, self.options, self.plan, self.steps
        count = steps * self.comm.size * options["negatives"]
        # The walks and the starting points have the first two streams.
        drawn = below(block.vertices, count, seed, 2 + epoch).reshape(steps, self.comm.size, -1)
        negatives, schedule = plan_negatives(block, drawn, block.rows + plan.cached + plan.pulled)
        rates = options["rate"] * (1 - (epoch + np.arange(steps) / steps) / self.epochs)
        pairs = 0 if options["fused"] else max(np.diff(offsets[plan.cuts]).max() for offsets, _ in plan.segments)
        works = self._works(table, rates, negatives, int(np.diff(plan.cuts).max()), int(pairs))
        if schedule:
            self._exchange_and_compute(works, schedule, cache_is_full)
        else:
            self._compute(works[0], range(steps), first=True, last=True)

    def _works(self, table: np.ndarray, rates: np.ndarray, negatives: np.ndarray, rows: int, pairs: int) -> list[Any]:
        """One for each segment, with room for a minibatch of so many rows, and for the scalars of so many pairs."""
        plan, by_distance = self.plan, self.options["similarity"] == "t"
        room = empty_rows(rows, table.shape[1]), np.empty(pairs, np.float32)
        return [
            Work(table, plan.cuts, rates, negatives, offsets, plan.slots, plan.weights, *room, by_distance)
            for offsets, _ in plan.segments
        ]

    def _exchange_and_compute(self, works: list[Work], negatives: Schedule, cache_is_full: bool) -> None:
        plan, table, transfers = self.plan, works[0].table, self.transfers(self.comm)
        for step in range(0 if cache_is_full else self.steps):
            plan.pushes.start(step, table, transfers)
            transfers.finish()
        for step in range(self.steps):
            plan.pulls.start(step, table, transfers)
            negatives.start(step, table, transfers)
            if step or cache_is_full:
                plan.pushes.start(step, table, transfers)
            for work, (_, ranks) in zip(works, plan.segments, strict=True):
                transfers.wait_for(ranks)
                self._compute(work, range(step, step + 1), first=work is works[0], last=work is works[-1])
            transfers.finish()
        self.comm.counters["rounds"] += self.steps

    def _compute(self, work: Work, steps: range, first: bool, last: bool) -> None:
        """Add one segment's forces. The last segment adds the negatives' too, and moves the vertices."""
        summing = SUM | (FRESH if first else 0) | (REPEL if last else 0)
        passes = ([SCORE | summing] if self.options["fused"] else [SCORE, summing]) + ([MOVE] if last else [])
        work_on = partial(train, work, np.array(passes), steps.start, steps.stop, self.pool.jobs)
        start, stop = work.cuts[steps.start], work.cuts[steps.stop]
        pairs = work.offsets[stop] - work.offsets[start] + (stop - start) * self.options["negatives"]
        if self.pool.threads > 1 and pairs * max(work.table.shape[1], 64) > _WORTH_SHARING:
            with self.pool.running(partial(work_on, True)):
                work_on(True, 0)
        else:
            work_on(False, 0)


def start_scale(dim: int) -> float:
    return float(_SPREAD / np.sqrt(dim / 3) / 2.0**31)


@inlined
def start_bits(seed: int, vertex: int, column: int) -> np.int32:
    """A vertex starts at a random point, which depends on nothing but the seed."""
    return np.int32(random_bits(random_bits(random_bits(seed, 1), vertex), column))


@kernel
def _scatter(rows: np.ndarray, first: int, seed: int, scale: float) -> None:
    for row in span(0, len(rows)):
        for column in span(0, rows.shape[1]):
            rows[row, column] = start_bits(seed, first + np.int64(row), column) * scale
