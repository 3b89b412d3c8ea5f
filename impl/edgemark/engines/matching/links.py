"""A partition that knows what moving a vertex would gain, and keeps that up to date as vertices move.

A vertex has the weight of its edges within its part, and a link to each other part that it touches. Both are made on
first use, so the interior costs nothing. Sums of weights must be exact: a link of weight zero counts as absent.
"""

from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.matching.choice import NOBODY
from edgemark.engines.matching.heap import push
from edgemark.engines.matching.levels import Level, weight_of
from edgemark.engines.matching.packing import loads_of
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import inlined, span
from edgemark.parallel.mpi.comm import Comm

# A vertex's links start at `first`. `search` is the last one that moved it.
_STATE = np.dtype([("inner", np.float64), ("first", np.int64), ("links", np.int64), ("search", np.int64)])
_LINK = np.dtype([("weight", np.float64), ("part", np.int64)])
# A vertex with fewer neighbours keeps its links in a list.
_LISTED = 32


class Linked(NamedTuple):
    # Of the ghosts too, which never move.
    parts: np.ndarray
    # For each part: the sum of its vertices' sizes, and the most that this may be.
    loads: np.ndarray
    limits: np.ndarray
    # For each vertex, its place among `states`. Those that have no links yet share place 0, which stays blank.
    places: np.ndarray
    states: np.ndarray
    # The `weight` of link 0 counts the states, and its `part` is the place of the next vertex's links.
    links: np.ndarray


def linked(level: Level, parts: np.ndarray, limits: np.ndarray) -> Linked:
    links = np.empty(min(2 * len(level.targets) + len(parts), len(limits) * len(parts)) + 1, _LINK)
    states = np.empty(len(parts) + 1, _STATE)
    links[0], states[0] = (0, 1), (0, 0, 0, 0)
    loads = loads_of(parts[: len(level.sizes)], level.sizes, len(limits), Comm())
    return Linked(parts, loads, limits, np.zeros(len(parts), VERTEX), states, links)


@inlined
def state_of(partition: Linked, vertex: int) -> Any:
    return partition.states[np.uint32(partition.places[vertex])]


@inlined
def connect(level: Level, partition: Linked, vertex: int) -> None:
    """Make a vertex's links. One with many neighbours gets a link to every part, in order, which needs no search.

    Where the parts are too many for that, it gets a hash table.
    """
    links, count = partition.links, len(partition.loads)
    links[0].weight += 1
    partition.places[vertex] = int(links[0].weight)
    state = state_of(partition, vertex)
    start, stop = level.offsets[vertex], level.offsets[vertex + 1]
    state.first, state.inner, state.links, state.search = links[0].part, 0.0, 0, 0
    if count <= 2 * (stop - start) + 1:
        for part in range(count):
            links[state.first + part].part, links[state.first + part].weight = part, 0.0
        state.links = count
    elif stop - start >= _LISTED:
        state.links = 2 * (stop - start) + 1
        for place in span(state.first, state.first + state.links):
            links[place].part, links[place].weight = NOBODY, 0.0
    links[0].part += state.links or stop - start + 1
    for arc in span(start, stop):
        _add(partition, vertex, partition.parts[np.uint32(level.targets[arc])], weight_of(level, arc))


@inlined
def best_move(level: Level, partition: Linked, vertex: int) -> tuple[int, float]:
    """The neighbouring part with room that gains most, or NOBODY, and the gain. Of equals, the emptiest."""
    state = state_of(partition, vertex)
    best, heaviest, most_room = NOBODY, 0.0, 0
    for place in span(state.first, state.first + state.links):
        link = partition.links[place]
        if link.weight >= heaviest and link.weight > 0:
            room = partition.limits[np.uint64(link.part)] - partition.loads[np.uint64(link.part)]
            if room >= level.sizes[vertex] and (link.weight > heaviest or room > most_room):
                best, heaviest, most_room = link.part, link.weight, room
    return best, heaviest - state.inner


@inlined
def move(level: Level, partition: Linked, vertex: int, target: int, heap: np.ndarray, queued: int, least: float) -> int:
    """Move a vertex, and queue the neighbours that would gain more than `least` by following. Return the new size."""
    state, source = state_of(partition, vertex), partition.parts[vertex]
    link, inner = partition.links[_link(partition, vertex, target)], state.inner
    state.inner, link.weight = link.weight, 0.0
    partition.links[_link(partition, vertex, source)].weight = inner
    partition.loads[source] -= level.sizes[vertex]
    partition.loads[target] += level.sizes[vertex]
    for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
        other = np.uint32(level.targets[arc])
        if other >= len(level.sizes):
            continue
        if not partition.places[other]:
            connect(level, partition, other)
        _add(partition, other, source, -weight_of(level, arc))
        gain = _add(partition, other, target, weight_of(level, arc))
        if gain > least:
            queued = push(heap, queued, gain, other)
    partition.parts[vertex] = target
    return queued


@inlined
def _add(partition: Linked, vertex: int, part: int, weight: float) -> float:
    """Add to a vertex's edges into a part. Return what moving there would gain, or minus infinity if it is there."""
    state = state_of(partition, vertex)
    if partition.parts[vertex] == part:
        state.inner += weight
        return -np.inf
    link = partition.links[_link(partition, vertex, part)]
    link.weight += weight
    return float(link.weight - state.inner)


@inlined
def _link(partition: Linked, vertex: int, part: int) -> np.uint64:
    """The place of a vertex's link to another part, which is made if need be."""
    state, links = state_of(partition, vertex), partition.links
    if state.links == len(partition.loads):
        return np.uint64(state.first + part)
    free = end = np.uint64(state.first + state.links)
    if state.links > _LISTED:
        probe = np.uint64(state.first) + np.uint64(part * 40503) % np.uint64(state.links)
        for _ in range(state.links):
            if links[probe].part == part:
                return probe
            free = probe if free == end and links[probe].weight == 0 else free
            if links[probe].part == NOBODY:
                break
            probe = probe + np.uint64(1) if probe + np.uint64(1) < end else np.uint64(state.first)
        links[free].part = part
        return free
    for place in span(state.first, state.first + state.links):
        if links[place].part == part:
            return np.uint64(place)
        if links[place].weight == 0:
            free = np.uint64(place)
    state.links += free == end
    links[free].part, links[free].weight = part, 0.0
    return free
