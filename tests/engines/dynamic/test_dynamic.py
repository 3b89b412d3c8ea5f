"""The dynamic graph against a dictionary, in memory, out of core and across ranks."""

import json
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from edgemark.dynamic import DynamicGraph, InputError
from edgemark.engines.dynamic.following import FollowedSearch
from edgemark.engines.dynamic.lists import Lists
from edgemark.graph.entries import Entries
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from engines.dynamic.model import MERGES, WEIGHTS, AlwaysRepaired, Pair, walk
from hypothesis import HealthCheck, settings
from hypothesis import strategies as some
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from scipy.sparse.csgraph import dijkstra
from support import (
    assert_same_answer,
    examples,
    expected,
    on_ranks,
    peak_bytes,
    query_for,
    random_graph,
    run_examples,
    solver,
)

IDS = some.integers(0, 11)
ROWS = some.lists(
    some.tuples(IDS, IDS, some.integers(0, 2), some.sampled_from(WEIGHTS), some.integers(0, 9)), max_size=40
)
MERGE, QUERY = some.sampled_from(list(MERGES)), some.sampled_from(["bfs", "sssp", "pagerank"])
FILTERS = {
    "window": some.none() | some.lists(some.integers(0, 9), min_size=2, max_size=2).map(sorted),
    "types": some.none() | some.lists(some.integers(0, 3), max_size=2),
}


class Operations(RuleBasedStateMachine):
    @initialize(
        kept=some.tuples(*[some.booleans()] * 4),
        merge=MERGE,
        threads=some.integers(1, 3),
        resident=some.sampled_from([None, None, 1, 12]),
        rows=ROWS,
    )
    def create(self, kept, merge, threads, resident, rows):
        self.pair = Pair(12, *kept, merge, threads=threads, resident=resident)
        self.pair.insert(rows)

    @rule(rows=ROWS)
    def insert(self, rows):
        self.pair.insert(rows)

    @rule(seed=some.integers(0, 99), merge=MERGE)
    def update(self, seed, merge):
        self.pair.update(self.pair.random_rows(np.random.default_rng(seed), 20), merge)

    @rule(seed=some.integers(0, 99), count=some.integers(0, 60))
    def delete(self, seed, count):
        self.pair.delete(self.pair.random_rows(np.random.default_rng(seed), count))

    @rule(seed=some.integers(0, 99))
    def find(self, seed):
        self.pair.find(self.pair.random_rows(np.random.default_rng(seed), 20))

    @rule(added=some.lists(some.integers(0, 20), max_size=3), deleted=some.lists(IDS, max_size=2))
    def change_vertices(self, added, deleted):
        self.pair.delete_vertices(deleted)
        self.pair.insert_vertices(added)

    @precondition(lambda self: self.pair.living)
    @rule(query=QUERY, place=IDS, **FILTERS)
    def ask_and_follow(self, query, place, window, types):
        source = sorted(self.pair.living)[place % len(self.pair.living)]
        self.pair.ask(query, source, window, types)
        self.pair.follow(query, source, window, types, tolerance=1e-4)
        self.pair.check_followers()

    @rule(**FILTERS)
    def read(self, window, types):
        self.pair.check_followers()
        self.pair.check_snapshot(window, types)

    @rule(saving=some.booleans())
    def compact_or_reload(self, saving):
        self.pair.reload("saved") if saving else self.pair.graph.compact()

    @rule(rows=ROWS, last=some.sampled_from([(0, 99, 0, 1, 1), (-1, 0, 0, 1, 1), (0.5, 1, 0, 1, 1)]))
    def refuse(self, rows, last):
        with pytest.raises(InputError):
            self.pair.graph.insert(**self.pair.columns([*rows, last]))

    @invariant()
    def agrees(self):
        self.pair.check()


TestOperations = Operations.TestCase
TestOperations.settings = settings(
    max_examples=20,
    stateful_step_count=25,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)


