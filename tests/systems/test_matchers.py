from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from edgemark.api import load
from edgemark.graph.entries import Entries
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.systems.base import Declined
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.builtin import WORKLOADS
from support import as_networkx, edgemark, graph_of, prepared, write


def scored(name, workload, graph, query, **given):
    """The metrics of a validated answer."""
    if SYSTEMS[name].optional and SYSTEMS[name].missing():
        pytest.skip(SYSTEMS[name].missing())
    system = prepared(name, workload, graph, threads=2, options=given)
    answers = [system.run(query)() for _ in range(2)]
    WORKLOADS[workload].validate(graph, query, answers)
    return system.reported | WORKLOADS[workload].metrics(graph, query, answers[0])


@pytest.mark.parametrize(
    ("name", "given", "share"),
    [
        ("lemon", {}, 1),
        ("rustworkx", {}, 1),
        ("twothirds", {}, 2 / 3),
        ("twothirds", {"sweeps": 1}, 1 / 2),
        ("networkit", {}, 1 / 2),
        ("networkit", {"matcher": "path-growing"}, 1 / 2),
        ("ld", {"exchange": "dense"}, 1 / 2),
        *((name, {}, 1 / 2) for name in ("greedy", "suitor", "ld", "ld2d")),
    ],
)
def test_every_matcher_reaches_its_share_of_the_optimum(name, given, share):
    for seed in range(16):
        rng = np.random.default_rng(seed)
        weights = [rng.integers(-2, 4, 4 * seed), rng.normal(size=4 * seed) * 1e-9][seed % 2]
        graph = graph_of(rng.integers(0, 1 + 2 * seed, (4 * seed, 2)), 1 + 2 * seed, False, weights)
        network = as_networkx(graph).to_undirected()
        optimum = sum(network.edges[edge]["weight"] for edge in nx.max_weight_matching(network))
        metrics = scored(name, "matching", graph, {}, **given)
        assert share * optimum * (1 - 1e-12) <= metrics["weight"] <= optimum * (1 + 1e-12)
        assert optimum <= metrics["upper_bound"] * (1 + 1e-12)
        assert ("optimal" in metrics) == (share == 1)


def test_rustworkx_declines_a_large_graph():
    with pytest.raises(Declined, match="use lemon"):
        scored("rustworkx", "matching", graph_of([(0, 1)], 20_001, False, [1]), {})


@pytest.mark.parametrize(
    ("name", "given"), [("metis", {}), ("mtkahypar", {}), ("multilevel", {"constant_memory": True})]
)
@pytest.mark.parametrize(("light", "heavy"), [(1, 30), (0, 0.25)])
def test_partitioners_cut_the_light_edges(name, given, light, heavy):
    sources, targets, _ = simple_graph(grid(side=40), View()).edge_list()
    weights = np.where((targets - sources == 40) & (targets // 40 % 10 == 0), light, heavy)
    graph = graph_of(np.column_stack([sources, targets]), 1600, False, weights)
    assert scored(name, "partition", graph, {"parts": 4, "imbalance": 0.03, "seed": 1}, **given)["cut"] == 120 * light


@pytest.mark.parametrize("name", ["multilevel", "metis", "kaminpar", "mtkahypar"])
def test_partitioners_get_the_weights_of_both_edges_and_vertices(name):
    """A ring whose first quarter weighs as much as the rest, with light edges around that and around its first half."""
    weights = np.where(np.isin(np.arange(400), [99, 199, 399]), 1, 50)
    ring = graph_of([(vertex, (vertex + 1) % 400) for vertex in range(400)], 400, False, weights)
    heavy = replace(ring, extras={"vertex_weights": np.where(np.arange(400) < 100, 3, 1)})
    for graph in ring, heavy:
        assert scored(name, "partition", graph, {"parts": 2, "imbalance": 0.03, "seed": 1})["cut"] <= 51
    assert scored(name, "partition", heavy, {"parts": 2, "imbalance": 0.5, "seed": 1})["cut"] == 2


@pytest.mark.parametrize(("parts", "imbalance"), [(2, 0), (3, 0.5)])
def test_a_files_vertex_weights_are_balanced_as_far_as_they_allow(parts, imbalance):
    workload, file = WORKLOADS["partition"], write("heavy.graph", "4 3 010 / 9 2 / 3 1 3 / 3 2 4 / 3 3")
    edgemark("run", "partition", file, "--set", f"parts={parts}", "--repeats", 1, "--output", "parts.txt")
    answer, sizes = np.loadtxt("parts.txt", int)[:, 1], np.array([9, 3, 3, 3])
    assert np.bincount(answer, sizes).max() == 9
    graph = replace(load(file), extras={"vertex_weights": sizes})
    assert workload.metrics(graph, {"parts": parts, "imbalance": 1}, answer)["imbalance"] == imbalance


def over_metis(graph, counts=(2, 4, 16, 64)):
    queries = [{"parts": parts, "imbalance": 0.03, "seed": 1} for parts in counts]
    ours, theirs = ([scored(name, "partition", graph, query) for query in queries] for name in ("multilevel", "metis"))
    assert all(own["cut"] < own["trivial_cut"] for own in ours)
    return [own["cut"] / other["cut"] for own, other in zip(ours, theirs, strict=True)]


def test_a_skewed_graph_is_cut_less_than_by_metis():
    assert max(over_metis(simple_graph(rmat(12), View()))) < 1


def test_real_graphs_are_cut_less_than_by_metis(public_data):
    ratios = []
    for file in "metis/power.graph", "metis/fe_4elt2.graph", "snap/ca-GrQc.txt.gz", "snap/email-Enron.txt.gz":
        graph = load(public_data / file)
        ratios += over_metis(simple_graph(Entries(graph.ids, *graph.edge_list()[:2], directed=False), View()))
    assert max(ratios) <= 1.03 and np.exp(np.log(ratios).mean()) <= 0.97
