"""Matching and partitioning: accuracy, agreement, what the exchanges send, and what the matcher does to a cut."""

from collections import defaultdict

from edgemark.analysis.results import Problem, Result, above_idle
from edgemark.analysis.topics.matching import ceiling, over_dense, over_metis, share
from edgemark.common import units
from edgemark.report.render.figures import GUIDE, LABEL_WIDTH, Figure, count_ticks, log_ticks
from edgemark.report.render.lettering import fitted
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, sent

# These break ties by one order on edges, so they must find the same matching.
_ALIKE = ("greedy", "suitor", "ld", "ld2d")
# The matchers inside `multilevel`, and the system whose look each borrows.
_MATCHERS = {"heavy-edge": "greedy", "ld": "ld", "suitor": "suitor", "twothirds": "twothirds"}


def matching_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    return [_accuracy(problems), _agreement(problems), *_exchanges(problems, looks)]


def partition_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    depths = _by_matcher(problems, looks, "levels", "coarsening depth", "Levels")
    return [*depths, *_by_matcher(problems, looks, "cut", "edge cut", "Cut over METIS's"), _cuts(problems)]


def _methods(problem: Problem) -> list[Result]:
    """A result for each system and its options. Ranks and threads do not change these answers."""
    return list({result.method: result for result in problem.valid}.values())


def _accuracy(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "accuracy", "share of the optimum"),
        "Where no exact system ran, the share is of a proven upper bound, so the true share is at least that.",
        "Dataset | System | Weight [] | Pairs [] | Share [ratio]",
    )
    for problem in problems:
        basis = f"{problem.valid[0].records[0]['params']['weights']} weights; {ceiling(problem)[1]}"
        for result in sorted(_methods(problem), key=lambda result: -result.metric("weight")):
            what = Field(problem.label, detail=basis), Field(result.shown_method, system=result.system)
            weight, pairs = Field.of(result.metric("weight"), "{:,.12g}".format), int(result.metric("pairs"))
            table.add(*what, weight, pairs, Field.of(share(result), units.percent))
    return table


def _agreement(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "agreement", "agreement edge for edge"),
        f"{', '.join(_ALIKE)} order the edges alike, so every run of theirs must give one matching, at any count of "
        "ranks and threads. Each record holds a digest of its matching.",
        "Dataset | Systems | Ranks | Runs [] | Matchings",
    )
    for problem in problems:
        alike = [result for result in problem.valid if result.system in _ALIKE]
        digests = [record["details"]["digest"] for result in alike for record in result.records]
        if len(alike) > 1:
            distinct = sorted(set(digests))
            text, tone = ("identical", "good") if len(distinct) == 1 else (f"{len(distinct)} different", "bad")
            systems = ", ".join(dict.fromkeys(result.label for result in alike))
            ranks = ", ".join(map(str, sorted({result.ranks for result in alike})))
            table.add(problem.label, systems, ranks, len(digests), Field(text, detail=", ".join(distinct), tone=tone))
    return table


