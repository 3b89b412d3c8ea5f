"""Our Pregel engine, running the vertex program of each workload."""

import numpy as np

from edgemark.engines.pregel import programs
from edgemark.engines.pregel.engine import Pregel
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System

_PROGRAMS = {"pagerank": programs.PAGERANK, "bfs": programs.BFS, "sssp": programs.SSSP, "wcc": programs.WCC}


class PregelSystem(System):
    name = "pregel"
    summary = "Vertex programs in supersteps, compiled by numba, over MPI ranks and threads"
    workloads = threaded = tuple(_PROGRAMS)
    packages = ("numba", "numpy", "mpi4py")
    distributed = ours = True

    def prepare(self, graph: Graph) -> None:
        self.engine = Pregel(_PROGRAMS[self.workload], graph, self.comm, self.threads)

    def pagerank(self, iterations: int, damping: float) -> Answer:
        return self.engine.run(iterations=iterations, damping=damping).values

    def bfs(self, source: int) -> Answer:
        result = self.engine.run(start=[source])
        return lambda: np.where(result.values() == programs.UNREACHED, -1, result.values())

    def sssp(self, source: int) -> Answer:
        return self.engine.run(start=[source]).values

    def wcc(self) -> Answer:
        return self.engine.run().values
