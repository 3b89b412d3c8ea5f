import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from edgemark.common.parameters import settle
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.graph.generators.learnable import knowledge_graph
from edgemark.graph.store import Store
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads import kge
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from edgemark.workloads.ranking import Ranker, popularity_ranks
from ranks import call
from support import edgemark, examples, prepared, run_examples, write

KGE, SMALL = WORKLOADS["kge"], "kg:entities=300,relations=4,triples=6000"
BRIEF = {"dim": 32, "epochs": 10, "negatives": 100}


def score(model, x, r, y):
    if model == "complex":
        x, r, y = (v[:2] + 1j * v[2:] for v in (x, r, y))
    products = {"dot": x * y, "distmult": x * r * y, "complex": (x * r * y.conj()).real}
    return -np.square(x + r - y).sum() if model == "transe" else products[model].sum()


@pytest.mark.parametrize(("model", "step"), list(product(["dot", "distmult", "complex", "transe"], [1, 3])))
def test_ranks_equal_those_counted_one_by_one(model, step):
    """Small whole values make many ties. With a step, the true answer is seldom among the candidates."""
    rng = np.random.default_rng(step)
    vectors, known = rng.integers(-1, 2, (20 + 2 * 2, 4)).astype(np.float32), rng.integers(0, [20, 2, 20], (150, 3))
    candidates, true = np.arange(0, 20, step), set(map(tuple, known.tolist()))
    ranks = Ranker(model, vectors, 20).ranks(known[:30], candidates, known)
    for side, (place, (head, relation, tail)) in product(range(2), enumerate(known[:30].tolist())):
        query, answer = (vectors[[head, tail][side]], vectors[20 + 2 * side + relation]), [tail, head][side]
        rivals = [e for e in candidates if [(head, relation, e), (e, relation, tail)][side] not in true]
        leads = np.array([score(model, *query, vectors[e]) - score(model, *query, vectors[answer]) for e in rivals])
        assert ranks[side, place] == 1 + (leads > 0).sum() + (leads == 0).sum() / 2


@pytest.mark.parametrize("step", [1, 3])
def test_popularity_ranks_as_vectors_of_counts_do(step):
    known = np.random.default_rng(step).integers(0, [20, 3, 20], (150, 3))
    training, counts = known[known[:, 1] < 2][:60], np.zeros((20, 6))
    np.add.at(counts, (training[:, 2], training[:, 1]), 1)
    np.add.at(counts, (training[:, 0], 3 + training[:, 1]), 1)
    # In ComplEx, the real parts then all ask alike, and the imaginary parts answer with the counts.
    vectors = np.block([[np.ones((20, 6)), counts], [np.zeros((6, 6)), np.eye(6)]])
    asked = known[-40:], np.arange(0, 20, step), known
    np.testing.assert_array_equal(popularity_ranks(training, *asked, 20), Ranker("complex", vectors, 20).ranks(*asked))


def test_equal_vectors_all_take_the_middle_rank():
    vectors, triples = np.tile(np.random.default_rng(0).normal(size=50), (103, 1)), np.array([[0, 0, 1]])
    assert Ranker("complex", vectors, 101).ranks(triples, np.arange(101), triples).tolist() == [[51], [51]]


def problem_of(**given):
    store = Store.create(Path("store"), knowledge_graph(300, 4, 6000, 10, seed=1))
    params = KGE.complete(settle(KGE.parameters, {"dim": 300, "model": "dot"} | given, "kge"), store.summary)
    graph = KGE.graph_for(store, params)
    return graph, KGE.queries(graph, params)[0], KGE.withheld(store, params), params


def memorised(graph):
    """Each entity's row marks itself and its neighbours in training."""
    vectors, (heads, _, tails) = np.eye(308, 300) * 5, graph.extras["triples"].T
    vectors[heads, tails] = 1
    return vectors


def test_no_system_sees_a_ranked_triple():
    graph, query, withheld, _ = problem_of()
    assert not set(map(tuple, graph.extras["triples"].tolist())) & set(map(tuple, withheld["ranked"].tolist()))
    assert not graph.arcs
    assert not query.keys() & withheld.keys()


def test_the_validator_refuses_vectors_that_are_not_finite_or_not_trained():
    graph, query, withheld, _ = problem_of()
    right, rng = memorised(graph), np.random.default_rng(0)
    KGE.validate(graph, query | withheld, [right])
    holed = right.copy()
    holed[7, 3] = np.nan
    wrong = [
        (holed, "entity 7 is not finite"),
        (right * 0, "only 50%"),
        (rng.permutation(right), "little was learnt"),
    ]
    for answer, message in wrong:
        with pytest.raises(WrongAnswer, match=message):
            KGE.validate(graph, query | withheld, [right, answer])


def test_sampled_ranking_is_labelled_and_chance_wins_nothing(monkeypatch):
    monkeypatch.setattr(kge, "MOST_RANKED_IN_FULL", 200)
    monkeypatch.setattr(kge, "SAMPLE", 50)
    graph, query, withheld, params = problem_of()
    metrics, quality = KGE.metrics(graph, query | withheld, memorised(graph)), KGE.quality(params)
    assert len(withheld["candidates"]) == len(withheld["ranked"]) == 50
    assert quality.metric == "sampled_mrr" in metrics
    assert 0.08 < metrics["trivial_sampled_mrr"] < 1
    assert not {"mrr", "hits_10"} & metrics.keys()
    assert quality.bar([0.1]) > 0.1


