"""Strong scaling projected from exact counts, to more ranks than were run. No target or claim reads it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from edgemark.common.digests import digest, source_digest
from edgemark.common.files import read_json, write_json
from edgemark.graph.store import Store
from edgemark.harness.dag.study import RESULTS
from edgemark.harness.results import Problem, Result
from edgemark.harness.sites.link import measured_link
from edgemark.harness.suites.suite import Suite
from edgemark.report import units
from edgemark.report.comparison import run_time
from edgemark.report.families.base import Family
from edgemark.report.figures import MUTED, Figure, Looks, count_ticks, log_ticks
from edgemark.report.loads import embedding, matching, pagerank
from edgemark.report.measures import arcs_of
from edgemark.report.tables import Field, Table

CACHE = RESULTS / "projections"
RANKS = [2**power for power in range(11)]
# Counting reads every arc for each rank count, while the page waits.
MOST_ARCS = 2**30
_MODELS: dict[str, tuple[str, ModuleType]] = {
    "pagerank": ("pregel", pagerank),
    "matching": ("ld2d", matching),
    "embedding": ("force", embedding),
}


@dataclass(frozen=True)
class Series:
    """One setting of a system on one problem, at several rank counts, of which some are timed."""

    problem: Problem
    store: Store
    by_ranks: dict[int, Result]

    @property
    def timed(self) -> list[Result]:
        return [result for _, result in sorted(self.by_ranks.items()) if result.timed]

    @property
    def arcs(self) -> int:
        return arcs_of(self.store)


@dataclass(frozen=True)
class Point:
    ranks: int
    computing: float
    communicating: float
    sent: int
    result: Result | None

    @property
    def seconds(self) -> float:
        return self.computing + self.communicating

    @property
    def measured(self) -> float | None:
        return self.result.run.median if self.result and self.result.timed else None


def _exhibits(problems: list[Problem], looks: Looks, suite: Suite) -> list[Figure | Table]:
    if not (series := _best_series(problems)) or not (link := suite.network or measured_link(CACHE)):
        return []
    base, counted = series.timed[0], _counted(series)

    def communicating(ranks: int) -> float:
        return counted[ranks]["bytes"] / link["bandwidth"] + counted[ranks]["messages"] * link["latency"]

    # What the run with the fewest ranks did not spend on messages, it spent on its work.
    computing = base.run.median - communicating(base.spec.ranks)
    if computing <= 0:
        return []
    rate = counted[base.spec.ranks]["work"] / computing
    points = [
        Point(ranks, load["work"] / rate, communicating(ranks), load["sent"], series.by_ranks.get(ranks))
        for ranks, load in counted.items()
    ]
    model = (
        f"A projection, not a measurement. Each step takes the busiest rank's work at {units.count(rate)} arcs/s, "
        f"fitted to the run at {base.spec.ranks}×{base.spec.threads}; plus the most bytes that a rank sends, at "
        f"{units.size(link['bandwidth'])}/s; plus {units.seconds(link['latency'])} for each of its messages. That "
        f"network is {'stated in the suite' if suite.network else 'measured between two ranks within this machine'}. "
        "Work and bytes are counted exactly from the partition. Caches, contention, packing and overlap are left out."
    )
    return [_figure(series, points, model, looks), _table(series, points)]


def _best_series(problems: list[Problem]) -> Series | None:
    """The one with the most timings to be held against, and then the largest."""
    (system, model), found = _MODELS[problems[0].workload.name], []
    for problem in problems:
        settings: dict[str, dict[int, Result]] = defaultdict(dict)
        for result in problem.valid:
            spec = result.spec
            if (result.system, spec.device) == (system, "cpu") and model.covers(spec.params | spec.options):
                settings[repr((spec.options, spec.threads))][spec.ranks] = result
        for by_ranks in settings.values():
            if len(by_ranks) > 1 and (store := by_ranks[min(by_ranks)].spec.dataset.stored()):
                found.append(Series(problem, store, by_ranks))
    usable = (series for series in found if series.timed and 0 < series.arcs <= MOST_ARCS)
    return max(usable, key=lambda series: (len(series.timed), series.arcs), default=None)


def _counted(series: Series) -> dict[int, dict[str, int]]:
    """By rank count: the busiest ranks' work, bytes and messages, and all that is sent."""
    workload, base, counts = series.problem.workload, series.timed[0], sorted({*RANKS, *series.by_ranks})
    model, params = _MODELS[workload.name][1], base.records[0]["params"]
    graph, code = series.store.fingerprint(workload.view(params)), source_digest(Path(str(model.__file__)))
    path = CACHE / f"{workload.name}-{digest(graph, params, base.spec.options, counts, code)}.json"
    if not path.exists():
        loads = model.loads(workload.posed(series.store, params), params | base.spec.options, counts)
        write_json(path, [[*load.path.tolist(), int(load.sent.sum())] for load in loads])
    named = partial(zip, ("work", "bytes", "messages", "sent"), strict=True)
    return {ranks: dict(named(load)) for ranks, load in zip(counts, read_json(path), strict=True)}


def _figure(series: Series, points: list[Point], model: str, looks: Looks) -> Figure:
    workload, base = series.problem.workload, series.timed[0]
    figure = Figure(
        f"{workload.name}-projection",
        f"{workload.title}: projected strong scaling of {base.system} on {series.problem.label}",
        model,
        ["ranks", "projected_s", "computing_s", "communicating_s", "measured_s"],
        height=3.0,
        rows=[[p.ranks, p.seconds, p.computing, p.communicating, p.measured or ""] for p in points],
    )
    axes, ranks, look = figure.axes, [point.ranks for point in points], looks.of(base.system)
    axes.plot(ranks, [point.seconds for point in points], "--", color=look["color"], label="projected")
    axes.plot(ranks, [p.computing for p in points], ":", color=MUTED, linewidth=0.9, label="its computing alone")
    timed = [(point.ranks, point.measured) for point in points if point.measured]
    axes.plot(*zip(*timed, strict=True), linestyle="none", label="measured", **look)
    axes.set(xlabel="Ranks", ylabel="Run time", yscale="log")
    count_ticks(axes, RANKS)
    log_ticks(axes.yaxis, units.seconds)
    figure.legend(3)
    return figure


def _table(series: Series, points: list[Point]) -> Table:
    workload = series.problem.workload
    table = Table(
        f"{workload.name}-projection-error",
        f"{workload.title}: the projection beside what was run",
        "The error is the projected time over the measured one, less 1. A run with more ranks than cores checks only "
        "the bytes.",
        ["Ranks []", "Projected [s]", "Measured [s]", "Error [share]", "Projected traffic [bytes]", "Sent [bytes]"],
    )
    for point in points:
        if result := point.result:
            error, sent = point.measured and point.seconds / point.measured - 1, result.counter("bytes_sent")
            fitted = result is series.timed[0]
            table.add(
                point.ranks,
                Field.of(point.seconds, units.seconds),
                run_time(result),
                Field("fitted", tone="muted") if fitted else "" if error is None else Field(f"{error:+.0%}", error),
                *(Field.of(size, units.size) for size in (point.sent, sent)),
            )
    return table


FAMILY = Family(tuple(_MODELS), _exhibits)
