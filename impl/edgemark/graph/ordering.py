"""Vertex orders that suit the cache."""

import numpy as np

from edgemark.parallel.jit.kernels import kernel, span

# A graph is a mesh, for this purpose, when no degree is this many times the mean.
_HUB = 8
_PATCH = 16384
# An order is local when nearly all of a sample of arcs join vertices this near in it.
_NEAR, _NEARLY_ALL, _SAMPLED_ROWS = 2048, 0.9, 1024


def cache_order(
    offsets: np.ndarray, neighbours: np.ndarray, first: int, degrees: np.ndarray, by_frontier: bool
) -> np.ndarray:
    """Hubs together where there are hubs, and otherwise neighbours together. Row i is vertex first + i.

    A local order serves a sweep as it is, but a frontier would cut across it.
    """
    if len(degrees) and degrees.max() > _HUB * degrees.mean():
        return busiest_first(degrees)
    # In a tiny graph all vertices are near, whatever the order.
    if not by_frontier and len(degrees) > _NEAR and _is_local(offsets, neighbours, first):
        return np.arange(len(degrees), dtype=np.int32)
    return np.asarray(breadth_first(offsets, neighbours, first, _PATCH, None))


def _is_local(offsets: np.ndarray, neighbours: np.ndarray, first: int) -> bool:
    rows = np.arange(0, len(offsets) - 1, len(offsets) // _SAMPLED_ROWS + 1)
    rows = rows[offsets[rows] < offsets[rows + 1]]
    ends = neighbours[np.stack([offsets[rows], offsets[rows + 1] - 1])]
    return bool(np.count_nonzero(abs(ends - (first + rows)) <= _NEAR) >= _NEARLY_ALL * ends.size)


def busiest_first(degrees: np.ndarray) -> np.ndarray:
    """By falling power of two of the degree, and otherwise as given (Faldu, Diamond and Grot, IISWC 2019)."""
    powers = np.frexp(degrees.astype(np.float32))[1].astype(np.int8)
    return np.argsort(-powers, kind="stable").astype(np.int32)


@kernel
def breadth_first(
    offsets: np.ndarray, neighbours: np.ndarray, first: int, patch: int, roots: np.ndarray | None
) -> np.ndarray:
    """The rows in patches of about `patch`, each grown from the first row that is left. Row i is vertex first + i.

    `roots` starts as zeros, and is given that first row for each row.
    """
    rows = len(offsets) - 1
    order, taken = np.empty(rows, np.int32), np.zeros(rows, np.bool_)
    count = 0
    for seed in range(rows):
        if taken[seed]:
            continue
        start, visited, full = count, count, min(count + patch, rows)
        order[count], taken[seed] = seed, True
        count += 1
        while visited < count < full:
            for arc in span(offsets[order[visited]], offsets[order[visited] + 1]):
                row = neighbours[arc] - first
                if 0 <= row < rows and not taken[row]:
                    order[count], taken[row] = row, True
                    count += 1
            visited += 1
        if roots is not None:
            for place in span(start if seed else count, count):
                roots[order[place]] = seed
    return order
