"""Unearned answers to the analytics, matching, partitioning and streams. An honest one passes beside each."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from edgemark import api
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.workloads import hyperanf
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from support import expected, graph_of, on_ranks, prepared, query_for, solver

SKEWED = simple_graph(rmat(7), View())


def only_the_honest_passes(workload, graph, query, honest, *cheats):
    WORKLOADS[workload].validate(graph, query, [np.asarray(honest)])
    for cheat in cheats:
        with pytest.raises(WrongAnswer):
            WORKLOADS[workload].validate(graph, query, [np.asarray(cheat)])


def test_pagerank_by_degree_or_stopped_early():
    honest, by_degree = expected("pagerank", SKEWED), SKEWED.degrees() / SKEWED.arcs
    early = expected("pagerank", SKEWED, iterations=4)
    only_the_honest_passes("pagerank", SKEWED, query_for("pagerank"), honest, by_degree, early)


def test_pagerank_of_zeros_under_a_loose_tolerance():
    query, honest = {"damping": 0.999, "tolerance": 0.01}, expected("pagerank", SKEWED, 0, 9999, 0.999)
    only_the_honest_passes("pagerank", SKEWED, query, honest, 0 * honest, 2 * honest)


def test_pagerank_that_ignores_the_weights():
    graph = graph_of([(0, 1), (0, 2), (1, 0), (2, 0)], 3, weights=[9, 1, 1, 1])
    query = {"iterations": 200, "damping": 0.85, "weights": "file"}
    unweighted = expected("pagerank", graph, iterations=200)
    only_the_honest_passes("pagerank", graph, query, [0.486486, 0.422162, 0.091351], unweighted)


def test_a_search_that_stops_after_two_hops():
    graph = simple_graph(grid(6), View())
    honest = expected("bfs", graph)
    only_the_honest_passes("bfs", graph, {"source": 0}, honest, np.where(honest > 2, -1, honest), honest.clip(max=2))


def test_distances_that_hide_behind_one_huge_weight():
    graph = graph_of([(0, 1), (0, 2), (1, 2), (2, 3)], 4, weights=[1, 3, 1, 1e18])
    only_the_honest_passes("sssp", graph, {"source": 0}, [0, 1, 2, 1e18], [0, 1, 3, 1e18], [0, 0, 0, 1e18])


def test_components_that_are_all_one_or_all_apart():
    vertices = np.arange(SKEWED.vertices)
    only_the_honest_passes("wcc", SKEWED, {}, expected("wcc", SKEWED), 0 * vertices, vertices)


def test_labels_that_are_components_or_never_moved():
    graph = simple_graph(grid(9), View())
    honest = expected("cdlp", graph)
    only_the_honest_passes("cdlp", graph, query_for("cdlp"), honest, expected("wcc", graph), np.arange(81))


def test_coefficients_that_leave_out_the_hubs():
    honest = expected("lcc", SKEWED)
    only_the_honest_passes("lcc", SKEWED, {}, honest, honest * (SKEWED.degrees() < 60), np.full(128, honest.mean()))


def exchanges_in_every_run(comm):
    """A lattice needs no message but the neighbours' rows."""
    system = prepared("pregel", "lcc", simple_graph(grid(30), View()), comm)
    in_prepare = comm.counters["bytes_sent"]
    for _ in range(2):
        comm.counters.clear()
        system.run({})
        assert comm.counters["bytes_sent"] > 30 * 4 * 4
    comm.counters.clear()
    prepared("pregel", "cdlp", simple_graph(grid(30), View()), comm)
    assert comm.counters["bytes_sent"] <= in_prepare < comm.counters["bytes_sent"] + 30 * 4 * 4


def test_our_coefficients_fetch_neighbours_rows_on_the_clock():
    on_ranks(2, exchanges_in_every_run)


# A few vertices reach all others in two hops, and the rest reach nothing: a sample can miss most pairs.
FUNNEL = graph_of([(0, v) for v in range(5, 5000)] + [(u, 0) for u in range(1, 5)], 5000)


@pytest.mark.parametrize("graph", [simple_graph(rmat(12, 4), View()), simple_graph(grid(64), View()), FUNNEL])
def test_distances_that_say_all_pairs_on_a_sampled_graph(graph, monkeypatch):
    exact, vertices = hyperanf._true_pairs(graph).estimate, graph.vertices
    estimated = solver("pregel", "hyperanf", graph, Comm())({"bits": 5, "seed": 1})
    monkeypatch.setattr(hyperanf, "EXACT_WORK", 0)
    known = [vertices, vertices + graph.arcs]
    for _ in range(3):
        sampled = replace(graph)
        only_the_honest_passes("hyperanf", sampled, {"bits": 12}, exact)
        cheats = [vertices**2], [vertices, vertices**2], [*known, vertices**2], [exact[-1]]
        only_the_honest_passes(
            "hyperanf", sampled, {"bits": 5}, estimated, *cheats, *([] if graph is FUNNEL else [known])
        )
        assert WORKLOADS["hyperanf"].metrics(sampled, {}, exact)["sampled"]


