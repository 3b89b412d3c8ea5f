"""Ranks that judge an answer together say what one process says, and each needs less memory."""

import tracemalloc
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from edgemark.graph import pieces
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from edgemark.workloads.share import Share, SplitWorkload
from edgemark.workloads.spmm import _with_dense
from support import as_networkx, expected, graph_of, on_ranks, query_for


def greedy_mates(graph):
    mates = np.full(graph.vertices, -1)
    for u, v, weight in sorted(zip(*graph.edge_list(), strict=True), key=lambda edge: -edge[2]):
        if weight > 0 and mates[u] == mates[v] == -1:
            mates[u], mates[v] = v, u
    return mates


def problems(directed, undirected):
    """Each with its right answer, and the value that takes the place of one in a wrong answer."""
    for graph in directed, undirected:
        plain, hub = replace(graph, weights=None), int(graph.degrees().argmax())
        for name in "pagerank", "bfs", "cdlp", "lcc":
            yield name, plain, query_for(name, hub), expected(name, plain, hub), lambda value: value + 1
        yield "pagerank", plain, {"damping": 0.5, "tolerance": 1e-6}, expected("pagerank", plain, 0, 40, 0.5), np.sqrt
        # With weights of zero there is no certificate.
        for weighted in graph, replace(graph, weights=graph.weights + 1):
            yield "sssp", weighted, {"source": hub}, expected("sssp", weighted, hub), lambda v: 1.5 * min(v, 1e9) + 1
        dense = _with_dense(graph, 3, 1)
        yield "spmm", dense, {}, dense.matrix() @ dense.extras["dense"], lambda row: row + 0.01
    network, labels = as_networkx(undirected).to_undirected(), expected("wcc", undirected)
    yield "wcc", plain, {}, 0.5 - labels, lambda label: 0.5 if label < 0.5 else -1e9
    yield "communities", undirected, {"resolution": 1.0}, labels, None
    yield "kcore", plain, {}, np.array(list(nx.core_number(network).values())), lambda number: abs(number - 1)
    yield "triangles", plain, {}, np.array(list(nx.triangles(network).values())), lambda count: count + 1
    yield "matching", undirected, {}, greedy_mates(undirected), lambda mate: -1 if mate >= 0 else 0
    vertices = np.arange(undirected.vertices)
    sized = replace(undirected, extras={"vertex_weights": vertices % 3 + 1})
    for graph in plain, sized:
        yield "partition", graph, {"parts": 2, "imbalance": 0.3}, vertices % 2, lambda part: part + 2


def verdict(workload, share, query, answer):
    try:
        workload.validate_share(share, query, [answer[share.own]])
    except WrongAnswer as wrong:
        return str(wrong)
    canonical = np.concatenate(share.comm.allgather(workload.canonical_share(share, answer[share.own])))
    return workload.share_metrics(share, query, answer[share.own]), canonical.tolist()


def skewed(directed):
    entries = rmat(6, 3, directed=directed)
    entries.weights = np.random.default_rng(0).choice([0, 0.1, 0.7, 1.3], len(entries.sources))
    return simple_graph(entries, View(weights="file"))


def judge_together(comm):
    pieces.PIECE, pieces.LARGE, judged = 2000, 100, set()
    for name, graph, query, right, fault in problems(skewed(True), skewed(False)):
        workload, shares = WORKLOADS[name], (Share(graph, comm), Share(graph))
        together, alone = (verdict(workload, share, query, right) for share in shares)
        assert together == alone and not isinstance(alone, str), (name, together, alone)
        assert name != "matching" or alone[0]["over_greedy"] == 1
        border = shares[0].bounds[1] if comm.size > 1 else graph.vertices - 1
        for vertex in (border - 1, border) if fault else ():
            wrong = right.astype(float)
            wrong[vertex] = fault(wrong[vertex])
            together, alone = (verdict(workload, share, query, wrong) for share in shares)
            assert together == alone and isinstance(alone, str), (name, vertex, together, alone)
        judged.add(name)
    assert judged == {name for name, workload in WORKLOADS.items() if isinstance(workload, SplitWorkload)}


def refuse_what_is_right_on_each_rank_alone(comm):
    pieces.PIECE = 200
    order = np.arange(12).reshape(3, 4).T.ravel()
    ring = graph_of(np.column_stack([order, np.roll(order, 1)]), 13, False, [0] * 12)
    apart, inner = np.arange(13) == 12, np.isin(np.arange(13), order[[0, 6]])
    for name, query, answer, cause in (
        ("wcc", {}, np.zeros(13), "0 and 12 share a label"),
        ("wcc", {}, np.arange(13) // 6, "differ in label"),
        ("communities", {}, inner + 2 * apart, "no path inside it"),
        ("kcore", {}, 1 - apart, "all have more neighbours"),
        ("sssp", {"source": 12}, 1.0 - apart, "instead of inf"),
        ("partition", {"parts": 2, "imbalance": 0}, np.arange(13) % 3 // 2, "part 0 has 9 vertices"),
    ):
        assert cause in verdict(WORKLOADS[name], Share(ring, comm), query, answer)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
@pytest.mark.parametrize("check", [judge_together, refuse_what_is_right_on_each_rank_alone])
def test_any_ranks_give_the_verdict_metrics_and_canonical_form_of_one(check, ranks):
    on_ranks(ranks, check)


def hold_a_share(comm):
    """The graph and the answer are mapped in a real validation, so only what is allocated beside them counts."""
    pieces.PIECE, side = 2**16, 300
    mesh, (rows, columns) = simple_graph(grid(side), View(weights="unit")), np.divmod(np.arange(side**2), side)
    dense = _with_dense(mesh, 4, 1)
    for name, graph, query, answer in (
        ("pagerank", mesh, {"iterations": 1, "damping": 0.0}, np.full(side**2, side**-2.0)),
        ("bfs", mesh, {"source": 0}, rows + columns),
        ("wcc", mesh, {}, 0 * rows),
        ("partition", mesh, {"parts": 2, "imbalance": 0.1}, rows % 2),
        ("spmm", dense, {}, dense.matrix() @ dense.extras["dense"]),
    ):
        peaks = []
        # The first loads the kernels.
        for share in Share(graph, comm), Share(replace(graph), comm), Share(graph):
            tracemalloc.start()
            WORKLOADS[name].validate_share(share, query, [answer[share.own]])
            WORKLOADS[name].share_metrics(share, query, answer[share.own])
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert peaks[1] < 0.5 * peaks[2], (name, peaks)


def test_each_of_four_ranks_needs_less_than_half_the_memory_of_one():
    on_ranks(4, hold_a_share)
