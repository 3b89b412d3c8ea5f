"""Families of workloads, a file each with its `FAMILY`."""

from edgemark.common.discovery import modules_of
from edgemark.report.families.base import Family
from edgemark.report.measures import COMMON
from edgemark.workloads.base import Workload

FAMILIES: list[Family] = [module.FAMILY for module in modules_of(__name__) if hasattr(module, "FAMILY")]
MEASURES = COMMON | {name: measure for family in FAMILIES for name, measure in family.measures.items()}


def workloads_in_order(workloads: dict[str, Workload]) -> list[tuple[Workload, Family | None]]:
    placed: dict[str, Family | None] = {name: family for family in FAMILIES for name in family.workloads}
    return [(workloads[name], placed.get(name)) for name in dict.fromkeys([*placed, *workloads])]
