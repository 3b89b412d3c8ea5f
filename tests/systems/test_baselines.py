from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.systems.base import Declined
from edgemark.systems.registry import SYSTEMS
from edgemark.systems.reordering import Reordering
from edgemark.workloads.builtin import WORKLOADS
from support import as_networkx, assert_same_answer, expected, prepared, query_for, random_graph, solver

EXACT = ("pagerank", "bfs", "sssp", "wcc", "cdlp", "lcc")
ANALYTICS = (*EXACT, "hyperanf", "maxflow")
PAIRS = [(name, w) for name, s in SYSTEMS.items() if not (s.ours or s.optional) for w in s.workloads if w in EXACT]


@pytest.mark.parametrize(("name", "workload"), PAIRS)
def test_every_setting_solves_the_same_problem(name, workload):
    options = SYSTEMS[name].options.get(workload, {})
    choices = {key: option.choices or [option.default] for key, option in options.items()}
    for values, seed in product(product(*choices.values()), range(30)):
        graph = random_graph(seed, directed=seed % 2 and workload != "wcc", weighted=workload == "sssp")
        try:
            system = prepared(name, workload, graph, threads=2, options=dict(zip(choices, values, strict=True)))
        except Declined:
            assert graph.directed and workload == "lcc"
            continue
        for source in 0, graph.vertices // 2:
            answer = system.run(query_for(workload, source))()
            assert_same_answer(workload, answer, expected(workload, graph, source))
        if workload == "pagerank":
            for iterations, damping in (0, 0.85), (1, 0), (3, 0.5):
                answer = system.run({"iterations": iterations, "damping": damping})()
                assert_same_answer(workload, answer, expected(workload, graph, 0, iterations, damping))


@pytest.mark.parametrize("name", ["pregel", "scipy", "graphblas", "networkit"])
def test_pagerank_runs_to_a_tolerance(name):
    workload = WORKLOADS["pagerank"]
    for seed, tolerance in product(range(8), (1e-3, 1e-11)):
        graph, query = (
            random_graph(seed, directed=True),
            workload.complete({"damping": 0.85, "tolerance": tolerance}, {}),
        )
        answer = solver(name, "pagerank", graph, Comm(), params=query)(query)
        workload.validate(graph, query, [answer])
        assert abs(answer - expected("pagerank", graph, iterations=999)).sum() < tolerance / 0.15


@pytest.mark.parametrize("name", ["pregel", "scipy", "graphblas", "networkit", "mkl"])
@pytest.mark.slow
def test_pagerank_follows_weights(name):
    if missing := SYSTEMS[name].missing():
        pytest.skip(missing)
    workload = WORKLOADS["pagerank"]
    for seed in range(16):
        graph = random_graph(seed, directed=bool(seed % 2), weighted=True)
        if name == "mkl" and not graph.weights.any():  # It takes no empty matrix.
            continue
        transitions = nx.google_matrix(as_networkx(graph), 0.85)
        for params, steps in ({"iterations": 5}, 5), ({"tolerance": 1e-10}, 999):
            query = workload.complete({"damping": 0.85} | params, {})
            right = np.linalg.matrix_power(transitions, steps).mean(axis=0)
            answer = solver(name, "pagerank", graph, Comm(), params=query | {"weights": "file"})(query)
            workload.validate(graph, query | {"weights": "file"}, [answer, right])
            np.testing.assert_allclose(answer, right, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "workload"),
    [
        (name, w)
        for name, system in SYSTEMS.items()
        if issubclass(system, Reordering)
        for w in ANALYTICS
        if w in system.workloads
    ],
)
def test_a_reordered_rival_answers_in_the_problems_own_numbers(name, workload):
    if missing := SYSTEMS[name].missing():
        pytest.skip(missing)
    query = {"maxflow": {"source": 1, "sink": 20}, "hyperanf": {"bits": 9, "seed": 1}}.get(workload)
    query, weights = query or query_for(workload, 1), "random" if workload in ("sssp", "maxflow") else None
    for entries in (
        grid(9),
        rmat(7, isolated=False, directed=workload in ("pagerank", "bfs", "sssp", "cdlp", "maxflow")),
    ):
        graph = simple_graph(entries, View(weights=weights))
        system = prepared(name, workload, graph, options={"reorder": True})
        assert (np.diff(system.renumbering.places) < 0).any()
        WORKLOADS[workload].validate(graph, query, [system.run(query)()])


@pytest.mark.parametrize("name", ["scipy", "igraph", "ortools"])
def test_every_library_finds_the_maximum_flow(name):
    for seed in range(30):
        graph = random_graph(seed, directed=bool(seed % 2), weighted=True)
        if graph.vertices > 1:
            query = {"source": int(graph.degrees()[:-1].argmax()), "sink": graph.vertices - 1}
            whole = replace(graph, weights=(graph.weights * 10).round())
            answer = solver(name, "maxflow", whole, Comm())(query)
            WORKLOADS["maxflow"].validate(whole, query, [answer])
            value = nx.maximum_flow_value(as_networkx(whole), *query.values(), capacity="weight")
            assert WORKLOADS["maxflow"].metrics(whole, query, answer)["flow"] == value
            if name != "igraph" and (graph.weights % 1).any():
                with pytest.raises(Declined, match="whole numbers"):
                    solver(name, "maxflow", graph, Comm())(query)


@pytest.mark.parametrize(("name", "error"), [("igraph", 1e-12), ("networkit", 0.25)])
def test_the_libraries_count_ordered_pairs_from_no_hops(name, error):
    graph, query = simple_graph(grid(20), View()), {"bits": 9, "seed": 1}
    answer = solver(name, "hyperanf", graph, Comm())(query)
    apart = nx.floyd_warshall_numpy(as_networkx(graph)).astype(int)
    np.testing.assert_allclose(answer[[0, 4, 20, -1]], np.bincount(apart.ravel()).cumsum()[[0, 4, 20, -1]], error)
