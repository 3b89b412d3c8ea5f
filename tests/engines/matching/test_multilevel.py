import heapq
import math
import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from edgemark.api import to_scipy
from edgemark.common.errors import InputError
from edgemark.engines.matching import coarsen, multilevel, partition
from edgemark.engines.matching.coarsening import Coarsener
from edgemark.engines.matching.jet import jet
from edgemark.engines.matching.matchers import MATCHERS
from edgemark.engines.matching.refinement import search
from edgemark.engines.matching.shares import Share, share_of
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import ThreadPool
from scipy.sparse import csr_array, diags_array
from support import examples, graph_of, on_ranks, random_graph, run_examples

LATTICE = simple_graph(grid(side=48), View())
SKEWED = simple_graph(rmat(scale=12, edge_factor=16, seed=1, directed=False), View())
STAR = graph_of([(0, leaf) for leaf in range(5000)], 5000, False)


def cut(graph, parts):
    sources, targets, weights = graph.edge_list()
    return np.dot(parts[sources] != parts[targets], np.ones(len(sources)) if weights is None else weights)


@pytest.mark.parametrize("matcher", MATCHERS)
def test_a_coarse_graph_is_the_finer_one_with_pairs_merged(matcher):
    for graph in (LATTICE, SKEWED, *(random_graph(seed, False, True) for seed in range(12))):
        hierarchy = coarsen(graph, 10, matcher)
        for fine, merged, coarse in zip(hierarchy.graphs[:-1], hierarchy.maps, hierarchy.graphs[1:], strict=True):
            assert set(np.bincount(merged)) <= {1, 2}
            merge = csr_array((np.ones(fine.vertices), (np.arange(fine.vertices), merged)))
            expected = merge.T @ to_scipy(fine) @ merge
            assert abs(expected - diags_array(expected.diagonal()) - to_scipy(coarse)).max() < 1e-9
            assert to_scipy(coarse).has_canonical_format


@pytest.mark.parametrize("graph", [STAR, SKEWED, graph_of([], 5000, False)])
def test_coarsening_goes_on_where_matching_stalls(graph):
    hierarchy = coarsen(graph, 100)
    assert hierarchy.graphs[-1].vertices <= 100 and len(hierarchy.maps) <= 9


def test_every_partition_is_balanced():
    graphs = [STAR, SKEWED, graph_of([], 500, False), *(random_graph(seed, False, seed % 2) for seed in range(20))]
    for seed, graph in enumerate(graphs):
        for count, imbalance in ((1, 0.03), (2, 0), (3, 0.03), (7, 0.5), (32, 0.03), (101, 0), (4, 1e300)):
            parts = partition(graph, count, imbalance, seed=seed, constant_memory=seed % 3 == 0).parts
            assert parts.shape == (graph.vertices,) and 0 <= parts.min() <= parts.max() < count
            assert np.bincount(parts).max() <= (1 + imbalance) * math.ceil(graph.vertices / count)


@pytest.mark.parametrize("matcher", MATCHERS)
def test_a_lattice_is_cut_nearly_as_well_as_by_squares(matcher):
    assert cut(LATTICE, partition(LATTICE, 16, matcher=matcher).parts) <= 1.2 * 6 * 48


