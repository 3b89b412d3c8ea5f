"""Trees give each point its first neighbours. Neighbours of neighbours improve them (Dong, Charikar and Li, 2011).

The work stops when the engine's own estimate reaches the recall that was asked for. If descent stalls before that,
more trees follow, with leaves twice as large.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import scipy.linalg.cython_blas  # noqa: F401 (the BLAS that kernels call, loaded so that its threads can be limited)
from threadpoolctl import ThreadpoolController

from edgemark.common.errors import InputError
from edgemark.engines.knn.groups import compare
from edgemark.engines.knn.lists import Lists, empty_lists
from edgemark.engines.knn.neighbourhoods import neighbourhoods
from edgemark.engines.knn.points import Points
from edgemark.engines.knn.products import largest_products
from edgemark.engines.knn.recall import RecallEstimator
from edgemark.engines.knn.trees import build_trees
from edgemark.graph.narrowing import require_directions
from edgemark.parallel.placement import placed

_FIRST_LEAF, _LARGEST_LEAF = 128, 16384
# Descent has stalled when a pass finds less than this share of the neighbours that were missing.
_STALLED = 0.25


@dataclass(frozen=True)
class Neighbours:
    """A row for each of this rank's points, nearest first. The ranks' rows, in order, cover all points."""

    neighbours: np.ndarray
    # For cosine, those between the vectors at unit length. For inner products, the products negated.
    squared_distances: np.ndarray
    distance: str = "euclidean"

    def distances(self) -> np.ndarray:
        """Euclidean, or 1 less the cosine, or the inner product negated."""
        found = self.squared_distances.astype(np.float64)
        return np.sqrt(found) if self.distance == "euclidean" else found / 2 if self.distance == "cosine" else found


class NeighbourSearch:
    """Every rank of `comm`, an mpi4py communicator, makes one, and calls `run` with the same arguments."""

    def __init__(
        self,
        vectors: np.ndarray,
        *,
        comm: Any = None,
        threads: int = 1,
        device: str = "cpu",
        distance: str = "euclidean",
    ) -> None:
        comm, threads, _ = placed("the neighbour search", comm, threads, device, on_gpu=False)
        if vectors.ndim != 2 or not vectors.size:
            raise InputError(f"expected a row for each vector, not the shape {vectors.shape}")
        self.points, self.libraries = Points(vectors, comm, threads, distance), ThreadpoolController()
        self.distance = distance
        if distance == "cosine":  # Of all the vectors, so that the ranks refuse together.
            require_directions(vectors, np.arange(len(vectors)))

    def run(self, k: int, recall: float, seed: int = 1, trees: int | None = None) -> Neighbours:
        """Stop at about the share `recall` of the true `k` nearest. Each forest has so many `trees`.

        The deeper a tree, the more neighbours it parts, so unless given they are more for more points.
        """
        points = self.points
        if not 0 < k < points.count:
            raise InputError(f"k must be from 1 to {points.count - 1}")
        if self.distance == "inner-product":
            with self.libraries.limit(limits=1, user_api="blas"):
                lists = largest_products(points, k)
            self._require_full(lists)
            return Neighbours(lists.ids, lists.distances, self.distance)
        trees = trees or int(np.clip(0.75 * np.log2(points.count / _FIRST_LEAF) - 1, 2, 6))
        # Descent needs more neighbours than are asked for, to find its way.
        lists = empty_lists(len(points.ids), min(k + max(k // 5, 2, 12 - k), points.count - 1))
        with self.libraries.limit(limits=1, user_api="blas"):
            self._improve(lists, RecallEstimator(points, k, seed), recall, seed, trees)
        return Neighbours(lists.ids[:, :k], lists.distances[:, :k], self.distance)

    def _improve(self, lists: Lists, estimator: RecallEstimator, recall: float, seed: int, trees: int) -> None:
        points, explored = self.points, lists.ids.copy()
        for forest in count():
            leaf_size = max(_FIRST_LEAF, 4 * lists.ids.shape[1]) << forest
            if exact := 2 * leaf_size >= points.count:
                leaf_size = points.count
            for groups in build_trees(
                points, leaf_size, seed, range(forest * trees, forest * trees + (1 if exact else trees))
            ):
                compare(points, lists, groups)
            self._require_full(lists)
            if exact:
                return
            before, reached = -np.inf, estimator.recall(lists)
            while reached < recall and 1 - reached < (1 - _STALLED) * (1 - before):
                compare(points, lists, neighbourhoods(points, lists.ids, explored))
                before, reached = reached, estimator.recall(lists)
            if reached >= recall or leaf_size >= _LARGEST_LEAF:
                return

    def _require_full(self, lists: Lists) -> None:
        """Collective. Any leaf fills its points' lists, unless a distance is not finite."""
        if any(self.points.comm.allgather(not np.isfinite(lists.distances[:, -1]).all())):
            raise InputError("the vectors' values must be numbers below 10^15")
