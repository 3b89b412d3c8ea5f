"""The files in /dev/shm through which ranks talk. MPI removes them as it finalizes, and not on a kill or an abort."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from edgemark.parallel.mpi.comm import Comm

# Those of MPICH, UCX and Open MPI, and libfabric's, which are named after a process, a user and a number.
_SEGMENT = r"/dev/shm/(?:(?:mpich_|ucx_shm_|sm_segment|vader_segment)\S*|\d+:\d+:\d+)"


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
    unlink(name for name in mapped_segments(os.getpid()) if name.startswith("/dev/shm/mpich_shm_"))


def abort(comm: Comm, status: int) -> NoReturn:
    """End this rank at once, and with it all others."""
    unlink(mapped_segments(os.getpid()))
    if comm.size > 1:
        comm.mpi.Abort(status)
    os._exit(status)


def named_segments() -> set[str]:
    """Of anybody's processes."""
    return {name for name in map(str, Path("/dev/shm").glob("*")) if re.fullmatch(_SEGMENT, name)}


def mapped_segments(pid: int) -> set[str]:
    """Those that still have their names."""
    try:
        return set(re.findall(rf" ({_SEGMENT})$", Path(f"/proc/{pid}/maps").read_text(errors="replace"), re.MULTILINE))
    except OSError:
        return set()


def unlink(segments: Iterable[str]) -> None:
    """The memory stays for as long as any process has it mapped."""
    for segment in segments:
        with suppress(OSError):
            Path(segment).unlink()
