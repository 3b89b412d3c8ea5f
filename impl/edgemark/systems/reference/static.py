"""The dynamic graph's own analytics on a plain CSR, which shows what the dynamic structure costs them."""

from edgemark.graph.csr import Graph
from edgemark.systems.ours.dynamic import InPlace


class StaticCSR(InPlace):
    name = "static-csr"
    summary = "An ablation: the kernels of `dynamic` on a static CSR"
    workloads = threaded = on_cuda = ("pagerank", "bfs", "sssp")
    packages = ("numba", "numpy")
    ours, precedence, optional = True, 2, True

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.dynamic import StaticGraph

        self.searched = StaticGraph(graph, threads=self.threads, device=self.device)
