"""Parts of nearly equal size, with little weight on the edges between them. An answer holds each vertex's part."""

import heapq
import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.pieces import row_pieces
from edgemark.graph.store import Header, Store
from edgemark.graph.views import View
from edgemark.workloads.base import Quality, Query, Workload, WrongAnswer
from edgemark.workloads.weights import WEIGHTS_OR_UNIT, require_finite_sum, require_no_negative_weight, with_weights

_PARTS = 32
_RANKED_WITHIN = 0.2


class Partitioning(Workload):
    name = "partition"
    title = "Partitioning"
    topic = "partitioning"
    copies, edge_nanoseconds, arc_bytes = 6, 400, 12
    definition = (
        "Split the vertices into parts of nearly equal size, so that the edges between parts weigh little. That "
        "weight is the cut. Direction is ignored, and parallel edges add their weights. A part's size is the sum of "
        "its vertices' weights, where the dataset has them."
    )
    validation = (
        "Every vertex is in one of the parts, and no part has more than (1 + imbalance) times an equal share, "
        "rounded up. The cut is counted from the answer."
    )
    parameters: ClassVar = {
        "parts": Parameter(int, None, f"how many; {_PARTS}, or one for each vertex if there are fewer", least=1),
        "imbalance": Parameter(float, 0.03, "how much larger than an equal share a part may be", least=0, below=1000),
        "weights": WEIGHTS_OR_UNIT,
        "seed": SEED,
    }

    def complete(self, params: Settings, summary: Header) -> Settings:
        return {"parts": min(_PARTS, summary["vertices"])} | with_weights(params, summary, "unit")

    def view(self, params: Settings) -> View:
        weights = None if params["weights"] == "unit" else params["weights"]
        return View(ignore_direction=True, weights=weights, merge="sum", seed=params["seed"])

    def graph_for(self, store: Store, params: Settings) -> Graph:
        graph, sizes = super().graph_for(store, params), store.vertex_weights()
        return graph if sizes is None else replace(graph, extras={"vertex_weights": sizes})

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        if params["parts"] > graph.vertices:
            raise InputError(f"parts={params['parts']} is more than the graph's {graph.vertices:,} vertices")
        require_no_negative_weight(graph.weights, "partitioning")
        require_finite_sum(graph.weights, "partitioning")
        if _sizes(graph).min() < 0 or not 0 < _sizes(graph).sum(dtype=np.float64) < 2**52:
            raise InputError("vertex weights must be zero or more, and sum to between 1 and 2^52")
        imbalance = _reachable(graph, params["parts"], params["imbalance"])
        return [{"parts": params["parts"], "imbalance": imbalance, "seed": params["seed"]}]

    def rehearsal_graph(self, graph: Graph) -> Graph:
        """A star with some isolated vertices, which takes every step of coarsening."""
        targets = np.append(np.arange(1, 601), np.zeros(600)).astype(graph.targets.dtype)
        offsets = np.pad(np.append(0, np.arange(600, 1201)), (0, 99), "edge")
        weights = None if graph.weights is None else np.ones(len(targets))
        extras = {name: np.ones(700, sizes.dtype) for name, sizes in graph.extras.items()}
        return Graph(offsets, targets, weights, False, np.arange(700), extras=extras)

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        return query | {"parts": 7, "imbalance": 0.0}

    def quality(self, params: Settings) -> Quality:
        rule = f"within {_RANKED_WITHIN:.0%} of the best cut"
        return Quality("cut", "cut", rule, lambda cuts: (1 + _RANKED_WITHIN) * min(cuts), higher_is_better=False)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        limit = _limit(graph, query["parts"], query["imbalance"])
        for answer in answers:
            placed = (answer >= 0) & (answer < query["parts"]) & (answer % 1 == 0)
            if not placed.all():
                raise WrongAnswer(f"vertex {graph.ids[placed.argmin()]} is in none of the {query['parts']} parts")
            loads = np.bincount(answer.astype(np.int64), _sizes(graph))
            if loads.max() > limit:
                has = "a weight of {:,.0f}" if graph.extras else "{:,.0f} vertices"
                raise WrongAnswer(f"part {loads.argmax()} has {has.format(loads.max())}, above the limit of {limit:,}")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        parts = answer.astype(np.int32)
        return {
            "edges": graph.edges,
            "cut": _cut(graph, parts),
            "trivial_cut": _trivial_cut(graph, query["parts"], query.get("imbalance", 0)),
            "imbalance": float(np.bincount(parts, _sizes(graph)).max() / _share(graph, query["parts"]) - 1),
        }

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return answer.astype(np.int64)


def _sizes(graph: Graph) -> np.ndarray:
    return graph.extras.get("vertex_weights", np.broadcast_to(1, graph.vertices))


def _share(graph: Graph, parts: int) -> int:
    return -(-int(_sizes(graph).sum()) // parts)


def _limit(graph: Graph, parts: int, imbalance: float) -> int:
    return math.floor((1 + imbalance) * _share(graph, parts) + 1e-9)


def _reachable(graph: Graph, parts: int, imbalance: float) -> float:
    """Heavy vertices may allow no such balance. The bound is then what dealing them out, heaviest first, reaches."""
    sizes, share, limit = _sizes(graph), _share(graph, parts), _limit(graph, parts, imbalance)
    # A lighter vertex always fits into the emptiest part.
    heavy, loads = np.sort(sizes[sizes > limit - share + 1]), [0] * parts
    for size in heavy[::-1].tolist():
        heapq.heapreplace(loads, loads[0] + size)
    return imbalance if max(loads) <= limit else (max(loads) + 0.25) / share - 1


def _cut(graph: Graph, parts: np.ndarray) -> float:
    cut = 0.0
    for rows, some in row_pieces(graph):
        crossing = np.repeat(parts[rows], some.degrees()) != parts[some.targets]
        cut += np.count_nonzero(crossing) / 2 if some.weights is None else (some.weights[crossing] / 2).sum()
    return float(cut)


@lru_cache(1)
def _trivial_cut(graph: Graph, parts: int, imbalance: float) -> float:
    """The least of a random partition's mean, and of equal ranges of the vertices, as given or by falling degree."""
    sizes, whole = _sizes(graph), graph.edges if graph.weights is None else (graph.weights / 2).sum()
    cuts = [float(whole) * (1 - 1 / parts) * graph.vertices / max(graph.vertices - 1, 1)]
    ranges = np.empty(graph.vertices, np.int32)
    for order in np.arange(graph.vertices), np.argsort(-graph.degrees(), kind="stable"):
        ranges[order] = ((sizes[order].cumsum() - sizes[order]) // _share(graph, parts)).clip(max=parts - 1)
        if np.bincount(ranges, sizes).max() <= _limit(graph, parts, imbalance):
            cuts.append(_cut(graph, ranges))
    return min(cuts)
