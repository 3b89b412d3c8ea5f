"""The groups of a pass of descent: for each own point, those that it lists and those that list it, new ones first."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from operator import call
from typing import Any

import numpy as np

from edgemark.engines.knn.groups import Groups
from edgemark.engines.knn.lists import is_listed
from edgemark.engines.knn.points import Points
from edgemark.graph.ordering import breadth_first
from edgemark.parallel.jit.intrinsics import prefetch
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.pool import claim
from edgemark.parallel.threads import in_threads

_PIECE = 1024
# What an arc or a group needs starts loading this many turns before its own.
_AHEAD = 12
# The farther entries of a young list lead anywhere, so the order of work follows only this many.
_FOLLOWED = 4
_ARC = np.dtype([("point", np.int32), ("other", np.int32), ("new", np.bool_)])
# Cells of a point's row in `reverse`: how many list it, how many of those are new, and from there on who they are.
_ALL, _NEW, _WHO = range(3)


def neighbourhoods(points: Points, ids: np.ndarray, explored: np.ndarray) -> Groups:
    """Collective. An entry of `ids` is new unless its row of `explored` has it, which then becomes that of `ids`."""
    (count, length), pool = ids.shape, points.pool
    arcs, fresh = np.empty(ids.shape, _ARC), np.empty(count, np.int64)
    pool.loop(partial(_list_arcs, ids, explored, points.first, arcs, fresh), count, _PIECE)
    arriving, reverse = points.send_to_owners(arcs.ravel()), np.zeros((count, _WHO + length), np.int32)

    def in_order() -> np.ndarray:
        """In this order, one neighbourhood leaves much of the next in the cache."""
        nearest = ids[:, :_FOLLOWED]
        return np.asarray(
            breadth_first(np.arange(count + 1) * nearest.shape[1], nearest.ravel(), points.first, count, None)
        )

    # The order takes one thread, so it is found beside the bands of `reverse`.
    bands = pairwise(np.linspace(0, count, 2 * points.threads, dtype=np.int64))
    tasks: list[Callable[[], Any]] = [
        partial(_reverse, ids, arriving, points.first, *band, reverse, np.empty(_PIECE, np.int64)) for band in bands
    ]
    order, *_ = in_threads(call, [in_order, *tasks], points.threads)
    fresh += reverse[:, _NEW]
    offsets = offsets_of(np.where(fresh, length + reverse[:, _ALL], 0)[order])
    groups = Groups(offsets, np.empty(offsets[-1], np.int32), fresh[order])
    pool.loop(partial(_gather, arcs, reverse, order, groups), count, _PIECE)
    return groups


@kernel(allocates=False)
def _list_arcs(
    ids: np.ndarray,
    explored: np.ndarray,
    first: int,
    arcs: np.ndarray,
    fresh: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    while True:
        low, high = claim(jobs, thread)
        if low == high:
            return
        for row in range(low, high):
            fresh[row] = 0
            for place in span(0, ids.shape[1]):
                arc = arcs[row, place]
                arc.point, arc.other = ids[row, place], first + row
                arc.new = not is_listed(explored, row, ids[row, place])
                fresh[row] += arc.new
            for place in span(0, ids.shape[1]):
                explored[row, place] = ids[row, place]


@kernel(allocates=False)
def _reverse(
    ids: np.ndarray, arcs: np.ndarray, first: int, low: int, high: int, reverse: np.ndarray, chosen: np.ndarray
) -> None:
    """Fill in these rows. A hub keeps as many of those that list it as it lists itself, new ones before old."""
    for wanted in True, False:
        for start in range(0, len(arcs), len(chosen)):
            count = 0
            for arc in span(start, min(start + len(chosen), len(arcs))):
                chosen[np.uint64(count)], row = arc, arcs[arc].point - first
                count += (arcs[arc].new == wanted) & (row >= low) & (row < high)
            for turn in range(count):
                later, taken = arcs[chosen[min(turn + _AHEAD, count - 1)]].point - first, arcs[chosen[turn]]
                prefetch(ids[later], 0)
                prefetch(reverse[later], 0)
                own = reverse[taken.point - first]
                if own[_ALL] < ids.shape[1]:
                    own[_WHO + own[_ALL]], unlisted = taken.other, not is_listed(ids, taken.point - first, taken.other)
                    own[_ALL], own[_NEW] = own[_ALL] + unlisted, own[_NEW] + (unlisted & wanted)


@kernel(allocates=False)
def _gather(
    arcs: np.ndarray, reverse: np.ndarray, order: np.ndarray, groups: Groups, jobs: np.ndarray, thread: int
) -> None:
    while True:
        low, high = claim(jobs, thread)
        if low == high:
            return
        for group in range(low, high):
            later, row = order[min(group + _AHEAD, high - 1)], order[group]
            for place in range(0, arcs.shape[1] + 6, 7):
                prefetch(arcs[later], place)
            prefetch(reverse[later], 0)
            if not groups.fresh[group]:
                continue
            own, new, old = reverse[row], groups.offsets[group], groups.offsets[group] + groups.fresh[group]
            for arc in arcs[row]:
                groups.members[np.uint64(new if arc.new else old)] = arc.point
                new, old = new + arc.new, old + 1 - arc.new
            for place in range(own[_ALL]):
                groups.members[np.uint64(place + (new if place < own[_NEW] else old - own[_NEW]))] = own[_WHO + place]
