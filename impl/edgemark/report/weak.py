"""Weak scaling: RMAT graphs that grow with the ranks."""

from collections import defaultdict

from edgemark.data.datasets import Generated
from edgemark.report import units
from edgemark.report.figures import MUTED, Figure, Looks, count_ticks
from edgemark.report.measures import Asked, Measure, Reading, Stores
from edgemark.report.results import Problem, Result


def weak_curves(problems: list[Problem]) -> list[list[Result]]:
    """Timed results that differ only in ranks and scale, with the same vertices a rank. The fewest ranks are first."""
    series = defaultdict(list)
    for result in (result for problem in problems for result in problem.timed):
        cell, dataset = result.cell, result.cell.dataset
        if isinstance(dataset, Generated) and dataset.generator == "rmat":
            share = dataset.settings | {"scale": 2 ** dataset.settings["scale"] / cell.ranks}
            series[repr((result.system, cell.params, cell.options, cell.threads, cell.device, share))].append(result)
    curves = [sorted(results, key=lambda result: result.cell.ranks) for results in series.values()]
    return [curve for curve in curves if curve[0].cell.ranks < curve[-1].cell.ranks]


def weak_figure(problems: list[Problem], looks: Looks) -> Figure:
    workload, curves = problems[0].workload, weak_curves(problems)
    figure = Figure(
        f"{workload.name}-weak",
        f"{workload.title}: weak scaling",
        "The RMAT graph doubles with the ranks. Efficiency is the first run's time over each one's, so a level line "
        "is perfect. Runs with more threads than cores are left out.",
        ["system", "dataset", "ranks", "threads", "run_s", "efficiency", "low", "high"],
        height=3.0,
    )
    axes = figure.axes
    axes.axhline(1, color=MUTED, linewidth=0.9, linestyle="--")
    for first, *rest in curves:
        look, ranks = looks.of(first.system), [result.cell.ranks for result in (first, *rest)]
        ratios = [(1.0, 1.0, 1.0), *((r.median, r.low, r.high) for r in (first.run.over(later.run) for later in rest))]
        middle, low, high = zip(*ratios, strict=True)
        axes.plot(ranks, middle, label=f"{first.system}, from {units.seconds(first.run.median)}", **look)
        axes.vlines(ranks, low, high, color=look["color"], alpha=0.5)
        for result, ratio in zip((first, *rest), ratios, strict=True):
            cell = result.cell
            figure.rows.append([result.system, cell.dataset.name, cell.ranks, cell.threads, result.run.median, *ratio])
    count_ticks(axes, {result.cell.ranks for curve in curves for result in curve})
    axes.set(xlabel="Ranks", ylabel="Efficiency (ratio)", ylim=(0, None))
    figure.legend(2)
    return figure


def _gain_in_rate(problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
    ends = [(curve[0], curve[-1]) for curve in weak_curves(problems) if curve[0].matches(asked.get("of", {}))]
    return [
        Reading(
            last.cell.dataset.name,
            last.rate.over(first.rate),
            f"{last.setting} over {first.setting}",
            (first, last),
            True,
        )
        for first, last in ends
    ]


WEAK_SCALING = Measure("Edges per second at the end of a weak scaling, over its start", _gain_in_rate, spans=True)
