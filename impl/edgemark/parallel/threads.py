"""The cores that this process may use, and the worker threads that run on them.

All parallel work goes through `on_workers`: Python's pieces by `in_threads`, and a kernel's by `pool.ThreadPool`.
"""

import ctypes
import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

import psutil

T = TypeVar("T")
R = TypeVar("R")

CPUS = Path("/sys/devices/system/cpu")

_libc = ctypes.CDLL(None)
# Cores that nothing else runs on. It is empty unless the harness has bound this process.
_own_cores: list[int] = []


def allowed_cores() -> list[int] | None:
    """The hardware threads that this process is bound to, or None on a platform without binding."""
    return sorted(_own_cores or os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None


def pin_threads_to(cores: list[int]) -> None:
    """From now on, threads that work together get one of these each, if there are enough."""
    _own_cores[:] = cores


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


class _Worker(Thread):
    """It sleeps between tasks, for as long as the process lives."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.tasks: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        self.cores: list[int] = []
        self.start()

    def run(self) -> None:
        while True:
            _settle(*self.tasks.get())


_idle: list[_Worker] = []
os.register_at_fork(after_in_child=_idle.clear)


def _settle(future: Future[R], task: Callable[[], R]) -> None:
    try:
        future.set_result(task())
    except BaseException as error:
        future.set_exception(error)


def _idle_worker() -> _Worker:
    try:
        return _idle.pop()
    except IndexError:
        return _Worker()


def _places(threads: int, caller_works: bool) -> list[list[int] | None]:
    """The cores that each thread may run on. None leaves it where it is."""
    if (cores := allowed_cores()) is None:
        return [None] * threads
    here = _libc.sched_getcpu()
    if threads <= len(_own_cores):
        return [[core] for core in sorted(_own_cores, key=lambda core: core != here)[:threads]]
    if not caller_works:
        return [cores] * threads
    # Linux may wake a worker on the caller's core, and leave the two taking turns there.
    return [None, *[[core for core in cores if core != here] or cores] * (threads - 1)]


@contextmanager
def on_workers(
    work: Callable[[int], R], threads: int, caller_works: bool, is_through: Callable[[], bool] = bool
) -> Iterator[list[Future[R]]]:
    """Run work(thread) for each thread at once, but for thread 0 if that is the caller.

    The block's end waits for all, unless `is_through()` says that they have nothing left to do but return.
    A caller is pinned only within the block, since the threads and programs that it starts would inherit its one core.
    """
    if caller_works and threads == 1:
        yield []
        return
    places, numbers = _places(threads, caller_works), range(int(caller_works), threads)
    workers = [_idle_worker() for _ in numbers]
    futures: list[Future[R]] = [Future() for _ in numbers]
    for number, worker, future in zip(numbers, workers, futures, strict=True):
        if (cores := places[number]) and cores != worker.cores:
            os.sched_setaffinity(worker.native_id or 0, cores)
            worker.cores = cores
        worker.tasks.put((future, partial(work, number)))
    before = None
    if caller_works and places[0]:
        before = os.sched_getaffinity(0)
        os.sched_setaffinity(0, places[0])
    try:
        yield futures
    finally:
        if before:
            os.sched_setaffinity(0, before)
        # A generator that was left unfinished may end with the interpreter, when no worker runs any more.
        faults = [] if is_through() or sys.is_finalizing() else [future.exception() for future in futures]
        _idle.extend(reversed(workers))
        if fault := next(filter(None, faults), None):
            raise fault


def in_threads(work: Callable[[T], R], pieces: Iterable[T], threads: int | None = None) -> Iterator[R]:
    """Like `map`, for work that releases the GIL. It reads only a few pieces ahead."""
    # A second thread would only cost its waking, and a heap of its own for scratch memory.
    if threads == 1 or (isinstance(pieces, Sized) and len(pieces) <= 1):
        yield from map(work, pieces)
        return
    threads = threads or int(os.environ.get("NUMBA_NUM_THREADS", 0)) or usable_cores()
    threads = min(threads, len(pieces)) if isinstance(pieces, Sized) else threads
    waiting: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
    running: deque[Future[R]] = deque()

    def serve(_: int) -> None:
        for task in iter(waiting.get, None):
            task()
            del task  # Its result may be large, and must not outlive the caller's use of it.

    with on_workers(serve, threads, caller_works=False):
        try:
            for piece in pieces:
                running.append(Future())
                waiting.put(partial(_settle, running[-1], partial(work, piece)))
                if len(running) > 2 * threads:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for _ in range(threads):
                waiting.put(None)


def spans(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
