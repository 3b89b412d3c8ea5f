"""Cleora (Rychalska and others, 2021): random vectors, averaged over neighbours, normalised and whitened in turn.

It ignores direction and weights, and knows only the vertices that have an edge. The others are left at zero.
"""

from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Cleora(System):
    name = "cleora"
    summary = "pycleora: repeated averaging over neighbours"
    workloads = threaded = ("embedding",)
    packages = ("pycleora",)
    options: ClassVar = {
        "embedding": {
            "iterations": Parameter(int, 40, "of averaging", least=1, below=10**4),
            "whiten": Parameter(bool, True, "make the columns uncorrelated after each"),
        }
    }
    optional = True

    def prepare(self, graph: Graph) -> None:
        from pycleora import SparseMatrix

        sources, targets, _ = graph.edge_list()
        lines = map("{} {}".format, sources.tolist(), targets.tolist())
        self.matrix = SparseMatrix.from_iterator(lines, "complex::reflexive::vertex", num_workers=self.threads)
        self.vertices, self.rows = graph.vertices, np.array(self.matrix.entity_ids, np.int64)

    def embedding(self, dim: int, seed: int) -> Answer:
        from pycleora import embed

        vectors = np.zeros((self.vertices, dim), np.float32)
        if len(self.rows):
            how = {"seed": seed % 2**31, "num_workers": self.threads, "whiten": self.settings["whiten"]}
            vectors[self.rows] = embed(self.matrix, dim, self.settings["iterations"], **how)
        return lambda: vectors
