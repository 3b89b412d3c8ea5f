"""A result set for records that have none, such as those of release 0.1, from their suite."""

from dataclasses import replace
from pathlib import Path

from edgemark.analysis.results import grouped
from edgemark.common.errors import InputError, look_up
from edgemark.common.parameters import Settings
from edgemark.data.absent import Absent
from edgemark.data.download import Network
from edgemark.graph.store import Header
from edgemark.harness.costs.counting import with_costs
from edgemark.harness.dag.results import Run, result_set
from edgemark.harness.suites.spec import RunSpec
from edgemark.harness.suites.suite import Suite, load_suite
from edgemark.records.record import Record, read_records
from edgemark.records.result_set import ResultSet


def recover(reference: str, file: Path) -> ResultSet:
    """The datasets are got as for a run, since the page counts their vertices and edges."""
    suite = load_suite(reference)
    if not (records := read_records(file)):
        raise InputError(f"{file} has no records")
    one_each = {spec.problem: spec for spec in suite.specs}.values()
    problems, runs = grouped(one_each, lambda spec: (spec.workload.name, spec.dataset.name)), []
    if not any((record["workload"], record["dataset"]["name"]) in problems for record in records):
        raise InputError(f"{file} has no run that {reference} asks for")
    stores = {name: dataset.store(Network.configured()) for name, dataset in suite.datasets.items()}
    for record in records:
        dataset = record["dataset"]["name"]
        alike = (replace(spec, round=record["round"]) for spec in problems.get((record["workload"], dataset), []))
        fitting = [spec.params for spec in alike if _same_problem(spec, record, stores[dataset].summary)]
        params = max(fitting, key=lambda keys: sum(1 if key in record["params"] else -1 for key in keys), default=None)
        runs.append(Run(_spec_of(record, params, suite), record))
    return with_costs(result_set(suite, runs, stores), suite, stores)


def _spec_of(record: Record, params: Settings | None, suite: Suite) -> RunSpec:
    """`params` are the suite's for its problem, if it still has that. All else is as the record says."""
    workload = look_up("workload", record["workload"], suite.workloads)
    system, name = look_up("system", record["system"], suite.systems), record["dataset"]["name"]
    if params is None:
        params = {key: value for key, value in record["params"].items() if key in workload.parameters}
        params |= {"seed": params["seed"] - record["round"]} if workload.reseeds and "seed" in params else {}
    dataset = suite.datasets.get(name) or Absent(name, None, None, None)
    made = record["options"], record["ranks"], record["threads"], record["device"]
    return RunSpec(workload, system, dataset, params, *made, round=record["round"])


def _same_problem(spec: RunSpec, record: Record, summary: Header) -> bool:
    """A record spells a source as the dataset does, and lacks the parameters that are newer than it."""
    recorded = record["params"]
    return all(str(recorded.get(key, value)) == str(value) for key, value in spec.completed(summary).items())
