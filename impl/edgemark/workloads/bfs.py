"""Breadth-first search. An answer holds each vertex's hops from the source, or -1."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.reversal import with_reversed_arcs
from edgemark.graph.store import Store, open_view
from edgemark.graph.views import View
from edgemark.workloads.base import Query
from edgemark.workloads.share import Share
from edgemark.workloads.traversal import Traversal, least_offers

UNREACHED = -1


class BreadthFirstSearch(Traversal):
    name = "bfs"
    title = "Breadth-first search"
    edge_nanoseconds, unreached = 2, UNREACHED
    graphalytics = "BFS"
    definition = "The number of hops from a source to every vertex, along the direction of the arcs."
    validation = "A certificate: every vertex is exactly one hop beyond the nearest vertex with an arc to it."

    def graph_for(self, store: Store, params: Settings) -> Graph:
        graph = super().graph_for(store, params)
        if not graph.directed or graph.weights is not None:
            return graph
        folder = store.view(View(reverse=True)).resolve()
        return _with_reverse(graph, folder, folder.stat().st_mtime_ns)

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            _require_certified(share, query["source"], answer)

    def reached(self, answer: np.ndarray) -> np.ndarray:
        return answer != UNREACHED

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        return {"vertex": graph.ids}, np.where(self.reached(answer), answer, np.inf)

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return np.where(self.reached(answer), answer.astype(np.int64), np.iinfo(np.int64).max)


@lru_cache(1)
def _with_reverse(graph: Graph, view: Path, built_at: int) -> Graph:
    """Runs that follow each other get one object, by which their drawn sources are cached."""
    return with_reversed_arcs(graph, open_view(view))


def _require_certified(share: Share, source: int, depths: np.ndarray) -> None:
    # Floats hold any depth exactly, and let a fraction or a NaN fail like any other wrong value.
    onward = depths.astype(np.float64) + 1
    onward[~((onward >= 1) & (onward <= share.graph.vertices))] = np.inf
    implied = least_offers(share, source, lambda rows, part: part.for_arcs(onward[rows]))
    implied[implied == np.inf] = UNREACHED
    share.refuse(
        depths != implied,
        lambda row: (
            f"vertex {share.id_of(row)} has depth {depths[row]}, but its neighbours imply "
            f"{implied[row]:.0f} ({UNREACHED} is unreached)"
        ),
    )
