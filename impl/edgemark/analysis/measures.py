"""Every measure by its name, and those that suit any workload. docs/claims.md says what each reads."""

from collections.abc import Callable
from dataclasses import replace

from edgemark.analysis.projection import projection_error
from edgemark.analysis.readings import Asked, Measure, Reading, each, measure_of, quantity_of, selected
from edgemark.analysis.results import Problem, Result, above_idle, fastest, grouped, is_time, without
from edgemark.analysis.scaling import timed_curves, weak_curves
from edgemark.analysis.speedups import speed_ups
from edgemark.analysis.statistics import Estimate
from edgemark.analysis.topics import embedding, knowledge, matching, streams
from edgemark.common import units
from edgemark.common.shapes import as_list


def _ratio(problems: list[Problem], asked: Asked) -> list[Reading]:
    """`quantity` in the runs that `of` selects, over that in the runs of `over`, or alone if there is no `over`.

    The two sides agree in dataset and in every parameter that neither names, and two sides of one system in
    ranks and threads too. Otherwise each takes its best setting. The times of two systems are compared only where
    both answers are good enough to be ranked, unless `any_quality` leaves that to another target.
    """
    quantity, sides = quantity_of(asked), [asked[side] for side in ("of", "over") if side in asked] or [{}]
    named, readings = {key for side in sides for key in side}, []

    def alike(one: Result, other: Result) -> bool:
        free = one.system != other.system or "ranks" in named or "threads" in named
        return free or (one.ranks, one.threads) == (other.ranks, other.threads)

    for group in grouped(problems, lambda p: (p.dataset.name, without(p.params, *named))).values():
        usable = [result for problem in group for result in problem.valid if result.figure(quantity)]
        if is_time(quantity) and len({r.system for r in usable if any(map(r.matches, sides))}) > 1:
            usable = [r for r in usable if (r.timed if asked.get("any_quality") else r in r.problem.timed)]
        chosen: list[Result] = []
        for side in sides:
            if best := _best([r for r in usable if r.matches(side) and all(alike(r, o) for o in chosen)], asked):
                chosen.append(best)
        if len(chosen) == len(sides):
            of, *over = filter(None, (result.figure(quantity) for result in chosen))
            basis = " over ".join(f"{result.label} {result.setting}" for result in chosen)
            label = group[0].label if len(group) == 1 else group[0].dataset.shown
            readings.append(Reading(label, of.over(*over) if over else of, basis, tuple(chosen), is_time(quantity)))
    return readings


def _best(results: list[Result], asked: Asked) -> Result | None:
    """By the quantity's score on the validation split, where it has one, or else by time."""
    scores = {result: score.median for result in results if (score := result.figure(f"valid_{quantity_of(asked)}"))}
    return max(scores, key=scores.__getitem__) if scores else fastest(results, measure_of(asked))


def _against_libraries(problem: Problem, asked: Asked) -> Reading | None:
    gains = speed_ups(problem, measure_of(asked), as_list(asked.get("rival", [])))
    return next((Reading.of(found) for found in gains if found.ours.matches(asked.get("of", {}))), None)


def _two_ranks(problem: Problem, asked: Asked) -> Reading | None:
    gains = (found.under(measure_of(asked)) for curve in timed_curves(problem) for found in curve.speed_ups())
    doubled = (found for found in gains if found.ours.ours and found.ours.ranks == 2)
    return next((Reading.of(found) for found in doubled if found.ours.matches(asked.get("of", {}))), None)


def _weak_scaling(problems: list[Problem], asked: Asked) -> list[Reading]:
    readings, measure = [], measure_of(asked)
    for first, *_, last in (curve for curve in weak_curves(problems) if curve[0].matches(asked.get("of", {}))):
        gain = first.time(measure).over(last.time(measure)).scaled(last.metric("edges") / first.metric("edges"))
        basis = f"{last.setting} over {first.setting}"
        readings.append(Reading(last.problem.dataset.shown, gain, basis, (first, last), of_times=True))
    return readings


