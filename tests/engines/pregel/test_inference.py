"""Plainly written programs get what the engine can prove of them, and no more."""

import math

import numpy as np
import pytest
from edgemark.engines.pregel import Pregel
from edgemark.engines.pregel.inference.broadcasts import as_broadcasts
from edgemark.engines.pregel.inference.relaxation import Relaxation, as_relaxation
from edgemark.graph.generators.graphs import grid
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.pregel import Combiner, Program, broadcast, edges, neighbours, run, send, vote_to_halt
from edgemark.systems.reference.plain import PlainPrograms
from support import assert_same_answer, expected, graph_of, on_ranks, query_for, random_graph, solver

FAR = 10**9


def hops(vertex, nearest, step):
    offered = 0 if step.number == 0 else nearest + 1
    if offered < vertex.value:
        vertex.value = offered
        broadcast(vertex, vertex.value)
    vote_to_halt(vertex)


def paths(vertex, nearest, step):
    """As in the Pregel paper."""
    distance = min(0.0 if vertex.id == step.source else math.inf, nearest)
    if distance < vertex.value:
        vertex.value = distance
        targets, weights = neighbours(vertex), edges(vertex)
        for arc in range(len(targets)):
            send(vertex, targets[arc], distance + weights[arc])
    vote_to_halt(vertex)


def ranks(vertex, shares, step):
    vertex.value = (0.15 + 0.85 * (shares + step.sunk / step.vertices)) if step.number else 1
    if step.number < 5:
        vertex.sunk = 0 if vertex.degree else vertex.value
        for neighbour in neighbours(vertex):
            send(vertex, neighbour, vertex.value / len(neighbours(vertex)))
    else:
        vote_to_halt(vertex)


def knock(vertex, total, step):
    """A zero is a message too."""
    vertex.value += 1
    if step.number == 0:
        for neighbour in neighbours(vertex):
            send(vertex, neighbour, vertex.id % 3 - 1)
    vote_to_halt(vertex)


LABELS = PlainPrograms.programs["wcc"]
HOPS = Program(hops, np.int32, np.int32, Combiner.MIN, initial=FAR)
PATHS = Program(paths, float, float, Combiner.MIN, initial=np.inf, edge=float, parameters={"source": int})
RANKS = Program(ranks, float, float, Combiner.SUM, aggregators={"sunk": Combiner.SUM})
KNOCK = Program(knock, int, int, Combiner.SUM)


def plain_programs(comm):
    def values(program, graph, start=None, **parameters):
        return np.concatenate(comm.allgather(Pregel(program, graph, comm=comm).run(start, **parameters).values()))

    for seed in range(12):
        graph = random_graph(seed, directed=bool(seed % 2), weighted=True)
        heard = np.bincount(graph.targets, minlength=graph.vertices) > 0
        assert values(KNOCK, graph).tolist() == (1 + heard).tolist()
        np.testing.assert_allclose(values(PATHS, graph, source=0), expected("sssp", graph, 0))
        plain = random_graph(seed, directed=bool(seed % 2))
        chances = plain.matrix().toarray()
        chances[plain.degrees() == 0] = 1
        walk = 0.85 * chances / chances.sum(axis=1, keepdims=True) + 0.15 / plain.vertices
        np.testing.assert_allclose(values(RANKS, plain), np.linalg.matrix_power(walk, 5).sum(axis=0))
        if comm.size == 1:
            depths = values(HOPS, plain, [0])
            assert np.where(depths == FAR, -1, depths).tolist() == list(expected("bfs", plain, 0))
            reach = np.linalg.matrix_power(plain.matrix(bool).toarray() | np.eye(plain.vertices, dtype=bool), 64)
            assert values(LABELS, plain).tolist() == reach.argmax(axis=0).tolist()


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.slow
def test_plain_programs_keep_their_answers(ranks):
    on_ranks(ranks, plain_programs)


def test_the_plain_forms_are_recognised():
    assert as_relaxation(as_broadcasts(LABELS)) == Relaxation(None, 0, 0, None)
    assert as_relaxation(as_broadcasts(HOPS)) == Relaxation(0, FAR, 1, None)
    assert as_relaxation(as_broadcasts(PATHS)) == Relaxation(0, np.inf, None, "source")
    assert as_broadcasts(RANKS).dense and as_broadcasts(KNOCK).broadcasts and not as_broadcasts(KNOCK).dense


