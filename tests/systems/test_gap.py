"""Against a real build, where GAP_HOME names one."""

import json
import os
import shutil
from pathlib import Path

import pytest
from edgemark.harness.suites.suite import load_suite
from edgemark.systems.external.gap import GAP
from edgemark.systems.registry import SYSTEMS
from support import edgemark, write

built = pytest.mark.skipif(bool(GAP.missing()), reason="GAP_HOME names no build")


def record_of(workload, dataset, system, *settings, status=0):
    words = ["run", workload, dataset, "--system", system, "--repeats", 1, "--threads", 1, "--json"]
    return json.loads(edgemark(*words, *(f"--set={setting}" for setting in settings), status=status).stdout)


def script_as_gap(monkeypatch, printed):
    for name in "bfs", "cc", "pr_spmv", "sssp", "tc", "bc":
        write(f"home/{name}", f"#!/bin/sh / printf 'Trial Time: 0.001\\nTrial Time: 0.001\\n{printed}'").chmod(0o755)
    monkeypatch.setenv("GAP_HOME", "home")


@built
@pytest.mark.parametrize("workload", GAP.workloads)
@pytest.mark.parametrize(("directed", "reorder"), [("true", "false"), ("false", "true")])
def test_it_solves_our_problem(workload, directed, reorder):
    graph = f"rmat:scale=8,directed={directed}"
    record = record_of(workload, graph, "gap", f"reorder={reorder}")
    assert "own verifier" in record["vouched"]
    assert (
        record["metrics"]["edges"]
        == record_of(workload, graph, "scipy" if workload in SYSTEMS["scipy"].workloads else "structure")["metrics"][
            "edges"
        ]
    )


@built
@pytest.mark.parametrize("weight", [0.5, 2**29, 2**31])
def test_weights_that_it_cannot_hold_are_declined(weight):
    write("g.txt", f"source target weight / 1 2 {weight} / 2 3 {weight} / 3 4 {weight}")
    assert record_of("sssp", "g.txt", "gap", "source=1", "delta=1000000", status=1)["status"] == "skipped"


@pytest.mark.parametrize(
    ("printed", "cause"),
    [
        ("Verification: FAIL\\nThere are 1 components", "its own verifier rejects"),
        ("Verification: PASS\\nThere are 2 components", "counts 2 where SciPy counts 1"),
    ],
)
def test_its_word_is_not_enough(printed, cause, monkeypatch):
    script_as_gap(monkeypatch, printed)
    record = record_of("wcc", "grid:side=3", "gap", status=1)
    assert record["status"] == "invalid" and cause in record["message"]


def test_it_joins_where_it_is_built_and_a_users_manifest_replaces_it(monkeypatch):
    def systems(top=""):
        suite = load_suite(str(write("s.yaml", f"{top} / experiments: [{{workloads: wcc, datasets: grid:side=3}}]")))
        return {spec.system.name: spec.system for spec in suite.specs}

    script_as_gap(monkeypatch, "")
    assert systems()["gap"] is GAP
    write("gap.yaml", "reads: metis / workloads: {wcc: [sh]}")
    assert systems("plugins: gap.yaml")["gap"].manifest == Path("gap.yaml").resolve()
    shutil.rmtree(os.environ["GAP_HOME"])
    assert "gap" not in systems()
