"""What the nearest-neighbour libraries have in common."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import System


class NeighbourLibrary(System):
    workloads = threaded = ("knn",)

    def prepare(self, graph: Graph) -> None:
        self.vectors = np.array(graph.vectors, np.float32)


def without_self(found: np.ndarray) -> np.ndarray:
    """These libraries count a point as its own neighbour. Drop it from each row, or else the farthest."""
    dropped = found == np.arange(len(found))[:, np.newaxis]
    dropped[:, -1] |= ~dropped.any(axis=1)
    return found[~dropped].reshape(len(found), -1)
