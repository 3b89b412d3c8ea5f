"""The least vertex of each component of a symmetric graph, by union-find on a sample of the arcs first.

The sample joins most of a giant component, whose other arcs then need no reading (Afforest: Sutton, Ben-Nun and Barak,
IPDPS 2018). Vertices that it shows to be within two arcs of a hub start as one tree, which spares threads from joining
them. A parent is never above its child, so a tree's root is its least vertex.
"""

from typing import Any, NamedTuple

import numpy as np

from edgemark.parallel.jit.bits import bit_of, set_bit
from edgemark.parallel.jit.intrinsics import compare_and_swap, fetch_add, prefetch, select
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import ThreadPool, claim, finish, next_job, post
from edgemark.parallel.search.adjacency import AHEAD, Adjacency, degree, note_ends

_FIRST_ARC, _LAST_ARC, _OTHER_ARCS, _LOWER_ARCS, _FLATTEN, _FINISHED = *range(5), -2
_SAMPLING = _FIRST_ARC, _FLATTEN, _LAST_ARC, _FLATTEN, _OTHER_ARCS, _FLATTEN, _FINISHED
# With fewer arcs a vertex, the first arcs are most of the edges, and the rest are simply read from their higher ends.
_SPARSE, _ALL_EDGES = 5, (_FIRST_ARC, _FLATTEN, _LOWER_ARCS, _FLATTEN, _FINISHED)
_PIECE, _SAMPLES = 4096, 256
# A graph with fewer arcs is done before another thread has woken up.
_THREADED_ARCS = 300_000
# Cells of `notes`. The giant is a root, or -1.
_GIANT, _WORK, _HAS_ENDS = range(3)


class _Forest(NamedTuple):
    parents: np.ndarray
    # As `note_ends` leaves them, unless the graph is sparse.
    ends: np.ndarray
    # A bit for each neighbour of the hub.
    beside_hub: np.ndarray
    # For each thread, room for a piece's vertices.
    lists: np.ndarray
    notes: np.ndarray


class Components:
    def __init__(self, graph: Adjacency, threads: int) -> None:
        self.graph, self.pool = graph, ThreadPool(threads if graph.arcs >= _THREADED_ARCS else 1)
        self.lists = np.empty((self.pool.threads, _PIECE), np.uint32)
        self.ends = np.empty((0 if graph.arcs < _SPARSE * graph.vertices else graph.vertices, 2), np.uint32)
        self.has_ends = False

    def run(self) -> tuple[np.ndarray, int]:
        """Each vertex's label, and how many arcs were read."""
        graph, notes = self.graph, np.array([0, 0, self.has_ends], np.int64)
        if not graph.arcs:
            return np.arange(graph.vertices, dtype=np.uint32), 0
        beside_hub = np.zeros(len(self.ends) // 64 + 1, np.uint64)
        forest = _Forest(np.empty(graph.vertices, np.uint32), self.ends, beside_hub, self.lists, notes)
        self.pool.lead(lambda jobs, thread: _join_all(jobs, graph, forest, thread))
        self.has_ends = True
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
def _mark_hub(graph: Adjacency, forest: _Forest) -> None:
    """Take the busiest vertex that a sample of the arcs leads to. The giant starts as its least neighbour."""
    hub = graph.targets[0]
    for arc in range(0, graph.arcs, graph.arcs // _SAMPLES | 1):
        hub = graph.targets[arc] if degree(graph, graph.targets[arc]) > degree(graph, hub) else hub
    for arc in span(graph.heads[hub], graph.heads[hub + np.uint64(1)]):
        set_bit(forest.beside_hub, graph.targets[arc])
    forest.notes[_GIANT], forest.notes[_WORK] = graph.targets[graph.heads[hub]], degree(graph, hub)


@inlined
def _work(job: int, graph: Adjacency, forest: _Forest, thread: int, low: int, high: int) -> int:
    offsets, columns, one, read = graph.heads, graph.targets, np.uint64(1), 0
    parents, ends, listed, giant = forest.parents, forest.ends, forest.lists[thread], forest.notes[_GIANT]
    last_arc = len(columns) - 1
    if job == _FIRST_ARC and len(ends):
        if not forest.notes[_HAS_ENDS]:
            note_ends(graph, ends, low, high)
        for vertex in span(low, high):
            first, last = ends[vertex, 0], ends[vertex, 1]
            is_near = bit_of(forest.beside_hub, first) | bit_of(forest.beside_hub, last)
            parents[vertex] = min(first, np.uint32(vertex), np.uint32(select(is_near != 0, giant, vertex)))
            read += (first != vertex) + (first != last)
    elif job == _FIRST_ARC:
        for vertex in span(low, high):
            start, end = offsets[vertex], offsets[vertex + one]
            least = columns[np.uint64(min(start, last_arc))]
            parents[vertex] = select((start < end) & (least < vertex), least, vertex)
            read += start < end
    elif job == _FLATTEN:
        for vertex in span(low, high):
            above = parents[parents[vertex]]
            while parents[above] != above:
                above = parents[above]
            parents[vertex] = above
    elif job == _LAST_ARC:
        # Listing those that have work to do spares a branch that no processor could predict.
        count = 0
        for vertex in span(low, high):
            listed[np.uint64(count)] = vertex
            count += parents[vertex] != parents[ends[vertex, 1]]
        for turn in range(count):
            vertex, later = listed[np.uint64(turn)], listed[np.uint64(min(turn + AHEAD, count - 1))]
            prefetch(parents, parents[later])
            prefetch(parents, parents[ends[later, 1]])
            _join(parents, parents[vertex], parents[ends[vertex, 1]])
    elif job == _LOWER_ARCS:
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
        count = 0
        for vertex in span(low, high):
            listed[np.uint64(count)] = vertex
            count += (parents[vertex] != giant) & (offsets[vertex] < offsets[vertex + one])
        for vertex in listed[:count]:
            for arc in span(offsets[vertex], offsets[vertex + one]):
                _join(parents, parents[vertex], parents[columns[arc]])
            read += offsets[vertex + one] - offsets[vertex]
    return read


@kernel(allocates=False)
def _join_all(jobs: np.ndarray, graph: Adjacency, forest: _Forest, thread: int) -> None:
    parents, notes = forest.parents, forest.notes
    turn = 0
    while True:
        if thread:
            job = next_job(jobs, thread)
        else:
            job = _SAMPLING[turn] if len(forest.ends) else _ALL_EDGES[turn]
            turn += 1
            if job == _FIRST_ARC and len(forest.ends):
                _mark_hub(graph, forest)
            elif job == _OTHER_ARCS:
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
            read += _work(job, graph, forest, thread, low, high)
        fetch_add(notes, _WORK, read)
        finish(jobs, thread)
