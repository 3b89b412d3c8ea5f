from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from edgemark.cli.run import limits, spec
from edgemark.common.errors import InputError
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.force import ForceEmbedding
from edgemark.harness.runner.measure import measure
from edgemark.workloads import accuracy
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from support import examples, graph_of, run_examples, write

EMBEDDING, SPMM = WORKLOADS["embedding"], WORKLOADS["spmm"]


def pairs(keys):
    return sorted((int(key) >> 32, int(key) & 0xFFFFFFFF) for key in keys)


def stored(spec, **how):
    return resolve(str(spec), **how).store(Network.configured())


@pytest.mark.parametrize("directed", [False, True])
def test_a_held_out_edge_leaves_in_both_directions(directed):
    ring = [(0, 1), (1, 2), (2, 3), (0, 3)]
    graph = graph_of(ring + [(v, u) for u, v in ring], 4, directed, weights=[1, 2, 3, 4] * 2)
    training, held = accuracy.hold_out(graph, 0.25, seed=3)
    ((u, v),) = pairs(held)
    expected = graph.matrix().toarray()
    expected[u, v] = expected[v, u] = 0
    assert training.arcs == 6 and (training.matrix().toarray() == expected).all()
    training, held = accuracy.hold_out(graph, 0.5, seed=3)
    tested, absent, other_tested, other_absent = map(pairs, accuracy.link_examples(training, held, 3))
    assert len(tested) == 1 and sorted(tested + other_tested) == pairs(held)
    assert sorted(absent + other_absent) == [(0, 2), (1, 3)]


def test_link_prediction_rewards_either_similarity_and_not_noise():
    store = stored("communities:vertices=600,degree=12,communities=12,mixing=0")
    params = EMBEDDING.complete({"dim": 12, "seed": 1, "holdout": 0.3}, store.summary)
    query, classes = EMBEDDING.withheld(store, params), store.entries().classes
    assert not np.isin(query["links"][2], accuracy.hold_out(EMBEDDING.graph_for(store, params), 1, 1)[1]).any()
    assert accuracy.link_prediction(np.eye(12)[classes], query["links"]) > 0.93
    assert accuracy.link_prediction(1e-4 * classes[:, np.newaxis], query["links"]) > 0.93
    assert accuracy.link_prediction(np.random.default_rng(0).normal(size=(600, 12)), query["links"]) < 0.57


def test_the_default_predicts_links_better_than_degrees_do():
    store = stored("communities:vertices=2000,degree=16,mixing=0.4")
    params = EMBEDDING.complete({"dim": 128, "seed": 1, "holdout": 0.1}, store.summary)
    graph, query = EMBEDDING.graph_for(store, params), params | EMBEDDING.withheld(store, params)
    found = EMBEDDING.metrics(graph, query, ForceEmbedding(graph).run(128))
    joined, absent = (
        [graph.degrees()[u] * graph.degrees()[v] for u, v in pairs(np.concatenate(query["links"][side::2]))]
        for side in (0, 1)
    )
    assert found["trivial_auc"] == pytest.approx((np.sign(np.subtract.outer(joined, absent)).mean() + 1) / 2)
    assert found["auc"] > found["trivial_auc"] > 0.65
    assert found["micro_f1"] > 3 * found["trivial_micro_f1"]


def test_the_trivial_f1_is_that_of_the_commonest_class_or_of_degrees():
    classes = np.repeat([0, 1], [700, 300])
    labels = accuracy.Labels.of(np.arange(1000), classes)
    alike, telling = (accuracy.trivial_classification(np.ones(1000) + k * classes, labels, 0.25, 1) for k in (0, 5))
    assert alike["trivial_micro_f1"] == np.mean(classes[labels.vertices[labels.split(0.25, 1)[2]]] == 0)
    assert alike["trivial_macro_f1"] == pytest.approx(0.48, abs=0.05)
    assert telling == {"trivial_micro_f1": 1, "trivial_macro_f1": 1}


def test_classification_gives_a_vertex_as_many_classes_as_it_has_and_skips_the_unlabelled():
    truth = np.random.default_rng(0).random((800, 4)) < 0.3
    labels, vectors = accuracy.Labels.of(*np.nonzero(truth)), truth.astype(float)
    vectors[~truth.any(axis=1)] = np.nan
    assert accuracy.classification(vectors, labels, 0.25, 1) == {"micro_f1": 1, "macro_f1": 1, "valid_micro_f1": 1}


