"""The CPU's exchanges, packed and unpacked on the GPU. Each takes its share of the graph from the CPU's of its name.

Each method is collective. A pointer travels as one word: its vertex, then its target.
"""

from typing import Any

import numpy as np
from numba import cuda

from edgemark.engines.matching import exchanges as on_host
from edgemark.engines.matching.choice import LOW, NOBODY, tie_break
from edgemark.engines.matching.cuda.choice import Arcs, upload
from edgemark.parallel.cuda.collectives import allgatherv, alltoallv
from edgemark.parallel.cuda.gpu import (
    Array,
    device_function,
    device_kernel,
    each_thread,
    launch,
    to_device,
    to_host,
    xp,
)
from edgemark.parallel.cuda.pieces import offsets_in
from edgemark.parallel.mpi.comm import Comm


class Exchange:
    """This base is one rank's, which has nothing to exchange."""

    def __init__(self, arcs: Arcs, columns: int, comm: Comm, own: slice = slice(None)) -> None:
        self.arcs, self.columns, self.comm, self.own = arcs, columns, comm, own
        # The graph is symmetric, so the columns of the whole are as long as its rows.
        self.column_offsets = arcs.pieces.starts[arcs.pieces.firsts]
        if comm.size > 1:
            self.column_offsets = offsets_in(xp.sort(arcs.targets), columns)

    def start(self) -> None:
        """Forget the last run."""

    def agree(self, queue: Array, of_rows: Array, keys: Array) -> None:
        """Replace this block's best edge for each queued row by the best of all blocks."""

    def tell(self, queue: Array, of_rows: Array, of_columns: Array) -> Array:
        """Learn the new pointers of this block's columns, or at least those to its rows. Return where they lead."""
        raise NotImplementedError

    def taken(self, matched: Array, of_rows: Array) -> Array:
        """From the rows that were matched within this block, the vertices of its columns that were matched anywhere."""
        raise NotImplementedError

    def queue(self, released: Array) -> Array:
        return released

    def _news(self, queue: Array, of_rows: Array) -> tuple[Array, Array]:
        """The queued rows that point at somebody, and their pointers."""
        rows = queue[of_rows[queue] != NOBODY]
        return rows, (rows.astype(np.int64) + self.arcs.first_row) << 32 | of_rows[rows].astype(np.int64)

    def _hear(self, news: Array, of_columns: Array) -> Array:
        targets = of_columns[(news >> 32) - self.arcs.first_column] = (news & LOW).astype(np.int32)
        return targets


class Dense(Exchange):
    def __init__(self, share: on_host.Dense) -> None:
        super().__init__(upload(share.block), share.columns, share.comm)

    def start(self) -> None:
        self.mates = xp.full(len(self.arcs.pieces.firsts) - 1, NOBODY, np.int32)
        self.known_mates = xp.full(self.columns, NOBODY, np.int32)

    def tell(self, queue: Array, of_rows: Array, of_columns: Array) -> Array:
        of_columns[:] = allgatherv(self.comm, of_rows)
        return of_columns

    def taken(self, matched: Array, of_rows: Array) -> Array:
        self.mates[matched] = of_rows[matched]
        before, self.known_mates = self.known_mates, allgatherv(self.comm, self.mates)
        return xp.flatnonzero(self.known_mates != before)


