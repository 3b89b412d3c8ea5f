"""A matching of great weight. An answer holds each vertex's mate, or -1."""

from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import SEED, Settings
from edgemark.graph import pieces
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.workloads.base import Quality, Query, Workload, WrongAnswer, write_columns
from edgemark.workloads.weights import WEIGHTS_OR_RANDOM, require_finite_sum

# Methods that break ties differently come out a few percent apart.
_RANKED_FROM = 0.9
# The auction for the upper bound: its most sweeps, and a bid's least step as a share of the edge's weight.
_SWEEPS, _STEP = 100, 0.005
_ROUNDING = 1e-9


class Matching(Workload):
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

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        def require(right: np.ndarray, fault: str) -> None:
            if not right.all():
                raise WrongAnswer(f"vertex {graph.ids[right.argmin()]} {fault}")

        for answer in answers:
            require((answer >= -1) & (answer < graph.vertices) & (answer % 1 == 0), "has a mate that is no vertex")
            mates = answer.astype(np.int64)
            require((mates < 0) | (mates[mates] == np.arange(graph.vertices)), "is not its mate's mate")
            weights = _matched_weights(graph, mates)
            require((mates < 0) | (weights > 0), "has no edge of positive weight to its mate")
            if (share := _over_greedy(graph, _total(weights))) < 0.5 - _ROUNDING:
                raise WrongAnswer(f"the matching weighs {share:.1%} of the greedy one, below the floor of half")

    def least_bytes(self, vertices: int, arcs: int, params: Settings) -> int | None:
        return 8 * arcs + 4 * vertices

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        weight = _total(_matched_weights(graph, answer.astype(np.int64)))
        return {
            "edges": graph.edges,
            "weight": weight,
            "pairs": int(np.count_nonzero(answer >= 0)) // 2,
            "over_greedy": _over_greedy(graph, weight),
            "upper_bound": upper_bound(graph),
        }

    def details(self, graph: Graph, query: Query, answer: np.ndarray, metrics: dict[str, float]) -> dict[str, Any]:
        """The digest is equal only for the same edges."""
        return {"digest": sha256(answer.astype("<i8").tobytes()).hexdigest()[:16]}

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        return {"vertex": graph.ids[answer >= 0]}, graph.ids[answer[answer >= 0].astype(np.int64)]

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        mates = answers[0].astype(np.int64)
        once = np.flatnonzero(mates > np.arange(graph.vertices))
        write_columns(path, [graph.ids[once], graph.ids[mates[once]], _matched_weights(graph, mates)[once]])


def _over_greedy(graph: Graph, weight: float) -> float:
    return weight / _greedy_weight(graph) if _greedy_weight(graph) else 1.0


@lru_cache(1)
def _greedy_weight(graph: Graph) -> float:
    """The heaviest edges go first, as many as fit in memory at once. Most others have lost an end by their turn."""
    taken, more = np.zeros(graph.vertices), True
    while more:
        sources, targets, weights = _heaviest_free(graph, taken, pieces.LARGE)
        order, more = np.argsort(-weights), len(weights) == pieces.LARGE
        _take_free(sources[order], targets[order], weights[order], taken)
    return _total(taken)


def _heaviest_free(graph: Graph, taken: np.ndarray, most: int) -> list[np.ndarray]:
    """The sources, targets and weights of the `most` heaviest edges that could still be matched."""
    found: list[list[np.ndarray]] = []

    def kept() -> list[np.ndarray]:
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        heaviest = np.argpartition(columns[2], -most)[-most:] if len(columns[2]) > most else slice(None)
        return [column[heaviest] for column in columns]

    floor, free = 0.0, taken == 0
    for rows, part in pieces.row_pieces(graph):
        assert part.weights is not None
        sources = part.sources().astype(part.targets.dtype, copy=False) + rows.start
        arcs = np.flatnonzero((sources < part.targets) & (part.weights > floor))
        arcs = arcs[free[sources[arcs]] & free[part.targets[arcs]]]
        found.append([sources[arcs], part.targets[arcs], part.weights[arcs]])
        if sum(len(columns[2]) for columns in found) > 2 * most:
            found = [kept()]
            floor = found[0][2].min()
    return kept()


def upper_bound(graph: Graph) -> float:
    """No matching weighs more. It is the value of a feasible solution to the dual of the linear programme.

    Take any prices of zero or more, and let a vertex's profit be the most that an edge weighs above its other end's
    price. Then half of price plus profit, summed over the two ends of an edge, covers its weight. An auction
    (Bertsekas, 1988) only serves to find prices that make this tight.
    """
    assert graph.weights is not None
    arcs, prices = (graph.offsets, graph.targets, graph.weights), np.zeros(graph.vertices)
    _auction(*arcs, prices, np.full(graph.vertices, -1), np.ones(graph.vertices, bool))
    profits = 0.0
    for _, part in pieces.row_pieces(graph):
        if len(starts := part.offsets[:-1][part.degrees() > 0]):
            profits += _total(np.maximum.reduceat(part.weights - prices[part.targets], starts).clip(min=0))
    return _total(prices) + profits


def _total(at_both_ends: np.ndarray) -> float:
    return float((at_both_ends / 2).sum())


def _matched_weights(graph: Graph, mates: np.ndarray) -> np.ndarray:
    """The weight of the edge from each vertex to its mate, or zero if there is none."""
    weights = np.zeros(graph.vertices)
    for rows, part in pieces.row_pieces(graph):
        assert part.weights is not None
        arcs = np.flatnonzero(np.repeat(mates[rows].astype(part.targets.dtype), part.degrees()) == part.targets)
        weights[rows][np.searchsorted(part.offsets, arcs, "right") - 1] = part.weights[arcs]
    return weights


@kernel
def _take_free(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray, taken: np.ndarray) -> None:
    for edge in range(len(weights)):
        if not taken[sources[edge]] and not taken[targets[edge]]:
            taken[sources[edge]] = taken[targets[edge]] = weights[edge]


@kernel
def _auction(
    offsets: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    prices: np.ndarray,
    holders: np.ndarray,
    bidding: np.ndarray,
) -> None:
    for _ in range(_SWEEPS):
        for vertex in range(len(prices)):
            if not bidding[vertex]:
                continue
            bidding[vertex] = False
            best, most, next_most, step = -1, 0.0, 0.0, 0.0
            for arc in span(offsets[vertex], offsets[vertex + 1]):
                if weights[arc] > next_most:
                    profit = weights[arc] - prices[targets[arc]]
                    next_most = max(next_most, min(profit, most))
                    if profit > most:
                        best, most, step = targets[arc], profit, _STEP * weights[arc]
            if best >= 0:
                prices[best] += most - next_most + step
                if holders[best] >= 0:
                    bidding[holders[best]] = True
                holders[best] = vertex
