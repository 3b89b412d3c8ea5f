"""Users' own programs, as the manual describes them."""

import subprocess
from pathlib import Path
from types import ModuleType

import igraph
import numpy as np
import pytest
from edgemark import api
from edgemark.engines.pregel import Pregel
from edgemark.harness.runner.launch import environment, launcher
from edgemark.pregel import (
    Combiner,
    Program,
    ProgramError,
    broadcast,
    compiled,
    edges,
    neighbours,
    second_neighbours,
    send,
    vote_to_halt,
)
from forks import forked
from support import examples, graph_of

PATH = graph_of([(0, 1), (1, 2)], 3)


def script(ranks, file):
    done = subprocess.run([*launcher(ranks), file], env=environment(1), capture_output=True, text=True, timeout=300)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.slow
def test_the_manuals_program_finds_the_core_on_ranks_and_sees_an_edit():
    source, graph = examples("docs/pregel.md", "python")[0], api.load("rmat:scale=10")
    coreness = np.array(igraph.Graph(graph.vertices, np.column_stack(graph.edge_list()[:2])).coreness())
    Path("core.py").write_text(source)
    assert script(3, "core.py") == (0, f"{(coreness >= 8).sum()} vertices are in the 8-core\n")
    # The kernel that is now on disk would not fail.
    Path("core.py").write_text(source.replace("< step.k", "< step.kk"))
    status, said = script(2, "core.py")
    assert status and "core.py, line 10: unknown field 'kk'" in said and "Traceback" not in said


@pytest.mark.slow
def test_the_manuals_program_runs_in_a_suite():
    Path("mine.py").write_text(examples("docs/pregel.md", "python")[1])
    Path("s.yaml").write_text(examples("docs/pregel.md", "yaml")[0])
    assert "by my-labels (2×1): ok" in forked("edgemark", "report", "s.yaml").stderr


def misspelt(vertex, messages, step):
    vertex.valeu = 1


def sends_a_fraction(vertex, messages, step):
    send(vertex, 0, 0.5)


def sends_a_pair(vertex, messages, step):
    broadcast(vertex, (1, 2))


def adds_text(vertex, messages, step):
    vertex.value = len(messages) + "one"


def calls_python(vertex, messages, step):
    vertex.value = script(1, 2)


def changes_the_graph(vertex, messages, step):
    neighbours(vertex)[0] = 1


def reads_edges(vertex, messages, step):
    vertex.value = edges(vertex)[0]


@pytest.mark.parametrize(
    ("compute", "cause"),
    [
        (misspelt, "unknown field 'valeu'; did you mean 'value'"),
        (sends_a_fraction, "declared as int32, and float64 would lose its fraction"),
        (sends_a_pair, "must be a number"),
        (adds_text, "compiled code has no add"),
        (calls_python, "cannot use 'script'"),
        (changes_the_graph, "readonly array"),
        (reads_edges, "needs a program with a type for `edge`"),
    ],
)
@pytest.mark.slow
def test_a_typing_mistake_is_one_line_with_its_place(compute, cause):
    with pytest.raises(ProgramError) as caught:
        Pregel(Program(compute, np.int32, np.int32), PATH).run()
    message, source = str(caught.value).splitlines()
    assert message.startswith(f"{__file__}, line {compute.__code__.co_firstlineno + 1}: ")
    assert cause in message and len(message) < len(__file__) + 140 and "vertex" in source


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ({"value": str}, "must be a number or a struct"),
        ({"message": "flaot"}, "not a numpy type"),
        ({"message": [("a", int)], "combiner": Combiner.SUM}, "messages that are numbers"),
        ({"dense": True}, "needs a combiner"),
        ({"edge": [("back", int)]}, "needs `both_ways`"),
        ({"compute": lambda vertex: None}, "function of"),
        ({"aggregators": {"number": Combiner.SUM}}, "'number' is taken"),
        ({"parameters": {"k": int}}, "needs a value for k"),
    ],
)
def test_a_wrong_declaration_is_named(declared, cause):
    with pytest.raises(ProgramError, match=cause):
        Pregel(Program(**{"compute": misspelt, "value": int, "message": int} | declared), PATH).run()


def strays(vertex, messages, step):
    if step.number == 0:
        send(vertex, step.target, neighbours(vertex)[step.place] if vertex.degree else 0)
        vertex.reached = len(second_neighbours(vertex, step.arc)) if vertex.degree else 0
    vertex.value = len(messages)
    vote_to_halt(vertex)


def test_a_stray_index_raises_and_the_engine_runs_again():
    declared = {"parameters": {"target": int, "place": int, "arc": int}, "aggregators": {"reached": Combiner.SUM}}
    engine, right = (
        Pregel(Program(strays, int, int, two_hops=True, log=True, **declared), PATH),
        {"target": 1, "place": 0, "arc": 0},
    )
    for stray in {"target": 3}, {"target": -1}, {"place": 1}, {"arc": 1}, {"arc": -1}:
        with pytest.raises(IndexError):
            engine.run(**right | stray)
    result = engine.run(**right)
    assert result.values().tolist() == [0, 3, 0] and result.log[0] == [1]


@pytest.mark.parametrize("promise", [{}, {"combiner": Combiner.SUM, "dense": True}])
@pytest.mark.slow
def test_a_program_sees_what_was_rebound_since_its_last_run(promise):
    settings = ModuleType("settings")
    names = {"compiled": compiled, "vote_to_halt": vote_to_halt, "settings": settings}
    names |= {"units": 1, "tens": 1, "table": np.array([1])}
    settings.thousands = 1
    exec(
        "@compiled\ndef helper(): return 10 * tens\n"
        "def compute(vertex, messages, step):\n"
        "    vertex.value = units + helper() + 100 * table[0] + 1000 * settings.thousands\n"
        "    vote_to_halt(vertex)",
        names,
    )
    program = Program(names["compute"], int, int, **promise)
    assert Pregel(program, PATH).run().values()[0] == 1111
    seen = {program.current()}
    for holder, key in (names, "units"), (names, "tens"), (names["table"], 0), (vars(settings), "thousands"):
        holder[key] = 2
        seen.add(program.current())
    assert Pregel(program, PATH).run().values()[0] == 2222
    names["value"] = "a global that only shares its name with a field"
    assert len(seen | {program.current()}) == 5


def hears_once(vertex, least, step):
    if step.number:
        vertex.value = least
    elif vertex.id < 9:
        broadcast(vertex, 7)
    vote_to_halt(vertex)


@pytest.mark.slowest
def test_a_silent_neighbour_says_nothing_where_messages_are_combined_in_a_wider_type():
    """The clique's messages are pulled, also by the two vertices apart from it."""
    graph = graph_of([*np.ndindex(9, 9), (9, 10)], 11, directed=False)
    program = Program(hears_once, np.int32, np.int8, Combiner.MIN, initial=-1, combined=np.int32, dense=True)
    assert Pregel(program, graph).run().values().tolist() == [7] * 9 + [-1] * 2
