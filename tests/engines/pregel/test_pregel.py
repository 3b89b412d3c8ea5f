from collections import Counter
from dataclasses import replace

import igraph
import numpy as np
import pytest
from edgemark.engines import pregel
from edgemark.engines.pregel import Combiner, Pregel, Program, broadcast, vote_to_halt
from edgemark.engines.pregel.rows import Rows, by_slot
from edgemark.engines.pregel.schedules import frontier
from edgemark.graph.entries import Entries
from edgemark.graph.generators.graphs import grid, rmat
from edgemark.graph.reversal import with_reversed_arcs
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.workloads.builtin import WORKLOADS
from scipy.sparse.csgraph import dijkstra
from support import assert_same_answer, expected, graph_of, on_ranks, query_for, random_graph, solver

RANKS = pytest.mark.parametrize("ranks", [1, 2, 3, 4])
FOUR = ("pagerank", "bfs", "sssp", "wcc")


def small_graphs(comm):
    for workload in FOUR:
        for seed in range(30):
            frontier._WORTH_OVERLAPPING = 1 if seed % 3 else 2**31
            graph = random_graph(seed, directed=seed % 2 and workload != "wcc", weighted=workload == "sssp")
            solve = solver("pregel", workload, graph, comm)
            for source in 0, graph.vertices // 2:  # The second run must not see the first.
                assert_same_answer(workload, solve(query_for(workload, source)), expected(workload, graph, source))


@RANKS
def test_programs_agree_with_networkx(ranks):
    on_ranks(ranks, small_graphs)


