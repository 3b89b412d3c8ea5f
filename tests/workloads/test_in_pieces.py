"""Validators judge alike whatever the size of their pieces."""

from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from edgemark.graph import pieces
from edgemark.graph.generators.graphs import rmat
from edgemark.graph.generators.learnable import knowledge_graph
from edgemark.graph.store import Store
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.jit.hashing import permutation
from edgemark.workloads import accuracy
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from edgemark.workloads.ranking import Ranker
from edgemark.workloads.spmm import _with_dense
from edgemark.workloads.traversal import _largest_strong_component
from support import as_networkx, expected, graph_of, query_for, random_graph


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE", 64)
    monkeypatch.setattr(pieces, "LARGE", 20)


def skewed(directed):
    entries = rmat(7, 6, directed=directed)
    entries.weights = np.random.default_rng(0).random(len(entries.sources)) - 0.1
    return simple_graph(entries, View(weights="file"))


@pytest.mark.parametrize("seed", range(40))
def test_sources_come_from_networkxs_largest_strong_component(seed):
    graph = random_graph(seed, directed=seed % 4 > 0)
    components = nx.strongly_connected_components(as_networkx(graph))
    largest = max(components, key=lambda part: (len(part), graph.degrees()[list(part)].sum(), -min(part)))
    assert _largest_strong_component(graph).tolist() == sorted(largest)


def test_a_long_cycle_needs_no_recursion():
    ring = np.arange(2000)
    assert len(_largest_strong_component(graph_of(np.column_stack([ring, np.roll(ring, 1)]), len(ring)))) == len(ring)


def test_pagerank_and_a_product_pass_and_one_fault_in_the_last_piece_does_not():
    graph = _with_dense(skewed(True), 8, 1)
    pattern = simple_graph(rmat(7, 6, directed=True), View())
    answers = {"pagerank": expected("pagerank", pattern), "spmm": graph.matrix() @ graph.extras["dense"]}
    for name, answer in answers.items():
        WORKLOADS[name].validate(graph, query_for("pagerank"), [answer])
        answer[-1] += 0.01
        with pytest.raises(WrongAnswer, match="vertex 127 "):
            WORKLOADS[name].validate(graph, query_for("pagerank"), [answer])


def test_matchings_and_cuts_are_measured_as_plain_loops_would():
    graph = skewed(False)
    edges, mates, weight = sorted(zip(*graph.edge_list(), strict=True), key=lambda e: -e[2]), np.full(128, -1), 0
    for u, v, heaviness in edges:
        if heaviness > 0 and mates[u] == mates[v] == -1:
            mates[u], mates[v], weight = v, u, weight + heaviness
    WORKLOADS["matching"].validate(graph, {}, [mates])
    found, network = WORKLOADS["matching"].metrics(graph, {}, mates), as_networkx(graph).to_undirected()
    best = sum(network.edges[pair]["weight"] for pair in nx.max_weight_matching(network))
    assert (found["weight"], found["over_greedy"]) == pytest.approx((weight, 1))
    assert best <= found["upper_bound"] < 1.1 * best
    cut = WORKLOADS["partition"].metrics(graph, {"parts": 3}, np.arange(128) % 3)["cut"]
    assert cut == pytest.approx(sum(heaviness for u, v, heaviness in edges if (u - v) % 3))


@pytest.mark.parametrize("directed", [False, True])
def test_held_out_pairs_are_the_first_of_a_permutation_of_all(directed):
    graph = skewed(directed)
    arcs = list(zip(graph.sources().tolist(), graph.targets.tolist(), graph.weights.tolist(), strict=True))
    pairs = np.array(sorted({min(u, v) << 32 | max(u, v) for u, v, _ in arcs}))
    training, held = accuracy.hold_out(graph, 0.2, 7)
    assert held.tolist() == sorted(pairs[permutation(len(pairs), 7 ^ accuracy._APART)[: len(pairs) // 5]])
    kept = zip(training.sources().tolist(), training.targets.tolist(), training.weights.tolist(), strict=True)
    assert list(kept) == [arc for arc in arcs if min(arc[:2]) << 32 | max(arc[:2]) not in held]


def test_sampled_ranks_need_only_the_triples_that_touch_a_candidate():
    entries, kge = knowledge_graph(200, 3, 3000, 10, seed=1), WORKLOADS["kge"]
    store, triples = (
        Store.create(Path("store"), entries),
        np.column_stack([entries.sources, entries.types, entries.targets]),
    )
    np.testing.assert_array_equal(
        kge.graph_for(store, {"model": "dot"}).extras["triples"], triples[entries.splits == 0]
    )
    query = kge.withheld(store, {"split": "test", "ranking": "sampled", "candidates": 40})
    ranker = Ranker("distmult", np.random.default_rng(0).normal(size=(206, 4)), 200)
    ranks = [ranker.ranks(query["ranked"], query["candidates"], known) for known in (query["known"], triples)]
    assert len(query["known"]) < len(triples) / 2
    np.testing.assert_array_equal(*ranks)