@pytest.mark.parametrize("scale", [1, 0.1, 1e-200, 1e300])
def test_light_edges_are_the_ones_cut(scale):
    """Every tenth row of the lattice hangs on the next by light edges. Without weights, squares would be best."""
    sources, targets, _ = simple_graph(grid(side=40), View()).edge_list()
    light = (targets - sources == 40) & (targets // 40 % 10 == 0)
    graph = graph_of(np.column_stack([sources, targets]), 1600, False, np.where(light, 1, 30) * scale)
    assert cut(graph, partition(graph, 4).parts) == pytest.approx(120 * scale, rel=1e-9, abs=0)


@pytest.mark.parametrize("huge", [1e18, 1e300])
def test_one_huge_weight_hides_no_other(huge):
    sources, targets, _ = simple_graph(grid(side=40), View()).edge_list()
    weights = np.where((targets - sources == 40) & (targets // 40 % 10 == 0), 1.0, 30)
    weights[0] = huge
    graph = graph_of(np.column_stack([sources, targets]), 1600, False, weights)
    assert cut(graph, partition(graph, 4).parts) == 120


def reachable(sizes, count, imbalance):
    loads = [0] * min(count, len(sizes))
    for size in sorted(sizes.tolist(), reverse=True):
        heapq.heapreplace(loads, loads[0] + size)
    return max((1 + imbalance) * math.ceil(sizes.sum() / len(loads)), *loads)


def test_vertex_weights_are_balanced_as_well_as_by_dealing_out_the_heaviest_first():
    for seed, graph in enumerate([STAR, SKEWED, LATTICE, *(random_graph(seed, False) for seed in range(40))]):
        rng = np.random.default_rng(seed)
        heavy_tail = rng.pareto(0.8, graph.vertices) * 10
        sizes = [rng.integers(0, 4, graph.vertices), heavy_tail.astype(int), graph.degrees() + 10**9][seed % 3]
        for count, imbalance in (2, 0), (3, 0.03), (16, 0.03), (101, 0.1):
            parts, limit = (
                partition(graph, count, imbalance, vertex_weights=sizes).parts,
                reachable(sizes, count, imbalance),
            )
            assert 0 <= parts.min() <= parts.max() < count and np.bincount(parts, sizes).max() <= limit


def test_a_lattice_with_a_heavy_half_is_still_cut_in_lines():
    sizes = np.where(np.arange(48 * 48) < 24 * 48, 3, 1)
    assert cut(LATTICE, partition(LATTICE, 4, vertex_weights=sizes).parts) <= 1.1 * (48 + 2 * 24)


def test_a_few_hubs_do_not_spoil_the_cut_of_a_lattice():
    rng, lattice = np.random.default_rng(1), simple_graph(grid(side=200), View())
    spokes = np.column_stack([np.repeat([5050, 35150], 30), rng.integers(0, 200**2, 60)])
    graph = graph_of(np.vstack([np.column_stack(lattice.edge_list()[:2]), spokes]), 200**2, False)
    assert cut(graph, partition(graph, 16).parts) <= 1.15 * 6 * 200 + 60


def test_small_components_are_never_cut_and_lend_their_room():
    pairs = [(vertex, vertex + 1) for vertex in range(400, 1700, 2)]
    graph = graph_of([*zip(*simple_graph(grid(side=20), View()).edge_list()[:2], strict=True), *pairs], 1700, False)
    assert cut(graph, partition(graph, 4).parts) == 0
    assert cut(graph, partition(graph, 8).parts) == 20


def test_thousands_of_parts_are_compact():
    graph = simple_graph(grid(side=100), View())
    parts = partition(graph, 2500).parts
    # Squares of four keep 10,000 edges, and paths 7,500.
    assert np.bincount(parts).max() == 4 and graph.edges - cut(graph, parts) > 7500


def test_hubs_among_many_parts_know_their_gains():
    """Their links are hashed. A wrong one would show as a move that raises the cut, or fails to lower it."""
    parts, limits = (np.arange(SKEWED.vertices) % 1024).astype(np.int32), np.full(1024, 6)
    cuts = [cut(SKEWED, parts)]
    for _ in range(3):
        search(share_of(SKEWED, Comm(), 1).level, parts, np.ones(SKEWED.vertices, bool), limits)
        cuts.append(cut(SKEWED, parts))
    assert cuts == sorted(cuts, reverse=True) and cuts[-1] < cuts[0] - 2000 and np.bincount(parts).max() <= 6


def test_refinement_never_raises_the_cut_of_a_balanced_partition():
    for seed in range(30):
        graph, count = random_graph(seed, False), 2 + seed
        parts = (np.arange(graph.vertices) % count).astype(np.int32)
        before, limits = cut(graph, parts), np.full(count, graph.vertices // count + 2)
        near = search(share_of(graph, Comm(), 1).level, parts, np.ones(graph.vertices, bool), limits)
        assert cut(graph, parts) < before if graph.edges > 100 else cut(graph, parts) <= before
        assert near[graph.targets[parts[graph.sources()] != parts[graph.targets]]].all()


def test_the_seed_fixes_the_answer_and_threads_do_not_change_it():
    for graph in simple_graph(rmat(scale=14, directed=False), View()), simple_graph(grid(side=270), View()):
        first = partition(graph, 8).parts
        assert (partition(graph, 8, threads=3).parts == first).all()
        assert (partition(graph, 8, matcher="ld").parts == first).all()
    assert (partition(graph, 8, seed=2).parts != first).any()


def test_constant_memory_cuts_as_well_in_less_memory():
    found, peaks = [], []
    for constant_memory in (False, True):
        # The first loads the kernels.
        partition(SKEWED, 4, clusters=False, constant_memory=constant_memory)
        tracemalloc.start()
        found.append(partition(SKEWED, 4, clusters=False, constant_memory=constant_memory))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert found[0].levels == found[1].levels > 4
    assert cut(SKEWED, found[1].parts) == pytest.approx(cut(SKEWED, found[0].parts), rel=0.05)
    assert peaks[1] < 0.9 * peaks[0]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: partition(STAR, 0), "parts must be at least 1"),
        (lambda: partition(STAR, 2, -0.1), "imbalance at least 0"),
        (lambda: partition(STAR, 2, matcher="best"), "unknown matcher"),
        (lambda: partition(graph_of([(0, 1)], 2), 2), "undirected"),
        (lambda: partition(graph_of([(0, 1)], 2, False, [-1]), 2), "weights of zero or more"),
        (lambda: partition(graph_of([(0, 1)], 2, False, [np.inf]), 2), "finite weights"),
        (lambda: partition(STAR, 2, vertex_weights=np.ones(7)), "for each vertex"),
        (lambda: partition(STAR, 2, vertex_weights=np.full(5000, 0.5)), "whole number"),
        (lambda: coarsen(STAR, 0), "vertices must be at least 1"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def shuffled(graph, weights=None):
    """With most edges between two ranks."""
    names = np.random.default_rng(1).permutation(graph.vertices)
    return graph_of(names[np.column_stack(graph.edge_list()[:2])], graph.vertices, False, weights)


def check_coarsening(comm):
    graph = shuffled(LATTICE, np.arange(LATTICE.edges) % 5)
    for coarsener in Coarsener("suitor", ThreadPool(1), True), Coarsener("twothirds", ThreadPool(1)):
        matrix, sizes, fine = to_scipy(graph), np.ones(graph.vertices), share_of(graph, comm, 1)
        for step, coarse in coarsener.steps(fine, 1000, 1):
            merged = comm.allgatherv(
                step.project(coarsener.pool, np.arange(coarse.vertices, dtype=np.int32)[coarse.own])
            )
            assert np.bincount(merged).max() <= (9 if coarsener.clusters else 2)
            merge = csr_array((np.ones(len(merged)), (np.arange(len(merged)), merged)))
            matrix, sizes, level = merge.T @ matrix @ merge, sizes @ merge, coarse.whole()
            matrix = matrix - diags_array(matrix.diagonal())
            assert abs(matrix - csr_array(level[2::-1], matrix.shape, copy=True)).max() == 0
            assert level.sizes.tolist() == sizes.tolist()
            if comm.size > 1 and len(merged) == graph.vertices:
                own = merged[fine.own]
                assert np.isin(own, np.delete(merged, fine.own)).mean() > 0.3, "groups must span ranks"
        assert len(sizes) <= 1000


def check_refinement(comm):
    share, start = share_of(SKEWED, comm, 1), (np.arange(SKEWED.vertices) % 9 % 8).astype(np.int32)
    parts = start[share.own].copy()
    near = comm.allgatherv(jet(share, parts, parts >= 0, np.full(8, 520), True, ThreadPool(1)))
    parts = comm.allgatherv(parts)
    assert np.bincount(parts).max() <= 520 < np.bincount(start).max() and cut(SKEWED, parts) < 0.9 * cut(SKEWED, start)
    assert set(np.flatnonzero(near)) == set(SKEWED.targets[parts[SKEWED.sources()] != parts[SKEWED.targets]])


def across_ranks(comm):
    def parts_of(graph, *arguments, **options):
        return comm.allgatherv(partition(graph, *arguments, comm=comm, **options).parts)

    def gathering(share, whole=Share.whole):
        gathered.append(share.vertices)
        return whole(share)

    check_coarsening(comm)
    multilevel._SMALL, gathered = 3000, []
    with patch.object(Share, "whole", gathering):
        # Rounds are slow where ranks outnumber cores, so three and four ranks share the cases.
        cases = [(SKEWED, {}), (LATTICE, {"clusters": False, "constant_memory": True})]
        for graph, options in cases if comm.size < 3 else [cases[comm.size % 2]]:
            parts = parts_of(graph, 8, **options)
            assert gathered[-1] < graph.vertices / 3 and np.bincount(parts).max() <= 1.03 * graph.vertices / 8
            assert cut(graph, parts) <= 1.15 * cut(graph, partition(graph, 8).parts)
    assert sorted(parts_of(graph_of([(0, 1)], 2, False), 2, 0)) == [0, 1]
    if comm.size > 2:
        return
    check_refinement(comm)
    assert (parts_of(STAR, 3) == parts_of(STAR, 3)).all()
    # One edge hides no other, although only some ranks hold it.
    weights = np.where(np.isin(np.arange(4000), [999, 2999]), 0.1, 3.0)
    weights[0] = 1e300
    ring = graph_of([(vertex, (vertex + 1) % 4000) for vertex in range(4000)], 4000, False, weights)
    assert cut(ring, parts_of(ring, 2, 0.1)) == 0.2
    heavy_tail = (np.random.default_rng(1).pareto(0.8, 5000) * 10).astype(int)
    for graph, count, sizes in (STAR, 16, heavy_tail), (graph_of([], 5000, False), 7, None):
        parts = parts_of(graph, count, 0, vertex_weights=sizes)
        assert np.bincount(parts, sizes).max() <= reachable(np.ones(len(parts)) if sizes is None else sizes, count, 0)
    with pytest.raises(InputError, match="whole number"):
        parts_of(STAR, 2, vertex_weights=np.append(np.ones(4999), -1))


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_ranks_coarsen_and_refine_together_and_gather_only_a_small_level(ranks):
    on_ranks(ranks, across_ranks)


def test_the_manual_s_examples_run():
    run_examples("docs/matching.md")
    ends = np.loadtxt("matching.txt")[:, :2]
    assert len(np.unique(ends)) == ends.size > 1000
    assert set(np.loadtxt("parts.txt", int)[:, 1]) == set(range(8))
    exec(examples("docs/matching.md", "python")[0], made := {})
    assert made["hierarchy"].graphs[-1].vertices <= 500
