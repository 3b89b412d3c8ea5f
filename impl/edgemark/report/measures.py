"""Ways to read a figure from the results. Targets and claims both name one."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from edgemark.graph.store import Store
from edgemark.harness.results import TIMES, Problem, Result, SpeedUp, above_idle, fastest, is_time
from edgemark.harness.statistics import Estimate
from edgemark.harness.suites.document import as_list
from edgemark.report import units
from edgemark.report.scaling import timed_curves
from edgemark.report.tables import Field

# A target, or the test of a claim, as the suite gives it.
Asked = dict[str, Any]
Stores = Mapping[str, Store]


@dataclass(frozen=True)
class Reading:
    # The dataset, and what else tells this reading from its fellows.
    label: str
    value: Estimate
    basis: str
    # What it rests on.
    results: tuple[Result, ...]
    # Whether it compares their times, which needs one sitting.
    of_times: bool = False
    # For a ratio of `run` or of `first`: the other measure, and its own reading, which may have another rival.
    other: "tuple[str, Reading] | None" = None

    @classmethod
    def of(cls, label: str, speed_up: SpeedUp) -> "Reading":
        basis = f"{speed_up.against}, {speed_up.rival.setting}"
        return cls(label, speed_up.ratio, basis, (speed_up.ours, speed_up.rival), of_times=True)

    @classmethod
    def mean(cls, readings: list["Reading"]) -> "Reading":
        if len(readings) == 1:
            return readings[0]
        others = [reading.other for reading in readings if reading.other]
        other = (others[0][0], cls.mean([found for _, found in others])) if len(others) == len(readings) else None
        return cls(
            f"geometric mean of {len(readings)}",
            Estimate.geometric_mean([reading.value for reading in readings]),
            "; ".join(f"{reading.label}: {units.digits(reading.value.median)}" for reading in readings),
            tuple(result for reading in readings for result in reading.results),
            any(reading.of_times for reading in readings),
            other,
        )

    @property
    def launches(self) -> int:
        """The fewest that any setting had on a dataset, as rounds or as seeds."""
        return min(len(result.records) for result in self.results)

    @property
    def one_sitting(self) -> bool:
        return len({sitting for result in self.results for sitting in result.sittings}) == 1


@dataclass(frozen=True)
class Measure:
    title: str
    # It gets the problems of one workload, on the datasets asked for and in their order, and may find nothing.
    read: Callable[[list[Problem], Stores, Asked], list[Reading]]
    write: Callable[[float], str] = units.times
    higher_is_better: bool = True
    # Whether a reading spans the datasets, so that none has one of its own.
    spans: bool = False

    def readings(self, workload: str, problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
        datasets = as_list(asked.get("datasets", list(stores)))
        chosen = [p for name in datasets for p in problems if (p.workload.name, p.dataset) == (workload, name)]
        chosen = [problem for problem in chosen if problem.valid]
        readings = self.read(chosen, stores, asked)
        if asked.get("quantity", "run") not in TIMES or not any(reading.of_times for reading in readings):
            return readings
        name = "first" if measure_of(asked) == "run" else "run"
        others = {found.label: (name, found) for found in self.read(chosen, stores, asked | {"quantity": name})}
        return [replace(reading, other=others.get(reading.label)) for reading in readings]


def measure_of(asked: Asked) -> str:
    """For a measure that compares times, whether they are of `run` or of `first`."""
    return "first" if asked.get("quantity") in ("first", "total") else "run"


def other_measure(reading: Reading) -> Field:
    if not reading.other:
        return Field("")
    name, other = reading.other
    rival = f", {other.basis}" if len(other.results) == 2 and other.basis != reading.basis else ""
    return Field.of(other.value.median, units.times, name + rival)


def each(read: Callable[[Problem, Store, Asked], Reading | None]) -> Callable[..., list[Reading]]:
    """For a measure that looks at one problem at a time."""
    return lambda problems, stores, asked: list(filter(None, (read(p, stores[p.dataset], asked) for p in problems)))


def arcs_of(store: Store) -> int:
    return int(store.summary["edges"]) * (1 if store.summary["directed"] else 2)


def worst(values: list[float]) -> Estimate:
    """The greatest stands where the median would."""
    return Estimate(max(values), min(values), max(values), len(values))


def _ratio(problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
    """`quantity` in the runs that `of` selects, over that in the runs of `over`, or alone if there is no `over`.

    The two sides agree in dataset and in every parameter that neither names, and two sides of one system in
    ranks and threads too. Otherwise each takes its best setting. The times of two systems are compared only where
    both answers are good enough to be ranked.
    """
    quantity, sides = asked.get("quantity", "run"), [asked[side] for side in ("of", "over") if side in asked] or [{}]
    named, groups = {key for side in sides for key in side}, defaultdict(list)
    for problem in problems:
        params = {key: value for key, value in problem.valid[0].spec.params.items() if key not in named}
        groups[problem.dataset, repr(params)].append(problem)
    readings, free = [], [] if named & {"ranks", "threads"} else ["ranks", "threads"]
    for (dataset, _), group in groups.items():
        usable = [result for problem in group for result in problem.valid if result.figure(quantity)]
        if is_time(quantity) and len({r.system for r in usable if any(map(r.matches, sides))}) > 1:
            usable = [result for problem in group for result in problem.timed if result.figure(quantity)]
        chosen: tuple[Result, ...] = ()
        for side in sides:
            fitting = [r for r in usable if r.matches(side) and all(_alike(r, other, free) for other in chosen)]
            chosen += tuple(filter(None, [_best(fitting, quantity)]))
        if len(chosen) == len(sides):
            of, *over = filter(None, (result.figure(quantity) for result in chosen))
            basis = " over ".join(f"{result.system} {result.setting}" for result in chosen)
            label = group[0].label if len(group) == 1 else dataset
            readings.append(Reading(label, of.over(*over) if over else of, basis, chosen, is_time(quantity)))
    return readings


def _best(results: list[Result], quantity: str) -> Result | None:
    """By the quantity's score on the validation split, where it has one, or else by time."""
    scored = [(score.median, result) for result in results if (score := result.figure(f"valid_{quantity}"))]
    return max(scored, key=lambda pair: pair[0])[1] if scored else fastest(results, measure_of({"quantity": quantity}))