def test_followed_answers_survive_every_operation():
    for seed in range(16):
        walk(seed, 3, 40, 40, "saved", threads=1 + seed // 4 % 2 * (seed % 3), resident=60 if seed % 5 == 0 else None)


def repair_across_ranks(comm):
    """Paths are lost and found over several ranks' spans, beside a graph that one rank searches afresh."""
    whole, rng = simple_graph(grid(12), View(weights="random")), np.random.default_rng(0)
    for directed in False, True:
        whole = replace(whole, directed=directed)
        alone, graph = (DynamicGraph.from_graph(whole, comm=group, threads=1, gather=False) for group in (None, comm))
        searches = [AlwaysRepaired(graph._graph, graph._mask(None, None), 5, hops) for hops in (True, False)]
        for _ in range(4):
            for search, right in zip(searches, (alone.bfs(5), alone.sssp(5)), strict=True):
                assert np.array_equal(graph._answer(search.answer()), right[graph.span])
            gone, new = rng.integers(whole.arcs, size=40), (*rng.integers(144, size=(2, 3)), rng.random(3))
            for changed, part in (alone, slice(None)), (graph, slice(comm.rank, None, comm.size)):
                changed.delete(whole.sources()[gone][part], whole.targets[gone][part])
                changed.insert(*(column[part] for column in new))
        assert [search.repairs for search in searches] == [3, 3]
        assert comm.allgatherv(graph.vertex_ids()).tolist() == list(range(144))
        assert sum(comm.allgather(len(graph.edge_list().sources))) == alone.edges


def on_these_ranks(comm):
    for seed, resident in (comm.size, 16), (15 - comm.size, None):
        walk(seed, 2, 20, 24, "saved", comm=comm, threads=1, resident=resident)
    graph = DynamicGraph(8, comm=comm.mpi)
    with pytest.raises(InputError, match="not 8"):
        graph.insert([0], [8 if comm.rank == comm.size - 1 else 1])
    assert graph.insert([comm.rank], [7]) == (0, comm.size, 0)
    assert graph._graph.outgoing.degrees.sum() == 1
    repair_across_ranks(comm)
    same_as_networkx("dynamic", comm, (2, 5), {})


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_ranks_share_a_graph(ranks):
    on_ranks(ranks, on_these_ranks)
    assert DynamicGraph.load("saved").edges


def hold_a_share(comm):
    def analyse(whole, group):
        graph = DynamicGraph.from_graph(whole, comm=group, threads=1, gather=False)
        followers = graph.follow_bfs(0), graph.follow_sssp(0), graph.follow_pagerank(tolerance=0.5)
        for edge in range(2):
            graph.delete([whole.vertices - 2 - edge], [whole.vertices - 1 - edge])
            answers = [follower() for follower in followers]
        return answers

    for group in None, comm:
        analyse(simple_graph(grid(4), View()), group)
    # A short way to everywhere keeps the searches to a few rounds.
    mesh, far = grid(200), np.arange(0, 40_000, 97, dtype=np.int32)
    whole = simple_graph(Entries(mesh.ids, np.r_[mesh.sources, 0 * far], np.r_[mesh.targets, far], False), View())
    (right, alone), (own, shared) = (peak_bytes(partial(analyse, whole, group)) for group in (None, comm))
    np.testing.assert_allclose([comm.allgatherv(answer) for answer in own], right, 1e-12)
    assert shared < 0.33 * alone, (shared, alone)

    # Each rank's first vertex has arcs to a window that passes over all others.
    graph, windows = DynamicGraph(4096, comm=comm, threads=1), np.arange(4096).reshape(8, 512)
    for window in [*windows, *windows[:2]]:
        sources = np.full(512, graph._graph.slots.spans(4096)[0].start)
        graph.insert(sources, window)
        graph.delete(sources[1:], window[1:])
        assert graph._graph.slots.ghosts < 2048
    assert graph.contains(sources[:8], windows[:, 0]).tolist() == (windows[:, 0] != sources[0]).tolist()


def test_a_rank_holds_its_share_and_its_ghosts():
    on_ranks(4, hold_a_share)


def same_as_networkx(system, comm, seeds, options):
    for seed in seeds:
        for workload in "bfs", "sssp", "pagerank":
            graph = random_graph(seed, directed=seed % 2, weighted=workload == "sssp")
            answer = solver(system, workload, graph, comm, 2, options)(query_for(workload))
            assert_same_answer(workload, answer, expected(workload, graph))


@pytest.mark.parametrize(
    ("system", "options"), [("dynamic", {}), ("dynamic", {"grown": 50, "resident": 90}), ("static-csr", {})]
)
def test_the_systems_solve_the_analytics(system, options):
    same_as_networkx(system, Comm(), range(14), options)


@pytest.mark.parametrize("entries", [rmat(13), grid(60)], ids=["skewed", "flat"])
def test_a_small_batch_is_repaired_and_no_cap_changes_an_answer(entries, monkeypatch):
    monkeypatch.setattr(FollowedSearch, "most_changed", 1 / 32)
    whole = simple_graph(entries, View(weights="random"))
    graph, paged = (DynamicGraph.from_graph(whole, threads=2, resident=cap) for cap in (None, whole.arcs // 5))
    source, rng = int(whole.degrees().argmax()), np.random.default_rng(0)
    searches = [FollowedSearch(graph._graph, graph._mask(None, None), source, hops) for hops in (True, False)]
    for _ in range(4):
        depths, distances = (search.answer() for search in searches)
        assert np.array_equal(depths, paged.bfs(source))
        assert np.array_equal(distances, paged.sssp(source))
        rows = rng.integers(whole.arcs, size=(2, 20))
        for changed in graph, paged:
            changed.delete(whole.sources()[rows[0]], whole.targets[rows[0]])
            changed.insert(whole.sources()[rows[1]], whole.targets[rows[0]], whole.weights[rows[1]])
    assert [search.repairs for search in searches] == [3, 3]
    assert np.array_equal(graph.pagerank(3), paged.pagerank(3))
    assert paged.bytes < 0.8 * graph.bytes


@pytest.mark.parametrize("threads", [1, 3])
def test_batches_of_every_size_make_one_graph_and_a_search_sees_each(threads):
    entries, rng = rmat(12), np.random.default_rng(0)
    ends, weights = (entries.sources, entries.targets), rng.random(len(entries.sources))
    graph = DynamicGraph(len(entries.ids), directed=False, weights=True, merge="min", threads=threads)
    for low, high in pairwise([0, 1, 10, 100, 5000, 30_000, 30_001, len(weights)]):
        counts, edges = graph.insert(ends[0][low:high], ends[1][low:high], weights[low:high]), graph.edges
        seen = simple_graph(
            Entries(entries.ids, ends[0][:high], ends[1][:high], False, weights[:high]), View(weights="file")
        )
        assert (sum(counts), edges) == (high - low, seen.edges)
        assert np.array_equal(graph.sssp(int(ends[0][0])), dijkstra(seen.matrix(), indices=ends[0][0]))
    assert graph.delete(*ends).present == edges
    assert np.count_nonzero(graph.bfs(0) >= 0) == 1


@pytest.mark.parametrize("merge", ["sum", "first"])
def test_a_batch_that_rewrites_all_lists_merges_its_repeats(merge):
    """Each is larger than the graph before it, and repeats its own edges and the old ones."""
    pair, rng = Pair(300, True, True, True, True, merge, threads=2), np.random.default_rng(0)
    for rows in 200, 6000:
        pool = pair.graph._graph.outgoing.blocks.words
        pair.insert(pair.random_rows(rng, rows))
        assert pair.graph._graph.outgoing.blocks.words is not pool
        pair.find(pair.random_rows(rng, 500))
        pair.check()


def test_followed_ranks_take_fewer_iterations():
    comm = Comm()
    graph = DynamicGraph.from_graph(simple_graph(grid(30), View()), comm=comm)
    ranks = graph.follow_pagerank(tolerance=1e-5)
    ranks()
    graph.delete([0], [1])
    comm.counters.clear()
    updated, rounds = ranks(), comm.counters.pop("rounds")
    assert abs(updated - graph.pagerank(tolerance=1e-5)).sum() < 1e-4
    assert rounds < comm.counters["rounds"]


def test_memory_stays_flat_under_a_long_sliding_window():
    """The hubs drift, so lists keep growing and shrinking."""
    rng, graph, window, sizes = np.random.default_rng(0), DynamicGraph(4096, threads=1), [], []
    for step in range(600):
        window.append(((rng.random(5000) ** 4 * 4096 + 3 * step).astype(int) % 4096, rng.integers(4096, size=5000)))
        graph.insert(*window[-1])
        if len(window) > 20:
            graph.delete(*window.pop(0))
            sizes.append(graph.bytes / graph.edges)
    assert max(sizes[-200:]) <= min(1.05 * max(sizes[:200]), 16)
    graph.delete(*graph.edge_list()[:2])
    assert graph.bytes <= 24 * 4096


def test_a_star_moves_a_constant_for_each_edge(monkeypatch):
    """Counted in words of the blocks that are filled, since no test is timed."""
    moved, move = [], Lists._move
    monkeypatch.setattr(Lists, "_move", lambda *given: moved.append(given[5].sum()) or move(*given))
    graph, leaves = DynamicGraph(10**6 + 1), np.arange(1, 10**6 + 1)
    for batch in np.split(leaves, 500):
        graph.insert(np.zeros_like(batch), batch)
    assert graph.edges == 10**6
    assert sum(moved) < 10 * 10**6
    assert graph.delete([0, 0], [5, 5]) == (1, 1, 0)
    assert graph.contains([0, 0, 0], [4, 5, 10**6]).tolist() == [True, False, True]


def test_a_column_that_is_off_takes_no_memory():
    rows = np.arange(8000) // 8, np.arange(8000) % 8 + 1000

    def words(**kept):
        graph = DynamicGraph(1008, **dict.fromkeys(kept, True))
        graph.insert(*rows, **kept)
        return graph._graph.outgoing.live / 10_000

    assert [words(), words(types=rows[0]), words(weights=rows[0]), words(times=rows[0])] == [1, 2, 3, 5]


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("equally long", lambda g: g.insert([0, 1], [1], [1, 1])),
        ("below 3, not 3", lambda g: g.delete([0, 0], [1, 3])),
        ("no vertex 2", lambda g: g.insert([1, 1], [0, 2], [1, 1])),
        ("finite", lambda g: g.update([0, 0], [1, 1], [5, np.nan])),
        ("needs them", lambda g: g.insert([1], [0])),
        ("keeps no times", lambda g: g.insert([1], [0], [1], times=[3])),
        ("keeps no types", lambda g: g.bfs(0, types=[1])),
        ("whole numbers", lambda g: g.contains(["a"], [0])),
        ("flat sequence", lambda g: g.insert([[0], [1, 0]], [1], [1])),
        ("merge must be", lambda g: g.update([0], [1], [1], merge="mean")),
        ("not a vertex", lambda g: g.bfs(2)),
        ("negative weight", lambda g: g.sssp(0)),
        ("damping", lambda g: g.pagerank(damping=1)),
        ("at least 0", lambda g: g.delete_vertices([0, -1])),
        ("resident", lambda g: DynamicGraph(resident=0)),
        ("no folder", lambda g: DynamicGraph(resident=1, folder="nowhere")),
        ("cannot run from", lambda g: DynamicGraph(times=True).snapshot(window=(2, 1))),
        ("not a whole saved graph", lambda g: DynamicGraph.load("nothing")),
    ],
)
def test_bad_input_is_named_and_changes_nothing(message, call):
    graph = DynamicGraph(3, weights=True)
    graph.insert([0], [1], [-2])
    graph.delete_vertices([2])
    with pytest.raises(InputError, match=message):
        call(graph)
    assert (graph.vertices, [list(column) for column in graph.edge_list() if column is not None]) == (
        2,
        [[0], [1], [-2]],
    )


def test_a_damaged_or_newer_file_is_refused():
    DynamicGraph.from_graph(random_graph(3, directed=True)).save("saved")
    Path("cut").write_bytes(Path("saved").read_bytes()[:-30])
    with pytest.raises(InputError, match="not a whole"):
        DynamicGraph.load("cut")
    with ZipFile("newer", "w") as archive:
        archive.writestr("header.json", json.dumps({"format": 2}))
    with pytest.raises(InputError, match="newer edgemark"):
        DynamicGraph.load("newer")


def test_the_examples_in_the_docs_run():
    exec(examples("docs/dynamic.md", "python")[0])
    run_examples("docs/dynamic.md")
    assert Path("final.txt").stat().st_size
