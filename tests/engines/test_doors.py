import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from edgemark import dynamic, force, knn, matching, outofcore, pregel
from edgemark.common.digests import imported_files
from edgemark.common.doors import exports
from edgemark.common.errors import InputError
from edgemark.common.files import PACKAGE
from edgemark.engines.pregel import BFS
from edgemark.parallel.mpi.comm import Comm
from support import graph_of, on_ranks

ENGINES = PACKAGE / "engines"
NAMES = sorted(door.parent.name for door in ENGINES.glob("*/__init__.py"))
RING = graph_of([(step, (step + 1) % 12) for step in range(12)], 12, False, list(range(1, 13)))
ENTRIES = [
    (dynamic.DynamicGraph, ()),
    (force.ForceEmbedding, (RING,)),
    (force.Product, (RING, np.ones((12, 2)))),
    (knn.NeighbourSearch, (np.ones((12, 2)),)),
    (matching.Matcher, (RING,)),
    (matching.Partitioner, (RING,)),
    (outofcore.train, (np.array([[0, 0, 1]]), 2, 1, outofcore.Training())),
    (pregel.run, (BFS, RING)),
]


@pytest.mark.parametrize(("entry", "arguments"), ENTRIES)
def test_every_engine_takes_its_place_by_the_same_keywords(entry, arguments):
    kinds = {inspect.signature(entry).parameters[name].kind for name in ("comm", "threads", "device")}
    assert kinds == {inspect.Parameter.KEYWORD_ONLY}
    with pytest.raises(InputError, match="device must be one of cpu, cuda"):
        entry(*arguments, comm=Comm(), device="gpu")
    with pytest.raises(InputError, match="threads must be at least 1"):
        entry(*arguments, comm=Comm(), threads=0)


def solve_with_mpi4py(comm):
    for matcher in "ld", "ld2d":
        mates = np.concatenate(comm.allgather(matching.match(RING, matcher, comm=comm.mpi)))
        # The heaviest edge joins 11 and 0, and every second one follows.
        assert mates.tolist() == [11, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 0]
    with pytest.raises(InputError, match="suitor runs on one rank, not 3"):
        matching.match(RING, comm=comm.mpi)
    with pytest.raises(InputError, match="greedy does not run on a GPU"):
        matching.match(RING, "greedy", device="cuda")
    # Two groups of ranks search from different sources.
    group, source = comm.mpi.Split(comm.rank % 2), 5 * (comm.rank % 2)
    outcome = pregel.run(BFS, RING, start=[source], comm=group, threads=1)
    hops = [min((vertex - source) % 12, (source - vertex) % 12) for vertex in range(12)]
    assert outcome.values.tolist() == (hops if group.rank == 0 else [])


def test_a_user_runs_engines_on_ranks_of_their_own():
    on_ranks(3, solve_with_mpi4py)


@pytest.mark.parametrize("name", NAMES)
def test_the_keys_of_records_cover_all_of_an_engine_and_a_kernel_s_cover_no_gpu_code(name):
    door = f"edgemark.engines.{name}"
    assert all(hasattr(import_module(door), export) for export in exports(door))
    files = {file for file in (ENGINES / name).rglob("*.py") if file.name != "__init__.py"}
    assert files <= imported_files(*(PACKAGE / "systems").rglob("*.py"))
    for file in files:
        if "cuda" not in file.parts and ("@kernel" in file.read_text() or " kernel(" in file.read_text()):
            assert not [other for other in imported_files(file) if other.parent.name == "cuda"], file


@pytest.mark.parametrize(
    ("statement", "whole"),
    [
        ("from edgemark.engines.force import Walkers", False),
        ("from edgemark.engines import force", True),
        ("import edgemark.engines.force", True),
    ],
)
def test_a_key_follows_only_the_names_that_are_taken_from_a_door(statement, whole):
    Path("plugin.py").write_text(statement)
    reached = imported_files(Path("plugin.py").resolve())
    assert ENGINES / "force" / "walks.py" in reached
    assert (ENGINES / "force" / "cuda" / "engine.py" in reached) == whole


def test_a_door_imports_only_what_is_asked_for():
    program = "import sys; from edgemark.engines.force import OPTIONS;"
    program += "print([name for name in sys.modules if name.startswith(('edgemark.engines.force.', 'numba'))])"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['edgemark.engines.force.options']\n"
