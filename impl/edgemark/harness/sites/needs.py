"""What a run will take, before anything is downloaded. The rates are rounded from results/reference.

Memory is meant to be near the truth and rather below it, since a run that does not fit is never tried.
Time is good to a factor of a few.
"""

from dataclasses import dataclass

from edgemark.common.parameters import Settings
from edgemark.graph.size import Size

_IDLE_BYTES = 160 * 2**20
_START_SECONDS = 3.0
_NANOSECONDS_TO_LOAD_AND_CHECK = 60
# The plain view of a search takes 4 bytes an arc, and a weighted one 12.
_WEIGHTED = ("sssp", "maxflow", "matching", "partition")


@dataclass(frozen=True)
class _Rate:
    # Resident bytes for each of the graph's own, and a core's nanoseconds for an edge in one pass.
    copies: float
    nanoseconds: float


_USUAL = _Rate(2, 100)
_OF_OURS = {
    "pagerank": _Rate(2, 2),
    "bfs": _Rate(2, 2),
    "wcc": _Rate(2, 2),
    "sssp": _Rate(2, 20),
    "cdlp": _Rate(3, 20),
    "lcc": _Rate(4, 300),
    "hyperanf": _Rate(2.5, 300),
    "maxflow": _Rate(3, 900),
    "matching": _Rate(1.1, 30),
    "partition": _Rate(6, 400),
    "embedding": _Rate(2, 10),
    "kge": _Rate(1.5, 8000),
    "stream": _Rate(4, 250),
}
# Over those. Any other library is taken to need half as much memory again, and three times as long.
_LIBRARY = _Rate(1.5, 3)
_BY_SYSTEM = {
    "dynamic": _Rate(1.4, 1),
    "networkit": _Rate(3, 3),
    "igraph": _Rate(5, 3),
    "lemon": _Rate(4, 90),
    "pbgl": _Rate(2, 30),
    "spark": _Rate(10, 80),
    "deepwalk": _Rate(2, 4000),
    "harp-style": _Rate(2, 8000),
    "distger-style": _Rate(2, 1500),
}


@dataclass(frozen=True)
class Needs:
    bytes_per_rank: int
    # Of the whole run, from its start to its record.
    seconds: float


def estimate(
    workload: str, system: str, ours: bool, size: Size, settings: Settings, ranks: int, cores: int, runs: int
) -> Needs:
    """`settings` are the problem's and the system's. `runs` counts the repeats and any warm-up."""
    rate, factor = _OF_OURS.get(workload, _USUAL), _BY_SYSTEM.get(system, _Rate(1, 1) if ours else _LIBRARY)
    vertices, entries, arcs = size.vertices or 0, size.entries or 0, size.arcs or 0
    graph = 8 * vertices + arcs * (12 if workload in (*_WEIGHTED, "kge") else 4) + 4 * vertices * (size.dimensions or 0)
    memory = graph * rate.copies * factor.copies + 4 * vertices * settings.get("dim", 0) * _tables(workload, settings)
    if settings.get("resident"):
        memory *= min(settings["resident"] * ranks / max(arcs, 1), 1)
    if settings.get("memory"):
        memory = min(memory, settings["memory"] * 2**20)
    passes = settings.get("iterations") or settings.get("epochs") or settings.get("sources") or 1
    work = (entries + vertices * (size.dimensions or 1)) * passes * rate.nanoseconds * factor.nanoseconds
    seconds = _START_SECONDS + (runs * work / cores + arcs * _NANOSECONDS_TO_LOAD_AND_CHECK) / 1e9
    return Needs(_IDLE_BYTES + int(memory / ranks), seconds)


def _tables(workload: str, settings: Settings) -> float:
    """How many tables of a row for each vertex are in memory. A table of `kge` has its optimiser's state beside it."""
    if workload != "kge":
        return 3 if workload == "spmm" else 2 if settings.get("form") == "spectral" else 1
    partitions = settings.get("partitions") or 1
    return min((settings.get("buffer") or 2) / partitions, 1)
