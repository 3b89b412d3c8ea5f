"""The threads that run an engine's kernels. Each claims pieces of a job from the array `jobs`, until none is left.

`ThreadPool.loop` runs one job from Python. A kernel with many small jobs keeps its threads for the whole run: handing
out a job then costs a few cache misses, where a `prange` region costs 2 to 130 microseconds by threading layer. Every
thread calls that kernel, and thread 0 leads:

    while True:
        job = decide_and_post(jobs) if thread == 0 else next_job(jobs, thread)
        if job < 0:
            return
        ...  # claim(jobs, thread) pieces until none is left
        finish(jobs, thread)

The leader waits only for the workers that have entered a job. One that has lost its core to another process misses
jobs, and holds nobody up. So no work may be tied to a thread.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numba import types

from edgemark.parallel.jit.intrinsics import fetch_add, load
from edgemark.parallel.jit.kernels import inlined
from edgemark.parallel.threads import on_workers

T = TypeVar("T")

# Cells of `jobs`. What one thread spins on has cache lines to itself.
LINE = 16
_GATE = 0
_JOB, _PIECE, _SHARED, _THREADS = range(LINE, LINE + 4)
# Then a line for each thread: the next item of its part, where that part ends, whether it has several pieces,
# and the last job that the thread has seen.
_PARTS = 2 * LINE
_NEXT, _END, _DIVIDED, _SEEN = range(4)
# In its second half, which no other thread reads: the nanoseconds that the thread has spun, and room for a timespec.
_SPUN, _CLOCK = 8, 9
# From its lowest bits up, the gate counts the workers in the job, says whether others may enter, and counts the jobs.
# Far below zero, where no later sum can lift it, it dismisses them.
_OPEN, _ONE_JOB, _SHUT = 2**16, 2**17, -(2**62)
DISMISSED = -1
_SPINS = 2000

_sched_yield = types.ExternalFunction("sched_yield", types.int32())
_clock_gettime = types.ExternalFunction("clock_gettime", types.int32(types.int32, types.uintp))
_MONOTONIC = time.CLOCK_MONOTONIC


class ThreadPool:
    """The caller is thread 0. The others are workers, which sleep between uses."""

    # What the threads of all pools have spent waiting for each other, which is processor time and no work.
    seconds_spun = 0.0

    def __init__(self, threads: int, least_work: int = 0) -> None:
        """`least_work` is the least that pays for waking them, in the unit that `threads_for` is given."""
        self.threads, self.least_work = threads, least_work
        self.jobs = _new_jobs(threads)

    def threads_for(self, work: int) -> int:
        return self.threads if work >= self.least_work else 1

    def each(self, work: Callable[[int], T], threads: int) -> list[T]:
        """work(0), work(1) and so on below `threads`, at once."""
        if threads == 1:
            return [work(0)]
        with self.running(work, threads) as workers:
            own = work(0)
        return [own, *(worker.result() for worker in workers)]

    def loop(self, work: Callable[[np.ndarray, int], T], items: int, piece: int, threads: int | None = None) -> list[T]:
        """A parallel for: each thread calls work(jobs, thread), a kernel that claims `items`, `piece` at a time.

        Unless `threads` says otherwise, a few pieces are left to the caller alone.
        """
        threads = threads or (self.threads if items >= 4 * piece else 1)
        _divide(self.jobs, items, piece, self.threads if threads > 1 else 1)
        return self.each(lambda thread: work(self.jobs, thread), threads)

    def lead(self, work: Callable[[np.ndarray, int], object]) -> None:
        """Every thread calls work(jobs, thread), a kernel in which thread 0 leads.

        It returns with the leader, since hearing from the workers takes two wakings. So each call has its own `jobs`.
        """
        jobs = _new_jobs(self.threads)

        def dismiss() -> bool:
            """Return whether the last job was closed and left, and no worker has failed."""
            gate, jobs[_GATE] = jobs[_GATE], _SHUT
            return bool(gate >= 0 and gate % _ONE_JOB == 0)

        with on_workers(partial(_shutting, jobs, partial(work, jobs)), self.threads, True, dismiss):
            work(jobs, 0)
        _count_spinning(jobs)

    @contextmanager
    def running(self, work: Callable[[int], object], threads: int | None = None) -> Iterator[list[Future[Any]]]:
        """Run work(1), work(2), ... in the workers below `threads`, until the block ends and they are dismissed."""
        self.jobs[_GATE] = self.jobs[_PARTS + _SEEN :: LINE] = self.jobs[_PARTS + _SPUN :: LINE] = 0
        threads = min(threads or self.threads, self.threads)
        with on_workers(partial(_shutting, self.jobs, work), threads, caller_works=True) as workers:
            try:
                yield workers
            finally:
                self.jobs[_GATE] = _SHUT
        _count_spinning(self.jobs)


def _new_jobs(threads: int) -> np.ndarray:
    jobs = np.zeros(_PARTS + LINE * threads, np.int64)
    jobs[_THREADS] = threads
    return jobs


def _shutting(jobs: np.ndarray, work: Callable[[int], T], thread: int) -> T:
    """The leader must not wait for a worker that has failed. The fault is raised once the leader has returned."""
    try:
        return work(thread)
    except BaseException:
        jobs[_GATE] = _SHUT
        raise


def _count_spinning(jobs: np.ndarray) -> None:
    ThreadPool.seconds_spun += sum(jobs[_PARTS + _SPUN :: LINE].tolist()) / 1e9


@inlined
def post(jobs: np.ndarray, job: int, items: int, piece: int, shared: bool) -> int:
    """Open a job of `items`, to be claimed `piece` at a time. Unless `shared`, the leader does it alone."""
    jobs[_JOB] = job
    _divide(jobs, items, piece, jobs[_THREADS] if shared else 1)
    if jobs[_SHARED]:
        fetch_add(jobs, _GATE, _ONE_JOB + _OPEN)
    return job


@inlined
def _divide(jobs: np.ndarray, items: int, piece: int, threads: int) -> None:
    jobs[_PIECE], jobs[_SHARED] = piece, threads > 1
    for thread in range(threads):
        part = _PARTS + LINE * thread
        jobs[part + _NEXT], jobs[part + _END] = items * thread // threads, items * (thread + 1) // threads
        jobs[part + _DIVIDED] = piece * threads < items


@inlined
def is_shared(jobs: np.ndarray) -> bool:
    return bool(jobs[_SHARED])


@inlined
def next_job(jobs: np.ndarray, thread: int) -> int:
    """Enter the next job that is still open."""
    seen, gate = _PARTS + LINE * thread + _SEEN, load(jobs, _GATE)
    while gate >= 0:
        if gate & _OPEN and gate // _ONE_JOB != jobs[seen]:
            gate = fetch_add(jobs, _GATE, 1)
            if gate > 0 and gate & _OPEN:
                jobs[seen] = gate // _ONE_JOB
                return int(jobs[_JOB])
            gate = fetch_add(jobs, _GATE, -1) - 1
        else:
            gate = _await_change(jobs, gate, thread)
    return DISMISSED


@inlined
def claim(jobs: np.ndarray, thread: int) -> tuple[int, int]:
    """The next range of items, which is empty when all are taken.

    A thread starts on the same part of every job, which is likely in its cache, and then helps the others.
    """
    threads, piece = jobs[_THREADS] if jobs[_SHARED] else 1, jobs[_PIECE]
    own = _PARTS + LINE * thread
    # Looking at another part costs cache misses. In a job of one piece a thread, only the leader looks for those left.
    for turn in range(thread, thread + (threads if jobs[own + _DIVIDED] or thread == 0 else 1)):
        part = _PARTS + LINE * (turn if turn < threads else turn - threads)
        if load(jobs, part + _NEXT) < jobs[part + _END]:
            start = fetch_add(jobs, part + _NEXT, piece)
            if start < jobs[part + _END]:
                return start, min(start + piece, jobs[part + _END])
    return 0, 0


@inlined
def finish(jobs: np.ndarray, thread: int) -> None:
    """A worker leaves the job. The leader closes it, and waits until all have left."""
    if thread:
        fetch_add(jobs, _GATE, -1)
    elif jobs[_SHARED]:
        gate = fetch_add(jobs, _GATE, -_OPEN) - _OPEN
        while gate > 0 and gate % _OPEN:
            gate = _await_change(jobs, gate, thread)


@inlined
def _await_change(jobs: np.ndarray, old: int, thread: int) -> int:
    own, spins, before = _PARTS + LINE * thread, 0, 0
    while load(jobs, _GATE) == old:
        spins += 1
        if spins > _SPINS:  # The awaited thread, or another process, may need this core.
            before = before or _nanoseconds(jobs, own + _CLOCK)
            _sched_yield()
            now = _nanoseconds(jobs, own + _CLOCK)
            jobs[own + _SPUN], before = jobs[own + _SPUN] + now - before, now
    return load(jobs, _GATE)


@inlined
def _nanoseconds(jobs: np.ndarray, timespec: int) -> int:
    _clock_gettime(_MONOTONIC, jobs.ctypes.data + np.uintp(8 * timespec))
    return load(jobs, timespec) * 10**9 + load(jobs, timespec + 1)
