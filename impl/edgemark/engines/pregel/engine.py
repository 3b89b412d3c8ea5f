"""The engine on the CPU: it picks a schedule or a shortcut, runs it, and saves and resumes checkpoints."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn
from zlib import crc32

import numpy as np
from numba import NumbaError, UnsupportedBytecodeError

from edgemark.common.digests import digest
from edgemark.common.files import slug
from edgemark.engines.pregel.checkpoint import Checkpoints
from edgemark.engines.pregel.diagnosis import explained
from edgemark.engines.pregel.inference.broadcasts import as_broadcasts
from edgemark.engines.pregel.inference.relaxation import Relaxation, as_relaxation
from edgemark.engines.pregel.program import Program
from edgemark.engines.pregel.schedules.dense import DenseSchedule
from edgemark.engines.pregel.schedules.exchange import Transport
from edgemark.engines.pregel.schedules.frontier import FrontierSchedule
from edgemark.engines.pregel.schedules.general import GeneralSchedule
from edgemark.engines.pregel.schedules.supersteps import Schedule, fill, step_type
from edgemark.engines.pregel.shard import Shard, arc_weights
from edgemark.engines.pregel.shortcuts.components import Components
from edgemark.graph.csr import Graph
from edgemark.graph.widths import require_narrow
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds
from edgemark.parallel.search.adjacency import Adjacency
from edgemark.parallel.search.rounds import Search

# A shard with fewer arcs is done before another thread has woken up.
_THREADED_ARCS = {DenseSchedule: 20_000, FrontierSchedule: 220_000}


@dataclass(frozen=True)
class Saving:
    folder: Path
    # Supersteps between checkpoints.
    every: int = 10


@dataclass(frozen=True)
class Result:
    # Of this rank's vertices. No later run writes to it.
    own: np.ndarray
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
        """This rank's vertices' values, which are not copied. Those of all ranks, in rank order, cover the graph.

        `replacing` is a value, and another that takes its place.
        """
        if replacing:
            _replace(self.own, *map(self.own.dtype.type, replacing))
        return self.own


@kernel(allocates=False)
def _replace(values: np.ndarray, old: Any, new: Any) -> None:
    for place in span(0, len(values)):
        values[place] = new if values[place] == old else values[place]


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
        self.program, self.graph, self.saving, self.comm = program.current(), graph, saving, comm
        self.threads, self.transport = threads, transport
        self.bounds = balanced_bounds(graph.offsets, comm.size) if bounds is None else bounds
        self.own = range(*self.bounds[comm.rank : comm.rank + 2].tolist())
        # Of the arcs that leave this rank's vertices.
        self.weights = arc_weights(graph, self.own)
        if not program.broadcasts:
            require_narrow(graph, "a program that addresses its messages")
        self.plan, self.relaxation = self._inferred()
        self.schedules: dict[Program, Schedule] = {}
        self.shortcut = self._shortcut()
        if self.shortcut is None:
            self._schedule(self.plan)

    def __reduce__(self) -> NoReturn:
        """A copy would have the addresses of the original's buffers."""
        raise TypeError("an engine cannot be copied or pickled; make another from the program and the graph")

    def _inferred(self) -> tuple[Program, Relaxation | None]:
        """The program with all promises that it keeps. Checkpoints and transports serve it as it is written."""
        if self.saving or self.transport != Transport():
            return self.program, None
        plan = as_broadcasts(self.program)
        if plan.along and self.graph.weights is None:
            return self.program, None
        relaxation = as_relaxation(plan)
        is_unpromised = relaxation and plan.along and not plan.monotone
        if is_unpromised and not all(self.comm.allgather(bool(np.min(self.weights, initial=0) >= 0))):
            return plan, None
        if relaxation is None or relaxation.may_overflow(plan.value, self.graph.vertices):
            return plan, None
        return relaxation.promised(plan), relaxation

    def _shortcut(self) -> Search | Components | None:
        if self.relaxation is None or self.comm.size > 1:
            return None
        shard = self._shard(self.plan)
        lists = Adjacency.packed(*shard.reaching())
        if self.relaxation.origin is not None:
            entering = Adjacency.packed(*shard.incoming()) if shard.has_incoming else None
            return Search(lists, shard.symmetric, self.plan.value, self.relaxation.stride, self.threads, entering)
        return Components(lists, self.threads) if shard.symmetric else None

    def _shard(self, program: Program) -> Shard:
        return Shard(self.graph, self.comm, program, self.bounds, self.threads)

    def _schedule(self, program: Program) -> Schedule:
        if program not in self.schedules:
            shard, comm = self._shard(program), self.comm
            if program.broadcasts:
                # A tile combines every outbox, the empty ones too.
                kind = DenseSchedule if program.dense and not program.widens_silence else FrontierSchedule
                threads = self.threads if shard.outgoing.size >= _THREADED_ARCS[kind] else 1
                self.schedules[program] = kind(program, shard, comm, threads, self.saving is not None)
            else:
                self.schedules[program] = GeneralSchedule(program, shard, comm, self.threads, self.transport)
        return self.schedules[program]

    def run(self, start: Sequence[int] | None = None, **parameters: Any) -> Result:
        """Run to the end. Only the vertices `start` are awake at first, or all if it is None."""
        self.program.check_run(parameters, start, self.graph.vertices)
        if self.relaxation:
            is_planned = self.relaxation.covers(self.plan, start, parameters)
        else:  # Its vertices run together only if they start together.
            is_planned = start is None or not self.plan.dense
        if is_planned and self.shortcut:
            result = self._by_shortcut(start, parameters)
        else:
            result = self._in_supersteps(self.plan if is_planned else self.program, start, parameters)
        if is_planned and self.plan.inferred and self.plan.along:  # Its edges are the weights, which it only reads.
            return replace(result, edges=lambda: np.array(self.weights))
        return result

    def _by_shortcut(self, start: Sequence[int] | None, parameters: dict[str, Any]) -> Result:
        relaxation, vertices = self.relaxation, self.graph.vertices
        assert relaxation and self.shortcut
        if isinstance(self.shortcut, Components):
            labels, work = self.shortcut.run()
            kind, rounds = self.plan.value, 0
            values = labels.view(kind) if kind.itemsize == labels.itemsize else labels.astype(kind)
        else:
            assert relaxation.origin is not None
            sources = relaxation.sources(start, parameters, vertices)
            values, rounds, work = self.shortcut.run(sources, relaxation.origin, relaxation.unreached)
        self.comm.counters.update(supersteps=rounds + 1, rounds=rounds, work=work)
        step = np.zeros(1, step_type(self.plan))
        fill(step, parameters | {"number": rounds + 1})
        return Result(values, lambda: np.empty(0), step[0])

    def _in_supersteps(self, program: Program, start: Sequence[int] | None, parameters: dict[str, Any]) -> Result:
        schedule, every = self._schedule(program), self.saving.every if self.saving else 0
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
        return Result(schedule.values, schedule.edge_values(), last, log, resumed, schedule.seconds_packing())

    def _slots(self, start: Sequence[int] | None) -> np.ndarray | None:
        if start is None:
            return None
        return np.fromiter({vertex - self.own.start for vertex in start if int(vertex) in self.own}, np.intp)

    def _checkpoints(self, start: Sequence[int] | None, parameters: dict[str, Any]) -> Checkpoints | None:
        """Each program has a folder for each problem, so that none resumes another's run."""
        if self.saving is None:
            return None
        program, name = self.program, self.program.compute.__name__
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
        offsets = self._schedule(program).state.offsets
        edges = self.comm.allgather(0 if program.edge is None else int(offsets[-1] - offsets[0]))
        first_edge = sum(edges[: self.comm.rank])
        return Checkpoints(folder, self.comm, self.own, range(first_edge, first_edge + edges[self.comm.rank]))

    @cached_property
    def _meaning(self) -> str:
        return self.comm.allgather(self.program.meaning())[0]

    @cached_property
    def _graph_digest(self) -> list[int]:
        arrays = self.graph.offsets, self.graph.targets, self.graph.weights
        sums = [crc32(array.data) for array in arrays if array is not None] if self.comm.rank == 0 else []
        return self.comm.allgather([self.graph.directed, *sums])[0]
