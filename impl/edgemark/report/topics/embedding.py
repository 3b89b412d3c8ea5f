"""Embeddings: accuracy over seeds, layouts, and what each way of communicating costs."""

from collections.abc import Iterable
from statistics import fmean, stdev
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.ticker import PercentFormatter

from edgemark.analysis.results import Problem, Result, grouped, results_of, without
from edgemark.analysis.topics.embedding import most_accurate, over_seeds, scores
from edgemark.common import units
from edgemark.report.render.figures import MUTED, Figure
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, run_time, who

_SCORES = "micro_f1", "macro_f1", "auc"


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    problems = over_seeds(problems)
    # Runs that differ only in how they communicate.
    alike = grouped(results_of(problems), lambda r: without(r.options, "strategy", "budget", "overlap")).values()
    exchanges = [results for same in alike for results in _on_same_ranks(same)]
    shown: list[Figure | Table] = [_accuracy_table(problems), _exchange_table(problems, exchanges)]
    for problem in problems:
        best = most_accurate(problem)
        if drawn := [result for result in best if "layout" in result.records[0]["details"]]:
            shown += [_layout_figure(result, number) for number, result in enumerate(drawn, len(shown))]
        elif best:
            shown.append(_shares_figure(problem, len(shown), looks))
    budgeted = (results for results in exchanges if len({result.options.get("budget") for result in results}) > 1)
    return shown + [_budget_figure(results, number, looks) for number, results in enumerate(budgeted, len(shown))]


def product_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    return [_exchange_table(problems, _on_same_ranks(results_of(over_seeds(problems))))]


def _accuracy_table(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "accuracy", "accuracy"),
        "Means over seeds, with the standard deviation below. F1 is for a classifier trained on a quarter of the "
        "labels. AUC is for edges that were removed before training. The trivial answers are the commonest "
        "classes and the degrees alone.",
        "Dataset | System | Setting | Seeds [] | Micro-F1 [] | Macro-F1 [] | Link AUC [] | Run [s]",
    )

    def field(values: list[float]) -> Field:
        spread = f"± {stdev(values):.3f}" if len(values) > 1 else ""
        return Field.of(fmean(values) if values else None, "{:.3f}".format, spread)

    for problem in problems:
        for result in problem.valid:
            if any(found := [scores(result, metric) for metric in _SCORES]):
                table.add(problem.label, *who(result), max(map(len, found)), *map(field, found), run_time(result))
        if problem.valid and any(trivial := [scores(problem.valid[0], f"trivial_{metric}") for metric in _SCORES]):
            table.add(problem.label, Field.muted("trivial"), "", "", *map(field, trivial), "")
    return table


def _shares_figure(problem: Problem, number: int, looks: Looks) -> Figure:
    figure = Figure(
        *about(problem, "shares", "F1 by training share", number),
        "Higher is better. Means over seeds, with a bar from the worst seed to the best. Each system is at its best "
        "setting on the validation vertices, among those with the most seeds.",
        ["system", "setting", "share", "micro_f1", "macro_f1"],
    )
    figure.canvas.set_layout_engine("constrained")
    panels = figure.canvas.subplots(1, 2, sharey=True)
    for result in most_accurate(problem):
        f1, look = np.array([record["details"]["f1"] for record in result.records]), looks.of(result.system)
        means = f1.mean(axis=0)
        for column, axes in enumerate(panels, 1):
            axes.plot(means[:, 0], means[:, column], label=result.label if column == 1 else None, **look)
            axes.vlines(means[:, 0], f1.min(axis=0)[:, column], f1.max(axis=0)[:, column], color=look["color"])
        figure.rows += [[result.system, result.setting, *row] for row in means.tolist()]
    for axes, title in zip(panels, ("Micro-F1", "Macro-F1"), strict=True):
        axes.set(xlabel="Labels trained on", ylabel=title)
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
        axes.grid(axis="y", linewidth=0.6)
    figure.legend()
    return figure


