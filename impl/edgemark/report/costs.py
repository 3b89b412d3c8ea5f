"""What the speed costs: time that is not computing, memory, and cores."""

from collections import defaultdict
from dataclasses import replace
from itertools import product

from matplotlib.ticker import PercentFormatter

from edgemark.harness.results import MEASURES, Problem, Result, SpeedUp, above_idle
from edgemark.report import units
from edgemark.report.comparison import dot_plot, estimated
from edgemark.report.figures import INK, Figure, Looks, log_ticks, shortened
from edgemark.report.tables import Field, Table

_PARTS = {"compute": "#1a7fc4", "communication": "#e0620d", "waiting": "#a9b0ba"}
_MOST_BARS = 24


def _shared_out(problems: list[Problem]) -> list[tuple[Problem, Result]]:
    return [(p, result) for p in problems for result in p.results if result.timed and result.records[0]["shares"]]


def _share(result: Result, part: str) -> float:
    return sum(float(record["shares"][part]) for record in result.records) / len(result.records)


def time_table(problems: list[Problem]) -> Table:
    table = Table(
        "time-shares",
        "Compute, communication and waiting",
        "Shares of the run for the mean rank. Of a collective, the least time that any rank spends in it counts as "
        "communication, and the rest as waiting. Blocking on single messages is split alike. Ending early is waiting.",
        ["Problem", "System", "Setting", "Run [s]", *(f"{part.capitalize()} [share]" for part in _PARTS)],
        grouped=True,
    )
    for problem, result in _shared_out(problems):
        shares = (Field.of(_share(result, part), units.percent) for part in _PARTS)
        system = Field.naming(result.system)
        table.add(problem.title, system, result.setting, estimated(result.run, units.seconds), *shares)
    return table


def time_figures(problems: list[Problem]) -> list[Figure]:
    """For each system and workload, its longest run at each count of ranks."""
    longest = {}
    for problem, result in sorted(_shared_out(problems), key=lambda found: found[1].run.median):
        longest[problem.workload.name, result.system, result.spec.ranks] = problem, result
    shown = [longest[key] for key in sorted(sorted(longest, key=lambda key: -key[2])[:_MOST_BARS])]
    if not shown:
        return []
    figure = Figure(
        "time-shares",
        "Shares of a run",
        "Each bar is one run on several ranks: a system's longest on that workload. Computing includes packing "
        "messages. Much waiting means that the work is uneven, and much communication that the network is the limit.",
        ["workload", "problem", "system", "ranks", *_PARTS],
        height=1.0 + 0.19 * len(shown),
    )
    axes, left = figure.axes, [0.0] * len(shown)
    for part, colour in _PARTS.items():
        widths = [_share(result, part) for _, result in shown]
        axes.barh(range(len(shown)), widths, 0.72, left, color=colour, label=part)
        left = [start + width for start, width in zip(left, widths, strict=True)]
    figure.rows += [
        [p.workload.name, p.label, r.system, r.spec.ranks, *(_share(r, k) for k in _PARTS)] for p, r in shown
    ]
    axes.set_yticks(
        range(len(shown)), [f"{shortened(f'{p.workload.name}, {r.system}')} ×{r.spec.ranks}" for p, r in shown]
    )
    axes.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5), xlabel="Share of the run")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.tick_params(axis="y", length=0, labelcolor=INK)
    figure.legend(3)
    return [figure]


def _largest(problems: list[Problem]) -> list[Problem]:
    """Of each workload, the problem that is largest in memory, among those with two systems if it has any."""

    def size(problem: Problem) -> tuple[bool, int]:
        return len(problem.best_of_each_system()) > 1, problem.timed[0].input_bytes

    by_workload = defaultdict(list)
    for problem in (problem for problem in problems if problem.timed):
        by_workload[problem.workload.name].append(problem)
    return [max(own, key=size) for own in by_workload.values()]


