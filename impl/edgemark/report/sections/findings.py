"""The first screen: who won, by how much, how surely, and what failed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import log

from edgemark.analysis.claims import JudgedClaim
from edgemark.analysis.results import Problem, Result, grouped, results_of
from edgemark.analysis.scaling import timed_curves
from edgemark.analysis.speedups import SpeedUp, Standing, standing
from edgemark.analysis.statistics import Verdict
from edgemark.analysis.targets import JudgedTarget
from edgemark.common import units
from edgemark.records.record import FAILURES, NOT_RUN, Record
from edgemark.records.result_set import WorkloadFacts

MEASURE_TITLES = {"first": "To the first answer", "run": "Each further answer"}
_VERDICTS: tuple[Verdict, ...] = ("faster", "level", "undecided", "slower")
_HEADLINES = {"faster": "Ours win", "slower": "The rivals win", "mixed": "No overall winner"}
_HEADLINES |= {"level": "Level", "undecided": "Undecided"}
_MOST_NAMED = 3


@dataclass(frozen=True)
class Outcome:
    """A standing in words."""

    found: Standing

    @property
    def ours(self) -> str:
        return _name([speed_up.ours for speed_up in self.found.speed_ups], "Ours")

    @property
    def rival(self) -> str:
        return _name([speed_up.rival for speed_up in self.found.speed_ups], "the fastest rival")

    @property
    def headline(self) -> str:
        return f"{winner.label} wins" if (winner := self.found.winner) else _HEADLINES[self.found.verdict]

    @property
    def mean(self) -> str:
        return units.times(self.found.mean)

    @property
    def tally(self) -> dict[str, int]:
        return {verdict: count for verdict in _VERDICTS if (count := self.found.verdicts[verdict])}

    @property
    def rivals(self) -> str:
        return _listed([name for name, _ in Counter(s.against for s in self.found.speed_ups).most_common()])

    def marks(self, reach: float) -> Iterator[tuple[float, str, str]]:
        """For each problem: its place from 0 to 100 between 1/`reach` and `reach`, its verdict, and what it is."""
        for speed_up in self.found.speed_ups:
            ratio = speed_up.ratio.median
            said = f"{speed_up.ours.problem.label}: {units.times(ratio)} against {speed_up.against}, {speed_up.verdict}"
            yield round(50 + 50 * min(max(log(ratio, reach), -1), 1), 1), speed_up.verdict, said


def outcomes(problems: list[Problem]) -> dict[str, Outcome]:
    return {measure: Outcome(found) for measure in MEASURE_TITLES if (found := standing(problems, measure))}


def by_workload(problems: list[Problem]) -> dict[WorkloadFacts, dict[str, Outcome]]:
    groups = grouped(problems, lambda problem: problem.workload)
    return {workload: found for workload, own in groups.items() if (found := outcomes(own))}


def reach(found: dict[str, Outcome]) -> int:
    """The round factor at the ends of the strips."""
    ratios = [speed_up.ratio.median for outcome in found.values() for speed_up in outcome.found.speed_ups]
    widest = max((max(ratio, 1 / ratio) for ratio in ratios), default=1)
    return next((end for end in (2, 4, 10, 30) if widest <= end), 100)


def _name(results: list[Result], otherwise: str) -> str:
    return results[0].label if len({result.system for result in results}) == 1 else otherwise


def _listed(names: list[str], separator: str = ", ") -> str:
    rest = len(names) - _MOST_NAMED
    return separator.join(names[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def validity(records: list[Record]) -> str:
    statuses = Counter(record["status"] for record in records if record["status"] not in NOT_RUN)
    if not (tried := statuses.total()):
        return f"Nothing was run: none of {len(records)} runs could be tried."
    valid = statuses.pop("ok", 0)
    if statuses:
        return f"{valid} of {tried} runs gave a valid answer; the rest: {units.tally(statuses)}."
    return f"Every run gave a valid answer ({valid} in all)."


def failed(problems: list[Problem]) -> str:
    """Who did, and where."""
    results = (r for r in results_of(problems) if any(record["status"] in FAILURES for record in r.records))
    places = grouped(results, lambda result: result.problem.title).items()
    return _listed([f"{_listed([*dict.fromkeys(r.label for r in own)])} in {title}" for title, own in places], "; ")


def never_ran(problems: list[Problem]) -> dict[str, str]:
    """The systems that a user brought as their own and that had no run at all, with the cause."""
    own = grouped((r for r in results_of(problems) if r.ours and not r.facts.built_in), lambda result: result.label)
    unrun = (results[0] for results in own.values() if all(r.records[0]["status"] in NOT_RUN for r in results))
    return {result.label: result.records[0]["message"] for result in unrun}


def not_tried(problems: list[Problem]) -> list[tuple[str, str]]:
    """Each system that had a run left out, with the first cause. That of an absent system names its remedy."""
    causes: dict[str, str] = {}
    for result in (result for result in results_of(problems) if not result.problem.dataset.absent):
        if (record := result.records[0])["status"] in NOT_RUN:
            causes.setdefault(result.label, record["message"])
    return [(", ".join(systems), cause) for cause, systems in grouped(causes, causes.__getitem__).items()]


def findings(
    problems: list[Problem], claims: list[JudgedClaim], targets: list[JudgedTarget]
) -> Iterator[tuple[str, str]]:
    """The further sentences, each with the view that bears it out."""
    curves = (curve for problem in problems for curve in timed_curves(problem) if curve.results[0].ours)
    for axis, own in grouped(curves, lambda curve: curve.axis).items():
        yield _scaling([curve.speed_ups()[-1] for curve in own], axis), "scaling"
    if tested := Counter(claim.verdict for claim in claims if claim.readings):
        yield f"Claims that these runs test: {units.tally(tested)}.", "claims"
    if targets:
        verdicts = Counter(target.verdict for target in targets)
        goals, met = verdicts.pop("goal met", 0), verdicts.pop("met", 0)
        rest = "".join(f"; {count} {verdict}" for verdict, count in verdicts.items())
        yield f"{goals + met} of {len(targets)} targets are met, {goals} of them at the goal{rest}.", "targets"
    if vouching := ", ".join(dict.fromkeys(r.label for r in results_of(problems) if r.records[0].get("vouched"))):
        yield f"{vouching} prints no answer, so its runs are valid on its own verifier's word.", "validation"
    speeds = (speed_up for outcome in outcomes(problems).values() for speed_up in outcome.found.speed_ups)
    if mixed := sum(not speed_up.one_sitting for speed_up in speeds):
        yield f"{mixed} of the speed-ups mix times from different sittings, and are marked †.", "overview"


def _scaling(gains: list[SpeedUp], axis: str) -> str:
    most = max(gain.ours.cores for gain in gains)
    widest = Standing([gain for gain in gains if gain.ours.cores == most])
    worst, best = (f"{units.times(s.ratio.median)} ({s.ours.problem.title})" for s in (widest.worst, widest.best))
    return f"On {most} {axis}, a run's speed-up over one is {best if worst == best else f'from {worst} to {best}'}."
