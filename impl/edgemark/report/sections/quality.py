"""Inexact workloads: quality against time, at every setting."""

from dataclasses import replace
from functools import partial

from edgemark.analysis.results import Problem, Result, results_of
from edgemark.common import units
from edgemark.report.render.figures import GUIDE, MOST_DRAWN, Figure, Looks, log_ticks
from edgemark.report.render.tables import Field, Table, about, run_time, who


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    inexact = [problem for problem in problems if problem.quality]
    compared = [problem for problem in inexact if len(_timed(problem)) > 1][:MOST_DRAWN]
    return [*(_figure(p, number, looks) for number, p in enumerate(compared, 1)), _table(inexact)] if inexact else []


def _timed(problem: Problem) -> list[Result]:
    return sorted((result for result in problem.results if result.timed), key=lambda result: result.run.median)


def _figure(problem: Problem, number: int, looks: Looks) -> Figure:
    results, quality = _timed(problem), problem.quality
    assert quality
    sign = 1 if quality.higher_is_better else -1
    figure = Figure(
        *about(problem, "quality", f"{quality.title} against time", number),
        f"{'Up' if sign > 0 else 'Down'} and to the left is better. Each mark is one setting, with its interval as a "
        "bar, and a line joins the settings that no other of the same system beats. Times are ranked only on the "
        f"good side of the dashed line: {quality.rule}."
        + ("" if problem.trivial is None else f" A trivial answer has {units.digits(problem.trivial)}."),
        ["system", "setting", quality.metric, "run_s", "run_low_s", "run_high_s"],
    )
    axes = figure.axes
    axes.axhline(quality.bar, **GUIDE)
    for system in looks:
        if own := [result for result in results if result.system == system]:
            values, runs, look = [result.quality for result in own], [result.run for result in own], looks.of(system)
            best = [i for i, value in enumerate(values) if all(sign * value > sign * faster for faster in values[:i])]
            axes.plot([runs[i].median for i in best], [values[i] for i in best], color=look["color"], linewidth=1)
            axes.hlines(values, [run.low for run in runs], [run.high for run in runs], color=look["color"], lw=2.2)
            axes.plot([run.median for run in runs], values, linestyle="", label=system, **look)
            figure.rows += [[system, r.setting, r.quality, r.run.median, r.run.low, r.run.high] for r in own]
    figure.label("Time for one run (log scale)", quality.title[:1].upper() + quality.title[1:], xscale="log")
    log_ticks(axes.xaxis, units.seconds)
    figure.legend(4)
    return figure


def _table(problems: list[Problem]) -> Table:
    qualities = [problem.quality for problem in problems]
    titles, rules = (" or ".join(dict.fromkeys(getattr(q, key) for q in qualities)) for key in ("title", "rule"))
    heading = titles[:1].upper() + titles[1:].replace(" | ", "|")
    table = Table(
        *about(problems[0], "quality", f"{titles} at every setting"),
        f"Red falls short of the bar ({rules}), or does not beat a trivial answer. Such a setting is not ranked. "
        f"At most {MOST_DRAWN} problems have a figure.",
        f"Dataset | System | Setting | {heading} [] | Trivial [] | Run [s] | First [s]",
    )
    for result in (result for result in results_of(problems) if result.valid):
        problem, first = result.problem, Field.of(result.figure("first"), units.seconds)
        reached, trivial = (Field.of(x, partial(units.digits, count=4)) for x in (result.quality, problem.trivial))
        scores = replace(reached, tone="" if problem.is_good_enough(result) else "bad"), replace(trivial, tone="muted")
        table.add(problem.label, *who(result), *scores, run_time(result), first)
    return table
