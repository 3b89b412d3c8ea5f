"""What both schedules share: running a program on one vertex, aggregating, and agreeing on when to stop."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.pregel.program import Combiner, Program, Step, Vertex, combine
from edgemark.engines.pregel.shard import Shard
from edgemark.parallel.comm import Comm
from edgemark.parallel.kernels import inlined
from edgemark.parallel.team import LINE, Team

# What the leader's kernel returns.
FINISHED, EXCHANGE = -2, -3
# A vertex is asleep, was woken by a message, or did not vote to halt.
ASLEEP, WOKEN, AWAKE = 0, 1, 2
# After a superstep each rank sends each other one a status row: how many messages follow for it, how many
# vertices sent and stayed awake, the least message held back, and then the aggregators.
FOLLOWING, SENDERS, STAYING, LEAST_HELD, TOTALS = range(5)

Tally = Any


class Core(NamedTuple):
    """The arrays of a run that every schedule has."""

    board: np.ndarray
    step: np.ndarray
    vertex: np.ndarray
    # One for each thread, and a blank one last.
    tallies: np.ndarray
    status: np.ndarray
    statuses: np.ndarray
    order: np.ndarray
    degrees: np.ndarray
    states: np.ndarray


def _record(fields: dict[str, Any], aggregators: list[str]) -> np.dtype:
    """The aggregators come first, where they can be reached both by name and as the array `totals`."""
    totals = np.dtype([("totals", np.float64, (max(len(aggregators), 1),)), *fields.items()], align=True)
    layout = dict(totals.fields or {}) | {name: (np.float64, 8 * i) for i, name in enumerate(aggregators)}
    if len(layout) < 1 + len(fields) + len(aggregators):
        raise ValueError(f"an aggregator may not be called any of: {', '.join(fields)}")
    formats, offsets = zip(*layout.values(), strict=True)
    return np.dtype({"names": list(layout), "formats": formats, "offsets": offsets}, align=True)


class Schedule:
    """Runs a program over a shard. A subclass holds the arcs, the mail and the kernel that moves it."""

    kernel: Callable[..., int]
    arrays: tuple[Any, ...]

    def __init__(self, program: Program, shard: Shard, comm: Comm, threads: int) -> None:
        self.program, self.comm, self.ghosts, self.team = program, comm, shard.ghosts, Team(threads)
        names = list(program.aggregators)
        step: dict[str, Any] = dict.fromkeys(["number", "rounds", "vertices", "hub", "first"], np.int64)
        step |= dict.fromkeys(["mean_degree", "mean_weight", "horizon"], np.float64)
        if taken := step.keys() & program.parameters.keys():
            raise ValueError(f"a parameter may not be called {taken.pop()}")
        vertex = {"value": program.value, "id": np.int64, "degree": np.int64, "message": program.message}
        vertex |= {"sending": np.bool_, "halted": np.bool_}
        tally: dict[str, Any] = dict.fromkeys(["senders", "staying", "arcs", "work"], np.int64)
        tally |= {"least": program.message, "greatest": program.message, "least_held": np.float64}
        tally["apart"] = (np.int64, (LINE,))  # Threads' tallies share no cache line.
        blanks = {f"total {name}": combiner.identity(np.float64) for name, combiner in program.aggregators.items()}
        self.core = Core(
            board=self.team.board,
            step=np.zeros(1, _record(step | dict(program.parameters), names)),
            vertex=np.zeros(1, _record(vertex, names)),
            tallies=np.zeros(threads + 1, _record(tally, list(blanks))),
            status=np.zeros((comm.size, TOTALS + len(names))),
            statuses=np.zeros((comm.size, TOTALS + len(names))),
            order=shard.order,
            degrees=shard.degrees,
            states=np.zeros(len(shard.order), np.uint8),
        )
        self.core.statuses[:] = [0, 0, 1, np.inf, *blanks.values()]
        _fill(self.core.step, shard.facts | {"first": shard.first})
        extremes = {"least": Combiner.MIN, "greatest": Combiner.MAX}
        blanks |= {name: combiner.identity(program.message) for name, combiner in extremes.items()}
        _fill(self.core.tallies, blanks | {"least_held": np.inf})
        # As bytes, which numpy copies ten times faster than records.
        small = (array.view(np.uint8) for array in (self.core.step, self.core.tallies, self.core.statuses))
        self.blanks = [(array, array.copy()) for array in small]

    def run(self, awake: np.ndarray | None, parameters: dict[str, Any]) -> np.ndarray:
        """Collective. Start with the slots `awake`, or all, and return each own slot's last value."""
        core = self.core
        for array, at_first in self.blanks:
            array[:] = at_first
        _fill(core.step, parameters)
        values = self.reset(awake)
        with self.team.helping(lambda thread: self.kernel(core, *self.arrays, values, thread)):
            while self.kernel(core, *self.arrays, values, 0) == EXCHANGE:
                core.statuses[:] = self.comm.alltoall(core.status)
                if core.statuses[:, SENDERS].any():
                    self.exchange()
        counters = self.comm.counters
        counters["supersteps"] += int(core.step["number"][0])
        counters["rounds"] += int(core.step["rounds"][0])
        counters["work"] += sum(core.tallies["work"].tolist())
        return values

    def reset(self, awake: np.ndarray | None) -> np.ndarray:
        """Forget the last run, and return an array for the values of the next."""
        raise NotImplementedError

    def exchange(self) -> None:
        """Collective. Bring this superstep's broadcasts to the ghosts of their senders."""
        raise NotImplementedError


