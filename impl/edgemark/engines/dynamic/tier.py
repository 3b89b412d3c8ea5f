"""One rank's adjacency lists in one kind of memory, and the memory manager that places them.

A list that outgrows its block, or leaves half of it empty, moves to a block of another size. Freed blocks are used
again. When none fits and the pool is full, or when most of the pool is free, all lists are packed into a new pool.
So the pool stays in proportion to the graph, and the moves cost a constant for each change.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from edgemark.engines.dynamic.batch import Array, Batch
from edgemark.engines.dynamic.blocks import Blocks, Columns, block_words
from edgemark.graph.csr import VERTEX

SIZE_CLASSES = 128


class Tier:
    xp: Any = np
    blocks: Blocks
    # The end of the last block that was ever claimed, and the words of those in use.
    top: int
    live: int
    is_unsigned = False

    def __init__(self, vertices: int, columns: Columns) -> None:
        self.columns = columns
        self._adopt(self._new_pool(self.xp.zeros(2 * vertices, np.int64), 0), 0)

    @property
    def heads(self) -> Array:
        return self.blocks.heads.reshape(len(self.blocks.heads) // 2, 2)

    @property
    def degrees(self) -> Array:
        return self.blocks.heads.view(np.int32)[2::4]

    @property
    def bytes(self) -> int:
        return int(self.blocks.heads.nbytes + self.blocks.words.nbytes)

    def extend(self, vertices: int) -> None:
        heads = self.xp.zeros(2 * vertices, np.int64)
        heads[: len(self.blocks.heads)] = self.blocks.heads
        self.blocks = self.blocks._replace(heads=heads)

    def visit(self, vertices: Array) -> Iterator[tuple[Blocks, Array]]:
        yield self.blocks, vertices

    def apply(self, action: int, batch: Batch, merge: int, met: Array | None = None) -> int:
        """Return how many rows met an arc that was there. FIND instead marks them in `met`, and fills in values."""
        raise NotImplementedError

    def arcs(self, vertices: Array) -> Batch:
        raise NotImplementedError

    def copy(self, source: "Tier", vertices: Array) -> None:
        """Take these lists from another tier, in place of any here."""
        self.place(vertices, source.heads[:, 1][vertices] >> 32, source)

    def drop(self, vertices: Array) -> None:
        self.place(vertices, self.xp.zeros(len(vertices), np.int64), self)

    def place(self, vertices: Array, capacities: Array, source: "Tier") -> None:
        """Give the source's lists of these distinct vertices new blocks here. A capacity of 0 drops a list."""
        starts, former = self.xp.zeros(len(vertices), np.int64), self.heads.take(vertices, axis=0)
        self.top, claimed = self._claim(capacities, starts)
        if self.top > len(self.blocks.words):
            self._repack(vertices, capacities, source)
        else:
            self._move(source, self.blocks, vertices, starts, capacities)
            self.live += claimed - self._release(former)

    def compact(self) -> None:
        self._repack(self.xp.empty(0, VERTEX), self.xp.empty(0, np.int64), self)

    def unmap(self) -> None:
        """After work on a far tier itself: let go of what that brought near."""

    def _shrink(self, vertices: Array, capacities: Array) -> None:
        self.place(vertices, capacities, self)
        if self._is_wasteful():
            self.compact()

    def _is_wasteful(self) -> bool:
        return bool(len(self.blocks.words) > 1.25 * self._room_for(self.live))

    def _repack(self, vertices: Array, capacities: Array, source: "Tier") -> None:
        """Move all lists to a new pool, those of `vertices` from `source`. Until that is done, the old one is whole."""
        xp, wanted = self.xp, self.heads[:, 1] >> 32
        wanted[vertices] = 0
        kept = xp.flatnonzero(wanted).astype(VERTEX)
        wanted[vertices] = capacities
        kept, order = self._packing_order(kept, vertices, wanted)
        sizes: Array = block_words(self.blocks, wanted[order])
        starts, live = xp.zeros(len(wanted), np.int64), int(sizes.sum())
        starts[order] = xp.cumsum(sizes) - sizes
        blocks = self._new_pool(xp.zeros(2 * len(wanted), np.int64), self._room_for(live))
        self._move(self, blocks, kept, starts[kept], wanted[kept])
        self._move(source, blocks, vertices, starts[vertices], capacities)
        self._adopt(blocks, live)

    def _packing_order(self, kept: Array, added: Array, capacities: Array) -> tuple[Array, Array]:
        """The order in which to read the lists that are kept, and that of all in the new pool: as in a CSR."""
        return kept, self.xp.flatnonzero(capacities)

    def _room_for(self, live: int) -> int:
        """Packing also looks at every vertex, so the changes until the next one must pay for that too."""
        return (live + max(live // 4, len(self.heads) // 2, 64)) // 2 * 2

    def _new_pool(self, heads: Array, words: int) -> Blocks:
        reals = self._memory(max(words // 2, 1))
        return Blocks(heads, reals.view(np.int32), reals, *self.columns)

    def _memory(self, reals: int) -> Array:
        return self.xp.empty(reals, np.float64)

    def _adopt(self, blocks: Blocks, live: int) -> None:
        """Start on a packed pool, with no free block."""
        self.blocks, self.top, self.live = blocks, live, live

    def _claim(self, capacities: Array, starts: Array) -> tuple[int, int]:
        """Choose a free block for each capacity, or else one at the top. Return the new top, and the words claimed."""
        raise NotImplementedError

    def _release(self, heads: Array) -> int:
        """Free the blocks of these former heads, and return their words."""
        raise NotImplementedError

    def _move(self, source: "Tier", to: Blocks, vertices: Array, starts: Array, capacities: Array) -> None:
        """Copy lists to new blocks, and point the heads of `to` there."""
        raise NotImplementedError
