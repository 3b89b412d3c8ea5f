"""Inexact workloads: quality against time, at every setting."""

from edgemark.common.files import slug
from edgemark.harness.results import Problem, Result
from edgemark.report import units
from edgemark.report.comparison import estimated, run_time
from edgemark.report.figures import MUTED, Figure, Looks, log_ticks
from edgemark.report.tables import Field, Table


def _timed(problem: Problem) -> list[Result]:
    return sorted((result for result in problem.results if result.timed), key=lambda result: result.run.median)


def quality_figures(problems: list[Problem], looks: Looks) -> list[Figure]:
    compared = (problem for problem in problems if len(_timed(problem)) > 1)
    return [_figure(problem, number, looks) for number, problem in enumerate(compared, 1)]


def _figure(problem: Problem, number: int, looks: Looks) -> Figure:
    workload, results, quality = problem.workload, _timed(problem), problem.quality
    assert quality
    sign = 1 if quality.higher_is_better else -1
    figure = Figure(
        f"{workload.name}-quality-{number}-{slug(problem.label)}",
        f"{workload.title}: {quality.title} against time on {problem.label}",
        f"{'Up' if sign > 0 else 'Down'} and to the left is better. Each mark is one setting, with its interval as a "
        "bar, and a line joins the settings that no other of the same system beats. Times are ranked only on the "
        f"good side of the dashed line: {quality.rule}."
        + ("" if problem.trivial is None else f" A trivial answer has {units.digits(problem.trivial)}."),
        ["system", "setting", quality.metric, "run_s", "run_low_s", "run_high_s"],
    )
    axes = figure.axes
    axes.axhline(problem.bar, color=MUTED, linewidth=0.9, linestyle="--")
    for system in looks:
        own, look = [result for result in results if result.system == system], looks.of(system)
        if not own:
            continue
        qualities, runs = list(map(problem.quality_of, own)), [result.run for result in own]
        best = [i for i, value in enumerate(qualities) if all(sign * value > sign * faster for faster in qualities[:i])]
        axes.plot([runs[i].median for i in best], [qualities[i] for i in best], color=look["color"], linewidth=1)
        axes.hlines(
            qualities, [run.low for run in runs], [run.high for run in runs], color=look["color"], linewidth=2.2
        )
        axes.plot([run.median for run in runs], qualities, linestyle="", label=system, **look)
        figure.rows += [[system, r.setting, problem.quality_of(r), r.run.median, r.run.low, r.run.high] for r in own]
    axes.set(xscale="log", xlabel="Time for one run (log scale)", ylabel=quality.title[0].upper() + quality.title[1:])
    log_ticks(axes.xaxis, units.seconds)
    axes.grid(linewidth=0.6)
    figure.legend(4)
    return figure


def quality_table(problems: list[Problem]) -> Table:
    workload = problems[0].workload
    qualities = [problem.quality for problem in problems if problem.quality]
    titles, rules = (" or ".join(dict.fromkeys(getattr(q, key) for q in qualities)) for key in ("title", "rule"))
    table = Table(
        f"{workload.name}-quality",
        f"{workload.title}: {titles} at every setting",
        f"Red falls short of the bar ({rules}), or does not beat a trivial answer. Such a setting is not ranked.",
        ["Dataset", "System", "Setting", f"{titles[0].upper()}{titles[1:]} []", "Trivial []", "Run [s]", "First [s]"],
        grouped=True,
    )
    for problem in problems:
        for result in problem.valid:
            reached = problem.quality_of(result)
            table.add(
                problem.label,
                Field.naming(result.system),
                result.setting,
                Field(units.digits(reached, 4), reached, tone="" if problem.is_good_enough(result) else "bad"),
                ""
                if problem.trivial is None
                else Field(units.digits(problem.trivial, 4), problem.trivial, tone="muted"),
                run_time(result),
                estimated(result.first, units.seconds) if result.timed else "",
            )
    return table
