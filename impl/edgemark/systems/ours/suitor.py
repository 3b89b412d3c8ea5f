"""Our fastest half-approximate matcher."""

from functools import partial
from typing import ClassVar

from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import on_host
from edgemark.systems.base import Answer, System


class Suitor(System):
    name = "suitor"
    summary = "Proposals by compare-and-swap, over threads or a GPU's warps"
    workloads = threaded = ("matching",)
    packages = ("numba", "numpy")
    on_cuda: ClassVar[tuple[str, ...]] = workloads
    ours = True

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.matching.choice import whole
        from edgemark.engines.matching.suitor import suitor
        from edgemark.parallel.team import Team

        self.block = whole(graph)
        if self.device == "cuda":
            from edgemark.engines.matching.cuda import choice
            from edgemark.engines.matching.cuda import suitor as by_warps

            self.solve = partial(by_warps.suitor, choice.upload(self.block))
        else:
            self.solve = partial(suitor, self.block, Team(self.threads))

    def matching(self) -> Answer:
        return partial(on_host, self.solve())
