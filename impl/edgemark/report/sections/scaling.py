"""What more cores and ranks do: speed-ups where they are timed, and exact counters at any rank count."""

from edgemark.analysis.results import MEASURES, Problem, Result, grouped
from edgemark.analysis.scaling import (
    Curve,
    against_threads,
    cores_needed,
    counted_curves,
    efficiencies,
    serial_limit,
    timed_curves,
    weak_curves,
)
from edgemark.analysis.speedups import SpeedUp
from edgemark.common import units
from edgemark.report.render.charts import Charts, Line, Panel, Scale
from edgemark.report.render.figures import GUIDE, INK, Figure, count_ticks, interval_bars
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, ratio, run_time, sent, who

_MOST_CURVES = 8


def strong_tables(problems: list[Problem]) -> list[Table]:
    return [_strong_table(problems), _cores_table(problems)]


def _strong_charts(problems: list[Problem], looks: Looks) -> Charts:
    axes = {curve.axis for problem in problems for curve in timed_curves(problem)}
    charts = Charts(
        "scaling",
        "strong scaling",
        "Speed-up of a run over the curve that starts at 1×, with 99% intervals. The dotted line is "
        "the best one-core time, where another system has it.",
        ["system", "ranks", "threads", "run_s", "speed_up", "low", "high", "first_speed_up"],
        min(axes).capitalize() if len(axes) == 1 else "Cores",
        "Speed-up",
    )
    for problem in problems:
        if not ((found := timed_curves(problem)) and (single := problem.best_one_thread())):
            continue
        base, counts = found[0].results[0], sorted({result.cores for curve in found for result in curve.results})
        wide = counts[-1] > 8
        panel = Panel(problem, Scale("{:g}".format, wide, at_values=True), Scale("{:g}×".format, wide))
        panel.remark = f"{base.label} takes {units.seconds(base.run.median)} on one core."
        for curve in found:
            label, gains = curve.solver if len(axes) == 1 else f"{curve.solver}, {curve.axis}", curve.over(base)
            look = charts.look(looks, curve.results[0].system, label)
            panel.lines.append(Line(label, look, [result.cores for result in curve.results], gains))
            for r, gain, first in zip(curve.results, gains, curve.over(base, "first"), strict=True):
                shape = r.system, r.ranks, r.threads
                panel.rows.append([*shape, r.run.median, gain.median, gain.low, gain.high, first.median])
        panel.lines.append(Line("ideal", GUIDE, counts, counts))
        if single.system != base.system:
            look = {"color": INK, "linewidth": 0.8, "linestyle": ":"}
            panel.lines.append(Line("best one core", look, [], [SpeedUp(single, base).ratio.median]))
        charts.panels.append(panel)
    return charts


def _strong_table(problems: list[Problem]) -> Table:
    table = Table(
        "scaling",
        "Strong scaling",
        "Speed-up is over the same system on one rank of one thread. Its limit is what the share of the work that was "
        "seen to be serial allows, by Amdahl's law. The last columns are against the best one-thread time of any "
        "system under each measure, which is the harder test.",
        "Problem | System | Setting | Run [s] | Speed-up [ratio] | Limit [ratio] | Of first [ratio] | "
        "Limit of first [ratio] | Against one thread [ratio] | Its first [ratio]",
        folded=False,
    )
    for problem in problems:
        singles = {measure: single for measure in MEASURES if (single := problem.best_one_thread(measure))}
        for gain in (gain for curve in timed_curves(problem) for gain in curve.speed_ups()):
            ratios = [field for m in MEASURES for field in (ratio(gain.under(m)), _limit(gain.ours, m))]
            ratios += [ratio(SpeedUp(gain.ours, single, measure), single.label) for measure, single in singles.items()]
            table.add(problem.title, *who(gain.ours), run_time(gain.ours), *ratios)
    return table


def _limit(result: Result, measure: str) -> Field:
    if not (found := serial_limit(result, measure)):
        return Field("")
    return Field.of(found[1], units.times, f"{units.percent(found[0])} serial")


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
            thread = Field.of(found.rival.time(found.measure).median, units.seconds, found.rival.label)
            needed = found.ours.cores if found.verdict == "faster" else lack, Field.of(found.ratio, units.times)
            table.add(problem.title, Field.naming(found.ours), found.measure, thread, *needed)
    return table


