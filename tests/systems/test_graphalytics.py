from itertools import product
from pathlib import Path

import numpy as np
import pytest
from edgemark.common.parameters import settle
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.workloads.builtin import WORKLOADS
from support import on_ranks, solver

KERNELS = {"pagerank": "PR", "bfs": "BFS", "sssp": "SSSP", "wcc": "WCC", "cdlp": "CDLP", "lcc": "LCC"}
KEYS = {
    "source-vertex": "source",
    "num-iterations": "iterations",
    "max-iterations": "iterations",
    "damping-factor": "damping",
}


def reproduce(comm, folder):
    for graph_name, (name, kernel) in product(("example-directed", "example-undirected"), KERNELS.items()):
        stem, workload, output = Path(folder, graph_name), WORKLOADS[name], Path(f"answer-{comm.rank}")
        lines = Path(f"{stem}.properties").read_text().splitlines()
        properties = dict(line.removeprefix(f"graph.{graph_name}.").split(" = ") for line in lines if " = " in line)
        given = {key: value for theirs, key in KEYS.items() if (value := properties.get(f"{kernel.lower()}.{theirs}"))}
        store = resolve(f"{stem}.e").store(Network(offline=True))
        params = workload.complete(settle(workload.parameters, given, name), store.summary)
        graph = workload.graph_for(store, params)
        (query,) = workload.queries(graph, params)
        answers = [solver("pregel", name, graph, comm)(query)]
        workload.validate(graph, query, answers)
        workload.write(output, graph, answers)
        ours, published = output.read_text().split(), Path(f"{stem}-{kernel}").read_text().split()
        if name in ("pagerank", "lcc"):
            np.testing.assert_allclose(np.array(ours, float), np.array(published, float), rtol=1e-6)
        else:
            assert ours == published


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_the_published_outputs_of_all_six_kernels_are_reproduced(ranks, public_data):
    on_ranks(ranks, reproduce, str(public_data / "graphalytics"))
