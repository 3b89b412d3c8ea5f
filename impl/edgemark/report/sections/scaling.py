"""What more cores and ranks do: speed-ups where they are timed, and exact counters at any rank count."""

from itertools import cycle

from edgemark.analysis.results import MEASURES, Problem, Result, grouped
from edgemark.analysis.scaling import Curve, against_threads, cores_needed, counted_curves, timed_curves, weak_curves
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.statistics import Estimate
from edgemark.common import units
from edgemark.report.render.figures import (
    DASHES,
    GUIDE,
    MOST_DRAWN,
    Figure,
    Looks,
    count_ticks,
    interval_bars,
    shortened,
)
from edgemark.report.render.tables import Field, Table, about, ratio, run_time, who

_MOST_CURVES = 8


def strong_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    """Each workload's longest problem comes before any workload's second."""
    turns = []
    for own in grouped(filter(timed_curves, problems), lambda problem: problem.workload).values():
        longest_first = sorted(enumerate(own, 1), key=lambda pair: -pair[1].timed[0].run.median)[:MOST_DRAWN]
        turns += [(turn, _strong_figure(p, number, looks)) for turn, (number, p) in enumerate(longest_first)]
    drawn = [figure for _, figure in sorted(turns, key=lambda turn: turn[0])]
    return [*drawn, _strong_table(problems), _cores_table(problems)]


def _strong_figure(problem: Problem, number: int, looks: Looks) -> Figure:
    found, single = timed_curves(problem), problem.best_one_thread()
    assert single
    base = found[0].results[0]
    figure = Figure(
        *about(problem, "scaling", "strong scaling", number),
        f"Speed-up over {base.system} on one thread ({units.seconds(base.run.median)}), with intervals. The level "
        f"line is the best one-thread time of any system: {single.system}, {units.seconds(single.run.median)}. "
        "A faint line is the same for the first answer. Runs with more threads than cores are left out.",
        ["system", "ranks", "threads", "run_s", "speed_up", "low", "high", "first_speed_up"],
    )
    axes, counts = figure.axes, sorted({result.cores for curve in found for result in curve.results})
    axes.plot(counts, counts, label="ideal", **GUIDE)
    level = base.run.median / single.run.median
    axes.axhline(level, color=looks[single.system][0], linewidth=0.9, linestyle=":", label="best one thread")
    for curve in found:
        gains = [Estimate.of([1.0]) if result is base else base.run.over(result.run) for result in curve.results]
        cores, look = [result.cores for result in curve.results], looks.of(curve.results[0].system)
        look |= {"linestyle": "-.", "markerfacecolor": "none"} if curve.axis == "threads" else {}
        axes.plot(cores, [gain.median for gain in gains], label=f"{curve.solver} {curve.axis}", **look)
        firsts = [base.first.median / result.first.median for result in curve.results]
        axes.plot(cores, firsts, linewidth=0.8, alpha=0.4, markersize=3.5, **look)
        interval_bars(axes, cores, gains, look["color"])
        for r, gain, first in zip(curve.results, gains, firsts, strict=True):
            figure.rows.append([r.system, r.ranks, r.threads, r.run.median, gain.median, gain.low, gain.high, first])
    if counts[-1] > 8:
        axes.set_yscale("log", base=2)
        axes.set_xscale("log", base=2)
    else:
        axes.set_ylim(bottom=0)
    axes.set_xticks(counts, list(map(str, counts)))
    axes.yaxis.set_major_formatter("{x:g}×")
    figure.label("Cores", "Speed-up", grid="y")
    figure.legend(4)
    return figure


def _strong_table(problems: list[Problem]) -> Table:
    table = Table(
        "scaling",
        "Strong scaling",
        "Speed-up is over the same system on one rank of one thread. The last columns are against the best one-thread "
        "time of any system under each measure, which is the harder test. "
        f"At most {MOST_DRAWN} problems of a workload, the longest, have a figure.",
        "Problem | System | Setting | Run [s] | Speed-up [ratio] | Of first [ratio] | Against one thread [ratio] | "
        "Its first [ratio]",
    )
    for problem in problems:
        singles = {measure: single for measure in MEASURES if (single := problem.best_one_thread(measure))}
        for gain in (gain for curve in timed_curves(problem) for gain in curve.speed_ups()):
            ratios = [ratio(gain.under(measure)) for measure in MEASURES]
            ratios += [ratio(SpeedUp(gain.ours, single, measure), single.system) for measure, single in singles.items()]
            table.add(problem.title, *who(gain.ours), run_time(gain.ours), *ratios)
    return table


def _cores_table(problems: list[Problem]) -> Table:
    table = Table(
        "cost",
        "Cores needed to beat the best single thread",
        "The fewest cores on which a system is clearly faster than the best one-thread time of any other system "
        "(McSherry, Isard and Murray's COST). Where none that was tried is enough, the count is a bound.",
        "Problem | System | Measure | Best other thread [s] | Cores needed [] | Speed there [ratio]",
    )
    for problem in problems:
        for found, most in cores_needed(problem):
            lack = Field.muted("undecided" if found.verdict == "undecided" else f"over {most}")
            thread = Field.of(found.rival.time(found.measure).median, units.seconds, found.rival.system)
            needed = found.ours.cores if found.verdict == "faster" else lack, Field.of(found.ratio, units.times)
            table.add(problem.title, Field.naming(found.ours.system), found.measure, thread, *needed)
    return table