def test_vectors_that_say_nothing_score_as_the_largest_class():
    classes = np.repeat([0, 1, 2], [600, 300, 100])
    labels = accuracy.Labels.of(np.arange(1000), classes)
    share = np.mean(classes[labels.vertices[labels.split(0.1, 4)[2]]] == 0)
    scores = accuracy.classification(np.zeros((1000, 2)), labels, 0.1, 4)
    assert (scores["micro_f1"], scores["macro_f1"]) == pytest.approx((share, 2 * share / (1 + share) / 3))


def test_no_seed_trains_or_tests_on_a_validation_vertex():
    labels = accuracy.Labels.of(np.arange(100), np.arange(100) % 3)
    one, other = labels.split(0.25, 1), labels.split(0.25, 2)
    assert list(map(len, one)) == [25, 20, 55] and sorted(np.concatenate(one)) == list(range(100))
    assert set(one[1]) == set(other[1]) and set(one[0]) != set(other[0])


@pytest.mark.parametrize(
    ("value", "fault"), [(np.nan, "diverged"), (-np.inf, "diverged"), (1e9, "diverged"), (1, "same")]
)
def test_a_broken_embedding_is_refused(value, fault):
    graph, answer = graph_of([(0, 1)], 3), np.ones((3, 2))
    answer[2, 1] = value
    with pytest.raises(WrongAnswer, match=fault):
        EMBEDDING.validate(graph, {}, [np.eye(3, 2), answer])


def test_divergence_is_invalid_and_is_not_saved():
    run = spec("embedding", resolve("rmat:scale=6"), None, 1, 1, "cpu", ["rate=1e30"], 1, limits(None, None), [])
    record = measure(run, stored("rmat:scale=6"), "now", Path("vectors.npy"))
    assert record["status"] == "invalid" and "diverged" in record["message"]
    assert not record["seconds"]["run"] and not list(Path().glob("*vectors*"))


def test_vectors_are_written_as_an_array_or_for_word2vec():
    from gensim.models import KeyedVectors

    graph = replace(graph_of([(0, 1)], 3), ids=np.array(["a", "b", "c"]))
    vectors = np.random.default_rng(0).normal(size=(3, 5)).astype(np.float32)
    for name in "z.npy", "z.vec", "z.txt":
        EMBEDDING.write(Path(name), graph, [vectors])
    assert (np.load("z.npy") == vectors).all()
    assert (KeyedVectors.load_word2vec_format("z.vec")[["a", "b", "c"]] == vectors).all()
    assert Path("z.vec").read_text() == "3 5\n" + Path("z.txt").read_text()
    with pytest.raises(InputError, match="spaces"):
        EMBEDDING.write(Path("z.vec"), replace(graph, ids=np.array(["a", "b b", "c"])), [vectors])


@pytest.mark.parametrize(
    ("edges", "holdout", "fault"),
    [("0 1 -2", 0, "negative weights"), ("0 1 1e39", 0, "single precision"), ("0 1 / 1 2 / 0 2", 0.5, "too few")],
)
def test_a_problem_that_cannot_be_posed_says_why(edges, holdout, fault):
    store = stored(write("edges.txt", edges))
    params = EMBEDDING.complete({"dim": 2, "seed": 1, "holdout": holdout}, store.summary)
    with pytest.raises(InputError, match=fault):
        EMBEDDING.graph_for(store, params), EMBEDDING.withheld(store, params)


def test_a_product_with_one_fault_is_refused():
    rng = np.random.default_rng(0)
    graph = graph_of(rng.integers(0, 50, (400, 2)), 51, weights=rng.normal(size=400))
    graph.extras["dense"] = dense = rng.uniform(-1, 1, (51, 128)).astype(np.float32)
    right = graph.matrix(np.float32) @ dense
    SPMM.validate(graph, {}, [right])
    wrongs = [graph.matrix().T @ dense, right[:, ::-1], right.astype(np.float16)]
    for row, error in (7, 0.01), (7, np.nan), (50, 1e-9):
        wrongs.append(right.copy())
        wrongs[-1][row, 99] += error
    for wrong in wrongs:
        with pytest.raises(WrongAnswer, match="not that of the product"):
            SPMM.validate(graph, {}, [right, wrong])


def test_the_examples_in_the_manual_run():
    run_examples("docs/embedding.md")
    assert np.load("vectors.npy").shape == (500, 128)
    exec(examples("docs/embedding.md", "python")[0])
