"""The dynamic graph: rates against the size of a batch, latencies, and what a cap on resident arcs costs."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from math import inf, log
from typing import Any

from edgemark.harness.results import Problem, Result, SpeedUp, fastest, is_time
from edgemark.harness.statistics import Estimate
from edgemark.harness.suites.suite import Suite
from edgemark.report import units
from edgemark.report.families.base import Family
from edgemark.report.figures import Figure, Looks, log_ticks
from edgemark.report.measures import Asked, Measure, Reading, Stores, measure_of
from edgemark.report.tables import Field, Table

_REBUILDER = "scipy"
_USUAL_BATCH = 100_000
_MARKERS = "opsD^v"
# For one stream: at each size of batch, each system's fastest result.
Sweep = dict[int, dict[str, Result]]


def _exhibits(problems: list[Problem], looks: Looks, suite: Suite) -> list[Figure | Table]:
    capped = [_cap_figure(problems, looks)] if any(_capped(problem, "run") for problem in problems) else []
    if problems[0].workload.name != "stream":
        return [*capped]
    sweeps = {title: sweep for title, sweep in _sweeps(problems).items() if len(sweep) > 1}
    figures = [_rate_figure(number, *titled, looks) for number, titled in enumerate(sweeps.items(), 1)]
    return [*figures, *capped, _crossings(sweeps), _latencies(problems)]


def _sweeps(problems: list[Problem]) -> dict[str, Sweep]:
    """Problems that differ only in how they are cut into batches."""
    groups: dict[tuple[str, str], list[Problem]] = defaultdict(list)
    for problem in problems:
        if problem.timed:
            params = {key: value for key, value in problem.timed[0].spec.params.items() if not key.startswith("batch")}
            groups[problem.dataset, repr(params)].append(problem)
    sweeps = {}
    for group in groups.values():
        group.sort(key=lambda problem: problem.timed[0].spec.params["batch"])
        title = ", ".join(part for part in group[0].label.split(", ") if not part.startswith("batch"))
        sweeps[title] = {
            problem.timed[0].spec.params["batch"]: {result.system: result for result in problem.best_of_each_system()}
            for problem in group
        }
    return sweeps


def _rate(result: Result) -> float:
    """Without the time of the queries."""
    rate = result.figure("updates_per_second")
    assert rate
    return rate.median


def _rate_figure(number: int, title: str, sweep: Sweep, looks: Looks) -> Figure:
    figure = Figure(
        f"stream-batches-{number}",
        f"Stream of updates: rate against batch size, {title}",
        "Higher is faster. The time of the queries is left out. A system that rebuilds pays for the whole graph with "
        "every batch, so its rate grows in step with the batch.",
        ["system", "batch", "updates_per_s"],
    )
    for system in looks:
        if rates := {batch: _rate(found[system]) for batch, found in sweep.items() if system in found}:
            figure.axes.plot(list(rates), list(rates.values()), lw=1, label=system, **looks.of(system))
            figure.rows += [[system, *point] for point in rates.items()]
    figure.axes.set(xscale="log", yscale="log", xlabel="Updates in a batch", ylabel="Updates per second")
    for axis in figure.axes.xaxis, figure.axes.yaxis:
        log_ticks(axis, units.count)
    figure.axes.grid(linewidth=0.6)
    figure.legend(5)
    return figure


def _leads(sweep: Sweep) -> dict[int, float]:
    """Our rate over that of rebuilding."""
    both = {batch: found for batch, found in sweep.items() if {"dynamic", _REBUILDER} <= found.keys()}
    return {batch: _rate(found["dynamic"]) / _rate(found[_REBUILDER]) for batch, found in both.items()}


def _crossing(leads: dict[int, float]) -> Field:
    """Where rebuilding overtakes, on a straight line between two measured sizes in logarithms."""
    if leads[max(leads)] > 1:
        return Field(f"above {max(leads):,}")
    for (small, before), (large, after) in reversed(list(pairwise(leads.items()))):
        if before > 1:
            batch = small * (large / small) ** (log(before) / log(before / after))
            return Field(f"about {units.digits(batch, 2)}", batch)
    return Field(f"below {min(leads):,}")


def _crossings(sweeps: dict[str, Sweep]) -> Table:
    table = Table(
        "stream-crossings",
        "Stream of updates: in place against rebuilding",
        "The rival makes a new SciPy CSR for each batch. It is the faster one for batches past the crossing, which is "
        "interpolated between the measured sizes.",
        ["Stream", "Best lead [ratio]", "At a batch of []", "Crossing [updates]"],
    )
    for title, sweep in sweeps.items():
        if leads := _leads(sweep):
            best = max(leads, key=leads.__getitem__)
            table.add(title, Field.of(leads[best], units.times), best, _crossing(leads))
    return table


def _latencies(problems: list[Problem]) -> Table:
    table = Table(
        "stream-latencies",
        "Stream of updates: rates, latencies and memory",
        "Of each launch's last repeat, as medians over the rounds. The percentiles are of the time for a batch. Bytes "
        "are all that the structure has allocated at the end, for a library that tells.",
        [
            *("Dataset", "System", "Setting", "Updates/s []", "Median [s]", "95% [s]", "99% [s]"),
            *("Queries [s]", "For an edge [B]"),
        ],
        grouped=True,
    )
    shown: dict[str, Callable[[float], str]] = {"updates_per_second": units.count}
    shown |= {f"p{share}_batch_seconds": units.seconds for share in (50, 95, 99)}
    shown |= {"query_seconds": units.seconds, "bytes_per_edge": lambda size: f"{units.digits(size)} B"}
    for problem in problems:
        for result in problem.best_of_each_system():
            figures = ((result.figure(quantity), write) for quantity, write in shown.items())
            fields = [Field.of(f.median, write) if f and f.median else Field("") for f, write in figures]
            table.add(problem.label, Field.naming(result.system), result.setting, *fields)
    return table


def _capped(problem: Problem, quantity: str) -> list[Reading]:
    """Each run under a cap over the like one without, from the highest cap down."""
    results, readings = [r for r in problem.valid if r.system == "dynamic" and r.figure(quantity)], []
    for result in sorted(results, key=lambda result: -result.spec.options.get("resident", 0)):
        options = {key: value for key, value in result.spec.options.items() if key not in ("resident", "folder")}
        whole = fastest(r for r in results if r.spec.setting == replace(result.spec, options=options).setting)
        if "resident" in result.spec.options and whole:
            ours, base = filter(None, (result.figure(quantity), whole.figure(quantity)))
            label = f"{units.count(result.spec.options['resident'])} arcs resident"
            if result.timed and whole.timed and not is_time(quantity):
                label += f", in {units.times(result.run.over(whole.run).median)} the time"
            readings.append(Reading(label, ours.over(base), problem.label, (result, whole), is_time(quantity)))
    return readings


def _cap_figure(problems: list[Problem], looks: Looks) -> Figure:
    workload = problems[0].workload
    figure = Figure(
        f"{workload.name}-resident",
        f"{workload.title}: the dynamic graph out of core",
        "Time under a cap on resident arcs, over the time with none. On the CPU the other lists are in a file, which "
        "the system may well have cached: the cost is then that of the exchanges, and a real disk adds to it.",
        ["dataset", "setting", "resident_arcs", "slowdown", "arcs_read", "arcs_written"],
    )
    for number, problem in enumerate(problem for problem in problems if _capped(problem, "run")):
        points = []
        for reading in _capped(problem, "run"):
            result = reading.results[0]
            points.append((result.spec.options["resident"], reading.value.median))
            moved = result.counter("arcs_read"), result.counter("arcs_written")
            figure.rows.append([problem.label, result.setting, *points[-1], *moved])
        look: dict[str, Any] = looks.of("dynamic") | {
            "marker": _MARKERS[number % 6],
            "ls": ("-", "--", ":")[number % 3],
        }
        figure.axes.plot(*zip(*points, strict=True), lw=1, label=problem.label, **look)
    figure.axes.set(xscale="log", xlabel="Resident arcs (log scale)", ylabel="Time over that in memory", ylim=(0, None))
    log_ticks(figure.axes.xaxis, units.count)
    figure.axes.grid(linewidth=0.6)
    figure.legend(1)
    return figure


def _against_rebuilding(problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
    """At the measured size of batch that is nearest the usual one."""
    readings = []
    chosen = [problem for problem in problems if problem.valid[0].matches(asked.get("of", {}))]
    for sweep in _sweeps(chosen).values():
        if leads := _leads(sweep):
            batch = min(leads, key=lambda batch: abs(log(batch / _USUAL_BATCH)))
            speed_up = SpeedUp(sweep[batch]["dynamic"], sweep[batch][_REBUILDER], measure_of(asked))
            basis = f"batches of {batch:,}; they cross at a size {_crossing(leads).text}"
            readings.append(replace(Reading.of(speed_up.ours.spec.dataset.name, speed_up), basis=basis))
    return readings


def _over_uncapped(problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
    """A run that fails under its cap is infinitely far from one that needs none."""
    readings = [reading for problem in problems for reading in _capped(problem, asked.get("quantity", "run"))]
    for problem in problems:
        failed = (r for r in problem.results if r.entered and not r.valid and "resident" in r.spec.options)
        readings += [Reading(f"failed at {r.setting}", Estimate.of([inf]), problem.label, (r,)) for r in failed]
    return readings


FAMILY = Family(
    ("stream", "pagerank", "bfs", "sssp"),
    _exhibits,
    {
        "against-rebuilding": Measure("Against rebuilding a CSR", _against_rebuilding),
        "over-uncapped": Measure("Under a cap, over all in memory", _over_uncapped, higher_is_better=False),
    },
    place=3,
)
