"""Running a system on a renumbered graph. The option `reorder` gives any rival an order that suits the cache."""

from typing import Any

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph, frozen, reverse_arcs, transpose
from edgemark.graph.ordering import cache_order
from edgemark.graph.reversal import reversed_arcs
from edgemark.parallel.partition import offsets_of
from edgemark.systems.base import Answer, System

Options = dict[str, dict[str, Parameter]]

_REORDER = Parameter(bool, False, "whether `prepare` renumbers the vertices for the cache")
_BY_FRONTIER = ("bfs", "sssp", "wcc")
_ANALYTICS = (
    *_BY_FRONTIER,
    "pagerank",
    "cdlp",
    "lcc",
    "hyperanf",
    "maxflow",
    "triangles",
    "kcore",
    "betweenness",
    "communities",
)


def with_reorder(workloads: tuple[str, ...], options: Options | None = None) -> Options:
    options = options or {}
    return options | {name: options.get(name, {}) | {"reorder": _REORDER} for name in workloads if name in _ANALYTICS}


class Reordering(System):
    """A subclass has `lay_out` in place of `prepare`. With `reorder`, it sees only the renumbered graph."""

    def lay_out(self, graph: Graph) -> None:
        raise NotImplementedError

    def prepare(self, graph: Graph) -> None:
        self.renumbering = Renumbering.for_cache(graph, self.workload) if self.settings.get("reorder") else None
        if new := self.renumbering:
            self.read_at: np.ndarray | slice = slice(None) if self.workload == "hyperanf" else new.places
            if self.workload == "maxflow":
                self.read_at = _arc_keys(new.graph, np.arange(graph.vertices)).searchsorted(
                    _arc_keys(graph, new.places)
                )
        self.lay_out(new.graph if new else graph)

    def run(self, query: dict[str, Any]) -> Answer:
        if self.renumbering is None:
            return super().run(query)
        answer = super().run(self.renumbering.query(query))
        return lambda: answer()[self.read_at]

    def first_labels(self, vertices: int) -> np.ndarray:
        """Label propagation breaks ties by the problem's own numbers."""
        return np.arange(vertices) if self.renumbering is None else self.renumbering.order


class Renumbering:
    """Vertex i of `graph` is order[i] of the one that was given, and `places` leads the other way."""

    def __init__(self, graph: Graph, order: np.ndarray, incoming: tuple[np.ndarray, ...] | None = None) -> None:
        """`incoming` is `_incoming(graph)`, where the caller has it already."""
        offsets, sources, weights = incoming or _incoming(graph)
        self.order, self.places, starts = order, np.empty_like(order), offsets_of(graph.degrees()[order])
        self.places[order] = np.arange(graph.vertices)
        targets, moved = np.empty_like(sources), np.empty_like(weights)
        reverse_arcs((offsets, sources, weights), order, 0, starts[self.places], (targets, moved))
        kept = None if graph.weights is None else frozen(moved)
        self.graph = Graph(frozen(starts), frozen(targets), kept, graph.directed, np.arange(graph.vertices))

    @classmethod
    def for_cache(cls, graph: Graph, workload: str) -> "Renumbering":
        """In the order that suits `workload`."""
        offsets, sources, _ = incoming = _incoming(graph)
        touching = graph.degrees() + np.diff(offsets) if graph.directed else graph.degrees()
        return cls(graph, cache_order(offsets, sources, 0, touching, workload in _BY_FRONTIER), incoming)

    def query(self, query: dict[str, Any]) -> dict[str, Any]:
        if "sources" in query:
            return query | {"sources": self.places[query["sources"]].tolist()}
        return query | {key: int(self.places[query[key]]) for key in query.keys() & {"source", "sink"}}


def _incoming(graph: Graph) -> tuple[np.ndarray, ...]:
    arcs = graph.offsets, graph.targets, np.empty(0) if graph.weights is None else graph.weights
    if stored := reversed_arcs(graph):
        return tuple(map(frozen, (*stored, arcs[2])))
    return tuple(map(frozen, transpose(*arcs, graph.vertices) if graph.directed else arcs))


def _arc_keys(graph: Graph, numbers: np.ndarray) -> np.ndarray:
    return np.asarray(numbers[graph.sources()].astype(np.int64) << 32 | numbers[graph.targets])