def _exchanges(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    table = Table(
        *about(problems[0], "exchanges", "dense 1D, sparse 1D and sparse 2D"),
        "Exact counts for one run. Arc imbalance is the arcs of the fullest rank over the mean of all ranks.",
        "Dataset | Ranks [] | System | Rounds [] | Sent [bytes] | Of dense [ratio] | Arc imbalance [ratio]",
    )
    figures = []
    for number, problem in enumerate(problems, 1):
        spread = {(r.ranks, r.method): r for r in problem.valid if r.ranks > 1}
        curves = defaultdict(list)
        for (ranks, method), result in sorted(spread.items()):
            shares = over_dense(result), result.metric("arc_imbalance") or None
            counts = int(result.counter("rounds")) or "", sent(result)
            ratios = (Field.of(ratio, units.times) for ratio in shares)
            table.add(problem.label, ranks, Field(result.shown_method, system=result.system), *counts, *ratios)
            if result.sent:
                curves[method].append(result)
        if len(curves) > 1 and len({ranks for ranks, _ in spread}) > 1:
            figures.append(_bytes_figure(problem, number, curves, looks))
    return [*figures, table]


def _bytes_figure(problem: Problem, number: int, curves: dict[str, list[Result]], looks: Looks) -> Figure:
    figure = Figure(
        *about(problem, "exchanges", "bytes sent by each exchange", number),
        "All that ranks send each other in one run. Lower is better, and one rank sends nothing. These are counts, "
        "so they hold on any machine.",
        ["system", "ranks", "rounds", "bytes_sent"],
    )
    axes = figure.axes
    for method, results in curves.items():
        points = [(r.ranks, r.counter("rounds"), r.counter("bytes_sent")) for r in results]
        ranks, _, sizes = zip(*points, strict=True)
        look = looks.of(results[0].system, int(method.endswith("dense")))
        axes.plot(ranks, [size / 2**20 for size in sizes], label=results[0].shown_method, **look)
        figure.rows += [[method, *point] for point in points]
    figure.label("Ranks", "Sent (MiB, log scale)", grid="y", yscale="log")
    count_ticks(axes, {result.ranks for results in curves.values() for result in results})
    log_ticks(axes.yaxis, units.digits)
    figure.legend(sample=2.5)
    return figure


def _cuts(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "cuts", "cut, balance, depth and memory"),
        "Imbalance is how far the largest part is above an equal share. Levels are the times that the graph was "
        "coarsened, which METIS does not report. Memory is the peak above an idle process, the graph included.",
        "Dataset | System | Cut [] | Trivial cut [] | Over METIS [ratio] | Imbalance [ratio] | Levels [] | "
        "Memory [bytes]",
    )
    for problem in problems:
        for result in _methods(problem):
            table.add(
                problem.label,
                Field(result.shown_method, system=result.system),
                *(Field.of(value, "{:,.12g}".format) for value in (result.metric("cut"), problem.trivial)),
                Field.of(over_metis(result), units.times),
                Field.of(result.metric("imbalance"), units.percent),
                int(result.metric("levels")) if "levels" in result.records[0]["metrics"] else "",
                Field.of(above_idle(result.records[0]), units.size),
            )
    return table


def _by_matcher(problems: list[Problem], looks: Looks, metric: str, title: str, axis: str) -> list[Figure]:
    """A row for each problem, and in it a mark for each matcher. Cuts are drawn over METIS's."""
    points = defaultdict(list)
    compared = (p for p in problems if len({r.options.get("matcher") for r in p.valid} - {None}) > 1)
    rows = [problem for problem in compared if metric != "cut" or over_metis(problem.valid[0]) is not None]
    for row, problem in enumerate(rows):
        for result in _methods(problem):
            if result.system == "multilevel" and not result.options.get("constant_memory"):
                value = (over_metis(result) or 0) if metric == "cut" else result.metric(metric)
                points[result.options["matcher"]].append((row, value))
    if not points:
        return []
    figure = Figure(
        *about(problems[0], f"{metric}-by-matcher", f"{title} by matcher"),
        "Our partitioner, with only its matcher swapped. Left is better. LD and Suitor find the same matching.",
        ["dataset", "matcher", "cut_over_metis" if metric == "cut" else metric],
        height=0.7 + 0.33 * len(rows),
    )
    for place, (matcher, system) in enumerate(_MATCHERS.items()):
        if found := points.get(matcher):
            heights = [row + 0.17 * (place - 1.5) for row, _ in found]
            figure.axes.plot([value for _, value in found], heights, label=matcher, **looks.of(system, linestyle=""))
            figure.rows += [[rows[row].label, matcher, value] for row, value in found]
    if metric == "cut":
        figure.axes.axvline(1, **GUIDE)
    figure.axes.set_yticks(range(len(rows)), fitted((problem.label for problem in rows), LABEL_WIDTH))
    figure.label(axis, ylim=(len(rows) - 0.5, -0.5))
    figure.axes.locator_params(axis="x", integer=metric == "levels", nbins=4)
    figure.legend(sample=1)
    return [figure]
