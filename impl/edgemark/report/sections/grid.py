"""Times with the problems down and the systems across, and the same results for one dataset."""

from dataclasses import replace
from statistics import median

from edgemark.analysis.grid import Entrant, Grid
from edgemark.analysis.results import MEASURES, Problem
from edgemark.analysis.speedups import SpeedUp
from edgemark.common import units
from edgemark.report.render.tables import Field, Table, about

_TITLES = {"run": "time of each further answer", "first": "time to the first answer"}
_MARKS = {"out-of-memory": "OOM"}


def tables(problems: list[Problem]) -> list[Table]:
    return [_table(Grid(problems, measure)) for measure in reversed(MEASURES)]


def _table(grid: Grid) -> Table:
    study, times = grid.problems[0].study, [time for problem in grid.rows for time in grid.seconds(problem).values()]
    unit, scale = ("s", 1) if median(times or [1]) >= 1 else ("ms", 1e3)
    table = Table(
        *about(grid.problems[0], grid.measure, f"{_TITLES[grid.measure]}, in {unit}"),
        "",
        "Dataset",
        grouped=False,
        folded=False,
        unit=unit,
    )
    for system, device in grid.entrants:
        table.add_column(study.label_of(system) + ("" if device == "cpu" else " (GPU)"), "s", system)

    def fields(seconds: dict[Entrant, float]) -> dict[Entrant, Field]:
        least = min(seconds.values()) if len(seconds) > 1 else None
        return {who: Field(units.digits(t * scale), t, bold=t == least) for who, t in seconds.items()}

    for problem, cells in grid.rows.items():
        row = {who: Field(_MARKS.get(cell.lack, cell.lack), tone="bad") for who, cell in cells.items()}
        row |= fields(grid.seconds(problem))
        if winner := grid.clear_winner(problem):
            row[winner] = replace(row[winner], tone="good")
        table.add(problem.label, *(row.get(who, Field.muted("–")) for who in grid.entrants))
    for mean in grid.means:
        whole, row = len(mean.problems) == len(grid.rows), fields(mean.seconds)
        label = "Geometric mean" if whole else f"Geo. mean of {len(mean.problems)}"
        table.add(label, *(row.get(who, Field.muted("–")) for who in grid.entrants))
        table.totals += 1
        table.caption = "" if whole else "A mean of fewer is over the rows that its systems all solved."
    return table


def dataset_table(name: str, problems: list[Problem]) -> Table:
    table = Table(
        name,
        "Every workload",
        "Each system at its fastest setting, the fastest first. A bar is a time's share of the longest in its problem.",
        "Workload | System | First [s] | Run [s] | Over the fastest [ratio]",
        folded=False,
    )
    for problem in problems:
        title = ", ".join([problem.workload.title, *problem.particulars.values()])
        runs, firsts = problem.best_of_each_system(), {r.system: r for r in problem.best_of_each_system("first")}
        longest = max((result.first.median for result in firsts.values()), default=0)
        for result in runs:
            first, run = firsts[result.system].first.median, result.run.median
            times = Field.barred(first, longest, units.seconds), Field.barred(run, runs[-1].run.median, units.seconds)
            behind = Field.of(SpeedUp(runs[0], result).ratio.median, units.times)
            table.add(title, Field.naming(result), *times, behind)
        for (system, _), cell in Grid([problem], "run").rows.get(problem, {}).items():
            if cell.lack:
                table.add(
                    title, Field(problem.study.label_of(system), system=system), Field(cell.lack, tone="bad"), "", ""
                )
    return table
