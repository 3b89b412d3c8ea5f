"""A matching of great weight. An answer holds each vertex's mate, or -1."""

from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import SEED, Settings
from edgemark.graph import pieces
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.workloads.base import Quality, Query, WrongAnswer, write_columns
from edgemark.workloads.share import Share, SplitWorkload
from edgemark.workloads.weights import WEIGHTS_OR_RANDOM, require_finite_sum
from edgemark.workloads.yardsticks import greedy_weight, upper_bound

# Methods that break ties differently come out a few percent apart.
_RANKED_FROM = 0.9
_ROUNDING = 1e-9


class Matching(SplitWorkload):
    name = "matching"
    title = "Weighted matching"
    topic = "matching"
    copies, edge_nanoseconds, arc_bytes = 1.1, 30, 12
    definition = (
        "Edges that share no vertex, of the greatest total weight. Direction is ignored, the heaviest of parallel "
        "edges counts, and an edge of weight zero or less is never matched."
    )
    validation = (
        "Mates are mutual and joined by an edge of positive weight. The total is at least half of that of the "
        "validator's own greedy matching."
    )
    parameters: ClassVar = {"weights": WEIGHTS_OR_RANDOM, "seed": SEED}
    default_weights, answer_form = "random", "mates"

    def view(self, params: Settings) -> View:
        return View(ignore_direction=True, weights=params["weights"], merge="max", seed=params["seed"])

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        require_finite_sum(graph.weights, "a matching")
        return [{}]

    def quality(self, params: Settings) -> Quality:
        rule = f"{_RANKED_FROM:.0%} of the greedy matching's weight"
        return Quality("over_greedy", "weight over greedy's", rule, lambda _: _RANKED_FROM)

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        def require(right: np.ndarray, fault: str) -> None:
            share.refuse(~right, lambda row: f"vertex {share.id_of(row)} {fault}")

        for answer in answers:
            is_vertex = (answer >= -1) & (answer < share.graph.vertices) & (answer == np.floor(answer))
            require(is_vertex, "has a mate that is no vertex")
            mates, vertices = answer.astype(np.int64), share.vertices()
            theirs = share.fetch(mates, np.where(mates < 0, vertices, mates))
            require((mates < 0) | (theirs == vertices), "is not its mate's mate")
            weights = _matched_weights(share, mates)
            require((mates < 0) | (weights > 0), "has no edge of positive weight to its mate")
            if (ratio := _over_greedy(share, share.sum(weights / 2))) < 0.5 - _ROUNDING:
                raise WrongAnswer(f"the matching weighs {ratio:.1%} of the greedy one, below the floor of half")

    def least_bytes(self, vertices: int, arcs: int, params: Settings) -> int | None:
        return 8 * arcs + 4 * vertices

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        weight = share.sum(_matched_weights(share, answer.astype(np.int64)) / 2)
        return {
            "edges": share.graph.edges,
            "weight": weight,
            "pairs": share.count(answer >= 0) // 2,
            "over_greedy": _over_greedy(share, weight),
            "upper_bound": upper_bound(share),
        }

    def details(self, graph: Graph, query: Query, answer: np.ndarray, metrics: dict[str, float]) -> dict[str, Any]:
        """The digest is equal only for the same edges."""
        hashed = sha256()
        for (mates,) in pieces.pieces(answer):
            hashed.update(mates.astype("<i8").tobytes())
        return {"digest": hashed.hexdigest()[:16]}

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        return {"vertex": graph.ids[answer >= 0]}, graph.ids[answer[answer >= 0].astype(np.int64)]

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        mates = answers[0].astype(np.int64)
        once = np.flatnonzero(mates > np.arange(graph.vertices))
        write_columns(path, [graph.ids[once], graph.ids[mates[once]], _matched_weights(Share(graph), mates)[once]])


def _over_greedy(share: Share, weight: float) -> float:
    return weight / greedy_weight(share) if greedy_weight(share) else 1.0


def _matched_weights(share: Share, mates: np.ndarray) -> np.ndarray:
    """The weight of the edge from each own vertex to its mate, or zero if there is none."""
    weights = np.zeros(share.size)
    for rows, part in share.pieces():
        assert part.weights is not None
        arcs = np.flatnonzero(part.for_arcs(mates[rows].astype(part.targets.dtype)) == part.targets)
        weights[rows][np.searchsorted(part.offsets, arcs, "right") - 1] = part.weights[arcs]
    return weights
