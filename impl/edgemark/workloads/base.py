"""What a workload is: a problem, its parameters and its validator. It knows no system."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.store import Header, Store, open_view
from edgemark.graph.views import View
from edgemark.parallel.threads import spans
from edgemark.workloads.weights import with_weights

# The keyword arguments of one call to a system. Vertices in it are positions, not the input's ids.
Query = dict[str, Any]
# How far a real value may be from the right one, as Graphalytics allows.
TOLERANCE = 1e-4
# In an answer's shape, a length that only the answer decides.
ANY_LENGTH = -1


class WrongAnswer(Exception):
    """Says where an answer fails."""


@dataclass(frozen=True)
class Quality:
    """What an inexact answer must reach for its time to be ranked."""

    metric: str
    title: str
    # Says where the bar is, such as "within 5% of the best cut".
    rule: str
    # The bar, from the qualities of all valid results on the problem.
    bar: Callable[[list[float]], float]
    higher_is_better: bool = True


class Workload:
    name: ClassVar[str]
    title: ClassVar[str]
    definition: ClassVar[str]
    validation: ClassVar[str]
    parameters: ClassVar[dict[str, Parameter]] = {}
    # What the metric `edges` counts, and so what rates are in.
    unit: ClassVar[str] = "edges"
    # Those of `report/topics` have tables of their own, which read the metrics of our workloads.
    topic: ClassVar[str] = "analytics"
    # For planning, rounded from results/reference: an engine's resident bytes for each of the graph's own, a core's
    # nanoseconds for an edge in one pass, and the graph's bytes for an arc, which are 12 with a weight or a relation.
    copies: ClassVar[float] = 2
    edge_nanoseconds: ClassVar[float] = 100
    arc_bytes: ClassVar[int] = 4
    # For reading a program's answer: whether it has `values`, `vertices`, `mates` or `flows`, and a search's value
    # for a vertex that it does not reach.
    answer_form: ClassVar[str] = "values"
    unreached: ClassVar[float | None] = None
    # Where the dataset has none of its own, the default of the parameter `weights`.
    default_weights: ClassVar[str | None] = None
    # The keys of a query that hold a vertex.
    vertex_keys: ClassVar[tuple[str, ...]] = ()
    # Whether an untimed run on the real graph comes first. Training is too long to gain from one.
    warm_up: ClassVar[bool] = True
    # Whether round r adds r to the `seed`, so that the rounds show the spread of an answer that is a matter of chance.
    reseeds: ClassVar[bool] = False
    # Whether an exact problem has one right answer, so that two runs of it must agree.
    unique: ClassVar[bool] = True
    # Whether a weight of inf has a meaning in it.
    takes_infinity: ClassVar[bool] = False
    # LDBC Graphalytics' name for it, and the parameters that its reference outputs take for granted.
    graphalytics: ClassVar[str] = ""
    graphalytics_problem: ClassVar[Settings] = {}

    def refusal(self, dataset: str, summary: Header) -> str:
        """Why the problem is not defined on this kind of dataset, as a whole message, or nothing."""
        return (
            f"{dataset} is a set of vectors; its graph is knn:vectors={dataset},k=10" if summary["dimensions"] else ""
        )

    def complete(self, params: Settings, summary: Header) -> Settings:
        """Fill in the defaults that depend on the dataset. It must not fail."""
        return with_weights(params, summary, self.default_weights) if self.default_weights else params

    def faithful(self, given: Settings, summary: Header) -> Settings:
        """The parameters of somebody who wants the answer itself. Nothing is then made up, as for a benchmark."""
        return ({"weights": "unit"} if self.default_weights and not summary["weighted"] else {}) | given

    def as_asked(self, given: Settings, summary: Header) -> Settings:
        """The same where nothing is timed, and no record says which vertices were chosen."""
        if missing := [key for key in self.vertex_keys if key not in given and not summary["terminals"]]:
            raise InputError(f"{self.name} needs {' and '.join(f'a {key}' for key in missing)}")
        return self.faithful(given, summary)

    def view(self, params: Settings) -> View:
        return View()

    def left_out(self, summary: Header, params: Settings) -> list[str]:
        """What the dataset has and the problem lacks, given its completed parameters."""
        view, loops, repeats = self.view(params), summary["self_loops"], summary["duplicates"]
        weighs = view.weights in ("file", "abs")
        merged = {
            "min": ", keeping the least weight",
            "max": ", keeping the greatest weight",
            "sum": ", adding weights",
        }
        advice = " (weights=file uses them)" if "weights" in self.parameters else ""
        repeated = f"{repeats:,} repeated {'edge was' if repeats == 1 else 'edges were'} merged"
        said = {
            f"{loops:,} {'loop was' if loops == 1 else 'loops were'} dropped": loops,
            repeated + (merged[view.merge] if weighs else ""): repeats,
            f"the weights are unused{advice}": summary["weighted"] and not weighs,
        }
        return [text for text, holds in said.items() if holds]

    def graph_for(self, store: Store, params: Settings) -> Graph:
        """What every system is given to prepare."""
        self.check_weights(store.summary, self.view(params).weights)
        folder = store.view(self.view(params)).resolve()
        return _opened(folder, folder.stat().st_mtime_ns)

    def check_weights(self, summary: Header, weights: str | None) -> None:
        if weights in ("file", "abs") and summary.get("infinite_weights") and not self.takes_infinity:
            raise InputError(f"the graph has infinite weights, which {self.name} cannot take; choose weights=unit")

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        """One repeat answers them all, and its time is their mean. Raise InputError for a problem with no answer."""
        return [params]

    def inputs(self, store: Store) -> Query:
        """What every query has beside the graph, such as a file to read."""
        return {}

    def withheld(self, store: Store, params: Settings) -> Query:
        """What joins a query for judging its answer, and no system sees, such as labels."""
        return {}

    def rehearsal_graph(self, graph: Graph) -> Graph:
        """A tiny graph of the same kind. A run on it imports and compiles what the timed phases will call."""
        vertex = np.arange(32, dtype=graph.targets.dtype)
        targets = np.sort(np.column_stack([np.roll(vertex, 1), np.roll(vertex, -1)])).ravel()
        weights = None if graph.weights is None else np.ones(len(targets))
        return Graph(np.arange(0, len(targets) + 1, 2), targets, weights, graph.directed, vertex.astype(np.int64))

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        """The like of `query`, for the rehearsal's graph."""
        return query | {key: vertex for vertex, key in enumerate(self.vertex_keys)}

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return (graph.vertices,)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        """Raise WrongAnswer unless all `answers` are right."""
        raise NotImplementedError

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        """Facts about a right answer. `edges` is the work that rates are counted in."""
        return {"edges": graph.edges}

    def details(self, graph: Graph, query: Query, answer: np.ndarray, metrics: dict[str, float]) -> dict[str, Any]:
        """What the report needs of the first answer beside its `metrics`, such as points to draw, as a little JSON."""
        return {}

    def quality(self, params: Settings) -> Quality | None:
        """For an inexact workload, given its completed parameters."""
        return None

    def least_bytes(self, vertices: int, arcs: int, params: Settings) -> int | None:
        """The least traffic with memory in one run. There is none where a system may skip most arcs."""
        return None

    def vertex_bytes(self, settings: Settings) -> int:
        """For planning: the size of an array that each vertex keeps, and sends to its neighbours."""
        return 0

    def tables(self, settings: Settings) -> float:
        """For planning: how many tables of `dim` numbers for each vertex are in memory."""
        return 1

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        """The answer as it is written out, in the same form whichever system gave it."""
        return graph.ids[answer.astype(np.int64)] if self.answer_form == "vertices" else answer.astype(np.float64)

    def from_published(self, graph: Graph, values: np.ndarray) -> np.ndarray:
        """A reference output, in the form of `canonical`."""
        return values

    def labelled(self, graph: Graph, answer: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """For pandas: the levels of the index, by name, and the values."""
        return {"vertex": graph.ids}, self.canonical(graph, answer)

    def write(self, path: Path, graph: Graph, answers: list[np.ndarray]) -> None:
        """The file of `--output`, from each query's answer. `path` ends as the user's does."""
        values = (self.canonical(graph, answer).reshape(len(answer), -1).T for answer in answers)
        write_columns(path, [graph.ids, *(column for columns in values for column in columns)])


@lru_cache(1)
def _opened(view: Path, built_at: int) -> Graph:
    """Runs that follow each other on one view get one object, so a validator can cache its reference by the graph."""
    return open_view(view)


def named_vertex(graph: Graph, role: str, name: object) -> int:
    vertex = graph.vertex(name)
    if vertex is None:
        ids = f"; ids run from {graph.ids[0]} to {graph.ids[-1]}" if graph.vertices else ""
        raise InputError(f"{role} {name} is not a vertex of the graph{ids}")
    return vertex


def write_columns(path: Path, columns: Sequence[np.ndarray], header: str = "") -> None:
    """Between spaces, or for `.csv` and `.tsv` as those ask. An id is quoted where it could not be told from two."""
    # Every rank imports this file, and none needs pyarrow.
    from edgemark.graph.formats.fields import is_sheet
    from edgemark.graph.formats.writers import as_fields

    separator, sheet = separator_for(path), is_sheet(path.name)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(header)
        for rows in spans(len(columns[0]), 2**16):
            texts = [map(_as_text, as_fields(column[rows], sheet).tolist()) for column in columns]
            file.writelines(separator.join(line) + "\n" for line in zip(*texts, strict=True))


def separator_for(path: Path) -> str:
    return {".csv": ",", ".tsv": "\t"}.get(path.suffix.lower(), " ")


def _as_text(value: object) -> str:
    """Reals are written as Graphalytics writes them."""
    if isinstance(value, float):
        return "Infinity" if value == np.inf else f"{value:.15e}"
    return str(value)
