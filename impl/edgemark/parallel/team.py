"""Threads that stay inside one kernel for a whole run, and share the jobs that their leader posts.

Handing out a job costs a few cache misses, where a `prange` region costs 2 to 130 microseconds by
threading layer. Every member calls the same kernel, and thread 0 leads:

    while True:
        job = decide_and_post(board) if thread == 0 else next_job(board, thread)
        if job < 0:
            return
        ...  # claim(board, thread) pieces until none is left
        finish(board, thread)

The leader waits only for the helpers that have entered a job. One that has lost its core to another process misses
jobs, and holds nobody up. So no work may be tied to a thread.
"""

import ctypes
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from numba import types

from edgemark.parallel.jit.intrinsics import fetch_add, load
from edgemark.parallel.jit.kernels import inlined
from edgemark.parallel.threads import allowed_cores

# Cells of the board. What one thread spins on has cache lines to itself.
LINE = 16
_GATE = 0
_JOB, _PIECE, _SHARED, _THREADS = range(LINE, LINE + 4)
# Then a line for each thread: the next item of its part, where that part ends, whether it has several pieces,
# and the last job that the thread has seen.
_PARTS = 2 * LINE
_NEXT, _END, _DIVIDED, _SEEN = range(4)
# From its lowest bits up, the gate counts the helpers in the job, says whether others may enter, and counts the jobs.
# Far below zero, where no later sum can lift it, it dismisses them.
_OPEN, _ONE_JOB, _SHUT = 2**16, 2**17, -(2**62)
DISMISSED = -1
_SPINS = 2000

_libc = ctypes.CDLL(None)
_sched_yield = types.ExternalFunction("sched_yield", types.int32())


class Team:
    """The board that kernels are given, and the helper threads, which sleep between runs."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.board = np.zeros(_PARTS + LINE * threads, np.int64)
        self.board[_THREADS] = threads
        self._pool = ThreadPoolExecutor(max(threads - 1, 1))
        self._cores = set(allowed_cores() or ()) if threads > 1 else set()

    @contextmanager
    def helping(self, member: Callable[[int], object]) -> Iterator[None]:
        """Run member(1), member(2), ... in the helpers, until the block ends and they are dismissed."""
        self.board[_GATE] = self.board[_PARTS:] = 0
        elsewhere = self._cores - {_libc.sched_getcpu()} if self._cores else None

        def help_out(thread: int) -> None:
            # Linux may wake a helper on the leader's core, and leave the two taking turns there.
            if elsewhere:
                os.sched_setaffinity(0, elsewhere)
            try:
                member(thread)
            except BaseException:
                # The leader must not wait for this helper. The fault is raised when the block ends.
                self.board[_GATE] = _SHUT
                raise

        running = [self._pool.submit(help_out, thread) for thread in range(1, self.threads)]
        try:
            yield
        finally:
            self.board[_GATE] = _SHUT
            for helper in running:
                helper.result()


@inlined
def post(board: np.ndarray, job: int, items: int, piece: int, shared: bool) -> int:
    """Open a job of `items`, to be claimed `piece` at a time. Unless `shared`, the leader does it alone."""
    threads = board[_THREADS] if shared else 1
    board[_JOB], board[_PIECE], board[_SHARED] = job, piece, threads > 1
    for thread in range(threads):
        part = _PARTS + LINE * thread
        board[part + _NEXT], board[part + _END] = items * thread // threads, items * (thread + 1) // threads
        board[part + _DIVIDED] = piece * threads < items
    if threads > 1:
        fetch_add(board, _GATE, _ONE_JOB + _OPEN)
    return job


@inlined
def is_shared(board: np.ndarray) -> bool:
    return bool(board[_SHARED])


@inlined
def next_job(board: np.ndarray, thread: int) -> int:
    """Enter the next job that is still open."""
    seen, gate = _PARTS + LINE * thread + _SEEN, load(board, _GATE)
    while gate >= 0:
        if gate & _OPEN and gate // _ONE_JOB != board[seen]:
            gate = fetch_add(board, _GATE, 1)
            if gate > 0 and gate & _OPEN:
                board[seen] = gate // _ONE_JOB
                return int(board[_JOB])
            gate = fetch_add(board, _GATE, -1) - 1
        else:
            gate = _await_change(board, gate)
    return DISMISSED


@inlined
def claim(board: np.ndarray, thread: int) -> tuple[int, int]:
    """The next range of items, which is empty when all are taken.

    A thread starts on the same part of every job, which is likely in its cache, and then helps the others.
    """
    threads, piece = board[_THREADS] if board[_SHARED] else 1, board[_PIECE]
    own = _PARTS + LINE * thread
    # Looking at another part costs cache misses. In a job of one piece a thread, only the leader looks for those left.
    for turn in range(thread, thread + (threads if board[own + _DIVIDED] or thread == 0 else 1)):
        part = _PARTS + LINE * (turn if turn < threads else turn - threads)
        if load(board, part + _NEXT) < board[part + _END]:
            start = fetch_add(board, part + _NEXT, piece)
            if start < board[part + _END]:
                return start, min(start + piece, board[part + _END])
    return 0, 0


@inlined
def finish(board: np.ndarray, thread: int) -> None:
    """A helper leaves the job. The leader closes it, and waits until all have left."""
    if thread:
        fetch_add(board, _GATE, -1)
    elif board[_SHARED]:
        gate = fetch_add(board, _GATE, -_OPEN) - _OPEN
        while gate > 0 and gate % _OPEN:
            gate = _await_change(board, gate)


@inlined
def _await_change(board: np.ndarray, old: int) -> int:
    spins = 0
    while load(board, _GATE) == old:
        spins += 1
        if spins > _SPINS:  # The awaited thread, or another process, may need this core.
            _sched_yield()
    return load(board, _GATE)
