"""From run specs and their records to a result set."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace

from edgemark.analysis.results import grouped, problems_of
from edgemark.analysis.speedups import further_launches
from edgemark.common.shapes import as_list
from edgemark.data.dataset import Dataset
from edgemark.data.datasets import Generated
from edgemark.graph.store import Store
from edgemark.harness.runner.measure import anonymous
from edgemark.harness.sites.site import here
from edgemark.harness.suites.spec import RunSpec
from edgemark.harness.suites.suite import Suite
from edgemark.records import result_set as stored
from edgemark.records.record import Record
from edgemark.systems.registry import SYSTEMS


@dataclass(frozen=True)
class Run:
    spec: RunSpec
    record: Record


def result_set(
    suite: Suite, runs: list[Run], stores: Mapping[str, Store], absent: Collection[str] = ()
) -> stored.ResultSet:
    """Without the costs that projections need. `absent` names the datasets that could not be had."""
    labels, systems = suite.labels["datasets"], suite.labels["systems"]
    datasets = {
        name: _dataset(suite.datasets[name], stores.get(name), name in absent, labels.get(name, ""))
        for name in dict.fromkeys([*labels, *suite.datasets])
    }
    sides = {run.spec.system.name: suite.sides_with(run.spec.system) for run in runs}
    named = {run.spec.workload.name for run in runs}.union(*(as_list(target["workloads"]) for target in suite.targets))
    problems = grouped(enumerate(runs), lambda numbered: numbered[1].spec.problem).values()
    study = stored.StudyFacts(
        **{key: getattr(suite, key) for key in ("name", "title", "description", "reference", "targets", "claims")},
        on_cluster=suite.site is not here(),
        price=suite.price,
        declined=[[*pair, reason] for pair, reason in suite.declined.items()],
        workloads={
            name: stored.WorkloadFacts(*(getattr(workload, field.name) for field in fields(stored.WorkloadFacts)))
            for name, workload in suite.workloads.items()
            if name in named
        },
        systems={
            name: stored.SystemFacts(
                s.kind, s.summary, s.distributed, s in SYSTEMS.values(), sides[name], systems.get(name, "")
            )
            for name, s in ({name: suite.systems[name] for name in [*systems, *suite.ours]} | suite.systems).items()
            if name in sides
        },
        datasets=datasets,
        problems=[_problem(dict(numbered), datasets) for numbered in problems],
        costs=[],
        network=suite.network,
        network_is_stated=bool(suite.network),
        published_claims=suite.published_claims,
    )
    return stored.ResultSet(study, [run.record for run in runs])


def next_round(suite: Suite, runs: list[Run]) -> list[RunSpec]:
    problems = problems_of(result_set(suite, runs, {}))
    due = (result for problem in problems for result in further_launches(problem, suite.targets))
    return [replace(runs[result.lines[0]].spec, round=len(result.lines)) for result in due]


def _dataset(dataset: Dataset, store: Store | None, absent: bool, label: str) -> stored.DatasetFacts:
    generated = {"generator": dataset.generator, **dataset.settings} if isinstance(dataset, Generated) else None
    summary = store.summary if store else {}
    counts = {field.name: summary[field.name] for field in fields(stored.DatasetFacts) if field.name in summary}
    return stored.DatasetFacts(dataset.name, dataset.credit, absent, generated, label=label, **counts)


def _problem(runs: dict[int, Run], datasets: Mapping[str, stored.DatasetFacts]) -> stored.PlannedProblem:
    """`runs` are by their lines."""
    planned, valid = [], []
    for lines in grouped(runs, lambda line: str(runs[line].spec)).values():
        spec, launches = runs[lines[0]].spec, [runs[line].record for line in lines]
        # The record's options, unlike the spec's, hold no path.
        setting = spec.ranks, spec.threads, spec.device, launches[0]["options"], list(map(anonymous, spec.tuning))
        planned.append(stored.PlannedRun(spec.system.name, *setting, spec.most_rounds, lines))
        if all(record["status"] == "ok" for record in launches):
            valid.append(launches)
    workload, dataset, bar, least = spec.workload, datasets.get(spec.dataset.name), None, None
    if valid and (quality := workload.quality(valid[0][0]["params"])):
        bar = stored.QualityBar(quality.metric, quality.title, quality.rule, quality.higher_is_better, workload.reseeds)
        bar = replace(bar, bar=float(quality.bar(list(map(bar.reached, valid)))))
    if valid and dataset:
        least = workload.least_bytes(dataset.vertices, dataset.arcs, valid[0][0]["params"])
    return stored.PlannedProblem(
        workload.name, spec.dataset.name, spec.params, bar, int(least) if least else None, planned
    )
