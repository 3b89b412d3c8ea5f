"""Our partitioner."""

from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined, System


class Multilevel(System):
    name = "multilevel"
    summary = "Coarsening by clusters or a matcher of your choice, and refinement, over threads and MPI ranks"
    workloads = threaded = on_cuda = ("partition",)
    packages = ("numba", "numpy", "mpi4py")
    options: ClassVar = {
        "partition": {
            "matcher": Parameter(str, "suitor", "what coarsens", choices=("heavy-edge", "ld", "suitor", "twothirds")),
            "clusters": Parameter(bool, True, "whether clusters coarsen too, or the matcher alone"),
            "constant_memory": Parameter(bool, None, "keep only the vertex maps, and contract each level again"),
        }
    }
    ours = distributed = True

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.matching import Partitioner

        if self.device == "cuda" and self.comm.size > 1:
            raise Declined("on a GPU it runs on one rank")
        sizes = graph.extras.get("vertex_weights")
        self.engine = Partitioner(graph, vertex_weights=sizes, **self.placement, **self.settings)

    def partition(self, parts: int, imbalance: float, seed: int) -> Answer:
        found = self.engine.run(parts, imbalance, seed)
        self.reported["levels"] = found.levels
        return lambda: found.parts
