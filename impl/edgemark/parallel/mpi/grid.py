"""Ranks as a grid, each with one block of the adjacency matrix, so that a hub's arcs are spread over several.

The ranks of a grid column hold arcs from the same sources, and those of a grid row hold arcs to the same targets.
A step of a 2D algorithm computes on the block, packs what is active, and then:

    items = grid.column.allgatherv(packed)     # Allgather: every block's findings about these sources
    ...                                         # reduce them, alike on each rank of the column
    news = grid.broadcast(changed, vertices)    # Broadcast: to the ranks that have those vertices as targets

Both are counted in the counters of the whole group.
"""

from functools import cache
from math import isqrt
from typing import Any

import numpy as np

from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds


class Grid:
    """Collective. The grid is as square as the number of ranks allows; a prime number makes one row."""

    def __init__(self, comm: Comm, offsets: np.ndarray) -> None:
        height = max(rows for rows in range(1, isqrt(comm.size) + 1) if comm.size % rows == 0)
        width, (column, row) = comm.size // height, divmod(comm.rank, height)
        self.column, self.row = map(comm.part, _lines(comm.mpi, column, row) if comm.size > 1 else (None, None))
        bounds = balanced_bounds(offsets, comm.size).tolist()
        # The ranks' own vertices, in order, cover the graph. Each rank's are among its sources.
        self.own = range(bounds[comm.rank], bounds[comm.rank + 1])
        sources = [range(bounds[place * height], bounds[(place + 1) * height]) for place in range(width)]
        self.sources, self.targets = sources[column], range(bounds[row * width], bounds[(row + 1) * width])
        # The ranks of this row whose sources include some of its targets. In a square grid, that is the diagonal.
        self._roots = [
            place
            for place, theirs in enumerate(sources)
            if max(theirs.start, self.targets.start) < min(theirs.stop, self.targets.stop)
        ]

    def block(
        self, offsets: np.ndarray, targets: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """This rank's part of a CSR, with rows and targets numbered from its first source and its first target."""
        offsets = offsets[self.sources.start : self.sources.stop + 1]
        targets, values = targets[offsets[0] : offsets[-1]], values[offsets[0] : offsets[-1]]
        if self.column.size == 1:
            return offsets - offsets[0], targets, values
        kept = np.flatnonzero(self._are_targets(targets))
        return np.searchsorted(kept, offsets - offsets[0]), targets[kept] - self.targets.start, values[kept]

    def broadcast(self, items: np.ndarray, vertices: np.ndarray) -> np.ndarray:
        """Collective. From items[i] about the source vertices[i], the items about this rank's targets.

        The ranks of a column must all pass the same items.
        """
        mine = items[self._are_targets(vertices)] if self.column.size > 1 else items
        return np.concatenate([items[:0], *(self.row.broadcast(mine, root) for root in self._roots)])

    def _are_targets(self, vertices: np.ndarray) -> np.ndarray:
        return (vertices >= self.targets.start) & (vertices < self.targets.stop)


def _lines(mpi: Any, column: int, row: int) -> list[Any]:
    """Collective. They are split off once and kept with `mpi`, since MPICH has room for only 2,048 communicators."""
    if mpi.Get_attr(_key()) is None:
        mpi.Set_attr(_key(), [mpi.Split(line, mpi.rank) for line in (column, row)])
    return list(mpi.Get_attr(_key()))


@cache
def _key() -> int:
    from mpi4py import MPI

    def free(_: Any, __: int, lines: list[Any]) -> None:
        for line in lines:
            line.Free()

    return MPI.Comm.Create_keyval(delete_fn=free)
