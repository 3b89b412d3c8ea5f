import platform
from itertools import combinations, pairwise, product

import numba
import numpy as np
import pytest
from edgemark import api
from edgemark.common.errors import InputError
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.engines.force import Block, ForceEmbedding, Product, Walkers, engine, forces, rows
from edgemark.graph.generators.graphs import communities
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.jit.hashing import below
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds
from edgemark.parallel.pool import ThreadPool
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.accuracy import Labels, classification
from scipy.io import mmread
from scipy.special import expit
from support import graph_of, on_ranks, random_graph


def loss(own, neighbours, weights, negatives, similarity):
    def similar(others):
        return 1 / (1 + np.square(others - own).sum(axis=1)) if similarity == "t" else expit(others @ own)

    return -weights @ np.log(similar(neighbours)) - np.log(1 - similar(negatives)).sum()


@pytest.mark.parametrize("similarity", ["sigmoid", "t"])
@pytest.mark.parametrize("dim", [1, 3, 8, 75, 128])
@pytest.mark.parametrize("passes", [[forces.SCORE | forces.SUM], [forces.SCORE, forces.SUM]])
def test_forces_are_the_negative_gradient_by_finite_differences(similarity, dim, passes):
    rng, degrees = np.random.default_rng(dim), [0, 1, 16, 37]
    table = (rng.normal(size=(60, dim)) * 1.5 / np.sqrt(dim)).astype(np.float32)
    table[40:, 0] = 0.2 + table[:4, 0].max() + rng.random(20)  # Beyond the distance at which repulsion is clipped.
    offsets, spare = np.cumsum([0, *degrees]), np.zeros(forces.AHEAD, np.int32)
    slots, weights = rng.integers(4, 60, offsets[-1], np.int32), 2 * rng.random(offsets[-1], np.float32)
    negatives = np.append(np.arange(40, 60, dtype=np.int32), spare)[np.newaxis]
    pairs, room = (offsets, np.append(slots, spare), weights), (np.ones((4, dim), np.float32), np.empty_like(weights))
    work = forces.Work(table, np.array([0, 4]), np.ones(1), negatives, *pairs, *room, similarity == "t")
    passes = np.array([*passes[:-1], passes[-1] | forces.FRESH | forces.REPEL])
    forces.train(work, passes, 0, 1, ThreadPool(1).jobs, False, 0)
    exact = table.astype(float)
    for row, arcs in enumerate(map(slice, offsets, offsets[1:])):
        others = exact[slots[arcs]], weights[arcs], exact[40:], similarity
        slopes = [loss(exact[row] + h, *others) - loss(exact[row] - h, *others) for h in 1e-6 * np.eye(dim)]
        np.testing.assert_allclose(work.sums[row], -np.array(slopes) / 2e-6, rtol=1e-3, atol=1e-4)


