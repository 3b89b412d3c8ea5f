"""Projected strong scaling, beside what was run."""

from edgemark.analysis.projection import CHECKED_AT, Point, Projection, projected
from edgemark.analysis.results import Problem, results_of
from edgemark.common import units
from edgemark.report.render.figures import MUTED, Figure, count_ticks, log_ticks
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, about, run_time, sent

_ERROR = "{:+.1%}".format


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    found = next(filter(None, (projected(result) for result in results_of(problems))), None)
    return [_figure(found, looks), _table(found)] if found else []


def _errors(point: Point) -> list[float | None]:
    return [point.error_of("bytes_sent"), point.error_of("messages")]


def _checked(point: Point | None) -> str:
    lacking = f"The suite has no run on {CHECKED_AT} ranks to check the counts against."
    if point is None:
        return lacking
    errors = zip(("bytes", "messages"), _errors(point), strict=True)
    off = " and ".join(f"{_ERROR(error)} in {what}" for what, error in errors if error is not None)
    found = f"Against the counters of the run on {point.ranks} ranks, the error is {off}."
    return found if point.ranks >= CHECKED_AT else f"{found} {lacking}"


def _figure(projection: Projection, looks: Looks) -> Figure:
    base, points, study = projection.base, projection.points, projection.base.problem.study
    network = study.network or {}
    origin = "stated in the suite" if study.network_is_stated else "measured between two ranks within this machine"
    figure = Figure(
        *about(base.problem, "projection", f"projected strong scaling of {base.label} on {base.problem.label}"),
        f"A projection, not a measurement. Each step takes the busiest rank's work at {units.count(projection.rate)} "
        f"arcs/s, fitted to the run at {base.ranks}×{base.threads}; plus the most bytes that a rank sends, at "
        f"{units.size(network['bandwidth'])}/s; plus {units.seconds(network['latency'])} for each of its transfers. "
        f"That network is {origin}. Work and bytes are counted exactly from the partition. Caches, contention, packing "
        f"and overlap are left out. {_checked(projection.check)}",
        ["ranks", "projected_s", "computing_s", "communicating_s", "measured_s", "bytes_error", "messages_error"],
        rows=[[p.ranks, p.seconds, p.computing, p.communicating, p.measured, *_errors(p)] for p in points],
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
        "An error is the projected figure over the measured one, less 1. A run with more ranks than cores checks only "
        "the bytes and messages.",
        "Ranks [] | Projected [s] | Measured [s] | Error [share] | Projected traffic [bytes] | Sent [bytes] | "
        "Error of bytes [share] | Projected messages [] | Messages [] | Error of messages [share]",
        grouped=False,
    )
    for point in projection.points:
        if result := point.result:
            error = Field.of(point.error, "{:+.0%}".format)
            of_bytes, of_messages = (Field.of(found, _ERROR) for found in _errors(point))
            messages = (Field.of(count, units.count) for count in (point.counts["messages"], point.counted("messages")))
            sizes = Field.of(point.counts["bytes_sent"], units.size), sent(result), of_bytes, *messages, of_messages
            times = Field.of(point.seconds, units.seconds), run_time(result)
            table.add(point.ranks, *times, Field.muted("fitted") if result is projection.base else error, *sizes)
    return table
