"""Graph analytics: what the Pregel engine's options buy, ranks against threads, and the accuracy of distances."""

from edgemark.common.files import slug
from edgemark.harness.results import Problem, Result, SpeedUp
from edgemark.harness.statistics import Estimate
from edgemark.harness.suites.suite import Suite
from edgemark.report import units
from edgemark.report.comparison import estimated, ratios
from edgemark.report.families.base import Family
from edgemark.report.figures import INK, Figure, Looks
from edgemark.report.tables import Field, Table
from edgemark.report.weak import WEAK_SCALING, weak_curves, weak_figure
from edgemark.workloads.hyperanf import standard_error


def _exhibits(problems: list[Problem], looks: Looks, suite: Suite) -> list[Figure | Table]:
    exhibits: list[Figure | Table] = [_options_table(problems), _shapes_table(problems)]
    exhibits += [weak_figure(problems, looks)] if weak_curves(problems) else []
    if problems[0].workload.name == "hyperanf":
        solved = [problem for problem in problems if problem.valid]
        exhibits += [_distance_table(solved), *(_pairs_figure(p, n, looks) for n, p in enumerate(solved, 1))]
    return exhibits


def _options_table(problems: list[Problem]) -> Table:
    workload = problems[0].workload
    table = Table(
        f"{workload.name}-options",
        f"{workload.title}: what each option of the Pregel engine changes",
        "Each figure is over that of the same ranks and threads with no option, so above 1× the option costs more.",
        [
            *("Dataset", "Setting", "Run [s]", "Time [ratio]", "First [ratio]"),
            *("Sent [bytes]", "Bytes [ratio]", "Peak memory [ratio]"),
        ],
        grouped=True,
    )
    for problem in problems:
        own = [result for result in problem.valid if result.system == "pregel"]
        plain = {(result.spec.ranks, result.spec.threads): result for result in own if not result.spec.tuning}
        for result in (result for result in own if result.spec.tuning):
            if base := plain.get((result.spec.ranks, result.spec.threads)):
                sent, usual = result.counter("bytes_sent"), base.counter("bytes_sent")
                timed = result.timed and base.timed
                table.add(
                    problem.label,
                    result.setting,
                    estimated(result.run, units.seconds) if timed else Field("too few cores", tone="muted"),
                    estimated(result.run.over(base.run), units.times) if timed else "",
                    estimated(result.first.over(base.first), units.times) if timed else "",
                    Field.of(sent, units.size) if usual else "",
                    Field.of(sent / usual, units.times) if usual else "",
                    Field.of(result.peak_bytes / base.peak_bytes, units.times),
                )
    return table


def _shapes_table(problems: list[Problem]) -> Table:
    workload = problems[0].workload
    table = Table(
        f"{workload.name}-shapes",
        f"{workload.title}: ranks against threads",
        "The same cores as ranks × threads. Above 1×, the setting is faster than one rank with all the threads.",
        ["Dataset", "System", "Setting", "Run [s]", "Against threads [ratio]", "Their first [ratio]"],
        grouped=True,
    )
    for problem in problems:
        threaded = {_likeness(result): result for result in problem.timed if result.spec.ranks == 1}
        for result in (result for result in problem.timed if result.spec.ranks > 1):
            if base := threaded.get(_likeness(result)):
                system, run = Field.naming(result.system), estimated(result.run, units.seconds)
                table.add(problem.label, system, result.setting, run, *ratios(SpeedUp(result, base)))
    return table


def _likeness(result: Result) -> str:
    return repr((result.system, result.cores, result.spec.options))


def _distance_table(problems: list[Problem]) -> Table:
    table = Table(
        "hyperanf-distances",
        "Distance distribution: estimates beside breadth-first search",
        "Medians over seeds, with their spread. The error is the greatest by which N(t) is off at any t. "
        "Theory gives the standard error of one counter, which the sum shares, since its counters end up alike.",
        ["Dataset", "System", "Average distance []", "Effective diameter []", "Error [share]", "Theory [share]"],
        grouped=True,
    )
    for problem in problems:
        first, names = problem.valid[0].records[0], ("average_distance", "effective_diameter")
        true = [Field.of(value, units.digits) for value in (first["metrics"][f"true_{name}"] for name in names)]
        theory = standard_error(first["params"]["bits"])
        table.add(problem.label, "searches from a sample" if first["metrics"]["sampled"] else "exact", *true, "", "")
        for system, result in {result.system: result for result in problem.valid}.items():
            *found, error = (Estimate.of([r["metrics"][name] for r in result.records]) for name in (*names, "error"))
            table.add(
                problem.label,
                Field.naming(system),
                *(estimated(figure, units.digits) for figure in found),
                estimated(error, units.percent),
                Field.of(theory, units.percent) if system == "pregel" else "",
            )
    return table


def _pairs_figure(problem: Problem, number: int, looks: Looks) -> Figure:
    figure = Figure(
        f"hyperanf-pairs-{number}-{slug(problem.label)}",
        f"Distance distribution: pairs within t hops on {problem.label}",
        "Each coloured line is one seed's estimate. The dashed line is from breadth-first searches.",
        ["system", "seed", "hops", "pairs", "searched_pairs"],
        height=3.0,
    )
    for system, result in {result.system: result for result in problem.valid}.items():
        for record in result.records:
            drawn, label = record["details"], system if record is result.records[0] else None
            figure.axes.plot(drawn["hops"], drawn["pairs"], color=looks[system][0], linewidth=1, label=label)
            points = zip(drawn["hops"], drawn["pairs"], drawn["true_pairs"], strict=True)
            figure.rows += [[system, record["params"]["seed"], *point] for point in points]
    figure.axes.plot(drawn["hops"], drawn["true_pairs"], color=INK, linewidth=1.2, linestyle="--", label="searches")
    figure.axes.yaxis.set_major_formatter(lambda value, _: units.plain(units.count(value)))
    figure.axes.set(xlabel="Hops", ylabel="Ordered pairs", ylim=(0, None))
    figure.axes.grid(axis="y", linewidth=0.6)
    figure.legend(4)
    return figure


FAMILY = Family(
    ("pagerank", "bfs", "sssp", "wcc", "cdlp", "lcc", "hyperanf", "maxflow"),
    _exhibits,
    {"weak-scaling": WEAK_SCALING},
    place=1,
)
