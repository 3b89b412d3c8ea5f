"""Vertex orders that suit the cache."""

import numpy as np

from edgemark.parallel.kernels import kernel

# A graph is a mesh, for this purpose, when no degree is this many times the mean.
_HUB = 8
_PATCH = 16384


def cache_order(offsets: np.ndarray, neighbours: np.ndarray, first: int, degrees: np.ndarray) -> np.ndarray:
    """Hubs together where there are hubs, and otherwise neighbours together. Row i is vertex first + i."""
    if len(degrees) and degrees.max() > _HUB * degrees.mean():
        return busiest_first(degrees)
    return _in_patches(offsets, neighbours, first)


def busiest_first(degrees: np.ndarray) -> np.ndarray:
    """By falling power of two of the degree, and otherwise as given (Faldu, Diamond and Grot, IISWC 2019)."""
    powers = np.frexp(degrees.astype(np.float32))[1].astype(np.int8)
    return np.argsort(-powers, kind="stable").astype(np.int32)


@kernel
def _in_patches(offsets: np.ndarray, neighbours: np.ndarray, first: int) -> np.ndarray:
    """Grow one patch after another, breadth first, each from the first vertex that is left."""
    rows = len(offsets) - 1
    order, taken = np.empty(rows, np.int32), np.zeros(rows, np.bool_)
    count = 0
    for seed in range(rows):
        if taken[seed]:
            continue
        visited, full = count, count + _PATCH
        order[count], taken[seed] = seed, True
        count += 1
        while visited < count < full:
            for arc in range(offsets[order[visited]], offsets[order[visited] + 1]):
                row = neighbours[arc] - first
                if 0 <= row < rows and not taken[row]:
                    order[count], taken[row] = row, True
                    count += 1
            visited += 1
    return order
