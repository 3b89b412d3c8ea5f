"""A graph of Leiden's hierarchy, cut into pieces that depend on the graph alone. A rank owns a run of whole pieces."""

from typing import NamedTuple

import numpy as np

from edgemark.engines.structure.copies import Copies
from edgemark.graph.csr import VERTEX, frozen
from edgemark.parallel.jit.kernels import inlined
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.pool import ThreadPool

# In arcs, or in vertices if those are more. Pieces do not see each other's moves, so few are better.
_PIECE, _FEW_PIECES, _LARGEST_PIECE = 2**17, 64, 2**22
# One rank moves the vertices of so many pieces sooner than several could tell each other.
_GATHERED_PIECES = 4


class Rows(NamedTuple):
    """Without loops, which count only in the volumes. `weights` may be empty."""

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    # A power of two above the sum of all weights. See `rounded`.
    ceiling: float

    def frozen(self) -> "Rows":
        return Rows(frozen(self.offsets), frozen(self.targets), frozen(self.weights), self.ceiling)


class Scratch(NamedTuple):
    """A thread's own. For each community, the weight to it and the volume that it has gained: both 0 between uses."""

    links: np.ndarray
    gained: np.ndarray
    linked: np.ndarray


class Workers:
    def __init__(self, pool: ThreadPool) -> None:
        self.pool, self._scratch = pool, list[Scratch]()

    def scratch(self, communities: int) -> list[Scratch]:
        """For each thread, with room for so many."""
        if not self._scratch or communities > len(self._scratch[0].links):
            self._scratch.clear()
            for _ in range(self.pool.threads):
                links, gained = np.zeros((2, communities))
                self._scratch.append(Scratch(links, gained, np.empty(communities + 1, VERTEX)))
        return self._scratch


class Level:
    def __init__(self, comm: Comm, workers: Workers, cuts: np.ndarray, rows: Rows) -> None:
        """Collective. `rows` are this rank's, by `bounds_of(cuts)`. Their targets become slots."""
        self.comm, self.workers, self.bounds = comm, workers, bounds_of(cuts, comm.size)
        self.first, self.last = self.bounds[comm.rank : comm.rank + 2].tolist()
        self.vertices, self.owned = int(cuts[-1]), self.last - self.first
        self.is_spread = comm.size > 1 and not is_small(cuts)
        # Those of this rank's pieces, in slots.
        self.cuts = np.unique(cuts.clip(self.first, self.last)) - self.first
        self.neighbours = self.copies(rows.targets)
        self.rows = rows._replace(targets=self.neighbours.slots).frozen()

    def ids(self) -> np.ndarray:
        return np.arange(self.first, self.last, dtype=VERTEX)

    def copies(self, ids: np.ndarray) -> Copies:
        return Copies(self.comm, self.bounds, ids, self.workers.pool.threads)


def cuts_of(comm: Comm, offsets: np.ndarray) -> np.ndarray:
    """Collective. Where the pieces of a graph begin, and its end. The ranks' rows, in order, make the graph."""
    work = offsets + np.arange(-offsets[0], len(offsets) - offsets[0])
    sizes = np.array(comm.allgather((offsets[-1] - offsets[0], len(offsets) - 1)))
    size = sizes.sum(axis=0).max()
    pieces = max(min(size // _PIECE + 1, _FEW_PIECES), size // _LARGEST_PIECE)
    shares = np.arange(pieces + 1) * sizes.sum() // pieces
    return comm.allreduce(work[:-1].searchsorted(shares - sizes[: comm.rank].sum()))


def is_small(cuts: np.ndarray) -> bool:
    return len(cuts) - 1 <= _GATHERED_PIECES


def bounds_of(cuts: np.ndarray, ranks: int) -> np.ndarray:
    """The last rank gets all of a small graph."""
    turns, pieces = np.arange(ranks + 1), len(cuts) - 1
    return np.asarray(cuts[turns // ranks * pieces if is_small(cuts) else turns * pieces // ranks])


@inlined
def rounded(weight: float, ceiling: float) -> float:
    """To the ceiling's last digit. All sums are then exact, however ranks group their terms. Also for arrays."""
    return weight + ceiling - ceiling


@inlined
def link(rows: Rows, scratch: Scratch, arc: np.uint64, label: np.uint32, count: np.uint64) -> np.uint64:
    """Add an arc's weight to the link with `label`, and return how many are now linked."""
    before, weight = scratch.links[label], rounded(rows.weights[arc], rows.ceiling) if len(rows.weights) else 1.0
    scratch.linked[count], scratch.links[label] = label, before + weight
    return count + np.uint64((before == 0) & (weight > 0))
