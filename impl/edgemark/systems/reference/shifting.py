"""Our reimplementation of 1.5D dense shifting (Bharadwaj, Buluç and Demmel, IPDPS 2022).

The ranks form groups of c. A group shares its members' rows of the sparse matrix, and member j takes the columns of
every group's member j. Those members pass their dense blocks round a ring, whatever the sparsity, and a group then
adds up its parts. The local products are the `force` engine's, so only the communication differs.
"""

from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.parallel.mpi.transfers import Transfers
from edgemark.parallel.partition import balanced_bounds, offsets_of
from edgemark.systems.base import Answer, System


class DenseShifting(System):
    name = "dense-shifting"
    summary = "Our reimplementation of 1.5D dense shifting"
    workloads = threaded = ("spmm",)
    packages = ("numba", "numpy", "mpi4py")
    options: ClassVar = {
        "spmm": {"replicas": Parameter(int, None, "the largest group; by default the one that sends least", least=1)}
    }
    distributed = ours = True
    precedence = 1

    def prepare(self, graph: Graph) -> None:
        from edgemark.engines.force import AHEAD
        from edgemark.parallel.jit.aligned import empty_rows

        rank, ranks, dense = self.comm.rank, self.comm.size, graph.extras["dense"]
        most = min(self.settings.get("replicas", int(ranks**0.5)), ranks)
        self.size = max(size for size in range(1, most + 1) if ranks % size == 0)
        self.group = range(rank - rank % self.size, rank - rank % self.size + self.size)
        self.bounds = bounds = balanced_bounds(graph.offsets, ranks)
        offsets = graph.offsets[bounds[self.group.start] : bounds[self.group.stop] + 1]
        arcs = slice(offsets[0], offsets[-1])
        # For each dense block, in the order in which they come by: its rows, and the arcs that read it.
        self.blocks = []
        for owner in (rank + np.arange(0, ranks, self.size)) % ranks:
            columns = graph.targets[arcs] - np.int32(bounds[owner])
            kept = columns.view(np.uint32) < (rows := bounds[owner + 1] - bounds[owner])
            slots = np.append(columns[kept], np.zeros(AHEAD, np.int32))
            weights = np.empty(0, np.float32) if graph.weights is None else graph.weights[arcs][kept].astype(np.float32)
            self.blocks.append((rows, (offsets_of(kept)[offsets - offsets[0]], slots, weights)))
        self.own = empty_rows(self.blocks[0][0], dense.shape[1])
        self.own[:] = dense[bounds[rank] : bounds[rank + 1]]
        self.spare = [empty_rows(np.diff(bounds).max(), dense.shape[1]) for _ in self.blocks[1:3]]

    def spmm(self) -> Answer:
        from edgemark.engines.force import multiply
        from edgemark.parallel.jit.aligned import empty_rows

        comm, transfers, held = self.comm, Transfers(self.comm), self.own
        cuts = self.bounds[self.group.start : self.group.stop + 1] - self.bounds[self.group.start]
        product = empty_rows(cuts[-1], held.shape[1])
        for turn, (_, arcs) in enumerate(self.blocks):
            coming = held
            if turn + 1 < len(self.blocks):
                coming = self.spare[turn % 2][: self.blocks[turn + 1][0]]
                transfers.receive((comm.rank + self.size) % comm.size, coming)
                transfers.send((comm.rank - self.size) % comm.size, held)
            multiply(arcs, held, product, turn > 0, self.threads)
            transfers.finish()
            held = coming
        parts = dict(zip(self.group, np.split(product, cuts[1:-1]), strict=True))
        own = parts.pop(comm.rank)
        arriving = [np.empty_like(own) for _ in parts]
        for (member, part), room in zip(parts.items(), arriving, strict=True):
            transfers.receive(member, room)
            transfers.send(member, part)
        transfers.finish()
        for part in arriving:
            own += part
        comm.counters["rounds"] += len(self.blocks) - 1 + (self.size > 1)
        return lambda: own