class Sparse(Exchange):
    """Unlike the CPU's, it goes by the ids of the whole graph."""

    def __init__(self, share: on_host.Sparse) -> None:
        block, slots = share.block, share.slots
        if share.comm.size > 1:
            block = block._replace(targets=slots.names[block.targets], first_row=slots.first)
        super().__init__(upload(block), int(slots.bounds[-1]), share.comm)
        # For each rank in turn, the rows that have a neighbour there.
        by_rank, counts = np.argsort(share.subscribers, kind="stable"), np.diff(share.first_subscriber)
        self.watched = to_device(np.repeat(np.arange(len(counts)), counts)[by_rank], np.int32)
        self.watchers = to_device(np.searchsorted(share.subscribers[by_rank], np.arange(self.comm.size + 1)))
        self.bounds = to_device(slots.bounds)

    def tell(self, queue: Array, of_rows: Array, of_columns: Array) -> Array:
        news = self._news(queue, of_rows)[1]
        news = news[xp.argsort(news & LOW)]
        return self._hear(self._deal(news, news & LOW, self.bounds), of_columns)

    def taken(self, matched: Array, of_rows: Array) -> Array:
        is_new = xp.zeros(len(of_rows), np.uint8)
        is_new[matched] = 1
        places = xp.flatnonzero(is_new[self.watched])
        elsewhere = self._deal(self.watched[places] + self.arcs.first_row, places, self.watchers)
        return xp.concatenate([matched + self.arcs.first_row, elsewhere])

    def _deal(self, items: Array, rising: Array, bounds: Array) -> Array:
        """Send each item to the rank between whose bounds its number in `rising` lies."""
        counts = np.diff(to_host(xp.searchsorted(rising, bounds)))
        self.comm.counters["messages"] += int(counts.sum() - counts[self.comm.rank])
        return alltoallv(self.comm, items, counts)[0]


class Blocks(Exchange):
    def __init__(self, share: on_host.Blocks) -> None:
        super().__init__(upload(share.block), share.columns, share.comm, share.own)
        self.grid = share.grid

    def agree(self, queue: Array, of_rows: Array, keys: Array) -> None:
        if self.grid.column.size == 1:
            return
        rows, news = self._news(queue, of_rows)
        found = allgatherv(self.grid.column, xp.stack([news, keys[rows]], axis=1).ravel()).reshape(-1, 2)
        winners = xp.full(len(of_rows), NOBODY, np.int64)
        launch(_elect, len(found), found, self.arcs.first_row, self.arcs.seed, winners)
        # A row with no candidate anywhere has none here, so it points at nobody already.
        rows = xp.flatnonzero(winners != NOBODY)
        of_rows[rows] = (found[:, 0][winners[rows]] & LOW).astype(np.int32)

    def tell(self, queue: Array, of_rows: Array, of_columns: Array) -> Array:
        """Only the ranks whose sources are among the row's targets have anything to add, so this is a broadcast."""
        news, targets = self._news(queue, of_rows)[1], self.grid.targets
        news = news[(news >= targets.start << 32) & (news < targets.stop << 32)]
        return self._hear(allgatherv(self.grid.row, news), of_columns)

    def taken(self, matched: Array, of_rows: Array) -> Array:
        return allgatherv(self.grid.row, of_rows[matched])

    def queue(self, released: Array) -> Array:
        return allgatherv(self.grid.column, released)


def on_gpu(share: on_host.Exchange) -> Exchange:
    kinds: dict[type, Any] = {on_host.Dense: Dense, on_host.Sparse: Sparse, on_host.Blocks: Blocks}
    exchange: Exchange = kinds[type(share)](share)
    return exchange


@device_kernel
def _elect(found: Array, first_row: int, seed: int, winners: Array) -> None:
    """For each row, the place of its best candidate. A candidate is a pointer and its key."""
    for place in each_thread(len(found)):
        row, standing = (found[place, 0] >> 32) - first_row, NOBODY
        while standing == NOBODY or _precedes(found, seed, place, standing):
            seen = cuda.atomic.cas(winners, row, standing, place)
            if seen == standing:
                break
            standing = seen


@device_function
def _precedes(found: Array, seed: int, one: int, other: int) -> bool:
    if found[one, 1] != found[other, 1]:
        return bool(found[one, 1] > found[other, 1])
    vertex = found[one, 0] >> 32
    return bool(tie_break(seed, vertex, found[one, 0] & LOW) > tie_break(seed, vertex, found[other, 0] & LOW))
