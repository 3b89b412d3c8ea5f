"""PyNNDescent's graph, without the search index that it can also build."""

from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.systems.base import Answer, Declined
from edgemark.systems.libraries.neighbours import NeighbourLibrary, without_self


class PyNNDescent(NeighbourLibrary):
    name = "pynndescent"
    summary = "PyNNDescent: projection trees and nearest-neighbour descent"
    packages = ("pynndescent", "numba")
    options: ClassVar = {
        "knn": {
            "spare": Parameter(int, 4, "neighbours kept beyond k", least=0, below=1025),
            "delta": Parameter(float, 0.001, "it stops when a smaller share of the lists changes", least=0),
        }
    }

    def knn(self, k: int, recall: float, seed: int, distance: str = "euclidean") -> Answer:
        from pynndescent import NNDescent

        if distance == "inner-product":
            raise Declined("its descent needs a distance that is never negative")
        kept = min(k + 1 + self.settings["spare"], len(self.vectors))
        how = {"delta": self.settings["delta"], "random_state": seed % 2**32, "n_jobs": self.threads}
        index = NNDescent(self.vectors, "sqeuclidean", n_neighbors=kept, **how)
        return lambda: without_self(index.neighbor_graph[0][:, : k + 1])
