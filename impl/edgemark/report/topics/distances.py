"""Estimates of the distance distribution, beside breadth-first search."""

from math import sqrt

from edgemark.analysis.results import Problem
from edgemark.common import units
from edgemark.report.render.figures import INK, Figure
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about

_SUMMARIES = "average_distance", "effective_diameter"


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    table = Table(
        *about(problems[0], "distances", "estimates beside breadth-first search"),
        "Medians over seeds, with their spread. The error is the greatest by which N(t) is off at any t. "
        "Theory gives the standard error of one counter, which the sum shares, since its counters end up alike.",
        "Dataset | System | Average distance [] | Effective diameter [] | Error [share] | Theory [share]",
    )
    for problem in problems:
        first = problem.valid[0]
        true = [Field.of(first.metric(f"true_{name}"), units.digits) for name in _SUMMARIES]
        theory = Field.of(1.04 / sqrt(2 ** first.records[0]["params"]["bits"]), units.percent)
        table.add(problem.label, "searches from a sample" if first.metric("sampled") else "exact", *true, "", "")
        for system, result in {result.system: result for result in problem.valid}.items():
            found = [Field.of(result.figure(name), units.digits) for name in _SUMMARIES]
            error = Field.of(result.figure("error"), units.percent)
            table.add(problem.label, Field.naming(result), *found, error, theory if system == "pregel" else "")
    return [table, *(_pairs_figure(problem, number, looks) for number, problem in enumerate(problems, 1))]


def _pairs_figure(problem: Problem, number: int, looks: Looks) -> Figure:
    figure = Figure(
        *about(problem, "pairs", "pairs within t hops", number),
        "Each marked line is one seed's estimate. The dashed line is from breadth-first searches.",
        ["system", "seed", "hops", "pairs", "searched_pairs"],
    )
    for system, result in {result.system: result for result in problem.valid}.items():
        for record in result.records:
            drawn, label = record["details"], result.label if record is result.records[0] else None
            figure.axes.plot(drawn["hops"], drawn["pairs"], markevery=0.2, label=label, **looks.of(system))
            points = zip(drawn["hops"], drawn["pairs"], drawn["true_pairs"], strict=True)
            figure.rows += [[system, record["params"]["seed"], *point] for point in points]
    figure.axes.plot(drawn["hops"], drawn["true_pairs"], color=INK, linewidth=1.2, linestyle="--", label="searches")
    figure.axes.yaxis.set_major_formatter(lambda value, _: units.plain(units.count(value)))
    figure.label("Hops", "Ordered pairs", grid="y", ylim=(0, None))
    figure.legend()
    return figure
