"""Vectors that know nothing of the graph: the floor under every accuracy."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Random(System):
    name = "random"
    summary = "Random vectors, as the floor"
    workloads = ("embedding",)
    packages = ("numpy",)

    def prepare(self, graph: Graph) -> None:
        self.vertices = graph.vertices

    def embedding(self, dim: int, seed: int) -> Answer:
        vectors = np.random.default_rng(seed).standard_normal((self.vertices, dim), np.float32)
        return lambda: vectors
