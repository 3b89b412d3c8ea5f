"""A rank's resident memory, and the files in /dev/shm through which ranks talk, which MPI leaves if it is killed."""

import gc
import re
import resource
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

# Those of MPICH, UCX and Open MPI, and libfabric's, which are named after a process, a user and a number.
_SEGMENT = re.compile(r" (/dev/shm/(?:(?:mpich_|ucx_shm_|sm_segment|vader_segment)\S*|\d+:\d+:\d+))$", re.MULTILINE)


def reset_peak() -> int:
    """Forget the compiler's peak where the platform can, and return the present resident size."""
    gc.collect()
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    return int(psutil.Process().memory_info().rss)


def own_and_mapped() -> tuple[int, int]:
    """This process's own resident bytes, and those that are mapped from files or shared."""
    memory = psutil.Process().memory_info()
    shared = getattr(memory, "shared", 0)
    return memory.rss - shared, shared


def peak() -> int:
    """Of this process, or of the largest that a system has started."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Linux's getrusage would include the peak of the process that started this one.
    peaks = []
    for process in psutil.Process(), *psutil.Process().children(recursive=True):
        with suppress(OSError):
            peaks += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return 1024 * max(map(int, peaks))


def mapped_segments(pid: int) -> set[str]:
    try:
        return set(_SEGMENT.findall(Path(f"/proc/{pid}/maps").read_text(errors="replace")))
    except OSError:
        return set()


def unlink(segments: Iterable[str]) -> None:
    """The memory stays for as long as any process has it mapped."""
    for segment in segments:
        with suppress(OSError):
            Path(segment).unlink()
