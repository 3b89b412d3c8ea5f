"""The validator of `stream`: a line for every edge that the stream ever names, changed batch by batch."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edgemark.graph.csr import VERTEX, Graph, frozen
from edgemark.parallel.partition import offsets_of
from edgemark.workloads.base import Query, WrongAnswer
from edgemark.workloads.bfs import BreadthFirstSearch
from edgemark.workloads.pagerank import PageRank
from edgemark.workloads.sssp import ShortestPaths

COLUMNS = ("sources", "targets", "types", "weights", "times")
_JUDGES = {"bfs": BreadthFirstSearch(), "sssp": ShortestPaths(), "pagerank": PageRank()}
# For each rule: how a weight joins the one that an edge has, and what an absent edge has.
_FOLDS = {"sum": (np.add, 0.0), "min": (np.minimum, np.inf), "max": (np.maximum, -np.inf)}


def edge_keys(columns: Sequence[np.ndarray], directed: bool) -> np.ndarray:
    """From sources, targets and perhaps types: numbers that are equal only for the same edge, and rise with it."""
    sources, targets, *types = columns
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    keys = sources.astype(np.int64) << 32 | targets.astype(np.int64)
    return np.unique(keys, return_inverse=True)[1] << 24 | types[0].astype(np.int64) if types else keys


class Ledger:
    def __init__(self, graph: Graph, merge: str) -> None:
        self.graph, self.updates, self.merge = graph, graph.extras, merge
        named = [self.updates[name] for name in COLUMNS[:3] if name in self.updates]
        keys, self.lines = np.unique(edge_keys(named, graph.directed), return_inverse=True)
        example = np.empty(len(keys), np.int64)
        example[self.lines] = np.arange(len(self.lines))
        self.edges = [column[example] for column in named]
        self.present = np.zeros(len(keys), bool)
        # Each value that is kept: the column that feeds it, its rule, and its figure on every line.
        kept = [("weights", merge), ("times", "min"), ("times", "max")]
        self.values = [(name, rule, np.zeros(len(keys))) for name, rule in kept if name in self.updates]
        # A sum may be taken in another order. Its rounding follows the sizes of the weights that are in it.
        self.summed = np.zeros(len(keys) if merge == "sum" and "weights" in self.updates else 0)

    def enter(self, rows: slice, deleting: bool) -> None:
        lines = self.lines[rows]
        for name, rule, values in [] if deleting else self.values:
            given, new = self.updates[name][rows], ~self.present[lines]
            if rule == "sum":
                self.summed[lines[new]] = 0
                np.add.at(self.summed, lines, np.where(np.isfinite(given), abs(given), 0))
            if rule in _FOLDS:
                values[lines[new]] = _FOLDS[rule][1]
                _FOLDS[rule][0].at(values, lines, given)
            else:
                some, listed = (lines[new], given[new]) if rule == "first" else (lines[::-1], given[::-1])
                distinct, earliest = np.unique(some, return_index=True)
                values[distinct] = listed[earliest]
        self.present[lines] = not deleting

    def seen_graph(self, window: list[float | None] | None) -> Graph:
        """Edges that differ only in type are parallel arcs in it."""
        seen, (since, until) = self.present.copy(), window or (None, None)
        if "seen" in self.updates:
            seen &= np.isin(self.edges[2], self.updates["seen"])
        if since is not None:
            seen &= self.values[-1][2] >= since
        if until is not None:
            seen &= self.values[-2][2] <= until
        sources, targets = self.edges[0][seen], self.edges[1][seen]
        weights = self.values[0][2][seen] if "weights" in self.updates else None
        if not self.graph.directed:
            sources, targets = np.concatenate([sources, targets]), np.concatenate([targets, sources])
            weights = None if weights is None else np.tile(weights, 2)
        order = np.sort(sources.astype(np.int64) << 32 | np.arange(len(sources))) & 0xFFFFFFFF
        offsets = frozen(offsets_of(np.bincount(sources, minlength=self.graph.vertices)))
        weights = None if weights is None else frozen(weights[order])
        return Graph(offsets, frozen(targets[order].astype(VERTEX)), weights, self.graph.directed, self.graph.ids)

    def check_edges(self, rows: np.ndarray) -> None:
        width, graph = len(self.edges), self.graph
        names = rows[:, :width]
        whole = names.dtype.kind != "f" or (names % 1 == 0).all()
        if not whole or names.min(initial=0) < 0 or names[:, :2].max(initial=0) >= graph.vertices:
            raise WrongAnswer("the final graph has an edge whose ends are not vertices")
        if names[:, 2:].max(initial=0) >= 2**24:
            raise WrongAnswer("the final graph has an edge of an unknown type")
        right = [column[self.present] for column in self.edges]
        both = [np.concatenate([ours, theirs.astype(VERTEX)]) for ours, theirs in zip(right, names.T, strict=True)]
        expected, given = np.split(edge_keys(both, graph.directed), [len(right[0])])

        def edge(place: int) -> str:
            return f"the edge from {graph.ids[both[0][place]]} to {graph.ids[both[1][place]]}"

        if not np.array_equal(expected, np.sort(given)):
            if (lost := ~np.isin(expected, given)).any():
                raise WrongAnswer(f"the final graph lacks {edge(int(lost.argmax()))} ({lost.sum():,} are missing)")
            if (extra := ~np.isin(given, expected)).any():
                raise WrongAnswer(f"the final graph should not have {edge(len(expected) + int(extra.argmax()))}")
            raise WrongAnswer("the final graph has an edge twice")
        order = given.argsort() if self.values else slice(None)
        for (name, rule, values), column in zip(self.values, rows.T[width:], strict=True):
            slack = 1e-9 * self.summed[self.present] if rule == "sum" else 0
            if (wrong := ~np.isclose(column[order], values[self.present], 0, slack)).any():
                place = int(wrong.argmax())
                raise WrongAnswer(
                    f"{edge(place)} has {column[order][place]} instead of {values[self.present][place]} "
                    f"as the {rule} of its {name}"
                )


def check_answers(graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
    ledger, asked = Ledger(graph, query["merge"]), graph.extras["asked"].tolist()
    for answer in answers:
        tags = answer[:, 0][~(answer[:, 0] >= 0)]
        if not np.array_equal(tags, np.repeat(-1 - np.arange(len(asked)), graph.vertices)):
            raise WrongAnswer(f"expected {len(asked)} queries in turn, each with a value for every vertex")
    replies = [answer[:, 1][answer[:, 0] < 0].reshape(len(asked), graph.vertices) for answer in answers]
    turns = {batch: turn for turn, batch in enumerate(asked)}
    for batch, ends in enumerate(pairwise(graph.extras["bounds"].tolist())):
        ledger.enter(slice(*ends), graph.extras["deleting"][batch])
        if batch in turns:
            try:
                given = [reply[turns[batch]] for reply in replies]
                _JUDGES[query["query"]].validate(ledger.seen_graph(query["window"]), query, given)
            except WrongAnswer as wrong:
                raise WrongAnswer(f"after batch {batch}, {wrong}") from wrong
    for answer in answers:
        ledger.check_edges(answer[answer[:, 0] >= 0] if asked else answer)
