"""A measure is a way to read a figure from the results. Targets and claims both name one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from edgemark.analysis.results import MEASURES, Problem, Result, in_one_sitting
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.statistics import Estimate
from edgemark.common import units
from edgemark.common.shapes import as_list

# A target, or the test of a claim, as the suite gives it.
Asked = dict[str, Any]


def quantity_of(asked: Asked) -> str:
    """Release 0.1 said `total` for `first`."""
    quantity = str(asked.get("quantity", "run"))
    return "first" if quantity == "total" else quantity


def measure_of(asked: Asked) -> str:
    """Where times are compared, whether they are of `run` or of `first`."""
    return "first" if quantity_of(asked) == "first" else "run"


def selected(results: Iterable[Result], asked: Asked) -> list[Result]:
    return [result for result in results if result.matches(asked.get("of", {}))]


@dataclass(frozen=True)
class Reading:
    # The dataset, and what else tells this reading from the others.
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
    def of(cls, speed_up: SpeedUp) -> "Reading":
        ours, rival = speed_up.ours, speed_up.rival
        return cls(ours.problem.label, speed_up.ratio, f"{speed_up.against}, {rival.setting}", (ours, rival), True)

    @classmethod
    def worst(cls, values: list[float], basis: str, results: list[Result]) -> "Reading":
        """The greatest stands where the median would."""
        value = Estimate(max(values), min(values), max(values), len(values))
        return cls(results[0].problem.label, value, basis, tuple(results))

    @classmethod
    def mean(cls, readings: list["Reading"]) -> "Reading":
        if len(readings) == 1:
            return readings[0]
        others = [reading.other for reading in readings if reading.other]
        return cls(
            f"geometric mean of {len(readings)}",
            Estimate.geometric_mean([reading.value for reading in readings]),
            "; ".join(f"{reading.label}: {units.digits(reading.value.median)}" for reading in readings),
            tuple(result for reading in readings for result in reading.results),
            any(reading.of_times for reading in readings),
            (others[0][0], cls.mean([found for _, found in others])) if len(others) == len(readings) else None,
        )

    @property
    def mixes_sittings(self) -> bool:
        return self.of_times and not in_one_sitting(self.results)


@dataclass(frozen=True)
class Measure:
    title: str
    # It gets the solved problems of one workload, on the datasets asked for and in their order, and may find nothing.
    read: Callable[[list[Problem], Asked], list[Reading]]
    write: Callable[[float], str] = units.times
    higher_is_better: bool = True
    # Whether a reading spans the datasets, so that none has one of its own.
    spans: bool = False
    # The `topic` of the only workloads that it has a meaning in, and the keys that it cannot do without.
    topic: str | None = None
    needs: tuple[str, ...] = ()

    def readings(self, workloads: list[str], problems: list[Problem], asked: Asked) -> list[Reading]:
        stored = dict.fromkeys(problem.dataset.name for problem in problems if problem.dataset.fingerprint)
        readings, other = [], "first" if measure_of(asked) == "run" else "run"
        for workload in workloads:
            own = [problem for problem in problems if problem.workload.name == workload and problem.valid]
            chosen = [p for name in as_list(asked.get("datasets", [*stored])) for p in own if p.dataset.name == name]
            found, others = self.read(chosen, asked), {}
            if quantity_of(asked) in MEASURES and any(reading.of_times for reading in found):
                others = {r.label: (other, r) for r in self.read(chosen, asked | {"quantity": other})}
            readings += [replace(reading, other=others.get(reading.label)) for reading in found]
        return readings


def each(read: Callable[[Problem, Asked], Reading | None]) -> Callable[[list[Problem], Asked], list[Reading]]:
    """For a measure that looks at one problem at a time."""
    return lambda problems, asked: [reading for problem in problems if (reading := read(problem, asked))]
