"""Threads that stay inside one kernel for a whole run, and share the jobs that their leader posts.

Handing out a job costs a few cache misses, where a `prange` region costs 2 to 130 microseconds by
threading layer. Every member calls the same kernel, and thread 0 leads:

    while True:
        job = decide_and_post(board) if thread == 0 else next_job(board, thread)
        if job < 0:
            return
        ...  # claim(board) pieces until none is left
        finish(board, thread)
"""

import ctypes
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from numba import types

from edgemark.parallel.intrinsics import fetch_add, load
from edgemark.parallel.kernels import inlined
from edgemark.parallel.threads import allowed_cores

# Cells of the board. What one thread spins on has cache lines to itself.
LINE = 16
_POSTED, _FINISHED, _CURSOR = 0, LINE, 2 * LINE
_JOB, _ITEMS, _PIECE, _SHARED, _HELPERS = range(_CURSOR + 1, _CURSOR + 6)
_SEEN = 3 * LINE
DISMISSED = -1
_SPINS = 2000

_libc = ctypes.CDLL(None)
_sched_yield = types.ExternalFunction("sched_yield", types.int32())


class Team:
    """The board that kernels are given, and the helper threads, which sleep between runs."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.board = np.zeros(_SEEN + LINE * threads, np.int64)
        self.board[_HELPERS] = threads - 1
        self._pool = ThreadPoolExecutor(max(threads - 1, 1))
        self._cores = set(allowed_cores() or ()) if threads > 1 else set()

    @contextmanager
    def helping(self, member: Callable[[int], object]) -> Iterator[None]:
        """Run member(1), member(2), ... in the helpers, until the block ends and they are dismissed."""
        self.board[_POSTED] = self.board[_SEEN:] = 0
        elsewhere = self._cores - {_libc.sched_getcpu()} if self._cores else None

        def help_out(thread: int) -> None:
            # Linux may wake a helper on the leader's core, and leave the two taking turns there.
            if elsewhere:
                os.sched_setaffinity(0, elsewhere)
            member(thread)

        running = [self._pool.submit(help_out, thread) for thread in range(1, self.threads)]
        try:
            yield
        finally:
            self.board[_POSTED] = DISMISSED
            for helper in running:
                helper.result()


@inlined
def post(board: np.ndarray, job: int, items: int, piece: int, shared: bool) -> int:
    """Open a job of `items`, to be claimed `piece` at a time. Unless `shared`, the leader does it alone."""
    board[_JOB], board[_ITEMS], board[_PIECE], board[_CURSOR] = job, items, piece, 0
    board[_SHARED] = shared and board[_HELPERS] > 0
    if board[_SHARED]:
        board[_FINISHED] = 0
        fetch_add(board, _POSTED, 1)
    return job


@inlined
def is_shared(board: np.ndarray) -> bool:
    return bool(board[_SHARED])


@inlined
def next_job(board: np.ndarray, thread: int) -> int:
    seen = _SEEN + LINE * thread
    board[seen] = _await_change(board, _POSTED, board[seen])
    return DISMISSED if board[seen] == DISMISSED else board[_JOB]


@inlined
def claim(board: np.ndarray) -> tuple[int, int]:
    """The next range of items, which is empty when all are taken."""
    start = fetch_add(board, _CURSOR, board[_PIECE])
    return start, min(start + board[_PIECE], board[_ITEMS])


@inlined
def finish(board: np.ndarray, thread: int) -> None:
    """A helper reports that it is through. The leader waits until all have."""
    if thread:
        fetch_add(board, _FINISHED, 1)
    elif board[_SHARED]:
        finished = 0
        while finished < board[_HELPERS]:
            finished = _await_change(board, _FINISHED, finished)


@inlined
def _await_change(board: np.ndarray, cell: int, old: int) -> int:
    spins = 0
    while load(board, cell) == old:
        spins += 1
        if spins > _SPINS:  # The awaited thread may need this core.
            _sched_yield()
    return load(board, cell)
