"""How near a matching comes to the heaviest, what its exchanges send, and a cut beside METIS's."""

from edgemark.analysis.readings import Asked, Reading
from edgemark.analysis.results import Problem, Result, fastest
from edgemark.analysis.statistics import Estimate


def ceiling(problem: Problem) -> tuple[float, str]:
    """The optimum where an exact system found it, and otherwise the proven bound; and which it is."""
    if exact := [result for result in problem.valid if result.metric("optimal")]:
        return exact[0].metric("weight"), f"of the optimum, by {exact[0].label}"
    return problem.valid[0].metric("upper_bound"), "of an upper bound"


def share(result: Result) -> float:
    return result.metric("weight") / most if (most := ceiling(result.problem)[0]) else 1.0


def share_of_optimum(problem: Problem, asked: Asked) -> Reading | None:
    result = fastest(result for result in problem.valid if result.matches(asked.get("of", {"ours": True})))
    return Reading(problem.label, Estimate.of([share(result)]), ceiling(problem)[1], (result,)) if result else None


def over_dense(result: Result) -> float | None:
    """Its bytes over those of the dense 1D exchange on as many ranks."""
    alike = (r.sent for r in result.problem.valid if (r.ranks, r.method) == (result.ranks, "ld, exchange=dense"))
    return result.sent / dense if result.sent and (dense := next(alike, None)) else None


def over_metis(result: Result) -> float | None:
    metis = next((other.metric("cut") for other in result.problem.valid if other.system == "metis"), 0)
    return result.metric("cut") / metis if metis else None
