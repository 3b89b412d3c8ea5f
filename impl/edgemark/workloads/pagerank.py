"""PageRank for a fixed number of iterations, as LDBC Graphalytics defines it, or to a tolerance."""

import math
from functools import lru_cache
from typing import ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import Parameter, Settings
from edgemark.graph.csr import Graph, frozen
from edgemark.graph.store import Header, Store
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.workloads.base import TOLERANCE, Query, WrongAnswer
from edgemark.workloads.share import Share, SplitWorkload
from edgemark.workloads.weights import require_finite_sum

_NO_WEIGHTS = frozen(np.empty(0))


class PageRank(SplitWorkload):
    name = "pagerank"
    title = "PageRank"
    edge_nanoseconds = 2
    graphalytics, graphalytics_problem = "PR", {"weights": None, "tolerance": None}
    definition = (
        "Ranks start at 1/n and are updated a fixed number of times, or until they settle. The rank of a vertex "
        "with no outgoing arc is spread over all vertices. Weights are ignored, unless `weights` asks "
        "for a vertex's rank to be shared in proportion to them. Parallel edges then add up."
    )
    validation = (
        "Every value is within 0.01% of a separate computation in double precision. With a tolerance, the values "
        "sum to 1 and one more iteration changes the values by less than that."
    )
    parameters: ClassVar = {
        "iterations": Parameter(int, 30, "updates of every rank", least=0, below=2**31),
        "damping": Parameter(float, 0.85, "the chance of following an arc", least=0, below=1),
        "tolerance": Parameter(
            float, None, "instead of a count: stop when all ranks change by less, in sum", least=1e-12, below=1
        ),
        "weights": Parameter(
            str, None, "to follow in proportion; ignored unless given", choices=("file", "abs", "unit")
        ),
    }

    def complete(self, params: Settings, summary: Header) -> Settings:
        """With a tolerance, `iterations` is as many as any graph can need: the change starts below 2, and shrinks."""
        if "tolerance" not in params:
            return params
        enough = math.log(params["tolerance"] / 2, params["damping"]) if params["damping"] else 0
        return params | {"iterations": math.ceil(enough) + 1}

    def view(self, params: Settings) -> View:
        return View() if params.get("weights", "unit") == "unit" else View(weights=params["weights"], merge="sum")

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        if graph.weights is not None and graph.weights.min(initial=0) < 0:
            raise InputError("the graph has negative weights, which PageRank cannot follow; choose weights=abs")
        require_finite_sum(graph.weights, "PageRank")
        return [{key: value for key, value in params.items() if key != "weights"}]

    def withheld(self, store: Store, params: Settings) -> Query:
        """Systems find this among the parameters, so that one written for the plain problem needs no new argument."""
        return {"weights": params.get("weights", "unit")}

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        weighted = share.graph.weights is not None and query.get("weights", "unit") != "unit"
        if "tolerance" not in query:
            expected = _reference(share, weighted, query["iterations"], query["damping"])
            for answer in answers:
                share.require_close(answer, expected, "rank")
            return
        for answer in answers:
            # Near a damping of 1, any multiple of the ranks hardly changes in an iteration, zero included.
            if not abs((total := share.sum(answer)) - 1) <= TOLERANCE:
                raise WrongAnswer(f"the ranks sum to {total:.7g}, not to 1")
            residual = share.sum(abs(_iterated(share, weighted, answer.astype(np.float64), query["damping"]) - answer))
            if not residual <= query["tolerance"]:
                raise WrongAnswer(
                    f"one more iteration changes the ranks by {residual:.3g}, which is past the tolerance"
                )

    def least_bytes(self, vertices: int, arcs: int, params: Settings) -> int | None:
        return None if params.get("tolerance") else params["iterations"] * (4 * arcs + 8 * vertices)

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": share.graph.edges * (1 if "tolerance" in query else query["iterations"])}


@lru_cache(1)
def _reference(share: Share, weighted: bool, iterations: int, damping: float) -> np.ndarray:
    ranks = np.full(share.size, 1 / share.graph.vertices)
    for _ in range(iterations):
        ranks = _iterated(share, weighted, ranks, damping)
    return ranks


def _iterated(share: Share, weighted: bool, ranks: np.ndarray, damping: float) -> np.ndarray:
    received, sunk, vertices = np.zeros(share.size), [], share.graph.vertices
    for rows, part in share.pieces():
        pushed = np.empty(len(part.targets))
        sunk.append(_push(part.offsets, part.weights if weighted else _NO_WEIGHTS, ranks[rows], pushed))
        arrived, amounts = share.to_owners(part.targets, pushed)
        _receive(frozen(arrived), amounts, received)
    return np.asarray((1 - damping) / vertices + damping * (received + share.total(sunk) / vertices))


@kernel
def _push(offsets: np.ndarray, weights: np.ndarray, ranks: np.ndarray, pushed: np.ndarray) -> float:
    """Hand out these rows' ranks to their arcs, and return what the rows with no arc, or no weight, keep."""
    sunk = 0.0
    for row in range(len(ranks)):
        start, end = offsets[row], offsets[row + 1]
        total = weights[start:end].sum() if len(weights) else float(end - start)
        sunk += 0 if total else ranks[row]
        even = ranks[row] / total if total else 0.0
        for arc in span(start, end):
            pushed[arc] = ranks[row] * (weights[arc] / total) if len(weights) and total else even
    return sunk


@kernel
def _receive(rows: np.ndarray, amounts: np.ndarray, received: np.ndarray) -> None:
    for arc in span(0, len(rows)):
        received[np.uint64(rows[arc])] += amounts[arc]
