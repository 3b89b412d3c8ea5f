"""Any matcher, on any ranks, threads and device that it has."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from edgemark.common.errors import look_up, unknown
from edgemark.engines.matching.augmentation import augment
from edgemark.engines.matching.choice import whole
from edgemark.engines.matching.dominant import locally_dominant
from edgemark.engines.matching.exchanges import Blocks, Dense, Exchange, Sparse
from edgemark.engines.matching.matchers import MATCHERS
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
        if matcher not in (names := [*MATCHERS, "ld2d"]):
            raise unknown("matcher", matcher, names)
        by_pointers = matcher in ("ld", "ld2d")
        has_gpu = by_pointers or matcher == "suitor"
        self.comm, threads, on_gpu = placed(matcher, comm, threads, device, on_ranks=by_pointers, on_gpu=has_gpu)
        self.block, self.pool = whole(graph), ThreadPool(threads)
        # What a record says of the layout and the last run.
        self.metrics: dict[str, float] = {}
        # It gives the mate of each of this rank's vertices, or -1, as a CuPy array on a GPU.
        self.run: Callable[[], Any]
        if by_pointers:
            kind = Blocks if matcher == "ld2d" else look_up("exchange", exchange, {"dense": Dense, "sparse": Sparse})
            self.run = self._by_pointers(kind(self.block, self.comm), on_gpu)
        elif on_gpu:
            from edgemark.engines.matching.cuda import choice, suitor

            self.run = partial(suitor.suitor, choice.upload(self.block))
        elif matcher == "twothirds":
            self.run = partial(self._augmented, sweeps)
        else:
            self.run = partial(MATCHERS[matcher], self.block, self.pool)

    def _by_pointers(self, exchange: Exchange, on_gpu: bool) -> Callable[[], Any]:
        solve = partial(locally_dominant, exchange, self.pool)
        if on_gpu:
            from edgemark.engines.matching.cuda import dominant, exchanges

            solve = partial(dominant.locally_dominant, exchanges.on_gpu(exchange))
        offsets, arcs = exchange.block.offsets, len(self.block.targets)
        self.metrics["arc_imbalance"] = (offsets[-1] - offsets[0]) * self.comm.size / arcs if arcs else 1

        def run() -> Any:
            mates, rounds = solve()
            self.comm.counters["rounds"] += rounds
            return mates

        return run

    def _augmented(self, sweeps: int | None) -> np.ndarray:
        mates = MATCHERS["suitor"](self.block, self.pool)
        self.metrics["sweeps"] = augment(self.block, mates, sweeps)
        return mates


def match(graph: Graph, matcher: str = "suitor", threads: int = 1, **options: Any) -> np.ndarray:
    """One run of a `Matcher`, with the mates on the host."""
    return on_host(Matcher(graph, matcher, threads=threads, **options).run())
