"""Our fastest half-approximate matcher."""

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Suitor(System):
    name = "suitor"
    summary = "Proposals by compare-and-swap, over threads"
    workloads = threaded = ("matching",)
    packages = ("numba", "numpy")
    ours = True

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.matching.choice import whole
        from edgemark.engines.matching.suitor import suitor
        from edgemark.parallel.team import Team

        self.solve, self.graph, self.team = suitor, whole(graph), Team(self.threads)

    def matching(self) -> Answer:
        mates = self.solve(self.graph, self.team)
        return lambda: mates
