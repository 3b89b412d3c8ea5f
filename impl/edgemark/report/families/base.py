"""What a family of workloads adds to the page, beyond what every workload gets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from edgemark.harness.results import Problem
from edgemark.harness.suites.suite import Suite
from edgemark.report.figures import Figure, Looks
from edgemark.report.measures import Measure
from edgemark.report.tables import Table


@dataclass(frozen=True)
class Family:
    workloads: tuple[str, ...]
    # Called with the problems of each workload that the suite has. Some may have no valid result.
    exhibits: Callable[[list[Problem], Looks, Suite], Sequence[Figure | Table]]
    measures: dict[str, Measure] = field(default_factory=dict)
    # The lowest comes first on the page.
    place: int = 9
