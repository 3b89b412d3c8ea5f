"""`edgemark report --graph`: a suite's experiments on the user's own graphs."""

from pathlib import Path
from typing import Any

import yaml

from edgemark.common.errors import InputError
from edgemark.common.files import slug, write_text
from edgemark.common.shapes import as_list
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.harness.dag.study import RESULTS
from edgemark.harness.suites.suite import load_suite


def suite_for_graphs(suite: str, graphs: list[str], reading: dict[str, Any]) -> str:
    """Write a suite that has the experiments of `suite`, but for weak scaling, on these graphs. Return its path."""
    original = load_suite(suite)
    datasets: dict[str, dict[str, object]] = {}
    summaries = {}
    for graph in graphs:
        dataset = resolve(graph, **reading)
        summary = dataset.store(Network.configured()).summary
        if not summary["vertices"]:
            raise InputError(f"{graph} is empty: it has no vertices")
        name = dataset.name if dataset.name not in datasets else f"{dataset.name} ({len(datasets) + 1})"
        datasets[name] = {"from": graph} | {key: value for key, value in reading.items() if value is not None}
        summaries[name] = summary

    content = {"title": ", ".join(datasets), "fresh": original.fresh, "datasets": datasets}
    content["plugins"] = list(map(str, original.plugins))
    content |= {"ours": original.ours} if original.ours else {}
    content["labels"] = {"systems": original.labels["systems"]}
    content["experiments"] = [
        experiment | {"datasets": name}
        for experiment in original.experiments
        if not experiment.get("weak")
        for name, summary in summaries.items()
        if not any(original.workloads[asked].refusal(name, summary) for asked in as_list(experiment["workloads"]))
    ]
    if not content["experiments"]:
        raise InputError(f"the suite {suite} has no experiment on this kind of dataset")
    name = f"{original.name}-{slug('-'.join(datasets))}"
    path = Path(RESULTS, name, f"{name}.yaml")
    write_text(path, yaml.safe_dump(content, sort_keys=False))
    return str(path)
