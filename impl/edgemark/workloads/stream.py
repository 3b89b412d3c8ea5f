"""Replaying a dataset's entries as batches of insertions and deletions, with queries between them.

An answer is a table. Each edge of the final graph has a row: source, target, and those of type, weight, first time and
last time that the problem keeps. Query q, from 0, then has a row (-1 - q, value) for each vertex in turn.
"""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from edgemark.common.errors import InputError, unknown
from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import VERTEX, Graph
from edgemark.graph.entries import Entries
from edgemark.graph.store import Header, Store
from edgemark.graph.views import HEAVIEST_RANDOM, WEIGHT_CHOICES
from edgemark.parallel.jit.hashing import below
from edgemark.workloads.base import ANY_LENGTH, Query, Workload, named_vertex, write_columns
from edgemark.workloads.ledger import COLUMNS, check_answers, edge_keys
from edgemark.workloads.weights import require_no_negative_weight, with_weights

PAGERANK = {"iterations": 100, "damping": 0.85, "tolerance": 1e-6}


class Stream(Workload):
    name = "stream"
    title = "Stream of updates"
    topic, unit = "streams", "updates"
    copies, edge_nanoseconds = 4, 250
    definition = (
        "The dataset's entries arrive in order, in batches, and are inserted or deleted. A repeated edge is merged, "
        "and a loop is dropped. Queries between batches see the graph as it then is."
    )
    validation = (
        "A ledger with a line for each edge follows the same batches. The final graph equals it in every edge and "
        "value, and each query's answer passes that workload's own check on the ledger's graph of that moment."
    )
    vertex_keys = ("source",)
    warm_up = False
    # The edges come in any order.
    unique = False
    parameters: ClassVar = {
        "batch": Parameter(int, 1000, "entries in each", least=1, below=2**62),
        "pattern": Parameter(
            str, "insert", "what follows from each batch", choices=("insert", "delete", "mixed", "window")
        ),
        "window": Parameter(int, None, "entries in the sliding window; a quarter unless given", least=1, below=2**62),
        "batches": Parameter(int, None, "replay only the last so many, and start from the rest", least=1, below=2**31),
        "query": Parameter(str, "bfs", "asked between batches", choices=("bfs", "sssp", "pagerank")),
        "queries": Parameter(int, 4, "evenly spaced, the last at the end", least=0, below=10_001),
        "source": Parameter(str, None, "of a search, by the input's own id; the busiest vertex unless given"),
        "weights": Parameter(str, None, "kept only if given, or for sssp", choices=WEIGHT_CHOICES),
        "merge": Parameter(str, "last", "of a repeated edge's weights", choices=("sum", "min", "max", "first", "last")),
        "times": Parameter(bool, False, "whether edges keep their first and last time"),
        "since": Parameter(float, None, "queries see only edges whose last time is no earlier"),
        "until": Parameter(float, None, "queries see only edges whose first time is no later"),
        "types": Parameter(str, None, "edges keep their types, and queries see these: `all`, or names with commas"),
        "seed": SEED,
    }

    def faithful(self, given: Settings, summary: Header) -> Settings:
        return with_weights(given, summary, "unit") if str(given.get("query")).lower() == "sssp" else given

    def as_asked(self, given: Settings, summary: Header) -> Settings:
        return {"queries": 0} | self.faithful(given, summary)

    def complete(self, params: Settings, summary: Header) -> Settings:
        if params["pattern"] == "window":
            params = {"window": max(summary["entries"] // 4, 1)} | params
        if params["query"] == "sssp" or params["merge"] != "last":
            params = with_weights(params, summary, "random" if params["query"] == "sssp" else "unit")
        return params | {"times": params["times"] or "since" in params or "until" in params}

    def left_out(self, summary: Header, params: Settings) -> list[str]:
        weighs = params.get("weights") in ("file", "abs")
        return super().left_out(summary | {"duplicates": 0, "weighted": summary["weighted"] and not weighs}, params)

    def graph_for(self, store: Store, params: Settings) -> Graph:
        """No edges, and in `extras` the columns of all updates.

        Batch b is their rows bounds[b] to bounds[b + 1], and deletes if deleting[b]. Batch 0 is the starting graph.
        A query follows each of the batches `asked`, and sees the types `seen` if there are any.
        """
        self.check_weights(store.summary, params.get("weights"))
        entries = store.entries()
        directed, columns = bool(entries.directed), _columns(entries, params)
        if "window" in params and params["pattern"] != "window":
            raise InputError("window needs pattern=window")
        batches = _batches(columns, directed, params)
        extras = {name: np.concatenate([column[rows] for rows, _ in batches]) for name, column in columns.items()}
        sizes = [rows.stop - rows.start if isinstance(rows, slice) else len(rows) for rows, _ in batches]
        extras |= {"bounds": np.cumsum([0, *sizes]), "deleting": np.array([deleting for _, deleting in batches])}
        per_step = 2 if params["pattern"] in ("mixed", "window") else 1
        steps, queries = (len(batches) - 1) // per_step, params["queries"]
        extras["asked"] = per_step * np.unique(-(-np.arange(1, queries + 1) * steps // max(queries, 1)))
        if params.get("types", "all") != "all":
            extras["seen"] = _type_numbers(entries, params["types"])
        empty = np.zeros(len(entries.ids) + 1, np.int64), np.empty(0, VERTEX)
        return Graph(*empty, None, directed, entries.ids, extras=extras)

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        window = [params.get("since"), params.get("until")]
        if params.get("since", -np.inf) > params.get("until", np.inf):
            raise InputError(f"since={params['since']} is after until={params['until']}")
        if params["query"] == "sssp":
            require_no_negative_weight(graph.extras["weights"], "shortest paths")
        if "source" in params:
            source = named_vertex(graph, "source", params["source"])
        else:
            source = int(np.bincount(graph.extras["sources"]).argmax())
        asked = {"query": params["query"], "source": source, "merge": params["merge"]}
        return [asked | {"window": None if window == [None, None] else window} | PAGERANK]

    def rehearsal_graph(self, graph: Graph) -> Graph:
        """A ring, of which a part is inserted, and a part deleted both before a query and after it."""
        rows = np.r_[:32, 2:4, 8:12].astype(VERTEX)
        extras = {name: np.ones(len(rows), graph.extras[name].dtype) for name in COLUMNS if name in graph.extras}
        extras |= {"sources": rows, "targets": (rows + 1) % 32, "bounds": np.array([0, 16, 32, 34, 38])}
        extras |= {"deleting": np.arange(4) >= 2, "asked": np.array([2, 3])}
        extras |= {"seen": np.ones(1, VERTEX)} if "seen" in graph.extras else {}
        return replace(graph, offsets=np.zeros(33, np.int64), ids=np.arange(32), extras=extras)

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return ANY_LENGTH, sum(name in graph.extras for name in (*COLUMNS, "times"))

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        check_answers(graph, query, answers)

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        bounds = graph.extras["bounds"]
        updates, final = int(bounds[-1] - bounds[1]), int(np.count_nonzero(answer[:, 0] >= 0))
        return {"edges": updates, "updates": updates, "batches": len(bounds) - 2, "final_edges": final}

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The final graph's edges, with what they keep, or else with 1."""
        sources, targets, *values = self._final_edges(graph, answer)
        kept = np.column_stack(values) if len(values) > 1 else values[0] if values else np.ones(len(sources), np.int64)
        return {"source": sources, "target": targets}, kept

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        write_columns(path, self._final_edges(graph, answers[0]))

    def _final_edges(self, graph: Graph, answer: np.ndarray) -> list[np.ndarray]:
        edges = answer[answer[:, 0] >= 0]
        ends = edges[:, :2].astype(np.int64) if graph.directed else np.sort(edges[:, :2].astype(np.int64))
        typed = "types" in graph.extras
        order = np.lexsort([*edges.T[2 : 2 + typed], ends[:, 1], ends[:, 0]])
        types = [edges[order, 2].astype(np.int64)] if typed else []
        return [*graph.ids[ends[order]].T, *types, *edges[order, 2 + typed :].T.astype(np.float64)]


def _columns(entries: Entries, params: Settings) -> dict[str, np.ndarray]:
    """What the problem keeps of the entries that are not loops."""
    columns, count = {"sources": entries.sources, "targets": entries.targets}, len(entries.sources)
    for name, listed in ("types", entries.types), ("times", entries.times):
        if params.get(name):
            if listed is None:
                raise InputError(f"the dataset's edges have no {name}; --columns says which column holds them")
            columns[name] = listed.astype(VERTEX if name == "types" else np.float64)
    if (weights := params.get("weights")) in ("file", "abs"):
        if entries.weights is None:
            raise InputError(f"weights={weights} needs a graph with weights; choose weights=unit or random")
        columns["weights"] = np.abs(entries.weights) if weights == "abs" else entries.weights
    elif weights:
        columns["weights"] = 1.0 + below(HEAVIEST_RANDOM if weights == "random" else 1, count, params["seed"], 0)
    if not (proper := entries.sources != entries.targets).any():
        raise InputError("the dataset has no edge to replay")
    return {name: column[proper] for name, column in columns.items()}


def _batches(columns: dict[str, np.ndarray], directed: bool, params: Settings) -> list[tuple[slice | np.ndarray, bool]]:
    """The entries of each, and whether it deletes them. The first is the starting graph."""
    count, size, pattern = len(columns["sources"]), params["batch"], params["pattern"]
    first, width = max(count - params.get("batches", count) * size, 0), min(params.get("window", count), count)
    oldest = max(first - width, 0)
    batches: list[tuple[slice | np.ndarray, bool]] = [(slice(oldest, count if pattern == "delete" else first), False)]
    if pattern == "window":
        keys = edge_keys([columns[name][oldest:] for name in COLUMNS[:3] if name in columns], directed)
        order, renewed = keys.argsort(kind="stable"), np.full(count, count)
        again = np.flatnonzero(keys[order[1:]] == keys[order[:-1]])
        renewed[oldest + order[again]] = oldest + order[again + 1]
    elif pattern == "mixed":
        ends = np.minimum(first + (np.arange(count - first) // size + 1) * size, count)
        drawn = below(ends, len(ends), params["seed"], 1)
    for start in range(first, count, size):
        end = min(start + size, count)
        batches.append((slice(start, end), pattern == "delete"))
        if pattern == "mixed":
            batches.append((drawn[start - first : end - first], True))
        elif pattern == "window":  # An edge goes when its latest entry leaves.
            leaving = np.arange(max(start - width, 0), max(end - width, 0))
            batches.append((leaving[renewed[leaving] >= end], True))
    return batches


def _type_numbers(entries: Entries, names: str) -> np.ndarray:
    assert entries.type_names is not None
    known = list(map(str, entries.type_names.tolist()))
    wanted = [name.strip() for name in names.split(",")]
    if strangers := [name for name in wanted if name not in known]:
        raise unknown("edge type", strangers[0], known)
    return np.array(list(map(known.index, wanted)), VERTEX)
