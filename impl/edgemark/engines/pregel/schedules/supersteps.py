"""What all schedules share: running a program on one vertex, aggregating, and agreeing on when to stop."""

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from edgemark.engines.pregel.checkpoint import Snapshot
from edgemark.engines.pregel.operations import Step, Vertex, compiled, put
from edgemark.engines.pregel.program import Combiner, Program, ProgramError, combine
from edgemark.engines.pregel.schedules.agreement import LEAST_HELD, SENDERS, STAYING, TOTALS, Agreement
from edgemark.engines.pregel.shard import Shard
from edgemark.parallel.jit.intrinsics import write_back
from edgemark.parallel.jit.kernels import inlined
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import LINE, ThreadPool

# What the leader's kernel returns.
FINISHED, EXCHANGE = -2, -3
# A vertex is asleep, was woken by a message, or did not vote to halt.
ASLEEP, WOKEN, AWAKE = 0, 1, 2

Tally = Any

_STEP: dict[str, Any] = dict.fromkeys(["number", "rounds", "vertices", "hub", "first", "sent"], np.int64)
_STEP |= dict.fromkeys(["mean_degree", "mean_weight", "horizon"], np.float64)
# The number of the run's first superstep, and after how many it returns to Python even on one rank.
_STEP |= {"begin": np.int64, "period": np.int64, "directed": np.bool_, "halted": np.bool_, "replaying": np.bool_}


class Run(NamedTuple):
    """The arrays of a run that every schedule has."""

    jobs: np.ndarray
    step: np.ndarray
    vertex: np.ndarray
    # One for each chunk, and a blank one last.
    tallies: np.ndarray
    # This rank's status; all ranks', reduced by each combiner; and how many messages follow for each rank.
    status: np.ndarray
    agreed: np.ndarray
    following: np.ndarray
    # Of the arcs that leave each own vertex.
    offsets: np.ndarray
    states: np.ndarray
    # Only for checkpoints of a program that only broadcasts: each slot's last broadcast, and its state.
    journal: np.ndarray


def record_type(fields: dict[str, Any], declared: dict[str, Any], aggregators: list[str]) -> np.dtype:
    """The aggregators come first, where they can be reached both by name and as the array `totals`."""
    names = ["totals", *fields, *declared, *aggregators]
    if name := next((name for name in names if names.count(name) > 1), None):
        raise ProgramError(f"the name '{name}' is taken; choose another for the parameter, variable or aggregator")
    totals = np.dtype([("totals", np.float64, (max(len(aggregators), 1),)), *(fields | declared).items()], align=True)
    layout = dict(totals.fields or {}) | {name: (np.float64, 8 * i) for i, name in enumerate(aggregators)}
    formats, offsets = zip(*layout.values(), strict=True)
    return np.dtype({"names": list(layout), "formats": formats, "offsets": offsets}, align=True)


@cache
def step_type(program: Program) -> np.dtype:
    own = {} if program.broadcasts else {"waking": np.bool_}
    return record_type(_STEP | own, {**program.parameters, **program.variables}, list(program.aggregators))


