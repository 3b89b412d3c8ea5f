import networkx as nx
import numpy as np
import pytest
from edgemark.graph.generators.graphs import communities
from edgemark.graph.views import View, simple_graph
from edgemark.systems.libraries.skipgram import ENDED
from edgemark.systems.reference import distger
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.accuracy import Labels, classification
from edgemark.workloads.builtin import WORKLOADS
from scipy.stats import entropy
from support import as_networkx, expected, graph_of, prepared, random_graph

LEARNERS = ("force", "deepwalk", "spectral", "harp-style", "distger-style", "cleora", "prone")


def ready(name, workload, graph, **options):
    if reason := SYSTEMS[name].missing():
        pytest.skip(reason)
    return prepared(name, workload, graph, options=options)


@pytest.mark.parametrize("name", [*LEARNERS, "random"])
def test_all_but_the_control_find_planted_communities(name):
    entries = communities(vertices=400, degree=12, communities=4, mixing=0.1, exponent=2.5, seed=1)
    vectors = ready(name, "embedding", simple_graph(entries, View())).embedding(16, 1)()
    score = classification(vectors, Labels.of(entries.labelled, entries.classes), 0.25, 1)["micro_f1"]
    assert score < 0.35 if name == "random" else score > 0.9


@pytest.mark.parametrize("name", LEARNERS)
def test_odd_graphs_get_a_valid_vector_for_every_vertex(name, monkeypatch):
    if name == "distger-style":
        # Its walks are too few to learn five numbers from a small graph with many sinks.
        monkeypatch.setattr("edgemark.workloads.embedding.LEAST_CONTRAST", 0)
    for seed in range(12):
        graph = random_graph(seed, directed=seed % 2, weighted=seed % 3 == 0)
        vectors = ready(name, "embedding", graph).embedding(5, 2**63 - 1)()
        assert vectors.shape == (graph.vertices, 5)
        WORKLOADS["embedding"].validate(graph, {}, [vectors])


def test_skip_gram_walks_follow_arcs_and_end_at_a_sink():
    graph = graph_of([(0, 1), (1, 2), (3, 4), (4, 3)], 5)
    walks = prepared("deepwalk", "embedding", graph).walks(graph, range(1), 4, 1).tolist()
    assert sorted(walks) == [[0, 1, 2, ENDED], [1, 2, ENDED, ENDED], [2, *[ENDED] * 3], [3, 4, 3, 4], [4, 3, 4, 3]]


def test_information_driven_walks_match_their_definitions():
    rng = np.random.default_rng(0)
    graph = graph_of(rng.integers(0, 30, (90, 2)), 30, directed=False)
    network = as_networkx(graph).to_undirected()
    chances = distger.acceptance(graph.offsets, graph.targets, np.empty(graph.arcs))
    for u, v, chance in zip(graph.sources(), graph.targets, chances, strict=True):
        low, high = sorted([network.degree[u], network.degree[v]])
        assert chance == pytest.approx(
            np.tanh(high / low / (network.degree[u] - len(nx.common_neighbors(network, u, v))))
        )

    walks = np.array([np.r_[0, 1, rng.integers(0, 12, 78)], np.arange(80), np.r_[:6, rng.integers(0, 2, 74)]], np.int32)
    for walk, kept in zip(walks, distger.cut_short(walks.copy()), strict=True):
        logs = np.log([[length, entropy(np.bincount(walk[:length]))] for length in range(2, 81)])
        poor = (length for length in range(20, 81) if np.corrcoef(logs[: length - 1].T)[0, 1] < np.sqrt(0.995))
        assert kept[kept != ENDED].tolist() == walk[: next(poor, 80)].tolist()


@pytest.mark.parametrize("name", ["scipy", "graphblas", "petsc", "mkl"])
def test_libraries_multiply(name):
    for seed in range(12):
        graph = random_graph(seed, directed=seed % 2, weighted=seed % 3 == 0)
        graph.extras["dense"] = dense = np.random.default_rng(seed).random((graph.vertices, 1 + 3 * seed), np.float32)
        if name == "mkl" and not graph.arcs:
            continue
        system = ready(name, "spmm", graph)
        for _ in range(2):
            np.testing.assert_allclose(system.spmm()(), graph.matrix().toarray() @ dense, rtol=1e-5)


@pytest.mark.parametrize(("precision", "optimize"), [(32, False), (64, True)])
def test_mkl_ranks_pages(precision, optimize):
    for directed in False, True:
        graph = graph_of(np.random.default_rng(0).integers(0, 50, (120, 2)), 55, directed)
        ranks = ready("mkl", "pagerank", graph, precision=precision, optimize=optimize).pagerank(5, 0.85)()
        np.testing.assert_allclose(ranks, expected("pagerank", graph), rtol=1e-5)
