"""Memory at scale, for targets."""

from edgemark.graph.store import Store
from edgemark.harness.results import Problem
from edgemark.harness.statistics import Estimate
from edgemark.report import units
from edgemark.report.families.base import Family
from edgemark.report.measures import Asked, Measure, Reading, each


def _peak_gibibytes(problem: Problem, store: Store, asked: Asked) -> Reading | None:
    """The worst of our settings, with every rank taken to be as large as the largest."""
    if not (results := tuple(result for result in problem.valid if result.ours)):
        return None
    peak = max(result.peak_bytes * result.spec.ranks for result in results) / 2**30
    return Reading(problem.label, Estimate.of([peak]), f"{store.summary['edges']:,} edges", results)


_PEAK = Measure("Peak memory of the ranks", each(_peak_gibibytes), lambda size: f"{units.digits(size)} GiB", False)
FAMILY = Family((), lambda *_: [], {"peak-gibibytes": _PEAK})
