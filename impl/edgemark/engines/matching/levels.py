"""A level of a multilevel hierarchy, and the two ways to make a smaller one: contracting it, and cutting a side out."""

from typing import NamedTuple

import numpy as np

from edgemark.engines.matching.choice import NOBODY, whole
from edgemark.graph.csr import VERTEX, Graph, frozen
from edgemark.parallel.jit.kernels import kernel, span

# A hub has this many times the mean degree.
_HUB = 6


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


def contract(level: Level, merged: np.ndarray) -> Level:
    """Vertex v becomes merged[v], or is left out if that is NOBODY. Sizes and parallel edges add up, and loops go."""
    count, arcs = int(merged.max(initial=NOBODY)) + 1, len(level.targets)
    # The room that goes unused is never touched, so it takes no memory.
    coarse = Level(
        np.zeros(count + 1, np.int64), np.empty(arcs + 1, VERTEX), np.empty(arcs + 1), np.zeros(count, np.int64)
    )
    firsts, places = np.full(count, NOBODY, VERTEX), np.zeros(count, np.int64)
    _contract(level, merged, firsts, np.empty(len(merged), VERTEX), places, coarse)
    arcs = coarse.offsets[-1]
    return Level(*map(frozen, (coarse.offsets, coarse.targets[:arcs], coarse.weights[:arcs], coarse.sizes)))


def induced(level: Level, vertices: np.ndarray) -> Level:
    """The level with only these vertices."""
    kept = np.full(len(level.sizes), NOBODY, VERTEX)
    kept[vertices] = np.arange(len(vertices))
    return contract(level, kept)


@kernel(allocates=False)
def _contract(
    level: Level, merged: np.ndarray, firsts: np.ndarray, nexts: np.ndarray, places: np.ndarray, coarse: Level
) -> None:
    """places[c] is one past the last arc written to c. If that lies in the current row, the row has such an arc."""
    for vertex in range(len(merged) - 1, -1, -1):
        if merged[vertex] != NOBODY:
            nexts[vertex], firsts[merged[vertex]] = firsts[merged[vertex]], vertex
    end = 0
    for row in range(len(firsts)):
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
        coarse.offsets[row + 1] = end
