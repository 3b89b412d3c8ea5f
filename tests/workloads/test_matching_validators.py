from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.graph.generators.graphs import grid
from edgemark.graph.views import View, simple_graph
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from edgemark.workloads.share import Share
from edgemark.workloads.yardsticks import upper_bound
from scipy.optimize import linear_sum_assignment
from support import graph_of

MATCHING, PARTITION = WORKLOADS["matching"], WORKLOADS["partition"]
# Greedy takes 1-2 alone, and the optimum 0-1 and 2-3.
PATH = graph_of([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5)], 6, False, [4, 8, 5, -1, 0])
THIRDS = {"parts": 3, "imbalance": 0.03, "seed": 1}


@pytest.mark.parametrize(
    ("mates", "fault"),
    [
        ([1, 0, 3, 2, 6, -1], "vertex 4 has a mate that is no vertex"),
        ([1, 0, 3, 2, -2, -1], "no vertex"),
        ([1, 0, 3, 2.5, -1, -1], "no vertex"),
        ([1, 0, 3, 2, np.nan, -1], "no vertex"),
        ([1, 2, 1, -1, -1, -1], "vertex 0 is not its mate's mate"),
        ([1, -1, 3, 2, -1, -1], "not its mate's mate"),
        ([3, 2, 1, 0, -1, -1], "vertex 0 has no edge"),
        ([0, 2, 1, -1, -1, -1], "vertex 0 has no edge"),
        ([-1, 2, 1, 4, 3, -1], "vertex 3 has no edge of positive weight"),
        ([-1, 2, 1, -1, 5, 4], "vertex 4 has no edge of positive weight"),
        ([-1] * 6, "below the floor"),
    ],
)
def test_a_wrong_matching_is_rejected_even_as_the_last_repeat(mates, fault):
    with pytest.raises(WrongAnswer, match=fault):
        MATCHING.validate(PATH, {}, [np.array([1, 0, 3, 2, -1, -1]), np.array(mates)])


def test_the_floor_is_half_of_greedy():
    lightest = np.array([1, 0, -1, -1, -1, -1])
    MATCHING.validate(PATH, {}, [lightest])
    with pytest.raises(WrongAnswer, match=r"49\.4% of the greedy one"):
        MATCHING.validate(replace(PATH, weights=np.where(PATH.weights == 8, 8.1, PATH.weights)), {}, [lightest])


def test_a_matching_is_scored_and_written_with_the_ids_of_the_input():
    mates, graph = np.array([1, 0, 3, 2, -1, -1]), replace(PATH, ids=np.arange(6) * 10)
    metrics = MATCHING.metrics(graph, {}, mates)
    assert metrics == {"edges": 5, "weight": 9, "pairs": 2, "over_greedy": 9 / 8, "upper_bound": pytest.approx(9, 0.01)}
    MATCHING.write(Path("out"), graph, [mates])
    assert np.loadtxt("out").tolist() == [[0, 10, 4], [20, 30, 5]]
    digests = [MATCHING.details(graph, {}, m, {})["digest"] for m in (mates, mates.astype(np.int32), mates[::-1])]
    assert digests[0] == digests[1] != digests[2]


def test_the_upper_bound_is_within_a_percent_of_the_optimum_on_a_bipartite_graph():
    graph = simple_graph(grid(side=30), View(weights="random"))
    matrix = graph.matrix().toarray()
    optimum = matrix[linear_sum_assignment(matrix, maximize=True)].sum() / 2
    assert optimum <= upper_bound(Share(graph)) <= 1.01 * optimum


@pytest.mark.parametrize(
    ("parts", "fault"),
    [
        ([0, 0, 1, 1, 2, 3], "vertex 5 is in none"),
        ([0, 0, 1, 1, 2, -1], "in none"),
        ([0, 0, 1, 1, 2, 1.5], "in none"),
        ([0, 0, 1, 1, 2, np.nan], "in none"),
        ([0, 0, 1, 1, 1, 2], "part 1 has 3 vertices, above the limit of 2"),
    ],
)
def test_a_wrong_partition_is_rejected(parts, fault):
    with pytest.raises(WrongAnswer, match=fault):
        PARTITION.validate(PATH, THIRDS, [np.array([0, 0, 1, 1, 2, 2]), np.array(parts)])


def test_the_balance_bound_is_exact():
    graph, halves = graph_of([], 200, False), THIRDS | {"parts": 2}
    PARTITION.validate(graph, halves, [np.arange(200) // 103])
    with pytest.raises(WrongAnswer, match="limit of 103"):
        PARTITION.validate(graph, halves, [np.arange(200) // 104])


def test_the_cut_counts_each_edge_once():
    parts = np.array([0, 1, 1, 2, 2, 2])
    assert PARTITION.metrics(PATH, THIRDS, parts) == {"edges": 5, "cut": 9, "trivial_cut": 7, "imbalance": 0.5}
    assert PARTITION.metrics(replace(PATH, weights=None), THIRDS, parts)["cut"] == 2


def test_a_partition_that_cannot_be_posed_names_the_cause():
    with pytest.raises(InputError, match="weights=abs"):
        PARTITION.queries(PATH, THIRDS)
    with pytest.raises(InputError, match="parts=7 is more than the graph's 6 vertices"):
        PARTITION.queries(PATH, THIRDS | {"parts": 7})
