"""Our matchers."""

from functools import partial
from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import on_host
from edgemark.systems.base import Answer, System

_EXCHANGE = Parameter(
    str, "sparse", "send what changed, or every pointer and mate in each round", choices=("sparse", "dense")
)
_SWEEPS = Parameter(int, None, "over the vertices, if not until nothing gains", least=1, below=2**31)


class Matching(System):
    """A subclass runs the engine's matcher of its own name."""

    workloads = ("matching",)
    packages: ClassVar[tuple[str, ...]] = ("numba", "numpy")
    ours = True

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.matching import Matcher

        self.engine = Matcher(graph, self.name, **self.placement, **self.settings)
        self.reported = self.engine.metrics

    def matching(self) -> Answer:
        return partial(on_host, self.engine.run())


class Suitor(Matching):
    name = "suitor"
    summary = "Proposals by compare-and-swap, over threads or a GPU's warps"
    threaded = on_cuda = Matching.workloads


class LocallyDominant(Matching):
    name = "ld"
    summary = "Mutual pointers, over threads and over MPI ranks that each hold whole rows"
    threaded = on_cuda = Matching.workloads
    packages = ("numba", "numpy", "mpi4py")
    options: ClassVar = {"matching": {"exchange": _EXCHANGE}}
    distributed, precedence = True, 1


class LocallyDominant2D(LocallyDominant):
    name = "ld2d"
    summary = "Mutual pointers, over threads and over a grid of MPI ranks that each hold a block"
    options: ClassVar = {}
    precedence = 2


class TwoThirds(Matching):
    name = "twothirds"
    summary = "Suitor's matching, improved by short augmentations"
    threaded = Matching.workloads
    options: ClassVar = {"matching": {"sweeps": _SWEEPS}}
    precedence = 3
