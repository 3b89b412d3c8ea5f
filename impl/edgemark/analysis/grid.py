"""The table that every paper has: problems down, systems across, and a geometric mean."""

from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean

from edgemark.analysis.results import Problem, Result, fastest, grouped, results_of
from edgemark.analysis.speedups import SpeedUp
from edgemark.records.record import FAILURES

# A system, and its device.
Entrant = tuple[str, str]


@dataclass(frozen=True)
class Cell:
    # At its fastest setting that is ranked, if it has one. Otherwise `lack` says why not.
    result: Result | None
    lack: str = ""


@dataclass(frozen=True)
class Mean:
    problems: list[Problem]
    # Of those that solved all of them.
    seconds: dict[Entrant, float]


@dataclass(frozen=True)
class Grid:
    problems: list[Problem]
    measure: str

    @cached_property
    def entrants(self) -> list[Entrant]:
        """Those that were tried, in the order in which the study shows them."""
        order = list(self.problems[0].study.systems)
        tried = {(result.system, result.device) for result in results_of(self.problems) if result.entered}
        return sorted(tried, key=lambda entrant: (order.index(entrant[0]), entrant[1]))

    @cached_property
    def rows(self) -> dict[Problem, dict[Entrant, Cell]]:
        rows = {}
        for problem in self.problems:
            own = grouped((result for result in problem.results if result.entered), lambda r: (r.system, r.device))
            if own:
                rows[problem] = {entrant: self._cell(results) for entrant, results in own.items()}
        return rows

    def seconds(self, problem: Problem) -> dict[Entrant, float]:
        return {who: cell.result.time(self.measure).median for who, cell in self.rows[problem].items() if cell.result}

    def clear_winner(self, problem: Problem) -> Entrant | None:
        """The fastest, if its launches call it faster than the next."""
        results = (cell.result for cell in self.rows[problem].values() if cell.result)
        ranked = sorted(results, key=lambda result: result.time(self.measure).median)
        clear = len(ranked) > 1 and SpeedUp(ranked[0], ranked[1], self.measure).verdict == "faster"
        return (ranked[0].system, ranked[0].device) if clear else None

    @cached_property
    def means(self) -> list[Mean]:
        """Means compare only over the same problems. One is over those of the system that solved the most, and
        another, where that leaves systems out, over those that as many as possible share.
        """
        solved = {who: {p for p in self.rows if who in self.seconds(p)} for who in self.entrants}
        found: list[set[Problem]] = []
        for own in sorted(solved.values(), key=len, reverse=True):
            if len(shared := own & found[-1] if found else own) > 1 and shared not in found:
                found[1:] = [shared]
        return [self._mean([problem for problem in self.rows if problem in shared]) for shared in found]

    def _mean(self, problems: list[Problem]) -> Mean:
        times = list(map(self.seconds, problems))
        entrants = (who for who in self.entrants if all(who in row for row in times))
        return Mean(problems, {who: geometric_mean(row[who] for row in times) for who in entrants})

    def _cell(self, results: list[Result]) -> Cell:
        if best := fastest((result for result in results if result in result.problem.timed), self.measure):
            return Cell(best)
        if any(result.timed for result in results):
            return Cell(None, "too inexact")
        statuses = {record["status"] for result in results for record in result.records}
        return Cell(None, next((status for status in FAILURES if status in statuses), "unvalidated"))
