"""The six kernels of LDBC Graphalytics."""

from dataclasses import replace
from functools import cache

import numpy as np

from edgemark.engines.pregel.inference.broadcasts import add_weight
from edgemark.engines.pregel.inference.relaxation import next_band, next_labels
from edgemark.engines.pregel.operations import (
    Step,
    Vertex,
    array_of,
    broadcast,
    halt,
    items,
    neighbours,
    second_neighbours,
    vote_to_halt,
    workspace,
)
from edgemark.engines.pregel.program import Combiner, Program
from edgemark.parallel.jit.kernels import inlined, span

UNREACHED = np.iinfo(np.int32).max


@inlined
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


def _settle_rank(vertex: Vertex, shares: float, step: Step) -> None:
    before = vertex.value
    _spread_rank(vertex, shares, step)
    vertex.change = abs(vertex.value - before)


def _stop_when_settled(step: Step) -> None:
    if step.number > 1 and step.change < step.tolerance:
        halt(step)


# Messages are wide here, since rounding them would keep the change from falling below about 1e-8.
PAGERANK_TO_TOLERANCE = Program(
    _settle_rank,
    value=np.float64,
    message=np.float64,
    combiner=Combiner.SUM,
    parameters={**PAGERANK.parameters, "tolerance": np.float64},
    aggregators={"sunk": Combiner.SUM, "change": Combiner.SUM},
    master=_stop_when_settled,
    dense=True,
)


def _times_weight(share: float, weight: float) -> float:
    return share * weight


@cache
def pagerank(weighted: bool = False, to_tolerance: bool = False) -> Program:
    """`weighted` is for a graph in which the weights of a vertex's arcs have a mean of 1."""
    program = PAGERANK_TO_TOLERANCE if to_tolerance else PAGERANK
    if weighted:
        return replace(program, message=np.float64, dense=False, broadcast_only=True, along=_times_weight)
    return program


def _count_hops(vertex: Vertex, hops: int, step: Step) -> None:
    hops = 0 if step.number == 0 else hops
    if hops < vertex.value:
        vertex.value = hops
        broadcast(vertex, hops + 1)
    vote_to_halt(vertex)


# BFS and SSSP start with only the source awake.
BFS = Program(_count_hops, value=np.int32, message=np.int32, combiner=Combiner.MIN, initial=UNREACHED, monotone=True)
# Read as signed, its values have -1 for the unreached, with no pass over them.
UNSIGNED_BFS = Program(_count_hops, np.uint32, np.uint32, Combiner.MIN, initial=2**32 - 1, monotone=True)


def _shorten(vertex: Vertex, distance: float, step: Step) -> None:
    distance = 0.0 if step.number == 0 else distance
    if distance < vertex.value:
        vertex.value = distance
        broadcast(vertex, distance)
    vote_to_halt(vertex)


SSSP = Program(
    _shorten,
    value=np.float64,
    message=np.float64,
    combiner=Combiner.MIN,
    initial=np.inf,
    along=add_weight,
    monotone=True,
    horizon=next_band,
)


def _adopt_least_label(vertex: Vertex, label: int, step: Step) -> None:
    if step.number == 0:
        # One to one, since the factor is odd. The hub's 0 floods first, most likely the giant component.
        label = (vertex.id - step.hub) * 0x4F1BBCDD & 0x7FFFFFFF
    if label < vertex.value:
        vertex.value = label
        broadcast(vertex, label)
    vote_to_halt(vertex)


# For an undirected graph, where its supersteps are really run: scattered labels pass a horizon few at a time.
WCC = Program(
    _adopt_least_label,
    value=np.uint32,
    message=np.uint32,
    combiner=Combiner.MIN,
    initial=2**31,
    monotone=True,
    horizon=next_labels,
)


