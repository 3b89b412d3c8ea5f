"""Our partitioner."""

from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Multilevel(System):
    name = "multilevel"
    summary = "Coarsening by a matcher of your choice and by clusters, recursive bisection and local searches"
    workloads = threaded = on_cuda = ("partition",)
    packages = ("numba", "numpy")
    options: ClassVar = {
        "partition": {
            "matcher": Parameter(str, "suitor", "what coarsens", choices=("heavy-edge", "ld", "suitor", "twothirds")),
            "clusters": Parameter(bool, True, "whether pairs grow into clusters, in a graph with hubs"),
            "constant_memory": Parameter(bool, None, "keep only the vertex maps, and contract each level again"),
        }
    }
    ours = True

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.matching import Partitioner

        sizes = graph.extras.get("vertex_weights")
        self.engine = Partitioner(graph, vertex_weights=sizes, **self.placement, **self.settings)

    def partition(self, parts: int, imbalance: float, seed: int) -> Answer:
        found = self.engine.run(parts, imbalance, seed)
        self.reported["levels"] = found.levels
        return lambda: found.parts
