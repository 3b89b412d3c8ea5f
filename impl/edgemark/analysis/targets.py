"""A suite's targets, each judged on what was measured."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from edgemark.analysis.measures import BY_NAME
from edgemark.analysis.readings import Asked, Measure, Reading, measure_of, quantity_of
from edgemark.analysis.results import Problem
from edgemark.analysis.speedups import FEWEST_FOR_A_TARGET
from edgemark.common.shapes import as_list


@dataclass(frozen=True)
class JudgedTarget:
    """A target on one dataset, or on a mean."""

    target: Asked
    measure: Measure
    workloads: list[str]
    # `run` or `first`, if it compares those.
    times: str | None
    label: str
    reading: Reading | None

    @property
    def title(self) -> str:
        rivals = ", ".join(as_list(self.target.get("rival", [])))
        title = self.target.get("title", f"Against {rivals}" if rivals else self.measure.title)
        return f"{title}, {self.times}" if self.times else str(title)

    @property
    def at_most(self) -> bool:
        return bool(self.target.get("at_most", not self.measure.higher_is_better))

    @property
    def verdict(self) -> Literal["goal met", "met", "missed", "inconclusive", "not measured"]:
        if not (reading := self.reading):
            return "not measured"
        launches, sign = min(len(result.records) for result in reading.results), -1 if self.at_most else 1
        if reading.mixes_sittings or (reading.of_times and launches < FEWEST_FOR_A_TARGET):
            return "inconclusive"
        if not sign * reading.value.median >= sign * self.target["must"]:  # A NaN meets nothing.
            return "missed"
        return "goal met" if sign * reading.value.median >= sign * self.target["goal"] else "met"


def judge_targets(targets: list[Asked], problems: list[Problem]) -> Iterator[JudgedTarget]:
    for target in targets:
        measure, workloads = BY_NAME[target["measure"]], as_list(target["workloads"])
        for group in [workloads] if target.get("mean") == "overall" else [[workload] for workload in workloads]:
            readings = measure.readings(group, problems, target)
            of_times = quantity_of(target) == "first" or any(reading.other for reading in readings)
            what = target, measure, group, measure_of(target) if of_times else None
            for reading in [Reading.mean(readings)] if readings and target.get("mean") else readings:
                yield JudgedTarget(*what, reading.label, reading)
            read = {result.problem.dataset.name for reading in readings for result in reading.results}
            if not (measure.spans and readings):
                yield from (JudgedTarget(*what, name, None) for name in as_list(target["datasets"]) if name not in read)
