"""A GPU's tiers: lists in its own memory, and lists in the host's. The host launches, and reads back a few counts."""

import numpy as np

from edgemark.engines.dynamic.batch import Batch
from edgemark.engines.dynamic.blocks import ABSENT, DELETE, FIND, UPDATE, Blocks, Columns, index_words
from edgemark.engines.dynamic.cuda import pool, updates
from edgemark.engines.dynamic.cuda.balance import launch_evenly
from edgemark.engines.dynamic.tier import SIZE_CLASSES, Tier
from edgemark.parallel.cuda.compiling import Kernel
from edgemark.parallel.cuda.devices import synchronize
from edgemark.parallel.cuda.gpu import SIMULATED, Array, device_offsets, launch, to_device, to_host, xp

# The stacks of free blocks then take a thirty-second of the pool.
_WORDS_FOR_A_FREE_BLOCK = 2**13


class DeviceLists(Tier):
    xp = xp

    def __init__(self, vertices: int, columns: Columns) -> None:
        super().__init__(vertices, columns)
        # For each vertex, the arcs that the present batch adds or removes. All are 0 between batches.
        self.pending = xp.zeros(vertices, np.int32)

    @property
    def bytes(self) -> int:
        return super().bytes + int(self.pending.nbytes + self.free.nbytes)

    def extend(self, vertices: int) -> None:
        super().extend(vertices)
        self.pending = xp.zeros(vertices, np.int32)

    def apply(self, action: int, batch: Batch, merge: int, met: Array | None = None) -> int:
        rows = batch.size
        if action == FIND or not rows:
            launch(updates.find, rows, self.blocks, *batch, met)
            return 0
        ends, values = self._sorted(batch)
        places, tickets, moving = (xp.empty(rows, np.int32) for _ in range(3))
        located, listing = (ends, places, tickets), (self.pending, moving, xp.zeros(1, np.int32))
        launch(updates.locate, rows, self.blocks, action, *located, *listing)
        if action == DELETE:
            self._close_gaps(*located)
        else:
            self._grow(*listing[1:])
            launch(updates.write, rows, self.blocks, merge, ends, values, places, tickets)
        if action == UPDATE:
            return int(xp.count_nonzero(places != ABSENT))
        count = xp.zeros(1, np.int32)
        launch(updates.commit, rows, self.blocks, action, ends, tickets, self.pending, moving, count)
        changes = int(xp.count_nonzero(tickets != updates.NO_TICKET))
        if len(vertices := moving[: int(count[0])]):
            self._shrink(vertices, self._fitting(vertices))
        return changes if action == DELETE else rows - changes

    def arcs(self, vertices: Array) -> Batch:
        offsets = device_offsets(self.degrees[vertices])
        batch = Batch.blank(xp, int(offsets[-1]), self.columns)
        launch_evenly(pool.export, offsets, self.blocks, vertices, *batch)
        return batch

    def _sorted(self, batch: Batch) -> Batch:
        """Both sorts are stable."""
        if self.columns.typed:
            batch = batch.chosen(xp, xp.argsort(batch.ends[:, 2].copy()))
        return batch.chosen(xp, xp.argsort(batch.ends[:, 0].astype(np.int64) << 32 | batch.ends[:, 1]))

    def _grow(self, moving: Array, count: Array) -> None:
        if len(vertices := moving[: int(count[0])]):
            try:
                self.place(vertices, self._fitting(vertices), self)
            except MemoryError:
                self.pending.fill(0)
                raise

    def _close_gaps(self, *located: Array) -> None:
        rows = len(located[0])
        marks = xp.empty(rows, bool), xp.empty(rows, bool)
        launch(updates.strike, rows, self.blocks, *located)
        launch(updates.survey, rows, self.blocks, *located, self.pending, *marks)
        gaps, stays = (xp.ascontiguousarray(xp.flatnonzero(marked)) for marked in marks)
        launch(updates.fill, len(gaps), self.blocks, *located, self.pending, gaps, stays)

    def _fitting(self, vertices: Array) -> Array:
        capacities = xp.empty(len(vertices), np.int64)
        launch(pool.fit, len(vertices), self.blocks, self.pending, vertices, capacities)
        return capacities

    def _adopt(self, blocks: Blocks, live: int) -> None:
        self.free = xp.empty((SIZE_CLASSES, len(blocks.words) // _WORDS_FOR_A_FREE_BLOCK + 4), np.int64)
        self.heights = xp.zeros(SIZE_CLASSES, np.int32)
        super()._adopt(blocks, live)

    def _claim(self, capacities: Array, starts: Array) -> tuple[int, int]:
        top, words = self._manage(pool.claim, capacities, starts)
        return top, words

    def _release(self, heads: Array) -> int:
        return self._manage(pool.release, heads)[pool.WORDS]

    def _manage(self, kernel: Kernel, *arguments: Array) -> list[int]:
        books = to_device(np.array([self.top, 0], np.int64))
        launch(kernel, len(arguments[0]), self.blocks, self.free, self.heights, books, *arguments)
        self.heights = xp.clip(self.heights, 0, self.free.shape[1]).astype(np.int32)
        return list(to_host(books).tolist())

    def _move(self, source: Tier, to: Blocks, vertices: Array, starts: Array, capacities: Array) -> None:
        degrees, moved = (
            xp.minimum(source.degrees[vertices], capacities),
            (source.blocks, to, vertices, starts, capacities),
        )
        launch_evenly(pool.move_indexes, device_offsets(index_words(to, capacities)), *moved)
        launch_evenly(pool.move_arcs, device_offsets(degrees), *moved)
        to.heads[::2][vertices], to.heads[1::2][vertices] = starts, capacities << 32 | degrees


class PinnedLists(DeviceLists):
    """The blocks are in the host's pinned memory, which the same kernels read and write across the bus."""

    def _memory(self, reals: int) -> Array:
        if SIMULATED:
            return super()._memory(reals)
        # Not from CuPy's pool of such memory, which rounds sizes up to a power of two and keeps what is freed.
        runtime = xp.cuda.runtime
        pinned = xp.cuda.PinnedMemory(8 * reals, runtime.hostAllocPortable | runtime.hostAllocMapped)
        mapped = xp.cuda.UnownedMemory(pinned.ptr, 8 * reals, pinned, xp.cuda.Device().id)
        return xp.ndarray((reals,), np.float64, xp.cuda.MemoryPointer(mapped, 0))

    def _adopt(self, blocks: Blocks, live: int) -> None:
        """Such memory is freed at once, and not in the order of the stream."""
        synchronize()
        super()._adopt(blocks, live)
