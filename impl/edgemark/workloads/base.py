"""What a workload is: a problem, its parameters and its validator. It knows no system."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.store import Header, Store
from edgemark.graph.views import View

# The keyword arguments of one call to a system. Vertices in it are positions, not the input's ids.
Query = dict[str, Any]
# How far a real value may be from the right one, as Graphalytics allows.
TOLERANCE = 1e-4


class WrongAnswer(Exception):
    """Says where an answer fails."""


class Workload:
    name: ClassVar[str]
    title: ClassVar[str]
    definition: ClassVar[str]
    validation: ClassVar[str]
    parameters: ClassVar[dict[str, Parameter]] = {}
    # The keys of a query that hold a vertex.
    vertex_keys: ClassVar[tuple[str, ...]] = ()
    takes_vectors: ClassVar[bool] = False
    # For an inexact workload: the metric that must reach the parameter of the same name, for a time to be ranked.
    quality: ClassVar[str] = ""

    def complete(self, params: Settings, summary: Header) -> Settings:
        """Fill in the defaults that depend on the dataset. Raise InputError if the two do not go together."""
        return params

    def view(self, params: Settings) -> View:
        return View()

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        """One repeat answers them all, and its time is their mean."""
        return [params]

    def inputs(self, store: Store) -> Query:
        """What every query has beside the graph, such as a file to read."""
        return {}

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        """The like of `query`, for the small graph on which systems compile."""
        return query | dict.fromkeys(self.vertex_keys, 0)

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return (graph.vertices,)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        """Raise WrongAnswer unless all `answers`, each a value for every vertex, are right."""
        raise NotImplementedError

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        """Facts about a right answer. `edges` is the work that rates are counted in."""
        return {"edges": graph.edges}

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        """The answer as it is written out, in the same form whichever system gave it."""
        return answer.astype(np.float64)


def require_close(
    graph: Graph, answer: np.ndarray, expected: np.ndarray, what: str, tolerance: float = TOLERANCE
) -> None:
    wrong = ~np.isclose(answer, expected, rtol=tolerance, atol=0)
    if wrong.any():
        vertex = wrong.argmax()
        raise WrongAnswer(
            f"vertex {graph.ids[vertex]} has {what} {answer[vertex]:.7g} instead of {expected[vertex]:.7g} "
            f"({wrong.sum():,} of {graph.vertices:,} are wrong)"
        )
