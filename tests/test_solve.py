"""`api.solve` and trained models, against NetworkX and by the user's own names."""

import time
from importlib import metadata
from pathlib import Path

import edgemark
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from edgemark import api
from edgemark.common import progress
from edgemark.engines.outofcore import engine
from edgemark.graph.store import Store
from support import edgemark as run_edgemark
from support import write

NOVEL = nx.les_miserables_graph()
# Its nodes are tuples, and its edges have no weights.
GRID = nx.grid_2d_graph(4, 5)


@pytest.mark.parametrize(("network", "source"), [(NOVEL, "Valjean"), (GRID, (1, 2))])
def test_it_agrees_with_networkx_by_the_networks_own_nodes(network, source):
    twice = {node: 2 * score for node, score in nx.betweenness_centrality(network, normalized=False).items()}
    for workload, settings, right in (
        ("pagerank", {"tolerance": 1e-10}, nx.pagerank(network, weight=None, tol=1e-13, max_iter=999)),
        ("sssp", {"source": source}, nx.single_source_dijkstra_path_length(network, source)),
        ("bfs", {"source": source}, nx.single_source_shortest_path_length(network, source)),
        ("triangles", {}, nx.triangles(network)),
        ("kcore", {}, nx.core_number(network)),
        ("betweenness", {}, twice),
    ):
        assert api.solve(workload, network, **settings).to_dict() == pytest.approx(right), workload
    mates = api.solve("matching", network).to_dict()
    assert nx.is_maximal_matching(network, mates)


def test_answers_that_are_not_a_number_for_each_vertex():
    arcs = pd.DataFrame({"from": ["s", "s", "a", "b"], "to": ["a", "b", "t", "t"], "weight": [3, 1, 2, 5]})
    flows = api.solve("maxflow", arcs, source="s", sink="t")
    assert flows.to_dict() == {("a", "t"): 2, ("b", "t"): 1, ("s", "a"): 2, ("s", "b"): 1}
    assert api.solve("bfs", arcs, source="a").to_dict() == {"a": 0, "b": np.inf, "s": np.inf, "t": 1}
    assert api.solve("bfs", arcs, source="a", directed=False)["b"] == 2
    assert list(api.solve("stream", arcs).index) == list(flows.index)
    vectors = api.solve("embedding", NOVEL, dim=4)
    assert vectors.shape == (77, 4) and set(vectors.index) == set(NOVEL)
    near = api.solve("knn", "blobs:count=50,dim=3,intrinsic=2", k=2)
    assert near.shape == (50, 2) and (near[0] != near.index).all()


def test_every_form_of_a_graph_gives_the_same_answer():
    network = nx.karate_club_graph()
    write("karate.txt", " / ".join(f"{u} {v}" for u, v in network.edges))
    forms = nx.to_scipy_sparse_array(network), nx.to_pandas_edgelist(network), "karate.txt", Path("karate.txt")
    for form in *forms, api.load("karate.txt"), api.from_networkx(network), network:
        assert api.solve("triangles", form).to_dict() == nx.triangles(network)


def test_a_loaded_graph_is_converted_once_and_a_network_each_time(monkeypatch):
    made, create = [], Store.create
    monkeypatch.setattr(Store, "create", lambda *arguments: made.append(1) or create(*arguments))
    network = nx.path_graph(5)
    graph = api.from_networkx(network)
    assert [api.solve("bfs", graph, source=source)[0] for source in range(5)] == [0, 1, 2, 3, 4]
    assert api.solve("kcore", graph).max() == 1 and len(made) == 1
    network.add_edge(4, 0)
    assert (api.solve("kcore", graph).max(), api.solve("kcore", network).max()) == (1, 2)


@pytest.mark.parametrize(
    ("workload", "graph", "settings", "cause"),
    [
        ("pagernk", GRID, {}, "pagerank"),
        ("bfs", GRID, {}, "needs a source"),
        ("bfs", NOVEL, {"source": "Hugo"}, "Hugo is not a vertex"),
        ("bfs", NOVEL, {"source": "Valjean", "directed": True}, "undirected already"),
        ("wcc", [(0, 1)], {}, "a list is no graph"),
        ("wcc", nx.Graph(), {}, "no vertices"),
    ],
)
def test_a_bad_call_names_its_cause(workload, graph, settings, cause):
    with pytest.raises(api.InputError, match=cause):
        api.solve(workload, graph, **settings)


@pytest.mark.parametrize("model", ["complex", "transe"])
def test_a_model_is_saved_loaded_and_asked_by_name(model):
    facts = [f"city{n}\tcapital_of\tland{n}" for n in range(12)] + [f"land{n}\tuses\tcoin{n % 3}" for n in range(12)]
    for split, lines in ("train", facts), ("test", facts[5:6]):
        write(f"facts/{split}.txt", " / ".join(lines))
    settings = {"model": model, "dim": 16, "epochs": 80, "negatives": 20, "penalty": 0.001}
    api.train("facts", **settings).save("model.npz")
    sets = [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]
    run_edgemark("run", "kge", "facts", *sets, "--repeats", 1, "--output", "run.npz")
    for loaded in map(api.Model.load, ["model.npz", "run.npz"]):
        assert [loaded.tails(f"city{n}", "capital_of", 3).index.isin([f"land{n}"]).any() for n in range(12)] == [
            True
        ] * 12
        assert "city7" in loaded.heads("land7", "capital_of", 3)
    with pytest.raises(api.InputError, match="capital_of"):
        loaded.tails("city1", "capitol_of")
    with pytest.raises(api.InputError, match="as a saved model"):
        api.Model.load("facts/train.txt")


def test_training_shows_its_epoch_and_loss(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.001)
    seen, token = [], progress.FORWARD.set(lambda text: seen.append(text))
    for epoch in engine._shown(range(1, 3), lambda: 0.25):
        while not any(f"epoch {epoch}" in text for text in seen):
            time.sleep(0.001)
    progress.FORWARD.reset(token)
    assert seen[-1] == "Training: epoch 2 of 2, loss 0.25"


def test_the_package_knows_its_version():
    assert edgemark.__version__ == metadata.version("edgemark")
