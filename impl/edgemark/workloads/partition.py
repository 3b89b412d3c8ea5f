"""Parts of nearly equal size, with little weight on the edges between them. An answer holds each vertex's part."""

import heapq
import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.store import Header, Store
from edgemark.graph.views import View
from edgemark.workloads.base import Quality, Query, WrongAnswer
from edgemark.workloads.share import Share, SplitWorkload
from edgemark.workloads.weights import WEIGHTS_OR_UNIT, require_finite_sum, require_no_negative_weight

_PARTS = 32
_RANKED_WITHIN = 0.2


class Partitioning(SplitWorkload):
    name = "partition"
    title = "Partitioning"
    topic = "partitioning"
    copies, edge_nanoseconds, arc_bytes = 6, 400, 12
    default_weights = "unit"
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
        return {"parts": min(_PARTS, summary["vertices"])} | super().complete(params, summary)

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
        """A star with some isolated vertices, which is large enough for every step of coarsening and refinement."""
        leaves, vertices = 17_000, 17_100
        targets = np.append(np.arange(1, leaves + 1), np.zeros(leaves)).astype(graph.targets.dtype)
        offsets = np.pad(np.append(0, np.arange(leaves, 2 * leaves + 1)), (0, vertices - leaves - 1), "edge")
        weights = None if graph.weights is None else np.ones(len(targets))
        extras = {name: np.ones(vertices, sizes.dtype) for name, sizes in graph.extras.items()}
        return Graph(offsets, targets, weights, False, np.arange(vertices), extras=extras)

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        return query | {"parts": 7, "imbalance": 0.0}

    def quality(self, params: Settings) -> Quality:
        rule = f"within {_RANKED_WITHIN:.0%} of the best cut"
        return Quality("cut", "cut", rule, lambda cuts: (1 + _RANKED_WITHIN) * min(cuts), higher_is_better=False)

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        parts = query["parts"]
        limit = _limit(_equal_load(_whole_size(share), parts), query["imbalance"])
        for answer in answers:
            placed = (answer >= 0) & (answer < parts) & (answer == np.floor(answer))
            share.refuse(~placed, lambda row: f"vertex {share.id_of(row)} is in none of the {parts} parts")
            loads = _loads(share, answer.astype(np.int32), parts)
            if loads.max() > limit:
                has = "a weight of {:,.0f}" if share.graph.extras else "{:,.0f} vertices"
                raise WrongAnswer(f"part {loads.argmax()} has {has.format(loads.max())}, above the limit of {limit:,}")

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        labels, parts = answer.astype(np.int32), query["parts"]
        return {
            "edges": share.graph.edges,
            "cut": _cut(share, labels),
            "trivial_cut": _trivial_cut(share, parts, query.get("imbalance", 0)),
            "imbalance": float(_loads(share, labels, parts).max() / _equal_load(_whole_size(share), parts) - 1),
        }

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return answer.astype(np.int64)


def _sizes(graph: Graph) -> np.ndarray:
    return graph.extras.get("vertex_weights", np.broadcast_to(1, graph.vertices))


def _whole_size(share: Share) -> int:
    return int(share.sum(_sizes(share.graph)[share.own]))


def _equal_load(whole: int, parts: int) -> int:
    return -(-whole // parts)


def _limit(equal_load: int, imbalance: float) -> int:
    return math.floor((1 + imbalance) * equal_load + 1e-9)


def _loads(share: Share, labels: np.ndarray, parts: int) -> np.ndarray:
    return share.comm.allreduce(np.bincount(labels, _sizes(share.graph)[share.own], parts).astype(np.float64))


def _reachable(graph: Graph, parts: int, imbalance: float) -> float:
    """Heavy vertices may allow no such balance. The bound is then what dealing them out, heaviest first, reaches."""
    sizes, equal = _sizes(graph), _equal_load(_whole_size(Share(graph)), parts)
    limit = _limit(equal, imbalance)
    # A lighter vertex always fits into the emptiest part.
    heavy, loads = np.sort(sizes[sizes > limit - equal + 1]), [0] * parts
    for size in heavy[::-1].tolist():
        heapq.heapreplace(loads, loads[0] + size)
    return imbalance if max(loads) <= limit else (max(loads) + 0.25) / equal - 1


def _cut(share: Share, labels: np.ndarray) -> float:
    cuts = []
    for rows, part in share.pieces():
        crossing = part.for_arcs(labels[rows]) != share.fetch(labels, part.targets)
        cuts.append(np.count_nonzero(crossing) / 2 if part.weights is None else (part.weights[crossing] / 2).sum())
    return share.total(cuts)


@lru_cache(1)
def _trivial_cut(share: Share, parts: int, imbalance: float) -> float:
    """The least of a random partition's mean, and of equal ranges of the vertices, as given or by falling degree."""
    vertices, equal = share.graph.vertices, _equal_load(_whole_size(share), parts)
    halves = (len(part.targets) / 2 if part.weights is None else (part.weights / 2).sum() for _, part in share.pieces())
    cuts = [share.total(halves) * (1 - 1 / parts) * vertices / max(vertices - 1, 1)]
    for keys in np.zeros(share.size, np.int64), -np.diff(share.rows.offsets):
        ranges = (_size_before(share, keys) // equal).clip(max=parts - 1).astype(np.int32)
        if _loads(share, ranges, parts).max() <= _limit(equal, imbalance):
            cuts.append(_cut(share, ranges))
    return min(cuts)


def _size_before(share: Share, keys: np.ndarray) -> np.ndarray:
    """For each own vertex, the size of those with a lesser key, or the same key and a lesser number. Keys are few."""
    sizes, order, before = _sizes(share.graph)[share.own], np.argsort(keys, kind="stable"), np.empty(share.size)
    before[order] = sizes[order].cumsum() - sizes[order]
    distinct, groups = np.unique(keys, return_inverse=True)
    elsewhere = np.zeros(len(distinct))
    for rank, (theirs, amounts) in enumerate(share.comm.allgather((distinct, np.bincount(groups, sizes)))):
        if rank != share.comm.rank:
            side: Literal["left", "right"] = "right" if rank < share.comm.rank else "left"
            elsewhere += np.append(0, amounts.cumsum())[np.searchsorted(theirs, distinct, side)]
    return np.asarray(before + elsewhere[groups])
