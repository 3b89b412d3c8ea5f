"""The CPU's tiers: lists in memory, and lists in a file."""

import mmap
import os
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np

from edgemark.common.scratch import temporary_disk
from edgemark.engines.dynamic import pool, small, updates
from edgemark.engines.dynamic.batch import Batch
from edgemark.engines.dynamic.blocks import FIND, INSERT, UPDATE, Blocks, Columns, is_sparse
from edgemark.engines.dynamic.tier import SIZE_CLASSES, Tier
from edgemark.graph.csr import VERTEX
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.pool import ThreadPool
from edgemark.parallel.threads import in_threads

# The words of a file that one step of a move has mapped.
_WINDOW = 2**20
# Moving a list costs about as much as this many of its arcs do, and one update as much again.
_ARCS_FOR_A_LIST = 16
# For each thread. Lists with an index take several times as long for their size.
_PIECES = 4


class HostLists(Tier):
    """A tier that the CPU's threads work on."""

    reuses_blocks: bool

    def __init__(self, vertices: int, columns: Columns, workers: ThreadPool) -> None:
        self.workers, self.free = workers, np.empty(SIZE_CLASSES, np.int64)
        super().__init__(vertices, columns)

    @property
    def bytes(self) -> int:
        return int(self.blocks.heads.nbytes + self.top * self.blocks.words.itemsize)

    def apply(self, action: int, batch: Batch, merge: int, met: np.ndarray | None = None) -> int:
        threads = self.workers.threads_for(batch.size)
        bounds = np.arange(threads + 1) * batch.size // threads
        if action != FIND:  # Threads that only read may share a vertex.
            batch, bounds = self._dealt(batch, bounds)
        parts = _parts(batch, bounds)
        grown = self._make_room([part.ends for part in parts]) if action == INSERT else None

        def apply(thread: int) -> tuple[int, np.ndarray]:
            emptied = np.empty(parts[thread].size, VERTEX)
            marks = np.empty(0, bool) if met is None else met[bounds[thread] :]
            hits, sparse = updates.apply(self.blocks, action, merge, *parts[thread], emptied, marks)
            return hits, emptied[:sparse]

        counts, emptied = zip(*self.workers.each(apply, threads), strict=True)
        if grown is None:
            sparse = np.unique(np.concatenate(emptied))
        else:  # Room was made for repeats too.
            sparse = grown[0][is_sparse(self.degrees[grown[0]], grown[1])]
        if action != FIND:
            capacities = self.degrees[sparse].astype(np.int64)
            pool.fit(capacities)
            self._shrink(sparse, capacities)
        return sum(counts)

    def _dealt(self, batch: Batch, bounds: np.ndarray) -> tuple[Batch, np.ndarray]:
        """The rows by group, and bounds near the given ones that part no group."""
        parts, threads = _parts(batch, bounds), len(bounds) - 1
        sizes, dealt = np.zeros((threads, updates.GROUPS), np.int64), Batch(*map(np.empty_like, batch))
        self.workers.each(lambda thread: updates.count_groups(parts[thread].ends, sizes[thread]), threads)
        starts = offsets_of(sizes.T.ravel())
        nexts = starts[:-1].reshape(-1, threads).T.copy()
        self.workers.each(lambda thread: updates.deal(*parts[thread], nexts[thread], *dealt), threads)
        return dealt, starts[::threads][starts[::threads].searchsorted(bounds)]

    def _make_room(self, parts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return the vertices whose lists grew for these threads' arcs, and their capacities."""

        def plan(thread: int) -> np.ndarray:
            crowded = np.empty((min(len(parts[thread]), len(self.heads) + 1), 2), np.int64)
            return crowded[: updates.plan(self.blocks.heads, parts[thread], crowded)]

        crowded = np.concatenate(self.workers.each(plan, len(parts)))
        grown, capacities = crowded[:, 0].astype(VERTEX), crowded[:, 1].copy()
        self.place(grown, capacities, self)
        return grown, capacities

    def arcs(self, vertices: np.ndarray) -> Batch:
        batch = Batch.blank(np, self.degrees[vertices].sum(), self.columns)
        updates.export(self.blocks, vertices, *batch)
        return batch

    def _adopt(self, blocks: Blocks, live: int) -> None:
        super()._adopt(blocks, live)
        self.free.fill(pool.NO_BLOCK)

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
            pieces = 1 if threads == 1 else _PIECES * threads
            bounds = work.searchsorted(np.arange(pieces + 1) * work[-1] // pieces, "right").tolist()
            list(in_threads(lambda ends: move(*ends), list(pairwise(bounds)), threads))


class Lists(HostLists):
    """In memory. The pool has room to double, and the system gives it a page only once that is written."""

    reuses_blocks = True

    def __init__(self, vertices: int, columns: Columns, workers: ThreadPool, watch_signs: bool) -> None:
        self.books, self.is_unsigned = np.zeros(small.BOOKS, np.int64), watch_signs
        super().__init__(vertices, columns, workers)

    @property
    def blocks(self) -> Blocks:
        return self._blocks

    @blocks.setter
    def blocks(self, blocks: Blocks) -> None:
        self._blocks = blocks
        arrays = [cell for array in (blocks.heads, blocks.reals, self.free) for cell in (array.ctypes.data, len(array))]
        self.books[small.HEADS :] = *arrays, blocks.weighted, blocks.timed, blocks.typed, blocks.indexed_from

    @property
    def top(self) -> int:
        return int(self.books[small.TOP])

    @top.setter
    def top(self, top: int) -> None:
        self.books[small.TOP] = top

    @property
    def live(self) -> int:
        return int(self.books[small.LIVE])

    @live.setter
    def live(self, live: int) -> None:
        self.books[small.LIVE] = live

    def apply(self, action: int, batch: Batch, merge: int, met: np.ndarray | None = None) -> int:
        if self.is_unsigned and self.columns.weighted and action in (INSERT, UPDATE):
            self.is_unsigned = bool(batch.values[:, 0].min(initial=0) >= 0)
        is_small = met is None and batch.size < self.workers.least_work
        if is_small and (hits := small.change(self.books, action, merge, *batch)) != small.UNDONE:
            return int(hits)
        return super().apply(action, batch, merge, met)

    def packed(
        self, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, living: np.ndarray, directed: bool
    ) -> Batch | None:
        """The arcs of these edges, as `small.pack` writes them, or None."""
        threads, arcs = self.workers.threads_for(len(sources)), 1 if directed else 2
        batch = Batch.blank(np, arcs * len(sources), Columns(weighted=int(weights is not None)))

        def pack(thread: int) -> Batch | None:
            low, high = len(sources) * thread // threads, len(sources) * (thread + 1) // threads
            given = sources[low:high], targets[low:high], None if weights is None else weights[low:high]
            ends, values = batch.ends[arcs * low :], batch.values[arcs * low :]
            count = small.pack(*given, living, directed, ends, values)
            return None if count == small.UNDONE else Batch(ends[:count], values[:count])

        parts = [part for part in self.workers.each(pack, threads) if part is not None]
        if len(parts) < threads:
            return None
        return batch if sum(part.size for part in parts) == batch.size else Batch.joined(np, parts)

    def _room_for(self, live: int) -> int:
        return 2 * (live + max(len(self.heads), 2**13))

    def _is_wasteful(self) -> bool:
        return small.is_wasteful(self.top, self.live, len(self.heads))


class FileLists(HostLists):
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
        with tempfile.TemporaryFile(dir=self.folder or temporary_disk()) as file:
            file.truncate(8 * reals)
            if hasattr(os, "posix_fallocate"):  # A full disk is then an error now, and not a signal later.
                os.posix_fallocate(file.fileno(), 0, 8 * reals)
            return np.ndarray(reals, float, mmap.mmap(file.fileno(), 8 * reals))


def _parts(batch: Batch, bounds: np.ndarray) -> list[Batch]:
    return [Batch(batch.ends[low:high], batch.values[low:high]) for low, high in pairwise(bounds.tolist())]


def _unmap(*pools: Blocks) -> None:
    """Hand the pages of those that are files back to the system, which keeps what was written."""
    for blocks in pools:
        if isinstance(blocks.reals.base, mmap.mmap):
            blocks.reals.base.madvise(mmap.MADV_DONTNEED)
