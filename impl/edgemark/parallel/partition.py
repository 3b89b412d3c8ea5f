"""Dealing rows out to ranks and threads."""

from bisect import bisect_left
from itertools import pairwise

import numpy as np

# The work of a vertex itself, in arcs.
VERTEX_COST = 4


def balanced_bounds(offsets: np.ndarray, parts: int) -> np.ndarray:
    """Cut CSR rows into `parts` ranges of about equal work: part p is bounds[p]:bounds[p + 1].

    A range may be empty. Only a few offsets are read, so a mapped array stays on disk.
    """
    rows = len(offsets) - 1

    def work_before(row: int) -> int:
        return int(offsets[row] - offsets[0]) + VERTEX_COST * row

    shares = (work_before(rows) * part // parts for part in range(1, parts))
    return np.array([0, *(bisect_left(range(rows), share, key=work_before) for share in shares), rows], np.int64)


def balanced_spans(offsets: np.ndarray, parts: int) -> list[slice]:
    """The ranges of `balanced_bounds` that are not empty."""
    return [slice(*ends) for ends in pairwise(np.unique(balanced_bounds(offsets, parts)).tolist())]


def owners_of(bounds: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The part that has each of `rows`. In the narrowest type, since numpy sorts up to 16 bits by radix."""
    return np.searchsorted(bounds[1:].astype(rows.dtype), rows, "right").astype(np.min_scalar_type(len(bounds) - 1))


def offsets_of(counts: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets
