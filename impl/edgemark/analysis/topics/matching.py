"""How near a matching comes to the heaviest."""

from edgemark.analysis.readings import Asked, Reading
from edgemark.analysis.results import Problem, Result, fastest
from edgemark.analysis.statistics import Estimate


def ceiling(problem: Problem) -> tuple[float, str]:
    """The optimum where an exact system found it, and otherwise the proven bound; and which it is."""
    if exact := [result for result in problem.valid if result.metric("optimal")]:
        return exact[0].metric("weight"), f"of the optimum, by {exact[0].system}"
    return problem.valid[0].metric("upper_bound"), "of an upper bound"


def share(result: Result) -> float:
    return result.metric("weight") / most if (most := ceiling(result.problem)[0]) else 1.0


def share_of_optimum(problem: Problem, asked: Asked) -> Reading | None:
    result = fastest(result for result in problem.valid if result.matches(asked.get("of", {"ours": True})))
    return Reading(problem.label, Estimate.of([share(result)]), ceiling(problem)[1], (result,)) if result else None
