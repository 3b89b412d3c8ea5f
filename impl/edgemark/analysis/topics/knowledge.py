"""Out-of-core training: the swaps of each ordering, and memory against its budget."""

from edgemark.analysis.readings import Asked, Reading, selected
from edgemark.analysis.results import Problem, Result, above_idle, grouped, results_of
from edgemark.analysis.statistics import Estimate


def buffer_of(result: Result) -> tuple[int, int]:
    """The partitions in all, and in the buffer."""
    return int(result.metric("partitions")), int(result.metric("buffer"))


def per_epoch(result: Result, counter: str) -> int:
    """A resumed run counts only the epochs that it trained."""
    return int(result.counter(counter) // max(result.problem.params["epochs"] - result.metric("resumed_epochs"), 1))


def swapping(problems: list[Problem]) -> list[Result]:
    return [result for result in results_of(problems) if result.figure("waiting_seconds") and result.counter("swaps")]


def orderings(problems: list[Problem]) -> dict[tuple[int, int], dict[str, Result]]:
    """By `buffer_of`, a result for each ordering, where BETA has a rival. Swaps depend on no dataset."""
    by_size = grouped((result for result in swapping(problems) if result.system == "outofcore"), buffer_of)
    found = {size: {r.options.get("ordering", "beta"): r for r in by_size[size]} for size in sorted(by_size)}
    return {size: results for size, results in found.items() if "beta" in results and len(results) > 1}


def against_orderings(problems: list[Problem], asked: Asked) -> list[Reading]:
    readings = []
    for (partitions, buffer), found in orderings(problems).items():
        swaps = {ordering: per_epoch(result, "swaps") for ordering, result in found.items()}
        rival = min(sorted(swaps.keys() - {"beta"}), key=swaps.__getitem__)
        value, both = Estimate.of([swaps[rival] / swaps["beta"]]), (found["beta"], found[rival])
        readings.append(Reading(f"{buffer} of {partitions}", value, f"{rival} over beta", both))
    return [reading for reading in readings if selected(reading.results[:1], asked)]


def over_budget(problem: Problem, asked: Asked) -> Reading | None:
    """The worst of any run that was given a budget."""
    budgeted = [result for result in selected(problem.valid, asked) if "memory" in result.options]
    shares = [above_idle(record) / (r.options["memory"] * 2**20) for r in budgeted for record in r.records]
    return Reading.worst(shares, "; ".join(result.setting for result in budgeted), budgeted) if shares else None
