"""The analytics' passes over lists, on the CPU. Each is a `ThreadPool.loop` over `vertices`."""

from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.dynamic.backend import BOTTOM_UP, DEPENDANTS, FARTHEST, PULL, PUSH, Labels
from edgemark.engines.dynamic.blocks import Blocks, Mask, column_at, is_seen, list_of
from edgemark.parallel.jit.intrinsics import compare_and_swap, prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import claim

_AHEAD = 4
# In words: a cache line, and how far ahead a list is loaded.
_LINE, _STREAMED = 16, 80


@kernel(allocates=False)
def sweep(
    step: int,
    blocks: Blocks,
    mask: Mask,
    labels: Labels,
    level: float,
    vertices: np.ndarray,
    found: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> int:
    """Return how many vertices this thread has put in `found`. BOTTOM_UP looks for neighbours within `level`."""
    count, piece = 0, claim(jobs, thread)
    while piece[0] < piece[1]:
        count = _sweep_piece(step, (blocks, mask, labels), level, vertices, piece, found, count)
        piece = claim(jobs, thread)
    return count


@inlined
def _sweep_piece(
    step: int, search: Any, level: float, vertices: np.ndarray, piece: tuple[int, int], found: np.ndarray, count: int
) -> int:
    blocks, mask, labels = search
    distances, masked = labels.distances, mask.by_time or mask.by_type
    for turn in range(piece[0], piece[1]):
        vertex = vertices[turn]
        own = distances[np.uint32(vertex)]
        prefetch(blocks.words, list_of(blocks, vertices[min(turn + _AHEAD, len(vertices) - 1)])[0])
        start, degree, capacity = list_of(blocks, vertex)
        weights, best = column_at(blocks, start, capacity, 0), own
        if step == PUSH:
            for place in range(degree):
                target = np.uint32(blocks.words[np.uint64(start + place)])
                offered = own + (blocks.reals[np.uint64(weights + place)] if labels.weighted else 1.0)
                if offered < distances[target] or offered < own:
                    if masked and not is_seen(blocks, mask, start, capacity, place):
                        continue
                    if offered < own:
                        labels.negative[0] = 1
                    elif _lower(distances, target, offered):
                        count = _note(labels, target, found, count)
        elif step == BOTTOM_UP:
            for place in range(degree):
                near = distances[np.uint32(blocks.words[np.uint64(start + place)])] <= level
                if near and is_seen(blocks, mask, start, capacity, place):
                    best = level + 1
                    break
        else:
            for place in range(degree):
                if is_seen(blocks, mask, start, capacity, place):
                    other = blocks.words[start + place]
                    length = blocks.reals[weights + place] if labels.weighted else 1.0
                    if step == PULL:
                        best = min(best, distances[other] + length)
                    elif step == DEPENDANTS:
                        if own + length <= distances[other] < np.inf:
                            count = _note(labels, other, found, count)
                    elif distances[other] < own and distances[other] + length <= own:
                        count = _note(labels, vertex, found, count)
                        break
        if best < own:
            distances[vertex], found[count] = best, vertex
            count += 1
    return count


@inlined
def _lower(distances: np.ndarray, vertex: int, offered: float) -> bool:
    held = distances[vertex]
    while offered < held:
        done, held = compare_and_swap(distances, vertex, held, offered)
        if done:
            return True
    return False


@inlined
def _note(labels: Labels, vertex: int, found: np.ndarray, count: int) -> int:
    if labels.marks[vertex] or not compare_and_swap(labels.marks, vertex, 0, 1)[0]:
        return count
    found[count] = vertex
    return count + 1


class Piles(NamedTuple):
    """Vertices whose arcs are yet to be tried: those up to the horizon are near, and the others wait in `far`."""

    near: np.ndarray
    far: np.ndarray
    is_far: np.ndarray
    # One cell each.
    far_count: np.ndarray
    horizon: np.ndarray
    # A new horizon lies this share of the way from the least distance in `far` to the mean one.
    share: float


@kernel(allocates=False)
def sort_found(piles: Piles, labels: Labels, found: np.ndarray) -> int:
    """Sort the vertices that were found into the piles, and return how many are near."""
    distances, near, far = labels.distances, 0, piles.far_count[0]
    for vertex in found:
        labels.marks[vertex] = 0
        if distances[vertex] <= piles.horizon[0]:
            piles.near[near] = vertex
            near += 1
            piles.is_far[vertex] &= 1
        else:
            if not piles.is_far[vertex]:
                piles.far[far] = vertex
                far += 1
            # The low bit says that it is in the pile, and the other that it is still due.
            piles.is_far[vertex] = 3
    piles.far_count[0] = far
    return near


@kernel(allocates=False)
def next_horizon(piles: Piles, labels: Labels) -> float:
    """Keep those in the far pile that are still due, and return a horizon for them: an endless one if there is none."""
    distances, least, total, due = labels.distances, np.inf, 0.0, 0
    for turn in range(piles.far_count[0]):
        vertex = piles.far[turn]
        if piles.is_far[vertex] == 3:
            least, total, piles.far[due] = min(least, distances[vertex]), total + distances[vertex], vertex
            due += 1
        else:
            piles.is_far[vertex] = 0
    piles.far_count[0] = due
    return min(least + piles.share * max(total / due - least, 0.0), FARTHEST) if due else np.inf


@kernel(allocates=False)
def move_horizon(piles: Piles, labels: Labels, horizon: float) -> int:
    """Return how many vertices of the far pile have come near."""
    near = far = 0
    for turn in range(piles.far_count[0]):
        vertex = piles.far[turn]
        if labels.distances[vertex] <= horizon:
            piles.near[near], piles.is_far[vertex] = vertex, 0
            near += 1
        else:
            piles.far[far] = vertex
            far += 1
    piles.far_count[0], piles.horizon[0] = far, horizon
    return near


@kernel(allocates=False)
def run_ahead(
    search: tuple[Blocks, Mask, Labels, Piles], near: int, most_arcs: int, found: np.ndarray
) -> tuple[int, int]:
    """Go on alone until a frontier has `most_arcs`. Return its length, and the arcs that were tried before it."""
    blocks, mask, labels, piles = search
    tried = 0
    while near:
        arcs = 0
        for turn in range(near):
            arcs += list_of(blocks, piles.near[turn])[1]
            if arcs >= most_arcs:
                return near, tried
        tried += arcs
        count = _sweep_piece(PUSH, (blocks, mask, labels), 0.0, piles.near[:near], (np.int64(0), near), found, 0)
        near = sort_found(piles, labels, found[:count])
        if not near:
            near = move_horizon(piles, labels, next_horizon(piles, labels))
    return 0, tried


@kernel(allocates=False)
def spread(
    pulling: bool,
    blocks: Blocks,
    mask: Mask,
    shares: np.ndarray,
    vertices: np.ndarray,
    sums: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    """Add to each vertex's sum the shares of those in its list, or add its share to their sums."""
    masked = mask.by_time or mask.by_type
    first, stop = claim(jobs, thread)
    while first < stop:
        for turn in range(first, stop):
            later, length, _ = list_of(blocks, vertices[min(turn + 3 * _AHEAD, len(vertices) - 1)])
            for place in range(0, _STREAMED, _LINE):
                prefetch(blocks.words, later + min(place, length))
            vertex = np.uint32(vertices[turn])
            start, degree, capacity = list_of(blocks, vertex)
            if pulling and not masked:
                sums[vertex] += _sum_of(shares, blocks.words, start, start + degree)
            elif pulling:
                total = 0.0
                for place in range(degree):
                    if is_seen(blocks, mask, start, capacity, place):
                        total += shares[np.uint32(blocks.words[np.uint64(start + place)])]
                sums[vertex] += total
            else:
                share = shares[vertex]
                for place in range(degree):
                    if not masked or is_seen(blocks, mask, start, capacity, place):
                        sums[np.uint32(blocks.words[np.uint64(start + place)])] += share
        first, stop = claim(jobs, thread)


@inlined
def _sum_of(shares: np.ndarray, words: np.ndarray, start: int, stop: int) -> float:
    """Four at a time, so that no load waits for a sum, and the end of most lists is no surprise."""
    a = b = c = d = 0.0
    for turn in span(0, stop - start >> 2):
        four = np.uint64(start) + np.uint64(4) * turn
        prefetch(words, four + np.uint64(_STREAMED))
        a += shares[np.uint32(words[four])]
        b += shares[np.uint32(words[four + np.uint64(1)])]
        c += shares[np.uint32(words[four + np.uint64(2)])]
        d += shares[np.uint32(words[four + np.uint64(3)])]
    for back in range(3 if stop > start else 0):
        a += shares[np.uint32(words[np.uint64(max(stop - 1 - back, start))])] * (back < stop - start & 3)
    return a + b + c + d
