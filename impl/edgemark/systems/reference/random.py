"""Vectors that know nothing of the graph: a control, which the validator must refuse."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Random(System):
    name = "random"
    summary = "Random vectors: a control, whose runs are invalid"
    workloads = ("embedding",)
    packages = ("numpy",)
    optional = True

    def prepare(self, graph: Graph) -> None:
        self.vertices = graph.vertices

    def embedding(self, dim: int, seed: int) -> Answer:
        vectors = np.random.default_rng(seed).standard_normal((self.vertices, dim), np.float32)
        return lambda: vectors
