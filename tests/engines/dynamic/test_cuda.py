"""The dynamic graph's CUDA back end against the dictionary: in the simulator, as PTX, and on a GPU if there is one."""

from pathlib import Path

import numpy as np
import pytest
from edgemark.common.parameters import settle
from edgemark.dynamic import DynamicGraph
from edgemark.graph.generators.graphs import rmat
from edgemark.graph.store import Store
from edgemark.workloads.builtin import WORKLOADS
from engines.dynamic.model import walk
from gpus import compile_to_ptx, needs_gpu, on_gpu, simulate
from support import prepared

MODULES = [f"edgemark.engines.dynamic.cuda.{name}" for name in ("pool", "updates", "sweeps")]


def walks(comm, cases, steps, vertices, rows):
    for seed, resident in cases:
        walk(seed, steps, vertices, rows, "saved", device="cuda", comm=comm, resident=resident)


def replays(comm, scale, batch):
    stream, store = WORKLOADS["stream"], Store.create(Path("store"), rmat(scale, 4))
    for name, queries in ("dynamic", 2), ("csr-sort", 0):
        params = settle(stream.parameters, {"pattern": "window", "batch": batch, "queries": queries}, "stream")
        params = stream.complete(params, store.summary)
        graph = stream.graph_for(store, params)
        (query,) = stream.queries(graph, params)
        system = prepared(name, "stream", graph, comm, params=params, device="cuda")
        stream.validate(graph, query, [system.run(query)()])


def same_as_the_cpu(comm, scale, resident):
    """With batches on which many threads meet at each hub, and indexes of the usual size."""
    entries, rng = rmat(scale), np.random.default_rng(0)
    kept = {"directed": False, "weights": True, "merge": "sum", "comm": comm}
    graphs = DynamicGraph(2**scale, **kept), DynamicGraph(2**scale, **kept, device="cuda", resident=resident)
    followed, source = None, int(np.bincount(entries.sources).argmax())
    for rows in np.array_split(np.arange(comm.rank, len(entries.sources), comm.size), 8):
        weights, gone = rng.random(len(rows)), rng.integers(rows[-1], size=len(rows) // 2)
        assert len({graph.insert(entries.sources[rows], entries.targets[rows], weights) for graph in graphs}) == 1
        followed = followed or graphs[1].follow_sssp(source)
        for some in gone, gone[:9] + 1:
            assert len({graph.delete(entries.sources[some], entries.targets[some]) for graph in graphs}) == 1
            assert np.array_equal(followed(), graphs[0].sssp(source))
    assert all(map(np.array_equal, *(graph.edge_list() for graph in graphs)))
    assert np.array_equal(*(graph.bfs(source) for graph in graphs))
    np.testing.assert_allclose(*(graph.pagerank(5) for graph in graphs), rtol=1e-9)


def on_one_rank(comm):
    walks(comm, [(15, None), (2, 14)], 2, 9, 14)
    replays(comm, 3, 12)


@pytest.mark.slow
def test_the_kernels_in_the_simulator_and_as_ptx():
    ptx = compile_to_ptx(simulate(on_one_rank), MODULES)
    assert [name for name, compiled in ptx.items() if len(compiled) > 1] == []
    assert "atom.global.cas.b32" in ptx[f"{MODULES[1]}.write"][0]


@pytest.mark.slow
def test_ranks_in_the_simulator():
    simulate(walks, [(6, None)], 1, 9, 14, ranks=2)


@needs_gpu
@pytest.mark.parametrize("ranks", [1, 3])
def test_every_operation_on_a_gpu(ranks):
    on_gpu(walks, [(seed, 60 if seed % 3 == 1 else None) for seed in range(16)], 3, 60, 200, ranks=ranks)


@needs_gpu
@pytest.mark.parametrize(("ranks", "resident"), [(1, None), (1, 5000), (2, 100_000)])
def test_a_gpu_agrees_with_the_cpu(ranks, resident):
    on_gpu(same_as_the_cpu, 16, resident, ranks=ranks)


@needs_gpu
def test_streams_on_a_gpu():
    on_gpu(replays, 14, 5000)
