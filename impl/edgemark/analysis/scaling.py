"""What more cores and ranks do, and what a run takes of the machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean, median

from edgemark.analysis.results import MEASURES, Problem, Result, above_idle, fastest, grouped
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.statistics import Estimate
from edgemark.records.record import was_disturbed

# The parameters of generators that count what they make. RMAT's `scale` is the logarithm of such a count.
COUNTS = ("vertices", "count", "entities", "triples")


@dataclass(frozen=True)
class Curve:
    """One system's results from one rank of one thread upwards, along `axis`: ranks or threads."""

    problem: Problem
    axis: str
    results: list[Result]

    @property
    def solver(self) -> str:
        """The system, with those options that are not at their defaults and that another of its runs lacks."""
        first = self.results[0]
        others = [result.tuning for result in self.problem.results if result.system == first.system]
        return " ".join([first.label, *(text for text in first.tuning if not all(text in own for own in others))])

    def over(self, base: Result, measure: str = "run") -> list[Estimate]:
        """The speed of each result over that of `base`."""
        return [Estimate.of([1.0]) if r is base else SpeedUp(r, base, measure).ratio for r in self.results]

    def speed_ups(self) -> list[SpeedUp]:
        """Of each result after the first."""
        return [SpeedUp(result, self.results[0]) for result in self.results[1:]]


def _curves(problem: Problem, axis: str, results: list[Result]) -> list[Curve]:
    along = sorted((r for r in results if r.cores == getattr(r, axis)), key=lambda result: result.cores)
    series = grouped(along, lambda result: (result.method, result.device)).values()
    return [Curve(problem, axis, found) for found in series if len(found) > 1 and found[0].cores == 1]


def timed_curves(problem: Problem) -> list[Curve]:
    """Ours come first."""
    found = _curves(problem, "ranks", problem.timed) + _curves(problem, "threads", problem.timed)
    return sorted(found, key=lambda curve: not curve.results[0].ours)


def serial_limit(result: Result, measure: str) -> tuple[float, float] | None:
    """Its serial share, and the speed-up that Amdahl's law then allows on its cores."""
    share = result.median(f"serial_{measure}")
    # Other work on its cores looks serial, and so does the start of a program that times itself.
    if share is None or result.self_timed or any(map(was_disturbed, result.records)):
        return None
    return share, 1 / (share + (1 - share) / result.cores)


def counted_curves(problems: list[Problem]) -> list[Curve]:
    return [curve for problem in problems for curve in _curves(problem, "ranks", problem.valid)]


def weak_curves(problems: list[Problem]) -> list[list[Result]]:
    """Timed results whose generated data grows with their ranks, or with the threads of one rank, by rising cores."""

    def likeness(result: Result, axis: str) -> str:
        made, units = result.problem.dataset.generated or {}, getattr(result, axis)
        share = {key: 2 ** made[key] / units for key in made.keys() & {"scale"}}
        share |= {key: made[key] / units for key in COUNTS if made.get(key)}
        return repr((result.method, result.problem.params, result.cores // units, result.device, made | share))

    generated = sorted((r for p in problems if p.dataset.generated for r in p.timed), key=lambda result: result.cores)
    by_ranks = grouped(generated, lambda result: likeness(result, "ranks"))
    by_threads = grouped((r for r in generated if r.ranks == 1), lambda result: likeness(result, "threads"))
    curves = *by_ranks.values(), *by_threads.values()
    return [curve for curve in curves if curve[0].cores < curve[-1].cores and curve[0].problem is not curve[-1].problem]


def efficiencies(curve: list[Result]) -> list[Estimate]:
    """Along a weak curve, the first time over each."""
    return [Estimate.of([1.0]), *(curve[0].run.over(later.run) for later in curve[1:])]


def against_threads(problem: Problem) -> list[SpeedUp]:
    """Each result on several ranks, over the same cores as the threads of one."""
    threaded = {(result.method, result.cores): result for result in problem.timed if result.ranks == 1}
    return [SpeedUp(r, base) for r in problem.timed if r.ranks > 1 and (base := threaded.get((r.method, r.cores)))]


def cores_needed(problem: Problem) -> Iterator[tuple[SpeedUp, int]]:
    """McSherry, Isard and Murray's COST, for each system and measure, with the most cores that were tried.

    The speed-up is over the best other single thread: on the fewest cores that are clearly faster, or else the best.
    """
    on_cpu = [result for result in problem.timed if result.device == "cpu"]
    for system in dict.fromkeys(result.system for result in on_cpu if result.cores > 1):
        for measure in MEASURES:
            if single := fastest((r for r in on_cpu if r.cores == 1 and r.system != system), measure):
                tried = [SpeedUp(result, single, measure) for result in on_cpu if result.system == system]
                tried.sort(key=lambda speed_up: -speed_up.ratio.median)
                ahead = (speed_up for speed_up in tried if speed_up.verdict == "faster")
                yield min(ahead, key=lambda s: s.ours.cores, default=tried[0]), max(s.ours.cores for s in tried)


def time_shares(result: Result) -> dict[str, float]:
    """Of a run on several ranks, as means over its launches."""
    parts = "compute", "communication", "waiting"
    return {part: fmean(record["shares"][part] for record in result.records) for part in parts}


def above_idle_in_all(result: Result) -> int:
    """With every rank taken to be as large as the largest."""
    return result.ranks * max(map(above_idle, result.records))


def bandwidths(problem: Problem) -> Iterator[tuple[Result, Estimate, float]]:
    """For our fastest result and the rivals', off the cache: the least traffic a second, and what memory can give."""
    on_cpu = [result for result in problem.timed if result.device == "cpu"]
    for result in filter(None, (fastest(r for r in on_cpu if r.ours is ours) for ours in (True, False))):
        measured = [record["provenance"].get("bandwidth", 0) for record in result.records]
        if problem.least_bytes and all(measured) and not result.fits_cache:
            achieved = result.run.inverse().scaled(problem.least_bytes)
            yield result, achieved, result.records[0]["nodes"] * median(measured)
