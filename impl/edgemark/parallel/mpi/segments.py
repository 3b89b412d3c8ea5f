"""The files in /dev/shm through which ranks talk. MPI removes them as it finalizes, and not on a kill or an abort."""

import fcntl
import os
import re
import signal
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from edgemark.parallel.mpi.comm import Comm

# Those of MPICH, UCX and Open MPI; libfabric's, which are named after a process, a user and a number; and the
# semaphores of Python's multiprocessing, whose own cleaner dies with a run.
_SEGMENT = re.compile(r"(mpich_|ucx_shm_|sm_segment|vader_segment|sem\.mp-).*|\d+:\d+:\d+")
# In /proc/PID/maps: a device's two numbers, and an inode.
_MAPPING = re.compile(r" (\w+):(\w+) (\d+) +/dev/shm/")


def host() -> str:
    return os.environ.get("SLURMD_NODENAME") or os.uname().nodename


def start_mpi() -> Comm:
    """Collective. A segment that all ranks of its host have mapped needs no name, and then no kill can leave it."""
    comm = Comm.world()
    mapped = comm.allgather((host(), mapped_segments(os.getpid())))
    unlink(set.intersection(*(segments for where, segments in mapped if where == host())))
    return comm


def unlink_mpich_segment() -> None:
    """In a user's own job, where Open MPI would complain of a loss. MPICH starts only once all have mapped its own."""
    unlink(file for file in mapped_segments(os.getpid()) if file.name.startswith("mpich_shm_"))


def abort(comm: Comm, status: int) -> NoReturn:
    """End this rank at once, and with it all others."""
    unlink(mapped_segments(os.getpid()))
    if comm.size > 1:
        comm.mpi.Abort(status)
    os._exit(status)


def named_segments() -> set[Path]:
    """Of anybody's processes."""
    return {file for file in Path("/dev/shm").glob("*") if _SEGMENT.fullmatch(file.name)}


def mapped_segments(pid: int) -> set[Path]:
    """Those that still have their names. A semaphore is mapped before it gets its own, so they are known by inode."""
    mapped, found = set(), set()
    with suppress(OSError):
        listed = _MAPPING.findall(Path(f"/proc/{pid}/maps").read_text(errors="replace"))
        mapped = {(os.makedev(int(major, 16), int(minor, 16)), int(inode)) for major, minor, inode in listed}
    for segment in named_segments() if mapped else ():
        with suppress(OSError):
            if ((facts := segment.stat()).st_dev, facts.st_ino) in mapped:
                found.add(segment)
    return found


def is_abandoned(segment: Path) -> bool:
    """Linux leases a file for writing only if no other process, in any container, has it open or mapped."""
    with suppress(OSError), os.fdopen(os.open(segment, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)) as file:
        # A holder is told when another process opens the file, and the usual signal for that would end this one.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        return True
    return False


def unlink(segments: Iterable[Path]) -> None:
    """The memory stays for as long as any process has it mapped."""
    for segment in segments:
        with suppress(OSError):
            segment.unlink()
