"""What a device does for the dynamic graph. All else is written once, over these methods and the arrays of `xp`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from edgemark.engines.dynamic.batch import Array, Batch
from edgemark.engines.dynamic.blocks import Blocks, Columns, Mask
from edgemark.engines.dynamic.tier import Tier
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.search.rounds import Search

# PUSH and PULL find the vertices whose distance they shorten. BOTTOM_UP is PULL for a level of a breadth-first search.
# DEPENDANTS finds those that a vertex's arcs may support, and SUPPORTED those of the given that a nearer one does.
PUSH, PULL, BOTTOM_UP, DEPENDANTS, SUPPORTED = range(5)
# The horizon while any vertex waits, however far.
FARTHEST = float(np.finfo(np.float64).max)


class Labels(NamedTuple):
    distances: Array
    # Set while a vertex is among those found, so that it is there once.
    marks: Array
    # Its one cell is set if a search meets a negative weight.
    negative: Array
    weighted: int

    @classmethod
    def of(cls, xp: Any, distances: Array, weighted: bool) -> "Labels":
        return cls(distances, xp.zeros(len(distances), np.int32), xp.zeros(1, np.int32), int(weighted))


class Readable(Protocol):
    """Lists as the analytics need them."""

    @property
    def degrees(self) -> Array: ...

    @property
    def is_unsigned(self) -> bool:
        """Whether it is known that no weight is negative."""

    def visit(self, vertices: Array) -> Iterator[tuple[Blocks, Array]]:
        """Each of these vertices that has arcs once, with the blocks that hold it for the moment."""

    def arcs(self, vertices: Array) -> Batch: ...


class Frontier(Protocol):
    """The vertices whose arcs are yet to be tried, nearest first, by the near-far rule (Davidson et al., 2014)."""

    # The arcs of the frontiers that `advance` took on itself.
    tried: int

    def advance(self, found: Array) -> tuple[Array, float]:
        """Collective. Add these, and take the next to try, with all ranks' horizon. An endless one ends the search."""


class Backend:
    xp: Any = np

    def __init__(self, comm: Comm) -> None:
        self.comm = comm

    def put(self, array: np.ndarray) -> Array:
        return array

    def get(self, array: Array) -> np.ndarray:
        return np.asarray(array)

    def widened(self, values: Array, length: int, fill: float) -> Array:
        lacking = length - len(values)
        return self.xp.concatenate([values, self.xp.full(lacking, fill, values.dtype)]) if lacking > 0 else values

    def lists(self, vertices: int, columns: Columns) -> Tier:
        """Empty ones, in the device's own memory."""
        raise NotImplementedError

    def tiers(self, vertices: int, columns: Columns, folder: Path | None) -> tuple[Tier, Tier]:
        """Empty lists for paging: in the device's own memory, and in the next tier."""
        raise NotImplementedError

    def frontier(self, lists: Readable, mask: Mask, labels: Labels, share: float) -> Frontier:
        """A new horizon lies `share` of the way from the least waiting distance to the mean one."""
        raise NotImplementedError

    def search(self, lists: Readable, arcs: int, symmetric: bool, weighted: bool) -> Search | None:
        """Whole searches in one kernel, where the device has that for these lists. It holds until they next change."""
        return None

    def sweep(self, step: int, lists: Readable, mask: Mask, labels: Labels, vertices: Array, level: float) -> Array:
        """The distinct vertices that a step finds. It leaves no mark set."""
        raise NotImplementedError

    def spread(self, pulling: bool, lists: Readable, mask: Mask, shares: Array, vertices: Array) -> Array:
        """For each vertex, the sum of the shares of those in its list, or else of those whose lists it is in."""
        raise NotImplementedError

    def lower(self, distances: Array, vertices: Array, offers: Array) -> Array:
        """Take the least offer where it is an improvement, and return those vertices."""
        raise NotImplementedError

    # Collectives.

    def alltoallv(self, items: Array, counts: np.ndarray) -> Array:
        return self.comm.alltoallv(items, counts)[0]

    def allgatherv(self, items: Array) -> Array:
        return self.comm.allgatherv(np.ascontiguousarray(items))

    def count(self, own: Any) -> int:
        return int(self.comm.allreduce(np.array([int(own)]))[0]) if self.comm.size > 1 else int(own)

    def total(self, own: Any) -> float:
        """Summed in the order of the ranks, so that all get the same bits."""
        return sum(self.comm.allgather(float(own)))

    def least(self, own: Any) -> float:
        return min(self.comm.allgather(float(own)))

    def scatter(self, ranks: Array, *tables: Array) -> list[Array]:
        """Send row i of each table to ranks[i]. Rows arrive in the order of the ranks, and then in their own."""
        # Small numbers sort in linear time.
        order = self.xp.argsort(ranks.astype(np.min_scalar_type(self.comm.size)), kind="stable")
        counts = np.zeros(self.comm.size, np.int64)
        if len(ranks):
            counts = self.get(self.xp.bincount(ranks, minlength=self.comm.size))
        self.comm.counters["messages"] += len(ranks) - int(counts[self.comm.rank])
        arrived: list[Array] = []
        for table in tables:
            if width := int(np.prod(table.shape[1:])):
                flat = self.alltoallv(table.take(order, axis=0).ravel(), counts * width)
                arrived.append(flat.reshape(len(flat) // width, *table.shape[1:]))
            else:
                arrived.append(self.xp.empty((len(arrived[0]), 0)))
        return arrived
