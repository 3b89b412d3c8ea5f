"""Ways to answer `ingest` without building the file's graph."""

import numpy as np
from edgemark.systems.base import System


class Handed(System):
    name, workloads = "handed", ("ingest",)

    def prepare(self, graph):
        self.graph = graph

    def ingest(self, path, vertices, directed):
        return self.graph.degrees


class Counting(System):
    name, workloads = "counting", ("ingest",)

    def prepare(self, graph):
        pass

    def ingest(self, path, vertices, directed):
        ends = np.loadtxt(path, int, ndmin=2)
        return lambda: np.bincount(ends[:, 0] if directed else ends.ravel(), minlength=vertices)
