"""Systems side by side: each workload's figures and table."""

from dataclasses import replace
from math import nan
from typing import Any

from matplotlib.lines import Line2D

from edgemark.analysis.results import Problem, Result, grouped, timing
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.statistics import Estimate
from edgemark.common import units
from edgemark.report.render.figures import INK, LABEL_WIDTH, MUTED, RULE, Figure, log_ticks
from edgemark.report.render.lettering import fitted
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, ratio

_ROW_INCHES, _MOST_ROWS = 0.1, 72


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    timed = [problem for problem in problems if problem.timed]
    figures = [_time_figure(timed, looks)] if timed else []
    if any(result.rate.median for problem in timed for result in problem.timed):
        figures.append(_rate_figure(timed, looks))
    return [*figures, _table(problems)]


def _table(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "comparison", "every system at its fastest setting"),
        "Where another setting is faster to the first answer, it is named there.",
        "Dataset | System | Setting | Run [s] | Over the fastest [ratio] | First [s] | Over the best first [ratio] | "
        f"{problems[0].workload.unit.capitalize()}/s [] | Peak memory [bytes] | Spread",
    )
    for problem in problems:
        results, firsts = problem.best_of_each_system(), problem.best_of_each_system("first")
        for result in results + [result for result in problem.results if result.unvalidated]:
            run = Field.of(result.run, units.seconds)
            times: list[Field | str] = [replace(run, tone="muted"), Field.muted("unvalidated"), "", "", ""]
            if result.valid:
                first = next(first for first in firsts if first.system == result.system)
                answer = Field.of(first.first, units.seconds, "" if first is result else first.setting)
                behind = ratio(SpeedUp(results[0], result)), ratio(SpeedUp(firsts[0], first, "first"))
                by_run, by_first = (replace(found, detail="", tone="") for found in behind)
                times = [run, by_run, answer, by_first, Field.of(result.rate, units.count)]
            peak = Field.of(result.peak_bytes, units.size)
            table.add(problem.label, Field.naming(result), _setting(result), *times, peak, _spread(result))
    return table


def _setting(result: Result) -> Field:
    notes = [f"wall {units.seconds(timing(result.records, 'wall').median)}"] if result.self_timed else []
    notes += ["its own verifier's word"] if result.records[0].get("vouched") else []
    return Field(result.setting, detail="; ".join(notes))


def _spread(result: Result) -> Field:
    text = f"{result.run.kind} of {result.run.samples} launches" if result.run.samples > 1 else "one launch"
    return Field(f"noisy: {result.noise}", detail=text, tone="warning") if result.noise else Field.muted(text)


def _time_figure(problems: list[Problem], looks: Looks) -> Figure:
    figure = Figure(
        *about(problems[0], "time", "time"),
        "A filled mark is each further answer, with its spread as a bar, and a hollow mark the first.",
        ["dataset", "system", "setting", "run_s", "run_low_s", "run_high_s", "first_s"],
    )
    heights = dot_plot(figure, problems, looks, "Time (log scale)", hollow="first")
    firsts = {own: min(r.first.median for r in own.problem.timed if r.system == own.system) for own in heights}
    for system, own in grouped(heights, lambda result: result.system).items():
        look, ys = looks.of(system, linestyle=""), [heights[result] for result in own]
        _marks(figure, [result.run for result in own], ys, look)
        _strokes(figure, [(r.run.median, firsts[r]) for r in own], ys, color=look["color"], linewidth=0.6, alpha=0.45)
        figure.axes.plot([firsts[result] for result in own], ys, markerfacecolor="none", **look)
    for r, first in firsts.items():
        figure.rows.append([r.problem.name, r.system, r.setting, r.run.median, r.run.low, r.run.high, first])
    log_ticks(figure.axes.xaxis, units.seconds)
    return figure


def _rate_figure(problems: list[Problem], looks: Looks) -> Figure:
    unit = problems[0].workload.unit
    figure = Figure(
        *about(problems[0], "rate", f"{unit} per second"),
        "Further right is faster.",
        ["dataset", "system", "setting", f"{unit}_per_s", "low", "high"],
    )
    heights = dot_plot(figure, problems, looks, f"{unit.capitalize()} per second")
    for system, own in grouped((r for r in heights if r.rate.median), lambda result: result.system).items():
        _marks(figure, [r.rate for r in own], [heights[r] for r in own], looks.of(system, linestyle=""))
    figure.rows = [[r.problem.name, r.system, r.setting, r.rate.median, r.rate.low, r.rate.high] for r in heights]
    log_ticks(figure.axes.xaxis, units.count)
    return figure


def dot_plot(
    figure: Figure, problems: list[Problem], looks: Looks, axis: str, by_workload: bool = False, hollow: str = ""
) -> dict[Result, float]:
    """Draw a band for each problem, and return the height of each system in it. Bands `by_workload` get no legend.

    `hollow` is what the legend says of a hollow mark.
    """
    order, rows, bands = list(looks), 0, {}
    for problem in sorted(problems, key=lambda problem: -problem.best_of_each_system()[0].run.median):
        if rows < _MOST_ROWS:
            bands[problem] = sorted(problem.best_of_each_system(), key=lambda result: order.index(result.system))
            rows += max(len(bands[problem]), 2) + 1
    if len(bands) < len(problems):
        figure.caption += f" These are the {len(bands)} longest of {len(problems)} problems; the table has all."
    figure.canvas.set_figheight(0.65 + _ROW_INCHES * rows)
    axes, drawn, heights, middles, top = figure.axes, [p for p in problems if p in bands], dict[Result, float](), [], 0
    for band in (bands[problem] for problem in drawn):
        height = max(len(band), 2) + 1
        middles.append(top + height / 2)
        heights |= {result: middles[-1] + i - (len(band) - 1) / 2 for i, result in enumerate(band)}
        axes.axhline(top, color=RULE, linewidth=0.8)
        top += height
    figure.label(axis, grid="x", xscale="log", ylim=(top, 0))
    labels = (problem.workload.title if by_workload else problem.label for problem in drawn)
    axes.set_yticks(middles, fitted(labels, LABEL_WIDTH))
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    axes.spines["left"].set_visible(False)
    if not by_workload:
        shown = sorted({result.system for result in heights}, key=order.index)
        handles = [Line2D([], [], **looks.of(name, linestyle="")) for name in shown]
        names = list(map(looks.study.label_of, shown))
        if hollow:
            handles.append(Line2D([], [], linestyle="", marker="o", color=MUTED, markerfacecolor="none"))
            names.append(f"hollow: {hollow}")
        figure.legend(handles, names, sample=1)
    return heights


def _marks(figure: Figure, estimates: list[Estimate], ys: list[float], look: dict[str, Any]) -> None:
    ends = [(estimate.low, estimate.high) for estimate in estimates]
    _strokes(figure, ends, ys, color=look["color"], linewidth=1.8, solid_capstyle="butt")
    figure.axes.plot([estimate.median for estimate in estimates], ys, **look)


def _strokes(figure: Figure, ends: list[tuple[float, float]], ys: list[float], **look: Any) -> None:
    """Level ones, as one line with gaps, which is quicker to draw than many."""
    figure.axes.plot([x for pair in ends for x in (*pair, nan)], [y for y in ys for _ in range(3)], **look)
