"""What the nearest-neighbour libraries have in common."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.graph.narrowing import narrowed
from edgemark.systems.base import System


class NeighbourLibrary(System):
    workloads = threaded = ("knn",)

    def prepare(self, graph: Graph) -> None:
        """They get the centring that we do, and for cosine unit lengths, where their Euclidean search is fastest."""
        assert graph.vectors is not None
        self.vectors = narrowed(graph.vectors, self.params.get("distance", "euclidean"), threads=self.threads)


def without_self(found: np.ndarray) -> np.ndarray:
    """These libraries count a point as its own neighbour. Drop it from each row, or else the farthest."""
    dropped = found == np.arange(len(found))[:, np.newaxis]
    dropped[:, -1] |= ~dropped.any(axis=1)
    return found[~dropped].reshape(len(found), -1)
