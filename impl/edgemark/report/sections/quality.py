"""Inexact workloads: quality against time, at every setting."""

from dataclasses import replace
from functools import partial

from edgemark.analysis.results import Problem, grouped, results_of
from edgemark.common import units
from edgemark.common.files import slug
from edgemark.records.result_set import QualityBar
from edgemark.report.render.charts import Charts, Line, Panel, Scale
from edgemark.report.render.figures import GUIDE
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, run_time, who


def exhibits(problems: list[Problem], looks: Looks) -> list[Charts | Table]:
    inexact, by_metric = [problem for problem in problems if problem.quality], dict[str, Charts]()
    for problem in (problem for problem in inexact if sum(result.timed for result in problem.results) > 1):
        quality = problem.quality
        assert quality
        subject = f"quality-{slug(quality.metric)}" if by_metric else "quality"
        by_metric.setdefault(quality.metric, _charts(subject, quality)).panels.append(_panel(problem, quality, looks))
    return [*by_metric.values(), _table(inexact)] if inexact else []


def _charts(subject: str, quality: QualityBar) -> Charts:
    return Charts(
        subject,
        f"{quality.title} against time",
        f"{'Up' if quality.higher_is_better else 'Down'} and to the left is better. Each mark is one setting, and a "
        "line joins those that no other of the same system beats. Times are ranked only on the good side of the "
        f"dashed line: {quality.rule}.",
        ["system", "setting", quality.metric, "run_s", "run_low_s", "run_high_s"],
        "Time for one run",
        quality.title[:1].upper() + quality.title[1:],
    )


def _panel(problem: Problem, quality: QualityBar, looks: Looks) -> Panel:
    scales = Scale(units.seconds, log=True), Scale(units.brief, tight=True)
    panel = Panel(problem, *scales, [Line("", GUIDE, [], [quality.bar])])
    panel.remark = "" if problem.trivial is None else f"A trivial answer has {units.digits(problem.trivial)}."
    by_system = grouped((result for result in problem.results if result.timed), lambda result: result.system)
    for system in filter(by_system.get, looks):
        own, best = sorted(by_system[system], key=lambda result: result.run.median), problem.frontier(system)
        joined = [result.run.median for result in best], [result.quality for result in best]
        marks = [result.run for result in own], [result.quality for result in own]
        panel.lines.append(Line("", looks.of(system, marker=""), *joined))
        panel.lines.append(Line(own[0].label, looks.of(system, linestyle=""), *marks))
        panel.rows += [[system, r.setting, r.quality, r.run.median, r.run.low, r.run.high] for r in own]
    return panel


def _table(problems: list[Problem]) -> Table:
    qualities = [problem.quality for problem in problems]
    titles, rules = (" or ".join(dict.fromkeys(getattr(q, key) for q in qualities)) for key in ("title", "rule"))
    heading = titles[:1].upper() + titles[1:].replace(" | ", "|")
    table = Table(
        *about(problems[0], "quality", f"{titles} at every setting"),
        f"Red falls short of the bar ({rules}), or does not beat a trivial answer. Such a setting is not ranked.",
        f"Dataset | System | Setting | {heading} [] | Trivial [] | Run [s] | First [s]",
    )
    for result in (result for result in results_of(problems) if result.valid):
        problem, first = result.problem, Field.of(result.figure("first"), units.seconds)
        reached, trivial = (Field.of(x, partial(units.digits, count=4)) for x in (result.quality, problem.trivial))
        scores = replace(reached, tone="" if problem.is_good_enough(result) else "bad"), replace(trivial, tone="muted")
        table.add(problem.label, *who(result), *scores, run_time(result), first)
    return table
