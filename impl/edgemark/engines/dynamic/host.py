"""The back end for the CPU."""

from functools import partial
from pathlib import Path

import numpy as np

from edgemark.engines.dynamic import sweeps
from edgemark.engines.dynamic.backend import Backend, Labels, Readable
from edgemark.engines.dynamic.blocks import Blocks, Columns, Mask
from edgemark.engines.dynamic.lists import FileLists, Lists
from edgemark.engines.dynamic.paging import PagedLists
from edgemark.graph.csr import VERTEX, frozen
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import ThreadPool
from edgemark.parallel.search.adjacency import Adjacency
from edgemark.parallel.search.rounds import Search

# Work on fewer arcs is done sooner than a thread wakes.
_WORTH_SHARING = 8192
# The vertices that a thread claims at a time.
_PIECE = 64


class Host(Backend):
    def __init__(self, comm: Comm, threads: int) -> None:
        super().__init__(comm)
        self.workers = ThreadPool(threads, _WORTH_SHARING)

    def lists(self, vertices: int, columns: Columns) -> Lists:
        return Lists(vertices, columns, self.workers, watch_signs=self.comm.size == 1)

    def tiers(self, vertices: int, columns: Columns, folder: Path | None) -> tuple[Lists, FileLists]:
        near = Lists(vertices, columns, self.workers, watch_signs=False)
        return near, FileLists(vertices, columns, self.workers, folder)

    def frontier(self, lists: Readable, mask: Mask, labels: Labels, share: float) -> "_Frontier":
        return _Frontier(self, self._whole(lists), mask, labels, share)

    def search(self, lists: Readable, arcs: int, symmetric: bool, weighted: bool) -> Search | None:
        # Only the search in steps can report a negative weight.
        if (blocks := self._whole(lists)) is None or (weighted and not lists.is_unsigned):
            return None
        heads = blocks.heads if blocks.csr else blocks.heads.reshape(-1, 2)
        arrays = frozen(heads), frozen(blocks.words.view(np.uint32)), frozen(blocks.reals)
        adjacency = Adjacency(*arrays, len(lists.degrees), arcs, 1 + blocks.typed)
        kind, stride = (np.float64, None) if weighted else (np.uint32, 1)
        return Search(adjacency, symmetric, np.dtype(kind), stride, self.workers.threads)

    def sweep(
        self, step: int, lists: Readable, mask: Mask, labels: Labels, vertices: np.ndarray, level: float
    ) -> np.ndarray:
        def work(blocks: Blocks, some: np.ndarray, jobs: np.ndarray, thread: int) -> np.ndarray:
            room = np.empty(len(labels.marks), VERTEX)
            return room[: sweeps.sweep(step, blocks, mask, labels, level, some, room, jobs, thread)].copy()

        pieces = [vertices[:0]]
        for blocks, some in lists.visit(vertices):
            pieces += self.workers.loop(partial(work, blocks, some), len(some), _PIECE, self._threads(lists, some))
        found = np.concatenate(pieces)
        labels.marks[found] = 0
        return found

    def spread(
        self, pulling: bool, lists: Readable, mask: Mask, shares: np.ndarray, vertices: np.ndarray
    ) -> np.ndarray:
        def work(blocks: Blocks, some: np.ndarray, jobs: np.ndarray, thread: int) -> None:
            sweeps.spread(pulling, blocks, mask, shares, some, sums[0 if pulling else thread], jobs, thread)

        threads = self._threads(lists, vertices)
        if not pulling:  # Each thread then has sums of its own, and those must not outweigh the graph.
            threads = min(threads, int(lists.degrees.sum()) // max(len(shares), 1) + 1)
        sums = [np.zeros(len(shares)) for _ in range(1 if pulling else threads)]
        for blocks, some in lists.visit(vertices):
            self.workers.loop(partial(work, blocks, some), len(some), 4 * _PIECE, threads)
        for other in sums[1:]:
            sums[0] += other
        return sums[0]

    def lower(self, distances: np.ndarray, vertices: np.ndarray, offers: np.ndarray) -> np.ndarray:
        better = offers < distances[vertices]
        vertices = vertices[better]
        np.minimum.at(distances, vertices, offers[better])
        vertices.sort()
        return vertices[np.diff(vertices, prepend=-1) != 0]

    def _whole(self, lists: Readable) -> Blocks | None:
        """The blocks, if this process has all of the graph's in memory."""
        alone = self.comm.size == 1 and not isinstance(lists, PagedLists)
        return next(lists.visit(np.empty(0, VERTEX)))[0] if alone else None

    def _threads(self, lists: Readable, vertices: np.ndarray) -> int:
        many = len(vertices) >= self.workers.least_work
        return self.workers.threads_for(len(vertices) if many else lists.degrees[vertices].sum())


class _Frontier:
    """With `blocks`, a kernel tries small frontiers itself, so that a long, thin search pays no call for each."""

    def __init__(self, host: Host, blocks: Blocks | None, mask: Mask, labels: Labels, share: float) -> None:
        self.host, self.blocks, self.mask, self.labels, self.tried = host, blocks, mask, labels, 0
        near, far, self.room = (np.empty(len(labels.marks), VERTEX) for _ in range(3))
        self.piles = sweeps.Piles(near, far, np.zeros(len(far), np.uint8), np.zeros(1, np.int64), np.zeros(1), share)

    def advance(self, found: np.ndarray) -> tuple[np.ndarray, float]:
        near = sweeps.sort_found(self.piles, self.labels, found)
        if not self.host.count(near):
            horizon = self.host.least(sweeps.next_horizon(self.piles, self.labels))
            near = sweeps.move_horizon(self.piles, self.labels, horizon)
        if self.blocks:
            search = self.blocks, self.mask, self.labels, self.piles
            near, tried = sweeps.run_ahead(search, near, 4 * self.host.workers.least_work, self.room)
            self.tried += tried
        return self.piles.near[:near], float(self.piles.horizon[0])
