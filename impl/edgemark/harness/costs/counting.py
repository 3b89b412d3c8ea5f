"""Choosing the run that each workload's projection starts from, and counting its costs."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from edgemark.analysis.projection import CHECKED_AT, by_ranks
from edgemark.analysis.results import Result, problems_of, results_of
from edgemark.common.digests import digest, source_digest
from edgemark.common.files import read_json, write_json
from edgemark.graph.store import Store
from edgemark.harness.costs import embedding, matching, pagerank
from edgemark.harness.sites.link import measured_link
from edgemark.harness.suites.suite import Suite
from edgemark.records.result_set import Cost, ResultSet
from edgemark.workloads.base import Workload

CACHE = Path("results/projections")
RANKS = [2**power for power in range(11)]
# Counting reads every arc for each rank count, while the page waits.
MOST_ARCS = 2**30


def with_costs(results: ResultSet, suite: Suite, stores: Mapping[str, Store]) -> ResultSet:
    """Of the settings that ran on several rank counts, one that ran on 16, with the most timings and arcs."""
    on_cpu, chosen = [r for r in results_of(problems_of(results)) if r.timed and r.device == "cpu"], {}
    for model in pagerank, matching, embedding:
        timings = {}
        for result in (r for r in on_cpu if (r.problem.workload.name, r.system) == model.MODELS):
            series, arcs = by_ranks(result), result.problem.dataset.arcs
            if len(series) > 1 and 0 < arcs <= MOST_ARCS and model.covers(result.problem.params | result.options):
                timed = [series[ranks] for ranks in sorted(series) if series[ranks].timed]
                timings[timed[0]] = CHECKED_AT in series, len(timed), arcs
        if timings:
            chosen[model] = max(timings, key=timings.__getitem__)
    if not chosen or not (network := suite.network or measured_link(CACHE)):
        return results
    costs = []
    for model, base in chosen.items():
        costs += _counted(model, base, suite.workloads[base.problem.workload.name], stores[base.problem.dataset.name])
    return replace(results, study=replace(results.study, costs=costs, network=network))


def _counted(model: ModuleType, base: Result, workload: Workload, store: Store) -> list[Cost]:
    params, counts = base.records[0]["params"], sorted({*RANKS, *by_ranks(base)})
    graph, code = store.fingerprint(workload.view(params)), source_digest(Path(str(model.__file__)))
    path = CACHE / f"{workload.name}-{digest(graph, params, base.options, counts, code)}.json"
    if not path.exists():
        costs = model.costs(workload.graph_for(store, params), params | base.options, counts)
        write_json(path, [[*cost.path.tolist(), int(cost.sent.sum()), int(cost.messages.sum())] for cost in costs])
    return [Cost(base.lines[0], ranks, *amounts) for ranks, amounts in zip(counts, read_json(path), strict=True)]