def _layout_figure(result: Result, number: int) -> Figure:
    *coordinates, classes = result.records[0]["details"]["layout"]
    figure = Figure(
        *about(result.problem, "layout", f"{len(coordinates)} dimensions by {result.label}", number),
        f"{len(classes):,} vertices, coloured by their classes, which training never saw. The axes have no unit. "
        f"Setting: {result.setting}.",
        [*"xyz"[: len(coordinates)], "class"],
        height=3,
        rows=[list(row) for row in zip(*coordinates, classes, strict=True)],
    )
    solid = len(coordinates) == 3
    axes: Any = figure.canvas.add_axes((0.02, 0.02, 0.96, 0.96), projection="3d" if solid else None)
    points, colours = np.array(coordinates), colormaps["tab10" if max(classes) < 10 else "tab20"]
    for label in np.unique(classes):
        axes.plot(*points[:, classes == label], "o", color=colours(label % colours.N), ms=1.7, mew=0, clip_on=False)
    axes.set(aspect="equal", xticks=[], yticks=[])
    if solid:
        axes.set_zticks([])
        for axis in axes.xaxis, axes.yaxis, axes.zaxis:
            axis.pane.set(fill=False, edgecolor=MUTED)
    else:
        axes.set_frame_on(False)
    return figure


def _on_same_ranks(results: Iterable[Result]) -> list[list[Result]]:
    groups = grouped((r for r in results if r.valid and r.ranks > 1), lambda r: (r.problem, r.ranks, r.threads))
    return [group for group in groups.values() if len(group) > 1]


def _way(result: Result) -> str:
    options = result.options
    if "strategy" not in options:
        return result.shown_method
    way = f"adaptive {options['budget']:g}" if options["strategy"] == "adaptive" else str(options["strategy"])
    return f"{way}, overlap" if options["overlap"] else way


def _exchange_table(problems: list[Problem], exchanges: list[list[Result]]) -> Table:
    table = Table(
        *about(problems[0], "exchanges", "ways of communicating"),
        "Exact counts for one run, over all ranks. The cache is the room for other ranks' rows. A number after "
        "adaptive is its budget.",
        "Problem | Way | Sent [bytes] | Cache [bytes] | Run [s]",
    )
    for result in (result for results in exchanges for result in results):
        counted = (result.counter(name) for name in ("bytes_sent", "cache_bytes"))
        sizes = (Field.of(size, units.size) if size else Field.muted("not measured") for size in counted)
        what = f"{result.problem.label}, {_shape(result)}", Field(_way(result), system=result.system)
        table.add(*what, *sizes, run_time(result))
    return table


def _shape(result: Result) -> str:
    where, batch = f"{result.ranks} ranks", result.options.get("batch")
    return where if batch is None else f"{where}, batches of {batch:,}" if batch else f"{where}, full batch"


def _budget_figure(results: list[Result], number: int, looks: Looks) -> Figure:
    figure = Figure(
        *about(results[0].problem, "budget", f"memory against bytes of {_shape(results[0])},", number),
        "Down and to the left is better. A larger budget takes adaptive from pull towards push: it caches more rows "
        "of other ranks, and they travel less often. These are counts, so they hold on any machine.",
        ["way", "cache_bytes", "bytes_sent"],
    )
    ways = grouped(results, lambda result: (result.counter("cache_bytes"), result.counter("bytes_sent")))
    figure.rows = [[_way(result), *point] for point in sorted(ways) for result in ways[point]]
    points, axes = np.array(sorted(ways)) / 2**20, figure.axes
    axes.plot(*points.T, linewidth=1, **looks.of(results[0].system))
    for point, counts in zip(points, sorted(ways), strict=True):
        names = "\n".join(map(_way, ways[counts]))
        axes.annotate(names, point, (4, 4), textcoords="offset points", color=MUTED)
    figure.label("Cache, over all ranks (MiB)", "Sent (MiB)")
    axes.set(xlim=(0, 1.15 * points[:, 0].max()), ylim=(0, 1.15 * points[:, 1].max()))
    return figure