def _adopt_least_id(vertex: Vertex, label: int, step: Step) -> None:
    if step.number == 0 or label < vertex.value:
        vertex.value = vertex.id if step.number == 0 else label
        broadcast(vertex, vertex.value)
    vote_to_halt(vertex)


# The same components, as a flood that the engine recognises.
LEAST_ID = Program(_adopt_least_id, value=np.uint32, message=np.uint32, combiner=Combiner.MIN, monotone=True)


def _adopt_commonest_label(vertex: Vertex, labels: np.ndarray, step: Step) -> None:
    best, most, counts = vertex.id if step.number == 0 else vertex.value, 0, workspace(vertex)
    for label in labels:
        counts[label] += 1
        if counts[label] > most or (counts[label] == most and label < best):
            best, most = label, counts[label]
    for label in labels:
        counts[label] = 0
    vertex.value = best
    if step.number < step.iterations:
        broadcast(vertex, best)
    vote_to_halt(vertex)


CDLP = Program(
    _adopt_commonest_label,
    value=np.uint32,
    message=np.uint32,
    workspace=np.uint32,
    both_ways=True,
    parameters={"iterations": np.int64},
    checked=False,
)

# A vertex with more arcs is a hub. Reading the whole row of any other costs less than a message.
_FEW_ARCS = 32
_NEIGHBOUR, _HEARD = 1, 2


@inlined
def _arcs_in_short_rows(vertex: Vertex, marks: np.ndarray) -> float:
    """An arc between two such rows is in both, so it counts a half in each."""
    own, halves = neighbours(vertex), 0
    for arc in span(0, len(own)):
        marks[np.uint32(own[arc])] = 1 + (len(second_neighbours(vertex, arc)) > _FEW_ARCS)
    previous = -1
    for arc in span(0, len(own)):
        row = second_neighbours(vertex, arc)
        if len(row) <= _FEW_ARCS and own[arc] != previous:
            for place in span(0, len(row)):
                halves += marks[np.uint32(row[place])]
        previous = own[arc]
    return halves / 2


@inlined
def _arcs_in_lists(vertex: Vertex, lists: np.ndarray, marks: np.ndarray) -> float:
    for other in neighbours(vertex):
        marks[np.uint32(other)] = _NEIGHBOUR
    arcs = 0
    for message in lists:
        listed = items(message)
        if not marks[listed[0]] & _HEARD:  # A mutual neighbour's list comes twice.
            marks[listed[0]] |= _HEARD
            for place in span(1, len(listed)):
                arcs += marks[listed[place]] & _NEIGHBOUR
    return float(arcs)


def _count_arcs_among_neighbours(vertex: Vertex, lists: np.ndarray, step: Step) -> None:
    """An arc between hubs is sent only by the lesser one, which keeps every list short (Chiba and Nishizeki, 1985)."""
    marks, own, distinct = workspace(vertex), neighbours(vertex), 0
    if step.number == 0 and vertex.degree > _FEW_ARCS:
        busier, count = np.empty(len(own) + 1, np.uint32), 1
        busier[0] = vertex.id
        for arc in span(0, len(own)):
            degree, busier[count] = len(second_neighbours(vertex, arc)), own[arc]
            count += (degree > vertex.degree) | ((degree == vertex.degree) & (own[arc] > vertex.id))
        if count > 1:
            broadcast(vertex, busier[:count])
    arcs = _arcs_in_lists(vertex, lists, marks) if step.number else _arcs_in_short_rows(vertex, marks)
    for arc in span(0, len(own)):
        distinct += marks[np.uint32(own[arc])] > 0
        marks[np.uint32(own[arc])] = 0
    vertex.value += (1 if step.directed else 2) * arcs / max(distinct * (distinct - 1), 1)
    vote_to_halt(vertex)


LCC = Program(
    _count_arcs_among_neighbours,
    value=np.float64,
    message=array_of(np.uint32),
    workspace=np.uint8,
    both_ways=True,
    two_hops=True,
    checked=False,
)
