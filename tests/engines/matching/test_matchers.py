import tracemalloc
from functools import cache, partial

import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.engines.matching import locally_dominant, match, whole
from edgemark.engines.matching.augmentation import augment
from edgemark.engines.matching.choice import no_offers
from edgemark.engines.matching.exchanges import Blocks, Dense, Sparse
from edgemark.engines.matching.suitor import _propose_all
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.grid import Grid
from edgemark.parallel.pool import ThreadPool
from support import graph_of, on_ranks, random_graph

# The last ones differ only in the low half of their bits, which an offer does not hold.
WEIGHTS = [[1], [1, 2, 3], [-1, -0.0, 0, 1, 1.5], [5e-324, 1e-320, 1e300], [1 + step * 2.0**-40 for step in range(9)]]


def weighted(seed, vertices, count, skew=1):
    rng = np.random.default_rng(seed)
    edges = (rng.random((count, 2)) ** skew * vertices).astype(int)
    kind = seed % (len(WEIGHTS) + 2)
    return graph_of(edges, vertices, False, rng.choice(WEIGHTS[kind], count) if kind < 5 else 1 + rng.random(count))


def hub_that_keeps_losing(leaves):
    """Vertex 0 likes its leaves in a shuffled order, with ties. In that order, all but ten are courted by a better."""
    liked = 1 + np.random.default_rng(1).permutation(leaves)
    edges = [(0, leaf) for leaf in liked] + [(leaf, 1 + leaves + turn) for turn, leaf in enumerate(liked[:-10])]
    return graph_of(edges, 2 * leaves, False, [*(1 + np.arange(leaves)[::-1] // 5), *[leaves] * (leaves - 10)])


def rising_path_with_a_hub():
    """Each round matches the path's last pair, which the hub pointed into. It also has leaves, of equal weights."""
    edges = [(step, step + 1) for step in range(21)] + [(100, other) for other in range(100)]
    return graph_of(edges, 101, False, [*range(100, 121), *range(2, 24), *[1] * 78])


def awkward_graphs():
    yield rising_path_with_a_hub()
    yield graph_of([(0, leaf) for leaf in range(200)], 200, False)
    yield from (weighted(seed, 150, 4000, skew=3) for seed in range(7))
    yield from (random_graph(seed, False, True) for seed in range(12))


def weight(graph, mates):
    """Of a matching, which is checked to be one."""
    matched = mates[graph.sources()] == graph.targets
    assert matched.sum() == (mates >= 0).sum() and (mates[mates[mates >= 0]] == np.flatnonzero(mates >= 0)).all()
    assert (graph.weights[matched] > 0).all()
    return graph.weights[matched].sum() / 2


def optimum(graph):
    @cache
    def best(free):
        if not free:
            return 0.0
        vertex = min(free)
        arcs = [arc for arc in range(*graph.offsets[vertex : vertex + 2]) if graph.targets[arc] in free]
        return max([best(free - {vertex}), *(graph.weights[a] + best(free - {vertex, graph.targets[a]}) for a in arcs)])

    return best(frozenset(range(graph.vertices)))


def test_the_bounds_hold_against_brute_force():
    shares = []
    for seed in range(700):
        graph = weighted(seed, 4 + seed % 9, 4 + seed % 23)
        if best := optimum(graph):
            found = [weight(graph, match(graph, matcher)) for matcher in ("greedy", "suitor", "ld", "twothirds")]
            augment(whole(graph, seed), from_nothing := np.full(graph.vertices, -1, np.int32))
            shares.append(np.array([*found, weight(graph, from_nothing)]) / best)
            weight(graph, match(graph, "heavy-edge"))
    least = np.min(shares, axis=0)
    assert (least >= np.array([1 / 2] * 3 + [2 / 3] * 2) - 1e-12).all() and np.max(shares) <= 1 + 1e-12
    assert least[0] < 0.6, "the graphs are too easy to tell the bounds apart"


def test_only_a_four_cycle_improves_this_matching():
    graph = graph_of([(0, 1), (1, 2), (2, 3), (3, 0)], 4, False, [10, 9, 7, 9])
    assert weight(graph, match(graph, "greedy")) == 17
    assert weight(graph, match(graph, "twothirds")) == 18


def test_sweeps_gain_until_they_stop():
    graph = weighted(5, 3000, 12_000)
    once, settled = match(graph), match(graph)
    assert augment(whole(graph), once, 1) == 1 < augment(whole(graph), settled)
    assert weight(graph, match(graph)) < weight(graph, once) < weight(graph, settled)
    before = settled.copy()
    assert augment(whole(graph, seed=9), settled) == 1 and (settled == before).all()


def test_half_approximate_matchers_agree_edge_for_edge_at_any_thread_count():
    for graph in [*awkward_graphs(), *(weighted(seed, 5000, 60_000, skew=2) for seed in range(7))]:
        expected = match(graph, "greedy")
        for matcher in ("suitor", "ld"):
            for threads in (1, 2, 3):
                np.testing.assert_array_equal(match(graph, matcher, threads), expected)


def test_a_hub_that_is_displaced_again_and_again_scans_its_list_only_a_few_times():
    graph = hub_that_keeps_losing(20_000)
    offers = no_offers(whole(graph), graph.vertices)
    ThreadPool(1).loop(partial(_propose_all, whole(graph), offers, np.empty((1, 2, 64), np.uint64)), graph.vertices, 64)
    assert offers.best[0] % 2**31 - 1 == match(graph, "greedy")[0] > 0
    assert -1 - 10 <= offers.scans[0] < 0, "its list became a heap, of which ten arcs at most are left"


def test_equal_weights_on_a_path_take_few_rounds():
    path = graph_of([(step, step + 1) for step in range(9999)], 10_000, False)
    assert locally_dominant(Dense(whole(path), Comm()), ThreadPool(1))[1] < 12


def test_what_cannot_be_matched_is_refused():
    with pytest.raises(InputError, match="undirected"):
        match(graph_of([(0, 1)], 2))
    with pytest.raises(InputError, match="did you mean 'suitor'"):
        match(graph_of([(0, 1)], 2, False), "suiter")


def across_ranks(comm):
    # Rounds are slow where ranks outnumber cores, so more ranks take fewer of the graphs.
    for graph in list(awkward_graphs())[:: comm.size**2 // 2 or 1]:
        expected, rounds = match(graph, "greedy"), set()
        for exchange in Dense(whole(graph), comm), Sparse.of(graph, comm, 1), Blocks(whole(graph), comm):
            for _ in range(2 if comm.size < 3 else 1):
                mates, count = locally_dominant(exchange, ThreadPool(1))
                np.testing.assert_array_equal(np.concatenate(comm.allgather(mates)), expected)
                rounds.add(count)
        assert len(rounds) == 1
    check_memory(comm)
    graph = weighted(5, 150, 4000, skew=3)
    for largest_count in (comm.largest_count, 12):
        comm.largest_count = largest_count
        check_grid(comm, graph)


def check_memory(comm):
    """A rank's part of a long path is the path's own share of the memory."""
    path, peaks = graph_of([(step, step + 1) for step in range(19_999)], 20_000, False), []
    for ranks in Comm(), comm:
        tracemalloc.start()
        match(path, "ld", comm=ranks)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0] / comm.size


def check_grid(comm, graph):
    # More than MPICH has communicators for, if each made its own.
    *_, grid = (Grid(comm, graph.offsets) for _ in range(1100))
    offsets, targets, weights = grid.block(graph.offsets, graph.targets, graph.weights)
    held = zip(np.repeat(grid.sources, np.diff(offsets)), targets + grid.targets.start, weights, strict=True)
    everything = sorted(arc for arcs in comm.allgather(list(held)) for arc in arcs)
    assert everything == list(zip(graph.sources(), graph.targets, graph.weights, strict=True))
    height, width = grid.column.size, grid.row.size
    assert (height, width) == {1: (1, 1), 2: (1, 2), 3: (1, 3), 4: (2, 2), 6: (2, 3)}[comm.size]

    comm.counters.clear()
    sources = grid.column.allgatherv(np.array(grid.own, np.int32))
    assert sources.tolist() == list(grid.sources)
    assert comm.counters["bytes_sent"] == (8 + 4 * len(grid.own)) * (height - 1)
    comm.counters.clear()
    assert grid.broadcast(-sources, sources).tolist() == [-vertex for vertex in grid.targets]
    assert sum(comm.allgather(comm.counters["messages"])) == graph.vertices * (width - 1)
    assert (
        0
        <= sum(comm.allgather(comm.counters["bytes_sent"])) / max(width - 1, 1) - 4 * graph.vertices * (width > 1)
        <= 48
    )


@pytest.mark.parametrize("ranks", [1, 2, 3, 4, 6])
def test_every_exchange_gives_the_greedy_matching_at_any_rank_count(ranks):
    on_ranks(ranks, across_ranks)


def test_twothirds_ends_where_infinite_edges_meet():
    block = whole(graph_of([(0, 1), (1, 2)], 3, False, [np.inf, np.inf]))
    mates = np.array([1, 0, -1], np.int32)
    assert augment(block, mates, sweeps=20) == 1 and mates.tolist() == [1, 0, -1]
