"""Across all workloads: who wins where, and how far behind the others are."""

from collections import Counter, defaultdict
from math import inf
from statistics import geometric_mean

from matplotlib.ticker import PercentFormatter

from edgemark.harness.results import MEASURES, Problem, SpeedUp
from edgemark.report import units
from edgemark.report.figures import DASHES, Figure, Looks, log_ticks
from edgemark.report.tables import Field, Table

MOST_CURVES = 10
_WIDEST = 100


def _contested(problems: list[Problem]) -> list[Problem]:
    return [problem for problem in problems if len(problem.best_of_each_system()) > 1]


def winners(problems: list[Problem]) -> Table:
    table = Table(
        "winners",
        "Who wins where",
        "The fastest valid system on each problem that two or more solved, under each measure. A win is clear where "
        "the launches decide it, and the lead is the runner-up's time over the winner's.",
        ["Workload", "Measure", "Winner", "Wins []", "Clear []", "Mean lead [ratio]", "On"],
        grouped=True,
    )
    wins: dict[tuple[str, str], dict[str, list[tuple[str, SpeedUp]]]] = defaultdict(lambda: defaultdict(list))
    for problem in _contested(problems):
        for measure in reversed(MEASURES):
            winner, second, *_ = problem.best_of_each_system(measure)
            wins[problem.workload.title, measure][winner.system].append(
                (problem.label, SpeedUp(winner, second, measure))
            )
    for (title, measure), by_system in wins.items():
        for system, won in sorted(by_system.items(), key=lambda item: -len(item[1])):
            lead = geometric_mean(speed_up.ratio.median for _, speed_up in won)
            where = "; ".join(label for label, _ in won[:4]) + f"; and {len(won) - 4} more" * (len(won) > 4)
            clear = sum(speed_up.verdict == "faster" for _, speed_up in won)
            table.add(title, measure, Field.naming(system), len(won), clear, Field.of(lead, units.times), where)
    return table


def profiles(problems: list[Problem], looks: Looks) -> list[Figure]:
    found = (_profile(_contested(problems), looks, measure) for measure in reversed(MEASURES))
    return [figure for figure in found if figure.rows]


def _profile(problems: list[Problem], looks: Looks, measure: str) -> Figure:
    """After Dolan and Moré (2002), except that each system has only the problems that it entered."""
    figure = Figure(
        f"profile-{measure}",
        f"Performance profile: {measure}",
        "The share of its problems on which a system is within a factor of the fastest. Higher and further left is "
        "better. Each has only the problems that it entered, counted in brackets; one that it failed, or solved too "
        f"poorly to be ranked, is never reached. Only the {MOST_CURVES} that entered most are drawn, and "
        "none with under a fifth of the first's problems.",
        ["system", "workload", "problem", "over_the_fastest"],
        height=3.6,
    )
    factors = defaultdict(list)
    for problem in problems:
        times = dict.fromkeys((result.system for result in problem.results if result.entered), inf)
        for result in problem.timed:
            times[result.system] = min(times[result.system], result.time(measure).median)
        for system, seconds in times.items():
            factors[system].append(seconds / min(times.values()))
            figure.rows.append([system, problem.workload.name, problem.label, factors[system][-1]])
    drawn: Counter[tuple[str, str]] = Counter()
    end = 1.3 * min(max((f for own in factors.values() for f in own if f < inf), default=1), _WIDEST)
    entered = Counter({system: len(own) for system, own in factors.items()}).most_common(MOST_CURVES)
    for system, count in (found for found in entered if 5 * found[1] >= entered[0][1]):
        steps = [1, *sorted(factor for factor in factors[system] if 1 < factor < end), end]
        shares = [sum(factor <= step for factor in factors[system]) / count for step in steps]
        # Systems of different workloads may share a look.
        label, look = f"{system} ({count})", looks.of(system)
        look["linestyle"] = DASHES[drawn[looks[system]] % len(DASHES)]
        drawn[looks[system]] += 1
        figure.axes.step(steps, shares, where="post", markevery=[0], linewidth=1.3, label=label, clip_on=False, **look)
    figure.axes.set(xscale="log", xlim=(1, end), ylim=(0, 1.02), ylabel="Share of its problems")
    figure.axes.set_xlabel("Time over the fastest system's (log scale)")
    figure.axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.axes.grid(linewidth=0.6)
    log_ticks(figure.axes.xaxis, lambda value: f"{value:g}×")
    if factors:
        figure.legend(3, handlelength=3)
    return figure
