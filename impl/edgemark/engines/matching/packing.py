"""Placing vertices by their size alone: small components, which no cut need touch, and the last resort for balance.

Whatever takes `comm` is collective, and treats the ranks' items as one list, in the order of the ranks.
"""

import heapq

import numpy as np

from edgemark.engines.matching.choice import NOBODY
from edgemark.engines.matching.levels import Level
from edgemark.graph.csr import VERTEX, frozen
from edgemark.graph.ordering import breadth_first
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import offsets_of

# Of densities, by the first bits of a float: 32 for each doubling.
_CLASSES = 2**13


def components(level: Level) -> np.ndarray:
    """For each vertex, the first of its component."""
    firsts = np.zeros(len(level.sizes), VERTEX)
    breadth_first(level.offsets, level.targets, 0, len(firsts), firsts)
    return firsts


def loads_of(groups: np.ndarray, sizes: np.ndarray, count: int, comm: Comm) -> np.ndarray:
    """The sum of the sizes in each of `count` groups. An item of the group NOBODY is in none."""
    loads = np.zeros(count, np.int64)
    _add_up(frozen(groups), frozen(sizes), loads, np.empty(0, np.int64))
    return comm.allreduce(loads)


def loads_before(groups: np.ndarray, sizes: np.ndarray, count: int, comm: Comm) -> np.ndarray:
    """For each item, the sum of the sizes of those before it in its group."""
    loads, before = np.zeros(count, np.int64), np.zeros(len(groups), np.int64)
    _add_up(frozen(groups), frozen(sizes), loads, before)
    return np.asarray(before + of_lower_ranks(loads, comm)[groups])


def of_lower_ranks(loads: np.ndarray, comm: Comm) -> np.ndarray:
    return np.asarray(comm.allgather_array(loads)[: comm.rank].sum(axis=0))


@kernel(allocates=False)
def _add_up(groups: np.ndarray, sizes: np.ndarray, loads: np.ndarray, before: np.ndarray) -> None:
    for item in range(len(groups)):
        if groups[item] != NOBODY:
            if len(before):
                before[item] = loads[np.uint32(groups[item])]
            loads[np.uint32(groups[item])] += sizes[item]


def fill_in_turn(sizes: np.ndarray, loads: np.ndarray, share: int, comm: Comm) -> np.ndarray:
    """A part for each of `sizes`: they fill one part after another up to `share`, which the last in each may pass."""
    start, ends = of_lower_ranks(sizes.sum(keepdims=True), comm)[0], (share - loads).clip(min=0).cumsum()
    return np.asarray(_fill(sizes, start, ends, np.empty(len(sizes), VERTEX)))


@kernel
def _fill(sizes: np.ndarray, filled: int, ends: np.ndarray, parts: np.ndarray) -> np.ndarray:
    part = 0
    for item in range(len(sizes)):
        while filled >= ends[part] and part < len(ends) - 1:
            part += 1
        parts[item], filled = part, filled + sizes[item]
    return parts


def fit_in_turn(sizes: np.ndarray, room: np.ndarray, comm: Comm) -> np.ndarray:
    """A part for each of `sizes` that has the `room`, or NOBODY. Ranks divide the room by what they must place."""
    needs, ends = offsets_of(np.array(comm.allgather(int(sizes.sum())))).tolist(), offsets_of(room.clip(min=0))
    low, high = (need * int(ends[-1]) // max(needs[-1], 1) for need in needs[comm.rank : comm.rank + 2])
    return np.asarray(_next_fit(sizes, np.diff(ends.clip(low, high)), np.full(len(sizes), NOBODY, VERTEX)))


@kernel
def _next_fit(sizes: np.ndarray, room: np.ndarray, parts: np.ndarray) -> np.ndarray:
    part, too_large = 0, np.inf
    for item in range(len(sizes)):
        for _ in range(len(room) if sizes[item] < too_large else 0):
            if sizes[item] <= room[part]:
                parts[item] = part
                room[part] -= sizes[item]
                break
            part = (part + 1) % len(room)
        if parts[item] == NOBODY:
            too_large = min(too_large, sizes[item])
    return parts


def densest_first(level: Level, parts: np.ndarray, limits: np.ndarray, comm: Comm) -> None:
    """Give new `parts` to the vertices that have one: fill them in turn, by falling degree for each unit of size."""
    loads = _classify(level, parts, np.zeros(_CLASSES, np.int64))
    starts = offsets_of(comm.allreduce(loads))[:-1] + of_lower_ranks(loads, comm)
    _fill_by_class(level.sizes, parts, starts, limits)


@kernel
def _classify(level: Level, parts: np.ndarray, loads: np.ndarray) -> np.ndarray:
    """Overwrite each part with the vertex's class, and sum the classes. They take the place of a sort across ranks."""
    for vertex in range(len(parts)):
        if parts[vertex] != NOBODY:
            density = np.float32((level.offsets[vertex + 1] - level.offsets[vertex]) / max(level.sizes[vertex], 1))
            parts[vertex] = _CLASSES - 1 - np.float32(density).view(np.int32) // (2**31 // _CLASSES)
            loads[parts[vertex]] += level.sizes[vertex]
    return loads


@kernel(allocates=False)
def _fill_by_class(sizes: np.ndarray, classes: np.ndarray, starts: np.ndarray, limits: np.ndarray) -> None:
    for vertex in range(len(classes)):
        own = classes[vertex]
        if own != NOBODY:
            classes[vertex] = min(starts[own] // limits[0], len(limits) - 1)
            starts[own] += sizes[vertex]


def repack(sizes: np.ndarray, parts: np.ndarray, count: int, limit: int, comm: Comm) -> int:
    """Bring `parts` within `limit`, in place, or as near as dealing out the heaviest first gets. Return that bound.

    Every rank deals out all the vertices that are too heavy to fit anywhere.
    """
    share = -(-sum(comm.allgather(int(sizes.sum()))) // count)
    order = np.argsort(-sizes, kind="stable")
    heavy, light = np.split(order, [np.count_nonzero(sizes > limit - share + 1)])
    places, loads = _deal(comm.allgatherv(sizes[heavy]), comm.allgatherv(parts[heavy]), count, limit)
    parts[heavy] = places[sum(comm.allgather(len(heavy))[: comm.rank]) :][: len(heavy)]
    # Light vertices stay for as long as their part has room.
    own = parts[light]
    stays = loads[own] + loads_before(own, sizes[light], count, comm) + sizes[light] <= limit
    kept = loads + loads_of(own[stays], sizes[light[stays]], count, comm)
    parts[light[~stays]] = fill_in_turn(sizes[light[~stays]], kept, share, comm)
    return max(limit, int(loads.max()))


def _deal(sizes: np.ndarray, parts: np.ndarray, count: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """New parts and their loads. Heaviest first, vertices stay if all then fit, and else each goes to the emptiest."""
    order = np.argsort(-sizes, kind="stable")
    for may_stay in True, False:
        loads, unplaced, places = [0] * count, [], parts.copy()
        for vertex, size, part in zip(order.tolist(), sizes[order].tolist(), parts[order].tolist(), strict=True):
            if may_stay and loads[part] + size <= limit:
                loads[part] += size
            else:
                unplaced.append((vertex, size))
        emptiest = sorted(zip(loads, range(count), strict=True))
        for vertex, size in unplaced:
            places[vertex] = part = emptiest[0][1]
            loads[part] += size
            heapq.heapreplace(emptiest, (loads[part], part))
        if max(loads) <= limit:
            break
    return places, np.array(loads)
