"""What the speed costs: time that is not computing, memory, and its bandwidth."""

from edgemark.analysis.results import Problem, Result, grouped, results_of
from edgemark.analysis.scaling import above_idle_in_all, bandwidths, time_shares
from edgemark.common import units
from edgemark.report.render.figures import INK, LABEL_WIDTH, Figure, log_ticks, stacked_bars
from edgemark.report.render.lettering import fitted
from edgemark.report.render.looks import Looks
from edgemark.report.render.tables import Field, Table, run_time, who
from edgemark.report.sections.comparison import dot_plot

_MOST_BARS = 24


def time_exhibits(problems: list[Problem]) -> list[Figure | Table]:
    table = Table(
        "time-shares",
        "Compute, communication and waiting",
        "Shares of the run for the mean rank. Of a collective, the least time that any rank spends in it counts as "
        "communication, and the rest as waiting. Blocking on single messages is split alike. Ending early is waiting.",
        "Problem | System | Setting | Run [s] | Compute [share] | Communication [share] | Waiting [share]",
    )
    results = [result for result in results_of(problems) if result.timed and result.records[0]["shares"]]
    for result in results:
        shares = (Field.of(share, units.percent) for share in time_shares(result).values())
        table.add(result.problem.title, *who(result), run_time(result), *shares)
    return [_time_figure(results), table] if results else []


def _time_figure(results: list[Result]) -> Figure:
    """For each system and workload, its longest run at each count of ranks."""
    longest = {(r.problem.workload.name, r.system, r.ranks): r for r in sorted(results, key=lambda r: r.run.median)}
    shown = {key: longest[key] for key in sorted(sorted(longest, key=lambda key: -key[2])[:_MOST_BARS])}
    figure = Figure(
        "time-shares",
        "Shares of a run",
        "Each bar is one run on several ranks: a system's longest on that workload. Computing includes packing "
        "messages. Much waiting means that the work is uneven, and much communication that the network is the limit.",
        ["workload", "problem", "system", "ranks", *time_shares(results[0])],
        rows=[[w, r.problem.name, s, n, *time_shares(r).values()] for (w, s, n), r in shown.items()],
    )
    labels = [f"{r.problem.workload.name}, {r.label} ×{r.ranks}" for r in shown.values()]
    stacked_bars(figure, labels, list(map(time_shares, shown.values())), "Share of the run")
    return figure


def memory_exhibits(problems: list[Problem], looks: Looks) -> list[Figure | Table]:
    """Of each workload, the problem that is largest in memory, among those with two systems if it has any."""
    groups = grouped((problem for problem in problems if problem.timed), lambda p: p.workload).values()
    largest = [max(own, key=lambda p: (len(p.best_of_each_system()) > 1, p.timed[0].input_bytes)) for own in groups]
    return [_memory_figure(largest, looks), _memory_table(largest), _bandwidth_table(problems)] if largest else []


def _memory_table(problems: list[Problem]) -> Table:
    table = Table(
        "memory",
        "Memory on each workload's largest shared problem",
        "Each system at its fastest setting. The peak is the largest rank's resident size, with the mapped graph. "
        "Above idle takes off the interpreter and libraries, and counts every rank as the largest.",
        "Problem | Input [bytes] | System | Setting | Peak [bytes] | Above idle [bytes] | Over the input [ratio]",
    )
    for problem in problems:
        for result in sorted(problem.best_of_each_system(), key=above_idle_in_all):
            given, used = result.input_bytes, above_idle_in_all(result)
            first, *sizes = (Field.of(size, units.size) for size in (given, result.peak_bytes, used))
            table.add(problem.title, first, *who(result), *sizes, Field.of(used / given, units.times) if given else "")
    return table


def _memory_figure(problems: list[Problem], looks: Looks) -> Figure:
    figure = Figure(
        "memory",
        "Memory above idle",
        "Further left is smaller. Each band is a workload's largest shared problem, and the upright stroke is the "
        "size of its input. Each system is at its fastest setting, with all its ranks counted.",
        ["workload", "system", "setting", "above_idle_bytes", "input_bytes"],
    )
    for result, y in dot_plot(figure, problems, looks, "Resident memory", by_workload=True).items():
        given, used, name = result.input_bytes, above_idle_in_all(result), fitted([result.label], LABEL_WIDTH, 1)[0]
        figure.axes.plot(max(used, 2**12), y, **looks.of(result.system))
        figure.axes.annotate(name, (max(used, 2**12), y), (5, 0), textcoords="offset points", va="center", size=7)
        figure.axes.plot([given or 1] * 2, [y - 0.5, y + 0.5], color=INK, linewidth=0.9, solid_capstyle="butt")
        figure.rows.append([result.problem.title, result.system, result.setting, used, given])
    figure.axes.set_xlim(right=8 * figure.axes.get_xlim()[1])
    log_ticks(figure.axes.xaxis, units.size, base=2)
    return figure


def _bandwidth_table(problems: list[Problem]) -> Table:
    table = Table(
        "bandwidth",
        "Share of the memory's bandwidth",
        "The traffic is the least that the workload needs, such as 4 bytes for each arc and each value read or written "
        "in an iteration. Reading a neighbour's value is not counted, so the real share is higher. The bandwidth is "
        "that of all cores reading, measured in the same sitting. Graphs that fit in the cache are left out.",
        "Problem | System | Setting | Traffic [bytes] | Achieved [bytes/s] | Bandwidth [bytes/s] | Used [share]",
    )
    for problem in problems:
        for result, achieved, bandwidth in bandwidths(problem):
            sizes = (Field.of(size, units.size) for size in (problem.least_bytes, achieved, bandwidth))
            table.add(problem.title, *who(result), *sizes, Field.of(achieved.scaled(1 / bandwidth), units.percent))
    return table