def trained_plainly(graph, dim, seed, ranks, similarity, walk, negatives, epochs, batch, rate):
    """The method a vertex at a time, in double precision, with the engine's random draws."""
    vectors = ForceEmbedding(graph, form="paper", epochs=0).run(dim, seed).astype(float)
    bounds, steps = balanced_bounds(graph.offsets, ranks), -(-graph.vertices // (ranks * (batch or graph.vertices)))
    weights = np.ones(graph.arcs) if graph.weights is None or not graph.arcs else graph.weights
    weights = weights / (weights.mean() if weights.any() else 1)
    for epoch in range(epochs):
        drawn = below(graph.vertices, steps * ranks * negatives, seed, 2 + epoch).reshape(steps, ranks, -1)
        walks = Walkers(Block(graph, Comm()), 1).walks(walk, seed, epoch)
        for step in range(steps):
            before = vectors.copy()
            for rank in range(ranks):
                first, count = bounds[rank], bounds[rank + 1] - bounds[rank]
                for u in range(first + count * step // steps, first + count * (step + 1) // steps):
                    arcs = slice(*graph.offsets[u : u + 2])
                    near, pull = (walks[u], np.ones(walk)) if walk else (graph.targets[arcs], weights[arcs])
                    far = drawn[step, rank]
                    own, pull, near, far = before[u], pull[near != u], before[near[near != u]], before[far[far != u]]
                    if similarity == "t":
                        close, apart = np.square(near - own).sum(axis=1), np.square(far - own).sum(axis=1)
                        force = 2 * pull / (1 + close) @ (near - own)
                        force += 2 / (np.maximum(apart, 0.01) * (1 + apart)) @ (own - far)
                    else:
                        force = pull * expit(-near @ own) @ near - expit(far @ own) @ far
                    size = rate * (1 - (epoch + step / steps) / epochs)
                    vectors[u] += size * force * 5 / max(np.linalg.norm(force), 5)
    return vectors


def whole(comm, own):
    return np.concatenate(comm.allgather(own))


def check_every_strategy(comm):
    ways = [{"strategy": "pull"}, {"strategy": "push"}, {"budget": 1.2}]
    for seed in range(16 if comm.size < 3 else 8):
        graph = random_graph(seed, directed=seed % 2, weighted=seed % 3 == 0)
        similarity, rate = [("sigmoid", 0.5), ("t", 0.002)][seed // 2 % 2]
        model = {"similarity": similarity, "rate": rate, "walk": [0, 3][seed // 4 % 2], "negatives": 3, "epochs": 3}
        model, dim = model | {"batch": [0, 20, 35][seed % 3]}, [2, 9, 70][seed % 3]
        right = trained_plainly(graph, dim, seed, comm.size, **model)
        comm.largest_count = 1000 if seed == 5 else 2**31 - 1
        for way, overlap in product(ways, (False, True)):
            embedding = ForceEmbedding(
                graph, comm=comm, form="paper", **model, **way, overlap=overlap, fused=seed % 5 > 1
            )
            found = whole(comm, embedding.run(dim, seed))
            np.testing.assert_allclose(found, right, atol=1e-3 * np.abs(right).max())


def check_counts(comm):
    """Against sets of the rows that each rank reads."""
    rng, epochs, steps, dim = np.random.default_rng(1), 3, 5, 4
    graph = graph_of((rng.random((3000, 2)) ** 2 * 240).astype(int), 240)
    bounds = balanced_bounds(graph.offsets, comm.size)
    cuts = [[low + (high - low) * step // steps for step in range(steps + 1)] for low, high in pairwise(bounds)]
    reads = [
        [set(graph.targets[slice(*graph.offsets[own[s : s + 2]])]) - set(range(own[0], own[-1])) for s in range(steps)]
        for own in cuts
    ]
    ghosts, last_moved = [set().union(*own) for own in reads], {v for own in cuts for v in range(*own[-2:])}
    drawn = np.array([below(240, steps * comm.size * 2, 1, 2 + epoch) for epoch in range(epochs)])
    owners = np.searchsorted(bounds, drawn.reshape(-1, comm.size, 2), "right") - 1
    negatives = np.count_nonzero(owners != np.arange(comm.size)[:, np.newaxis])

    def counted(**options):
        model = {"form": "paper", "epochs": epochs, "negatives": 2, "batch": 240 // steps // comm.size}
        embedding = ForceEmbedding(graph, comm=comm, **model | options)
        comm.counters.clear()
        embedding.run(dim)
        return [sum(comm.allgather(comm.counters[name])) / (4 * dim) for name in ("bytes_sent", "cache_bytes")]

    pull, push = counted(strategy="pull"), counted(strategy="push")
    assert pull[0] == negatives + epochs * sum(len(step) for own in reads for step in own)
    assert pull[1] == sum(2 + max(map(len, own)) for own in reads)
    assert push[0] == negatives + sum((epochs + 1) * len(own) - len(own & last_moved) for own in ghosts)
    assert push[1] == sum(2 + len(own) for own in ghosts)
    assert counted(budget=0) == pull and counted(budget=100) == push and push[0] < pull[0]
    assert comm.size == 2 or push[0] < counted(budget=1)[0] < pull[0]
    assert (
        ForceEmbedding(graph, comm=comm, form="paper", batch=9, budget=0.8).backend.plan.cached
        <= 0.8 * np.diff(bounds)[comm.rank]
    )
    assert counted(strategy="pull", batch=0) == counted(strategy="push", batch=0)


def check_products(comm):
    for seed in range(12):
        graph = random_graph(seed, directed=seed % 2, weighted=seed % 3 == 0)
        graph.extras["dense"] = dense = np.random.default_rng(seed).random((graph.vertices, 1 + 13 * seed), np.float32)
        for name, settings in ("force", {}), *(("dense-shifting", {"replicas": c}) for c in (1, 2, 4)):
            system = SYSTEMS[name]("spmm", settings, comm, 1)
            system.prepare(graph)
            system.run({})
            comm.counters.clear()
            np.testing.assert_allclose(whole(comm, system.run({})()), graph.matrix() @ dense, rtol=1e-5)
            if name == "force":
                owners = np.searchsorted(balanced_bounds(graph.offsets, comm.size), np.arange(graph.vertices), "right")
                arcs = zip(owners[graph.sources()], graph.targets, strict=True)
                travelling = len({(reader, target) for reader, target in arcs if reader != owners[target]})
            else:
                travelling = graph.vertices * (comm.size // system.size + system.size - 2)
            assert sum(comm.allgather(comm.counters["bytes_sent"])) == travelling * dense[0].nbytes


def check_accuracy(comm):
    """At the default setting, on a graph hard enough that a worse embedding would show."""
    entries = communities(vertices=2500, degree=5, communities=7, mixing=0.3, exponent=2.5, seed=1)
    graph, labels = simple_graph(entries, View()), Labels.of(entries.labelled, entries.classes)
    together = whole(comm, ForceEmbedding(graph, comm=comm).run(128))
    if comm.rank == 0:
        one, four = (classification(z, labels, 0.25, 1)["micro_f1"] for z in (ForceEmbedding(graph).run(128), together))
        assert 0.5 < one < 0.95 and abs(four - one) < 0.025, (one, four)


def check_propagation(comm):
    """The rank count changes only the rounding, and forces go on from where propagation ended."""
    for seed, (directed, dim) in enumerate(product((False, True), (3, 40))):
        rng = np.random.default_rng(seed)
        graph = graph_of(rng.integers(0, 290, (900, 2)), 300, directed, weights=rng.random(900) if seed % 3 else None)
        alone = ForceEmbedding(graph).run(dim, seed)
        np.testing.assert_allclose(whole(comm, ForceEmbedding(graph, comm=comm).run(dim, seed)), alone, atol=2e-3)
        for walk in 0, 2:
            moved = whole(comm, ForceEmbedding(graph, comm=comm, walk=walk, epochs=1, rate=0.02).run(dim, seed))
            assert 0.005 < np.linalg.norm(moved - alone, axis=1).max() < 0.11
    assert np.isfinite(ForceEmbedding(graph_of([(0, 1)], 2), comm=comm).run(16)).all()


def check_all(comm):
    check_propagation(comm)
    check_every_strategy(comm)
    check_products(comm)
    if comm.size > 1:
        check_counts(comm)
    if comm.size == 4:
        check_accuracy(comm)


def test_one_rank_without_mpi():
    check_all(Comm())


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_across_ranks(ranks):
    on_ranks(ranks, check_all)


def test_propagation_spans_the_slowest_modes_of_the_walk():
    graph = simple_graph(communities(vertices=600, degree=30, communities=5, mixing=0.2, exponent=4, seed=1), View())
    matrix = graph.matrix().toarray()
    values, modes = np.linalg.eig(matrix / matrix.sum(axis=1, keepdims=True))
    slowest = modes[:, np.argsort(-values.real)[1:5]].real
    basis = np.column_stack([ForceEmbedding(graph).run(64), np.ones(600)])
    assert np.linalg.lstsq(basis, slowest)[1].max() < 0.03


def test_propagation_ignores_direction_and_the_unit_of_weight():
    rng = np.random.default_rng(0)
    arcs, weights = np.unique(np.sort(rng.integers(0, 200, (900, 2))), axis=0), rng.random(900)
    turned = np.where(rng.random((len(arcs), 1)) < 0.5, arcs, arcs[:, ::-1])
    right = ForceEmbedding(graph_of(arcs, 200, False, weights=weights[: len(arcs)])).run(32)
    for unit in 1e-25, 1e25:
        found = ForceEmbedding(graph_of(turned, 200, True, weights=unit * weights[: len(arcs)])).run(32)
        np.testing.assert_allclose(found, right, atol=1e-3)


@pytest.mark.parametrize("dim", [1, 8, 128])
def test_propagation_holds_where_a_graph_has_few_modes(dim):
    star, clique = [(0, leaf) for leaf in range(1, 20000)], list(combinations(range(40), 2))
    for edges in star, clique, [(0, 1)], list(product(range(30), range(30, 60))), [(0, 1), (1, 2), (0, 2)]:
        vectors = ForceEmbedding(graph_of(edges, np.max(edges) + 1, False)).run(dim)
        assert np.isfinite(vectors).all() and np.ptp(vectors, axis=0).any()
    assert np.isfinite(ForceEmbedding(graph_of([], 5)).run(dim)).all()


# The floors are DeepWalk's micro-F1 at its defaults, less 0.02.
@pytest.mark.parametrize(
    ("degree", "mixing", "floor"), [(16, 0.5, 0.883), (120, 0.6, 0.98)], ids=["noisy", "noisy-and-dense"]
)
def test_the_default_finds_noisy_communities(degree, mixing, floor):
    entries = (
        resolve(f"communities:vertices=4000,degree={degree},mixing={mixing}").store(Network.configured()).entries()
    )
    vectors = ForceEmbedding(simple_graph(entries, View())).run(128)
    assert classification(vectors, Labels.of(entries.labelled, entries.classes), 0.25, 1)["micro_f1"] > floor


@pytest.mark.parametrize(
    ("graph", "labels", "floor"),
    [
        ("cora.mtx", "cora.nodes.labels", 0.79),
        ("citeseer.mtx", "citeseer.nodes.labels", 0.563),
        ("blogcatalog.mtx.gz", "blogcatalog.labels", 0.38),
        ("ppi.mtx.gz", "ppi.labels", 0.19),
        ("facebook-pages.mtx.gz", "facebook-pages.labels", 0.87),
    ],
)
def test_the_default_classifies_real_graphs(public_data, graph, labels, floor):
    lines = (public_data / "labelled" / labels).read_text().splitlines()
    pairs = np.array([(int(vertex) - 1, int(one)) for vertex, *classes in map(str.split, lines) for one in classes])
    vectors = ForceEmbedding(api.from_scipy(mmread(public_data / "labelled" / graph), directed=False)).run(128)
    assert classification(vectors, Labels.of(*pairs.T), 0.25, 1)["micro_f1"] > floor


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(engine, "_WORTH_SHARING", 0)
    monkeypatch.setattr("edgemark.engines.force.product._WORTH_SHARING", 0)
    monkeypatch.setattr("edgemark.engines.force.walks._PIECE", 100)
    monkeypatch.setattr("edgemark.engines.force.propagation._PIECE", 1000)
    graph = graph_of(np.random.default_rng(0).integers(0, 900, (9000, 2)), 1000)
    for options in {"walk": 10}, {"form": "paper", "fused": False, "similarity": "t"}:
        one, three = (ForceEmbedding(graph, threads=threads, epochs=3, **options).run(20) for threads in (1, 3))
        np.testing.assert_array_equal(one, three)
    np.testing.assert_allclose(Product(graph, one, threads=3).run(), graph.matrix() @ one, atol=1e-5)


@pytest.mark.parametrize("weights", [None, [1, 0, 3, 0, 1]])
def test_hops_follow_arcs_in_proportion_to_their_weights(weights):
    graph = graph_of([(0, 1), (0, 2), (0, 3), (1, 2), (3, 0)], 4, weights=weights)
    walks = np.array([Walkers(Block(graph, Comm()), 1).walks(2, 7, sample) for sample in range(2000)])
    shares = np.bincount(walks[:, 0, 0]) / 2000
    np.testing.assert_allclose(shares, [0, 0.25, 0, 0.75] if weights else [0, 1 / 3, 1 / 3, 1 / 3], atol=0.04)
    assert (walks[:, 2] == 2).all() and (walks[:, 1] == ([1, 1] if weights else [2, 1])).all()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 assembly")
def test_rows_are_multiplied_in_vector_registers():
    compiled = numba.njit(lambda matrix: rows.dot(matrix, 0, 1, 1))
    assert compiled(np.ones((2, 77), np.float32)) == 77
    assert "mulps" in compiled.inspect_asm(compiled.signatures[0])


def test_bad_input_is_named():
    graph = graph_of([(0, 1)], 2)
    with pytest.raises(InputError, match="did you mean 'epochs'"):
        ForceEmbedding(graph, epoch=3)
    for weight in -1, np.inf:
        with pytest.raises(InputError, match="negative weights"):
            ForceEmbedding(graph_of([(0, 1)], 2, weights=[weight]))
    with pytest.raises(InputError, match="dim must be"):
        ForceEmbedding(graph).run(0)
    with pytest.raises(InputError, match="a row for each"):
        Product(graph, np.ones((3, 4)))
