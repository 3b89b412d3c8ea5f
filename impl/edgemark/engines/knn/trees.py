"""Sparse random projection trees over all ranks' points (DRPT: Ranawaka, Rahman and Azad, IPDPS 2023).

All nodes of a level split along one direction, each near its own median, which histograms find across ranks.
"""

import math

import numpy as np

from edgemark.engines.knn.groups import Groups
from edgemark.engines.knn.points import Points
from edgemark.parallel.jit.hashing import uniform
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.threads import in_threads

_DIGIT = 4
# A split may miss the median by this share of the node, so the larger side has at most 0.57 of it.
_SLACK, _LARGER_SIDE = 1 / 16, 0.57
_MEMBER = np.dtype([("leaf", np.int32), ("point", np.int32)])


def build_trees(points: Points, leaf_size: int, seed: int, trees: range) -> list[Groups]:
    """Collective. This rank's share of each tree's leaves."""

    def grow(tree: int) -> Groups:
        return _as_groups(points, leaves(points, leaf_size, seed, tree))

    # Collectives must come from one thread.
    return list(in_threads(grow, trees, points.threads if points.comm.size == 1 else 1))


def leaves(points: Points, leaf_size: int, seed: int, tree: int) -> np.ndarray:
    """Collective. Each own point's leaf. A leaf has at most `leaf_size` points, and at least 0.43 of that."""
    levels = max(math.ceil(math.log(leaf_size / points.count, _LARGER_SIDE)), 0)
    draws = uniform((levels, points.vectors.shape[1]), seed, tree)
    directions = (draws < 1 / 6).astype(np.float32) - (draws > 5 / 6)
    directions[np.arange(levels), draws.argmin(axis=1)] = 1  # No direction may be zero.
    node, sizes = np.zeros(len(points.ids), np.int32), np.array([points.count])
    for projections in directions @ points.vectors.T:
        if sizes.max() <= leaf_size:
            break
        keys = _keys(projections.view(np.uint32), points.ids)
        thresholds, below = _medians(points, keys, node, sizes, sizes > leaf_size)
        sizes = np.column_stack([below, sizes - below]).ravel()
        _descend(keys, node, thresholds, np.cumsum(sizes > 0, dtype=np.int32) - 1)
        sizes = sizes[sizes > 0]
    return node


@kernel
def _keys(bits: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Numbers that sort as the floats do. A scrambled id breaks ties, so even equal points can be split."""
    keys = np.empty(len(bits), np.uint64)
    for point in span(0, len(bits)):
        ordered = np.uint32(~bits[point] if bits[point] >> 31 else bits[point] | 2**31)
        keys[point] = np.uint64(ordered) << np.uint64(32) | np.uint32(ids[point] * 0x9E3779B1)
    return keys


@kernel
def _descend(keys: np.ndarray, node: np.ndarray, thresholds: np.ndarray, children: np.ndarray) -> None:
    for point in span(0, len(keys)):
        own = np.uint32(node[point])
        node[point] = children[np.uint32(2 * own + (keys[point] >= thresholds[own]))]


def _medians(
    points: Points, keys: np.ndarray, node: np.ndarray, sizes: np.ndarray, searching: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Collective. For each node a threshold, found a digit at a time, and how many of its keys are below it."""
    thresholds, below = np.zeros(len(sizes), np.uint64), np.zeros(len(sizes), np.int64)
    shift = 64
    while searching.any():
        shift -= _DIGIT
        counts = points.comm.allreduce(_histograms(keys, node, thresholds, shift))[searching]
        through = counts.cumsum(axis=1) + below[searching, np.newaxis]
        digit = (through <= sizes[searching, np.newaxis] // 2).sum(axis=1)
        chosen = np.arange(len(digit)), digit
        below[searching] = through[chosen] - counts[chosen]
        thresholds[searching] |= digit.astype(np.uint64) << np.uint64(shift)
        searching[searching.copy()] = counts[chosen] > np.maximum(sizes[searching] * _SLACK, 1)
    return thresholds, below


@kernel
def _histograms(keys: np.ndarray, node: np.ndarray, prefixes: np.ndarray, shift: int) -> np.ndarray:
    counts = np.zeros((len(prefixes), 2**_DIGIT), np.int32)
    for point in span(0, len(keys)):
        own = np.uint32(node[point])
        digit = (keys[point] ^ prefixes[own]) >> np.uint64(shift)
        counts[own, digit & np.uint64(2**_DIGIT - 1)] += digit < 2**_DIGIT
    return counts


def _as_groups(points: Points, leaf: np.ndarray) -> Groups:
    """Collective. Deal the leaves out to the ranks, in ranges."""
    comm = points.comm
    members = np.empty(len(leaf), _MEMBER)
    members["leaf"], members["point"] = leaf, points.ids
    count = max(comm.allgather(int(leaf.max(initial=0)))) + 1
    members = comm.scatter(members, leaf.astype(np.int64) * comm.size // count)
    sizes = np.bincount(members["leaf"])
    sizes = sizes[sizes > 0]
    smallest = members["leaf"].astype(np.min_scalar_type(count))  # numpy sorts 16 bits by radix.
    return Groups(offsets_of(sizes), members["point"][np.argsort(smallest, kind="stable")], sizes)