@pytest.mark.parametrize("workload", ["pagerank", "bfs", "sssp", "wcc"])
def test_the_benchmarked_plain_programs_are_right(workload):
    for seed in range(6):
        graph = random_graph(seed, directed=seed % 2 and workload != "wcc", weighted=workload == "sssp")
        answer = solver("plain-programs", workload, graph, Comm())(query_for(workload))
        assert_same_answer(workload, answer, expected(workload, graph))


def test_a_plain_flood_reads_each_arc_once_at_most():
    graph, comm = simple_graph(grid(60), View()), Comm()
    assert not Pregel(LABELS, graph, comm=comm).run().values().any()
    assert comm.counters["work"] <= graph.arcs


def test_a_plain_search_keeps_its_supersteps_and_edges_and_may_meet_a_negative_weight():
    assert run(HOPS, graph_of([(0, 1), (1, 2)], 4), start=[0], comm=Comm()).supersteps == 3
    graph = simple_graph(grid(3), View(weights="unit"))
    assert run(PATHS, graph, {"source": 0}, comm=Comm()).edges.tolist() == [1] * graph.arcs
    cheaper = type(graph)(
        np.array([0, 2, 2, 3]), np.array([1, 2, 1], np.int32), np.array([1, 5, -9.0]), True, graph.ids
    )
    assert run(PATHS, cheaper, {"source": 0}, comm=Comm()).values.tolist() == [0, -4, 5]


def program_of(tmp_path, body):
    """From a file, since the engine reads a program's source."""
    file = tmp_path / "mine.py"
    lines = [line.replace("|", "    ") for line in body.split("; ")]
    file.write_text("def compute(vertex, least, step):\n" + "".join(f"    {line}\n" for line in lines))
    names = dict(globals())
    exec(compile(file.read_text(), str(file), "exec"), names)
    return Program(names["compute"], int, int, Combiner.MIN, initial=FAR, parameters={"k": int})


SEARCH = "d = 0 if step.number == 0 else least; if d < vertex.value:; |vertex.value = d; |broadcast(vertex, d + 1); "
SEARCH += "vote_to_halt(vertex)"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if d <", "if step.number < 5 and d <"),
        ("if d <", "if d < step.k and d <"),
        ("if d <", "if d != 7 and d <"),
        ("if d <", "if vertex.id != 7 and d <"),
        ("if d <", "if np.random.random() < 2 and d <"),
        ("if d <", "if d <="),
        ("value = d", "value = step.number"),
        ("d + 1", "d - 1"),
        ("d + 1", "d + vertex.degree"),
        ("d + 1", "d + 1.0"),
        ("d + 1", "d + 1 + (step.number > 0)"),
        ("; vote_to_halt", "; |vote_to_halt"),
    ],
)
def test_what_is_nearly_a_search_is_not_taken_for_one(tmp_path, old, new):
    assert as_relaxation(as_broadcasts(program_of(tmp_path, SEARCH)))
    assert as_relaxation(as_broadcasts(program_of(tmp_path, SEARCH.replace(old, new)))) is None


LOOP = "for other in neighbours(vertex):; |send(vertex, other, 1)"


@pytest.mark.parametrize(
    "body",
    [
        f"{LOOP}; {LOOP}",
        f"{LOOP}; broadcast(vertex, 2)",
        f"{LOOP}; |break",
        f"{LOOP}; vertex.value = other",
        f"{LOOP}; vertex.value = step.sent",
        f"{LOOP}; send(vertex, 0, 1)",
        LOOP.replace("1)", "other)"),
        LOOP.replace("1)", "np.random.randint(9))"),
        LOOP.replace("(vertex):", "(vertex)[1:]:"),
        LOOP.replace("|send", "|if other > 3: send"),
        "for _ in range(2):; |" + LOOP.replace("|", "||"),
    ],
)
def test_what_is_nearly_a_broadcast_is_not_taken_for_one(tmp_path, body):
    assert as_broadcasts(program_of(tmp_path, LOOP)).broadcasts
    assert not as_broadcasts(program_of(tmp_path, body)).broadcasts


def test_a_file_that_was_edited_after_its_import_is_not_believed(tmp_path):
    program = program_of(tmp_path, LOOP.replace("1)", "other)"))
    program_of(tmp_path, LOOP)
    assert as_broadcasts(program) is program
