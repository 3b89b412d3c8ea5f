"""Placing vertices by their size alone: small components, which no cut need touch, and the last resort for balance."""

import heapq

import numpy as np

from edgemark.engines.matching.levels import Level
from edgemark.graph.csr import VERTEX
from edgemark.graph.ordering import breadth_first


def components(level: Level) -> np.ndarray:
    """For each vertex, the first of its component."""
    firsts = np.zeros(len(level.sizes), VERTEX)
    breadth_first(level.offsets, level.targets, 0, len(firsts), firsts)
    return firsts


def fill_in_turn(sizes: np.ndarray, loads: np.ndarray, share: int) -> np.ndarray:
    """A part for each of `sizes`: they fill one part after another up to `share`, which the last in each may pass."""
    ends = (share - loads).clip(min=0).cumsum()
    return np.asarray(ends.searchsorted(sizes.cumsum() - sizes, "right").clip(max=len(loads) - 1), VERTEX)


def repack(sizes: np.ndarray, parts: np.ndarray, count: int, limit: int) -> int:
    """Bring `parts` within `limit`, in place, or as near as dealing out the heaviest first gets. Return that bound."""
    share = -(-int(sizes.sum()) // count)
    order = np.argsort(-sizes, kind="stable")
    heavy, light = np.split(order, [np.count_nonzero(sizes > limit - share + 1)])
    for may_stay in True, False:
        loads, unplaced, places = [0] * count, [], parts.copy()
        for vertex, size, part in zip(heavy.tolist(), sizes[heavy].tolist(), parts[heavy].tolist(), strict=True):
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
    # Light vertices stay for as long as their part has room.
    light = light[np.argsort(parts[light], kind="stable")]
    own, filled = parts[light], sizes[light].cumsum()
    before = (filled - sizes[light])[own.searchsorted(own)]
    stays = np.array(loads)[own] + filled - before <= limit
    kept = np.array(loads) + np.bincount(own[stays], sizes[light[stays]], count).astype(np.int64)
    places[light[~stays]] = fill_in_turn(sizes[light[~stays]], kept, share)
    parts[:] = places
    return max(limit, *loads)
