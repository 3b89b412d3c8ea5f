"""The CPU's tiers: lists in memory, and lists in a file."""

import mmap
import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np

from edgemark.common.scratch import temporary_disk
from edgemark.engines.dynamic import bulk, pool, small, updates
from edgemark.engines.dynamic.batch import Batch
from edgemark.engines.dynamic.blocks import FIND, INSERT, UPDATE, Blocks, Columns, is_sparse
from edgemark.engines.dynamic.tier import SIZE_CLASSES, Tier
from edgemark.graph.csr import VERTEX, frozen
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.pool import ThreadPool
from edgemark.parallel.threads import in_threads, spans

T = TypeVar("T")
# The words of a file that one step of a move has mapped.
_WINDOW = 2**20
# Moving a list costs about as much as this many of its arcs do, and one update as much again.
_ARCS_FOR_A_LIST = 16
# For each thread. Lists with an index take several times as long for their size.
_PIECES = 4
# The rows that a thread takes at a time: to deal, and to apply.
_DEALT_ROWS, _CLAIMED_ROWS = 2**18, 2**11


class Dealt(Batch):
    """Its rows are in order of their groups: group g has bounds[g]:bounds[g + 1]."""

    bounds: np.ndarray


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
        if action == FIND:  # Threads that only read may share a vertex.
            bounds = np.arange(updates.GROUPS + 1) * batch.size // updates.GROUPS
        else:
            batch = self._dealt(batch)
            bounds = batch.bounds
        grown = self._make_room(batch.ends, bounds) if action == INSERT else None
        marks = np.empty(0, bool) if met is None else met
        work = partial(updates.apply_groups, self.blocks, action, merge, *batch, marks, bounds)
        counts, emptied = zip(*self._by_groups(work, batch.size), strict=True)
        if grown is not None:  # Room was made for repeats too.
            self._fit(grown[0][is_sparse(self.degrees[grown[0]], grown[1])])
        elif action != FIND:
            sparse = np.sort(np.concatenate(emptied))
            self._fit(sparse[np.diff(sparse, prepend=-1) != 0])
        return sum(counts)

    def _by_groups(self, work: Callable[[np.ndarray, int], T], rows: int) -> list[T]:
        threads = self.workers.threads_for(rows)
        piece = updates.GROUPS if threads == 1 else updates.GROUPS * _CLAIMED_ROWS // rows + 1
        return self.workers.loop(work, updates.GROUPS, piece, threads)

    def _dealt(self, batch: Batch) -> Dealt:
        def deal(rows: slice, nexts: np.ndarray, to: Batch) -> bool:
            updates.deal(batch.ends[rows], batch.values[rows], nexts, *to)
            return True

        dealt = batch if isinstance(batch, Dealt) else self._deal(deal, batch.size, batch.values.shape[1])
        assert dealt is not None
        return dealt

    def _deal(self, deal: Callable[[slice, np.ndarray, Batch], bool], rows: int, values: int) -> Dealt | None:
        """`deal` is called for each piece of the rows to count, and then to copy. It may refuse."""
        threads = self.workers.threads_for(rows)
        # Even no rows make a piece, so that a rehearsal compiles the kernel.
        pieces = spans(rows or 1, min(rows // threads + 1, _DEALT_ROWS))

        def blank(count: int) -> Dealt:
            return Dealt(np.empty((count, 2 + self.columns.typed), VERTEX), np.empty((count, values)))

        def deal_all(nexts: np.ndarray, to: Dealt) -> bool:
            # Each thread takes the next piece that is left.
            left = enumerate(pieces)
            return all(self.workers.each(lambda _: all(deal(some, nexts[piece], to) for piece, some in left), threads))

        sizes = np.zeros((len(pieces), updates.GROUPS), np.int64)
        if not deal_all(sizes, blank(0)):
            return None
        starts = offsets_of(sizes.T.ravel())
        dealt = blank(starts[-1])
        deal_all(starts[:-1].reshape(sizes.T.shape).T.copy(), dealt)
        dealt.bounds = offsets_of(sizes.sum(axis=0))
        return dealt

    def _make_room(self, ends: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the vertices whose lists grew for these arcs, and their capacities."""
        plan = partial(updates.plan_groups, self.blocks.heads, ends, bounds)
        crowded = np.concatenate(self._by_groups(plan, len(ends)))
        grown, capacities = crowded[:, 0].astype(VERTEX), crowded[:, 1].copy()
        self.place(grown, capacities, self)
        return grown, capacities

    def _fit(self, sparse: np.ndarray) -> None:
        capacities = self.degrees[sparse].astype(np.int64)
        pool.fit(capacities)
        self._shrink(sparse, capacities)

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
        else:
            work = offsets_of(capacities + _ARCS_FOR_A_LIST)
            threads = self.workers.threads_for(work[-1] // _ARCS_FOR_A_LIST)
            pieces = 1 if threads == 1 else _PIECES * threads
            bounds = work.searchsorted(np.arange(pieces + 1) * work[-1] // pieces).tolist()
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
        _load_kernels()
        if self.is_unsigned and self.columns.weighted and action in (INSERT, UPDATE) and not isinstance(batch, Dealt):
            self.is_unsigned = bool(batch.values[:, 0].min(initial=0) >= 0)
        is_small = met is None and batch.size < self.workers.least_work
        if is_small and (hits := small.change(self.books, action, merge, *batch)) != small.UNDONE:
            return int(hits)
        if action != INSERT or 2 * batch.size < self.live + len(self.heads):
            return super().apply(action, batch, merge, met)
        return self._rebuild(self._dealt(batch), merge)

    def dealt_edges(
        self, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, living: np.ndarray, directed: bool
    ) -> Dealt | None:
        """The arcs that `small.pack` makes of these edges, none of them negative; or None."""

        def deal(rows: slice, nexts: np.ndarray, to: Batch) -> bool:
            edges = sources[rows], targets[rows], frozen(np.empty(0) if weights is None else weights[rows])
            return bool(small.deal_edges(*edges, living, directed, nexts, *to))

        return self._deal(deal, len(sources), int(weights is not None))

    def _rebuild(self, batch: Dealt, merge: int) -> int:
        """Until it is done, the old pool is whole."""
        threads, runs = self.workers.threads_for(batch.size), -(-len(self.heads) // updates.RUN)
        heads, words = np.zeros(len(self.blocks.heads), np.int64), np.empty(runs, np.int64)
        measure = partial(bulk.measure, self.blocks, heads, words, batch.ends, batch.bounds)
        self.workers.loop(measure, updates.GROUPS, 1, threads)
        starts = offsets_of(words)
        blocks = self._new_pool(heads, self._room_for(int(starts[-1])))
        fill = partial(bulk.fill, self.blocks, blocks, starts[:-1], merge, *batch, batch.bounds)
        counts, emptied = zip(*self.workers.loop(fill, updates.GROUPS, 1, threads), strict=True)
        self._adopt(blocks, int(starts[-1]))
        self._fit(np.concatenate(emptied))
        return sum(counts)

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

    def unmap(self) -> None:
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


@cache
def _load_kernels() -> None:
    """Its size decides which way a batch takes, and a rehearsal has only small ones. With no rows, these do nothing."""
    lists, batch = Lists(1, Columns(), ThreadPool(1), watch_signs=False), Batch.blank(np, 0, Columns())
    HostLists.apply(lists, INSERT, batch, 0)
    lists._rebuild(lists._dealt(batch), 0)


def _unmap(*pools: Blocks) -> None:
    """Hand the pages of those that are files back to the system, which keeps what was written."""
    for blocks in pools:
        if isinstance(blocks.reals.base, mmap.mmap):
            blocks.reals.base.madvise(mmap.MADV_DONTNEED)