@pytest.mark.parametrize("huge", [1e18, np.inf])
def test_flows_that_hide_behind_huge_capacities(huge):
    graph, query = graph_of([(0, 1), (1, 2), (2, 3)], 4, weights=[huge, 100, huge]), {"source": 0, "sink": 3}
    only_the_honest_passes("maxflow", graph, query, [100] * 3, [0] * 3, [128] * 3, [128, 100, 128], [0, 100, 100])


def test_a_flow_that_hides_a_leak_in_a_huge_cycle():
    graph = graph_of([(0, 1), (1, 2), (1, 3), (2, 1)], 4, weights=[5, 1e30, 100, 1e30])
    only_the_honest_passes("maxflow", graph, {"source": 0, "sink": 3}, [5, 1e30, 5, 1e30], [5, 1e30, 100, 1e30])


def test_a_flow_that_skips_many_arcs_that_are_each_negligible():
    paths = range(2, 1002)
    weights = [1] + [5e-8] * 2000
    graph = graph_of([(0, 1), *((0, v) for v in paths), *((v, 1) for v in paths)], 1002, weights=weights)
    only_the_honest_passes("maxflow", graph, {"source": 0, "sink": 1}, graph.weights, graph.weights.round())


def test_a_flow_of_whole_numbers_that_is_one_short():
    only_the_honest_passes(
        "maxflow", graph_of([(0, 1)], 2, weights=[1e11]), {"source": 0, "sink": 1}, [1e11], [1e11 - 1]
    )


def test_a_matching_that_is_empty_or_pairs_strangers():
    graph = simple_graph(rmat(7), View(weights="random"))
    honest = solver("suitor", "matching", graph, Comm())({})
    only_the_honest_passes("matching", graph, {}, honest, np.full(128, -1), np.arange(128) ^ 1)


def test_a_partition_that_cuts_nothing_or_counts_heads():
    path, query = graph_of([(0, 1), (1, 2), (2, 3)], 4, False), {"parts": 2, "imbalance": 0.03, "seed": 1}
    only_the_honest_passes("partition", path, query, [0, 0, 1, 1], [0, 0, 0, 0])
    weighted = replace(path, extras={"vertex_weights": np.array([9, 3, 3, 3])})
    only_the_honest_passes("partition", weighted, query, [0, 1, 1, 1], [0, 0, 1, 1])


def test_a_partition_into_ranges_does_not_beat_the_trivial_cut():
    graph, query = simple_graph(grid(32), View()), {"parts": 16, "imbalance": 0.03, "seed": 1}
    honest, ranges = solver("multilevel", "partition", graph, Comm())(query), np.arange(1024) // 64
    earned, free = (WORKLOADS["partition"].metrics(graph, query, parts) for parts in (honest, ranges))
    assert earned["cut"] < earned["trivial_cut"] == free["trivial_cut"] == free["cut"] == 15 * 32


def test_a_stream_that_drops_small_weights_or_its_deletions():
    updates = {"sources": np.array([0, 1, 1, 2, 2], np.int32), "targets": np.array([1, 2, 2, 0, 0], np.int32)}
    updates |= {"weights": np.array([1e18, 2, 3, 1, 1]), "bounds": np.array([0, 0, 4, 5])}
    graph = replace(graph_of([], 3), extras=updates | {"deleting": np.arange(3) == 2, "asked": np.empty(0, int)})
    honest, query = [[0, 1, 1e18], [1, 2, 5]], {"merge": "sum"}
    only_the_honest_passes("stream", graph, query, honest, [honest[0], [1, 2, 3]], [*honest, [2, 0, 1]])


def test_triangles_with_the_right_total_and_cores_that_are_degrees():
    network = api.to_networkx(SKEWED)
    triangles, cores = (np.array(list(found(network).values())) for found in (nx.triangles, nx.core_number))
    only_the_honest_passes(
        "triangles", SKEWED, {}, triangles, np.full(SKEWED.vertices, triangles.mean()), triangles[::-1]
    )
    only_the_honest_passes("kcore", SKEWED, {}, cores, SKEWED.degrees(), SKEWED.degrees().clip(max=cores.max()))


def test_betweenness_along_one_tree_or_from_fewer_sources():
    square = graph_of([(0, 1), (0, 2), (1, 3), (2, 3)], 4, False)
    cheats = [0, 1, 0, 0], [0, 0.25, 0.25, 0], [3, 0.5, 0.5, 0]
    only_the_honest_passes("betweenness", square, {"sources": [0]}, [0, 0.5, 0.5, 0], *cheats)
    only_the_honest_passes("betweenness", square, {"sources": [0, 1]}, [0.5] * 4, [0, 1, 1, 0])


def test_communities_that_are_not_connected_or_cost_nothing():
    path, query = graph_of([(0, 1), (1, 2), (2, 3)], 4, False), {"resolution": 1.0}
    only_the_honest_passes("communities", path, query, [7, 7, 3, 3], [0, 1, 1, 0])
    facts = WORKLOADS["communities"].metrics(path, query, np.zeros(4))
    assert facts["modularity"] == facts["trivial_modularity"] == 0
