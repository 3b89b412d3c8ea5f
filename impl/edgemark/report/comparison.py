"""Systems side by side: each workload's figures and table."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from matplotlib.lines import Line2D

from edgemark.harness.record import timing
from edgemark.harness.results import Problem, Result, SpeedUp
from edgemark.harness.statistics import Estimate
from edgemark.report import units
from edgemark.report.figures import INK, RULE, Figure, Looks, log_ticks, shortened
from edgemark.report.tables import Field, Table

_TONES = {"faster": "good", "slower": "bad"}
_ROW_INCHES, _MOST_ROWS = 0.135, 72


def estimated(estimate: Estimate, write: Callable[[float], str], mark: str = "", tone: str = "") -> Field:
    timed = bool(estimate.launches) or estimate.high > estimate.low
    spread = units.spread(estimate, write) if estimate.samples > 1 else "one launch" if timed else ""
    return Field(write(estimate.median) + mark, estimate.median, spread, tone)


def run_time(result: Result) -> Field:
    return estimated(result.run, units.seconds) if result.timed else Field("too few cores", tone="muted")


def ratio(speed_up: SpeedUp, detail: str = "") -> Field:
    field = estimated(speed_up.ratio, units.times, "†" * (not speed_up.one_sitting), _TONES.get(speed_up.verdict, ""))
    return replace(field, detail=detail) if detail else field


def ratios(speed_up: SpeedUp) -> tuple[Field, Field]:
    """Of the same two results, under `run` and `first`."""
    return ratio(speed_up.under("run")), ratio(speed_up.under("first"))


def comparison_table(problems: list[Problem]) -> Table:
    workload = problems[0].workload
    table = Table(
        f"{workload.name}-comparison",
        f"{workload.title}: every system at its fastest setting",
        "Medians over launches, with the interval or range below. A setting is ranks × threads, then any option that "
        "is not at its default; where another is faster to the first answer, it is named there. † marks a ratio of "
        "times from different sittings. A self-reported time has the wall time of the whole program beside it.",
        [
            "Dataset",
            "System",
            "Setting",
            "Run [s]",
            "Over the fastest [ratio]",
            "First [s]",
            "Over the best first [ratio]",
            "Edges/s []",
            "Peak memory [bytes]",
            "Spread",
        ],
        grouped=True,
    )
    for problem in problems:
        results = problem.best_of_each_system()
        firsts = {result.system: result for result in problem.best_of_each_system("first")}
        for result in results:
            first = firsts[result.system]
            time = estimated(first.first, units.seconds)
            table.add(
                problem.label,
                Field.naming(result.system),
                _setting(result),
                estimated(result.run, units.seconds),
                _behind(SpeedUp(results[0], result)),
                time if first is result else replace(time, detail=first.setting),
                _behind(SpeedUp(next(iter(firsts.values())), first, "first")),
                estimated(result.rate, units.count),
                Field.of(result.peak_bytes, units.size),
                _spread(result),
            )
        for result in (result for result in problem.results if result.unvalidated):
            run, peak = (
                estimated(result.run, units.seconds, tone="muted"),
                Field.of(result.peak_bytes, units.size),
            )
            system, verdict = Field.naming(result.system), Field("unvalidated", tone="muted")
            table.add(problem.label, system, _setting(result), run, verdict, "", "", "", peak, _spread(result))
    return table


def _behind(speed_up: SpeedUp) -> Field:
    return Field(units.times(speed_up.ratio.median) + "†" * (not speed_up.one_sitting), speed_up.ratio.median)


def _setting(result: Result) -> Field:
    wall = f"wall {units.seconds(timing(result.records, 'wall').median)}" if result.self_timed else ""
    return Field(result.setting, detail="; ".join(filter(None, [wall, result.vouched and "its own verifier's word"])))


def _spread(result: Result) -> Field:
    text = f"{result.run.kind} of {result.run.samples} launches" if result.run.samples > 1 else "one launch"
    return Field(f"noisy: {result.noise}", detail=text, tone="warning") if result.noise else Field(text, tone="muted")


def time_figure(problems: list[Problem], looks: Looks) -> Figure:
    workload = problems[0].workload
    figure = Figure(
        f"{workload.name}-time",
        f"{workload.title}: time",
        "Further left is faster. A filled mark is the median run, with its interval as a bar. The hollow mark is "
        "the time to the first answer, which includes preparing the system's own structure.",
        ["dataset", "system", "setting", "run_s", "run_low_s", "run_high_s", "first_s"],
    )
    for problem, result, y in dot_plot(figure, problems, looks):
        look, run = looks.of(result.system), result.run
        first = min(r.first.median for r in problem.timed if r.system == result.system)
        _mark(figure, run, y, look)
        figure.axes.plot([run.median, first], [y, y], color=look["color"], linewidth=0.6, alpha=0.45)
        figure.axes.plot(first, y, markerfacecolor="none", markeredgewidth=0.9, **look)
        figure.rows.append([problem.label, result.system, result.setting, run.median, run.low, run.high, first])
    figure.axes.set_xlabel("Time (log scale)")
    log_ticks(figure.axes.xaxis, units.seconds)
    return figure


def rate_figure(problems: list[Problem], looks: Looks) -> Figure:
    workload = problems[0].workload
    figure = Figure(
        f"{workload.name}-rate",
        f"{workload.title}: edges per second",
        "Further right is faster, and rates compare across datasets. They count the problem's edges: each once for "
        "every iteration, or those that a search reaches, however few a system really reads.",
        ["dataset", "system", "setting", "edges_per_s", "low", "high"],
    )
    for problem, result, y in dot_plot(figure, problems, looks):
        rate = result.rate
        if rate.median:
            _mark(figure, rate, y, looks.of(result.system))
        figure.rows.append([problem.label, result.system, result.setting, rate.median, rate.low, rate.high])
    figure.axes.set_xlabel("Edges per second (log scale)")
    log_ticks(figure.axes.xaxis, units.count)
    return figure


def dot_plot(
    figure: Figure,
    problems: list[Problem],
    looks: Looks,
    label: Callable[[Problem], str] = lambda p: p.label,
    legend: bool = True,
) -> list[tuple[Problem, Result, float]]:
    """Draw a band for each problem, and return the height at which each of its systems goes."""
    order, rows, bands = list(looks), 0, {}
    for place, problem in sorted(enumerate(problems), key=lambda pair: -pair[1].best_of_each_system()[0].run.median):
        if rows < _MOST_ROWS:
            bands[place] = sorted(problem.best_of_each_system(), key=lambda result: order.index(result.system))
            rows += max(len(bands[place]), 2) + 1
    if len(bands) < len(problems):
        figure.caption += f" These are the {len(bands)} longest of {len(problems)} problems; the table has all."
    figure.canvas.set_figheight(0.85 + _ROW_INCHES * rows)
    axes, places, middles, top = figure.axes, [], [], 0
    for place, band in sorted(bands.items()):
        height = max(len(band), 2) + 1
        middles.append(top + height / 2)
        places += [(problems[place], result, middles[-1] + i - (len(band) - 1) / 2) for i, result in enumerate(band)]
        axes.axhline(top, color=RULE, linewidth=0.8)
        top += height
    axes.set(xscale="log", ylim=(top, 0))
    axes.set_yticks(middles, [shortened(label(problems[place])) for place in sorted(bands)])
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", linewidth=0.6)
    shown = [name for name in order if any(result.system == name for _, result, _ in places)]
    handles = [Line2D([], [], linestyle="", **looks.of(name)) for name in shown]
    if legend:
        figure.legend(5 if len(shown) <= 5 else 4, handles=handles, labels=list(map(shortened, shown)))
    return places


def _mark(figure: Figure, estimate: Estimate, y: float, look: dict[str, Any]) -> None:
    figure.axes.plot([estimate.low, estimate.high], [y, y], color=look["color"], linewidth=2.2, solid_capstyle="butt")
    figure.axes.plot(estimate.median, y, **look)
