"""METIS's k-way partitioning, through pymetis."""

import math

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System
from edgemark.systems.weighted import Partitioning

# METIS allows this much imbalance beyond what it is told.
_ITS_MARGIN = 5e-5


class Metis(System):
    name = "metis"
    summary = "METIS's multilevel k-way partitioning"
    workloads = ("partition",)
    packages = ("pymetis",)

    def prepare(self, graph: Graph) -> None:
        import pymetis

        self.library, index = pymetis, pymetis.zero_copy_dtype()
        self.graph = pymetis.CSRAdjacency(graph.offsets.astype(index), graph.targets.astype(index))
        self.problem = Partitioning(graph, 8 * index.itemsize)
        given = {"vweights": self.problem.sizes, "eweights": self.problem.weights}
        self.weights = {name: weights.astype(index) for name, weights in given.items() if weights is not None}

    def partition(self, parts: int, imbalance: float, seed: int) -> Answer:
        # Its bound is in thousandths above an unrounded share. It gets the loosest that keeps within the problem's.
        share, too_large = max(self.problem.total, 1) / parts, self.problem.limit(parts, imbalance) + 1
        ufactor = max(math.ceil(1000 * (too_large / share - 1 - _ITS_MARGIN)) - 1, 1)
        options = self.library.Options(seed=seed % 2**31, ufactor=ufactor)
        found = self.library.part_graph(parts, self.graph, **self.weights, recursive=False, options=options)
        return lambda: np.asarray(found.vertex_part)
