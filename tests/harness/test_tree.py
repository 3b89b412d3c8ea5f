import subprocess
import sys
from pathlib import Path

import pytest
from edgemark.harness.runner.launch import environment, launcher
from edgemark.harness.runner.tree import ProcessTree, run_ranks
from edgemark.parallel.mpi.segments import is_abandoned, named_segments

# Once all have started, the first rank names its files of /dev/shm, and waits for a line before it dies.
RANK = """
import os, re, sys
from mpi4py import MPI
{}
MPI.COMM_WORLD.Barrier()
if MPI.COMM_WORLD.rank == 0:
    print(*set(re.findall(r"/dev/shm/\\S+", open("/proc/self/maps").read())), flush=True)
    sys.stdin.readline()
    os._exit(1)
MPI.COMM_WORLD.Barrier()
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def started(ranks, code=""):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    job = subprocess.Popen([*launcher(ranks), "-c", RANK.format(code)], env=environment(1), **streams)
    return job, list(map(Path, job.stdout.readline().split()))


def test_the_shared_memory_of_a_program_that_dies_goes_with_its_tree_and_no_other():
    tree = ProcessTree()
    (ours, segments), (other, others) = started(2), started(1)
    kept = list(filter(Path.exists, others))
    tree.add(ours.pid)
    ours.communicate("\n")
    tree.kill()
    assert segments and not any(map(Path.exists, segments)) and all(map(Path.exists, kept))
    tree.add(other.pid)
    tree.kill()
    other.communicate()
    assert not any(map(Path.exists, others))


def test_a_program_that_dies_unseen_leaves_no_shared_memory_and_a_living_one_keeps_its_own():
    tree = ProcessTree()
    (ours, segments), (other, others) = started(2), started(2)
    kept = list(filter(Path.exists, others))
    ours.communicate("\n")
    tree.kill()
    assert segments and not any(map(Path.exists, segments)) and all(map(Path.exists, kept))
    other.communicate("\n")
    tree.kill()
    assert not any(map(Path.exists, others))


@pytest.mark.parametrize("function", ["start_mpi", "unlink_mpich_segment"])
def test_our_own_ranks_leave_none_even_with_nobody_to_watch_them(function):
    job, segments = started(2, f"from edgemark.parallel.mpi import segments; segments.{function}()")
    job.communicate("\n")
    assert segments and not any(map(Path.exists, segments))


def test_a_job_outside_a_run_that_dies_or_hangs_leaves_no_shared_memory():
    older, variables = named_segments(), environment(1)
    done = run_ranks([*launcher(2), "-c", RANK.format("")], variables, 60)
    segments = [Path(word) for word in done.stdout.split() if word.startswith("/dev/shm/")]
    assert done.returncode and segments and not any(map(Path.exists, segments))
    with pytest.raises(subprocess.TimeoutExpired):
        run_ranks([*launcher(2), "-c", RANK.format("import time; time.sleep(60)")], variables, 2)
    assert not list(filter(is_abandoned, named_segments() - older))


def test_a_killed_program_leaves_no_semaphore():
    code = "import multiprocessing as m; lock = m.get_context('spawn').Lock(); print(lock._semlock.name); input()"
    tree = ProcessTree()
    with subprocess.Popen([sys.executable, "-uc", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
        semaphore = Path(f"/dev/shm/sem.{program.stdout.readline().decode().strip()[1:]}")
        assert semaphore.exists()
        tree.add(program.pid)
        tree.kill()
    assert not semaphore.exists()
