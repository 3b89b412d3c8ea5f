"""The k nearest neighbours of every vector. An answer has a row of k vertices for each."""

from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import SEED, Parameter, Settings
from edgemark.graph.csr import Graph
from edgemark.graph.narrowing import DISTANCES, require_directions
from edgemark.graph.store import Header
from edgemark.parallel.threads import spans
from edgemark.workloads.base import Quality, Query, Workload, WrongAnswer

SCORED_POINTS = 2000
# Below this, and below what was asked for, an answer is broken and not merely rough.
FLOOR = 0.1
# Systems compute in float32, so squared distances this close count as equal.
_TIE = 1e-5
_PIECE = 8192
# Half the rows that were never searched are worse than chance, and of a rough search hardly any.
_BLIND = 0.05


class NearestNeighbours(Workload):
    name = "knn"
    title = "Nearest neighbours"
    topic, unit, answer_form = "datasets", "neighbours", "vertices"
    definition = (
        "The k nearest other vectors of every vector, by Euclidean or cosine distance or by inner product. "
        "Recall is the share of the answers that are no farther than "
        "the true k-th. Systems are ranked by time only where they reach the recall that the problem states."
    )
    validation = (
        f"Every row has k distinct other points. Recall is measured by brute force in double precision, on up to "
        f"{SCORED_POINTS:,} points that are drawn from no seed, and must be at least {FLOOR}. Short of the "
        "recall asked for, hardly any row may be worse than chance."
    )
    parameters: ClassVar = {
        "k": Parameter(int, 10, "neighbours of each vector", least=1, below=1025),
        "recall": Parameter(float, 0.95, "the quality at which times are compared", least=0, below=1),
        "distance": Parameter(str, None, "the one that the file names, or else euclidean", choices=DISTANCES),
        "seed": SEED,
    }

    def refusal(self, dataset: str, summary: Header) -> str:
        return "" if summary["dimensions"] else f"{dataset} is a graph, and knn needs a set of vectors"

    def complete(self, params: Settings, summary: Header) -> Settings:
        return {"distance": summary["distance"]} | params if summary.get("distance") else params

    def quality(self, params: Settings) -> Quality:
        return Quality("recall", "recall", "the recall that the problem states", lambda _: float(params["recall"]))

    def rehearsal_graph(self, graph: Graph) -> Graph:
        assert graph.vectors is not None
        vectors = np.random.default_rng(0).integers(1, 100, (1200, graph.vectors.shape[1])).astype(graph.vectors.dtype)
        return Graph(np.zeros(len(vectors) + 1, np.int64), graph.targets, None, True, np.arange(len(vectors)), vectors)

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        if params["k"] >= graph.vertices:
            raise InputError(f"k={params['k']} needs more than the dataset's {graph.vertices:,} vectors")
        if params.get("distance") == "cosine" and graph.vectors is not None:
            require_directions(graph.vectors, graph.ids)
        # A system that knows only Euclidean distance is not told of it.
        return [{key: value for key, value in params.items() if (key, value) != ("distance", "euclidean")}]

    def rehearsal(self, query: Query, scratch: Path) -> Query:
        return query | {"k": min(query["k"], 10), "recall": 0.999}

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return graph.vertices, query["k"]

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            faults = {
                "lists something that is no vector": ~((answer >= 0) & (answer < graph.vertices) & (answer % 1 == 0)),
                "lists itself": answer == np.arange(graph.vertices)[:, np.newaxis],
                "lists a neighbour twice": np.diff(np.sort(answer)) == 0,
            }
            for fault, where in faults.items():
                if where.any():
                    raise WrongAnswer(f"vector {graph.ids[where.any(axis=1).argmax()]} {fault}")
            truth = _truth(graph, query["k"], query.get("distance", "euclidean"))
            listed = answer[truth.points].astype(np.int64)
            if (recall := truth.recall(listed)) < min(FLOOR, query["recall"]):
                raise WrongAnswer(f"recall is {recall:.3f}, below the floor of {FLOOR}")
            if recall < query["recall"] and (blind := truth.blind(listed)).sum() > max(_BLIND * len(blind), 2):
                vector = graph.ids[truth.points[blind.argmax()]]
                raise WrongAnswer(f"{blind.mean():.0%} of the rows, such as vector {vector}'s, are worse than chance")

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        truth = _truth(graph, query["k"], query.get("distance", "euclidean"))
        recall = truth.recall(answer[truth.points].astype(np.int64))
        return {"edges": answer.size, "recall": recall, "trivial_recall": truth.trivial_recall()}


