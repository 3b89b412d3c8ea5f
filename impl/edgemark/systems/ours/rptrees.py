"""Our nearest-neighbour engine."""

from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class RPTrees(System):
    name = "rptrees"
    summary = "Random projection trees and neighbour descent, over MPI ranks and threads"
    workloads = threaded = ("knn",)
    packages = ("numba", "numpy", "scipy", "mpi4py")
    options: ClassVar = {
        "knn": {
            "trees": Parameter(
                int, None, "in each forest; unless given, from 2 to 6 by the number of points", least=1, below=1025
            ),
            "aim": Parameter(float, None, "the recall to stop at, if not the problem's", least=0, below=1),
        }
    }
    distributed = ours = True

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.knn import NeighbourSearch

        assert graph.vectors is not None
        self.engine = NeighbourSearch(
            graph.vectors, distance=self.params.get("distance", "euclidean"), **self.placement
        )

    def knn(self, k: int, recall: float, seed: int, distance: str = "euclidean") -> Answer:
        found = self.engine.run(k, self.settings.get("aim", recall), seed, self.settings.get("trees"))
        return lambda: found.neighbours
