"""A program and a graph, laid out once and run any number of times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgemark.engines.pregel.dense import DenseSchedule
from edgemark.engines.pregel.frontier import FrontierSchedule
from edgemark.engines.pregel.program import Program
from edgemark.engines.pregel.shard import take_shard
from edgemark.graph.csr import Graph
from edgemark.parallel.comm import Comm

# A shard with fewer arcs is done before another thread has woken up.
_THREADED_ARCS = {DenseSchedule: 20_000, FrontierSchedule: 220_000}


@dataclass(frozen=True)
class Result:
    by_slot: np.ndarray
    slots: np.ndarray

    def values(self) -> np.ndarray:
        """This rank's vertices' values. Those of all ranks, joined in rank order, cover the graph."""
        return self.by_slot[self.slots]


class Pregel:
    """Every rank of `comm` makes one, and calls `run` with the same arguments."""

    def __init__(self, program: Program, graph: Graph, comm: Comm | None = None, threads: int = 1) -> None:
        comm = comm or Comm()
        shard = take_shard(graph, comm, weighted=program.along is not None)
        schedule = DenseSchedule if program.dense else FrontierSchedule
        if shard.incoming.offsets[-1] - shard.incoming.offsets[0] < _THREADED_ARCS[schedule]:
            threads = 1
        self.program, self.first = program, shard.first
        self.slots = shard.slot_of[shard.first : shard.first + len(shard.order)].copy()
        self.schedule = schedule(program, shard, comm, threads)

    def run(self, start: Sequence[int] | None = None, **parameters: Any) -> Result:
        """Run to the end. Only the vertices `start` are awake at first, or all if it is None."""
        if parameters.keys() != self.program.parameters.keys():
            raise TypeError(f"the program takes {list(self.program.parameters)}, not {list(parameters)}")
        awake = None
        if start is not None:
            own = {vertex - self.first for vertex in start if 0 <= vertex - self.first < len(self.slots)}
            awake = self.slots[np.fromiter(own, np.intp)]
        return Result(self.schedule.run(awake, parameters), self.slots)
