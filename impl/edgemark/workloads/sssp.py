"""Single-source shortest paths. An answer holds each vertex's distance from the source, or infinity."""

from functools import lru_cache
from heapq import heapify, heappop, heappush
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query
from edgemark.workloads.share import Rows, Share, outbox_room
from edgemark.workloads.traversal import Traversal, least_offers
from edgemark.workloads.weights import WEIGHTS_OR_RANDOM, require_no_negative_weight


class ShortestPaths(Traversal):
    name = "sssp"
    title = "Shortest paths"
    edge_nanoseconds, arc_bytes = 20, 12
    graphalytics, graphalytics_problem = "SSSP", {"weights": "file"}
    definition = "The least total weight from a source to every vertex. Of parallel edges, the lightest counts."
    validation = (
        "A certificate: every distance is the least that an arc offers, and every arc adds to a distance. "
        "An answer that fails it, as by rounding or with weights of zero, must be within 0.01% of Dijkstra's."
    )
    parameters: ClassVar = Traversal.parameters | {"weights": WEIGHTS_OR_RANDOM}
    default_weights, unreached = "random", np.inf

    def view(self, params: Settings) -> View:
        return View(weights=params["weights"], merge="min", seed=params["seed"])

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        require_no_negative_weight(graph.weights, "shortest paths")
        return super().queries(graph, params)

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            if not _is_certified(share, query["source"], answer.astype(np.float64)):
                share.require_close(answer, _dijkstra(share, query["source"]), "distance")

    def reached(self, answer: np.ndarray) -> np.ndarray:
        return np.isfinite(answer)


def _is_certified(share: Share, source: int, distances: np.ndarray) -> bool:
    """Exact, since any slack on an arc would add up along a path.

    An arc that adds nothing offers less than any distance, or a cycle of them could vouch for itself.
    """

    def offers(rows: slice, part: Rows) -> np.ndarray:
        near = part.for_arcs(distances[rows])
        with np.errstate(over="ignore"):
            far = near + part.weights
        far[(far == near) & (near < np.inf)] = -np.inf
        return np.asarray(far)

    if share.count(~(distances >= 0)):
        return False
    return not share.count(least_offers(share, source, offers) != distances)


@lru_cache(1)
def _dijkstra(share: Share, source: int) -> np.ndarray:
    """Each rank searches its own vertices, and again from those that another brings nearer."""
    due, (limit, room) = share.vertices() == source, outbox_room(share)
    distances, outbox = np.where(due, 0, np.inf), (np.empty(room, np.int64), np.empty(room))
    while share.count(due):
        sent = _search(*share.rows, share.own.start, distances, due, limit, *outbox)
        rows, offers = share.to_owners(*(column[:sent] for column in outbox))
        due[rows[offers < distances[rows]]] = True
        np.minimum.at(distances, rows, offers)
    return distances


@kernel
def _search(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    first: int,
    distances: np.ndarray,
    due: np.ndarray,
    limit: int,
    remote: np.ndarray,
    offers: np.ndarray,
) -> int:
    """Follow the arcs of the rows that are `due`, nearest first, until `limit` have led to other ranks' vertices."""
    heap, sent = [(distances[row], row) for row in range(len(due)) if due[row]], 0
    heapify(heap)
    while heap and sent < limit:
        distance, row = heappop(heap)
        if due[row]:
            due[row] = False
            for arc in range(offsets[row], offsets[row + 1]):
                other, offer = targets[arc] - first, distance + weights[arc]
                if not 0 <= other < len(due):
                    remote[sent], offers[sent] = targets[arc], offer
                    sent += 1
                elif offer < distances[other]:
                    distances[other], due[other] = offer, True
                    heappush(heap, (offer, other))
    return sent
