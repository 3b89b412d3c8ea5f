"""Rows that travel between ranks' GPUs, through the host."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from edgemark.parallel.cuda.gpu import Array, to_host
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.transfers import Transfers


class StagedTransfers(Transfers):
    def __init__(self, comm: Comm) -> None:
        super().__init__(comm)
        self._landing: dict[int, list[tuple[Array, np.ndarray]]] = defaultdict(list)

    def send(self, rank: int, items: Array) -> None:
        super().send(rank, to_host(items))

    def send_rows(self, rank: int, table: Array, rows: np.ndarray) -> None:
        self.send(rank, table.take(rows, axis=0))

    def receive(self, rank: int, items: Array) -> None:
        staged = np.empty(items.shape, items.dtype)
        super().receive(rank, staged)
        self._landing[rank].append((items, staged))

    def wait_for(self, ranks: Iterable[int]) -> None:
        for rank in ranks:
            super().wait_for([rank])
            for items, staged in self._landing.pop(rank, ()):
                items.set(staged)