def large_graphs(comm, threads):
    """Large enough for helper threads, pulls, full batches and several tiles."""
    for entries in rmat(16), rmat(16, directed=True), grid(2000, rows=130):
        for workload in FOUR:
            view = View(ignore_direction=workload == "wcc", weights="random" if workload == "sssp" else None)
            graph = simple_graph(entries, view)
            query = query_for(workload, int(graph.targets[graph.arcs // 2]))
            answer = solver("pregel", workload, graph, comm, threads)(query)
            if comm.rank == 0:
                right = solver("scipy", workload, graph, Comm())(query)
                assert_same_answer(
                    workload, answer, WORKLOADS[workload].canonical(graph, right) if workload == "wcc" else right
                )


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (1, 5), (2, 2), (3, 1)])
def test_programs_agree_with_scipy_on_ranks_and_threads(ranks, threads):
    on_ranks(ranks, large_graphs, threads)


def peel(vertex, lost, step):
    """A vertex's value is its degree in what is left, or -1 once it has left."""
    if vertex.value >= 0:
        vertex.value = vertex.degree if step.number == 0 else vertex.value - lost
        if vertex.value < step.k:
            vertex.value = -1
            broadcast(vertex, 1)
    vote_to_halt(vertex)


def census(vertex, greatest, step):
    """Vertices stay awake without mail, read aggregators, and then hear from their neighbours."""
    if step.number == 0:
        vertex.arcs, vertex.top, vertex.bottom = vertex.degree, vertex.degree, vertex.id + 5
    elif step.number == 1:
        vertex.value = step.arcs + step.top + step.bottom
    elif step.number == 2:
        broadcast(vertex, vertex.id + step.arcs)  # Nothing was added in superstep 1.
        vote_to_halt(vertex)
    else:
        vertex.value += greatest / 1024
        vote_to_halt(vertex)


def other_programs(comm):
    frontier._WORTH_OVERLAPPING = 1
    aggregators = {"arcs": Combiner.SUM, "top": Combiner.MAX, "bottom": Combiner.MIN}
    undirected = [random_graph(seed, directed=False) for seed in range(12)] + [simple_graph(rmat(14), View())]
    for dense in False, True:
        core = Program(
            peel, np.int32, np.int32, Combiner.SUM, parameters={"k": np.int64}, broadcast_only=True, dense=dense
        )
        for graph in undirected:
            engine = Pregel(core, graph, comm=comm, threads=2)
            coreness = np.array(igraph.Graph(graph.vertices, np.column_stack(graph.edge_list()[:2])).coreness())
            for k in 2, 30:
                left = np.concatenate(comm.allgather(engine.run(k=k).values())) >= 0
                assert left.tolist() == (coreness >= k).tolist()

        counting = Program(
            census, np.float64, np.float64, Combiner.MAX, aggregators=aggregators, broadcast_only=True, dense=dense
        )
        for graph in (random_graph(seed, directed=True) for seed in range(12)):
            heard = np.zeros(graph.vertices)
            np.maximum.at(heard, graph.targets, graph.sources())
            values = np.concatenate(comm.allgather(Pregel(counting, graph, comm=comm).run().values()))
            assert values.tolist() == (graph.arcs + graph.degrees().max() + 5 + heard / 1024).tolist()


@RANKS
def test_combiners_aggregators_and_halting_in_both_schedules(ranks):
    on_ranks(ranks, other_programs)


def count_messages(comm):
    everyone = [(u, v) for u in range(24) for v in range(u)]
    engine = Pregel(pregel.pagerank(), graph_of(everyone, 24, directed=False), comm=comm)
    engine.run(iterations=3, damping=0.85)
    assert sum(comm.allgather(comm.counters["messages"])) == 3 * 24 * (comm.size - 1)
    assert (comm.counters["rounds"], comm.counters["supersteps"]) == (3, 4)


@RANKS
def test_a_vertex_sends_once_to_each_other_rank(ranks):
    on_ranks(ranks, count_messages)


class Spy:
    """Counts a communicator's calls by name, and notes the ranks that it sends to."""

    def __init__(self, mpi):
        self.mpi, self.rank, self.size, self.calls, self.partners = mpi, mpi.rank, mpi.size, Counter(), set()

    def __getattr__(self, name):
        self.calls[name] += 1
        return getattr(self.mpi, name)

    def Isend(self, items, rank):
        self.partners.add(rank)
        return self.mpi.Isend(items, rank)


def talk_on_a_mesh(comm):
    """Messages go in pieces here, as those past MPI's limit would."""
    graph, spy = simple_graph(grid(12), View(weights="random")), Spy(comm.mpi)
    for program, arguments, supersteps, reductions in (
        (pregel.BFS, {"start": [0]}, 24, 3),
        (pregel.BFS, {"start": [1]}, 23, 3),
        (pregel.pagerank(), {"iterations": 5, "damping": 0.85}, 6, 6),
        (pregel.CDLP, {"iterations": 2}, 3, 5),
    ):
        engine = Pregel(program, graph, comm=(spied := Comm(spy, largest_count=20)))
        spy.calls.clear()
        result, alone = engine.run(**arguments), Pregel(program, graph).run(**arguments)
        assert spy.calls.keys() == {"Irecv", "Allreduce"} and spy.calls["Allreduce"] == reductions
        assert spy.partners == {comm.rank - 1, comm.rank + 1} & set(range(comm.size))
        assert (spied.counters["supersteps"], spied.counters["rounds"]) == (supersteps, supersteps - 1)
        np.testing.assert_allclose(np.concatenate(comm.allgather(result.values())), alone.values())


@pytest.mark.parametrize("ranks", [3, 4])
def test_ranks_of_a_mesh_talk_to_their_neighbours_alone_and_reduce_only_when_they_must(ranks):
    on_ranks(ranks, talk_on_a_mesh)


@pytest.mark.parametrize(("program", "most"), [(pregel.WCC, 4), (pregel.SSSP, 1.5), (pregel.BFS, 1)])
def test_work_stays_near_linear_on_long_thin_components(program, most):
    """Plain label propagation or Bellman-Ford would read each arc hundreds of times here."""
    entries = grid(1500, rows=40)
    apart = entries.targets // 6000 == entries.sources // 6000
    entries.sources, entries.targets = entries.sources[apart], entries.targets[apart]
    graph, comm = simple_graph(entries, View(weights="random")), Comm()
    Pregel(program, graph, comm=comm).run(start=None if program is pregel.WCC else range(0, 60000, 6000))
    assert 0.9 * graph.arcs <= comm.counters["work"] <= most * graph.arcs


@pytest.mark.parametrize("weights", ["spread", "equal", "mostly zero", "long-tailed"])
@pytest.mark.parametrize("reach", [60, 3000], ids=["ring", "small world"])
def test_a_ceiling_on_the_offers_changes_no_distance_of_a_dense_graph(reach, weights):
    rng, sources = np.random.default_rng(reach), np.arange(3000).repeat(70)
    # Chains hang from it, which the ceiling leaves to the end.
    sources, targets = (
        np.r_[sources, 3000:3600],
        np.r_[(sources + rng.integers(reach, size=len(sources))) % 3000, 2900:3500],
    )
    draws = rng.random(len(sources))
    lengths = {"spread": draws, "equal": draws * 0 + 3, "mostly zero": draws * (draws > 0.98), "long-tailed": draws**-4}
    graph = simple_graph(Entries(np.arange(3600), sources, targets, False, lengths[weights]), View(weights="file"))
    engine = Pregel(pregel.SSSP, graph, threads=2)
    assert engine.backend.shortcut.blank["light"] > 0
    for source in 0, 3599:
        assert np.array_equal(engine.run(start=[source]).values(), dijkstra(graph.matrix(), indices=source))


def test_a_search_of_a_skewed_graph_pulls_and_so_skips_most_arcs():
    graph, comm = simple_graph(rmat(14), View()), Comm()
    Pregel(pregel.BFS, graph, comm=comm).run(start=[int(graph.targets[0])])
    assert 0 < comm.counters["work"] < graph.arcs / 4


@pytest.mark.parametrize("threads", [1, 3])
def test_a_search_of_a_directed_graph_pulls_along_the_stored_reversed_arcs(threads):
    entries, comm = rmat(14, directed=True), Comm()
    graph = with_reversed_arcs(simple_graph(entries, View()), simple_graph(entries, View(reverse=True)))
    source = int(graph.degrees().argmax())
    found = Pregel(pregel.UNSIGNED_BFS, graph, comm=comm, threads=threads).run(start=[source]).values()
    np.testing.assert_array_equal(
        found.view(np.int32), np.nan_to_num(dijkstra(graph.matrix(), indices=source), posinf=-1)
    )
    assert 0 < comm.counters["work"] < graph.arcs / 3


@pytest.mark.parametrize("threads", [1, 3])
def test_distances_are_right_and_cheap_for_weights_of_any_spread(threads):
    for entries in grid(250), rmat(14, directed=True):
        graph = simple_graph(entries, View(weights="random"))
        source, drawn = int(graph.degrees().argmax()), graph.weights
        for weights in 2 ** (drawn / 10), np.floor(drawn / 700), np.where(drawn > 990, np.inf, drawn % 2 + 1e-9):
            graph, comm = replace(graph, weights=weights), Comm()
            found = Pregel(pregel.SSSP, graph, comm=comm, threads=threads).run(start=[source]).values()
            np.testing.assert_allclose(found, dijkstra(graph.matrix(), indices=source))
            # How much several threads repeat depends on when each has a core.
            assert threads > 1 or comm.counters["work"] < 4 * graph.arcs


def test_ghosts_are_numbered_a_window_of_ids_at_a_time():
    columns = np.random.default_rng(1).integers(0, 10**5, 300, np.int32)
    own = range(int(columns[9]), int(columns[9]) + 5000)
    rows, ghosts = by_slot(Rows(np.array([7, 90, 300]), columns, np.empty(0)), own, 10**6, 1)
    assert ghosts.tolist() == sorted(set(columns[7:].tolist()) - set(own))
    assert np.append(own, ghosts)[rows.columns].tolist() == columns[7:].tolist()


def load_from_cache(comm):
    engine = Pregel(pregel.BFS, graph_of([(0, 1)], 2))
    engine.run(start=[0])
    print(sum(engine.backend.shortcut.kernel.stats.cache_misses.values()))


def test_a_program_is_compiled_once_for_all_processes():
    on_ranks(1, load_from_cache)
    assert on_ranks(1, load_from_cache, fresh=True).strip() == "0"
