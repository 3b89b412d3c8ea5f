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
from edgemark.harness.suite import load_suite, suite_file


def run_dag(suite: str, switches: list[str]) -> NoReturn:
    workflow = ["--snakefile", BUNDLED / "Snakefile", "--workflow-profile", BUNDLED / "workflow/profiles/default"]
    config = [f"suite={suite}", *(f"{switch}=true" for switch in switches)]
    command = [sys.executable, "-P", "-m", "snakemake", *workflow, "--cores", "all", "report", "--config", *config]
    os.execv(sys.executable, list(map(str, command)))


def suite_for_graphs(suite: str, graphs: list[str], directed: bool | None, columns: list[str] | None) -> str:
    """Write a suite that has the experiments of `suite` and these graphs, and return its path."""
    load_suite(suite)
    datasets: dict[str, dict[str, object]] = {}
    for graph in graphs:
        dataset = resolve(graph, directed, columns)
        if not dataset.store(Network.configured()).summary["vertices"]:
            raise InputError(f"{graph} is empty: it has no vertices")
        spec = {"from": graph, "directed": directed, "columns": columns}
        name = dataset.name if dataset.name not in datasets else f"{dataset.name} ({len(datasets) + 1})"
        datasets[name] = {key: value for key, value in spec.items() if value is not None}

    original = suite_file(suite)
    content = yaml.safe_load(original.read_bytes())
    content |= {"title": ", ".join(datasets), "description": "", "datasets": datasets, "targets": []}
    content["plugins"] = [str((original.parent / file).resolve()) for file in content.get("plugins", [])]
    content["experiments"] = [experiment | {"datasets": list(datasets)} for experiment in content["experiments"]]
    name = f"{original.stem}-{slug('-'.join(datasets))}"
    path = Path(RESULTS, name, f"{name}.yaml")
    write_text(path, yaml.safe_dump(content, sort_keys=False))
    return str(path)
