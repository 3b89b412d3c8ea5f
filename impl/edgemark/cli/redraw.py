"""`edgemark redraw`: a suite's page, tables and figures from stored records, with no run."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from edgemark.common.errors import InputError, look_up
from edgemark.common.parameters import Settings
from edgemark.common.progress import say
from edgemark.data.absent import Absent
from edgemark.graph.store import Header
from edgemark.harness.dag.study import Study
from edgemark.harness.record import Record, read_records
from edgemark.harness.results import Run
from edgemark.harness.suites.spec import RunSpec
from edgemark.harness.suites.suite import Suite
from edgemark.report.page import write_report


def redraw(reference: str, folder: Path) -> None:
    """The datasets are got as for a run, since the page counts their vertices and edges."""
    study, file = Study({"suite": reference}), folder / "records.jsonl"
    if not (records := read_records(file)):
        raise InputError(f"{file} has no records")
    suite, problems = study.suite, defaultdict[tuple[str, str], dict[str, RunSpec]](dict)
    summaries = {name: dataset.store(study.network).summary for name, dataset in suite.datasets.items()}
    for spec in suite.specs:
        problems[spec.workload.name, spec.dataset.name][repr(spec.params)] = spec
    if not any(problems[record["workload"], record["dataset"]["name"]] for record in records):
        raise InputError(f"{file} has no run that {reference} asks for")
    runs = []
    for record in records:
        dataset = record["dataset"]["name"]
        alike = (replace(spec, round=record["round"]) for spec in problems[record["workload"], dataset].values())
        fitting = [spec.params for spec in alike if _poses(spec, record, summaries[dataset])]
        params = max(fitting, key=lambda keys: sum(1 if key in record["params"] else -1 for key in keys), default=None)
        runs.append(Run(_spec_of(record, params, suite), record))
    study.folder = folder
    write_report(study, runs, folder / "report.html")
    say(f"wrote {folder / 'report.html'}")


def _spec_of(record: Record, params: Settings | None, suite: Suite) -> RunSpec:
    """`params` are the suite's for its problem, if it still has that. All else is as the record says."""
    workload = look_up("workload", record["workload"], suite.workloads)
    system, name = look_up("system", record["system"], suite.systems), record["dataset"]["name"]
    if params is None:
        params = {key: value for key, value in record["params"].items() if key in workload.parameters}
        params |= {"seed": params["seed"] - record["round"]} if workload.reseeds and "seed" in params else {}
    dataset = suite.datasets.get(name) or Absent(name, None, None, None)
    made = {key: record[key] for key in ("options", "ranks", "threads", "device", "round")}
    return RunSpec(
        workload, system, dataset, params, featured=system.name in suite.ours if suite.ours else None, **made
    )


def _poses(spec: RunSpec, record: Record, summary: Header) -> bool:
    """A record spells a source as the dataset does, and lacks the parameters that are newer than it."""
    recorded = record["params"]
    return all(str(recorded.get(key, value)) == str(value) for key, value in spec.completed(summary).items())
