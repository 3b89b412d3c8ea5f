"""Ours against the fastest rival, which each measure chooses for itself."""

from collections import defaultdict
from statistics import geometric_mean

from edgemark.harness.results import MEASURES, Problem, SpeedUp
from edgemark.report import units
from edgemark.report.comparison import ratio
from edgemark.report.tables import Field, Table, to_csv

_KEY = (
    "Above 1× we are faster. First is the time from a loaded graph to the first answer, and run that of each further "
    "one. Green is a win and red a loss; the rest are level or undecided. † marks times from different sittings."
)


def best_speed_ups(problems: list[Problem], measure: str) -> list[tuple[Problem, SpeedUp]]:
    return [(problem, found) for problem in problems if (found := problem.best_speed_up(measure))]


def summary_table(problems: list[Problem]) -> Table:
    table = Table(
        "overview",
        "Ours against the fastest rival",
        f"The rival's time over that of our fastest system, each at its best setting under that measure. {_KEY}",
        ["Workload", "Measure", "Problems []", "Worst [ratio]", "Geometric mean [ratio]", "Best [ratio]"],
        grouped=True,
    )
    found: dict[str, dict[str, list[tuple[Problem, SpeedUp]]]] = defaultdict(lambda: defaultdict(list))
    for measure in reversed(MEASURES):
        for problem, speed_up in best_speed_ups(problems, measure):
            found[problem.workload.title][measure].append((problem, speed_up))
    for title, by_measure in found.items():
        for measure, own in by_measure.items():
            own.sort(key=lambda pair: pair[1].ratio.median)
            worst, best = (ratio(found, f"{p.label}, vs {found.against}") for p, found in (own[0], own[-1]))
            mean = geometric_mean(speed_up.ratio.median for _, speed_up in own)
            table.add(title, measure, len(own), worst, Field.of(mean, units.times), best)
    return table


def speed_up_table(problems: list[Problem]) -> Table:
    table = Table(
        "speedups",
        "Every speed-up",
        f"The fastest rival's time over ours, with a 99% interval over the launches. {_KEY}",
        ["Workload", "Dataset", "System", "First [ratio]", "First against", "Run [ratio]", "Run against"],
        grouped=True,
    )
    for problem in sorted(problems, key=lambda problem: problem.workload.title):
        firsts = {found.ours.system: found for found in problem.speed_ups("first")}
        for run in problem.speed_ups("run"):
            fields = [field for found in (firsts[run.ours.system], run) for field in (ratio(found), _rival(found))]
            table.add(problem.workload.title, problem.label, Field.naming(run.ours.system), *fields)
    return table


def _rival(speed_up: SpeedUp) -> Field:
    launches = speed_up.ratio.samples
    detail = f"{speed_up.verdict}, {launches} launch{'es' * (launches > 1)}"
    return Field(speed_up.against, detail=detail, system=speed_up.rival.system)


def speed_ups_csv(problems: list[Problem]) -> str:
    rows: list[list[object]] = []
    for problem in problems:
        for found in (found for measure in MEASURES for found in problem.speed_ups(measure)):
            who = problem.workload.name, problem.label, found.ours.system, found.rival.system
            rows.append([*who, found.measure, found.ratio.median, found.ratio.low, found.ratio.high, found.verdict])
    return to_csv(["workload", "dataset", "system", "rival", "measure", "ratio", "low", "high", "verdict"], rows)
