"""The graph that every system is given."""

from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import balanced_bounds, offsets_of
from edgemark.parallel.threads import in_threads

VERTEX = np.int32
MOST_VERTICES = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Graph:
    """A simple graph in compressed sparse rows, over the vertices 0 to n - 1.

    Vertex u has arcs to targets[offsets[u]:offsets[u + 1]], in rising order. An undirected edge is stored
    as two arcs. ids[u] is what the input called u; ids rise with u.
    """

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None
    directed: bool
    ids: np.ndarray
    # A row for each vertex, where the dataset is a set of vectors.
    vectors: np.ndarray | None = None
    # Further arrays that a workload gives to its systems, such as a knowledge graph's triples.
    extras: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def vertices(self) -> int:
        return len(self.offsets) - 1

    @property
    def arcs(self) -> int:
        return len(self.targets)

    @property
    def edges(self) -> int:
        return self.arcs if self.directed else self.arcs // 2

    @property
    def bytes(self) -> int:
        arrays = self.offsets, self.targets, self.weights, self.vectors, *self.extras.values()
        return sum(array.nbytes for array in arrays if array is not None)

    def degrees(self) -> np.ndarray:
        return np.diff(self.offsets)

    def sources(self) -> np.ndarray:
        """The vertex that each arc leaves."""
        return np.repeat(np.arange(self.vertices, dtype=self.targets.dtype), self.degrees())

    def edge_list(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Sources, targets and weights, with each undirected edge once."""
        sources = self.sources()
        if self.directed:
            return sources, self.targets, self.weights
        once = sources < self.targets
        return sources[once], self.targets[once], None if self.weights is None else self.weights[once]

    def matrix(self, dtype: type = np.float64) -> Any:
        """As a SciPy CSR array, with 1 for an arc that has no weight."""
        from scipy.sparse import csr_array

        values: np.ndarray = np.ones(self.arcs, dtype) if self.weights is None else self.weights.astype(dtype)
        return csr_array((values, self.targets, self.offsets), shape=(self.vertices, self.vertices))

    def vertex(self, name: object) -> int | None:
        """The vertex that the input called `name`, if there is one."""
        try:
            key = str(name) if self.ids.dtype.kind == "U" else np.array(int(str(name)), self.ids.dtype)
        except (ValueError, OverflowError):
            return None
        found = int(np.searchsorted(self.ids, key))
        return found if found < self.vertices and self.ids[found] == key else None


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view. numba compiles apart for those, so arrays from memory then share a store's kernels."""
    view = array.view()
    view.flags.writeable = False
    return view


def transpose(
    offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, columns: int, threads: int = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Reverse the arcs of some rows, which are numbered from 0. `weights` may be empty.

    `offsets` index the whole of `targets`. The new rows are in rising order.
    """
    offsets, targets, weights = frozen(offsets), frozen(targets), frozen(weights)
    # Each part has a cursor for every column. Together they take no more memory than a few copies of the arcs.
    parts = list(pairwise(balanced_bounds(offsets, min(threads, (offsets[-1] - offsets[0]) // (columns + 1) + 1))))
    own_targets = [targets[offsets[low] : offsets[high]] for low, high in parts]
    counts = list(in_threads(lambda some: count_columns(some, columns), own_targets, threads))
    flipped = offsets_of(sum(counts[1:], counts[0]))
    cursors = list(accumulate(counts[:-1], initial=flipped[:-1].copy()))
    sources = np.empty(flipped[-1], targets.dtype)
    moved = np.empty(flipped[-1] if len(weights) else 0, weights.dtype)

    def reverse(part: int) -> None:
        low, high = parts[part]
        reverse_arcs((offsets[low : high + 1], targets, weights), None, low, cursors[part], (sources, moved))

    list(in_threads(reverse, range(len(parts)), threads))
    return flipped, sources, moved


@kernel
def count_columns(targets: np.ndarray, columns: int) -> np.ndarray:
    """Like np.bincount, without its 64-bit copy of the input."""
    counts = np.zeros(columns, np.int32)
    for target in targets:
        counts[target] += 1
    return counts


@kernel(allocates=False)
def reverse_arcs(
    arcs: tuple[np.ndarray, ...],
    order: np.ndarray | None,
    first: int,
    cursors: np.ndarray,
    into: tuple[np.ndarray, ...],
) -> None:
    """Take the rows of a CSR in `order`, numbered from `first`, and append each at the `cursors` of its targets."""
    (offsets, targets, weights), (sources, moved) = arcs, into
    for number in range(len(offsets) - 1):
        row = number if order is None else order[number]
        for arc in span(offsets[row], offsets[row + 1]):
            place = np.uint64(cursors[np.uint64(targets[arc])])
            cursors[np.uint64(targets[arc])] += 1
            sources[place] = first + number
            if len(moved):
                moved[place] = weights[arc]
