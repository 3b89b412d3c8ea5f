"""The CPU's tiers: lists in memory, and lists in a file."""

import mmap
import os
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np

from edgemark.engines.dynamic import pool, small, updates
from edgemark.engines.dynamic.batch import Batch
from edgemark.engines.dynamic.blocks import INSERT, Blocks, Columns, is_sparse
from edgemark.engines.dynamic.tier import SIZE_CLASSES, Tier
from edgemark.graph.csr import VERTEX
from edgemark.parallel.pool import ThreadPool

_NOTHING_MET = np.empty(0, bool)
# The words of a file that one step of a move has mapped.
_WINDOW = 2**20
# Moving a list costs about as much as this many of its arcs do, and one update as much again.
_ARCS_FOR_A_LIST = 16


class Lists(Tier):
    reuses_blocks = True

    def __init__(self, vertices: int, columns: Columns, workers: ThreadPool) -> None:
        self.workers = workers
        super().__init__(vertices, columns)

    def apply(self, action: int, batch: Batch, merge: int, met: np.ndarray | None = None) -> int:
        if met is None and self.reuses_blocks and batch.size < self.workers.least_work:
            hits, self.top, grown = small.change(self.blocks, self.free, self.top, action, merge, *batch)
            if hits != small.UNDONE:
                self.live += grown
                if grown < 0:
                    self._pack_if_sparse()
                return int(hits)
        return self._apply_in_threads(action, batch, merge, met)

    def _apply_in_threads(self, action: int, batch: Batch, merge: int, met: np.ndarray | None) -> int:
        threads, marks = self.workers.threads_for(batch.size), _NOTHING_MET if met is None else met
        inserting = action == INSERT

        def plan(thread: int) -> tuple[np.ndarray, np.ndarray]:
            mine, crowded = np.empty(batch.size, np.int64), np.empty((batch.size if inserting else 0, 2), np.int64)
            counts = updates.plan(self.blocks.heads, batch.ends, thread, threads, inserting, mine, crowded)
            return mine[: counts[0]], crowded[: counts[1]]

        def apply(thread: int) -> tuple[int, np.ndarray]:
            hits, sparse = updates.apply(self.blocks, action, merge, *batch, rows[thread], marks)
            return hits, rows[thread][:sparse]

        rows, crowded = zip(*self.workers.each(plan, threads), strict=True)
        if growing := any(map(len, crowded)):
            grown, capacities = np.concatenate(crowded).T
            self.place(grown.astype(VERTEX), capacities.copy(), self)
        hits, sparse = zip(*self.workers.each(apply, threads), strict=True)
        if growing:  # Room was made for repeats too.
            sparse = (grown[is_sparse(self.degrees[grown], capacities)],)
        if any(map(len, sparse)):
            shrunk = np.unique(np.concatenate(sparse)).astype(VERTEX)
            capacities = self.degrees[shrunk].astype(np.int64)
            pool.fit(capacities)
            self._shrink(shrunk, capacities)
        return sum(hits)

    def arcs(self, vertices: np.ndarray) -> Batch:
        batch = Batch.blank(np, self.degrees[vertices].sum(), self.columns)
        updates.export(self.blocks, vertices, *batch)
        return batch

    def _adopt(self, blocks: Blocks, live: int) -> None:
        super()._adopt(blocks, live)
        self.free = np.full(SIZE_CLASSES, pool.NO_BLOCK)

    def _claim(self, capacities: np.ndarray, starts: np.ndarray) -> tuple[int, int]:
        top, claimed = pool.claim(self.blocks, self.free, self.top, capacities, starts)
        return top, claimed

    def _release(self, heads: np.ndarray) -> int:
        return int(pool.release(self.blocks, self.free, heads, self.reuses_blocks))

    def _move(self, source: Tier, to: Blocks, vertices: np.ndarray, starts: np.ndarray, capacities: np.ndarray) -> None:
        def move(first: int, last: int) -> None:
            pool.move(source.blocks, to, vertices[first:last], starts[first:last], capacities[first:last])

        reading, writing = isinstance(source, FileLists), isinstance(self, FileLists)
        if (reading or writing) and capacities.any():
            windows = reading * source.heads[vertices, 0] // _WINDOW + writing * starts // _WINDOW
            for ends in pairwise([0, *np.flatnonzero(np.diff(windows)) + 1, len(vertices)]):
                move(*ends)
                _unmap(source.blocks, to)
        elif len(vertices):
            work = np.cumsum(capacities + _ARCS_FOR_A_LIST)
            threads = self.workers.threads_for(work[-1] // _ARCS_FOR_A_LIST)
            bounds = work.searchsorted(np.arange(threads + 1) * work[-1] // threads, "right")
            self.workers.each(lambda thread: move(bounds[thread], bounds[thread + 1]), threads)


class FileLists(Lists):
    """In a mapped file without a name, which goes with the process however that ends. It is written only in order."""

    reuses_blocks = False

    def __init__(self, vertices: int, columns: Columns, workers: ThreadPool, folder: Path | None) -> None:
        self.folder = folder
        super().__init__(vertices, columns, workers)

    def rest(self) -> None:
        _unmap(self.blocks)

    def _packing_order(self, kept: np.ndarray, added: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        kept = kept[self.heads[kept, 0].argsort()]
        return kept, np.concatenate([kept, added])

    def _room_for(self, live: int) -> int:
        return 2 * super()._room_for(live) + 2**12

    def _memory(self, reals: int) -> np.ndarray:
        with tempfile.TemporaryFile(dir=self.folder) as file:
            file.truncate(8 * reals)
            if hasattr(os, "posix_fallocate"):  # A full disk is then an error now, and not a signal later.
                os.posix_fallocate(file.fileno(), 0, 8 * reals)
            return np.ndarray(reals, float, mmap.mmap(file.fileno(), 8 * reals))


def _unmap(*pools: Blocks) -> None:
    """Hand the pages of those that are files back to the system, which keeps what was written."""
    for blocks in pools:
        if isinstance(blocks.reals.base, mmap.mmap):
            blocks.reals.base.madvise(mmap.MADV_DONTNEED)
