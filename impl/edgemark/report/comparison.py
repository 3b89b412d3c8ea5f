"""Systems side by side: the overview, and each workload's figures and table."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from statistics import geometric_mean
from typing import Any

from matplotlib.lines import Line2D

from edgemark.harness.statistics import Estimate
from edgemark.report import units
from edgemark.report.figures import INK, RULE, Figure, Looks, log_ticks, shortened
from edgemark.report.results import Contest, Problem, Result
from edgemark.report.tables import Field, Table

TONES = {"ahead": "good", "behind": "bad", "unclear": ""}
_ROW_INCHES = 0.135


def estimated(estimate: Estimate, write: Callable[[float], str], mark: str = "", tone: str = "") -> Field:
    spread = units.spread(estimate, write) if estimate.samples > 1 else "one sample"
    return Field(write(estimate.median) + mark, estimate.median, spread, tone)


def ratio(contest: Contest) -> Field:
    return estimated(contest.run, units.times, "" if contest.one_sitting else "†", TONES[contest.outcome])


def overview(problems: list[Problem]) -> Table:
    table = Table(
        "overview",
        "Our engines against the fastest library",
        "The library's run time over ours, each at its fastest setting: above 1× we are faster. Green is a win "
        "and red a loss; where the intervals overlap there is no colour. † marks times from different sittings.",
        ["Workload", "Problems []", "Worst [ratio]", "Geometric mean [ratio]", "Best [ratio]"],
    )
    by_workload = defaultdict(list)
    for problem in problems:
        if contest := problem.against_libraries():
            detail = f"{problem.label}, vs {contest.rival.system}"
            by_workload[problem.workload.title].append((contest.run.median, replace(ratio(contest), detail=detail)))
    for title, ratios in by_workload.items():
        ratios.sort(key=lambda pair: pair[0])
        mean = geometric_mean(value for value, _ in ratios)
        table.add(title, len(ratios), ratios[0][1], Field(units.times(mean), mean), ratios[-1][1])
    return table


def comparison_table(problems: list[Problem]) -> Table:
    workload = problems[0].workload
    table = Table(
        f"{workload.name}-comparison",
        f"{workload.title}: every system at its fastest setting",
        "Medians, with the interval or range below. A setting is ranks × threads, then any option that is not "
        "at its default. † marks a ratio of times from different sittings.",
        [
            "Dataset",
            "System",
            "Setting",
            "Run [s]",
            "Over the fastest [ratio]",
            "Edges/s []",
            "Prepare + run [s]",
            "Peak memory [bytes]",
            "Spread",
        ],
        grouped=True,
    )
    for problem in problems:
        results = problem.best_of_each_system()
        for result in results:
            behind = Contest(results[0], result)
            table.add(
                problem.label,
                Field(result.system, system=result.system),
                result.setting,
                estimated(result.run, units.seconds),
                Field(units.times(behind.run.median) + "†" * (not behind.one_sitting), behind.run.median),
                estimated(result.rate, units.count),
                estimated(result.total, units.seconds),
                Field(units.size(result.peak_bytes), result.peak_bytes),
                Field(f"{result.run.kind}, n={result.run.samples}", tone="muted"),
            )
    return table


def time_figure(problems: list[Problem], looks: Looks) -> Figure:
    figure, places = _dot_plot(
        problems,
        looks,
        "time",
        "time",
        "Further left is faster. A filled mark is the median run, with its interval as a bar. The hollow mark adds "
        "the time to prepare the system's own structure, which is paid once for any number of runs.",
        ["run_s", "run_low_s", "run_high_s", "prepare_and_run_s"],
    )
    for label, result, y in places:
        look, run = looks.of(result.system), result.run
        _mark(figure, run, y, look)
        figure.axes.plot([run.median, result.total.median], [y, y], color=look["color"], linewidth=0.6, alpha=0.45)
        figure.axes.plot(result.total.median, y, markerfacecolor="none", markeredgewidth=0.9, **look)
        figure.rows.append([label, result.system, result.setting, run.median, run.low, run.high, result.total.median])
    figure.axes.set_xlabel("Time for one run (log scale)")
    log_ticks(figure.axes.xaxis, units.seconds)
    return figure


def rate_figure(problems: list[Problem], looks: Looks) -> Figure:
    figure, places = _dot_plot(
        problems,
        looks,
        "rate",
        "edges per second",
        "Further right is faster, and rates compare across datasets. They count the problem's edges: each once for "
        "every iteration, or those that a search reaches, however few a system really reads.",
        ["edges_per_s", "low", "high"],
    )
    for label, result, y in places:
        rate = result.rate
        if rate.median:
            _mark(figure, rate, y, looks.of(result.system))
        figure.rows.append([label, result.system, result.setting, rate.median, rate.low, rate.high])
    figure.axes.set_xlabel("Edges per second (log scale)")
    log_ticks(figure.axes.xaxis, units.count)
    return figure


def _dot_plot(
    problems: list[Problem], looks: Looks, name: str, title: str, caption: str, columns: list[str]
) -> tuple[Figure, list[tuple[str, Result, float]]]:
    """A band for each problem, and the height at which each of its systems goes."""
    order = list(looks)
    bands = [sorted(p.best_of_each_system(), key=lambda result: order.index(result.system)) for p in problems]
    workload, rows = problems[0].workload, sum(max(len(band), 2) + 1 for band in bands)
    figure = Figure(
        f"{workload.name}-{name}",
        f"{workload.title}: {title}",
        caption,
        ["dataset", "system", "setting", *columns],
        height=0.85 + _ROW_INCHES * rows,
    )
    axes, places, middles, top = figure.axes, [], [], 0
    for problem, band in zip(problems, bands, strict=True):
        height = max(len(band), 2) + 1
        middles.append(top + height / 2)
        places += [(problem.label, result, middles[-1] + i - (len(band) - 1) / 2) for i, result in enumerate(band)]
        axes.axhline(top, color=RULE, linewidth=0.8)
        top += height
    axes.set(xscale="log", ylim=(top, 0))
    axes.set_yticks(middles, [shortened(problem.label) for problem in problems])
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", linewidth=0.6)
    shown = [name for name in order if any(result.system == name for _, result, _ in places)]
    figure.legend(5, handles=[Line2D([], [], linestyle="", **looks.of(name)) for name in shown], labels=shown)
    return figure, places


def _mark(figure: Figure, estimate: Estimate, y: float, look: dict[str, Any]) -> None:
    figure.axes.plot([estimate.low, estimate.high], [y, y], color=look["color"], linewidth=2.2, solid_capstyle="butt")
    figure.axes.plot(estimate.median, y, **look)
