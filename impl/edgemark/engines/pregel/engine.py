"""The engine on the CPU: it picks a schedule, runs it, and saves and resumes checkpoints."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numba import NumbaError, UnsupportedBytecodeError

from edgemark.common.digests import digest
from edgemark.common.files import slug
from edgemark.engines.pregel.checkpoint import Checkpoints
from edgemark.engines.pregel.diagnosis import explained
from edgemark.engines.pregel.program import Program
from edgemark.engines.pregel.schedules.dense import DenseSchedule
from edgemark.engines.pregel.schedules.exchange import Transport
from edgemark.engines.pregel.schedules.frontier import FrontierSchedule
from edgemark.engines.pregel.schedules.general import GeneralSchedule
from edgemark.engines.pregel.schedules.supersteps import Schedule
from edgemark.engines.pregel.shard import take_shard
from edgemark.graph.csr import Graph
from edgemark.graph.widths import require_narrow
from edgemark.parallel.mpi.comm import Comm

# A shard with fewer arcs is done before another thread has woken up.
_THREADED_ARCS = {DenseSchedule: 20_000, FrontierSchedule: 220_000}


@dataclass(frozen=True)
class Saving:
    folder: Path
    # Supersteps between checkpoints.
    every: int = 10


@dataclass(frozen=True)
class Result:
    by_slot: np.ndarray
    slots: np.ndarray
    # Gives the value of each arc that leaves this rank's vertices, in the graph's order.
    edges: Callable[[], np.ndarray]
    # The record `step` as the run left it.
    step: np.void
    # A row of the aggregators' totals for each superstep, if the program asks for it.
    log: list[list[float]] = field(default_factory=list)
    # The supersteps that came from a checkpoint.
    resumed: int = 0
    # The time spent on packing messages, where they are arrays.
    seconds_packing: float | None = None

    def values(self, replacing: tuple[Any, Any] | None = None) -> np.ndarray:
        """This rank's vertices' values. Those of all ranks, joined in rank order, cover the graph.

        `replacing` is a value, and what to give in its place.
        """
        values: np.ndarray = self.by_slot[self.slots]
        if replacing:
            values[values == replacing[0]] = replacing[1]
        return values


class HostPregel:
    def __init__(
        self,
        program: Program,
        graph: Graph,
        comm: Comm,
        threads: int,
        transport: Transport,
        saving: Saving | None,
        bounds: np.ndarray | None,
    ) -> None:
        program = program.current()
        self.program, self.graph, self.saving, self.comm = program, graph, saving, comm
        if not program.broadcasts:
            require_narrow(graph, "a program that addresses its messages")
        shard = take_shard(graph, self.comm, program, bounds)
        # Of the arcs that leave this rank's vertices.
        self.weights = shard.weights
        self.schedule: Schedule
        if program.broadcasts:
            schedule = DenseSchedule if program.dense else FrontierSchedule
            if shard.incoming.offsets[-1] - shard.incoming.offsets[0] < _THREADED_ARCS[schedule]:
                threads = 1
            self.schedule = schedule(program, shard, self.comm, threads, saving is not None)
        else:
            self.schedule = GeneralSchedule(program, shard, self.comm, threads, transport)

    def run(self, start: Sequence[int] | None = None, **parameters: Any) -> Result:
        """Run to the end. Only the vertices `start` are awake at first, or all if it is None."""
        program, schedule, every = self.program, self.schedule, self.saving.every if self.saving else 0
        program.check_run(parameters, start, self.graph.vertices)
        checkpoints = self._checkpoints(start, parameters)
        saved, step = checkpoints.load() if checkpoints else None, schedule.state.step
        fields = parameters | {"period": 1 if program.log else every}
        log: list[list[float]] = saved[0]["log"] if saved else []
        resumed = seen = saved[0]["number"] if saved else 0
        if saved:
            schedule.begin(None, fields | saved[0]["step"] | {"number": resumed})
            schedule.restore(saved[1], saved[0]["totals"])
        else:
            schedule.begin(self._slots(start), fields)
        try:
            with closing(schedule.supersteps()) as pauses:
                for _ in pauses:
                    if (program.log or checkpoints) and step["number"][0] > seen:
                        seen = int(step["number"][0])
                        if program.log:
                            log.append(schedule.totals())
                        if checkpoints and seen % every == 0:
                            own = {name: step[name][0].tolist() for name in (*program.parameters, *program.variables)}
                            header = {"step": own, "totals": schedule.totals(), "log": log}
                            checkpoints.save(seen, schedule.snapshot(), header)
        except (NumbaError, UnsupportedBytecodeError, KeyError) as error:
            raise explained(error, program, schedule.state.vertex.dtype, step.dtype) from None
        if checkpoints:
            checkpoints.clear()
        last = step.view(np.uint8).copy().view(step.dtype)[0]
        return Result(
            schedule.values, schedule.slots, schedule.edge_values(), last, log, resumed, schedule.seconds_packing()
        )

    def _slots(self, start: Sequence[int] | None) -> np.ndarray | None:
        if start is None:
            return None
        first, slots = self.schedule.first, self.schedule.slots
        return slots[np.fromiter({vertex - first for vertex in start if 0 <= vertex - first < len(slots)}, np.intp)]

    def _checkpoints(self, start: Sequence[int] | None, parameters: dict[str, Any]) -> Checkpoints | None:
        """Each program has a folder for each problem, so that none resumes another's run."""
        if self.saving is None:
            return None
        program, schedule, name = self.program, self.schedule, self.program.compute.__name__
        kinds = [str(kind) for kind in (program.value, program.message, program.edge, program.both_ways)]
        starts = None if start is None else sorted(map(int, start))
        problem = digest(
            name, kinds, self._graph_digest, starts, {key: str(value) for key, value in parameters.items()}
        )
        unsigned = self.saving.folder / f"{slug(name)}-{problem}"
        folder = unsigned.with_name(f"{unsigned.name}-{self._meaning}")
        # A checkpoint from before folders named the code goes to the first program of its name.
        if self.comm.rank == 0 and unsigned.is_dir() and not folder.exists():
            unsigned.rename(folder)
        edges = self.comm.allgather(0 if program.edge is None else int(schedule.state.degrees.sum()))
        first_edge = sum(edges[: self.comm.rank])
        return Checkpoints(
            folder,
            self.comm,
            range(schedule.first, schedule.first + len(schedule.slots)),
            range(first_edge, first_edge + edges[self.comm.rank]),
        )

    @cached_property
    def _meaning(self) -> str:
        return self.comm.allgather(self.program.meaning())[0]

    @cached_property
    def _graph_digest(self) -> list[int]:
        arrays = self.graph.offsets, self.graph.targets, self.graph.weights
        sums = [crc32(array.data) for array in arrays if array is not None] if self.comm.rank == 0 else []
        return self.comm.allgather([self.graph.directed, *sums])[0]
