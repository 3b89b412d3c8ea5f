"""What an engine's options change, in any workload that it solves."""

from itertools import cycle

from edgemark.analysis.results import MEASURES, Problem
from edgemark.analysis.topics.streams import capped
from edgemark.common import units
from edgemark.report.render.figures import DASHES, Figure, Looks, log_ticks
from edgemark.report.render.tables import Field, Table, about, run_time


def exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    with_caps, table = [problem for problem in problems if capped(problem)], _pregel_table(problems)
    return [table, _cap_figure(with_caps, looks)] if with_caps else [table]


def _pregel_table(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "options", "what each option of the Pregel engine changes"),
        "Each figure is over that of the same ranks and threads with no option, so above 1× the option costs more.",
        "Dataset | Setting | Run [s] | Time [ratio] | First [ratio] | Sent [bytes] | Bytes [ratio] | "
        "Peak memory [ratio]",
    )
    for problem in problems:
        own = [result for result in problem.valid if result.system == "pregel"]
        plain = {(result.ranks, result.threads, result.device): result for result in own if not result.tuning}
        for result in (result for result in own if result.tuning):
            if base := plain.get((result.ranks, result.threads, result.device)):
                sent, usual = result.counter("bytes_sent"), base.counter("bytes_sent")
                times = [Field.of(result.time(measure).over(base.time(measure)), units.times) for measure in MEASURES]
                times = times if result.timed and base.timed else [Field(""), Field("")]
                traffic = (Field.of(sent, units.size), Field.of(sent / usual, units.times)) if usual else ("", "")
                memory = Field.of(result.peak_bytes / base.peak_bytes, units.times)
                table.add(problem.label, result.setting, run_time(result), *times, *traffic, memory)
    return table


def _cap_figure(problems: list[Problem], looks: Looks) -> Figure:
    figure = Figure(
        *about(problems[0], "resident", "the dynamic graph out of core"),
        "Time under a cap on resident arcs, over the time with none. On the CPU the other lists are in a file, which "
        "the system may well have cached: the cost is then that of the exchanges, and a real disk adds to it.",
        ["dataset", "setting", "resident_arcs", "slowdown", "arcs_read", "arcs_written"],
    )
    for problem, marker, dashes in zip(problems, cycle("opsD^v"), cycle(DASHES)):
        slowdowns = {reading.results[0]: reading.value.median for reading in capped(problem)}
        for result, slowdown in slowdowns.items():
            moved = result.counter("arcs_read"), result.counter("arcs_written")
            figure.rows.append([problem.label, result.setting, result.options["resident"], slowdown, *moved])
        caps, look = [result.options["resident"] for result in slowdowns], looks.of("dynamic", marker=marker)
        figure.axes.plot(caps, list(slowdowns.values()), lw=1, ls=dashes, label=problem.label, **look)
    figure.label("Resident arcs (log scale)", "Time over that in memory", xscale="log", ylim=(0, None))
    log_ticks(figure.axes.xaxis, units.count)
    figure.legend(1)
    return figure
