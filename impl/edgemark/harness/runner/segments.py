"""The files in /dev/shm through which ranks talk. MPI removes them only if it ends in order."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

# Those of MPICH, UCX and Open MPI, and libfabric's, which are named after a process, a user and a number.
_SEGMENT = re.compile(r" (/dev/shm/(?:(?:mpich_|ucx_shm_|sm_segment|vader_segment)\S*|\d+:\d+:\d+))$", re.MULTILINE)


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
