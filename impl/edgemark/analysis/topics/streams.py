"""The dynamic graph: the size of batch at which rebuilding overtakes it, and what a cap on resident arcs costs."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import inf, log

from edgemark.analysis.readings import Asked, Reading, measure_of, quantity_of, selected
from edgemark.analysis.results import Problem, Result, fastest, grouped, is_time, results_of, without
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.statistics import Estimate
from edgemark.common import units

_USUAL_BATCH = 100_000


@dataclass(frozen=True)
class BatchSweep:
    """Problems that differ only in how they are cut into batches."""

    title: str
    # By rising size of batch, each system's fastest result.
    results: dict[int, dict[str, Result]]

    def rates(self, system: str) -> dict[int, float]:
        """Without the time of the queries."""
        own = {batch: found[system] for batch, found in self.results.items() if system in found}
        return {batch: rate for batch, result in own.items() if (rate := result.median("updates_per_second"))}

    @cached_property
    def leads(self) -> dict[int, float]:
        """Our rate over that of rebuilding."""
        rebuilding = self.rates("scipy")
        return {batch: rate / rebuilding[batch] for batch, rate in self.rates("dynamic").items() if batch in rebuilding}

    @property
    def crossing(self) -> tuple[str, float | None]:
        """Where rebuilding overtakes: in words, and if that is between two measured sizes, by their logarithms."""
        if self.leads[max(self.leads)] > 1:
            return f"above {max(self.leads):,}", None
        for (small, before), (large, after) in reversed(list(pairwise(self.leads.items()))):
            if before > 1:
                batch = small * (large / small) ** (log(before) / log(before / after))
                return f"about {units.digits(batch, 2)}", batch
        return f"below {min(self.leads):,}", None


def batch_sweeps(problems: list[Problem]) -> list[BatchSweep]:
    found, timed = [], (problem for problem in problems if problem.timed)
    for title, group in grouped(timed, lambda problem: problem.label_without("batch", "batches")).items():
        group.sort(key=lambda problem: problem.params["batch"])
        found.append(
            BatchSweep(title, {p.params["batch"]: {r.system: r for r in p.best_of_each_system()} for p in group})
        )
    return found


def against_rebuilding(problems: list[Problem], asked: Asked) -> list[Reading]:
    """At the measured size of batch that is nearest the usual one."""
    readings = []
    for sweep in batch_sweeps([problem for problem in problems if problem.valid[0].matches(asked.get("of", {}))]):
        if sweep.leads:
            batch = min(sweep.leads, key=lambda batch: abs(log(batch / _USUAL_BATCH)))
            speed_up = SpeedUp(sweep.results[batch]["dynamic"], sweep.results[batch]["scipy"], measure_of(asked))
            basis = f"batches of {batch:,}; they cross at a size {sweep.crossing[0]}"
            readings.append(replace(Reading.of(speed_up), label=speed_up.ours.problem.dataset.name, basis=basis))
    return readings


def capped(problem: Problem, quantity: str = "run") -> list[Reading]:
    """Each run under a cap over the like one without, from the highest cap down."""

    def likeness(result: Result) -> tuple[object, ...]:
        return result.ranks, result.threads, result.device, without(result.options, "resident", "folder")

    figures = {r: figure for r in problem.valid if r.system == "dynamic" and (figure := r.figure(quantity))}
    uncapped, readings = grouped((r for r in figures if "resident" not in r.options), likeness), []
    for result in sorted((r for r in figures if "resident" in r.options), key=lambda r: -r.options["resident"]):
        if whole := fastest(uncapped.get(likeness(result), [])):
            value = figures[result].over(figures[whole])
            label = f"{units.count(result.options['resident'])} arcs resident"
            if result.timed and whole.timed and not is_time(quantity):
                label += f", in {units.times(result.run.over(whole.run).median)} the time"
            readings.append(Reading(label, value, problem.label, (result, whole), is_time(quantity)))
    return readings


def over_uncapped(problems: list[Problem], asked: Asked) -> list[Reading]:
    """A run that fails under its cap is infinitely far from one that needs none."""
    failed = (r for r in results_of(problems) if r.entered and not r.valid and "resident" in r.options)
    readings = [reading for problem in problems for reading in capped(problem, quantity_of(asked))]
    readings += [Reading(f"failed at {r.setting}", Estimate.of([inf]), r.problem.label, (r,)) for r in failed]
    return [reading for reading in readings if selected(reading.results[:1], asked)]
