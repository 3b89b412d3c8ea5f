"""Comparing the points within groups, which are a tree's leaves or the points' neighbourhoods."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edgemark.engines.knn.lists import (
    OFFER,
    Lists,
    centre,
    is_listed,
    lists_of,
    newly_listed,
    offer,
    squared_distance,
    take_offers,
)
from edgemark.engines.knn.points import Points
from edgemark.parallel.jit.intrinsics import prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.partition import balanced_bounds
from edgemark.parallel.pool import ThreadPool, claim

_ROWS_AT_ONCE = 128
# For each thread, so that none waits long for the last.
_PIECES = 256
# What a member needs starts loading this many turns before its own.
_AHEAD = 12
# Up to this size, a call to BLAS costs more than the products themselves.
_SMALL_GROUP = 64
# A rank fetches about as many points at a time as it owns, or this many.
_FETCHED = 2**18


class Groups(NamedTuple):
    """Group g is members[offsets[g]:offsets[g + 1]]. Only pairs with one of its first fresh[g] are compared."""

    offsets: np.ndarray
    members: np.ndarray
    fresh: np.ndarray


def compare(points: Points, lists: Lists, groups: Groups) -> None:
    """Collective. Offer the members of each of this rank's groups to each other."""
    if points.comm.size == 1:
        _in_threads(points.vectors, points.ids, lists, groups, points.pool)
        return
    turns = max(points.comm.allgather(len(groups.members) // max(len(points.ids), _FETCHED) + 1))
    for low, high in pairwise(balanced_bounds(groups.offsets, turns)):
        offsets = groups.offsets[low : high + 1]
        ids, rows = np.unique(groups.members[offsets[0] : offsets[-1]], return_inverse=True)
        fetched = points.fetch(ids)
        copies = lists_of(fetched(lists.ids), fetched(lists.distances))
        before = copies.ids.copy()
        local = Groups(offsets - offsets[0], rows.astype(np.int32), groups.fresh[low:high])
        _in_threads(fetched(points.vectors), ids, copies, local, points.pool)
        gained = newly_listed(copies.ids, before)
        offers = np.empty(np.count_nonzero(gained), OFFER)
        offers["point"] = np.repeat(ids, gained.sum(axis=1))
        offers["other"], offers["distance"] = copies.ids[gained], copies.distances[gained]
        take_offers(lists, points.send_to_owners(offers), points.first)
        points.comm.counters["rounds"] += 1


def _in_threads(vectors: np.ndarray, ids: np.ndarray, lists: Lists, groups: Groups, pool: ThreadPool) -> None:
    largest, count = np.diff(groups.offsets).max(initial=0), len(groups.fresh)

    def work(jobs: np.ndarray, thread: int) -> None:
        shapes = (largest, vectors.shape[1]), largest, largest, _ROWS_AT_ONCE * largest
        scratch = *(np.empty(shape, np.float32) for shape in shapes), np.empty(largest + 1, np.uint32)
        _compare_claimed(vectors, ids, lists, groups, scratch, jobs, thread)

    pool.loop(work, count, count // (_PIECES * pool.threads) + 1)


@kernel(allocates=False)
def _compare_claimed(
    vectors: np.ndarray,
    ids: np.ndarray,
    lists: Lists,
    groups: Groups,
    scratch: tuple[np.ndarray, ...],
    jobs: np.ndarray,
    thread: int,
) -> None:
    while True:
        low, high = claim(jobs, thread)
        if low == high:
            return
        _compare(vectors, ids, lists, groups, low, high, scratch)


@inlined
def _compare(
    vectors: np.ndarray,
    ids: np.ndarray,
    lists: Lists,
    groups: Groups,
    low: int,
    high: int,
    scratch: tuple[np.ndarray, ...],
) -> None:
    """A matrix product finds the pairs that could matter, and only those are measured exactly."""
    block, lengths, worst, products, near = scratch
    last = len(groups.members) - 1
    for group in range(low, high):
        rows, fresh = groups.members[groups.offsets[group] : groups.offsets[group + 1]], groups.fresh[group]
        size = len(rows)
        for i in span(0, size if fresh else 0):
            _prefetch_point(vectors, lists, groups.members[min(groups.offsets[group] + np.int64(i) + _AHEAD, last)])
            lengths[i], worst[i] = centre(vectors[rows[i]], vectors[rows[0]], block[i]), lists.distances[rows[i], -1]
        for top in range(0, fresh, _ROWS_AT_ONCE):
            bottom = min(top + _ROWS_AT_ONCE, fresh)
            dots = products[: (bottom - top) * (size - top)].reshape(bottom - top, size - top)
            if size > _SMALL_GROUP:
                _products(block[top:size], dots)
            else:
                _upper_products(block[:size], dots)
            for i in range(top, bottom):
                _offer_near(vectors, ids, lists, rows[top:], lengths[top:], worst[top:], dots[i - top], i - top, near)


@inlined
def _prefetch_point(vectors: np.ndarray, lists: Lists, row: int) -> None:
    for column in range(0, vectors.shape[1], 16):
        prefetch(vectors[row], column)
    for place in 0, lists.ids.shape[1] - 1:
        prefetch(lists.ids[row], place)
        prefetch(lists.distances[row], place)
    prefetch(lists.locks, 2 * row)


@kernel(allocates=True)
def _products(block: np.ndarray, dots: np.ndarray) -> None:
    """Apart from its caller, which counts no references: threads would fight over the shared arrays' counts."""
    np.dot(block[: len(dots)], block.T, dots)


@kernel(fastmath={"reassoc", "contract"}, allocates=False)
def _upper_products(block: np.ndarray, dots: np.ndarray) -> None:
    """dots[i, j] = block[i] · block[j] for j > i, two rows by four, so that each load serves several."""
    last_row, last = len(dots) - 1, len(block) - 1
    for i in range(0, len(dots), 2):
        below = min(i + 1, last_row)
        x, y = block[i], block[below]
        for j in range(i + 1, len(block), 4):
            k, m, n = min(j + 1, last), min(j + 2, last), min(j + 3, last)
            a, b, c, d = block[j], block[k], block[m], block[n]
            xa = xb = xc = xd = ya = yb = yc = yd = np.float32(0)
            for t in span(0, len(x)):
                xa, xb, xc, xd = xa + x[t] * a[t], xb + x[t] * b[t], xc + x[t] * c[t], xd + x[t] * d[t]
                ya, yb, yc, yd = ya + y[t] * a[t], yb + y[t] * b[t], yc + y[t] * c[t], yd + y[t] * d[t]
            dots[i, j], dots[i, k], dots[i, m], dots[i, n] = xa, xb, xc, xd
            dots[below, j], dots[below, k], dots[below, m], dots[below, n] = ya, yb, yc, yd


@inlined
def _offer_near(
    vectors: np.ndarray,
    ids: np.ndarray,
    lists: Lists,
    rows: np.ndarray,
    lengths: np.ndarray,
    worst: np.ndarray,
    dots: np.ndarray,
    i: int,
    near: np.ndarray,
) -> None:
    """Offer member i and each later member to each other. `near` is scratch."""
    count, one, length, limit = 0, rows[i], lengths[i], worst[i]
    for j in span(i + 1, len(rows)):
        near[np.uint64(count)] = j
        count += length + lengths[j] - np.float32(2) * dots[j] <= max(limit, worst[j])
    for j in near[:count]:
        other, at_least = rows[j], length + lengths[j] - np.float32(2) * dots[j]
        forth = at_least <= worst[i] and not is_listed(lists.ids, one, ids[other])
        back = at_least <= worst[j] and not is_listed(lists.ids, other, ids[one])
        if forth or back:
            distance = squared_distance(vectors[one], vectors[other])
            if forth:
                offer(lists, one, ids[other], distance)
                worst[i] = lists.distances[one, -1]
            if back:
                offer(lists, other, ids[one], distance)
                worst[j] = lists.distances[other, -1]
