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
    newcomers,
    offer,
    squared_distance,
    take_offers,
)
from edgemark.engines.knn.points import Points
from edgemark.parallel.intrinsics import prefetch
from edgemark.parallel.kernels import inlined, kernel, span
from edgemark.parallel.partition import balanced_bounds, balanced_spans
from edgemark.parallel.threads import in_threads

_ROWS_AT_ONCE = 128
# Up to this size, a call to BLAS costs more than the products themselves.
_SMALL_GROUP = 64
# A rank borrows about as many points at a time as it owns, or this many.
_BORROWED = 2**18
# The farther entries of a young list lead anywhere, so the order of work follows only this many.
_FOLLOWED = 4
_ARC = np.dtype([("point", np.int32), ("other", np.int32), ("new", np.bool_)])


class Groups(NamedTuple):
    """Group g is members[offsets[g]:offsets[g + 1]]. Only pairs with one of its first fresh[g] are compared."""

    offsets: np.ndarray
    members: np.ndarray
    fresh: np.ndarray


def compare(points: Points, lists: Lists, groups: Groups) -> None:
    """Collective. Offer the members of each of this rank's groups to each other."""
    if points.comm.size == 1:
        _in_threads(points.vectors, points.ids, lists, groups, points.threads)
        return
    turns = max(points.comm.share(len(groups.members) // max(len(points.ids), _BORROWED) + 1))
    for low, high in pairwise(balanced_bounds(groups.offsets, turns)):
        offsets = groups.offsets[low : high + 1]
        ids, rows = np.unique(groups.members[offsets[0] : offsets[-1]], return_inverse=True)
        borrowed = points.borrow(ids)
        copies = lists_of(borrowed(lists.ids), borrowed(lists.distances))
        before = copies.ids.copy()
        local = Groups(offsets - offsets[0], rows.astype(np.int32), groups.fresh[low:high])
        _in_threads(borrowed(points.vectors), ids, copies, local, points.threads)
        gained = newcomers(copies.ids, before)
        offers = np.empty(np.count_nonzero(gained), OFFER)
        offers["point"] = np.repeat(ids, gained.sum(axis=1))
        offers["other"], offers["distance"] = copies.ids[gained], copies.distances[gained]
        take_offers(lists, points.send_to_owners(offers), points.first)
        points.comm.counters["rounds"] += 1


def _in_threads(vectors: np.ndarray, ids: np.ndarray, lists: Lists, groups: Groups, threads: int) -> None:
    largest = np.diff(groups.offsets).max(initial=0)

    def work(part: slice) -> None:
        shapes = (largest, vectors.shape[1]), largest, largest, _ROWS_AT_ONCE * largest
        scratch = *(np.empty(shape, np.float32) for shape in shapes), np.empty(largest + 1, np.uint32)
        _compare(vectors, ids, lists, groups, part.start, part.stop, scratch)

    # The empty part loads the kernel even on a rank that has no group.
    list(in_threads(work, [slice(0, 0), *balanced_spans(groups.offsets, 16 * threads)], threads))


@kernel(_nrt=False)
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
    for group in range(low, high):
        rows, fresh = groups.members[groups.offsets[group] : groups.offsets[group + 1]], groups.fresh[group]
        size = len(rows)
        for row in groups.members[groups.offsets[group + 1] :][: _SMALL_GROUP // 2]:
            prefetch(lists.ids[row], 0)
            prefetch(lists.distances[row], lists.ids.shape[1] - 1)
        for i in span(0, size if fresh else 0):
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


@kernel(_nrt=True)
def _products(block: np.ndarray, dots: np.ndarray) -> None:
    """Apart from its caller, which counts no references: threads would fight over the shared arrays' counts."""
    np.dot(block[: len(dots)], block.T, dots)


@kernel(fastmath={"reassoc", "contract"}, _nrt=False)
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


def neighbourhoods(points: Points, lists: Lists, new: np.ndarray) -> Groups:
    """Collective. For each own point: those that it lists and those that list it, new ones first."""
    arcs = np.empty(lists.ids.size, _ARC)
    arcs["point"], arcs["new"] = lists.ids.ravel(), new.ravel()
    arcs["other"] = np.repeat(points.ids, lists.ids.shape[1])
    return Groups(
        *_gather(lists.ids, new, points.send_to_owners(arcs), points.first, _flood_order(lists.ids, points.first))
    )


@kernel
def _flood_order(ids: np.ndarray, first: int) -> np.ndarray:
    """Own points, breadth first along their lists. One neighbourhood then leaves much of the next in the cache."""
    order, seen = np.empty(len(ids), np.int32), np.zeros(len(ids), np.bool_)
    visited = queued = 0
    for start in range(len(ids)):
        if not seen[start]:
            order[queued], seen[start], queued = start, True, queued + 1
        while visited < queued:
            for neighbour in ids[order[visited], :_FOLLOWED]:
                if 0 <= neighbour - first < len(ids) and not seen[neighbour - first]:
                    order[queued], seen[neighbour - first], queued = neighbour - first, True, queued + 1
            visited += 1
    return order


@kernel
def _gather(
    ids: np.ndarray, new: np.ndarray, arcs: np.ndarray, first: int, order: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, length = ids.shape
    # A hub keeps as many of those that list it as it lists itself, new ones before old.
    extra, extras, new_extras = np.empty_like(ids), np.zeros(count, np.int32), np.zeros(count, np.int32)
    for wanted in True, False:
        for i in range(len(arcs)):
            row = arcs[i].point - first
            if arcs[i].new == wanted and extras[row] < length and not is_listed(ids, row, arcs[i].other):
                extra[row, extras[row]] = arcs[i].other
                extras[row] += 1
                new_extras[row] += wanted

    offsets, fresh = np.zeros(count + 1, np.int64), np.empty(count, np.int64)
    members, end = np.empty(ids.size + extras.sum(), np.int32), 0
    for group, row in enumerate(order):
        for wanted in True, False:
            for place in range(length):
                if new[row, place] == wanted:
                    members[end], end = ids[row, place], end + 1
            for place in range(0, new_extras[row]) if wanted else range(new_extras[row], extras[row]):
                members[end], end = extra[row, place], end + 1
            if wanted:
                fresh[group] = end - offsets[group]
                if not fresh[group]:
                    break
        offsets[group + 1] = end
    return offsets, members[:end], fresh
