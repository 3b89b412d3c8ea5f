"""What systems say of themselves: their phases and counters, and what outside programs printed."""

from edgemark.analysis.results import Problem, results_of
from edgemark.common import units
from edgemark.records.record import own_counters
from edgemark.report.render.figures import Figure, stacked_bars
from edgemark.report.render.tables import Field, Table, about, run_time, who

_MOST_BARS = 24


def exhibits(problems: list[Problem]) -> list[Figure | Table]:
    return [*_phases_figure(problems), _figures_table(problems), _output_table(problems)]


def _phases_figure(problems: list[Problem]) -> list[Figure]:
    results = [result for problem in problems for result in problem.best_of_each_system() if result.phases]
    if not results:
        return []
    figure = Figure(
        *about(problems[0], "phases", "phases of a run"),
        "As the system reports them, at its fastest setting.",
        ["dataset", "system", "setting", "phase", "seconds"],
        rows=[[r.problem.name, r.system, r.setting, *phase] for r in results for phase in r.phases.items()],
    )
    figure.caption += f" These are the first {_MOST_BARS}; the table has all." if results[_MOST_BARS:] else ""
    several, shown = len({result.system for result in results}) > 1, results[:_MOST_BARS]
    labels = [f"{result.problem.label}, {result.label}" if several else result.problem.label for result in shown]
    stacked_bars(figure, labels, [result.phases for result in shown], "Share of the reported time")
    return [figure]


def _figures_table(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "reported", "phases and counters that systems report"),
        "In their own words: nothing here is validated. A counter is for one repeat, which includes every source.",
        "Dataset | System | Setting | Run [s]",
    )
    results = [r for r in results_of(problems) if r.valid and (r.phases or own_counters(r.records[0]))]
    phases = dict.fromkeys(name for result in results for name in result.phases)
    counters = dict.fromkeys(name for result in results for name in own_counters(result.records[0]))
    for names, unit in (phases, "s"), (counters, ""):
        for name in names:
            table.add_column(name, unit)
    for result in results:
        times = (Field.of(result.phases.get(name), units.seconds) for name in phases)
        counts = (Field.of(result.median(name), "{:,.12g}".format) for name in counters)
        table.add(result.problem.label, *who(result), run_time(result), *times, *counts)
    table.folded = len(results) > 8
    return table


def _output_table(problems: list[Problem]) -> Table:
    table = Table(
        *about(problems[0], "output", "what outside programs printed"),
        "The end of one run's output, from a launch that failed if one did. The logs in logs/measure have all of it.",
        "Dataset | System | Setting | Status | Output",
    )
    for result in results_of(problems):
        record = next((record for record in result.records if record["status"] != "ok"), result.records[0])
        if printed := record.get("output"):
            table.add(result.problem.label, *who(result), record["status"], Field(printed, tone="printed"))
    return table
