"""Our locally dominant matcher, with ranges of rows dealt out to the ranks."""

from functools import partial
from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import on_host
from edgemark.systems.base import Answer, System


class LocallyDominant(System):
    name = "ld"
    summary = "Mutual pointers, over threads and over MPI ranks that each hold whole rows"
    workloads = threaded = on_cuda = ("matching",)
    packages = ("numba", "numpy", "mpi4py")
    options: ClassVar = {
        "matching": {
            "exchange": Parameter(
                str, "sparse", "send what changed, or every pointer and mate in each round", choices=("sparse", "dense")
            )
        }
    }
    distributed = ours = True
    precedence = 1

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.matching.choice import whole
        from edgemark.engines.matching.dominant import locally_dominant
        from edgemark.engines.matching.exchanges import Blocks, Dense, Sparse
        from edgemark.parallel.team import Team

        kind = {"dense": Dense, "sparse": Sparse, None: Blocks}[self.settings.get("exchange")]
        exchange = kind(whole(graph), self.comm)
        if self.device == "cuda":
            from edgemark.engines.matching.cuda import dominant, exchanges

            self.solve = partial(dominant.locally_dominant, exchanges.on_gpu(exchange))
        else:
            self.solve = partial(locally_dominant, exchange, Team(self.threads))
        offsets = exchange.block.offsets
        self.reported["arc_imbalance"] = (offsets[-1] - offsets[0]) * self.comm.size / graph.arcs if graph.arcs else 1

    def matching(self) -> Answer:
        mates, rounds = self.solve()
        self.comm.counters["rounds"] += rounds
        return partial(on_host, mates)
