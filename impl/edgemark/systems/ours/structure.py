"""Our engine for triangles, cores, betweenness and communities."""

from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.engines import structure
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Structure(System):
    name = "structure"
    summary = "Triangles, peeling, Brandes and Leiden on the stored rows, over MPI ranks and threads"
    workloads = threaded = ("triangles", "kcore", "betweenness", "communities")
    packages = ("numba", "numpy", "mpi4py")
    options: ClassVar = {"communities": {"iterations": Parameter(int, 2, "each from the last one's answer", least=1)}}
    distributed = ours = True

    def prepare(self, graph: Graph) -> None:
        self.graph = graph

    def triangles(self) -> Answer:
        return structure.triangles(self.graph, **self.placement).view

    def kcore(self) -> Answer:
        return structure.core_numbers(self.graph, **self.placement).view

    def betweenness(self, sources: list[int]) -> Answer:
        return structure.betweenness(self.graph, sources, **self.placement).view

    def communities(self, resolution: float, seed: int) -> Answer:
        return structure.communities(self.graph, resolution, self.settings["iterations"], **self.placement).view
