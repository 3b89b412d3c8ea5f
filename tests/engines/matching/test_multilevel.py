import heapq
import math
import tracemalloc

import numpy as np
import pytest
from edgemark.api import to_scipy
from edgemark.common.errors import InputError
from edgemark.engines.matching import coarsen, partition
from edgemark.engines.matching.levels import finest
from edgemark.engines.matching.matchers import MATCHERS
from edgemark.engines.matching.refinement import refine
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from scipy.sparse import csr_array, diags_array
from support import examples, graph_of, random_graph, run_examples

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


def test_vertex_weights_are_balanced_as_well_as_by_dealing_out_the_heaviest_first():
    for seed, graph in enumerate([STAR, SKEWED, LATTICE, *(random_graph(seed, False) for seed in range(40))]):
        rng = np.random.default_rng(seed)
        heavy_tail = rng.pareto(0.8, graph.vertices) * 10
        sizes = [rng.integers(0, 4, graph.vertices), heavy_tail.astype(int), graph.degrees() + 10**9][seed % 3]
        for count, imbalance in (2, 0), (3, 0.03), (16, 0.03), (101, 0.1):
            parts, loads = partition(graph, count, imbalance, vertex_weights=sizes).parts, [0] * min(count, len(sizes))
            for size in sorted(sizes.tolist(), reverse=True):
                heapq.heapreplace(loads, loads[0] + size)
            limit = max((1 + imbalance) * math.ceil(sizes.sum() / len(loads)), *loads)
            assert 0 <= parts.min() <= parts.max() < count and np.bincount(parts, sizes).max() <= limit


def test_a_lattice_with_a_heavy_half_is_still_cut_in_lines():
    sizes = np.where(np.arange(48 * 48) < 24 * 48, 3, 1)
    assert cut(LATTICE, partition(LATTICE, 4, vertex_weights=sizes).parts) <= 1.1 * (48 + 2 * 24)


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
        refine(finest(SKEWED), parts, np.ones(SKEWED.vertices, bool), limits)
        cuts.append(cut(SKEWED, parts))
    assert cuts == sorted(cuts, reverse=True) and cuts[-1] < cuts[0] - 2000 and np.bincount(parts).max() <= 6


def test_refinement_never_raises_the_cut_of_a_balanced_partition():
    for seed in range(30):
        graph, count = random_graph(seed, False), 2 + seed
        parts = (np.arange(graph.vertices) % count).astype(np.int32)
        before, limits = cut(graph, parts), np.full(count, graph.vertices // count + 2)
        near = refine(finest(graph), parts, np.ones(graph.vertices, bool), limits)
        assert cut(graph, parts) < before if graph.edges > 100 else cut(graph, parts) <= before
        assert near[graph.targets[parts[graph.sources()] != parts[graph.targets]]].all()


def test_the_seed_fixes_the_answer_and_threads_do_not_change_it():
    first = partition(SKEWED, 8).parts
    assert (partition(SKEWED, 8, threads=3).parts == first).all()
    assert (partition(SKEWED, 8, matcher="ld").parts == first).all()
    assert (partition(SKEWED, 8, seed=2).parts != first).any()


def test_constant_memory_cuts_as_well_in_less_memory():
    found, peaks = [], []
    for constant_memory in (False, True):
        partition(LATTICE, 4)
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


def test_the_manual_s_examples_run():
    run_examples("docs/matching.md")
    ends = np.loadtxt("matching.txt")[:, :2]
    assert len(np.unique(ends)) == ends.size > 1000
    assert set(np.loadtxt("parts.txt", int)[:, 1]) == set(range(8))
    exec(examples("docs/matching.md", "python")[0], made := {})
    assert made["hierarchy"].graphs[-1].vertices <= 500
