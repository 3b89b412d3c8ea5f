"""`edgemark report`: the Snakemake workflow, run in the present folder."""

import os
import sys
from pathlib import Path
from typing import NoReturn

import yaml

from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED, slug, write_text
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.harness.study import RESULTS
from edgemark.harness.suite import as_list, load_suite, suite_file
from edgemark.workloads import WORKLOADS


def run_dag(suite: str, switches: list[str]) -> NoReturn:
    workflow = ["--snakefile", BUNDLED / "Snakefile", "--workflow-profile", BUNDLED / "workflow/profiles/default"]
    config = [f"suite={suite}", *(f"{switch}=true" for switch in switches)]
    command = [sys.executable, "-P", "-m", "snakemake", *workflow, "--cores", "all", "report", "--config", *config]
    os.execv(sys.executable, list(map(str, command)))


def suite_for_graphs(
    suite: str, graphs: list[str], directed: bool | None, columns: list[str] | None, labels: str | None
) -> str:
    """Write a suite that has the experiments of `suite` and these graphs, and return its path."""
    load_suite(suite)
    datasets: dict[str, dict[str, object]] = {}
    of_vectors: dict[str, bool] = {}
    for graph in graphs:
        dataset = resolve(graph, directed, columns, labels)
        summary = dataset.store(Network.configured()).summary
        if not summary["vertices"]:
            raise InputError(f"{graph} is empty: it has no vertices")
        spec = {"from": graph, "directed": directed, "columns": columns, "labels": labels}
        name = dataset.name if dataset.name not in datasets else f"{dataset.name} ({len(datasets) + 1})"
        datasets[name] = {key: value for key, value in spec.items() if value is not None}
        of_vectors[name] = bool(summary["dimensions"])

    original = suite_file(suite)
    content = yaml.safe_load(original.read_bytes())
    content |= {"title": ", ".join(datasets), "description": "", "datasets": datasets, "targets": []}
    content["plugins"] = [str((original.parent / file).resolve()) for file in content.get("plugins", [])]
    content["experiments"] = [
        experiment | {"datasets": fitting}
        for experiment in content["experiments"]
        if (fitting := [name for name in datasets if of_vectors[name] == _takes_vectors(experiment["workloads"])])
    ]
    if not content["experiments"]:
        raise InputError(f"the suite {suite} has no experiment on this kind of dataset")
    name = f"{original.stem}-{slug('-'.join(datasets))}"
    path = Path(RESULTS, name, f"{name}.yaml")
    write_text(path, yaml.safe_dump(content, sort_keys=False))
    return str(path)


def _takes_vectors(workloads: str | list[str]) -> bool:
    return any(WORKLOADS[name].takes_vectors for name in as_list(workloads))
