"""Maximum flow. An answer holds the flow on each arc, in the graph's order."""

import math
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.store import Header
from edgemark.graph.views import View
from edgemark.workloads.base import Query, Workload, WrongAnswer, named_vertex, write_columns
from edgemark.workloads.weights import WEIGHTS_OR_RANDOM, require_no_negative_weight

# The share of a flow's value by which all its faults together may be off.
_ROUNDING = 1e-7
# With whole capacities, a value below this must be right to the unit.
_WHOLE_BELOW = 2**40
# Sums of capacities past this could overflow, so a flow takes them for unbounded.
_UNBOUNDED = 1e290


class MaximumFlow(Workload):
    name = "maxflow"
    title = "Maximum flow"
    copies, edge_nanoseconds, arc_bytes = 3, 900, 12
    definition = (
        "The greatest flow from a source to a sink, with weights as capacities. Parallel edges add up, and an "
        "undirected edge carries its capacity either way. A capacity may be infinite."
    )
    validation = (
        "A certificate: the flow is feasible, and it fills a cut between the source and the sink. All rounding "
        "together stays within a ten-millionth of the flow's value."
    )
    parameters: ClassVar = {
        "source": Parameter(str, None, "by the input's own id; else the dataset's, or where most arcs leave"),
        "sink": Parameter(str, None, "by the input's own id; else the dataset's, or where most arcs enter"),
        "weights": WEIGHTS_OR_RANDOM,
        "seed": SEED,
    }
    unique = False
    vertex_keys = ("source", "sink")
    takes_infinity = True
    default_weights, answer_form = "random", "flows"

    def complete(self, params: Settings, summary: Header) -> Settings:
        return dict(zip(self.vertex_keys, summary["terminals"], strict=False)) | super().complete(params, summary)

    def view(self, params: Settings) -> View:
        return View(weights=params["weights"], merge="sum", seed=params["seed"])

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        require_no_negative_weight(graph.weights, "a flow")
        query = {key: named_vertex(graph, key, params[key]) for key in self.vertex_keys if key in params}
        for key in (key for key in self.vertex_keys if key not in params):
            degrees = graph.degrees() if key == "source" else np.bincount(graph.targets, minlength=graph.vertices)
            degrees[list(query.values())] = -1
            query[key] = int(degrees.argmax())
        if query["source"] == query["sink"]:
            raise InputError(f"the source and the sink must differ, and both are {graph.ids[query['sink']]}")
        assert graph.weights is not None
        if (wide := graph.weights > _UNBOUNDED).any() and _side(graph, query, wide, np.zeros_like(wide)) is None:
            source, sink = (graph.ids[query[key]] for key in self.vertex_keys)
            raise InputError(
                f"the flow is unbounded: a path from {source} to {sink} has only arcs whose capacity is infinite, "
                f"or above {_UNBOUNDED:g}"
            )
        return [query]

    def rehearsal_graph(self, graph: Graph) -> Graph:
        """Far from the flow it has the largest capacity and any fractional one, for which solvers take other steps."""
        ring = super().rehearsal_graph(graph)
        assert ring.weights is not None and graph.weights is not None
        capacities = np.append(graph.weights, 1)
        ring.weights[[33, 34]], ring.weights[[35, 36]] = capacities.max(), capacities[np.modf(capacities)[0].argmax()]
        return ring

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return (graph.arcs,)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            flows = answer.astype(np.float64)
            _require_within_capacities(graph, flows, np.where(np.isfinite(flows), 0, np.inf), 0)
            gains = _gains(graph, flows)
            value, gains[[query["source"], query["sink"]]] = gains[query["sink"]], 0
            slack = _slack(graph, value)
            _require_within_capacities(graph, flows, abs(flows - flows.clip(0, graph.weights)), slack)
            if abs(gains).sum() > slack:
                vertex = abs(gains).argmax()
                raise WrongAnswer(f"vertex {graph.ids[vertex]} takes in {gains[vertex]:g} more than it passes on")
            # An arc that rounding has left a little short of full may belong to the cut.
            if not any(_room(graph, query, flows, share * slack) <= slack for share in (0, 1e-6, 1e-3, 1)):
                raise WrongAnswer(f"a path can still carry more than the flow of {value:g}")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges, "flow": float(_gains(graph, answer.astype(np.float64))[query["sink"]])}

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        used = answer > 0
        ends = {"source": graph.ids[graph.sources()[used]], "target": graph.ids[graph.targets[used]]}
        return ends, answer[used].astype(np.float64)

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        ends, flows = self.labelled(graph, answers[0])
        write_columns(path, [*ends.values(), flows])


def _slack(graph: Graph, value: float) -> float:
    """A flow that is not zero fills the least capacity at least, which gives a flow of zero its scale."""
    assert graph.weights is not None
    slack = _ROUNDING * max(value, graph.weights.min(where=graph.weights > 0, initial=1))
    return float(slack if value >= _WHOLE_BELOW or np.modf(graph.weights)[0].any() else min(slack, 0.1))


def _require_within_capacities(graph: Graph, flows: np.ndarray, beyond: np.ndarray, slack: float) -> None:
    assert graph.weights is not None
    if beyond.sum() > slack:
        arc = beyond.argmax()
        ends = f"{graph.ids[graph.sources()[arc]]} to {graph.ids[graph.targets[arc]]}"
        raise WrongAnswer(f"the arc from {ends} carries {flows[arc]:g}, and its capacity is {graph.weights[arc]:g}")


def _gains(graph: Graph, flows: np.ndarray) -> np.ndarray:
    """What each vertex takes in less what it passes on. Sums are exact, or a huge flow round a cycle could hide any."""
    used = np.flatnonzero(flows)
    ends = np.append(graph.targets[used], graph.sources()[used])
    amounts = np.append(flows[used], -flows[used])[ends.argsort()]
    vertices, counts = np.unique(ends, return_counts=True)
    gains = np.zeros(graph.vertices)
    try:
        gains[vertices] = [math.fsum(amounts[low:high].tolist()) for low, high in pairwise([0, *counts.cumsum()])]
    except OverflowError as error:
        raise WrongAnswer("the flows at a vertex are too large to add up") from error
    return gains


def _room(graph: Graph, query: Query, flows: np.ndarray, negligible: float) -> float:
    """How much more could cross the cut at which the source's spare capacity ends."""
    spare = graph.weights - flows
    if (side := _side(graph, query, spare > negligible, flows > negligible)) is None:
        return np.inf
    tails, heads = side[graph.sources()], side[graph.targets]
    return float(spare[tails & ~heads].sum() + flows[heads & ~tails].sum())


def _side(graph: Graph, query: Query, forward: np.ndarray, backward: np.ndarray) -> np.ndarray | None:
    """Whether the source reaches each vertex, along the arcs `forward` and against those `backward`.

    None if it reaches the sink.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    tails, heads = graph.sources(), graph.targets
    arcs = np.append(tails[forward], heads[backward]), np.append(heads[forward], tails[backward])
    matrix = csr_array((np.ones(len(arcs[0])), arcs), shape=(graph.vertices, graph.vertices))
    side = np.zeros(graph.vertices, bool)
    side[breadth_first_order(matrix, query["source"], return_predecessors=False)] = True
    return None if side[query["sink"]] else side
