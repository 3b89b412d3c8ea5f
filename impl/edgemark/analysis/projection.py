"""Strong scaling projected from exact counts, to more ranks than were run. No target or claim reads its times."""

from dataclasses import dataclass

from edgemark.analysis.readings import Asked, Reading
from edgemark.analysis.results import Problem, Result
from edgemark.analysis.statistics import Estimate

# The ranks of the run whose counters a projection is held against. It may have more ranks than cores.
CHECKED_AT = 16


@dataclass(frozen=True)
class Point:
    ranks: int
    computing: float
    communicating: float
    # Of all ranks, by the name of the counter.
    counts: dict[str, int | None]
    result: Result | None

    @property
    def seconds(self) -> float:
        return self.computing + self.communicating

    @property
    def measured(self) -> float | None:
        return self.result.median("run") if self.result else None

    @property
    def error(self) -> float | None:
        return self.seconds / self.measured - 1 if self.measured else None

    def counted(self, counter: str) -> float | None:
        return self.result.median(counter) if self.result else None

    def error_of(self, counter: str) -> float | None:
        """The projected count over that of the run, less 1. One rank sends nothing, and so has none."""
        projected, counted = self.counts[counter], self.counted(counter)
        return projected / counted - 1 if counted and projected is not None else None


@dataclass(frozen=True)
class Projection:
    # The run to which the rate, in arcs a second, is fitted.
    base: Result
    rate: float
    points: list[Point]

    @property
    def check(self) -> Point | None:
        """The run on the most ranks."""
        return next((point for point in reversed(self.points) if point.error_of("bytes_sent") is not None), None)


def by_ranks(result: Result) -> dict[int, Result]:
    """The valid results that differ from it in their ranks alone."""
    setting = result.method, result.threads, result.device
    return {r.ranks: r for r in result.problem.valid if (r.method, r.threads, r.device) == setting}


def projected(base: Result) -> Projection | None:
    """Only of a result whose costs were counted."""
    study = base.problem.study
    costs, network = {cost.ranks: cost for cost in study.costs if cost.line == base.lines[0]}, study.network
    if not (costs and network):
        return None
    talk = {ranks: c.bytes / network["bandwidth"] + c.messages * network["latency"] for ranks, c in costs.items()}
    # What the run did not spend on messages, it spent on its work.
    if (computing := base.run.median - talk[base.ranks]) <= 0:
        return None
    rate, made = costs[base.ranks].work / computing, by_ranks(base)
    points = [
        Point(ranks, c.work / rate, talk[ranks], {"bytes_sent": c.sent, "messages": c.messages_sent}, made.get(ranks))
        for ranks, c in costs.items()
    ]
    return Projection(base, rate, points)


def projection_error(problem: Problem, asked: Asked) -> Reading | None:
    """Its size, in `bytes_sent` or `messages`, at the most ranks that `of` selects."""
    counter = asked.get("quantity", "bytes_sent")
    points = (point for found in filter(None, map(projected, problem.valid)) for point in reversed(found.points))
    for point in points:
        error = point.error_of(counter) if counter in point.counts else None
        if point.result and point.result.matches(asked.get("of", {})) and error is not None:
            basis = f"{point.counts[counter]:,} projected and {point.counted(counter):,.0f} counted"
            return Reading(problem.label, Estimate.of([abs(error)]), basis, (point.result,))
    return None
