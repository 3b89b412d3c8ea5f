"""Streams of updates: rates against the size of a batch, and latencies."""

from collections.abc import Callable

from edgemark.analysis.results import Problem
from edgemark.analysis.topics.streams import batch_sweeps
from edgemark.common import units
from edgemark.report.render.charts import Charts
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, who
from edgemark.report.sections.options import sweep_charts


def exhibits(problems: list[Problem], looks: Looks) -> list[Charts | Table]:
    found = [sweep for sweep in batch_sweeps(problems) if len(sweep.results) > 1]
    table = Table(
        *about(problems[0], "crossings", "in place against rebuilding"),
        "The rival makes a new SciPy CSR for each batch. It is the faster one for batches past the crossing, which is "
        "interpolated between the measured sizes.",
        "Stream | Best lead [ratio] | At a batch of [] | Crossing [updates]",
    )
    for sweep in (sweep for sweep in found if sweep.leads):
        best = max(sweep.leads, key=sweep.leads.__getitem__)
        table.add(sweep.title, Field.of(sweep.leads[best], units.times), best, Field(*sweep.crossing))
    rates = sweep_charts(problems, looks, "batch", ("batches",), "updates_per_second", units.count, "updates a second")
    rates.caption = (
        "The time of the queries is left out. A system that rebuilds pays for the whole graph with every batch."
    )
    return [rates, table, _latencies(problems)]


def _latencies(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "latencies", "rates, latencies and memory"),
        "Of each launch's last repeat, as medians over the rounds. The percentiles are of the time for a batch. Bytes "
        "are all that the structure has allocated at the end, for a library that tells.",
        "Dataset | System | Setting | Updates/s [] | Median [s] | 95% [s] | 99% [s] | Queries [s] | For an edge [B]",
    )
    shown: dict[str, Callable[[float], str]] = {"updates_per_second": units.count}
    shown |= {f"p{share}_batch_seconds": units.seconds for share in (50, 95, 99)}
    shown |= {"query_seconds": units.seconds, "bytes_per_edge": lambda size: f"{units.digits(size)} B"}
    for problem in problems:
        for result in problem.best_of_each_system():
            fields = (Field.of(result.median(quantity) or None, write) for quantity, write in shown.items())
            table.add(problem.label, *who(result), *fields)
    return table
