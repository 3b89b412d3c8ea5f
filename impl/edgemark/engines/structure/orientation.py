"""The triangles that each vertex is in. Every edge leads one way, so that a triangle is met once, at one corner.

Edges lead to the end of greater degree, which keeps all rows short (Chiba and Nishizeki, 1985). Where they are short
already, edges lead to the lesser number, and the stored rows serve as they are.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgemark.engines.structure.share import Share
from edgemark.graph.csr import VERTEX, frozen
from edgemark.parallel.jit.intrinsics import fetch_add
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.pool import claim

_SHORT_ROW, _PIECE = 32, 256


class _Rows(NamedTuple):
    """Vertex u leads to columns[starts[u]:ends[u]], or if they are `stored` only to those of them below u."""

    starts: np.ndarray
    ends: np.ndarray
    columns: np.ndarray
    stored: bool


def count_triangles(share: Share) -> np.ndarray:
    offsets, count = share.offsets, share.last - share.first
    if share.comm.size == 1:
        stored = _Rows(offsets[:-1], offsets[1:], share.targets, True)
        return _counted(share, _oriented(share) if _longest(offsets) > _SHORT_ROW else stored)
    rows, ghosts = _with_neighbours_rows(share, _oriented(share))
    counts = _counted(share, rows)
    own, credited = counts[:count].copy(), np.flatnonzero(counts[count:])
    fetch = Fetch(share.comm, share.bounds, ghosts[credited])
    np.add.at(own, fetch.wanted, fetch.to_owners(counts[count + credited]))
    return own


def _counted(share: Share, rows: _Rows) -> np.ndarray:
    """For each row, the triangles that it is in, of those that are met at the own ones, which come first."""
    counts = np.zeros(len(rows.starts), np.int64)

    def work(jobs: np.ndarray, thread: int) -> None:
        _count(rows, np.zeros(len(counts), np.int32), counts, jobs, thread)

    share.pool.loop(work, share.last - share.first, _PIECE)
    return counts


def _oriented(share: Share) -> _Rows:
    """This rank's rows. One of several reads degrees from the graph, where a table would have one for every vertex."""
    offsets, own = share.offsets, share.offsets[share.first : share.last + 1]
    degrees = np.subtract(own[1:], own[:-1], dtype=VERTEX, casting="unsafe") if share.comm.size == 1 else None
    starts, ends, columns = own[:-1] - own[0], np.empty(len(own) - 1, np.int64), np.empty(own[-1] - own[0], VERTEX)
    share.pool.loop(partial(_orient, offsets, share.targets, degrees, share.first, ends, columns), len(ends), _PIECE)
    return _Rows(frozen(starts), frozen(ends), frozen(columns), False)


def _with_neighbours_rows(share: Share, own: _Rows) -> tuple[_Rows, np.ndarray]:
    """Collective. The own rows and those to which they lead, by slot; and the ghosts. Other ghosts' rows are empty."""
    leading, count = _joined(*own[:3]), len(own.starts)
    near = share.slots_of(leading)[1]
    fetch = Fetch(share.comm, share.bounds, near)
    starts, ends = own.starts[fetch.wanted], own.ends[fetch.wanted]
    leaving = np.diff(offsets_of(ends - starts)[offsets_of(fetch.leaving)])
    fetched = share.comm.alltoallv(_joined(starts, ends, own.columns), leaving)[0]
    columns, ghosts = share.slots_of(np.concatenate([leading, fetched]))
    lengths = np.zeros(count + len(ghosts), np.int64)
    lengths[:count], lengths[count + ghosts.searchsorted(near)] = own.ends - own.starts, fetch.reply(ends - starts)
    offsets = frozen(offsets_of(lengths))
    return _Rows(offsets[:-1], offsets[1:], frozen(columns), False), ghosts


def _joined(starts: np.ndarray, ends: np.ndarray, columns: np.ndarray) -> np.ndarray:
    offsets = offsets_of(ends - starts)
    return np.asarray(columns[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)])


@kernel(allocates=False)
def _longest(offsets: np.ndarray) -> int:
    longest = 0
    for row in span(0, len(offsets) - 1):
        longest = max(longest, offsets[row + np.uint64(1)] - offsets[row])
    return longest


@inlined
def _height(offsets: np.ndarray, degrees: np.ndarray | None, vertex: np.uint32) -> np.int64:
    if degrees is None:
        return np.int64(offsets[np.uint64(vertex) + np.uint64(1)] - offsets[vertex]) << 32 | np.int64(vertex)
    return np.int64(degrees[vertex]) << 32 | np.int64(vertex)


@kernel(allocates=False)
def _orient(
    offsets: np.ndarray,
    targets: np.ndarray,
    degrees: np.ndarray | None,
    first: int,
    ends: np.ndarray,
    columns: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    start, stop = claim(jobs, thread)
    while start < stop:
        for row in range(start, stop):
            vertex = np.uint32(first + row)
            height, end = _height(offsets, degrees, vertex), np.uint64(offsets[vertex] - offsets[first])
            for arc in span(offsets[vertex], offsets[first + row + 1]):
                columns[end] = targets[arc]
                end += np.uint64(_height(offsets, degrees, np.uint32(targets[arc])) > height)
            ends[row] = end
        start, stop = claim(jobs, thread)


@kernel(allocates=False)
def _count(rows: _Rows, marks: np.ndarray, counts: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    """The mark of one of the corner's neighbours is 1 more than the triangles that it was found in so far."""
    start, stop = claim(jobs, thread)
    while start < stop:
        for corner in span(start, stop):
            begin, end, found = rows.starts[corner], rows.ends[corner], 0
            if end - begin < 2 or (rows.stored and rows.columns[np.uint64(begin + 1)] > np.int64(corner)):
                continue
            while rows.stored and rows.columns[np.uint64(end - 1)] > np.int64(corner):
                end -= 1
            for arc in span(begin, end):
                marks[np.uint32(rows.columns[arc])] = 1
            # In stored rows, no neighbour is below the first.
            for arc in span(begin + rows.stored, end):
                middle, closed = np.uint32(rows.columns[arc]), 0
                for far in span(rows.starts[middle], rows.ends[middle]):
                    other = np.uint32(rows.columns[far])
                    if rows.stored and other > middle:
                        break
                    closes = marks[other] > 0
                    marks[other] += closes
                    closed += closes
                marks[middle] += closed
                found += closed
            for arc in span(begin, end):
                other = np.uint32(rows.columns[arc])
                if marks[other] > 1:
                    fetch_add(counts, other, marks[other] - 1)
                marks[other] = 0
            if found:
                fetch_add(counts, corner, found)
        start, stop = claim(jobs, thread)