class _Truth:
    """Some points, and how far a neighbour of each may be."""

    def __init__(self, vectors: np.ndarray, points: np.ndarray, k: int, distance: str) -> None:
        self.vectors, self.points, self.k, self.distance = vectors, points, k, distance
        self.own, nearest = self._rows(points), self._nearest()
        distances = self._distances(nearest)
        self.farthest = distances.max(axis=1, keepdims=True)
        if distance == "inner-product":
            # A product's rounding follows the size of its terms, which may cancel.
            last = nearest[np.arange(len(points)), distances.argmax(axis=1)]
            self.farthest += _TIE / 10 * np.abs(self.own * self._rows(last)).sum(axis=1, keepdims=True)
        else:
            # Vectors of one direction are alike at unit length only to within rounding.
            self.farthest = self.farthest * (1 + _TIE) + (1e-14 if distance == "cosine" else 0)

    def recall(self, listed: np.ndarray) -> float:
        others = listed != self.points[:, np.newaxis]
        return float(np.mean((self._distances(listed) <= self.farthest) & others))

    def blind(self, listed: np.ndarray) -> np.ndarray:
        """Which rows are mostly farther than most random points are."""
        others = np.random.default_rng().integers(len(self.vectors), size=(len(self.points), 15))
        own, chance = (np.median(self._distances(rows), axis=1) for rows in (listed, others))
        return (own > chance) & (own > self.farthest[:, 0])

    def trivial_recall(self) -> float:
        """The best of the next rows of the file, and the same points for all: the longest, or the first."""
        count, k = len(self.vectors), self.k
        guesses = [(self.points[:, np.newaxis] + np.arange(1, k + 1)) % count, np.arange(k)]
        if self.distance == "inner-product":
            squares = np.concatenate([np.square(self._rows(rows)).sum(axis=1) for rows in spans(count, _PIECE)])
            guesses.append(np.argsort(-squares)[:k])
        shape = len(self.points), k
        return max(k / (count - 1), *(self.recall(np.broadcast_to(guess, shape)) for guess in guesses))

    def _rows(self, which: np.ndarray | slice) -> np.ndarray:
        rows = self.vectors[which].astype(np.float64)
        return rows / np.sqrt(np.square(rows).sum(axis=1, keepdims=True)) if self.distance == "cosine" else rows

    def _distances(self, others: np.ndarray) -> np.ndarray:
        """From point i to each of others[i], or what rises with that. They are taken directly, so that a tie is one."""
        if self.distance == "inner-product":
            return np.column_stack([-(self._rows(column) * self.own).sum(axis=1) for column in others.T])
        return np.column_stack([np.square(self._rows(column) - self.own).sum(axis=1) for column in others.T])

    def _nearest(self) -> np.ndarray:
        """By a matrix product, in pieces."""
        points, k, is_metric = self.points, self.k, self.distance != "inner-product"
        centre = np.median(self._rows(points), axis=0) if is_metric else 0
        own = -2 * (self._rows(points) - centre)
        best, nearest = np.empty((len(points), 0)), np.empty((len(points), 0), np.int64)
        for rows in spans(len(self.vectors), _PIECE):
            piece, ids = self._rows(rows) - centre, np.arange(rows.start, rows.stop)
            scores = own @ piece.T
            if is_metric:
                scores += np.square(piece).sum(axis=1)
            inside = np.flatnonzero((points >= rows.start) & (points < rows.stop))
            scores[inside, points[inside] - rows.start] = np.inf
            kept = scores.argpartition(min(k, len(ids)) - 1)[:, :k]
            best, nearest = np.hstack([best, np.take_along_axis(scores, kept, 1)]), np.hstack([nearest, ids[kept]])
            kept = best.argsort()[:, :k]
            best, nearest = np.take_along_axis(best, kept, 1), np.take_along_axis(nearest, kept, 1)
        return nearest


@lru_cache(1)
def _truth(graph: Graph, k: int, distance: str) -> _Truth:
    """From fresh entropy, in a process that runs no system. Runs that follow each other share the search."""
    assert graph.vectors is not None
    points = np.random.default_rng().choice(graph.vertices, min(SCORED_POINTS, graph.vertices), replace=False)
    return _Truth(graph.vectors, np.sort(points), k, distance)
