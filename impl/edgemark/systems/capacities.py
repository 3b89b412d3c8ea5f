"""What every solver of maximum flow gets: capacities of the size of the flow.

Beside a capacity of 1e18, a float cannot hold a flow of 5, and no library's integers hold an infinite one. No arc need
carry more than a cut does, so lowering capacities to a cut's leaves the same maximum.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from edgemark.graph.csr import Graph, frozen
from edgemark.parallel.jit.kernels import kernel

Layout = TypeVar("Layout")

# Whole numbers up to this add up exactly, in every solver's own type.
_SMALL = 2**24


class FlowNetwork(Generic[Layout]):
    """A solver's layout of a graph. Where capacities must be lowered it is made in the run, which knows the ends."""

    def __init__(self, graph: Graph, lay_out: Callable[[Graph], Layout]) -> None:
        assert graph.weights is not None
        self.graph, self.lay_out, self.largest = graph, lay_out, graph.weights.max(initial=0)
        self.is_exact = self.largest <= _SMALL and not (graph.weights % 1).any()
        self.layout = lay_out(graph) if self.largest <= _SMALL else None

    def between(self, source: int, sink: int) -> Layout:
        graph = self.graph
        assert graph.weights is not None
        bound = np.inf if self.is_exact else _near_cut(graph.offsets, graph.targets, graph.weights, source, sink)
        if self.layout is not None and bound >= self.largest:
            return self.layout
        return self.lay_out(replace(graph, weights=frozen(np.minimum(graph.weights, bound))))


@kernel
def _near_cut(offsets: np.ndarray, targets: np.ndarray, capacities: np.ndarray, source: int, sink: int) -> float:
    """The capacity of a cut in which no arc has more than four times the maximum flow.

    The source's side grows through ever narrower arcs. The path that takes in the sink is itself a flow.
    """
    inside, side = np.zeros(len(offsets) - 1, np.bool_), np.empty(len(offsets) - 1, np.int64)
    inside[source], side[0] = True, source
    count, width, least = 1, np.inf, np.inf
    while least:
        visited = 0
        while visited < count and not inside[sink]:
            for arc in range(offsets[side[visited]], offsets[side[visited] + 1]):
                if capacities[arc] >= width and capacities[arc] > 0 and not inside[targets[arc]]:
                    inside[targets[arc]], side[count] = True, targets[arc]
                    count += 1
            visited += 1
        if inside[sink]:
            break
        cut = width = 0.0
        for vertex in side[:count]:
            for arc in range(offsets[vertex], offsets[vertex + 1]):
                if not inside[targets[arc]]:
                    cut, width = cut + capacities[arc], max(width, capacities[arc] / 4)
        least = min(least, cut)
    return least