class Schedule:
    """Runs a program over a shard. A subclass holds the arcs, the messages and the kernel that moves them."""

    kernel: Callable[..., int]
    arrays: tuple[Any, ...]

    def __init__(
        self, program: Program, shard: Shard, comm: Comm, threads: int, journalled: bool, chunks: int = 0
    ) -> None:
        """Work is done in `chunks`, each with a vertex record and a tally. By default a thread is one.

        A `journalled` run notes each vertex's last broadcast, for checkpoints.
        """
        chunks = chunks or threads
        self.program, self.comm, self.ghosts, self.pool = program, comm, shard.ghosts, ThreadPool(threads)
        self.first, self.owned = shard.own.start, len(shard.own)
        names = list(program.aggregators)
        vertex = {"value": program.value, "id": np.int64, "degree": np.int64, "message": program.message}
        vertex |= {"sending": np.bool_, "halted": np.bool_}
        tally: dict[str, Any] = dict.fromkeys(["senders", "staying", "arcs", "work"], np.int64)
        blanks = {f"total {name}": combiner.identity(np.float64) for name, combiner in program.aggregators.items()}
        extremes = {"least": Combiner.MIN, "greatest": Combiner.MAX} if program.broadcasts else {}
        tally |= dict.fromkeys(extremes, program.message) | {"least_held": np.float64}
        tally["apart"] = (np.int64, (LINE,))  # Threads' tallies share no cache line.
        entry = [("value", program.value), ("message", program.message), ("sent_in", np.int64), ("awake", np.bool_)]
        self.state = Run(
            jobs=self.pool.jobs,
            step=np.zeros(1, step_type(program)),
            vertex=np.zeros(chunks + 1, record_type(vertex | self.own_fields(), {}, names)),
            tallies=np.zeros(chunks + 1, record_type(tally, {}, list(blanks))),
            status=np.zeros(TOTALS + len(names)),
            agreed=np.zeros((len(Combiner), TOTALS + len(names))),
            following=np.zeros(comm.size, np.int64),
            offsets=shard.outgoing.offsets,
            states=np.zeros(self.owned, np.uint8),
            journal=np.zeros(self.owned, entry) if journalled else np.empty(0, np.uint8),
        )
        self.state.agreed[:] = [0, 1, np.inf, *blanks.values()]
        if comm.size > 1:
            self.agreement = Agreement(program, comm, self.state.status, self.state.agreed)
        fill(self.state.step, {"vertices": shard.graph.vertices, "directed": shard.graph.directed, "first": self.first})
        fill(self.state.step, shard.facts() if program.reads("hub", "mean_degree", "mean_weight") else {})
        blanks |= {name: combiner.identity(program.message) for name, combiner in extremes.items()}
        fill(self.state.tallies, blanks | {"least_held": np.inf})
        # As bytes, which numpy copies ten times faster than records.
        small = (array.view(np.uint8) for array in (self.state.step, self.state.tallies, self.state.agreed))
        self.blanks = [(array, array.copy()) for array in small]

    def own_fields(self) -> dict[str, Any]:
        """What a subclass adds to `vertex`."""
        return {}

    def begin(self, awake: np.ndarray | None, fields: dict[str, Any]) -> None:
        """Start with the slots `awake`, or all, and these fields of `step`."""
        for array, at_first in self.blanks:
            array[:] = at_first
        fill(self.state.step, fields)
        if self.state.journal.dtype.names:
            self.state.journal["sent_in"], self.state.journal["awake"] = -1, False
        self.values = self.reset(awake)

    def supersteps(self) -> Generator[None, None, None]:
        """Collective. Run to the end, and yield at least after each `period`, before any vertex has its messages."""
        run, alone = self.state, self.comm.size == 1
        with self.workers():
            while self.advance() == EXCHANGE and (alone or self.meet()):
                yield
                self.resume()
        counters = self.comm.counters
        counters["supersteps"] += int(run.step["number"][0])
        counters["rounds"] += int(run.step["rounds"][0])
        counters["work"] += sum(run.tallies["work"].tolist())

    def workers(self) -> AbstractContextManager[Any]:
        def thread_main(thread: int) -> None:
            try:
                self.kernel(self.state, *self.arrays, self.values, thread)
            except BaseException:
                self.state.step["halted"] = True
                raise

        return self.pool.running(thread_main)

    def advance(self) -> int:
        return self.kernel(self.state, *self.arrays, self.values, 0)

    def totals(self) -> list[float]:
        """The aggregators of the superstep that has just ended."""
        combiners = self.program.aggregators.values()
        return [float(self.state.agreed[combiner, column]) for column, combiner in enumerate(combiners, TOTALS)]

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        """Forget the last run, and return an array for the values of the next."""
        raise NotImplementedError

    def meet(self) -> bool:
        """Collective, on several ranks: what they do together after a superstep. False ends the run."""
        self.agreement.reach()
        return True

    def resume(self) -> None:
        """Collective. What is left to do once any checkpoint has been taken."""

    def edge_values(self) -> Callable[[], np.ndarray]:
        return lambda: np.empty(0)

    def seconds_packing(self) -> float | None:
        return None

    def snapshot(self) -> Snapshot:
        """A broadcast that a horizon holds back may be old. All are kept then, since repeating one is harmless."""
        journal, last = self.state.journal, self.state.step["number"][0] - 1
        pending = journal["sent_in"] >= (0 if self.program.horizon else last)
        senders, nothing = self.first + np.flatnonzero(pending), np.empty(0)
        return Snapshot(self.values, journal["awake"], nothing, ~senders, journal["message"][pending], nothing)

    def restore(self, snapshot: Snapshot, totals: list[float]) -> None:
        """After `begin` with all awake: the first superstep then reads its outcome from the journal."""
        journal, step, senders = self.state.journal, self.state.step, ~snapshot.to - self.first
        journal["value"], journal["awake"] = snapshot.values, snapshot.awake
        step["begin"] = step["number"] = step["number"] - 1
        journal["message"][senders], journal["sent_in"][senders] = snapshot.messages, step["number"]
        step["replaying"] = True
        if self.comm.rank == 0:
            self.state.tallies["totals"][0, : len(totals)] = totals


