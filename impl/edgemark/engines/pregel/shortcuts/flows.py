"""Maximum flow on one rank: push-relabel that discharges the highest vertex first, which supersteps cannot do.

It has the global relabelling and the gaps of Cherkassky and Goldberg (1997). A first stage moves excess to the sink,
and a second returns the rest to the source.
"""

from typing import NamedTuple

import numpy as np

from edgemark.engines.pregel.rows import NO_WEIGHTS, Rows, joined, transposed
from edgemark.graph.csr import Graph
from edgemark.graph.widths import require_narrow
from edgemark.parallel.jit.kernels import inlined, kernel, span

# In arcs read: what a vertex adds to the cost of relabelling it, alone or with all others.
_RELABEL_COST, _VERTEX_COST = 12, 6
# A vertex's `cursor` is its first arc that may lead downhill. `next_active` links those of its height that hold excess,
# and `before` and `after` all of that height.
_LINKS = [(name, np.uint32) for name in ("height", "next_active", "before", "after")]
_VERTEX = np.dtype([("excess", np.float64), ("cursor", np.int64), *_LINKS], align=True)
_LEVEL = np.dtype([("active", np.uint32), ("first", np.uint32)], align=True)


class _Network(NamedTuple):
    offsets: np.ndarray
    targets: np.ndarray
    # For each arc, the place of the opposite one in its row, and the capacity that is left.
    back: np.ndarray
    room: np.ndarray
    # The count of vertices stands for no vertex in a list, and is the height of one that cannot reach the root.
    vertices: np.ndarray
    levels: np.ndarray
    queue: np.ndarray


class Flows:
    def __init__(self, graph: Graph, *, threads: int = 1) -> None:
        require_narrow(graph, "a maximum flow")
        assert graph.weights is not None
        self.capacities, rows = graph.weights, Rows(graph.offsets, graph.targets, NO_WEIGHTS)
        self.real: np.ndarray | slice = slice(None)
        if graph.directed:
            rows, self.real = joined(rows, transposed(rows, graph.vertices, threads), True, threads)
        self.rows = rows.unsigned()
        self.back = np.empty(rows.size, np.uint32)
        _find_opposites(self.rows.columns, self.back, np.zeros(graph.vertices, np.uint32))

    def run(self, source: int, sink: int) -> np.ndarray:
        """The flow on each of the graph's arcs."""
        count, room = len(self.rows.offsets) - 1, np.zeros(len(self.back))
        room[self.real] = self.capacities
        lists = np.zeros(count + 1, _VERTEX), np.empty(count + 1, _LEVEL), np.empty(count, np.uint32)
        _maximise(_Network(self.rows.offsets, self.rows.columns, self.back, room, *lists), source, sink)
        flows: np.ndarray = room[self.real]
        return np.maximum(np.subtract(self.capacities, flows, out=flows), 0, out=flows)


@kernel(allocates=False)
def _find_opposites(targets: np.ndarray, back: np.ndarray, seen: np.ndarray) -> None:
    """Rows are in rising order, so a vertex meets the arcs that enter it in the order of its own."""
    for arc in span(0, len(targets)):
        back[arc] = seen[targets[arc]]
        seen[targets[arc]] += 1


@inlined
def _arcs(network: _Network, vertex: int) -> range:
    return span(network.offsets[vertex], network.offsets[vertex + np.uint64(1)])


@inlined
def _opposite(network: _Network, arc: int) -> np.uint64:
    return np.uint64(network.offsets[network.targets[arc]] + network.back[arc])


@inlined
def _push(network: _Network, arc: int, amount: float) -> None:
    network.room[arc] -= amount
    network.room[_opposite(network, arc)] += amount
    network.vertices[network.targets[arc]].excess += amount


@inlined
def _activate(network: _Network, vertex: int) -> None:
    level = network.levels[network.vertices[vertex].height]
    network.vertices[vertex].next_active, level.active = level.active, vertex


