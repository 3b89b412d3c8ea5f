"""A program that only broadcasts, on a GPU for each rank.

One rank's host waits once in thousands of supersteps. Several exchange all outboxes after each, and use no horizon.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numba import NumbaError, UnsupportedBytecodeError

from edgemark.engines.pregel.cuda.kernel import Books, superstep_kernel
from edgemark.engines.pregel.cuda.layout import lay_out
from edgemark.engines.pregel.cuda.state import (
    AWAKE,
    SENDERS,
    Frontier,
    Vertices,
    blank_tally,
    step_type,
    tally_combiners,
    vertex_type,
)
from edgemark.engines.pregel.diagnosis import explained
from edgemark.engines.pregel.program import Combiner, Program, ProgramError
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.collectives import allgatherv
from edgemark.parallel.cuda.gpu import PIECE, Array, Records, launch, resident_blocks, to_device, to_host, xp
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds

# Supersteps in a launch. Only between launches can a run be interrupted.
_TURNS = 4096
_REDUCTIONS: dict[Combiner, Any] = {Combiner.SUM: np.sum, Combiner.MIN: np.min, Combiner.MAX: np.max}


@dataclass(frozen=True)
class Result:
    on_gpu: Array
    # The record `step` as the run left it, and a row of the aggregators' totals for each superstep if asked for.
    step: Any
    log: list[list[float]]
    # A GPU packs no messages.
    seconds_packing: None = None

    def values(self, replacing: tuple[Any, Any] | None = None) -> np.ndarray:
        """This rank's vertices' values. Those of all ranks, joined in rank order, cover the graph."""
        values = self.on_gpu
        return to_host(xp.where(values == replacing[0], replacing[1], values) if replacing else values)


class Pregel:
    """Every rank of `comm` makes one, and calls `run` with the same arguments."""

    def __init__(
        self, program: Program, graph: Graph, comm: Comm | None = None, bounds: np.ndarray | None = None
    ) -> None:
        program = program.current()
        declared = {**program.parameters, **program.variables}
        faults = {
            "a program that promises to only broadcast": not program.broadcasts,
            "messages that are combined in 32 or 64 bits; set `combined`": program.inbox.itemsize < 4,
            "parameters and variables that are numbers": any(np.dtype(t).kind not in "biuf" for t in declared.values()),
        }
        if fault := next(filter(faults.get, faults), None):
            raise ProgramError(f"a GPU needs {fault}")
        self.program, self.graph, self.comm = program, graph, comm or Comm()
        bounds = balanced_bounds(graph.offsets, self.comm.size) if bounds is None else bounds
        self.first, self.layout = int(bounds[self.comm.rank]), lay_out(program, graph, self.comm, bounds)
        self.step_type, degrees = step_type(program), self.layout.degrees
        hub = int(degrees.argmax()) if len(degrees) else 0
        weights = max(self.layout.outgoing.weights, self.layout.incoming.weights, key=len)
        shares = int(degrees.sum()), int(xp.count_nonzero(degrees)), float(weights.sum())
        self.arcs, senders, total = map(sum, zip(*self.comm.allgather(shares), strict=True))
        hub = -max(self.comm.allgather((int(degrees[hub : hub + 1].sum()), -self.first - hub)))[1]
        self.facts = {"vertices": graph.vertices, "directed": graph.directed, "mean_degree": 1.0, "mean_weight": 1.0}
        self.facts |= {"horizon": 0.0 if self.comm.size == 1 else math.inf}
        if self.arcs:
            self.facts |= {"hub": hub, "mean_degree": graph.arcs / senders}
            self.facts |= {"mean_weight": total / graph.arcs} if program.along else {}

    def run(self, start: Sequence[int] | None = None, **parameters: Any) -> Result:
        """Run to the end. Only the vertices `start` are awake at first, or all if it is None."""
        self.program.check_run(parameters, start, self.graph.vertices)
        step = np.zeros(1, self.step_type)
        for name, value in (self.facts | parameters).items():
            step[name] = value
        try:
            return self._supersteps(self._vertices(start), step)
        except (NumbaError, UnsupportedBytecodeError, KeyError) as error:
            raise explained(error, self.program, vertex_type(self.program), self.step_type) from None

    def _vertices(self, start: Sequence[int] | None) -> Vertices:
        program, degrees = self.program, self.layout.degrees
        states = xp.full(len(degrees), AWAKE if start is None else 0, np.int32)
        if start is not None:
            slots = np.array(start, np.int64) - self.first
            states[to_device(slots[(slots >= 0) & (slots < len(degrees))])] = AWAKE
        values = xp.full(len(degrees), program.value.type(program.initial), program.value)
        inbox = xp.full(len(degrees), program.identity(program.inbox), program.inbox)
        outbox = xp.full(self.graph.vertices, program.identity(program.message), program.message)
        return Vertices(self.first, values, degrees, states, inbox, inbox.copy() if program.monotone else inbox, outbox)

    def _frontier(self) -> Frontier:
        arcs = self.layout.outgoing
        entries = len(arcs.offsets) + len(arcs.columns) // PIECE
        slots = 0 if self.program.dense else len(self.layout.degrees)
        running, senders, pieces = (xp.empty(shape, np.int32) for shape in ((2, slots), entries, entries))
        return Frontier(xp.zeros((2, 3), np.int64), running, senders, pieces, xp.empty(entries, self.program.message))

    def _supersteps(self, own: Vertices, step: np.ndarray) -> Result:
        program, comm, frontier, log = self.program, self.comm, self._frontier(), list[list[float]]()
        turns, tallies = _TURNS if comm.size == 1 else 1, to_device(np.array([blank_tally(program)] * 2))
        totals = xp.empty((turns, len(program.aggregators)), np.float64)
        books = Books(Records(step, resident_blocks()), tallies, totals, xp.zeros(1, np.int64), xp.zeros(1, np.int64))
        threads = max(len(own.outbox), len(self.layout.incoming.rows), len(self.layout.outgoing.columns), 1)
        for first in count(0, turns):
            launch(superstep_kernel(program), threads, own, self.layout, frontier, books, self.arcs, first, turns)
            ended = books.steps.first()
            if program.log:
                log += to_host(totals[0 if first else 1 : int(ended["number"]) - first + 1]).tolist()
            if ended["_finished"]:
                break
            books.arrivals.fill(0)
            frontier.lengths.fill(0)
            if comm.size > 1:
                self._exchange(own, tallies[first & 1])
        comm.counters.update(supersteps=int(ended["number"]), work=int(books.arcs_read[0]))
        return Result(own.values, ended, log)

    def _exchange(self, own: Vertices, tally: Array) -> None:
        columns = zip(tally_combiners(self.program), self.comm.allgather_array(to_host(tally)).T, strict=True)
        combined = np.array([_REDUCTIONS[combiner](column) for combiner, column in columns])
        tally.set(combined)
        if combined[SENDERS]:
            self.comm.counters["rounds"] += 1
            own.outbox[:] = allgatherv(self.comm, own.outbox[own.first : own.first + len(own.values)])
        else:
            own.outbox.fill(self.program.identity(self.program.message))
