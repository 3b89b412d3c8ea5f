"""A vector for every vertex, learnt from the edges alone. An answer has a row of `dim` numbers for each."""

from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.entries import check_memory
from edgemark.graph.formats.fields import is_sheet
from edgemark.graph.formats.writers import as_fields
from edgemark.graph.pieces import pieces
from edgemark.graph.store import Header, Store
from edgemark.graph.views import View
from edgemark.parallel.threads import spans
from edgemark.workloads import accuracy
from edgemark.workloads.base import Quality, Query, Workload, WrongAnswer, separator_for
from edgemark.workloads.weights import WEIGHTS_OR_UNIT, require_no_negative_weight

# Shares of the labelled vertices to train a classifier on. The metrics are for the first.
SHARES = (0.25, 0.05, 0.1, 0.5)
# A time is ranked if its accuracy is this near the best, which allows for the noise of one seed.
MARGIN = 0.03
# No system's coordinates come near this unless its training has diverged.
LARGEST = 1e6
# In standard errors. Random vectors reach it once in 150,000 runs, and trained ones reach tens or hundreds.
LEAST_CONTRAST = 4.5
_FEWEST_LABELLED, _MOST_DRAWN = 10, 2000
# `graph_for` makes the split, and `withheld` takes it over. It is as large as the graph, so it is kept no longer.
_hold_out = lru_cache(1)(accuracy.hold_out)


class RowsOfNumbers(Workload):
    """What `embedding` and `spmm` have in common."""

    parameters: ClassVar = {
        "dim": Parameter(int, 128, "numbers for each vertex", least=1, below=2**16),
        "weights": WEIGHTS_OR_UNIT,
        "seed": SEED,
    }
    default_weights = "unit"

    def view(self, params: Settings) -> View:
        return View() if params["weights"] == "unit" else View(False, params["weights"], "sum", params["seed"])

    def graph_for(self, store: Store, params: Settings) -> Graph:
        graph, dim = super().graph_for(store, params), params["dim"]
        check_memory(8 * graph.vertices * dim, f"{graph.vertices:,} rows of {dim:,} numbers")
        total = 0 if graph.weights is None else sum(np.abs(some).sum() for (some,) in pieces(graph.weights))
        if total > np.finfo(np.float32).max:
            raise InputError("the weights are too large for single precision; choose weights=unit or weights=random")
        return graph

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return graph.vertices, query["dim"]

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        """An array in the order of the ids, or text, which for two suffixes has word2vec's first line."""
        rows = answers[0]
        if path.suffix == ".npy":
            np.save(path, rows.astype(np.float32, copy=False))
            return
        ids = graph.ids if path.suffix in (".vec", ".emb") else as_fields(graph.ids, is_sheet(path.name))
        with path.open("w", encoding="utf-8", newline="") as file:
            if path.suffix in (".vec", ".emb"):
                if ids.dtype.kind == "U" and any(name.split() != [name] for name in ids.tolist()):
                    raise InputError("word2vec text cannot hold ids with spaces; write a .npy file instead")
                print(*rows.shape, file=file)
            line = "%s" + f"{separator_for(path)}%.9g" * rows.shape[1] + "\n"
            for some in spans(len(rows), 2**12):
                lines = zip(ids[some].tolist(), rows[some].tolist(), strict=True)
                file.writelines(line % (name, *row) for name, row in lines)


