"""Strong scaling projected from exact counts, to more ranks than were run. No target or claim reads it."""

from dataclasses import dataclass

from edgemark.analysis.results import Result


@dataclass(frozen=True)
class Point:
    ranks: int
    computing: float
    communicating: float
    sent: int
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


@dataclass(frozen=True)
class Projection:
    # The run to which the rate, in arcs a second, is fitted.
    base: Result
    rate: float
    points: list[Point]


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
    points = [Point(ranks, cost.work / rate, talk[ranks], cost.sent, made.get(ranks)) for ranks, cost in costs.items()]
    return Projection(base, rate, points)
