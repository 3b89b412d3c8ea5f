"""Across all workloads: ours against the fastest rival, who wins where, and how far behind the others are."""

from collections import Counter
from math import inf

from matplotlib.ticker import PercentFormatter

from edgemark.analysis.results import MEASURES, Problem, grouped
from edgemark.analysis.speedups import SpeedUp, profile, speed_ups, standing, wins
from edgemark.common import units
from edgemark.report.render.figures import Figure, log_ticks
from edgemark.report.render.looks import DASHES, Looks
from edgemark.report.render.tables import Field, Table, ratio, to_csv

_MOST_CURVES, _WIDEST, _MOST_NAMED = 10, 100, 4
_KEY = "Above 1× we are faster. Green is a win and red a loss; the rest are level or undecided."


def summary_table(problems: list[Problem]) -> Table:
    table = Table(
        "overview",
        "Ours against the fastest rival",
        f"The rival's time over that of our fastest system, each at its best setting under that measure. {_KEY}",
        "Workload | Measure | Problems [] | Worst [ratio] | Geometric mean [ratio] | Best [ratio]",
    )
    for workload, own in grouped(problems, lambda problem: problem.workload).items():
        for measure in reversed(MEASURES):
            if found := standing(own, measure):
                worst, best = (ratio(s, f"{s.ours.problem.label}, vs {s.against}") for s in (found.worst, found.best))
                table.add(workload.title, measure, len(found.speed_ups), worst, Field.of(found.mean, units.times), best)
    return table


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    profiles = {measure: profile(problems, measure) for measure in reversed(MEASURES)}
    figures = [_profile_figure(factors, measure, looks) for measure, factors in profiles.items() if factors]
    return [*figures, _winners_table(problems), summary_table(problems), _speed_up_table(problems)]


def _speed_up_table(problems: list[Problem]) -> Table:
    table = Table(
        "speedups",
        "Every speed-up",
        f"The fastest rival's time over ours, with a 99% interval over the launches. {_KEY}",
        "Workload | Dataset | System | First [ratio] | First against | Run [ratio] | Run against",
    )
    for problem in sorted(problems, key=lambda problem: problem.workload.title):
        firsts = {found.ours.system: found for found in speed_ups(problem, "first")}
        for run in speed_ups(problem, "run"):
            fields = [field for found in (firsts[run.ours.system], run) for field in (ratio(found), _rival(found))]
            table.add(problem.workload.title, problem.label, Field.naming(run.ours), *fields)
    return table


def _rival(speed_up: SpeedUp) -> Field:
    launches = f"{speed_up.ratio.samples} launches" if speed_up.ratio.samples > 1 else "1 launch"
    return Field(speed_up.against, detail=f"{speed_up.verdict}, {launches}", system=speed_up.rival.system)


def speed_ups_csv(problems: list[Problem]) -> str:
    rows: list[list[object]] = []
    for problem in problems:
        for found in (found for measure in MEASURES for found in speed_ups(problem, measure)):
            who = problem.workload.name, problem.name, found.ours.system, found.rival.system
            rows.append([*who, found.measure, found.ratio.median, found.ratio.low, found.ratio.high, found.verdict])
    return to_csv(["workload", "dataset", "system", "rival", "measure", "ratio", "low", "high", "verdict"], rows)


def _winners_table(problems: list[Problem]) -> Table:
    table = Table(
        "winners",
        "Who wins where",
        "The fastest valid system on each problem that two or more solved, under each measure. A win is clear where "
        "the launches decide it, and the lead is the runner-up's time over the winner's.",
        "Workload | Measure | Winner | Wins [] | Clear [] | Mean lead [ratio] | On",
        folded=False,
    )
    for workload, own in grouped(problems, lambda problem: problem.workload).items():
        for measure in reversed(MEASURES):
            for won in wins(own, measure).values():
                where, count = [lead.ours.problem.label for lead in won.speed_ups[:_MOST_NAMED]], len(won.speed_ups)
                where += [f"and {count - _MOST_NAMED} more"] if count > _MOST_NAMED else []
                figures = count, won.verdicts["faster"], Field.of(won.mean, units.times)
                table.add(workload.title, measure, Field.naming(won.best.ours), *figures, "; ".join(where))
    return table


def _profile_figure(factors: dict[str, dict[Problem, float]], measure: str, looks: Looks) -> Figure:
    figure = Figure(
        f"profile-{measure}",
        f"Performance profile: {measure}",
        "The share of its problems on which a system is within a factor of the fastest. Higher and further left is "
        "better. Each has only the problems that it entered, counted in brackets; one that it failed, or solved too "
        f"poorly to be ranked, is never reached. Only the {_MOST_CURVES} that entered most are drawn, and "
        "none with under a fifth of the first's problems.",
        ["system", "workload", "problem", "over_the_fastest"],
        height=2.4,
        rows=[[system, p.workload.name, p.name, f] for system, own in factors.items() for p, f in own.items()],
    )
    drawn: Counter[tuple[str, str]] = Counter()
    end = 1.3 * min(max(f for own in factors.values() for f in own.values() if f < inf), _WIDEST)
    entered = Counter({system: len(own) for system, own in factors.items()}).most_common(_MOST_CURVES)
    for system, count in (found for found in entered if 5 * found[1] >= entered[0][1]):
        steps = [1, *sorted(factor for factor in factors[system].values() if 1 < factor < end), end]
        shares = [sum(factor <= step for factor in factors[system].values()) / count for step in steps]
        # Systems of different workloads may share a look.
        label = f"{looks.study.label_of(system)} ({count})"
        look = looks.of(system, linestyle=DASHES[drawn[looks[system]] % len(DASHES)])
        drawn[looks[system]] += 1
        figure.axes.step(steps, shares, where="post", markevery=0.25, label=label, clip_on=False, **look)
    figure.label("Time over the fastest system's", "Share of its problems", xscale="log")
    figure.axes.set(xlim=(1, end), ylim=(0, 1.02))
    figure.axes.yaxis.set_major_formatter(PercentFormatter(1))
    log_ticks(figure.axes.xaxis, lambda value: f"{value:g}×")
    figure.legend(sample=2.5)
    return figure
