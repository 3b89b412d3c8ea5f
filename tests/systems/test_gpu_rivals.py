"""The libraries that run beside us on a GPU, judged by the workloads' validators."""

from dataclasses import replace

import numpy as np
import pytest
from edgemark.common.parameters import settle
from edgemark.parallel.mpi.comm import Comm
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.builtin import WORKLOADS
from gpus import needs_gpu, simulate
from support import graph_of, query_for


def check(name, workload):
    kind, rng = SYSTEMS[name], np.random.default_rng(0)
    if reason := kind.missing():
        pytest.skip(reason)
    known = kind.options.get(workload, {})
    settings = [{key: value} for key, option in known.items() for value in option.choices] or [{}]
    queries = [{}] if workload == "spmm" else [query_for(workload)]
    queries += [{"iterations": 99, "damping": 0.85, "tolerance": 1e-3}] * (workload == "pagerank")
    for directed in (False, True)[: 1 if workload == "wcc" else 2]:
        weights = rng.choice([0.5, 1, 7], 200) if workload in ("sssp", "spmm") else None
        graph = graph_of((rng.random((200, 2)) ** 2 * 90).astype(int), 100, directed, weights)
        graph = replace(graph, extras={"dense": rng.random((100, 5), np.float32)})
        for options in settings:
            system = kind(workload, settle(known, options, name), Comm(), 1)
            system.prepare(graph)
            for query in queries:
                WORKLOADS[workload].validate(graph, query, [system.run(query)(), system.run(query)()])


def check_torch(_):
    for workload in SYSTEMS["torch"].workloads:
        check("torch", workload)


@pytest.mark.skipif(bool(SYSTEMS["torch"].missing()), reason="PyTorch is not installed")
def test_torch_on_its_cpu_device():
    simulate(check_torch)


@needs_gpu
@pytest.mark.parametrize(
    ("name", "workload"), [(name, w) for name in ("cusparse", "torch", "cugraph") for w in SYSTEMS[name].workloads]
)
def test_on_a_gpu(name, workload):
    check(name, workload)
