"""METIS's k-way partitioning, through pymetis."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System
from edgemark.systems.weighted import whole_numbers


class Metis(System):
    name = "metis"
    summary = "METIS's multilevel k-way partitioning"
    workloads = ("partition",)
    packages = ("pymetis",)

    def prepare(self, graph: Graph) -> None:
        import pymetis

        self.library, index = pymetis, pymetis.zero_copy_dtype()
        self.graph = pymetis.CSRAdjacency(graph.offsets.astype(index), graph.targets.astype(index))
        # The sum of all weights has to fit its integers.
        bits = max(min(8 * index.itemsize - 4 - graph.arcs.bit_length(), 30), 0)
        self.weights = None if graph.weights is None else whole_numbers(graph.weights, bits).astype(index)

    def partition(self, parts: int, imbalance: float, seed: int) -> Answer:
        options = self.library.Options(seed=seed % 2**31, ufactor=max(round(1000 * imbalance), 1))
        found = self.library.part_graph(parts, self.graph, eweights=self.weights, recursive=False, options=options)
        return lambda: np.asarray(found.vertex_part)
