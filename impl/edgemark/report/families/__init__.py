"""Families of workloads, in the order of the page."""

from edgemark.report.families import analytics, force, matching, outofcore
from edgemark.report.families.base import Family
from edgemark.report.measures import COMMON
from edgemark.workloads.base import Workload

FAMILIES = analytics.FAMILY, matching.FAMILY, force.FAMILY, outofcore.FAMILY
MEASURES = COMMON | {name: measure for family in FAMILIES for name, measure in family.measures.items()}


def workloads_in_order(workloads: dict[str, Workload]) -> list[tuple[Workload, Family | None]]:
    placed = {name: family for family in FAMILIES for name in family.workloads}
    return [(workloads[name], placed.get(name)) for name in dict.fromkeys([*placed, *workloads])]
