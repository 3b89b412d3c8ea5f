"""KaMinPar's deep multilevel partitioning (Gottesbüren, Heuer, Sanders, Schulz and Seemaier, ESA 2021)."""

import tempfile
from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System
from edgemark.systems.weighted import Partitioning

_PRESETS = ("default", "fast", "eco", "strong", "largek")
# Bits of the version in ParHIP's format.
_NO_EDGE_WEIGHTS, _NO_VERTEX_WEIGHTS = 1, 2


class KaMinPar(System):
    name = "kaminpar"
    summary = "KaMinPar's deep multilevel partitioning"
    workloads = threaded = ("partition",)
    packages = ("kaminpar",)
    options: ClassVar = {"partition": {"preset": Parameter(str, "default", "its own settings", choices=_PRESETS)}}
    optional = True

    def prepare(self, graph: Graph) -> None:
        """It takes a graph only from a file, and ParHIP's binary format is its own arrays."""
        import kaminpar

        self.library, self.problem = kaminpar, Partitioning(graph, 64 if kaminpar.__64bit__ else 32)
        sizes, weights = self.problem.sizes, self.problem.weights
        version = (_NO_EDGE_WEIGHTS if weights is None else 0) | (_NO_VERTEX_WEIGHTS if sizes is None else 0)
        addresses = 8 * (3 + len(graph.offsets) + graph.offsets)
        with tempfile.NamedTemporaryFile() as file:
            for array in [version, graph.vertices, graph.arcs], addresses, graph.targets, sizes, weights:
                if array is not None:
                    file.write(np.ascontiguousarray(array, np.int64).data)
            file.flush()
            self.graph = kaminpar.load_graph(file.name, kaminpar.GraphFileFormat.PARHIP)
        self.solver = kaminpar.KaMinPar(self.threads, kaminpar.context_by_name(self.settings["preset"]))

    def partition(self, parts: int, imbalance: float, seed: int) -> Answer:
        self.library.reseed(seed % 2**31)
        found = self.solver.compute_partition(self.graph, [self.problem.limit(parts, imbalance)] * parts)
        return lambda: np.array(found, np.int32)
