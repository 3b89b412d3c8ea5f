"""How near the kernels that must read the whole graph come to the speed of memory."""

from collections.abc import Callable
from statistics import median

from edgemark.common.parameters import Settings
from edgemark.harness.results import Problem, fastest
from edgemark.report import units
from edgemark.report.comparison import estimated
from edgemark.report.measures import Stores, arcs_of
from edgemark.report.tables import Field, Table

# From arcs, vertices and parameters. Searches and components may skip most arcs, so nothing bounds them.
_LEAST_BYTES: dict[str, Callable[[int, int, Settings], int]] = {
    "pagerank": lambda arcs, vertices, params: params["iterations"] * (4 * arcs + 8 * vertices),
    "matching": lambda arcs, vertices, params: 8 * arcs + 4 * vertices,
    "spmm": lambda arcs, vertices, params: 4 * arcs + 8 * vertices * params["dim"],
}


def bandwidth_table(problems: list[Problem], stores: Stores) -> Table:
    table = Table(
        "bandwidth",
        "Share of the memory's bandwidth",
        "The traffic is 4 bytes for each arc, each weight of a matching, and each value read or written, once in each "
        "iteration. Reading a neighbour's value is not counted, so the real share is higher. The bandwidth is "
        "that of all cores reading, measured in the same sitting. Graphs that fit in the cache are left out.",
        [
            "Problem",
            "System",
            "Setting",
            "Traffic [bytes]",
            "Achieved [bytes/s]",
            "Bandwidth [bytes/s]",
            "Used [share]",
        ],
        grouped=True,
    )
    for problem in (problem for problem in problems if problem.workload.name in _LEAST_BYTES):
        on_cpu = [result for result in problem.timed if result.spec.device == "cpu"]
        for result in filter(None, (fastest(r for r in on_cpu if r.ours is ours) for ours in (True, False))):
            first, bandwidths = result.records[0], [r["provenance"].get("bandwidth") for r in result.records]
            if (
                result.fits_cache
                or not all(bandwidths)
                or first["params"].get("tolerance")
                or problem.dataset not in stores
            ):
                continue
            store = stores[problem.dataset]
            least = _LEAST_BYTES[problem.workload.name](arcs_of(store), store.summary["vertices"], first["params"])
            achieved, bandwidth = result.run.inverse().scaled(least), first["nodes"] * median(bandwidths)
            table.add(
                problem.title,
                Field.naming(result.system),
                result.setting,
                Field.of(least, units.size),
                estimated(achieved, units.size),
                Field.of(bandwidth, units.size),
                estimated(achieved.scaled(1 / bandwidth), units.percent),
            )
    return table
