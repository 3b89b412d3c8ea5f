"""Projected strong scaling, beside what was run."""

from edgemark.analysis.projection import Projection, projected
from edgemark.analysis.results import Problem, results_of
from edgemark.common import units
from edgemark.report.render.figures import MUTED, Figure, count_ticks, log_ticks
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, run_time, sent


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    found = next(filter(None, (projected(result) for result in results_of(problems))), None)
    return [_figure(found, looks), _table(found)] if found else []


def _figure(projection: Projection, looks: Looks) -> Figure:
    base, points, study = projection.base, projection.points, projection.base.problem.study
    network = study.network or {}
    origin = "stated in the suite" if study.network_is_stated else "measured between two ranks within this machine"
    figure = Figure(
        *about(base.problem, "projection", f"projected strong scaling of {base.label} on {base.problem.label}"),
        f"A projection, not a measurement. Each step takes the busiest rank's work at {units.count(projection.rate)} "
        f"arcs/s, fitted to the run at {base.ranks}×{base.threads}; plus the most bytes that a rank sends, at "
        f"{units.size(network['bandwidth'])}/s; plus {units.seconds(network['latency'])} for each of its messages. "
        f"That network is {origin}. Work and bytes are counted exactly from the partition. Caches, contention, packing "
        "and overlap are left out.",
        ["ranks", "projected_s", "computing_s", "communicating_s", "measured_s"],
        rows=[[p.ranks, p.seconds, p.computing, p.communicating, p.measured] for p in points],
    )
    axes, ranks, look = figure.axes, [point.ranks for point in points], looks.of(base.system)
    axes.plot(ranks, [point.seconds for point in points], "--", color=look["color"], label="projected")
    axes.plot(ranks, [p.computing for p in points], ":", color=MUTED, linewidth=0.9, label="computing")
    timed = [(point.ranks, point.measured) for point in points if point.measured]
    axes.plot(*zip(*timed, strict=True), label="measured", **looks.of(base.system, linestyle=""))
    figure.label("Ranks", "Run time", grid="y", yscale="log")
    count_ticks(axes, [count for count in ranks if count.bit_count() == 1])
    log_ticks(axes.yaxis, units.seconds)
    figure.legend()
    return figure


def _table(projection: Projection) -> Table:
    table = Table(
        *about(projection.base.problem, "projection-error", "the projection beside what was run"),
        "The error is the projected time over the measured one, less 1. A run with more ranks than cores checks only "
        "the bytes.",
        "Ranks [] | Projected [s] | Measured [s] | Error [share] | Projected traffic [bytes] | Sent [bytes]",
        grouped=False,
    )
    for point in projection.points:
        if result := point.result:
            error = Field.of(point.error, "{:+.0%}".format)
            sizes = Field.of(point.sent, units.size), sent(result)
            times = Field.of(point.seconds, units.seconds), run_time(result)
            table.add(point.ranks, *times, Field.muted("fitted") if result is projection.base else error, *sizes)
    return table