def _superstep(problem: Problem, asked: Asked) -> Reading | None:
    on_one_rank = (result for result in selected(problem.timed, asked) if result.ours and result.ranks == 1)
    if not (result := fastest(result for result in on_one_rank if result.counter("supersteps"))):
        return None
    supersteps = result.counter("supersteps") / result.records[0]["queries"]
    return Reading(problem.label, result.run.scaled(1e6 / supersteps), f"{supersteps:,.0f} supersteps", (result,))


def _bytes_per_arc(problem: Problem, asked: Asked) -> Reading | None:
    """The worst of our settings on one rank, with the mapped store counted in."""
    results = [result for result in selected(problem.valid, asked) if result.ours and result.ranks == 1]
    if not (results and (arcs := problem.dataset.arcs)):
        return None
    sizes = [above_idle(record) / arcs for result in results for record in result.records]
    return Reading.worst(sizes, f"{arcs:,} arcs", results)


def _peak_gibibytes(problem: Problem, asked: Asked) -> Reading | None:
    """The worst of our settings, with every rank taken to be as large as the largest."""
    if not (results := tuple(result for result in selected(problem.valid, asked) if result.ours)):
        return None
    peak = max(result.peak_bytes * result.ranks for result in results) / 2**30
    return Reading(problem.label, Estimate.of([peak]), f"{problem.dataset.edges:,} edges", results)


def _seconds_per_edge(problem: Problem, asked: Asked) -> Reading | None:
    result, edges = fastest(r for r in selected(problem.timed, asked) if r.ours), problem.dataset.edges
    if not (result and edges):
        return None
    return Reading(problem.label, result.run.scaled(1 / edges), f"{edges:,} edges", (result,))


def _growth(title: str, read: Callable[[Problem, Asked], Reading | None]) -> Measure:
    """The reading on the last dataset over that on the first."""

    def growth(problems: list[Problem], asked: Asked) -> list[Reading]:
        if len(readings := each(read)(problems, asked)) < 2:
            return []
        small, *_, large = readings
        return [replace(large, value=large.value.over(small.value), basis=f"{large.basis} over {small.basis}")]

    return Measure(title, growth, higher_is_better=False, spans=True)


def _in(unit: str) -> Callable[[float], str]:
    return lambda value: f"{units.digits(value)} {unit}"


BY_NAME = {
    "ratio": Measure("Ratio", _ratio),
    "value": Measure("Value", _ratio, units.digits),
    "against-libraries": Measure("Against the fastest rival", each(_against_libraries)),
    "two-ranks": Measure("Two ranks against one", each(_two_ranks)),
    "weak-scaling": Measure("Edges per second at the end of a weak scaling, over its start", _weak_scaling, spans=True),
    "superstep-microseconds": Measure("Time of a superstep", each(_superstep), lambda v: units.seconds(v / 1e6), False),
    "bytes-per-arc": Measure("Peak memory above idle, per arc", each(_bytes_per_arc), _in("B"), False),
    "peak-gibibytes": Measure("Peak memory of the ranks", each(_peak_gibibytes), _in("GiB"), False),
    "projection-error": Measure("Error of a projected count", each(projection_error), units.percent, False),
    "time-growth": _growth("Growth of the time per edge", _seconds_per_edge),
    "memory-growth": _growth("Growth of the memory per edge", _bytes_per_arc),
    "share-of-optimum": Measure(
        "Share of the optimum", each(matching.share_of_optimum), units.percent, topic="matching"
    ),
    "time-to-accuracy": Measure(
        "Time to a rival's accuracy", embedding.time_to_accuracy, topic="embedding", needs=("of", "over")
    ),
    "against-rebuilding": Measure("Against rebuilding a CSR", streams.against_rebuilding, topic="streams"),
    "over-uncapped": Measure("Under a cap, over all in memory", streams.over_uncapped, higher_is_better=False),
    "against-orderings": Measure(
        "Swaps of the best other ordering over BETA's", knowledge.against_orderings, topic="knowledge graphs"
    ),
    "over-budget": Measure("Peak memory above idle, over the budget", each(knowledge.over_budget), units.times, False),
}
