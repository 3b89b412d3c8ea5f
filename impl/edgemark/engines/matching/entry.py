"""Any matcher, on any ranks, threads and device that it has. A run imports only its own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from edgemark.common.errors import look_up, unknown
from edgemark.engines.matching.choice import Block, whole
from edgemark.engines.matching.suitor import suitor
from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import on_host
from edgemark.parallel.placement import placed
from edgemark.parallel.pool import ThreadPool


class Matcher:
    """An undirected graph, laid out for `matcher`. Every rank of `comm` makes one, and calls `run`.

    `exchange` is what the ranks of `ld` tell each other, and `sweeps` bounds those of `twothirds`.
    """

    def __init__(
        self,
        graph: Graph,
        matcher: str = "suitor",
        *,
        comm: Any = None,
        threads: int = 1,
        device: str = "cpu",
        exchange: str = "sparse",
        sweeps: int | None = None,
    ) -> None:
        if matcher not in (names := ("suitor", "ld", "ld2d", "twothirds", "greedy", "heavy-edge")):
            raise unknown("matcher", matcher, names)
        by_pointers = matcher in ("ld", "ld2d")
        has_gpu = by_pointers or matcher == "suitor"
        self.comm, threads, on_gpu = placed(matcher, comm, threads, device, on_ranks=by_pointers, on_gpu=has_gpu)
        self.pool = ThreadPool(threads)
        # What a record says of the layout and the last run.
        self.metrics: dict[str, float] = {}
        # It gives the mate of each of this rank's vertices, or -1, as a CuPy array on a GPU.
        self.run: Callable[[], Any]
        if by_pointers:
            self.run = self._by_pointers(graph, matcher, exchange, on_gpu)
        elif on_gpu:
            from edgemark.engines.matching.cuda import choice
            from edgemark.engines.matching.cuda import suitor as by_warps

            self.run = partial(by_warps.suitor, choice.upload(whole(graph)))
        elif matcher == "suitor":
            self.run = partial(suitor, whole(graph), self.pool)
        elif matcher == "twothirds":
            self.run = partial(self._augmented, whole(graph), sweeps)
        else:
            from edgemark.engines.matching.greedy import greedy, heavy_edge

            self.run = partial(greedy if matcher == "greedy" else heavy_edge, whole(graph))

    def _by_pointers(self, graph: Graph, matcher: str, sending: str, on_gpu: bool) -> Callable[[], Any]:
        from edgemark.engines.matching.dominant import locally_dominant
        from edgemark.engines.matching.exchanges import Blocks, Dense, Sparse

        kind = Blocks if matcher == "ld2d" else look_up("exchange", sending, {"dense": Dense, "sparse": Sparse})
        exchange = Sparse.of(graph, self.comm, self.pool.threads) if kind is Sparse else kind(whole(graph), self.comm)
        solve = partial(locally_dominant, exchange, self.pool)
        if on_gpu:
            from edgemark.engines.matching.cuda import dominant, exchanges

            solve = partial(dominant.locally_dominant, exchanges.on_gpu(exchange))
        offsets, arcs = exchange.block.offsets, graph.arcs
        self.metrics["arc_imbalance"] = (offsets[-1] - offsets[0]) * self.comm.size / arcs if arcs else 1

        def run() -> Any:
            mates, rounds = solve()
            self.comm.counters["rounds"] += rounds
            return mates

        return run

    def _augmented(self, block: Block, sweeps: int | None) -> np.ndarray:
        from edgemark.engines.matching.augmentation import augment

        mates = suitor(block, self.pool)
        self.metrics["sweeps"] = augment(block, mates, sweeps)
        return mates


def match(graph: Graph, matcher: str = "suitor", threads: int = 1, **options: Any) -> np.ndarray:
    """One run of a `Matcher`, with the mates on the host."""
    return on_host(Matcher(graph, matcher, threads=threads, **options).run())
