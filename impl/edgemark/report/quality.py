"""Inexact workloads: quality against time, at every setting."""

from edgemark.common.files import slug
from edgemark.report import units
from edgemark.report.comparison import estimated
from edgemark.report.figures import MUTED, Figure, Looks, log_ticks
from edgemark.report.results import Problem, Result
from edgemark.report.tables import Field, Table


def _timed(problem: Problem) -> list[Result]:
    return sorted((result for result in problem.results if result.timed), key=lambda result: result.run.median)


def quality_figures(problems: list[Problem], looks: Looks) -> list[Figure]:
    return [_figure(problem, number, looks) for number, problem in enumerate(filter(_timed, problems), 1)]


def _figure(problem: Problem, number: int, looks: Looks) -> Figure:
    workload, results = problem.workload, _timed(problem)
    stated = results[0].cell.params[workload.quality]
    figure = Figure(
        f"{workload.name}-quality-{number}-{slug(problem.label)}",
        f"{workload.title}: {workload.quality} against time on {problem.label}",
        "Up and to the left is better. Each mark is one setting, with its interval as a bar, and a line joins the "
        f"settings that no other of the same system beats. Times are compared above the level line, {stated:g}.",
        ["system", "setting", workload.quality, "run_s", "run_low_s", "run_high_s"],
    )
    axes = figure.axes
    axes.axhline(stated, color=MUTED, linewidth=0.9, linestyle="--")
    for system in looks:
        own, look = [result for result in results if result.system == system], looks.of(system)
        if not own:
            continue
        qualities, runs = [result.quality for result in own], [result.run for result in own]
        best = [i for i, quality in enumerate(qualities) if quality > max(qualities[:i], default=-1)]
        axes.plot([runs[i].median for i in best], [qualities[i] for i in best], color=look["color"], linewidth=1)
        axes.hlines(
            qualities, [run.low for run in runs], [run.high for run in runs], color=look["color"], linewidth=2.2
        )
        axes.plot([run.median for run in runs], qualities, linestyle="", label=system, **look)
        figure.rows += [[system, r.setting, r.quality, r.run.median, r.run.low, r.run.high] for r in own]
    axes.set(xscale="log", xlabel="Time for one run (log scale)", ylabel=f"{workload.quality.capitalize()} (share)")
    log_ticks(axes.xaxis, units.seconds)
    axes.grid(linewidth=0.6)
    figure.legend(4)
    return figure


def quality_table(problems: list[Problem]) -> Table:
    workload = problems[0].workload
    table = Table(
        f"{workload.name}-quality",
        f"{workload.title}: {workload.quality} at every setting",
        f"Red is below the {workload.quality} that the problem states. Such a setting is in no ranking on this page.",
        ["Dataset", "System", "Setting", f"{workload.quality.capitalize()} []", "Run [s]"],
        grouped=True,
    )
    for problem in problems:
        for result in (result for result in problem.results if result.valid):
            table.add(
                problem.label,
                Field(result.system, system=result.system),
                result.setting,
                Field(f"{result.quality:.3f}", result.quality, tone="" if result.good_enough else "bad"),
                estimated(result.run, units.seconds) if result.timed else Field("too few cores", tone="muted"),
            )
    return table
