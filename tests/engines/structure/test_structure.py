"""Triangles, cores, betweenness and communities against NetworkX, on ranks and threads, and their rivals."""

import math
import tracemalloc
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from edgemark import api
from edgemark.common.errors import InputError
from edgemark.engines import structure
from edgemark.engines.structure import level, share
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.builtin import WORKLOADS
from support import graph_of, on_ranks, peak_bytes, random_graph, solver


def by_networkx(workload, graph, sources=()):
    network = api.to_networkx(graph)
    if workload == "betweenness":
        scores = nx.betweenness_centrality_subset(network, sources, list(network), normalized=False)
        return [score * (1 if graph.directed else 2) for score in scores.values()]
    return list({"triangles": nx.triangles, "kcore": nx.core_number}[workload](network).values())


def problems(seeds):
    undirected = [
        *(random_graph(seed, False) for seed in seeds),
        *(simple_graph(g, View()) for g in (grid(9), rmat(8))),
    ]
    for graph in undirected:
        yield from ((workload, graph, {}) for workload in ("triangles", "kcore"))
    # Its rows are long enough for bands, and its vertices fill several blocks. It comes once for each count of threads.
    yield from [("kcore", simple_graph(rmat(13), View()), {})] * 3
    for graph in *undirected, *(random_graph(seed, True) for seed in seeds):
        hub = int(graph.degrees().argmax())
        for sources in [hub], list(range(min(graph.vertices, 37))):
            yield "betweenness", graph, {"sources": sources}


def check_exact(comm):
    share._WORTH_SHARING = 0
    for turn, (workload, graph, query) in enumerate(problems(range(6))):
        answer = solver("structure", workload, graph, comm, threads=1 + turn % 3)(query)
        if turn % comm.size == comm.rank:  # Every rank has the whole answer.
            np.testing.assert_allclose(answer, by_networkx(workload, graph, **query), 1e-9, err_msg=workload)
            WORKLOADS[workload].validate(graph, query, [answer])


def check_communities(comm):
    share._WORTH_SHARING, level._PIECE, level._FEW_PIECES, level._GATHERED_PIECES = 0, 400, 5, 2
    planted = nx.planted_partition_graph(8, 30, 0.4, 0.02, seed=1)
    networks = planted, nx.les_miserables_graph(), nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 20))
    for graph in *map(api.from_networkx, networks), *(random_graph(seed, False, True) for seed in range(6)):
        query = {"resolution": 1.0, "seed": 1}
        labels = solver("structure", "communities", graph, comm, threads=2)(query)
        assert labels.tolist() == structure.communities(graph).tolist()
        network = nx.relabel_nodes(
            api.to_networkx(graph), dict(zip(graph.ids.tolist(), range(graph.vertices), strict=True))
        )
        parts = [set(np.flatnonzero(labels == label).tolist()) for label in np.unique(labels)]
        assert all(nx.is_connected(network.subgraph(part)) for part in parts)
        if network.size("weight"):
            ours = nx.community.modularity(network, parts)
            assert ours > nx.community.modularity(network, nx.community.louvain_communities(network, seed=1)) - 0.01
            assert WORKLOADS["communities"].metrics(graph, query, labels)["modularity"] == pytest.approx(ours)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
@pytest.mark.parametrize("check", [check_exact, check_communities])
def test_against_networkx(check, ranks):
    on_ranks(ranks, check)


def hold_a_share(comm):
    """The first rank has a few short rows, and the last many vertices with none."""
    ring = np.arange(40)
    graph = graph_of(np.column_stack([ring, np.roll(ring, 1)]), 50_000, False)
    with patch.object(share, "balanced_bounds", return_value=np.array([0, 20, graph.vertices])):
        for solve in structure.triangles, structure.core_numbers, partial(structure.betweenness, sources=[3]):
            solve(graph, comm=comm)
            tracemalloc.start()
            solve(graph, comm=comm)
            assert comm.rank or tracemalloc.get_traced_memory()[1] < graph.vertices
            tracemalloc.stop()


def test_a_rank_holds_no_table_of_all_vertices():
    on_ranks(2, hold_a_share)


def hold_a_share_of_communities(comm):
    """Weights that no float sums exactly, and vertices with no edge, which stay in every level."""
    level._PIECE, entries = 2**9, grid(70)
    graph = simple_graph(replace(entries, ids=np.arange(5500)), View())
    graph = replace(graph, weights=1 + np.sqrt(graph.sources() + graph.targets) % 0.1)
    structure.communities(random_graph(1, False, True), comm=comm)
    whole, alone = peak_bytes(lambda: structure.communities(graph, iterations=1))
    own, shared = peak_bytes(lambda: structure.communities(graph, iterations=1, comm=comm))
    assert np.array_equal(comm.allgatherv(own), whole)
    assert shared < 0.5 * alone, (shared, alone)


def test_communities_take_less_of_a_rank_as_ranks_are_added():
    on_ranks(4, hold_a_share_of_communities)


@pytest.mark.parametrize("threads", [1, 2])
def test_more_shortest_paths_than_a_float_can_count(threads):
    """Layers of four, each joined wholly to the next: a vertex is on a quarter of the paths to all later layers."""
    layers = 600
    edges = [(4 * layer + a, 4 * layer + 4 + b) for layer in range(layers - 1) for a in range(4) for b in range(4)]
    graph, right = graph_of(edges, 4 * layers), np.repeat([0, *range(layers - 2, -1, -1)], 4)
    assert (layers - 2) * math.log10(4) > 308
    with patch.object(share, "_WORTH_SHARING", 0):
        answer = structure.betweenness(graph, [0], threads=threads)
    np.testing.assert_allclose(answer, right, 1e-9)
    WORKLOADS["betweenness"].validate(graph, {"sources": [0]}, [answer])


def test_what_is_not_its_problem_is_refused():
    arcs, edges = graph_of([(0, 1)], 2), graph_of([(0, 1)], 2, False, [-1])
    for call, cause in (
        (lambda: structure.triangles(arcs), "undirected"),
        (lambda: structure.betweenness(arcs, [2]), "from 0 to 1"),
        (lambda: structure.communities(edges), "not negative"),
    ):
        with pytest.raises(InputError, match=cause):
            call()


@pytest.mark.parametrize("name", ["networkit", "igraph", "graphblas"])
@pytest.mark.parametrize("reorder", [False, True])
def test_the_rivals_solve_the_same_problems(name, reorder):
    if reason := SYSTEMS[name].missing():
        pytest.skip(reason)
    caves = api.from_networkx(nx.connected_caveman_graph(6, 5))
    for workload, graph, query in [*problems([3]), ("communities", caves, {"resolution": 1.0, "seed": 1})]:
        if workload in SYSTEMS[name].workloads:
            answer = solver(name, workload, graph, Comm(), options={"reorder": reorder})(query)
            WORKLOADS[workload].validate(graph, query, [answer])
    if "communities" in SYSTEMS[name].workloads:
        assert len(np.unique(answer)) == 6
