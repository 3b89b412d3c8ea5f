"""The vertex order that the Pregel engine gives itself, for any rival: the option `reorder`."""

from typing import Any

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.engines.pregel.ordering import cache_order
from edgemark.graph.csr import Graph, frozen, transpose
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import offsets_of
from edgemark.systems.base import Answer, System

Options = dict[str, dict[str, Parameter]]

_REORDER = Parameter(bool, False, "whether `prepare` renumbers the vertices for the cache, as our engine does")
_BY_FRONTIER = ("bfs", "sssp", "wcc")
_ANALYTICS = (*_BY_FRONTIER, "pagerank", "cdlp", "lcc", "hyperanf", "maxflow")


def with_reorder(workloads: tuple[str, ...], options: Options | None = None) -> Options:
    options = options or {}
    return options | {name: options.get(name, {}) | {"reorder": _REORDER} for name in workloads if name in _ANALYTICS}


class Reordering(System):
    """A subclass has `lay_out` in place of `prepare`. With `reorder`, it sees only the renumbered graph."""

    def lay_out(self, graph: Graph) -> None:
        raise NotImplementedError

    def prepare(self, graph: Graph) -> None:
        # Vertex i of the system's graph is order[i] of the problem's, and `places` leads the other way.
        self.order: np.ndarray | None = None
        if self.settings.get("reorder"):
            given = graph
            graph, self.order, self.places = renumbered(given, self.workload)
            self.read_at: np.ndarray | slice = slice(None) if self.workload == "hyperanf" else self.places
            if self.workload == "maxflow":
                self.read_at = _arc_keys(graph, np.arange(graph.vertices)).searchsorted(_arc_keys(given, self.places))
        self.lay_out(graph)

    def run(self, query: dict[str, Any]) -> Answer:
        if self.order is None:
            return super().run(query)
        answer = super().run(query | {key: int(self.places[query[key]]) for key in query.keys() & {"source", "sink"}})
        return lambda: answer()[self.read_at]

    def first_labels(self, vertices: int) -> np.ndarray:
        """Label propagation breaks ties by the problem's own numbers."""
        return np.arange(vertices) if self.order is None else self.order


def renumbered(graph: Graph, workload: str) -> tuple[Graph, np.ndarray, np.ndarray]:
    """The graph in the engine's order for `workload`; the old number of each vertex; and the new number of each."""
    arcs, degrees = (
        (graph.offsets, graph.targets, np.empty(0) if graph.weights is None else graph.weights),
        graph.degrees(),
    )
    offsets, sources, weights = map(frozen, transpose(*arcs, graph.vertices) if graph.directed else arcs)
    touching = degrees + np.diff(offsets) if graph.directed else degrees
    order = cache_order(offsets, sources, 0, touching, workload in _BY_FRONTIER)
    places, starts = np.empty_like(order), offsets_of(degrees[order])
    places[order] = np.arange(graph.vertices)
    targets, moved = np.empty_like(sources), np.empty_like(weights)
    _deal(offsets, sources, weights, order, starts[places], targets, moved)
    kept = None if graph.weights is None else frozen(moved)
    return Graph(frozen(starts), frozen(targets), kept, graph.directed, np.arange(graph.vertices)), order, places


def _arc_keys(graph: Graph, numbers: np.ndarray) -> np.ndarray:
    return np.asarray(numbers[graph.sources()].astype(np.int64) << 32 | numbers[graph.targets])


@kernel(_nrt=False)
def _deal(
    offsets: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    cursors: np.ndarray,
    targets: np.ndarray,
    moved: np.ndarray,
) -> None:
    """Each vertex in its new turn joins the rows of those with an arc to it, so rows come out in rising order."""
    for target in range(len(order)):
        for arc in span(offsets[order[target]], offsets[order[target] + 1]):
            place = np.uint64(cursors[np.uint64(sources[arc])])
            cursors[np.uint64(sources[arc])] += 1
            targets[place] = target
            if len(moved):
                moved[place] = weights[arc]
