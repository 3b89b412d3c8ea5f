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
from edgemark.parallel.jit.kernels import kernel, span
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
    graph, offsets, count = share.graph, share.offsets, share.last - share.first
    rows = _Rows(offsets[:-1], offsets[1:], share.targets, True)
    if share.comm.size > 1 or _longest(offsets) > _SHORT_ROW:
        rows = _oriented(share)
    counts = np.zeros(graph.vertices, np.int64)

    def work(jobs: np.ndarray, thread: int) -> None:
        _count(rows, share.first, np.zeros(graph.vertices, np.int32), counts, jobs, thread)

    share.pool.loop(work, count, _PIECE)
    if share.comm.size > 1:
        credited = np.flatnonzero(counts)
        fetch, own = Fetch(share.comm, share.bounds, credited), np.zeros(count, np.int64)
        np.add.at(own, fetch.wanted, share.comm.alltoallv(counts[credited], fetch.arriving)[0])
        return own
    return counts


def _oriented(share: Share) -> _Rows:
    """Collective. This rank's rows, and those to which they lead."""
    own = share.offsets[share.first : share.last + 1]
    degrees = np.subtract(share.offsets[1:], share.offsets[:-1], dtype=VERTEX, casting="unsafe")
    starts, ends, columns = own[:-1] - own[0], np.empty(len(own) - 1, np.int64), np.empty(own[-1] - own[0], VERTEX)
    share.pool.loop(partial(_orient, own, share.targets, degrees, share.first, ends, columns), len(ends), _PIECE)
    if share.comm.size > 1:
        wanted = np.union1d(_joined(starts, ends, columns), np.arange(share.first, share.last))
        fetch, lengths = Fetch(share.comm, share.bounds, wanted), np.zeros(len(degrees), np.int64)
        starts, ends = starts[fetch.wanted], ends[fetch.wanted]
        lengths[wanted], leaving = fetch.reply(ends - starts), offsets_of(ends - starts)[offsets_of(fetch.leaving)]
        columns, offsets = (
            share.comm.alltoallv(_joined(starts, ends, columns), np.diff(leaving))[0],
            offsets_of(lengths),
        )
        starts, ends = offsets[:-1], offsets[1:]
    return _Rows(frozen(starts), frozen(ends), frozen(columns), False)


def _joined(starts: np.ndarray, ends: np.ndarray, columns: np.ndarray) -> np.ndarray:
    offsets = offsets_of(ends - starts)
    return np.asarray(columns[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)])


@kernel(allocates=False)
def _longest(offsets: np.ndarray) -> int:
    longest = 0
    for row in span(0, len(offsets) - 1):
        longest = max(longest, offsets[row + np.uint64(1)] - offsets[row])
    return longest


@kernel(allocates=False)
def _orient(
    offsets: np.ndarray,
    targets: np.ndarray,
    degrees: np.ndarray,
    first: int,
    ends: np.ndarray,
    columns: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    start, stop = claim(jobs, thread)
    while start < stop:
        for row in range(start, stop):
            rank, end = np.int64(degrees[first + row]) << 32 | first + row, np.uint64(offsets[row] - offsets[0])
            for arc in span(offsets[row], offsets[row + 1]):
                other = columns[end] = targets[arc]
                end += np.uint64(np.int64(degrees[np.uint32(other)]) << 32 | other > rank)
            ends[row] = end
        start, stop = claim(jobs, thread)


@kernel(allocates=False)
def _count(rows: _Rows, first: int, marks: np.ndarray, counts: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    """The mark of one of the corner's neighbours is 1 more than the triangles that it was found in so far."""
    start, stop = claim(jobs, thread)
    while start < stop:
        for corner in span(first + start, first + stop):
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
