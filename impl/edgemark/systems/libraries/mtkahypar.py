"""Mt-KaHyPar's shared-memory partitioning (Gottesbüren, Heuer, Maas, Sanders and Schlag, ACM TALG 2024)."""

from functools import cache
from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System
from edgemark.systems.weighted import Partitioning

_PRESETS = ("default", "quality", "highest_quality", "deterministic", "large_k")


class MtKaHyPar(System):
    name = "mtkahypar"
    summary = "Mt-KaHyPar's multilevel partitioning, on its structure for plain graphs"
    workloads = threaded = ("partition",)
    packages = ("mtkahypar",)
    options: ClassVar = {"partition": {"preset": Parameter(str, "default", "its own settings", choices=_PRESETS)}}
    optional = True

    def prepare(self, graph: Graph) -> None:
        import mtkahypar

        self.library, self.problem, self.started = mtkahypar, Partitioning(graph, 32), _started(self.threads)
        self.preset = getattr(mtkahypar.PresetType, self.settings["preset"].upper())
        sources, once = graph.sources(), graph.sources() < graph.targets
        edges = list(zip(sources[once].tolist(), graph.targets[once].tolist(), strict=True))
        sizes, weights, weighted = self.problem.sizes, self.problem.weights, []
        if sizes is not None or weights is not None:
            weighted.append([1] * graph.vertices if sizes is None else sizes.tolist())
            weighted.append([1] * len(edges) if weights is None else weights[once].tolist())
        context = self.started.context_from_preset(self.preset)
        self.graph = self.started.create_graph(context, graph.vertices, len(edges), edges, *weighted)

    def partition(self, parts: int, imbalance: float, seed: int) -> Answer:
        context = self.started.context_from_preset(self.preset)
        context.set_partitioning_parameters(parts, imbalance, self.library.Objective.CUT)
        context.logging = False
        self.library.set_seed(seed % 2**31)
        found = self.graph.partition(context)
        return lambda: np.array(found.get_partition(), np.int32)


@cache
def _started(threads: int) -> Any:
    """A process may start it only once."""
    import mtkahypar

    return mtkahypar.initialize(threads, False)
