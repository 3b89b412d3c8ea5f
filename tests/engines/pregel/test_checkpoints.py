import os
import signal
from pathlib import Path

import numpy as np
import pytest
from edgemark.common.errors import InputError
from edgemark.engines import pregel
from edgemark.engines.pregel import MAXFLOW, Pregel, Saving, hyperanf
from edgemark.engines.pregel.checkpoint import Checkpoints
from edgemark.graph.generators.graphs import grid
from edgemark.graph.views import View, simple_graph
from edgemark.pregel import Combiner, Program, vote_to_halt
from support import on_ranks

GRAPH = simple_graph(grid(9), View(weights="random"))
# A dense program with a master, one with a horizon, one with arrays and a log, and one with edge values.
RUNS = [
    (pregel.pagerank(to_tolerance=True), {"iterations": 999, "damping": 0.85, "tolerance": 1e-9}),
    (pregel.SSSP, {"start": [0]}),
    (hyperanf(5), {"seed": 1}),
    (MAXFLOW, {"start": [10, 70], "source": 10, "sink": 70, "arcs": GRAPH.arcs}),
]
SAVING = Saving(Path("saved"), 3)


class Interrupted(Exception):
    pass


def interrupt(comm, after):
    save = Checkpoints.save

    def save_and_stop(self, number, *state):
        save(self, number, *state)
        if number == after:
            raise Interrupted

    Checkpoints.save = save_and_stop
    for program, arguments in RUNS:
        with pytest.raises(Interrupted):
            Pregel(program, GRAPH, comm=comm, saving=SAVING).run(**arguments)
    Checkpoints.save = save


def outcome(comm, program, result):
    values = np.concatenate(comm.allgather(result.values()))
    if program is MAXFLOW:  # Ranks change the order of messages, and so which of the maximum flows is found.
        return [
            values["excess"][70],
            values["excess"].sum() - values["excess"][10],
            sum(comm.allgather(result.edges()["weight"].sum())),
        ]
    return np.append(values["estimate"], result.log) if program.log else values


def resume(comm, after, runs=None):
    for program, arguments in RUNS[:runs]:
        engine = Pregel(program, GRAPH, comm=comm, saving=SAVING)
        resumed, whole = engine.run(**arguments), engine.run(**arguments)
        assert (resumed.resumed, whole.resumed) == (after, 0)
        np.testing.assert_allclose(outcome(comm, program, resumed), outcome(comm, program, whole), rtol=1e-12)
        plain = Pregel(program, GRAPH, comm=comm).run(**arguments)
        np.testing.assert_allclose(outcome(comm, program, resumed), outcome(comm, program, plain), rtol=1e-12)
    assert not list(SAVING.folder.iterdir())


@pytest.mark.parametrize(("before", "later", "superstep"), [(1, 1, 9), (2, 3, 6), (4, 1, 12), (1, 4, 3)])
@pytest.mark.slow
def test_a_run_resumes_on_any_ranks_with_the_same_answer(before, later, superstep):
    on_ranks(before, interrupt, superstep)
    on_ranks(later, resume, superstep)


def die_while_saving(comm):
    """The last rank is killed when the others have written their files of superstep 9."""
    save = Checkpoints.save

    def save_or_die(self, number, *state):
        if number == 9 and comm.rank == comm.size - 1:
            while not list(self.folder.glob("superstep-9-*")):
                pass
            os.kill(os.getpid(), signal.SIGKILL)
        save(self, number, *state)

    Checkpoints.save = save_or_die
    Pregel(RUNS[0][0], GRAPH, comm=comm, saving=SAVING).run(**RUNS[0][1])


def test_a_killed_rank_loses_only_the_checkpoint_in_progress():
    with pytest.raises(AssertionError, match=r"(?i)killed"):
        on_ranks(2, die_while_saving)
    on_ranks(2, resume, 6, 1)


def counting(by, comment=""):
    names = {"vote_to_halt": vote_to_halt}
    exec(
        f"def count(vertex, messages, step):{comment}\n    vertex.value += {by}\n"
        "    if step.number == 9: vote_to_halt(vertex)",
        names,
    )
    return Pregel(Program(names["count"], int, int, Combiner.SUM, dense=True), GRAPH, saving=SAVING)


@pytest.mark.slow
def test_only_the_same_code_resumes_a_checkpoint(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoints, "clear", lambda _: None)
        counting(1).run()
    edited = counting(2).run()
    assert (edited.resumed, edited.values()[0]) == (0, 20)
    same = counting(1, "  # Only a comment.\n").run()
    assert (same.resumed, same.values()[0]) == (9, 10)


def test_a_checkpoint_whose_folder_names_no_code_still_resumes(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Checkpoints, "clear", lambda _: None)
        counting(1).run()
    (folder,) = SAVING.folder.iterdir()
    folder.rename(folder.with_name(folder.name.rpartition("-")[0]))
    result = counting(1).run()
    assert (result.resumed, result.values()[0]) == (9, 10) and not list(SAVING.folder.iterdir())


def test_another_problem_starts_afresh_and_a_damaged_checkpoint_is_named():
    on_ranks(1, interrupt, 3)
    engine = Pregel(hyperanf(5), GRAPH, saving=SAVING)
    assert engine.run(seed=2).resumed == 0
    (file,) = SAVING.folder.glob("merge-counters-*/*.npz")
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"damaged .* remove it"):
        engine.run(seed=1)
