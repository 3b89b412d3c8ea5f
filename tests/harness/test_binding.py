import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from edgemark.harness.sites import binding
from edgemark.harness.sites.binding import bind, claimed
from edgemark.parallel import threads
from support import write


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    """Two sockets that take turns in the numbering, with two cores each. Threads n and n + 4 share a core."""
    for cpu in range(8):
        write(f"cpus/cpu{cpu}/topology/physical_package_id", str(cpu % 2))
        write(f"cpus/cpu{cpu}/topology/thread_siblings_list", f"{cpu % 4},{cpu % 4 + 4}")
    machine = SimpleNamespace(allowed=set(range(8)), bound=None)
    for module in threads, binding:
        monkeypatch.setattr(module, "CPUS", Path("cpus").resolve())
    monkeypatch.setattr(binding, "usable_cores", lambda: len(threads.physical_cores()))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: machine.allowed)
    monkeypatch.setattr(os, "sched_setaffinity", lambda _, cores: setattr(machine, "bound", cores))
    monkeypatch.setattr(threads, "_own_cores", [])
    return machine


def test_hardware_threads_of_one_core_count_once(machine):
    assert threads.physical_cores() == [0, 2, 1, 3] and threads.usable_cores() <= 4
    machine.allowed = {1, 5, 6}
    assert threads.physical_cores() == [6, 1] and threads.usable_cores() <= 2


def test_runs_that_share_a_machine_claim_different_cores_or_none():
    with claimed(2) as first, claimed(3) as too_many, claimed(1) as second:
        assert (first, too_many, second) == ([0, 2], None, [1])
    with claimed(4) as all_of_them, claimed(5) as more:
        assert (all_of_them, more) == ([0, 2, 1, 3], None)


@pytest.mark.parametrize(
    ("hosts", "count", "given", "bound"),
    [
        ("aa", 2, None, [1, 3]),
        ("ba", 2, None, [0, 2]),
        ("aa", 1, [1, 3], [3]),
        ("aaa", 2, None, [0, 2, 1, 3]),
    ],
)
def test_the_ranks_of_a_host_divide_its_cores(machine, hosts, count, given, bound):
    bind(SimpleNamespace(rank=1, allgather=lambda own: [(host, own[1]) for host in hosts]), "a", count, given)
    assert machine.bound == bound
    assert threads._own_cores == (bound if len(bound) == count else [])
