"""What a run will take, before anything is downloaded. The rates are rounded from results/reference.

Memory is meant to be near the truth and rather below it, since a run that does not fit is never tried.
Time is good to a factor of a few.
"""

import math
from dataclasses import dataclass

from edgemark.common.parameters import Settings
from edgemark.graph.size import Size
from edgemark.workloads.base import Workload

_IDLE_BYTES = 160 * 2**20
_START_SECONDS = 3.0
_NANOSECONDS_TO_LOAD_AND_CHECK = 60
# Factors of memory and time, over what a workload gives for our engines.
_LIBRARY = 1.5, 3
_BY_SYSTEM = {
    "dynamic": (1.4, 1),
    "networkit": (3, 3),
    "igraph": (5, 3),
    "lemon": (4, 90),
    "pbgl": (2, 30),
    "spark": (10, 80),
    "deepwalk": (2, 4000),
    "harp-style": (2, 8000),
    "distger-style": (2, 1500),
}


@dataclass(frozen=True)
class Needs:
    bytes_per_rank: int
    # Of the whole run, from its start to its record.
    seconds: float


def estimate(
    workload: Workload, system: str, ours: bool, size: Size, settings: Settings, ranks: int, cores: int, runs: int
) -> Needs:
    """`settings` are the problem's and the system's. `runs` counts the repeats and any warm-up."""
    larger, slower = _BY_SYSTEM.get(system, (1, 1) if ours else _LIBRARY)
    vertices, entries, arcs = size.vertices or 0, size.entries or 0, size.arcs or 0
    graph = 8 * vertices + arcs * workload.arc_bytes + 4 * vertices * (size.dimensions or 0)
    memory = graph * workload.copies * larger + 4 * vertices * settings.get("dim", 0) * workload.tables(settings)
    if settings.get("resident"):
        memory *= min(settings["resident"] * ranks / max(arcs, 1), 1)
    if settings.get("memory"):
        memory = min(memory, settings["memory"] * 2**20)
    # A rank holds its vertices' arrays, two supersteps' copies, and as many as it hears from others, packed both ways.
    heard = vertices * (1 - 1 / ranks) * -math.expm1(-arcs / max(vertices, 1) / ranks)
    memory += workload.vertex_bytes(settings) * (3 * vertices + 2 * ranks * heard)
    passes = settings.get("iterations") or settings.get("epochs") or settings.get("sources") or 1
    work = (entries + vertices * (size.dimensions or 1)) * passes * workload.edge_nanoseconds * slower
    seconds = _START_SECONDS + (runs * work / cores + arcs * _NANOSECONDS_TO_LOAD_AND_CHECK) / 1e9
    return Needs(_IDLE_BYTES + int(memory / ranks), seconds)
