"""Embeddings: accuracy over seeds, layouts, and what each way of communicating costs."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean, stdev
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import PercentFormatter

from edgemark.common.files import slug
from edgemark.harness.results import Problem, Result, SpeedUp, fastest
from edgemark.harness.statistics import Estimate
from edgemark.harness.suites.suite import Suite
from edgemark.report import units
from edgemark.report.comparison import run_time
from edgemark.report.families.base import Family
from edgemark.report.figures import MUTED, Figure, Looks
from edgemark.report.measures import Asked, Measure, Reading, Stores, measure_of
from edgemark.report.tables import Field, Table

# How far below a rival's mean micro-F1 ours may be, and count as having reached it.
ONE_POINT = 0.01
# A rival's setting this near to the rivals' best stands for them.
_NEAR_THE_BEST = 0.02
_SCORES = {"micro_f1": "Micro-F1", "macro_f1": "Macro-F1", "auc": "Link AUC"}
_EXCHANGE = ("strategy", "budget", "overlap")


def over_seeds(problems: list[Problem]) -> list[Problem]:
    """Problems that differ only in their seed, as one. A result then has a record for each seed."""
    pooled: dict[tuple[str, str], dict[str, Result]] = defaultdict(dict)
    for problem in problems:
        label = ", ".join(part for part in problem.label.split(", ") if not part.startswith("seed="))
        for result in problem.results:
            merged = pooled[problem.dataset, label].setdefault(str(result.spec), Result(result.spec, []))
            merged.records.extend(result.records)
    return [Problem(problems[0].workload, *names, list(results.values())) for names, results in pooled.items()]


def _scores(result: Result, metric: str) -> list[float]:
    """One for each seed, however often it was run."""
    found = {r["params"]["seed"]: r["metrics"][metric] for r in result.records if metric in r["metrics"]}
    return list(found.values())


def _time_to_accuracy(problems: list[Problem], stores: Stores, asked: Asked) -> list[Reading]:
    """The time of the fastest of `over` that is near their best, over that of the fastest setting of `of` within a
    point of it. If none is, that is 0. The validation vertices choose, for both.
    """
    readings, measure = [], measure_of(asked)
    for problem in over_seeds(problems):
        scored = [result for result in problem.results if result.timed and _scores(result, "valid_micro_f1")]
        valid = {id(result): fmean(_scores(result, "valid_micro_f1")) for result in scored}
        own = [result for result in scored if result.matches(asked["of"])]
        others = [result for result in scored if result.matches(asked["over"]) and problem.beats_trivial(result)]
        best = max((valid[id(result)] for result in others), default=0)
        if own and (rival := fastest((r for r in others if valid[id(r)] >= best - _NEAR_THE_BEST), measure)):
            reached = fastest((r for r in own if valid[id(r)] >= valid[id(rival)] - ONE_POINT), measure)
            ours = reached or max(own, key=lambda result: valid[id(result)])
            reach, mark = (fmean(_scores(result, "micro_f1")) for result in (ours, rival))
            basis = f"micro-F1 {reach:.3f} against {mark:.3f} by {rival.system} {rival.setting}"
            value = SpeedUp(ours, rival, measure).ratio if reached else Estimate(0, 0, 0, 2)
            readings.append(Reading(problem.label, value, basis, (ours, rival), True))
    return readings


def _accuracy_table(problems: list[Problem]) -> Table:
    table = Table(
        "embedding-accuracy",
        "Node embedding: accuracy",
        "Means over seeds, with the standard deviation below. F1 is for a classifier trained on a quarter of the "
        "labels. AUC is for edges that were removed before training. The trivial answers are the commonest "
        "classes and the degrees alone.",
        ["Dataset", "System", "Setting", "Seeds []", *(f"{title} []" for title in _SCORES.values()), "Run [s]"],
        grouped=True,
    )

    def field(scores: list[float]) -> Field:
        spread = f"± {stdev(scores):.3f}" if len(scores) > 1 else ""
        return Field(f"{fmean(scores):.3f}", fmean(scores), spread) if scores else Field("")

    for problem in problems:
        for result in problem.valid:
            scores = [_scores(result, metric) for metric in _SCORES]
            if seeds := max(map(len, scores)):
                system = Field.naming(result.system)
                table.add(problem.label, system, result.setting, seeds, *map(field, scores), run_time(result))
        if problem.valid and any(trivial := [_scores(problem.valid[0], f"trivial_{metric}") for metric in _SCORES]):
            table.add(problem.label, Field("trivial", tone="muted"), "", "", *map(field, trivial), "")
    return table


def _best_of_each_system(problem: Problem) -> list[Result]:
    """By the validation vertices, among the settings that had the most seeds."""
    scored = [result for result in problem.valid if _scores(result, "valid_micro_f1")]
    ranked = sorted(scored, key=lambda result: (len(result.records), fmean(_scores(result, "valid_micro_f1"))))
    best = {result.system: result for result in ranked}
    return [best[system] for system in dict.fromkeys(result.system for result in scored)]


def _shares_figure(problem: Problem, number: int, looks: Looks) -> Figure:
    figure = Figure(
        f"embedding-shares-{number}-{slug(problem.label)}",
        f"Node embedding: F1 by training share on {problem.label}",
        "Higher is better. Means over seeds, with a bar from the worst seed to the best. Each system is at its best "
        "setting on the validation vertices, among those with the most seeds.",
        ["system", "setting", "share", "micro_f1", "macro_f1"],
    )
    figure.canvas.clear()
    panels = figure.canvas.subplots(1, 2, sharey=True)
    for result in _best_of_each_system(problem):
        scores, look = np.array([record["details"]["f1"] for record in result.records]), looks.of(result.system)
        means = scores.mean(axis=0)
        for column, axes in enumerate(panels, 1):
            axes.plot(means[:, 0], means[:, column], label=result.system if column == 1 else None, linewidth=1, **look)
            axes.vlines(means[:, 0], scores.min(axis=0)[:, column], scores.max(axis=0)[:, column], color=look["color"])
        figure.rows += [[result.system, result.setting, *row] for row in means.tolist()]
    for axes, title in zip(panels, ("Micro-F1", "Macro-F1"), strict=True):
        axes.set(xlabel="Labels trained on", ylabel=title)
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(axis="y", linewidth=0.6)
    figure.legend(4)
    return figure


def _layout_figure(problem: Problem, result: Result, number: int) -> Figure:
    *coordinates, classes = result.records[0]["details"]["layout"]
    figure = Figure(
        f"embedding-layout-{number}-{slug(problem.label)}",
        f"{problem.dataset} in {len(coordinates)} dimensions, by {result.system}",
        f"{len(classes):,} vertices, coloured by their classes, which training never saw. The axes have no unit. "
        f"Setting: {result.setting}.",
        [*"xyz"[: len(coordinates)], "class"],
        height=4.2,
        rows=[list(row) for row in zip(*coordinates, classes, strict=True)],
    )
    figure.canvas.clear()
    figure.canvas.set_layout_engine("none")
    solid = len(coordinates) == 3
    axes: Any = figure.canvas.add_axes((0.02, 0.02, 0.96, 0.96), projection="3d" if solid else None)
    points, colours = np.array(coordinates), colormaps["tab10" if max(classes) < 10 else "tab20"]
    for label in np.unique(classes):
        axes.plot(*points[:, classes == label], "o", color=colours(label % colours.N), ms=2.2, mew=0, clip_on=False)
    axes.set(aspect="equal", xticks=[], yticks=[])
    if solid:
        axes.set_zticks([])
        for axis in axes.xaxis, axes.yaxis, axes.zaxis:
            axis.pane.set(fill=False, edgecolor=MUTED)
    else:
        axes.set_frame_on(False)
    return figure


def _exchanges(problems: list[Problem]) -> Iterator[tuple[Problem, list[Result]]]:
    """Runs on several ranks that differ only in how they communicate."""
    for problem in problems:
        groups = defaultdict(list)
        for result in problem.valid:
            if result.spec.ranks > 1:
                rest = {key: value for key, value in result.spec.options.items() if key not in _EXCHANGE}
                training = repr(rest) if problem.workload.name == "embedding" else ""
                groups[result.spec.ranks, result.spec.threads, training].append(result)
        yield from ((problem, results) for results in groups.values() if len(results) > 1)


def _way(result: Result) -> str:
    options = result.spec.options
    if "strategy" not in options:
        return result.method
    budget = f" {options['budget']:g}" * (options["strategy"] == "adaptive")
    return f"{options['strategy']}{budget}" + ", overlap" * options["overlap"]


def _exchange_table(problems: list[Problem]) -> Table:
    workload = problems[0].workload
    table = Table(
        f"{workload.name}-exchanges",
        f"{workload.title}: ways of communicating",
        "Exact counts for one run, over all ranks. The cache is the room for other ranks' rows. A number after "
        "adaptive is its budget.",
        ["Problem", "Way", "Sent [bytes]", "Cache [bytes]", "Run [s]"],
        grouped=True,
    )
    for problem, results in _exchanges(problems):
        for result in results:
            sizes = (result.counter(name) for name in ("bytes_sent", "cache_bytes"))
            table.add(
                f"{problem.label}, {_shape(result)}",
                Field(_way(result), system=result.system),
                *(Field.of(size, units.size) if size else Field("not counted", tone="muted") for size in sizes),
                run_time(result),
            )
    return table


def _shape(result: Result) -> str:
    batch = result.spec.options.get("batch")
    return f"{result.spec.ranks} ranks" + (
        "" if batch is None else f", batches of {batch:,}" if batch else ", full batch"
    )


def _budget_figure(problem: Problem, results: list[Result], number: int, looks: Looks) -> Figure:
    figure = Figure(
        f"embedding-budget-{number}-{slug(problem.label)}",
        f"Node embedding: memory against bytes on {problem.label}, {_shape(results[0])}",
        "Down and to the left is better. A larger budget takes adaptive from pull towards push: it caches more rows "
        "of other ranks, and they travel less often. These are counts, so they hold on any machine.",
        ["way", "cache_bytes", "bytes_sent"],
    )
    ways = defaultdict(list)
    for result in results:
        ways[result.counter("cache_bytes"), result.counter("bytes_sent")].append(_way(result))
    figure.rows = [[way, *point] for point in sorted(ways) for way in ways[point]]
    points, axes = np.array(sorted(ways)) / 2**20, figure.axes
    axes.plot(*points.T, linewidth=1, **looks.of(results[0].system))
    for point, counts in zip(points, sorted(ways), strict=True):
        axes.annotate("\n".join(ways[counts]), point, (4, 4), textcoords="offset points", color=MUTED, fontsize=8.5)
    axes.set(xlabel="Cache, over all ranks (MiB)", ylabel="Sent (MiB)")
    axes.set(xlim=(0, 1.15 * points[:, 0].max()), ylim=(0, 1.15 * points[:, 1].max()))
    axes.grid(linewidth=0.6)
    return figure


def exhibits(problems: list[Problem], looks: Looks, suite: Suite) -> list[Figure | Table]:
    problems = over_seeds(problems)
    shown: list[Figure | Table] = [_accuracy_table(problems)] if problems[0].workload.name == "embedding" else []
    shown.append(_exchange_table(problems))
    for problem in problems:
        best = _best_of_each_system(problem)
        if drawn := [result for result in best if "layout" in result.records[0]["details"]]:
            shown += [_layout_figure(problem, result, len(shown) + more) for more, result in enumerate(drawn)]
        elif best:
            shown.append(_shares_figure(problem, len(shown), looks))
    for problem, results in _exchanges(problems):
        if len({result.spec.options.get("budget") for result in results}) > 1:
            shown.append(_budget_figure(problem, results, len(shown), looks))
    return shown


FAMILY = Family(
    ("embedding", "spmm"),
    exhibits,
    {"time-to-accuracy": Measure("Time to a rival's accuracy", _time_to_accuracy)},
    place=4,
)
