"""Our partitioner."""

from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Multilevel(System):
    name = "multilevel"
    summary = "Coarsening by a matcher of your choice, recursive bisection and local searches"
    workloads = threaded = ("partition",)
    packages = ("numba", "numpy")
    options: ClassVar = {
        "partition": {
            "matcher": Parameter(str, "suitor", "what coarsens", choices=("heavy-edge", "ld", "suitor", "twothirds")),
            "constant_memory": Parameter(bool, None, "keep only the vertex maps, and contract each level again"),
        }
    }
    ours = True

    def prepare(self, graph: Graph) -> None:
        self.graph = graph

    def partition(self, parts: int, imbalance: float, seed: int) -> Answer:
        from edgemark.engines.matching.multilevel import partition

        found = partition(self.graph, parts, imbalance, seed=seed, threads=self.threads, **self.settings)
        self.reported["levels"] = found.levels
        return lambda: found.parts
