"""A directed graph's arcs reversed, which its store holds for every system that pulls."""

from dataclasses import replace

import numpy as np

from edgemark.graph.csr import Graph

_NAMES = "reversed_offsets", "reversed_targets"


def with_reversed_arcs(graph: Graph, reverse: Graph) -> Graph:
    return replace(graph, extras=graph.extras | dict(zip(_NAMES, (reverse.offsets, reverse.targets), strict=True)))


def reversed_arcs(graph: Graph) -> list[np.ndarray]:
    """Their offsets and targets, or nothing if the graph does not come with them."""
    return [graph.extras[name] for name in _NAMES if name in graph.extras]