def run(workload, dataset, *options, **settings):
    given = [word for item in settings.items() for word in ("--set", "{}={}".format(*item))]
    return json.loads(edgemark("run", workload, dataset, "--json", "--repeats", 1, *options, *given).stdout)


def test_a_run_writes_its_vectors_and_a_second_resumes():
    settings = {"dim": 16, "partitions": 8, "buffer": 4, "checkpoint": "saved"}
    first = run("kge", SMALL, epochs=20, **settings)
    assert (first["system"], first["counters"]["swaps"], first["counters"]["swaps_bound"]) == ("outofcore", 180, 160)
    second = run("kge", SMALL, "--output", "vectors.txt", epochs=60, **settings)
    assert second["metrics"]["resumed_epochs"] == 20
    assert second["metrics"]["mrr"] > 0.25
    lines = [line.split() for line in Path("vectors.txt").read_text().splitlines()]
    assert [line[0] for line in lines[299:305]] == ["299", "0:tail", "1:tail", "2:tail", "3:tail", "0:head"]
    assert {len(line) for line in lines} == {17}


@pytest.mark.slowest
def test_the_default_ranks_wordnet_s_answers_above_the_entity_that_asks(public_data):
    metrics = run("kge", public_data / "kg" / "WN18RR.tar.gz")["metrics"]
    assert metrics["mrr"] > 0.4 and metrics["hits_1"] > 0.36
    assert metrics["trivial_mrr"] < 0.03


def test_the_dot_model_embeds_a_plain_graph():
    record = run("embedding", "communities:vertices=600,communities=4", "--system", "outofcore", dim=16, partitions=4)
    assert record["metrics"]["micro_f1"] > 0.8


@pytest.mark.slow
def test_a_table_trains_in_a_quarter_of_its_size():
    record = run("kge", "kg:entities=210000,triples=30000", dim=400, epochs=1, negatives=10, batch=200, memory=80)
    assert record["counters"]["bytes_written"] > 210000 * 400 * 4 > 4 * 80 * 2**20
    assert record["peak_bytes"] - record["idle_bytes"] < 1.2 * 80 * 2**20


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["grid:side=3"], "is no knowledge graph"),
        (["only-train"], "no test triples"),
        ([SMALL, "--set", "dim=5"], "even"),
    ],
)
def test_a_problem_that_cannot_be_posed_is_one_line(arguments, message):
    write("only-train/train.txt", "a likes b / b likes c")
    assert message in edgemark("run", "kge", *arguments, status=2).stderr


needs_pbg = pytest.mark.skipif(bool(SYSTEMS["pbg"].missing()), reason="PyTorch-BigGraph is not installed")


@needs_pbg
@pytest.mark.slow
def test_pytorch_biggraph_is_scored_by_our_evaluator(public_data):
    umls = public_data / "kg" / "umls.tar.gz"
    record = run("kge", umls, "--system", "pbg", "--threads", 1, model="complex", partitions=2, **BRIEF)
    assert min(record["metrics"]["head_mrr"], record["metrics"]["tail_mrr"]) > 0.5
    assert record["seconds"]["run"][0] < record["seconds"]["wall"][0]
    assert record["metrics"]["most_buckets"] == record["params"]["epochs"] * 2**2


def train_other_models(file):
    store = resolve(file).store(Network(offline=True))
    for model in "transe", "distmult":
        params = KGE.complete(settle(KGE.parameters, BRIEF | {"model": model}, "kge"), store.summary)
        graph = KGE.graph_for(store, params)
        (query,) = KGE.queries(graph, params)
        vectors = prepared("pbg", "kge", graph).run(query)()
        metrics = KGE.metrics(graph, query | KGE.withheld(store, params), vectors)
        assert min(metrics["head_mrr"], metrics["tail_mrr"]) > 0.5, model


@needs_pbg
@pytest.mark.slow
def test_pytorch_biggraph_s_other_operators_are_read_as_our_relations(public_data):
    """In a process of their own, since training changes the settings of torch and of logging."""
    call(1, {}, train_other_models, str(public_data / "kg" / "umls.tar.gz"), fresh=True)


@needs_pbg
@pytest.mark.slowest
def test_pytorch_biggraph_shares_its_buckets_among_ranks(public_data, monkeypatch):
    monkeypatch.delenv("GLOO_SOCKET_IFNAME", raising=False)
    umls = public_data / "kg" / "umls.tar.gz"
    metrics = run("kge", umls, "--system", "pbg", "--ranks", 2, "--threads", 1, **BRIEF | {"epochs": 3})["metrics"]
    assert metrics["most_buckets"] < 3 * metrics["partitions"] ** 2 == 48
    assert metrics["mrr"] > 0.4


def test_the_manual_s_examples_run():
    exec(examples("docs/outofcore.md", "python")[0])
    run_examples("docs/outofcore.md")
