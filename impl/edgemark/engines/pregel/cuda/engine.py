"""A program that only broadcasts, on a GPU for each rank. The host only launches, and runs the master.

Every superstep looks at all vertices, and all ranks get all broadcasts. A horizon is not used: a GPU is through a
wide superstep sooner than through many narrow ones.
"""

from collections import namedtuple
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numba import NumbaError, UnsupportedBytecodeError

from edgemark.engines.pregel.cuda.kernels import (
    ARCS,
    LEAST,
    SENDERS,
    STAYING,
    TOTALS,
    Vertices,
    compute_kernel,
    delivery_kernel,
    tally_combiners,
    vertex_type,
)
from edgemark.engines.pregel.cuda.layout import lay_out
from edgemark.engines.pregel.diagnosis import explained
from edgemark.engines.pregel.program import Combiner, Program, ProgramError
from edgemark.engines.pregel.schedules.supersteps import record_type
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.collectives import allgatherv, alltoallv
from edgemark.parallel.cuda.gpu import Array, launch, to_device, to_host, xp
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds

# Mail is pulled once one arc in this many carries some.
_PULL_FROM = 12
# Threads enough to fill a GPU. More would only queue at the tallies.
_MOST_THREADS = 2**18
_STEP: dict[str, Any] = dict.fromkeys(["number", "vertices", "hub", "sent"], np.int64)
_STEP |= dict.fromkeys(["mean_degree", "mean_weight"], np.float64) | dict.fromkeys(["directed", "halted"], np.bool_)
_REDUCTIONS: dict[Combiner, Any] = {Combiner.SUM: np.sum, Combiner.MIN: np.min, Combiner.MAX: np.max}


@dataclass(frozen=True)
class Result:
    on_gpu: Array
    # The record `step` as the run left it, and a row of the aggregators' totals for each superstep if asked for.
    step: Any
    log: list[list[float]]
    # A GPU packs no messages.
    seconds_packing: None = None

    def values(self) -> np.ndarray:
        """This rank's vertices' values. Those of all ranks, joined in rank order, cover the graph."""
        return to_host(self.on_gpu)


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
        for fault in filter(faults.get, faults):
            raise ProgramError(f"a GPU needs {fault}")
        self.program, self.graph, self.comm = program, graph, comm or Comm()
        bounds = balanced_bounds(graph.offsets, self.comm.size) if bounds is None else bounds
        self.first, self.layout = int(bounds[self.comm.rank]), lay_out(program, graph, self.comm, bounds)
        self.step_type = record_type(_STEP, declared, list(program.aggregators))
        degrees, weights = to_host(allgatherv(self.comm, self.layout.degrees)), self.layout.incoming.weights
        self.arcs, total = int(degrees.sum()), sum(self.comm.allgather(float(weights.sum())))
        self.facts = {"vertices": graph.vertices, "directed": graph.directed, "mean_degree": 1.0, "mean_weight": 1.0}
        if self.arcs:
            self.facts |= {"hub": int(degrees.argmax()), "mean_degree": graph.arcs / np.count_nonzero(degrees)}
            self.facts |= {"mean_weight": total / graph.arcs} if program.along else {}

    def run(self, start: Sequence[int] | None = None, **parameters: Any) -> Result:
        """Run to the end. Only the vertices `start` are awake at first, or all if it is None."""
        self.program.check_run(parameters, start, self.graph.vertices)
        step = np.zeros(1, (np.record, self.step_type))[0]
        for name, value in (self.facts | parameters).items():
            step[name] = value
        try:
            own = self._vertices(start)
            return Result(own.values, step, self._supersteps(own, step))
        except (NumbaError, UnsupportedBytecodeError, KeyError) as error:
            raise explained(error, self.program, vertex_type(self.program), self.step_type) from None

    def _vertices(self, start: Sequence[int] | None) -> Vertices:
        program, count = self.program, len(self.layout.degrees)
        awake = xp.full(count, start is None, np.uint8)
        if start is not None:
            slots = np.array(start, np.int64) - self.first
            awake[to_device(slots[(slots >= 0) & (slots < count)])] = 1
        inbox = xp.full(count, program.identity(program.inbox), program.inbox)
        values, outbox = (
            xp.full(count, program.value.type(program.initial), program.value),
            xp.empty(count, program.message),
        )
        return Vertices(values, self.layout.degrees, awake, inbox, inbox.copy() if program.monotone else inbox, outbox)

    def _supersteps(self, own: Vertices, step: Any) -> list[list[float]]:
        program, comm, log = self.program, self.comm, list[list[float]]()
        combiners, names = tally_combiners(program), step.dtype.names[1:]
        blanks = np.array([combiner.identity(np.float64) for combiner in combiners])
        tallies, tally = xp.empty(len(blanks), np.float64), blanks
        while True:
            step["totals"][: len(program.aggregators)] = tally[TOTALS:]
            if step["number"] and program.master:
                program.master(step)
            if step["halted"] or (step["number"] and not (tally[SENDERS] or tally[STAYING])):
                comm.counters["supersteps"] += int(step["number"])
                return log
            if tally[SENDERS]:
                self._deliver(own, tally)
            tallies.set(blanks)
            arguments = own, self.first, _as_argument(names)(*(step[name] for name in names)), tallies
            launch(compute_kernel(program), min(len(own.values), _MOST_THREADS), *arguments)
            columns = zip(combiners, comm.allgather_array(to_host(tallies)).T, strict=True)
            tally = np.array([_REDUCTIONS[combiner](column) for combiner, column in columns])
            step["number"], step["sent"] = step["number"] + 1, tally[SENDERS]
            log += [tally[TOTALS:].tolist()] * program.log

    def _deliver(self, own: Vertices, tally: np.ndarray) -> None:
        self.comm.counters["rounds"] += 1
        outbox = allgatherv(self.comm, own.outbox) if self.comm.size > 1 else own.outbox
        pulling = bool(self.program.dense or tally[ARCS] * _PULL_FROM > self.arcs)
        arcs = self.layout.incoming if pulling else self.layout.outgoing
        # A whole number this large may have been rounded up on its way into the tally.
        least = float(tally[LEAST]) if abs(tally[LEAST]) < 2**53 else -np.inf
        launch(delivery_kernel(self.program), len(arcs.rows), arcs, pulling, least, outbox, own.inbox)


@cache
def _as_argument(names: tuple[str, ...]) -> Any:
    """`step` travels with the launch, as a tuple. One class for each set of names, or numba would compile again."""
    return namedtuple("Step", names, rename=True)
