"""The engines' own checks on several ranks, in one job for all, and the command in the simulator."""

import json

import pytest
from engines.force.test_cuda import check_force
from engines.matching.test_cuda import check_matching
from engines.pregel.test_cuda import check_pregel
from gpus import (
    LARGE,
    needs_gpu,
    on_gpu,
    require_simulator,
    simulate,
)
from support import command


def check_across_ranks(comm, size):
    for check in check_matching, check_force, check_pregel:
        check(comm, size)


@pytest.mark.parametrize("ranks", [2, 3, 4])
@pytest.mark.slow
def test_across_ranks(ranks):
    simulate(check_across_ranks, 1, ranks=ranks)


@pytest.mark.parametrize(
    "line",
    [
        "sssp rmat:scale=5 --ranks 2",
        "matching rmat:scale=4",
        "embedding grid:side=4 --set dim=3 --set form=paper --set epochs=1 --set walk=1 --set negatives=1",
        "kge kg:entities=20,relations=2,triples=40 --set dim=2 --set epochs=1 --set negatives=2",
    ],
)
@pytest.mark.slow
def test_the_command_runs_in_the_simulator_and_gives_no_timing(line, monkeypatch):
    require_simulator()
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")
    record = json.loads(command("edgemark", "run", *line.split(), "--device", "cuda", "--repeats", 1, "--json").stdout)
    provenance = record["provenance"]
    assert (record["status"], provenance["card"]["name"], provenance["oversubscribed"]) == ("ok", "simulator", True)


@needs_gpu
@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_across_ranks_on_gpus(ranks):
    on_gpu(check_across_ranks, LARGE, ranks=ranks)
