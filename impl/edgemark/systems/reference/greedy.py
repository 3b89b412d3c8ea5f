"""The plain reference for matching."""

from functools import partial

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Greedy(System):
    name = "greedy"
    summary = "Sort the edges, and take each whose ends are free"
    workloads = ("matching",)
    packages = ("numba", "numpy")
    ours, precedence = True, 4

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.matching.choice import whole
        from edgemark.engines.matching.greedy import greedy

        self.solve = partial(greedy, whole(graph))

    def matching(self) -> Answer:
        mates = self.solve()
        return lambda: mates
