"""Our partitioner."""

from typing import ClassVar

from edgemark.common.parameters import Parameter, Settings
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
        self.graph, self.sizes, self.coarsening = graph, graph.extras.get("vertex_weights"), None
        if self.device == "cuda":
            from edgemark.engines.matching.cuda.coarsening import Coarsener
            from edgemark.engines.matching.multilevel import first_level

            self.coarsening = Coarsener(first_level(graph, self.sizes), self.settings["matcher"]).levels

    def partition(self, parts: int, imbalance: float, seed: int) -> Answer:
        from edgemark.engines.matching.multilevel import partition

        how: Settings = self.settings | {"threads": self.threads, "coarsening": self.coarsening}
        found = partition(self.graph, parts, imbalance, vertex_weights=self.sizes, seed=seed, **how)
        self.reported["levels"] = found.levels
        return lambda: found.parts
