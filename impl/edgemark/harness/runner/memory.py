"""A rank's resident memory."""

import gc
import re
import resource
import sys
from contextlib import suppress
from pathlib import Path

import psutil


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
