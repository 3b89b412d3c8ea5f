"""Adjacency lists as a search reads them: packed, or each with room to grow."""

from typing import NamedTuple

import numpy as np

from edgemark.parallel.jit.intrinsics import prefetch, select
from edgemark.parallel.jit.kernels import inlined, span

# A vertex's first arcs start loading this many turns before its own.
AHEAD = 16


class Adjacency(NamedTuple):
    """`heads` are a CSR's offsets, or have a row for each vertex: its list's start, and its degree below its capacity.

    In that second form `weights` is the memory of `targets`, and a list's weights follow its `id_columns` of ids.
    """

    heads: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    vertices: int
    arcs: int
    id_columns: int = 1

    @classmethod
    def packed(cls, offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> "Adjacency":
        return cls(offsets, targets, weights, len(offsets) - 1, len(targets))

    def sample(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Of about `count` evenly spread arcs: their weights, and the degrees of the vertices that they lead to."""
        heads, arcs = self.heads, np.arange(0, self.arcs, self.arcs // count | 1)
        if heads.ndim == 1:
            ends = self.targets[arcs]
            return self.weights[arcs], heads[ends + 1] - heads[ends]
        degrees = heads[:, 1] & 0xFFFFFFFF
        through = degrees.cumsum()
        owners = through.searchsorted(arcs, "right")
        (starts, sizes), places = heads[owners].T, arcs - through[owners] + degrees[owners]
        weights = self.weights[(starts + (sizes >> 32) * self.id_columns) // 2 + places]
        return weights, degrees[self.targets[starts + places]]


@inlined
def extent(heads: np.ndarray, vertex: int) -> tuple[int, int]:
    """Where a list starts and stops in `targets`."""
    if heads.ndim == 1:
        return heads[vertex], heads[vertex + np.uint64(1)]
    return heads[vertex, 0], heads[vertex, 0] + (heads[vertex, 1] & 0xFFFFFFFF)


@inlined
def weight_shift(heads: np.ndarray, id_columns: int, vertex: int) -> int:
    """From an arc's place in `targets` to that in `weights`."""
    if heads.ndim == 1:
        return 0
    return int((heads[vertex, 0] + (heads[vertex, 1] >> 32) * id_columns >> 1) - heads[vertex, 0])


@inlined
def prefetch_head(heads: np.ndarray, vertex: int) -> None:
    if heads.ndim == 1:
        prefetch(heads, vertex)
    else:
        prefetch(heads[vertex], 0)


@inlined
def degree(lists: Adjacency, vertex: int) -> int:
    start, stop = extent(lists.heads, vertex)
    return stop - start


@inlined
def note_ends(lists: Adjacency, ends: np.ndarray, low: int, high: int) -> None:
    """Copy where each vertex's first and last arcs lead, or the vertex itself if it has none.

    In a dense graph those two often decide all that matters of a vertex, and spare a cache miss for its list.
    """
    last_place = len(lists.targets) - 1
    for vertex in span(low, high):
        prefetch(lists.targets, extent(lists.heads, min(vertex + np.uint64(2 * AHEAD), np.uint64(high - 1)))[0])
        start, stop = extent(lists.heads, vertex)
        ends[vertex, 0] = select(start < stop, lists.targets[np.uint64(min(start, last_place))], vertex)
        ends[vertex, 1] = select(start < stop, lists.targets[np.uint64(max(stop - 1, 0))], vertex)
