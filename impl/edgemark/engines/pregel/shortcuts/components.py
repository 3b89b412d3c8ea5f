"""The least vertex of each component of a symmetric graph, by union-find on a sample of the arcs first.

The sample joins most of a giant component, whose other arcs then need no reading (Afforest: Sutton, Ben-Nun and Barak,
IPDPS 2018). A parent is never above its child, so a tree's root is its least vertex.
"""

from typing import Any

import numpy as np

from edgemark.engines.pregel.rows import Rows
from edgemark.parallel.jit.intrinsics import compare_and_swap, fetch_add, prefetch, select
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import ThreadPool, claim, finish, next_job, post

_FIRST_ARC, _LAST_ARC, _OTHER_ARCS, _LOWER_ARCS, _FLATTEN, _FINISHED = *range(5), -2
_SAMPLING = _FIRST_ARC, _FLATTEN, _LAST_ARC, _FLATTEN, _OTHER_ARCS, _FLATTEN, _FINISHED
# With fewer arcs a vertex, the first arcs are most of the edges, and the rest are simply read from their higher ends.
_SPARSE, _ALL_EDGES = 5, (_FIRST_ARC, _FLATTEN, _LOWER_ARCS, _FLATTEN, _FINISHED)
_PIECE, _SAMPLES, _AHEAD = 4096, 256, 24
# A graph with fewer arcs is done before another thread has woken up.
_THREADED_ARCS = 300_000
# Cells of `notes`. The giant is a root, or -1.
_GIANT, _WORK = range(2)


class Components:
    def __init__(self, rows: Rows, threads: int) -> None:
        self.rows, self.pool = rows, ThreadPool(threads if len(rows.columns) >= _THREADED_ARCS else 1)
        self.lists = np.empty((self.pool.threads, _PIECE), np.uint32)

    def run(self) -> tuple[np.ndarray, int]:
        """Each vertex's label, and how many arcs were read."""
        parents, notes = np.empty(len(self.rows.offsets) - 1, np.uint32), np.zeros(2, np.int64)
        arguments = self.pool.jobs, self.rows, parents, self.lists, notes
        with self.pool.running(lambda thread: _join_all(*arguments, thread)):
            _join_all(*arguments, 0)
        return parents, int(notes[_WORK])


@inlined
def _root(parents: np.ndarray, vertex: int) -> int:
    """Halves the path. A vertex that is no root never becomes one, so any ancestor may be stored without a lock."""
    above = parents[vertex]
    while parents[above] != above:
        parents[vertex] = parents[above]
        vertex = parents[above]
        above = parents[vertex]
    return int(above)


@inlined
def _join(parents: np.ndarray, one: Any, other: Any) -> None:
    while one != other:
        one, other = np.uint32(_root(parents, one)), np.uint32(_root(parents, other))
        low, high = min(one, other), max(one, other)
        if low == high or compare_and_swap(parents, high, high, low)[0]:
            return


@inlined
def _giant(parents: np.ndarray) -> int:
    """The root of most of a sample of the vertices that are not alone in it, by Boyer and Moore's vote."""
    leader, lead = -1, 0
    for vertex in range(0, len(parents), len(parents) // _SAMPLES | 1):
        if parents[vertex] != vertex:
            leader = leader if lead else parents[vertex]
            lead += 1 if parents[vertex] == leader else -1
    return leader


@inlined
def _work(job: int, rows: Rows, parents: np.ndarray, listed: np.ndarray, giant: int, low: int, high: int) -> int:
    offsets, columns, one, read = rows.offsets, rows.columns, np.uint64(1), 0
    last_arc = len(columns) - 1
    if job == _FIRST_ARC:
        for vertex in span(low, high):
            prefetch(columns, offsets[min(vertex + np.uint64(_AHEAD), np.uint64(high))])
            start, has_arcs = offsets[vertex], offsets[vertex] < offsets[vertex + one]
            least = columns[np.uint64(min(start, last_arc))] if len(columns) else np.uint32(0)
            parents[vertex] = select(has_arcs & (least < vertex), least, vertex)
            read += has_arcs
    elif job == _FLATTEN:
        for vertex in span(low, high):
            above = parents[parents[vertex]]
            while parents[above] != above:
                above = parents[above]
            parents[vertex] = above
    elif job == _LAST_ARC:
        for vertex in span(low, high):
            prefetch(columns, offsets[min(vertex + np.uint64(_AHEAD), np.uint64(high))] - 1)
            if offsets[vertex] < offsets[vertex + one]:
                _join(parents, parents[vertex], parents[columns[np.uint64(offsets[vertex + one] - 1)]])
                read += 1
    elif job == _LOWER_ARCS:
        # Listing those that have a second lower neighbour spares a branch that no processor could predict.
        count = 0
        for vertex in span(low, high if len(columns) else low):
            second, listed[np.uint64(count)] = offsets[vertex] + 1, vertex
            count += (second < offsets[vertex + one]) & (columns[np.uint64(min(second, last_arc))] < vertex)
        for vertex in listed[:count]:
            for arc in span(offsets[vertex] + 1, offsets[vertex + one]):
                if columns[arc] > vertex:
                    break
                _join(parents, parents[vertex], parents[columns[arc]])
                read += 1
    else:
        for vertex in span(low, high):
            if parents[vertex] != giant:
                for arc in span(offsets[vertex], offsets[vertex + one]):
                    _join(parents, parents[vertex], parents[columns[arc]])
                read += offsets[vertex + one] - offsets[vertex]
    return read


@kernel(allocates=False)
def _join_all(
    jobs: np.ndarray, rows: Rows, parents: np.ndarray, lists: np.ndarray, notes: np.ndarray, thread: int
) -> None:
    turn = 0
    while True:
        if thread:
            job = next_job(jobs, thread)
        else:
            job = _ALL_EDGES[turn] if len(rows.columns) < _SPARSE * len(parents) else _SAMPLING[turn]
            turn += 1
            if job == _OTHER_ARCS:
                notes[_GIANT] = _giant(parents)
            if job != _FINISHED:
                post(jobs, job, len(parents), _PIECE, True)
        if job < 0:
            return
        read = 0
        while True:
            low, high = claim(jobs, thread)
            if low >= high:
                break
            read += _work(job, rows, parents, lists[thread], notes[_GIANT], low, high)
        fetch_add(notes, _WORK, read)
        finish(jobs, thread)
