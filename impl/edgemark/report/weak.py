"""Weak scaling: RMAT graphs that grow with the ranks."""

from collections import defaultdict

from edgemark.data.datasets import Generated
from edgemark.harness.results import Problem, Result
from edgemark.harness.statistics import Estimate
from edgemark.report import units
from edgemark.report.figures import MUTED, Figure, Looks, count_ticks, interval_bars
from edgemark.report.measures import Asked, Measure, Reading, Stores, measure_of


def weak_curves(problems: list[Problem]) -> list[list[Result]]:
    """Timed results that differ only in ranks and scale, with the same vertices a rank. The fewest ranks are first."""
    series = defaultdict(list)
    for result in (result for problem in problems for result in problem.timed):
        spec, dataset = result.spec, result.spec.dataset
        if isinstance(dataset, Generated) and dataset.generator == "rmat":
            share = dataset.settings | {"scale": 2 ** dataset.settings["scale"] / spec.ranks}
            series[repr((result.system, spec.params, spec.options, spec.threads, spec.device, share))].append(result)
    curves = [sorted(results, key=lambda result: result.spec.ranks) for results in series.values()]
    return [curve for curve in curves if curve[0].spec.ranks < curve[-1].spec.ranks]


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
        look, ranks = looks.of(first.system), [result.spec.ranks for result in (first, *rest)]
        ratios = [Estimate.of([1.0]), *(first.run.over(later.run) for later in rest)]
        label = f"{first.system}, from {units.seconds(first.run.median)}"
        axes.plot(ranks, [ratio.median for ratio in ratios], label=label, **look)
        interval_bars(axes, ranks, ratios, look["color"])
        for result, ratio in zip((first, *rest), ratios, strict=True):
            where = result.spec.dataset.name, result.spec.ranks, result.spec.threads
            figure.rows.append([result.system, *where, result.run.median, ratio.median, ratio.low, ratio.high])
    count_ticks(axes, {result.spec.ranks for curve in curves for result in curve})
    axes.set(xlabel="Ranks", ylabel="Efficiency (ratio)", ylim=(0, None))
    figure.legend(2)
    return figure


def _gain_in_rate(problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
    readings, measure = [], measure_of(asked)
    for first, *_, last in (curve for curve in weak_curves(problems) if curve[0].matches(asked.get("of", {}))):
        gain = first.time(measure).over(last.time(measure)).scaled(last.metric("edges") / first.metric("edges"))
        readings.append(
            Reading(last.spec.dataset.name, gain, f"{last.setting} over {first.setting}", (first, last), True)
        )
    return readings


WEAK_SCALING = Measure("Edges per second at the end of a weak scaling, over its start", _gain_in_rate, spans=True)
