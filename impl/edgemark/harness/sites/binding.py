"""Binding a run to physical cores: the supervisor claims them, and each rank takes its own."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psutil

from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.threads import CPUS, physical_cores, pin_threads_to, usable_cores


@contextmanager
def claimed(count: int) -> Iterator[list[int] | None]:
    """So many cores that no other run on this machine is bound to, or None if there are not.

    A container with a quota shares its cores with others that it cannot see, so it claims none.
    """
    cores, own = physical_cores(), []
    with ExitStack() as claims:
        for core in cores if count <= len(cores) == usable_cores() else ():
            with suppress(OSError):
                # Every user can lock the core's own folder, and the lock ends with this process.
                claims.callback(os.close, folder := os.open(CPUS / f"cpu{core}", os.O_RDONLY))
                fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                own.append(core)
            if len(own) == count:
                yield own
                return
    yield None


def bind(comm: Comm, host: str, count: int, cores: list[int] | None) -> bool:
    """Collective. Confine this process to `count` of `cores`, or with None of those that its launcher left it.

    Ranks that were left the same ones divide them, if there are enough, and then pin their threads one to a core.
    Return whether there were.
    """
    cores = cores or physical_cores()
    alike = [rank for rank, place in enumerate(comm.allgather((host, cores))) if place == (host, cores)]
    if are_enough := len(alike) * count <= len(cores):
        cores = cores[alike.index(comm.rank) * count :][:count]
        pin_threads_to(cores)
    # Libraries have started threads already. Later ones, and programs, inherit the binding.
    for thread in psutil.Process().threads():
        with suppress(ProcessLookupError):
            os.sched_setaffinity(thread.id, cores)
    return are_enough
