"""PageRank, BFS, SSSP and WCC as LDBC Graphalytics defines them."""

import numpy as np

from edgemark.engines.pregel.program import Combiner, Program, Step, Vertex, broadcast, vote_to_halt

UNREACHED = np.iinfo(np.int32).max


def _spread_rank(vertex: Vertex, shares: float, step: Step) -> None:
    if step.number == 0:
        vertex.value = 1 / step.vertices
    else:
        vertex.value = (1 - step.damping + step.damping * step.sunk) / step.vertices + step.damping * shares
    if step.number == step.iterations:
        vote_to_halt(vertex)
    elif vertex.degree:
        broadcast(vertex, vertex.value / vertex.degree)
    else:
        vertex.sunk = vertex.value


PAGERANK = Program(
    _spread_rank,
    value=np.float64,
    message=np.float32,
    combined=np.float64,
    combiner=Combiner.SUM,
    parameters={"iterations": np.int64, "damping": np.float64},
    aggregators={"sunk": Combiner.SUM},
    dense=True,
)


def _count_hops(vertex: Vertex, hops: int, step: Step) -> None:
    hops = 0 if step.number == 0 else hops
    if hops < vertex.value:
        vertex.value = hops
        broadcast(vertex, hops + 1)
    vote_to_halt(vertex)


# BFS and SSSP start with only the source awake.
BFS = Program(_count_hops, value=np.int32, message=np.int32, combiner=Combiner.MIN, initial=UNREACHED, monotone=True)


def _shorten(vertex: Vertex, distance: float, step: Step) -> None:
    distance = 0.0 if step.number == 0 else distance
    if distance < vertex.value:
        vertex.value = distance
        broadcast(vertex, distance)
    vote_to_halt(vertex)


def _add_weight(distance: float, weight: float) -> float:
    return distance + weight


def _next_band(nearest: float, step: Step) -> float:
    """Near vertices go first, as in delta-stepping (Meyer and Sanders, 2003), so few go twice."""
    return nearest + 8 * step.mean_weight / step.mean_degree**1.5


SSSP = Program(
    _shorten,
    value=np.float64,
    message=np.float64,
    combiner=Combiner.MIN,
    initial=np.inf,
    along=_add_weight,
    monotone=True,
    horizon=_next_band,
)


def _adopt_least_label(vertex: Vertex, label: int, step: Step) -> None:
    if step.number == 0:
        # One to one, since the factor is odd. The hub's 0 floods first, most likely the giant component.
        label = (vertex.id - step.hub) * 0x4F1BBCDD & 0x7FFFFFFF
    if label < vertex.value:
        vertex.value = label
        broadcast(vertex, label)
    vote_to_halt(vertex)


def _next_labels(least: float, step: Step) -> float:
    """Labels are scattered, so few of any component's are the first to pass: a vertex changes seldom."""
    return 4 * least


# It needs an undirected graph.
WCC = Program(
    _adopt_least_label,
    value=np.uint32,
    message=np.uint32,
    combiner=Combiner.MIN,
    initial=2**31,
    monotone=True,
    horizon=_next_labels,
)
