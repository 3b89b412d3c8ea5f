from pathlib import Path

import numpy as np
import pytest
from edgemark.graph.csr import Graph
from edgemark.parallel.jit.hashing import permutation
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from support import edgemark, prepared, write

KNN, QUERY = WORKLOADS["knn"], {"k": 5, "recall": 0.95, "seed": 1}


def set_of(vectors):
    count = len(vectors)
    return Graph(np.zeros(count + 1, np.int64), np.empty(0, np.int32), None, True, np.arange(count), vectors)


@pytest.mark.parametrize("cheat", ["handed", "counting"])
def test_an_ingest_that_builds_nothing_is_invalid(cheat):
    graph, plugin = write("g.txt", "1 2 / 2 3 / 3 1 / 1 4"), Path(__file__).with_name("reading_nothing.py")
    done = edgemark("run", "ingest", graph, "--plugin", plugin, "--system", cheat, "--repeats", 1, status=1)
    assert "invalid: vertex 1 has degree" in done.stderr


def test_a_knn_that_is_right_only_on_a_seeded_sample_is_invalid():
    vectors = np.random.default_rng(1).normal(size=(4000, 4))
    graph, right = set_of(vectors), KDTree(vectors).query(vectors, 6)[1][:, 1:]
    KNN.validate(graph, QUERY, [right])
    assert KNN.metrics(graph, QUERY, right)["recall"] == 1
    assert 0 < KNN.metrics(graph, QUERY, right)["trivial_recall"] < 0.01
    lazy, guessed = (np.arange(4000)[:, np.newaxis] + np.arange(1, 6)) % 4000, permutation(4000, 1 ^ 0x5C07ED)[:2000]
    lazy[guessed] = right[guessed]
    assert 0.4 < KNN.metrics(graph, QUERY, lazy)["recall"] < 0.6
    with pytest.raises(WrongAnswer, match="worse than chance"):
        KNN.validate(graph, QUERY, [lazy])


def test_a_rough_search_is_valid_even_where_there_is_no_structure():
    graph = set_of(np.random.default_rng(1).normal(size=(1500, 24)))
    rough = prepared("faiss", "knn", graph, options={"probes": 1}).run(QUERY)()
    KNN.validate(graph, QUERY, [rough])
    assert KNN.metrics(graph, QUERY, rough)["recall"] < 0.5


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "inner-product"])
def test_each_distance_is_judged_as_scipy_has_it_and_no_other_passes_for_it(distance):
    rng = np.random.default_rng(3)
    vectors = rng.normal(size=(300, 3)) * rng.lognormal(size=(300, 1)) + 1.7e9 * (distance == "euclidean")
    graph, query = set_of(vectors), QUERY | {"distance": distance}
    every = {"inner-product": -vectors @ vectors.T} | {
        name: cdist(vectors, vectors, name) for name in ("euclidean", "cosine")
    }
    for name, distances in every.items():
        np.fill_diagonal(distances, np.inf)
        recall = KNN.metrics(graph, query, distances.argsort()[:, :5])["recall"]
        assert recall == 1 if name == distance else recall < 0.6
    for system, options in ("sklearn", {}), ("faiss", {"probes": 17}), ("usearch", {"expansion": 300}):
        answer = prepared(system, "knn", graph, options=options, params=query).run(query)()
        assert KNN.metrics(graph, query, answer)["recall"] > 0.995, system
