"""How many cores this process may use, and running independent pieces of work on them."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import psutil

T = TypeVar("T")
R = TypeVar("R")

CPUS = Path("/sys/devices/system/cpu")


def allowed_cores() -> list[int] | None:
    """The hardware threads that this process is bound to, or None on a platform without binding."""
    return sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None


def physical_cores() -> list[int]:
    """The first allowed hardware thread of each core, socket by socket. Empty on a platform without binding."""
    first: dict[tuple[int, str], int] = {}
    for cpu in allowed_cores() or ():
        first.setdefault(_socket_and_siblings(CPUS / f"cpu{cpu}/topology"), cpu)
    return [first[core] for core in sorted(first, key=lambda core: core[0])]


@cache
def _socket_and_siblings(topology: Path) -> tuple[int, str]:
    if not topology.is_dir():  # A sandbox may hide it.
        return 0, str(topology)
    return int((topology / "physical_package_id").read_text()), (topology / "thread_siblings_list").read_text()


def usable_cores() -> int:
    """The number of physical cores left by the binding and by a container's quota."""
    cores = len(physical_cores()) or psutil.cpu_count(logical=False) or 1
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.exists() else ("max", "")
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))


def in_threads(work: Callable[[T], R], pieces: Iterable[T], threads: int | None = None) -> Iterator[R]:
    """Like `map`, for work that releases the GIL. It reads only a few pieces ahead."""
    # A second thread would only cost its start, and a heap of its own for scratch memory.
    if threads == 1 or (isinstance(pieces, Sized) and len(pieces) == 1):
        yield from map(work, pieces)
        return
    threads = threads or int(os.environ.get("NUMBA_NUM_THREADS", 0)) or usable_cores()
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[R]] = deque()
        for piece in pieces:
            running.append(pool.submit(work, piece))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def spans(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