def fill(records: np.ndarray, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        records[name] = value


def _nothing(_: Any) -> None:
    pass


@register_jitable(forceinline=True, fastmath={"reassoc"})
def _add_in_any_order(total: float, more: float) -> float:
    return total + more


def vertex_runner(program: Program, journalled: bool = False) -> Callable[..., None]:
    compute, aggregators = compiled(program.compute, program.checked), len(program.aggregators)
    (combiners, blanks), summed = _aggregation(program), int(Combiner.SUM)

    def load_number(vertex: Vertex, value: Any) -> None:
        vertex.value = value

    def load_struct(vertex: Vertex, value: Any) -> None:
        write_back(vertex.value, value)

    def just_compute(run: Run, slot: int, received: Any, vertex: Vertex, step: Step) -> None:
        compute(vertex, received, step)

    def compute_or_replay(run: Run, slot: int, received: Any, vertex: Vertex, step: Step) -> None:
        entry = run.journal[slot]
        if step.replaying:
            vertex.value, vertex.message, vertex.halted = entry.value, entry.message, not entry.awake
            vertex.sending = entry.sent_in >= 0
            return
        compute(vertex, received, step)
        entry.awake = not vertex.halted
        if vertex.sending:
            entry.message, entry.sent_in = vertex.message, step.number

    load = inlined(load_struct if program.value.names else load_number)
    act = inlined(compute_or_replay if journalled else just_compute)

    @inlined
    def run_vertex(
        run: Run, values: np.ndarray, slot: int, received: Any, vertex: Vertex, step: Step, tally: Tally
    ) -> None:
        vertex.id = step.first + np.int64(slot)
        vertex.degree = run.offsets[slot + np.uint64(1)] - run.offsets[slot]
        load(vertex, values[slot])
        vertex.sending = vertex.halted = False
        for i in range(aggregators):
            vertex.totals[i] = blanks[i]
        act(run, slot, received, vertex, step)
        for i in range(aggregators):
            total, own = tally.totals[i], vertex.totals[i]
            tally.totals[i] = (
                _add_in_any_order(total, own) if combiners[i] == summed else combine(combiners[i], total, own)
            )
        put(values, slot, vertex.value)
        tally.staying += not vertex.halted

    return run_vertex


def _aggregation(program: Program) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """Each aggregator's combiner and identity, and one more, since numba cannot index an empty tuple."""
    combiners = (*program.aggregators.values(), Combiner.SUM)
    return tuple(map(int, combiners)), tuple(float(combiner.identity(np.float64)) for combiner in combiners)


def status_functions(program: Program) -> tuple[Callable[..., bool], Callable[..., Any]]:
    """The functions `write_status` and `read_statuses`, for this program's kernel."""
    aggregators, master = len(program.aggregators), compiled(program.master or _nothing, program.checked)
    (combiners, blanks), summed, minimised = _aggregation(program), int(Combiner.SUM), int(Combiner.MIN)

    @inlined
    def write_status(run: Run, computed: bool) -> bool:
        """Sum up the threads' tallies, and return whether Python must have a turn.

        Unless vertices have just `computed`, the aggregators stand.
        """
        status, step = run.status, run.step[0]
        status[SENDERS], status[STAYING], status[LEAST_HELD] = 0, 0, np.inf
        for i in range(aggregators if computed else 0):
            status[TOTALS + i] = blanks[i]
        for thread in range(len(run.tallies)):
            tally = run.tallies[thread]
            status[SENDERS] += tally.senders
            status[STAYING] += tally.staying
            status[LEAST_HELD] = min(status[LEAST_HELD], tally.least_held)
            tally.senders = tally.staying = 0
            for i in range(aggregators):
                status[TOTALS + i] = combine(combiners[i], status[TOTALS + i], tally.totals[i])
                tally.totals[i] = blanks[i]
        step.number += computed
        step.replaying = False
        for combiner in range(len(run.agreed)):
            for column in range(len(status)):
                run.agreed[combiner, column] = status[column]
        return bool(len(run.following) > 1 or (step.period > 0 and step.number % step.period == 0))

    @inlined
    def read_statuses(run: Run) -> tuple[bool, bool, float]:
        """Publish the aggregators, and run the master.

        Return whether any vertex sent, whether any is awake, and the least message held.
        """
        step, sums, least = run.step[0], run.agreed[summed], run.agreed[minimised]
        step.sent, awake, least_held = np.int64(sums[SENDERS]), sums[STAYING] > 0, least[LEAST_HELD]
        for i in range(aggregators):
            step.totals[i] = run.agreed[combiners[i], TOTALS + i]
        if step.number > step.begin:
            master(step)
        if step.halted:
            return False, False, np.inf
        step.rounds += step.sent > 0
        return step.sent > 0, awake, least_held

    return write_status, read_statuses