class Embedding(RowsOfNumbers):
    name = "embedding"
    title = "Node embedding"
    topic = "embedding"
    edge_nanoseconds = 10
    definition = (
        "A vector for every vertex, learnt from the edges alone. One evaluator scores all systems: on predicting "
        "classes from a share of the labels, and on telling held-out edges from pairs that are not joined. "
        "The trivial scores are the best of chance, the commonest classes and degrees alone."
    )
    validation = (
        f"Every number is finite and below {LARGEST:,.0f} in size. On a fresh sample, the cosine of an edge's ends "
        f"differs from that of any two vertices by {LEAST_CONTRAST} standard errors."
    )
    parameters: ClassVar = RowsOfNumbers.parameters | {
        "holdout": Parameter(float, None, "share of edges hidden for `auc`; 0 with labels, or 0.1", least=0, below=1)
    }
    warm_up, reseeds, unique = False, True, False

    def faithful(self, given: Settings, summary: Header) -> Settings:
        return {"holdout": 0} | given

    def complete(self, params: Settings, summary: Header) -> Settings:
        labelled, pairs = summary["labelled"] >= _FEWEST_LABELLED and summary["classes"] > 1, summary["vertices"] ** 2
        # Link prediction needs edges to spare, and pairs that are not joined.
        testable = 40 <= summary["edges"] < pairs / 4
        defaults = {"holdout": 0.1 if testable and not labelled else 0.0}
        return defaults | super().complete(params, summary) | {"labelled": labelled}

    def graph_for(self, store: Store, params: Settings) -> Graph:
        graph = super().graph_for(store, params)
        require_no_negative_weight(graph.weights, "an embedding")
        return _hold_out(graph, params["holdout"], params["seed"])[0] if params["holdout"] else graph

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        return [{"dim": params["dim"], "seed": params["seed"]}]

    def withheld(self, store: Store, params: Settings) -> Query:
        withheld: Query = {}
        if params["labelled"]:
            entries = store.entries()
            assert entries.labelled is not None and entries.classes is not None
            withheld["labels"] = accuracy.Labels.of(entries.labelled, entries.classes)
        if share := params["holdout"]:
            split = _hold_out(super().graph_for(store, params), share, params["seed"])
            _hold_out.cache_clear()
            withheld["links"] = accuracy.link_examples(*split, params["seed"])
            if not all(map(len, withheld["links"])):
                raise InputError(f"holdout={share} leaves too few edges or non-edges to test on; choose holdout=0")
        return withheld

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            low, high = answer.min(axis=1), answer.max(axis=1)
            if (wild := ~((low > -LARGEST) & (high < LARGEST))).any():
                vertex = wild.argmax()
                value = max(low[vertex], high[vertex], key=abs)
                raise WrongAnswer(f"training diverged: vertex {graph.ids[vertex]} has the coordinate {value:.3g}")
            if graph.arcs and (answer.min(axis=0) == answer.max(axis=0)).all():
                raise WrongAnswer("all vertices have the same vector")
            if accuracy.contrast(answer, graph) < LEAST_CONTRAST:
                raise WrongAnswer("the ends of an edge are no more alike than any two vertices: nothing was learnt")

    def tables(self, settings: Settings) -> float:
        return 2 if settings.get("form") == "spectral" else 1

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        found: dict[str, float] = {"edges": graph.edges}
        degrees = accuracy.all_degrees(graph)
        if "labels" in query:
            found |= accuracy.classification(answer, query["labels"], SHARES[0], query["seed"])
            found |= accuracy.trivial_classification(degrees, query["labels"], SHARES[0], query["seed"])
        if "links" in query:
            found["auc"] = accuracy.link_prediction(answer, query["links"])
            found["trivial_auc"] = accuracy.trivial_link_prediction(degrees, query["links"])
        return found

    def details(self, graph: Graph, query: Query, answer: np.ndarray, metrics: dict[str, float]) -> dict[str, Any]:
        if not (labels := query.get("labels")):
            return {}
        scores = [metrics, *(accuracy.classification(answer, labels, share, query["seed"]) for share in SHARES[1:])]
        curve = ([share, found["micro_f1"], found["macro_f1"]] for share, found in zip(SHARES, scores, strict=True))
        details: dict[str, Any] = {"f1": sorted(curve)}
        if query["dim"] in (2, 3):
            points = answer[labels.vertices[:_MOST_DRAWN]].astype(np.float64)
            # In thousandths of the widest side, which keeps a record small.
            points = (points - points.min(axis=0)) * 1000 / (np.ptp(points, axis=0).max() or 1)
            details["layout"] = np.vstack([points.T, labels.truth[:_MOST_DRAWN].argmax(axis=1)]).astype(int).tolist()
        return details

    def quality(self, params: Settings) -> Quality | None:
        if not (params["labelled"] or params["holdout"]):
            return None
        metric, title = ("micro_f1", "micro-F1") if params["labelled"] else ("auc", "AUC")
        return Quality(metric, title, f"within {MARGIN} of the best {title}", lambda found: max(found) - MARGIN)