def _fill(records: np.ndarray, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        records[name] = value


def specialise(program: Program) -> tuple[Callable[..., None], Callable[..., None], Callable[..., Any]]:
    """The functions `run_vertex`, `write_status` and `read_statuses`, for this program's kernel."""
    compute = inlined(program.compute)
    aggregators = len(program.aggregators)
    combiners = (*map(int, program.aggregators.values()), 0)
    blanks = (*(float(combiner.identity(np.float64)) for combiner in program.aggregators.values()), 0.0)

    @inlined
    def run_vertex(
        core: Core, values: np.ndarray, slot: int, mail: Any, vertex: Vertex, step: Step, tally: Tally
    ) -> None:
        vertex.id, vertex.degree, vertex.value = (step.first + core.order[slot], core.degrees[slot], values[slot])
        vertex.sending = vertex.halted = False
        for i in range(aggregators):
            vertex.totals[i] = blanks[i]
        compute(vertex, mail, step)
        for i in range(aggregators):
            tally.totals[i] = combine(combiners[i], tally.totals[i], vertex.totals[i])
        values[slot] = vertex.value
        tally.staying += not vertex.halted

    @inlined
    def write_status(core: Core, computed: bool) -> None:
        """Sum up the threads' tallies. Unless vertices have just `computed`, the aggregators stand."""
        status = core.status[0]
        status[SENDERS], status[STAYING], status[LEAST_HELD] = 0, 0, np.inf
        for i in range(aggregators * computed):
            status[TOTALS + i] = blanks[i]
        for thread in range(len(core.tallies)):
            tally = core.tallies[thread]
            status[SENDERS] += tally.senders
            status[STAYING] += tally.staying
            status[LEAST_HELD] = min(status[LEAST_HELD], tally.least_held)
            tally.senders = tally.staying = 0
            for i in range(aggregators):
                status[TOTALS + i] = combine(combiners[i], status[TOTALS + i], tally.totals[i])
                tally.totals[i] = blanks[i]
        core.step[0].number += computed
        for rank in range(len(core.status)):
            for column in range(SENDERS, len(status)):
                core.status[rank, column] = core.statuses[rank, column] = status[column]

    @inlined
    def read_statuses(core: Core) -> tuple[bool, bool, float]:
        """Publish the aggregators. Return whether any vertex sent, whether any is awake, and the least held."""
        step, sent, awake, least_held = core.step[0], False, False, np.inf
        for i in range(aggregators):
            step.totals[i] = blanks[i]
        for rank in range(len(core.statuses)):
            status = core.statuses[rank]
            sent, awake = sent or status[SENDERS] > 0, awake or status[STAYING] > 0
            least_held = min(least_held, status[LEAST_HELD])
            for i in range(aggregators):
                step.totals[i] = combine(combiners[i], step.totals[i], status[TOTALS + i])
        step.rounds += sent
        return sent, awake, least_held

    return run_vertex, write_status, read_statuses
