"""What more cores and ranks do: speed-ups where they are timed, and exact counters at any rank count."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle

from matplotlib.ticker import FuncFormatter

from edgemark.common.files import slug
from edgemark.harness.results import MEASURES, Problem, Result, SpeedUp, spelt_out
from edgemark.harness.statistics import Estimate
from edgemark.report import units
from edgemark.report.comparison import estimated, ratio, ratios
from edgemark.report.figures import DASHES, MUTED, Figure, Looks, count_ticks, interval_bars, shortened
from edgemark.report.tables import Field, Table

_MOST_CURVES = 8


@dataclass(frozen=True)
class Curve:
    """One system's results from one rank of one thread upwards, along `axis`: ranks or threads."""

    problem: Problem
    axis: str
    results: list[Result]

    @property
    def solver(self) -> str:
        """The system, with the options in which it differs from its other runs on the problem."""
        first = self.results[0]
        others = [result.spec.options for result in self.problem.results if result.system == first.system]
        return " ".join([first.system, *spelt_out(first.spec.options, others)])

    def speed_ups(self) -> list[SpeedUp]:
        return [SpeedUp(result, self.results[0]) for result in self.results]


def curves(problem: Problem, axis: str, results: list[Result]) -> list[Curve]:
    series = defaultdict(list)
    for result in sorted(results, key=lambda result: result.cores):
        if result.cores == getattr(result.spec, axis):
            series[result.system, repr(result.spec.options), result.spec.device].append(result)
    return [Curve(problem, axis, found) for found in series.values() if len(found) > 1 and found[0].cores == 1]


def timed_curves(problem: Problem) -> list[Curve]:
    """Of the distributed systems, which are the ones that claim to scale."""
    timed = [result for result in problem.timed if result.spec.system.distributed]
    return curves(problem, "ranks", timed) + curves(problem, "threads", timed)


def counted_curves(problems: list[Problem]) -> list[Curve]:
    return [curve for p in problems for curve in curves(p, "ranks", [r for r in p.results if r.valid])]


def scaling_figure(problem: Problem, number: int, looks: Looks) -> Figure:
    found, single = timed_curves(problem), problem.best_one_thread()
    assert single
    base = found[0].results[0]
    figure = Figure(
        f"{problem.workload.name}-scaling-{number}-{slug(problem.label)}",
        f"{problem.workload.title}: strong scaling on {problem.label}",
        f"Speed-up over {base.system} on one thread ({units.seconds(base.run.median)}), with intervals. The level "
        f"line is the best one-thread time of any system: {single.system}, {units.seconds(single.run.median)}. "
        "A faint line is the same for the first answer. Runs with more threads than cores are left out.",
        ["system", "ranks", "threads", "run_s", "speed_up", "low", "high", "first_speed_up"],
        height=3.0,
    )
    axes, counts = figure.axes, sorted({result.cores for curve in found for result in curve.results})
    axes.plot(counts, counts, color=MUTED, linewidth=0.9, linestyle="--", label="ideal")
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
        for result, gain, first in zip(curve.results, gains, firsts, strict=True):
            shape = result.spec.ranks, result.spec.threads
            figure.rows.append([result.system, *shape, result.run.median, gain.median, gain.low, gain.high, first])
    if counts[-1] > 8:
        axes.set_yscale("log", base=2)
        axes.set_xscale("log", base=2)
    else:
        axes.set_ylim(bottom=0)
    axes.set_xticks(counts, list(map(str, counts)))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
    axes.set(xlabel="Cores", ylabel="Speed-up")
    axes.grid(axis="y", linewidth=0.6)
    figure.legend(4)
    return figure


