"""A level of a multilevel hierarchy, and the two ways to make a smaller one: contracting it, and cutting a side out."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from edgemark.engines.matching.choice import NOBODY, whole
from edgemark.graph.csr import VERTEX, Graph, frozen
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import balanced_bounds
from edgemark.parallel.pool import ThreadPool

T = TypeVar("T")

# A hub has this many times the mean degree.
_HUB = 6
_WORTH_SHARING = 2**16


class Level(NamedTuple):
    """An undirected graph whose rows are in no order. A vertex's size sums the weights of those it stands for."""

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    sizes: np.ndarray


def finest(graph: Graph, sizes: np.ndarray | None = None) -> Level:
    block = whole(graph)
    sizes = np.ones(graph.vertices, np.int64) if sizes is None else np.ascontiguousarray(sizes, np.int64)
    return Level(block.offsets, block.targets, block.keys.view(np.float64), frozen(sizes))


def has_hubs(level: Level) -> bool:
    return bool(np.diff(level.offsets).max(initial=0) * len(level.sizes) > _HUB * len(level.targets))


@kernel(allocates=False)
def cut_of(level: Level, parts: np.ndarray) -> float:
    cut = 0.0
    for vertex in range(len(parts)):
        for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
            cut += level.weights[arc] * (parts[np.uint32(level.targets[arc])] != parts[vertex])
    return cut / 2


def in_ranges(pool: ThreadPool | None, offsets: np.ndarray, work: Callable[[int, int], T]) -> list[T]:
    """work(first, last) for each thread's range of rows. Few arcs are left to the caller alone."""
    if pool is None or pool.threads == 1 or offsets[-1] < _WORTH_SHARING:
        return [work(0, len(offsets) - 1)]
    bounds = balanced_bounds(offsets, pool.threads).tolist()
    return pool.each(lambda thread: work(*bounds[thread : thread + 2]), pool.threads)


def contract(level: Level, merged: np.ndarray, pool: ThreadPool | None = None) -> Level:
    """Vertex v becomes merged[v], or is left out if that is NOBODY. Sizes and parallel edges add up, and loops go."""
    count = int(merged.max(initial=NOBODY)) + 1
    members, room = (np.full(count, NOBODY, VERTEX), np.empty(len(merged), VERTEX)), np.zeros(count + 1, np.int64)
    _link_members(level, merged, *members, room)
    offsets, sizes = np.zeros(count + 1, np.int64), np.zeros(count, np.int64)

    def rows(first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
        # The room that goes unused is never touched, so it takes no memory.
        most = room[last] - room[first] + 1
        own = Level(offsets, np.empty(most, VERTEX), np.empty(most), sizes)
        arcs = _contract(level, merged, *members, np.zeros(count, np.int64), first, last, own)
        return own.targets[:arcs], own.weights[:arcs]

    pieces = in_ranges(pool, room, rows)
    targets, weights = map(np.concatenate, zip(*pieces, strict=True)) if len(pieces) > 1 else pieces[0]
    return Level(*map(frozen, (np.cumsum(offsets, out=offsets), targets, weights, sizes)))


def induced(level: Level, vertices: np.ndarray) -> Level:
    """The level with only these vertices."""
    kept = np.full(len(level.sizes), NOBODY, VERTEX)
    kept[vertices] = np.arange(len(vertices))
    return contract(level, kept)


@kernel(allocates=False)
def _link_members(level: Level, merged: np.ndarray, firsts: np.ndarray, nexts: np.ndarray, room: np.ndarray) -> None:
    """`room` becomes the offsets that the coarse rows would have if no arcs merged."""
    for vertex in range(len(merged) - 1, -1, -1):
        if merged[vertex] != NOBODY:
            row = np.uint32(merged[vertex])
            nexts[vertex], firsts[row] = firsts[row], vertex
            room[row + np.uint32(1)] += level.offsets[vertex + 1] - level.offsets[vertex]
    for row in span(0, len(firsts)):
        room[row + np.uint64(1)] += room[row]


@kernel(allocates=False)
def _contract(
    level: Level,
    merged: np.ndarray,
    firsts: np.ndarray,
    nexts: np.ndarray,
    places: np.ndarray,
    first: int,
    last: int,
    coarse: Level,
) -> int:
    """Write these rows' arcs from the start, and each one's degree after its place in `offsets`. Return the arcs.

    places[c] is one past the last arc written to c. If that lies in the current row, the row has such an arc.
    """
    end = 0
    for row in range(first, last):
        start, member = end, firsts[row]
        while member != NOBODY:
            coarse.sizes[row] += level.sizes[member]
            for arc in span(level.offsets[member], level.offsets[member + 1]):
                target = merged[np.uint32(level.targets[arc])]
                if target != row and target != NOBODY:
                    # Without a branch, since whether an arc is new cannot be predicted.
                    coarse.targets[np.uint64(end)], coarse.weights[np.uint64(end)] = target, 0.0
                    place = places[np.uint32(target)]
                    new = place <= start
                    end += new
                    place = end if new else place
                    places[np.uint32(target)] = place
                    coarse.weights[np.uint64(place - 1)] += level.weights[arc]
            member = nexts[member]
        coarse.offsets[row + 1] = end - start
    return end
