"""Who is faster, by how much and how surely; and which launches would settle what is still open."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from statistics import geometric_mean
from typing import Any, Literal

from edgemark.analysis.results import MEASURES, Problem, Result, fastest, grouped, in_one_sitting
from edgemark.analysis.statistics import MARGIN, MARGIN_ACROSS_SITTINGS, Estimate, Verdict, verdict
from edgemark.common.shapes import as_list

# The launches of each side that a target's verdict on times needs.
FEWEST_FOR_A_TARGET = 3


@dataclass(frozen=True)
class SpeedUp:
    """Two results on one problem, under one measure. Above 1, the ratio favours `ours`."""

    ours: Result
    rival: Result
    measure: str = "run"

    @cached_property
    def ratio(self) -> Estimate:
        return self.rival.time(self.measure).over(self.ours.time(self.measure))

    @property
    def one_sitting(self) -> bool:
        return in_one_sitting([self.ours, self.rival])

    @property
    def verdict(self) -> Verdict:
        return verdict(self.ratio, MARGIN if self.one_sitting else MARGIN_ACROSS_SITTINGS)

    @property
    def against(self) -> str:
        """The rival's name, which says so if it had fewer cores."""
        if self.rival.cores >= self.ours.cores:
            return self.rival.label
        return f"{self.rival.label} on {self.rival.cores} {'core' if self.rival.cores == 1 else 'cores'}"

    def under(self, measure: str) -> "SpeedUp":
        return replace(self, measure=measure)


class Standing:
    """Speed-ups on several problems, taken together."""

    def __init__(self, found: list[SpeedUp]) -> None:
        self.speed_ups, self.verdicts = found, Counter(speed_up.verdict for speed_up in found)
        ranked = sorted(found, key=lambda speed_up: speed_up.ratio.median)
        self.worst, self.best, self.mean = ranked[0], ranked[-1], geometric_mean(s.ratio.median for s in ranked)

    @property
    def verdict(self) -> Verdict | Literal["mixed"]:
        """That of more than half of the problems."""
        verdict, count = self.verdicts.most_common(1)[0]
        return verdict if 2 * count > len(self.speed_ups) else "mixed"

    @property
    def winner(self) -> Result | None:
        """A result of the system, on either side, that is the faster on more than half of the problems."""
        won = (
            s.ours if s.verdict == "faster" else s.rival for s in self.speed_ups if s.verdict in ("faster", "slower")
        )
        most = max(grouped(won, lambda result: result.system).values(), key=len, default=[])
        return most[0] if 2 * len(most) > len(self.speed_ups) else None


def speed_ups(problem: Problem, measure: str, rivals: Collection[str] = ()) -> list[SpeedUp]:
    """Each system of ours, the fastest first, against the fastest rival on its kind of device, or of `rivals`."""
    others = [result for result in problem.timed if not result.ours and (not rivals or result.system in rivals)]
    found: dict[str, SpeedUp] = {}
    for ours in sorted((r for r in problem.timed if r.ours), key=lambda result: result.time(measure).median):
        if rival := fastest((r for r in others if r.device == ours.device), measure):
            found.setdefault(ours.system, SpeedUp(ours, rival, measure))
    return list(found.values())


def standing(problems: list[Problem], measure: str) -> Standing | None:
    """Of our fastest system on each problem."""
    found = [speed_up for problem in problems for speed_up in speed_ups(problem, measure)[:1]]
    return Standing(found) if found else None


def against(problems: list[Problem], system: str, rival: str, measure: str) -> Standing | None:
    """Of one system over another, on the problems that both solved."""
    bests = ({result.system: result for result in problem.best_of_each_system(measure)} for problem in problems)
    found = [SpeedUp(best[system], best[rival], measure) for best in bests if system in best and rival in best]
    return Standing(found) if found else None


def wins(problems: list[Problem], measure: str) -> dict[str, Standing]:
    """By system, the most first: its leads over the runner-up, on the problems that it won."""
    rankings = (problem.best_of_each_system(measure) for problem in problems)
    won = grouped((SpeedUp(r[0], r[1], measure) for r in rankings if len(r) > 1), lambda lead: lead.ours.system)
    return {system: Standing(won[system]) for system in sorted(won, key=lambda system: -len(won[system]))}


def profile(problems: list[Problem], measure: str) -> dict[str, dict[Problem, float]]:
    """By system, its time over the fastest on each problem that it entered and two solved (Dolan and Moré, 2002)."""
    factors: dict[str, dict[Problem, float]] = defaultdict(dict)
    for problem in problems:
        times = {result.system: result.time(measure).median for result in problem.best_of_each_system(measure)}
        if len(times) > 1:
            for result in (result for result in problem.results if result.entered):
                factors[result.system][problem] = times.get(result.system, inf) / min(times.values())
    return factors


def further_launches(problem: Problem, targets: Sequence[Mapping[str, Any]] = ()) -> list[Result]:
    """Those to launch again: each side of a speed-up that is open, as far as its `rounds` allow.

    A side that has had fewer launches than the other catches up alone.
    """
    due = set()
    for speed_up in _open_speed_ups(problem, targets):
        behind = [side for side in (speed_up.ours, speed_up.rival) if len(side.records) == speed_up.ratio.samples]
        if all(len(side.records) < side.most_rounds for side in behind):
            due.update(behind)
    return [result for result in problem.results if result in due]


def _open_speed_ups(problem: Problem, targets: Sequence[Mapping[str, Any]]) -> Iterator[SpeedUp]:
    """Those that are undecided, and those that a target judges and that have too few launches for it."""
    for measure in MEASURES:
        yield from (found for found in speed_ups(problem, measure) if found.verdict == "undecided")
        for target in (target for target in targets if target["measure"] == "against-libraries"):
            asked = problem.workload.name in as_list(target["workloads"])
            if asked and problem.dataset.name in as_list(target["datasets"]):
                judged = speed_ups(problem, measure, as_list(target.get("rival", [])))[:1]
                yield from (found for found in judged if found.ratio.samples < FEWEST_FOR_A_TARGET)
