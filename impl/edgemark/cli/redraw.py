"""`edgemark redraw`: a suite's page, tables and figures from stored records, with no run."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from edgemark.common.errors import InputError, look_up
from edgemark.common.progress import say
from edgemark.data.absent import Absent
from edgemark.graph.store import Header
from edgemark.harness.cell import Cell
from edgemark.harness.record import Record, read_records
from edgemark.harness.results import Run
from edgemark.harness.study import Study
from edgemark.harness.suite import Suite
from edgemark.report.page import write_report


def redraw(reference: str, folder: Path) -> None:
    """The datasets are got as for a run, since the page counts their vertices and edges."""
    study, file = Study({"suite": reference}), folder / "records.jsonl"
    if not (records := read_records(file)):
        raise InputError(f"{file} has no records")
    suite, cells = study.suite, defaultdict(list)
    summaries = {name: dataset.store(study.network).summary for name, dataset in suite.datasets.items()}
    for cell in (cell for cell in suite.cells if not cell.round):
        cells[cell.workload.name, cell.system.name, cell.dataset.name].append(cell)
    runs = []
    for record in records:
        dataset = record["dataset"]["name"]
        alike = (replace(cell, round=record["round"]) for cell in cells[record["workload"], record["system"], dataset])
        fitting = [cell for cell in alike if _fits(cell, record, summaries[dataset])]
        cell = max(fitting, key=lambda cell: len(cell.params)) if fitting else _cell_of(record, suite)
        # The suite's own ranks and threads follow the present machine.
        runs.append(Run(replace(cell, **{key: record[key] for key in ("ranks", "threads", "device")}), record))
    if not any(cells[r["workload"], r["system"], r["dataset"]["name"]] for r in records):
        raise InputError(f"{file} has no run that {reference} asks for")
    study.folder = folder
    write_report(study, runs, folder / "report.html")
    say(f"wrote {folder / 'report.html'}")


def _cell_of(record: Record, suite: Suite) -> Cell:
    """For a run that the suite asks for no longer, or with settings of an earlier release."""
    workload = look_up("workload", record["workload"], suite.workloads)
    system, name = look_up("system", record["system"], suite.systems), record["dataset"]["name"]
    params = {key: value for key, value in record["params"].items() if key in workload.parameters}
    params |= {"seed": params["seed"] - record["round"]} if workload.reseeds and "seed" in params else {}
    dataset = suite.datasets.get(name) or Absent(name, None, None, None)
    featured = system.name in suite.ours if suite.ours else None
    return Cell(workload, system, dataset, params, record["options"], round=record["round"], featured=featured)


def _fits(cell: Cell, record: Record, summary: Header) -> bool:
    """A record also names the sources that were drawn, and spells those that were given as the dataset does."""
    asked, recorded = cell.completed(summary) | cell.options, record["params"] | record["options"]
    same = all(str(recorded.get(key)) == str(value) for key, value in asked.items())
    return same and cell.options.keys() == record["options"].keys()
