"""Each point's nearest points so far. A list ends as the best of all offers, in whatever order they came."""

from typing import NamedTuple

import numpy as np

from edgemark.parallel.jit.intrinsics import fetch_add, load
from edgemark.parallel.jit.kernels import inlined, kernel, span

OFFER = np.dtype([("point", np.int32), ("other", np.int32), ("distance", np.float32)])
_ROUNDING = 1e-5


class Lists(NamedTuple):
    # Rows rise by squared distance, then by id.
    ids: np.ndarray
    distances: np.ndarray
    # A ticket lock for each row: at 2 * row the next ticket, and after it the one being served.
    locks: np.ndarray


def lists_of(ids: np.ndarray, distances: np.ndarray) -> Lists:
    return Lists(ids, distances, np.zeros(2 * len(ids), np.int32))


def empty_lists(rows: int, length: int) -> Lists:
    return lists_of(np.full((rows, length), -1, np.int32), np.full((rows, length), np.inf, np.float32))


@kernel(fastmath={"reassoc", "contract"}, allocates=False)
def squared_distance(one: np.ndarray, other: np.ndarray) -> float:
    total = np.float32(0)
    for i in span(0, len(one)):
        total += (one[i] - other[i]) * (one[i] - other[i])
    return total  # type: ignore[return-value]


@kernel(fastmath={"reassoc", "contract"}, allocates=False)
def centre(vector: np.ndarray, origin: np.ndarray, moved: np.ndarray) -> float:
    """Write vector - origin, and return its squared length less an allowance for rounding.

    Two such lengths less twice the dot product are then at most the squared distance, and close to it when
    the origin is near.
    """
    total = np.float32(0)
    for i in span(0, len(vector)):
        difference = vector[i] - origin[i]
        moved[i], total = difference, total + difference * difference
    return total * np.float32(1 - _ROUNDING)  # type: ignore[return-value]


@inlined
def is_listed(ids: np.ndarray, row: int, other: int) -> bool:
    listed, found, length = ids[np.uint32(row)], 0, ids.shape[1]
    if length < 8:
        for place in span(0, length):
            found += listed[place] == other
        return found > 0
    # Eight at a time, the last eight overlapping, which compiles to a few vector comparisons.
    for start in range(0, length, 8):
        for place in span(0, 8):
            found |= listed[np.uint64(min(start, length - 8)) + place] == np.int32(other)
    return found > 0


@inlined
def _precedes(distance: float, point: int, other_distance: float, other: int) -> bool:
    return (distance < other_distance) | ((distance == other_distance) & (point < other))


@inlined
def offer(lists: Lists, row: int, other: int, distance: float) -> None:
    """Safe from any thread."""
    ticket = fetch_add(lists.locks, 2 * row, 1)
    while load(lists.locks, 2 * row + 1) != ticket:
        pass
    ids, distances, one = lists.ids[np.uint32(row)], lists.distances[np.uint32(row)], np.uint64(1)
    place = np.uint64(len(ids)) - one
    if _precedes(distance, other, distances[place], ids[place]) and not is_listed(lists.ids, row, other):
        while place and _precedes(distance, other, distances[place - one], ids[place - one]):
            ids[place], distances[place] = ids[place - one], distances[place - one]
            place -= one
        ids[place], distances[place] = other, distance
    fetch_add(lists.locks, 2 * row + 1, 1)


@kernel
def take_offers(lists: Lists, offers: np.ndarray, first: int) -> None:
    for i in range(len(offers)):
        offer(lists, offers[i].point - first, offers[i].other, offers[i].distance)


@kernel
def newly_listed(ids: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Which of `ids` their row did not have `before`."""
    new = np.empty(ids.shape, np.bool_)
    for row in span(0, len(ids)):
        for place in span(0, ids.shape[1]):
            new[row, place] = not is_listed(before, row, ids[row, place])
    return new