def _alike(one: Result, other: Result, keys: list[str]) -> bool:
    return one.system != other.system or all(getattr(one.spec, key) == getattr(other.spec, key) for key in keys)


def _against_libraries(problem: Problem, store: Store, asked: Asked) -> Reading | None:
    speed_up = problem.best_speed_up(measure_of(asked), as_list(asked.get("rival", [])))
    return Reading.of(problem.label, speed_up) if speed_up else None


def _two_ranks(problem: Problem, store: Store, asked: Asked) -> Reading | None:
    speed_ups = (found.under(measure_of(asked)) for curve in timed_curves(problem) for found in curve.speed_ups())
    doubled = (found for found in speed_ups if found.ours.ours and found.ours.spec.ranks == 2)
    return next(
        (Reading.of(problem.label, found) for found in doubled if found.ours.matches(asked.get("of", {}))), None
    )


def _superstep(problem: Problem, store: Store, asked: Asked) -> Reading | None:
    result = fastest(r for r in problem.timed if r.ours and r.spec.ranks == 1 and r.counter("supersteps"))
    if result is None:
        return None
    supersteps = result.counter("supersteps") / result.records[0]["queries"]
    return Reading(problem.label, result.run.scaled(1e6 / supersteps), f"{supersteps:,.0f} supersteps", (result,))


def _bytes_per_arc(problem: Problem, store: Store, asked: Asked) -> Reading | None:
    """The worst of our settings on one rank, with the mapped store counted in."""
    results = tuple(r for r in problem.valid if r.ours and r.spec.ranks == 1 and r.matches(asked.get("of", {})))
    arcs = arcs_of(store)
    if not results or not arcs:
        return None
    sizes = [above_idle(record) / arcs for result in results for record in result.records]
    return Reading(problem.label, worst(sizes), f"{arcs:,} arcs", results)


def _seconds_per_edge(problem: Problem, store: Store, asked: Asked) -> Reading | None:
    result, edges = fastest(result for result in problem.timed if result.ours), store.summary["edges"]
    if not (result and edges):
        return None
    return Reading(problem.label, result.run.scaled(1 / edges), f"{edges:,} edges", (result,))


def _growth(title: str, read: Callable[[Problem, Store, Asked], Reading | None]) -> Measure:
    """The reading on the last dataset over that on the first."""

    def growth(problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
        readings = each(read)(problems, stores, asked)
        if len(readings) < 2:
            return []
        small, large = readings[0], readings[-1]
        return [replace(large, value=large.value.over(small.value), basis=f"{large.basis} over {small.basis}")]

    return Measure(title, growth, higher_is_better=False, spans=True)


COMMON = {
    "ratio": Measure("Ratio", _ratio),
    "value": Measure("Value", _ratio, units.digits),
    "against-libraries": Measure("Against the fastest rival", each(_against_libraries)),
    "two-ranks": Measure("Two ranks against one", each(_two_ranks)),
    "superstep-microseconds": Measure("Time of a superstep", each(_superstep), lambda v: units.seconds(v / 1e6), False),
    "bytes-per-arc": Measure(
        "Peak memory above idle, per arc", each(_bytes_per_arc), lambda v: f"{units.digits(v)} B", False
    ),
    "time-growth": _growth("Growth of the time per edge", _seconds_per_edge),
    "memory-growth": _growth("Growth of the memory per edge", _bytes_per_arc),
}