def scaling_table(problems: list[Problem]) -> Table:
    table = Table(
        "scaling",
        "Strong scaling",
        "Speed-up is over the same system on one rank of one thread. The last columns are against the best one-thread "
        "time of any system under each measure, which is the harder test.",
        [
            *("Problem", "System", "Setting", "Run [s]", "Speed-up [ratio]", "Of first [ratio]"),
            *("Against one thread [ratio]", "Its first [ratio]"),
        ],
        grouped=True,
    )
    for problem in problems:
        singles = {measure: single for measure in MEASURES if (single := problem.best_one_thread(measure=measure))}
        for speed_up in (speed_up for curve in timed_curves(problem) for speed_up in curve.speed_ups()[1:]):
            result = speed_up.ours
            table.add(
                problem.title,
                Field.naming(result.system),
                result.setting,
                estimated(result.run, units.seconds),
                *ratios(speed_up),
                *(ratio(SpeedUp(result, single, measure), single.system) for measure, single in singles.items()),
            )
    return table


def counter_figures(problems: list[Problem], looks: Looks) -> list[Figure]:
    """Bytes and imbalance against ranks, for the problems of one workload."""
    found, workload = counted_curves(problems), problems[0].workload
    if not found:
        return []
    sent = Figure(
        f"{workload.name}-bytes",
        f"{workload.title}: bytes sent",
        "All that ranks send each other in one repeat, status messages included. Lower is better. "
        f"These are counts, so they hold on any machine. The {_MOST_CURVES} largest are drawn at most.",
        ["dataset", "system", "ranks", "bytes_sent"],
        height=2.8,
    )
    imbalance = Figure(
        f"{workload.name}-imbalance",
        f"{workload.title}: work imbalance",
        "The arcs that the busiest rank reads in a whole run, over the mean of all ranks. 1× is perfect.",
        ["dataset", "system", "ranks", "work_imbalance"],
        height=2.8,
    )
    found = sorted(found, key=lambda curve: -curve.results[-1].counter("bytes_sent"))[:_MOST_CURVES]
    several = len({curve.solver for curve in found}) > 1
    counts = sorted({result.spec.ranks for curve in found for result in curve.results})
    for figure, counter, neutral, unit in (sent, "bytes_sent", 0, 2**20), (imbalance, "work_imbalance", 1, 1):
        for curve, dashes in zip(found, cycle(DASHES)):
            system, label = curve.results[0].system, curve.problem.label
            points = [(result.spec.ranks, result.counter(counter, neutral)) for result in curve.results]
            figure.axes.plot(
                *zip(*((ranks, value / unit) for ranks, value in points), strict=True),
                linestyle=dashes,
                label=shortened(label) + f" ({curve.solver})" * several,
                **looks.of(system),
            )
            figure.rows += [[label, curve.solver, *point] for point in points]
        count_ticks(figure.axes, counts)
        figure.axes.set_xlabel("Ranks")
        figure.legend(2 if several else 3, handlelength=3.5)
    sent.axes.set(ylabel="Sent (MiB)", ylim=(0, None))
    imbalance.axes.set(ylabel="Busiest rank over the mean", ylim=(0.98, max(imbalance.axes.get_ylim()[1], 1.2)))
    imbalance.axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}×"))
    return [sent, imbalance] if any(result.counter("work") for result in found[0].results) else [sent]


def counter_table(problems: list[Problem]) -> Table:
    table = Table(
        "communication",
        "Communication and balance",
        "Exact counts for one repeat, which includes every source of a search. A message is one vertex's value "
        "sent to one other rank.",
        ["Problem", "System", "Ranks []", "Rounds []", "Messages []", "Sent [bytes]", "Work imbalance [ratio]"],
        grouped=True,
    )
    for curve in counted_curves(problems):
        for result in curve.results[1:]:
            sent, imbalance = result.counter("bytes_sent"), result.counter("work_imbalance")
            table.add(
                curve.problem.title,
                Field(curve.solver, system=result.system),
                result.spec.ranks,
                int(result.counter("rounds")),
                int(result.counter("messages")) or "",
                Field.of(sent, units.size),
                Field.of(imbalance, units.times) if imbalance else "",
            )
    return table
