"""The least vertex of each component of a symmetric graph, by union-find on a sample of the arcs first.

The sample joins most of a giant component, whose other arcs then need no reading (Afforest: Sutton, Ben-Nun and Barak,
IPDPS 2018). A parent is never above its child, so a tree's root is its least vertex.
"""

from typing import Any, NamedTuple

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


class _Forest(NamedTuple):
    parents: np.ndarray
    # Where each vertex's last arc leads, if it is sampled. It shares a cache line with the next vertex's first.
    lasts: np.ndarray
    # For each thread, room for a piece's vertices.
    lists: np.ndarray
    notes: np.ndarray


class Components:
    def __init__(self, rows: Rows, threads: int) -> None:
        self.rows, self.pool = rows, ThreadPool(threads if len(rows.columns) >= _THREADED_ARCS else 1)
        self.lists = np.empty((self.pool.threads, _PIECE), np.uint32)
        vertices = len(rows.offsets) - 1
        self.lasts = np.empty(0 if len(rows.columns) < _SPARSE * vertices else vertices, np.uint32)

    def run(self) -> tuple[np.ndarray, int]:
        """Each vertex's label, and how many arcs were read."""
        vertices, arcs = len(self.rows.offsets) - 1, len(self.rows.columns)
        forest = _Forest(np.empty(vertices, np.uint32), self.lasts, self.lists, np.zeros(2, np.int64))
        if not arcs:
            return np.arange(vertices, dtype=np.uint32), 0
        with self.pool.running(lambda thread: _join_all(self.pool.jobs, self.rows, forest, thread)):
            _join_all(self.pool.jobs, self.rows, forest, 0)
        return forest.parents, int(forest.notes[_WORK])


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
def _work(job: int, rows: Rows, forest: _Forest, thread: int, low: int, high: int) -> int:
    offsets, columns, one, read = rows.offsets, rows.columns, np.uint64(1), 0
    parents, lasts, listed, giant = forest.parents, forest.lasts, forest.lists[thread], forest.notes[_GIANT]
    last_arc = len(columns) - 1
    if job == _FIRST_ARC:
        for vertex in span(low, high):
            prefetch(columns, offsets[min(vertex + np.uint64(_AHEAD), np.uint64(high))])
            start, end = offsets[vertex], offsets[vertex + one]
            least = columns[np.uint64(min(start, last_arc))]
            parents[vertex] = select((start < end) & (least < vertex), least, vertex)
            if len(lasts):
                lasts[vertex] = select(start < end, columns[np.uint64(max(end - 1, 0))], vertex)
            read += min(end - start, 2 if len(lasts) else 1)
    elif job == _FLATTEN:
        for vertex in span(low, high):
            above = parents[parents[vertex]]
            while parents[above] != above:
                above = parents[above]
            parents[vertex] = above
    elif job == _LAST_ARC:
        for vertex in span(low, high):
            _join(parents, parents[vertex], parents[lasts[vertex]])
    elif job == _LOWER_ARCS:
        # Listing those that have a second lower neighbour spares a branch that no processor could predict.
        count = 0
        for vertex in span(low, high):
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
def _join_all(jobs: np.ndarray, rows: Rows, forest: _Forest, thread: int) -> None:
    parents, notes = forest.parents, forest.notes
    turn = 0
    while True:
        if thread:
            job = next_job(jobs, thread)
        else:
            job = _SAMPLING[turn] if len(forest.lasts) else _ALL_EDGES[turn]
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
            read += _work(job, rows, forest, thread, low, high)
        fetch_add(notes, _WORK, read)
        finish(jobs, thread)