@inlined
def _place(network: _Network, vertex: int, height: int) -> None:
    own, level = network.vertices[vertex], network.levels[np.uint64(height)]
    own.height, own.before, own.after = height, len(network.queue), level.first
    network.vertices[level.first].before = level.first = vertex


@inlined
def _relabel_all(network: _Network, root: int, barred: int) -> int:
    """Give each vertex its distance to `root` by arcs with room, not through `barred`. Return the greatest."""
    vertices, queue, none = network.vertices, network.queue, len(network.queue)
    for vertex in span(0, none):
        vertices[vertex].height, vertices[vertex].cursor = none, network.offsets[vertex]
        network.levels[vertex].active = network.levels[vertex].first = none
    vertices[root].height, queue[0], done, queued = 0, root, 0, 1
    while done < queued:
        vertex, done = queue[np.uint64(done)], done + 1
        for arc in _arcs(network, vertex):
            other = network.targets[arc]
            if vertices[other].height == none and network.room[_opposite(network, arc)] > 0 and other != barred:
                _place(network, other, vertices[vertex].height + 1)
                queue[np.uint64(queued)], queued = other, queued + 1
                if vertices[other].excess > 0:
                    _activate(network, other)
    return int(vertices[queue[queued - 1]].height)


@inlined
def _pour(network: _Network, vertex: int) -> None:
    """Push downhill until the excess or the arcs run out."""
    own = network.vertices[vertex]
    for arc in span(own.cursor, network.offsets[vertex + np.uint64(1)]):
        other = network.vertices[network.targets[arc]]
        if network.room[arc] > 0 and other.height < own.height:
            if other.excess == 0:
                _activate(network, network.targets[arc])
            amount = min(own.excess, network.room[arc])
            _push(network, arc, amount)
            own.excess -= amount
            if own.excess == 0:
                own.cursor = arc
                return


@inlined
def _relabel(network: _Network, vertex: int, top: int) -> int:
    """Lift a vertex above its lowest neighbour, and return the new greatest height.

    If it leaves its height empty, no vertex above that gap can reach the root any more.
    """
    vertices, own, none = network.vertices, network.vertices[vertex], len(network.queue)
    level, height = network.levels[own.height], np.int64(own.height)
    vertices[own.before].after, vertices[own.after].before, own.height = own.after, own.before, none
    if level.first == vertex:
        level.first = own.after
    if level.first == none:
        for above in span(height + 1, top + 1):
            other = network.levels[above].first
            while other != none:
                vertices[other].height, other = none, vertices[other].after
            network.levels[above].active = network.levels[above].first = none
        return int(height - 1)
    lowest = none
    for arc in _arcs(network, vertex):
        if network.room[arc] > 0 and vertices[network.targets[arc]].height < lowest:
            lowest, own.cursor = vertices[network.targets[arc]].height, arc
    if lowest + 1 >= none:
        return top
    _place(network, vertex, lowest + 1)
    return max(top, lowest + 1)


@kernel(allocates=False)
def _maximise(network: _Network, source: int, sink: int) -> None:
    vertices, none = network.vertices, len(network.queue)
    for arc in _arcs(network, np.uint64(source)):
        _push(network, arc, network.room[arc])
    budget = 2 * (_VERTEX_COST * none + len(network.targets))
    for root, barred in (sink, source), (source, sink):
        spent, highest, top = budget, 1, 0
        while highest > 0:
            if spent >= budget:
                highest = top = _relabel_all(network, root, barred)
                spent = 0
                continue
            vertex = network.levels[highest].active
            if vertex == none:
                highest -= 1
                continue
            own = vertices[vertex]
            network.levels[highest].active = own.next_active
            _pour(network, vertex)
            if own.excess > 0:
                top = _relabel(network, vertex, top)
                spent += _RELABEL_COST + network.offsets[vertex + np.uint64(1)] - network.offsets[vertex]
                if own.height < none:
                    _activate(network, vertex)
                    highest = own.height
