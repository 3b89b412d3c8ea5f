"""Checking a graph and placing the work, apart from the kernels, whose cache keys cover no GPU code."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.structure.brandes import sum_dependencies
from edgemark.engines.structure.cores import peel_cores
from edgemark.engines.structure.leiden import find_communities
from edgemark.engines.structure.orientation import count_triangles
from edgemark.engines.structure.share import Share
from edgemark.graph.csr import Graph
from edgemark.graph.widths import require_narrow
from edgemark.parallel.placement import placed


def triangles(graph: Graph, *, comm: Any = None, threads: int | None = 1, device: str = "cpu") -> np.ndarray:
    return count_triangles(_share("counting triangles", graph, comm, threads, device))


def core_numbers(graph: Graph, *, comm: Any = None, threads: int | None = 1, device: str = "cpu") -> np.ndarray:
    return peel_cores(_share("finding cores", graph, comm, threads, device))


def betweenness(
    graph: Graph, sources: Sequence[int], *, comm: Any = None, threads: int | None = 1, device: str = "cpu"
) -> np.ndarray:
    """The sum of each vertex's dependencies on `sources`, by hops. A source has none on itself."""
    return sum_dependencies(_share("betweenness", graph, comm, threads, device, arcs=True), sources)


def communities(
    graph: Graph,
    resolution: float = 1.0,
    iterations: int = 2,
    *,
    comm: Any = None,
    threads: int | None = 1,
    device: str = "cpu",
) -> np.ndarray:
    """Labels from 0, of connected communities. Each iteration starts from the last one's."""
    return find_communities(_share("finding communities", graph, comm, threads, device), resolution, iterations)


def _share(what: str, graph: Graph, comm: Any, threads: int | None, device: str, arcs: bool = False) -> Share:
    """Unless it takes `arcs`, the graph must be undirected."""
    require_narrow(graph, what)
    if graph.directed and not arcs:
        raise InputError(f"{what} needs an undirected graph")
    return Share(graph, *placed(what, comm, threads, device, on_gpu=False)[:2])
