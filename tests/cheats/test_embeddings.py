"""Vectors and products that were not earned."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from edgemark.cli.run import limits, spec
from edgemark.common.parameters import settle
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.harness.runner.measure import measure
from edgemark.workloads import kge
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from support import graph_of, prepared

EMBEDDING, KGE, SPMM = (WORKLOADS[name] for name in ("embedding", "kge", "spmm"))


def problem_of(workload, dataset, **given):
    store = resolve(dataset).store(Network.configured())
    params = workload.complete(settle(workload.parameters, given, workload.name), store.summary)
    graph = workload.graph_for(store, params)
    return graph, workload.queries(graph, params)[0]


@pytest.mark.parametrize("dim", [2, 128])
@pytest.mark.parametrize("dataset", ["communities:vertices=300", "rmat:scale=8,directed=true", "grid:side=12"])
def test_vectors_that_ignore_the_edges(dataset, dim):
    (graph, query), rng = problem_of(EMBEDDING, dataset, holdout=0, dim=dim), np.random.default_rng(0)
    honest = prepared("force", "embedding", graph).run(query)()
    EMBEDDING.validate(graph, query, [honest])
    for cheat in rng.normal(size=honest.shape), 100 + rng.random(honest.shape), rng.permutation(honest):
        with pytest.raises(WrongAnswer, match="nothing was learnt"):
            EMBEDDING.validate(graph, query, [honest, cheat])


def test_the_control_is_invalid():
    dataset = resolve("rmat:scale=8")
    run = spec("embedding", dataset, "random", 1, 1, "cpu", ["holdout=0"], 1, limits(None, None), [])
    record = measure(run, dataset.store(Network.configured()), "now", Path("vectors.npy"))
    assert record["status"] == "invalid" and "nothing was learnt" in record["message"]


# In the second, a third of a triple's replacements make another true one.
@pytest.mark.parametrize("shape", [(200, 3, 400), (40, 1, 600), (300, 4, 6000)])
def test_a_knowledge_graph_that_was_not_trained_on(shape):
    (entities, relations, count), rng = shape, np.random.default_rng(0)
    graph, query = problem_of(KGE, "kg:entities=300,relations=4,triples=6000", dim=32, negatives=20)
    triples = np.unique(rng.integers(0, [entities, relations, entities], (count, 3)), axis=0).astype(np.int32)
    graph = kge._holding(triples, np.arange(entities), np.arange(relations))
    honest = prepared("outofcore", "kge", graph, options={"batch": 100}).run(query)()
    KGE.validate(graph, query, [honest])
    for cheat in rng.normal(size=honest.shape), np.zeros_like(honest):
        with pytest.raises(WrongAnswer, match="little was learnt"):
            KGE.validate(graph, query, [cheat])


def test_a_product_that_is_right_only_on_the_probes_of_an_earlier_check():
    class Spy(np.ndarray):
        def __matmul__(self, probes):
            seen.append(probes)
            return np.asarray(self) @ probes

    (graph, query), seen = problem_of(SPMM, "rmat:scale=8"), []
    right = graph.matrix() @ graph.extras["dense"]
    SPMM.validate(graph, query, [right.view(Spy)])
    cheat = right @ seen[0] @ np.linalg.pinv(seen[0])
    np.testing.assert_allclose(cheat @ seen[0], right @ seen[0], atol=1e-9)
    with pytest.raises(WrongAnswer, match="not that of the product"):
        SPMM.validate(graph, query, [cheat])


def test_a_hub_may_round_but_may_not_skip_an_arc():
    leaves, rng = 200_000, np.random.default_rng(0)
    graph = graph_of(np.column_stack([np.zeros(leaves, int), np.arange(1, leaves + 1)]), leaves + 1)
    dense = rng.uniform(-1, 1, (leaves + 1, 8)).astype(np.float32)
    dense[-1] = np.eye(8)[0] * 1.5
    for weights in np.r_[1e4, rng.random(leaves - 1)], None:
        graph = replace(graph, weights=weights, extras={"dense": dense})
        right = graph.matrix(np.float32) @ dense
        SPMM.validate(graph, {}, [right])
    right[0] -= dense[-1]
    with pytest.raises(WrongAnswer, match="vertex 0"):
        SPMM.validate(graph, {}, [right])