def _above_idle_in_all(result: Result) -> int:
    return result.spec.ranks * max(map(above_idle, result.records))


def memory_table(problems: list[Problem]) -> Table:
    table = Table(
        "memory",
        "Memory on each workload's largest shared problem",
        "Each system at its fastest setting. The peak is the largest rank's resident size, with the mapped graph. "
        "Above idle takes off the interpreter and libraries, and counts every rank as the largest.",
        [
            "Problem",
            "Input [bytes]",
            "System",
            "Setting",
            "Peak [bytes]",
            "Above idle [bytes]",
            "Over the input [ratio]",
        ],
        grouped=True,
    )
    for problem in _largest(problems):
        for result in sorted(problem.best_of_each_system(), key=_above_idle_in_all):
            given, used = result.input_bytes, _above_idle_in_all(result)
            first, *sizes = (Field.of(size, units.size) for size in (given, result.peak_bytes, used))
            over = Field.of(used / given, units.times) if given else ""
            table.add(problem.title, first, Field.naming(result.system), result.setting, *sizes, over)
    return table


def memory_figures(problems: list[Problem], looks: Looks) -> list[Figure]:
    largest = _largest(problems)
    if not largest:
        return []
    figure = Figure(
        "memory",
        "Memory above idle",
        "Further left is smaller. Each band is a workload's largest shared problem, and the upright stroke is the "
        "size of its input. Each system is at its fastest setting, with all its ranks counted.",
        ["workload", "system", "setting", "above_idle_bytes", "input_bytes"],
    )
    for problem, result, y in dot_plot(figure, largest, looks, lambda problem: problem.workload.name, legend=False):
        given, used = result.input_bytes, _above_idle_in_all(result)
        figure.axes.plot(max(used, 2**12), y, **looks.of(result.system))
        name = shortened(result.system)
        figure.axes.annotate(name, (max(used, 2**12), y), (5, 0), textcoords="offset points", va="center", size=7.5)
        figure.axes.plot([given or 1] * 2, [y - 0.5, y + 0.5], color=INK, linewidth=0.9, solid_capstyle="butt")
        figure.rows.append([problem.title, result.system, result.setting, used, given])
    figure.axes.set_xlim(right=2.5 * figure.axes.get_xlim()[1])
    figure.axes.set_xlabel("Resident memory (log scale)")
    log_ticks(figure.axes.xaxis, units.size, base=2)
    return [figure]


def cores_table(problems: list[Problem]) -> Table:
    table = Table(
        "cost",
        "Cores needed to beat the best single thread",
        "The fewest cores on which a system is clearly faster than the best one-thread time of any other system "
        "(McSherry, Isard and Murray's COST). Where none that was tried is enough, the count is a bound.",
        ["Problem", "System", "Measure", "Best other thread [s]", "Cores needed []", "Speed there [ratio]"],
        grouped=True,
    )
    for problem in (replace(p, results=[r for r in p.results if r.spec.device == "cpu"]) for p in problems):
        systems = dict.fromkeys(result.system for result in problem.timed if result.cores > 1)
        for system, measure in product(systems, MEASURES):
            single = problem.best_one_thread(system, measure)
            if single is None:
                continue
            tried = [SpeedUp(result, single, measure) for result in problem.timed if result.system == system]
            ahead = sorted((s for s in tried if s.verdict == "faster"), key=lambda s: (s.ours.cores, -s.ratio.median))
            shown = ahead[0] if ahead else max(tried, key=lambda speed_up: speed_up.ratio.median)
            lack = "undecided" if shown.verdict == "undecided" else f"over {max(s.ours.cores for s in tried)}"
            cores = Field(str(shown.ours.cores), shown.ours.cores) if ahead else Field(lack, tone="muted")
            thread = Field.of(single.time(measure).median, units.seconds, single.system)
            table.add(problem.title, Field.naming(system), measure, thread, cores, estimated(shown.ratio, units.times))
    return table
