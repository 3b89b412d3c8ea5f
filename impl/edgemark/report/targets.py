"""A suite's targets beside what was measured."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from edgemark.graph.store import Store
from edgemark.harness.statistics import Estimate
from edgemark.harness.suite import as_list
from edgemark.report import units
from edgemark.report.comparison import estimated
from edgemark.report.results import Contest, Problem, fastest
from edgemark.report.scaling import timed_curves
from edgemark.report.tables import Field, Table
from edgemark.workloads import WORKLOADS

FEWEST_ROUNDS = 3
Target = dict[str, Any]


@dataclass(frozen=True)
class Reading:
    value: Estimate
    basis: str
    contest: Contest | None = None


@dataclass(frozen=True)
class Measure:
    title: str
    read: Callable[[Problem, Store, Target], Reading | None]
    write: Callable[[float], str]
    higher_is_better: bool
    # Whether it is the reading on the target's last dataset over that on its first.
    growth: bool = False


def _of(contest: Contest) -> Reading:
    return Reading(contest.run, f"{contest.rival.system} {contest.rival.setting}", contest)


def _against_libraries(problem: Problem, store: Store, target: Target) -> Reading | None:
    contest = problem.against_libraries(target.get("rival"))
    return _of(contest) if contest else None


def _two_ranks(problem: Problem, store: Store, target: Target) -> Reading | None:
    for curve in timed_curves(problem):
        for contest in curve.speed_ups():
            if contest.ours.ours and contest.ours.cell.ranks == 2:
                return _of(contest)
    return None


def _superstep(problem: Problem, store: Store, target: Target) -> Reading | None:
    result = fastest(r for r in problem.timed if r.ours and r.cell.ranks == 1 and r.counter("supersteps"))
    if result is None:
        return None
    supersteps = result.counter("supersteps") / result.records[0]["queries"]
    return Reading(result.run.scaled(1e6 / supersteps), f"{supersteps:,.0f} supersteps")


def _bytes_per_arc(problem: Problem, store: Store, target: Target) -> Reading | None:
    """The worst of our settings on one rank, with the mapped store counted in."""
    records = [record for r in problem.results if r.ours and r.valid and r.cell.ranks == 1 for record in r.records]
    arcs = store.summary["edges"] * (1 if store.summary["directed"] else 2)
    if not records or not arcs:
        return None
    above_idle = [(record["peak_bytes"] - record["idle_bytes"]) / arcs for record in records]
    return Reading(Estimate(max(above_idle), min(above_idle), max(above_idle), len(records)), f"{arcs:,} arcs")


def _seconds_per_edge(problem: Problem, store: Store, target: Target) -> Reading | None:
    result, edges = fastest(result for result in problem.timed if result.ours), store.summary["edges"]
    return Reading(result.run.scaled(1 / edges), f"{edges:,} edges") if result and edges else None


MEASURES = {
    "time-growth": Measure("Growth of the time per edge", _seconds_per_edge, units.times, False, growth=True),
    "memory-growth": Measure("Growth of the memory per edge", _bytes_per_arc, units.times, False, growth=True),
    "against-libraries": Measure("Against the fastest library", _against_libraries, units.times, True),
    "two-ranks": Measure("Two ranks against one", _two_ranks, units.times, True),
    "superstep-microseconds": Measure("Time of a superstep", _superstep, lambda v: units.seconds(v / 1e6), False),
    "bytes-per-arc": Measure(
        "Peak memory above idle, per arc", _bytes_per_arc, lambda v: f"{units.digits(v)} B", False
    ),
}


def targets_table(targets: list[Target], problems: list[Problem], stores: Mapping[str, Store]) -> Table:
    table = Table(
        "targets",
        "Targets",
        "A ratio is the other's median run time over ours, with the range that the rounds allow below it. A verdict "
        f"on a ratio needs both sides from one sitting, in {FEWEST_ROUNDS} rounds or more.",
        [
            "Measure",
            "Workload",
            "Dataset",
            "Measured []",
            "Must []",
            "Goal []",
            "Verdict",
            "Prepare + run [ratio]",
            "Basis",
        ],
        grouped=True,
    )

    def read(target: Target, workload: str, dataset: str) -> list[tuple[str, Reading]]:
        matching = [p for p in problems if (p.workload.name, p.dataset) == (workload, dataset) and dataset in stores]
        readings = ((p.label, MEASURES[target["measure"]].read(p, stores[dataset], target)) for p in matching)
        return [(label, reading) for label, reading in readings if reading]

    for target in targets:
        measure = MEASURES[target["measure"]]
        sign = "≥" if measure.higher_is_better else "≤"
        bars = [Field(f"{sign} {units.plain(measure.write(target[bar]))}", target[bar]) for bar in ("must", "goal")]
        datasets = as_list(target["datasets"])
        for workload, dataset in product(as_list(target["workloads"]), datasets[-1:] if measure.growth else datasets):
            readings = read(target, workload, dataset)
            if measure.growth:
                pairs = zip(readings, read(target, workload, datasets[0]), strict=False)
                readings = [
                    (label, Reading(large.value.over(small.value), f"{large.basis} over {small.basis}"))
                    for (label, large), (_, small) in pairs
                ]
            title = f"Against {target['rival']}" if "rival" in target else measure.title
            what = title, WORKLOADS[workload].title
            if not readings:
                table.add(*what, dataset, "", *bars, Field("not measured", tone="muted"), "", "")
            for label, reading in readings:
                total = reading.contest.total.median if reading.contest else None
                whole = Field("" if total is None else units.times(total), total)
                verdict = _verdict(reading, measure, target)
                table.add(*what, label, estimated(reading.value, measure.write), *bars, verdict, whole, reading.basis)
    return table


def _verdict(reading: Reading, measure: Measure, target: Target) -> Field:
    contest, sign = reading.contest, 1 if measure.higher_is_better else -1
    if contest and (
        not contest.one_sitting or min(len(contest.ours.records), len(contest.rival.records)) < FEWEST_ROUNDS
    ):
        return Field("inconclusive", tone="muted")
    if sign * reading.value.median < sign * target["must"]:
        return Field("missed", tone="bad")
    return Field("goal met" if sign * reading.value.median >= sign * target["goal"] else "met", tone="good")
