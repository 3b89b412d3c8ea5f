"""Maximum flow. An answer holds the flow on each arc, in the graph's order."""

import math
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph, count_columns, frozen
from edgemark.graph.pieces import pieces
from edgemark.graph.store import Header
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel
from edgemark.workloads.base import Query, Workload, WrongAnswer, named_vertex, write_columns
from edgemark.workloads.share import Share, scratch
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
            degrees = graph.degrees() if key == "source" else count_columns(frozen(graph.targets), graph.vertices)
            degrees[list(query.values())] = -1
            query[key] = int(degrees.argmax())
        if query["source"] == query["sink"]:
            raise InputError(f"the source and the sink must differ, and both are {graph.ids[query['sink']]}")
        assert graph.weights is not None
        nothing = np.broadcast_to(0.0, graph.arcs)
        if graph.weights.max(initial=0) > _UNBOUNDED and _side(graph, query, nothing, _UNBOUNDED) is None:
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
        ring.weights[[33, 34]], ring.weights[[35, 36]] = graph.weights.max(initial=1), _fractional(graph) or 1
        return ring

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return (graph.arcs,)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            flows = _as_reals(answer)
            _require_within_capacities(graph, flows, np.inf)
            gains = _gains(graph, flows)
            value, gains[[query["source"], query["sink"]]] = gains[query["sink"]], 0
            slack = _slack(graph, value)
            _require_within_capacities(graph, flows, slack)
            if abs(gains).sum() > slack:
                vertex = abs(gains).argmax()
                raise WrongAnswer(f"vertex {graph.ids[vertex]} takes in {gains[vertex]:g} more than it passes on")
            # An arc that rounding has left a little short of full may belong to the cut.
            if not any(_room(graph, query, flows, share * slack) <= slack for share in (0.0, 1e-6, 1e-3, 1.0)):
                raise WrongAnswer(f"a path can still carry more than the flow of {value:g}")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": graph.edges, "flow": float(_gains(graph, _as_reals(answer))[query["sink"]])}

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        used = answer > 0
        ends = {"source": graph.ids[graph.sources()[used]], "target": graph.ids[graph.targets[used]]}
        return ends, answer[used].astype(np.float64)

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        ends, flows = self.labelled(graph, answers[0])
        write_columns(path, [*ends.values(), flows])


def _as_reals(answer: np.ndarray) -> np.ndarray:
    if answer.dtype == np.float64:
        return frozen(answer)
    flows = scratch(len(answer), np.float64)
    flows[:] = answer
    return frozen(flows)


def _fractional(graph: Graph) -> float | None:
    """A capacity that is no whole number, if there is one."""
    assert graph.weights is not None
    found = (some[np.modf(some)[0] > 0] for (some,) in pieces(graph.weights))
    return next((float(some[0]) for some in found if len(some)), None)


def _slack(graph: Graph, value: float) -> float:
    """A flow that is not zero fills the least capacity at least, which gives a flow of zero its scale."""
    assert graph.weights is not None
    slack = _ROUNDING * max(value, min(some.min(where=some > 0, initial=1) for (some,) in pieces(graph.weights)))
    return float(slack if value >= _WHOLE_BELOW or _fractional(graph) else min(slack, 0.1))


def _require_within_capacities(graph: Graph, flows: np.ndarray, slack: float) -> None:
    """No `slack` allows a flow that is not finite."""
    assert graph.weights is not None
    total, worst, arc, done = 0.0, 0.0, 0, 0
    for some, capacities in pieces(flows, graph.weights):
        finite = np.isfinite(some)
        with np.errstate(invalid="ignore", over="ignore"):
            beyond = np.where(finite, abs(some - some.clip(0, capacities)), np.inf)
            total += beyond.sum()
        if beyond.max(initial=0) > worst:
            worst, arc = beyond.max(), done + int(beyond.argmax())
        done += len(some)
    if total > slack or worst == np.inf:
        ends = f"{graph.ids[np.searchsorted(graph.offsets, arc, 'right') - 1]} to {graph.ids[graph.targets[arc]]}"
        raise WrongAnswer(f"the arc from {ends} carries {flows[arc]:g}, and its capacity is {graph.weights[arc]:g}")


def _carrying(share: Share, flows: np.ndarray, least: float) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """In pieces: the tails, heads and flows of the arcs that carry more than `least`, either way."""
    for rows, part in share.pieces():
        some = flows[share.graph.offsets[rows.start] : share.graph.offsets[rows.stop]]
        used = np.flatnonzero(abs(some) > least)
        yield part.for_arcs(share.vertices(rows))[used], part.targets[used], some[used]


def _gains(graph: Graph, flows: np.ndarray) -> np.ndarray:
    """What each vertex takes in less what it passes on. Sums are exact, or a huge flow round a cycle could hide any."""
    share, gains = Share(graph), np.zeros(graph.vertices)

    def amounts() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for tails, heads, some in _carrying(share, flows, 0):
            yield from ((heads, some), (tails, -some))

    try:
        for rows, (offsets, terms, _) in share.pieces(share.grouped(amounts, np.float64)):
            used = np.flatnonzero(np.diff(offsets))
            gains[rows][used] = [math.fsum(terms[a:b].tolist()) for a, b in pairwise([*offsets[used], offsets[-1]])]
    except OverflowError as error:
        raise WrongAnswer("the flows at a vertex are too large to add up") from error
    return gains


def _room(graph: Graph, query: Query, flows: np.ndarray, negligible: float) -> float:
    """How much more could cross the cut at which the source's spare capacity ends."""
    if (side := _side(graph, query, flows, negligible)) is None:
        return np.inf
    room = 0.0
    for rows, part in Share(graph).pieces():
        some = flows[graph.offsets[rows.start] : graph.offsets[rows.stop]]
        tails, heads = part.for_arcs(side[rows]), side[part.targets]
        room += (part.weights - some)[tails & ~heads].sum() + some[heads & ~tails].sum()
    return float(room)


def _side(graph: Graph, query: Query, flows: np.ndarray, negligible: float) -> np.ndarray | None:
    """Whether the source reaches each vertex, along arcs with spare capacity and against those with flow.

    None if it reaches the sink.
    """
    share = Share(graph)

    def backward() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        return ((heads[some > 0], tails[some > 0]) for tails, heads, some in _carrying(share, flows, negligible))

    against = share.grouped(backward, graph.targets.dtype)
    side = _reached(*share.rows, flows, negligible, *against[:2], query["source"])
    return None if side[query["sink"]] else np.asarray(side)


@kernel
def _reached(
    offsets: np.ndarray,
    targets: np.ndarray,
    capacities: np.ndarray,
    flows: np.ndarray,
    negligible: float,
    starts: np.ndarray,
    tails: np.ndarray,
    source: int,
) -> np.ndarray:
    """Flow enters vertex v from tails[starts[v]:starts[v + 1]]."""
    reached, stack = np.zeros(len(offsets) - 1, np.bool_), [source]
    reached[source] = True
    while stack:
        vertex = stack.pop()
        for arc in range(offsets[vertex], offsets[vertex + 1]):
            if capacities[arc] - flows[arc] > negligible and not reached[targets[arc]]:
                reached[targets[arc]] = True
                stack.append(targets[arc])
        for tail in tails[starts[vertex] : starts[vertex + 1]]:
            if not reached[tail]:
                reached[tail] = True
                stack.append(tail)
    return reached
