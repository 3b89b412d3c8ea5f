"""Programs that use the general schedule: ours against other libraries, and made-up ones against plain Python."""

import igraph
import networkx as nx
import numpy as np
import pytest
from edgemark.engines.pregel import Pregel, Transport
from edgemark.engines.pregel.schedules import exchange, general
from edgemark.graph.csr import Graph
from edgemark.graph.generators.graphs import flow, rmat
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.pregel import Combiner, Program, array_of, broadcast, edges, halt, items, neighbours, send, vote_to_halt
from edgemark.workloads.builtin import WORKLOADS
from edgemark.workloads.hyperanf import standard_error
from support import as_networkx, expected, on_ranks, random_graph, solver

# Options of the system. The least budget sends every letter in a piece of its own.
TRANSPORTS = [{}, {"packing": "serial", "buffers": "fresh"}, {"packing": "pickle"}, {"budget": 1e-3}]


def joined(comm, array):
    return np.concatenate(comm.allgather(array))


def labels_and_clustering(comm):
    for seed in range(24):
        graph, options = random_graph(seed, directed=bool(seed % 2)), TRANSPORTS[seed // 2 % 4]
        for workload, query in ("cdlp", {"iterations": 5}), ("lcc", {}):
            solve = solver("pregel", workload, graph, comm, 1 + seed % 3, options)
            for _ in range(2):
                np.testing.assert_allclose(solve(query), expected(workload, graph))


def clustering_around_hubs(comm):
    for directed in False, True:
        graph = simple_graph(rmat(7, directed=directed), View())
        assert np.median(graph.degrees()) < 16 and np.count_nonzero(graph.degrees() > 32) > 2
        for options in TRANSPORTS:
            np.testing.assert_allclose(solver("pregel", "lcc", graph, comm, 2, options)({}), expected("lcc", graph))


def flows(comm):
    graphs = [random_graph(seed, directed=seed % 3 > 0, weighted=True) for seed in range(40 if comm.size < 3 else 12)]
    for number, graph in enumerate([*graphs, simple_graph(flow(3, 4, 1), View(weights="file"))]):
        if graph.vertices > 1:
            query = {"source": int(graph.degrees()[:-1].argmax()), "sink": graph.vertices - 1}
            options = TRANSPORTS[number % 4] if number % 5 < 2 else {}
            answer = solver("pregel", "maxflow", graph, comm, 1 + number % 2, options)(query)
            WORKLOADS["maxflow"].validate(graph, query, [answer])
            value = nx.maximum_flow_value(as_networkx(graph), *query.values(), capacity="weight")
            assert WORKLOADS["maxflow"].metrics(graph, query, answer)["flow"] == pytest.approx(value, abs=1e-9)


def weighted_ranks(comm):
    for seed in range(8):
        graph = random_graph(seed, directed=bool(seed % 2), weighted=True)
        answer = solver("pregel", "pagerank", graph, comm, 2, params={"weights": "file"})(
            {"iterations": 5, "damping": 0.85}
        )
        np.testing.assert_allclose(answer, np.linalg.matrix_power(nx.google_matrix(as_networkx(graph)), 5).mean(axis=0))


def counters(comm):
    graph, query = simple_graph(rmat(7, directed=True), View()), {"bits": 5, "seed": 3}
    alone = solver("pregel", "hyperanf", graph, Comm())(query)
    for options in TRANSPORTS:
        np.testing.assert_allclose(solver("pregel", "hyperanf", graph, comm, 2, options)(query), alone)


def gossip(vertex, messages, step):
    """Arrays of any length, to any vertex and to all neighbours at once, while the arcs' values double."""
    for message in messages:
        vertex.value.total += items(message).sum()
        vertex.value.letters += 1
    send(vertex, (7 * vertex.id + step.number) % step.vertices, neighbours(vertex))
    if vertex.id % 3 == step.number % 3:
        broadcast(vertex, (vertex.id, step.number))
    edges(vertex)[:] *= 2
    vertex.heard = len(messages)
    if vertex.id % 2:
        vote_to_halt(vertex)


def stop_after_enough(step):
    step.in_all += step.heard
    if step.number == step.length:
        halt(step)


GOSSIP = Program(
    gossip,
    value=[("total", np.int64), ("letters", np.int32)],
    message=array_of(np.int64),
    edge=np.float64,
    parameters={"length": np.int64},
    variables={"in_all": np.int64},
    aggregators={"heard": Combiner.SUM},
    master=stop_after_enough,
    log=True,
)


def gossip_in_python(graph, length):
    rows = np.split(graph.targets, graph.offsets[1:-1])
    totals, letters, runs = np.zeros((3, graph.vertices), int)
    mail = {vertex: [] for vertex in range(graph.vertices)}
    for number in range(length):
        sent = {vertex: [] for vertex in mail if vertex % 2 == 0}
        for vertex, messages in mail.items():
            totals[vertex], letters[vertex] = totals[vertex] + sum(messages), letters[vertex] + len(messages)
            runs[vertex] += 1
            sent.setdefault((7 * vertex + number) % graph.vertices, []).append(rows[vertex].sum())
            for neighbour in rows[vertex].tolist() if vertex % 3 == number % 3 else ():
                sent.setdefault(neighbour, []).append(vertex + number)
        mail = sent
    return totals.tolist(), letters.tolist(), (graph.weights * 2.0 ** runs[graph.sources()]).tolist()


def gossip_outcome(comm, result):
    values = joined(comm, result.values())
    assert result.step["in_all"] == np.sum(result.log) == values["letters"].sum()
    return values["total"].tolist(), values["letters"].tolist(), joined(comm, result.edges()).tolist()


def any_messages(comm):
    transports = [Transport(), Transport("serial", 1, False), Transport("pickle", 200)]
    for seed in range(12):
        graph = random_graph(seed, directed=bool(seed % 2), weighted=True)
        engine = Pregel(
            GOSSIP, graph, comm=comm, threads=1 + seed % 3, transport=transports[seed % 3 if graph.vertices < 99 else 0]
        )
        for length in 4, 1:
            assert gossip_outcome(comm, engine.run(length=length)) == gossip_in_python(graph, length)


def pieces(comm):
    graph, counts = simple_graph(rmat(8), View()), []
    for budget in 2**30, 2**10:
        comm.counters.clear()
        Pregel(GOSSIP, graph, comm=comm, transport=Transport(budget=budget)).run(length=2)
        counts.append(sum(comm.allgather(comm.counters["pieces"])))
    assert counts == [0, 0] if comm.size == 1 else counts[1] > 4 * counts[0] > 0


def everything(comm):
    general._WORTH_SHARING = exchange._WORTH_SHARING = 20
    for check in labels_and_clustering, clustering_around_hubs, flows, weighted_ranks, counters, any_messages, pieces:
        check(comm)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
@pytest.mark.slow
def test_programs_are_right_with_every_transport(ranks):
    on_ranks(ranks, everything)


def test_a_path_of_falling_capacities_carries_its_last():
    """At this length, quadratic time would never end."""
    count = 300_000
    offsets, targets = np.minimum(np.arange(count + 1), count - 1), np.arange(1, count, dtype=np.int32)
    path = Graph(offsets, targets, np.arange(count, 1, -1.0), True, np.arange(count))
    assert (solver("pregel", "maxflow", path, Comm())({"source": 0, "sink": count - 1}) == 2).all()


def test_the_error_of_hyperanf_is_that_of_one_counter():
    graph = simple_graph(rmat(10, isolated=False), View())
    network = igraph.Graph(graph.vertices, np.column_stack(graph.edge_list()[:2]))
    pairs, solve = sum(size**2 for size in network.components().sizes()), solver("pregel", "hyperanf", graph, Comm())
    answers = [solve({"bits": 5, "seed": seed}) for seed in range(300)]
    errors = np.array([answer[-1] / pairs - 1 for answer in answers])
    assert abs(errors.mean()) < 3 * standard_error(5) / np.sqrt(300)
    assert 0.85 < errors.std() / standard_error(5) < 1.15
    facts = [WORKLOADS["hyperanf"].metrics(graph, {}, answer) for answer in answers]
    assert facts[0]["true_average_distance"] == pytest.approx(network.average_path_length())
    assert np.mean([fact["average_distance"] for fact in facts]) == pytest.approx(network.average_path_length(), 0.01)


@pytest.mark.parametrize("file", ["other/out.foodweb-baydry", "metis/lesmis.graph", "snap/wiki-Vote.txt.gz"])
def test_flows_in_real_networks_equal_those_of_igraph(file, public_data):
    from edgemark.data.datasets import resolve
    from edgemark.data.download import Network

    workload, store = WORKLOADS["maxflow"], resolve(str(public_data / file)).store(Network(offline=True))
    graph = workload.graph_for(store, workload.complete({"seed": 1}, store.summary))
    (query,) = workload.queries(graph, {})
    answers = [solver(name, "maxflow", graph, Comm())(query) for name in ("pregel", "igraph")]
    workload.validate(graph, query, answers)
    ours, theirs = (workload.metrics(graph, query, answer)["flow"] for answer in answers)
    assert ours == pytest.approx(theirs) and ours > 0