def workload_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Charts | Table]:
    """Those that stand in the workload's own view."""
    curves = weak_curves(problems)
    table = Table(
        *about(problems[0], "shapes", "ranks against threads"),
        "The same cores as ranks × threads. Above 1×, the setting is faster than one rank with all the threads.",
        "Dataset | System | Setting | Run [s] | Against threads [ratio] | Their first [ratio]",
    )
    for problem in problems:
        for found in against_threads(problem):
            table.add(problem.label, *who(found.ours), run_time(found.ours), ratio(found), ratio(found.under("first")))
    return [_strong_charts(problems, looks), table, *([_weak_figure(curves, looks)] if curves else [])]


def _weak_figure(curves: list[list[Result]], looks: Looks) -> Figure:
    figure = Figure(
        *about(curves[0][0].problem, "weak", "weak scaling"),
        "The data grows with the cores. Efficiency is the first run's time over each one's, so a level line "
        "is perfect. Runs with more threads than cores are left out.",
        ["system", "dataset", "ranks", "threads", "run_s", "efficiency", "low", "high"],
    )
    figure.axes.axhline(1, **GUIDE)
    for place, curve in enumerate(curves):
        first, cores, ratios = curve[0], [result.cores for result in curve], efficiencies(curve)
        look = looks.of(first.system, sum(other[0].system == first.system for other in curves[:place]))
        label = f"{first.label} {'ranks' if curve[-1].ranks > 1 else 'threads'}, from {units.seconds(first.run.median)}"
        figure.axes.plot(cores, [ratio.median for ratio in ratios], label=label, **look)
        interval_bars(figure.axes, cores, ratios, look["color"])
        for result, found in zip(curve, ratios, strict=True):
            where = result.problem.dataset.name, result.ranks, result.threads
            figure.rows.append([result.system, *where, result.run.median, found.median, found.low, found.high])
    count_ticks(figure.axes, {result.cores for curve in curves for result in curve})
    figure.label("Cores", "Efficiency (ratio)", grid="y", ylim=(0, None))
    figure.legend()
    return figure


def counted_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    table = Table(
        "communication",
        "Communication and balance",
        "Exact counts for one repeat, which includes every source of a search. A message is one vertex's value "
        "sent to one other rank.",
        "Problem | System | Ranks [] | Rounds [] | Messages [] | Sent [bytes] | Work imbalance [ratio]",
        folded=False,
    )
    curves = counted_curves(problems)
    for curve in curves:
        for result in curve.results[1:]:
            counts = result.ranks, int(result.counter("rounds")) or "", int(result.counter("messages")) or ""
            imbalance = Field.of(result.counter("work_imbalance") or None, units.times)
            table.add(curve.problem.title, Field(curve.solver, system=result.system), *counts, sent(result), imbalance)
    measured = (curve for curve in curves if all(result.sent is not None for result in curve.results))
    by_workload = grouped(measured, lambda curve: curve.problem.workload).values()
    return [*(figure for own in by_workload for figure in _counter_figures(own, looks)), table]


def _counter_figures(curves: list[Curve], looks: Looks) -> list[Figure]:
    traffic = Figure(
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
    for figure, counter, neutral, unit in (traffic, "bytes_sent", 0, 2**20), (imbalance, "work_imbalance", 1, 1):
        for place, curve in enumerate(curves):
            values = {result.ranks: result.counter(counter, neutral) for result in curve.results}
            label = curve.problem.label + (f" ({curve.solver})" if several else "")
            system = curve.results[0].system
            look = looks.of(system, sum(other.results[0].system == system for other in curves[:place]))
            figure.axes.plot(list(values), [value / unit for value in values.values()], label=label, **look)
            figure.rows += [[curve.problem.label, curve.solver, *point] for point in values.items()]
        count_ticks(figure.axes, {result.ranks for curve in curves for result in curve.results})
        figure.legend(sample=3)
    traffic.label("Ranks", "Sent (MiB)", grid="y", ylim=(0, None))
    imbalance.label("Ranks", "Busiest over the mean", "y", ylim=(0.98, max(imbalance.axes.get_ylim()[1], 1.2)))
    imbalance.axes.yaxis.set_major_formatter("{x:.3g}×")
    return [traffic, imbalance] if any(result.counter("work") for result in curves[0].results) else [traffic]
