"""Our force-directed engine."""

from functools import partial
from typing import ClassVar

from edgemark.engines.force import OPTIONS, ForceEmbedding, Product
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import on_host
from edgemark.systems.base import Answer, System


class Force(System):
    name = "force"
    summary = "Force-directed embedding and sparsity-aware SpMM, over MPI ranks and threads or GPUs"
    workloads = threaded = on_cuda = ("embedding", "spmm")
    packages = ("numba", "numpy", "mpi4py")
    options: ClassVar = {"embedding": OPTIONS}
    distributed = ours = True

    def prepare(self, graph: Graph) -> None:
        if self.workload == "spmm":
            self.product = Product(graph, graph.extras["dense"], **self.placement)
        else:
            self.engine = ForceEmbedding(graph, **self.placement, **self.settings)

    def embedding(self, dim: int, seed: int) -> Answer:
        return partial(on_host, self.engine.run(dim, seed))

    def spmm(self) -> Answer:
        return partial(on_host, self.product.run())
