"""Capacities of very different sizes, against NetworkX on exact fractions."""

from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.parallel.mpi.comm import Comm
from edgemark.systems.base import Declined
from edgemark.workloads.builtin import WORKLOADS
from support import graph_of, on_ranks, solver

FLOW = WORKLOADS["maxflow"]
SOLVERS = ["pregel", "igraph", "ortools", "scipy"]


def value_by(name, graph, query, comm=None, **options):
    answer = solver(name, "maxflow", graph, comm or Comm(), options=options)(query)
    FLOW.validate(graph, query, [answer])
    return FLOW.metrics(graph, query, answer)["flow"]


def exact_value(graph, query):
    network = nx.DiGraph()
    network.add_nodes_from(range(graph.vertices))
    for tail, head, capacity in zip(graph.sources().tolist(), graph.targets.tolist(), graph.weights, strict=True):
        network.add_edge(tail, head, capacity=Fraction(min(capacity, 1e308)))
    return float(nx.maximum_flow_value(network, query["source"], query["sink"]))


@pytest.mark.parametrize("name", SOLVERS)
@pytest.mark.parametrize("huge", [2e9, 1e18, np.finfo(float).max, np.inf])
def test_a_narrow_arc_between_huge_ones_is_the_flow(name, huge):
    for narrow in 0, 5, 100:
        graph = graph_of([(0, 1), (1, 2), (2, 3)], 4, weights=[huge, narrow, huge])
        (query,) = FLOW.queries(graph, {"source": "0", "sink": "3"})
        assert value_by(name, graph, query) == narrow
        assert value_by(name, FLOW.rehearsal_graph(graph), FLOW.rehearsal(query, None)) == 2


def mixed_capacities(comm, name="pregel"):
    solved = 0
    for seed in range(60 if comm.size == 1 else 12):
        rng = np.random.default_rng(seed)
        graph = graph_of(rng.integers(0, 25, (70, 2)), 25, seed % 2 == 0, np.ones(70))
        sizes = [rng.integers(0, 50, 625).astype(float), rng.random(625), 10 ** rng.uniform(-40, 40, 625)][seed % 3]
        sizes[rng.random(625) < 0.25] = rng.choice([1e12, 1e18, 1e200, np.inf])
        ends = graph.sources(), graph.targets
        graph = replace(graph, weights=sizes[25 * np.minimum(*ends) + np.maximum(*ends)])
        try:
            (query,) = FLOW.queries(graph, {})
            value = value_by(name, graph, query, comm)
        except (InputError, Declined):
            continue
        assert value == pytest.approx(exact_value(graph, query), rel=1e-12, abs=0)
        solved += 1
    return solved


@pytest.mark.parametrize(("name", "least"), [("pregel", 40), ("igraph", 40), ("ortools", 8), ("scipy", 8)])
def test_capacities_of_any_sizes_give_the_exact_value(name, least):
    assert mixed_capacities(Comm(), name) >= least


def test_our_flow_is_the_greatest_on_many_small_networks():
    """In one of a few hundred, a push is on its way to the source when a relabelling begins."""
    for seed in range(600):
        rng = np.random.default_rng(seed)
        graph = graph_of(rng.integers(0, 25, (90, 2)), 25, seed % 4 > 0, rng.integers(1, 1000, 90))
        (query,) = FLOW.queries(graph, {})
        assert value_by("pregel", graph, query) == pytest.approx(value_by("pregel", graph, query, form="paper"))


def test_ranks_agree_on_capacities_of_any_sizes():
    on_ranks(3, mixed_capacities)


def test_an_unbounded_flow_is_refused():
    graph = graph_of([(0, 1), (1, 2), (0, 2)], 3, weights=[np.inf, np.inf, 1])
    with pytest.raises(InputError, match="unbounded: a path from 0 to 2"):
        FLOW.queries(graph, {"source": "0", "sink": "2"})