def workload_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    """Those that stand in the workload's own section."""
    curves = weak_curves(problems)
    table = Table(
        *about(problems[0], "shapes", "ranks against threads"),
        "The same cores as ranks × threads. Above 1×, the setting is faster than one rank with all the threads.",
        "Dataset | System | Setting | Run [s] | Against threads [ratio] | Their first [ratio]",
    )
    for problem in problems:
        for found in against_threads(problem):
            table.add(problem.label, *who(found.ours), run_time(found.ours), ratio(found), ratio(found.under("first")))
    return [table, _weak_figure(curves, looks)] if curves else [table]


def _weak_figure(curves: list[list[Result]], looks: Looks) -> Figure:
    figure = Figure(
        *about(curves[0][0].problem, "weak", "weak scaling"),
        "The data grows with the cores. Efficiency is the first run's time over each one's, so a level line "
        "is perfect. Runs with more threads than cores are left out.",
        ["system", "dataset", "ranks", "threads", "run_s", "efficiency", "low", "high"],
    )
    figure.axes.axhline(1, **GUIDE)
    for first, *rest in curves:
        look, cores = looks.of(first.system), [result.cores for result in (first, *rest)]
        axis = "ranks" if rest[-1].ranks > 1 else "threads"
        look |= {"linestyle": "-.", "markerfacecolor": "none"} if axis == "threads" else {}
        ratios = [Estimate.of([1.0]), *(first.run.over(later.run) for later in rest)]
        label = f"{first.system} {axis}, from {units.seconds(first.run.median)}"
        figure.axes.plot(cores, [ratio.median for ratio in ratios], label=label, **look)
        interval_bars(figure.axes, cores, ratios, look["color"])
        for result, found in zip((first, *rest), ratios, strict=True):
            where = result.problem.dataset.name, result.ranks, result.threads
            figure.rows.append([result.system, *where, result.run.median, found.median, found.low, found.high])
    count_ticks(figure.axes, {result.cores for curve in curves for result in curve})
    figure.label("Cores", "Efficiency (ratio)", grid="y", ylim=(0, None))
    figure.legend(2)
    return figure


def counted_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    table = Table(
        "communication",
        "Communication and balance",
        "Exact counts for one repeat, which includes every source of a search. A message is one vertex's value "
        "sent to one other rank.",
        "Problem | System | Ranks [] | Rounds [] | Messages [] | Sent [bytes] | Work imbalance [ratio]",
    )
    curves = counted_curves(problems)
    for curve in curves:
        for result in curve.results[1:]:
            counts = result.ranks, int(result.counter("rounds")), int(result.counter("messages")) or ""
            sent = Field.of(result.counter("bytes_sent"), units.size)
            imbalance = Field.of(result.counter("work_imbalance") or None, units.times)
            table.add(curve.problem.title, Field(curve.solver, system=result.system), *counts, sent, imbalance)
    by_workload = grouped(curves, lambda curve: curve.problem.workload).values()
    return [*(figure for own in by_workload for figure in _counter_figures(own, looks)), table]


def _counter_figures(curves: list[Curve], looks: Looks) -> list[Figure]:
    sent = Figure(
        *about(curves[0].problem, "bytes", "bytes sent"),
        "All that ranks send each other in one repeat, status messages included. Lower is better. "
        f"These are counts, so they hold on any machine. The {_MOST_CURVES} largest are drawn at most.",
        ["dataset", "system", "ranks", "bytes_sent"],
    )
    imbalance = Figure(
        *about(curves[0].problem, "imbalance", "work imbalance"),
        "The arcs that the busiest rank reads in a whole run, over the mean of all ranks. 1× is perfect.",
        ["dataset", "system", "ranks", "work_imbalance"],
    )
    curves = sorted(curves, key=lambda curve: -curve.results[-1].counter("bytes_sent"))[:_MOST_CURVES]
    several = len({curve.solver for curve in curves}) > 1
    for figure, counter, neutral, unit in (sent, "bytes_sent", 0, 2**20), (imbalance, "work_imbalance", 1, 1):
        for curve, dashes in zip(curves, cycle(DASHES)):
            values = {result.ranks: result.counter(counter, neutral) for result in curve.results}
            label = shortened(curve.problem.label) + (f" ({curve.solver})" if several else "")
            look = looks.of(curve.results[0].system)
            figure.axes.plot(list(values), [value / unit for value in values.values()], ls=dashes, label=label, **look)
            figure.rows += [[curve.problem.label, curve.solver, *point] for point in values.items()]
        count_ticks(figure.axes, {result.ranks for curve in curves for result in curve.results})
        figure.legend(2 if several else 3, handlelength=3.5)
    sent.label("Ranks", "Sent (MiB)", grid="y", ylim=(0, None))
    imbalance.label("Ranks", "Busiest rank over the mean", "y", ylim=(0.98, max(imbalance.axes.get_ylim()[1], 1.2)))
    imbalance.axes.yaxis.set_major_formatter("{x:.3g}×")
    return [sent, imbalance] if any(result.counter("work") for result in curves[0].results) else [sent]
