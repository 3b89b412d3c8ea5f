"""How the ranks of a locally dominant matching share the graph, and what they tell each other in a round.

Making an exchange is collective, and so is each method. Vertices travel under their ids in the whole graph.
"""

import numpy as np

from edgemark.engines.matching.choice import NOBODY, Block, block_of
from edgemark.graph.csr import VERTEX, count_columns
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.ghosts import Ghosts
from edgemark.parallel.mpi.grid import Grid
from edgemark.parallel.partition import balanced_bounds, offsets_of, owners_of

POINTER = np.dtype([("vertex", VERTEX), ("target", VERTEX)])
CANDIDATE = np.dtype([("vertex", VERTEX), ("target", VERTEX), ("key", np.int64)])


class Exchange:
    """A rank holds a range of whole rows. This base sends nothing, which is right for one rank."""

    def __init__(self, graph: Block, comm: Comm) -> None:
        self.comm, self.bounds = comm, balanced_bounds(graph.offsets, comm.size)
        first, end = self.bounds[comm.rank : comm.rank + 2].tolist()
        self.block = graph._replace(offsets=graph.offsets[first : end + 1], first_row=first)
        self.columns = len(graph.offsets) - 1
        # The rows whose mates this rank returns.
        self.own = slice(None)

    def start(self) -> None:
        """Forget the last run."""

    def candidates(self, found: np.ndarray) -> np.ndarray:
        """From this block's best edge for each queued vertex, those of all blocks."""
        return found

    def pointers(self, queue: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        """The new pointers of this block's columns, or at least those that lead to its rows."""
        return _packed(queue, of_rows[queue - self.block.first_row])

    def taken(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """From the pairs that were matched within this block, all of its columns that were matched anywhere."""
        return rows

    def queue(self, released: np.ndarray) -> np.ndarray:
        """From the rows whose target in this block was taken, those whose target was taken anywhere."""
        return released


class Dense(Exchange):
    """In each round, every rank gets every pointer and the whole matching."""

    def start(self) -> None:
        self.known_pointers, self.known_mates = np.full((2, self.columns), NOBODY, VERTEX)
        self.mates = np.full(len(self.block.offsets) - 1, NOBODY, VERTEX)

    def pointers(self, queue: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        before, self.known_pointers = self.known_pointers, self.comm.allgatherv(of_rows)
        changed = np.flatnonzero(self.known_pointers != before)
        return _packed(changed, self.known_pointers[changed])

    def taken(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        self.mates[rows - self.block.first_row] = columns
        before, self.known_mates = self.known_mates, self.comm.allgatherv(self.mates)
        return np.flatnonzero(self.known_mates != before).astype(VERTEX)


class Sparse(Exchange):
    """A new pointer goes to the owner of its target, and a match to the ranks that hold a neighbour."""

    def __init__(self, graph: Block, comm: Comm) -> None:
        super().__init__(graph, comm)
        first, end = self.bounds[comm.rank : comm.rank + 2]
        arcs_to = count_columns(graph.targets[graph.offsets[first] : graph.offsets[end]], self.columns)
        arcs_to[first:end] = 0
        ghosts = Ghosts(comm, self.bounds, np.flatnonzero(arcs_to))
        self.first_subscriber, self.subscribers, _ = ghosts.subscriptions()

    def pointers(self, queue: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        news = super().pointers(queue, of_rows)
        if self.comm.size == 1:
            return news
        news = news[news["target"] != NOBODY]
        return self._scatter(news, owners_of(self.bounds, news["target"]))

    def taken(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.comm.size == 1:
            return rows
        starts = self.first_subscriber[rows - self.block.first_row]
        counts = self.first_subscriber[rows - self.block.first_row + 1] - starts
        places = np.arange(counts.sum()) + np.repeat(starts - offsets_of(counts)[:-1], counts)
        return np.concatenate([rows, self._scatter(np.repeat(rows, counts), self.subscribers[places])])

    def _scatter(self, items: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        self.comm.counters["messages"] += int(np.count_nonzero(ranks != self.comm.rank))
        # numpy sorts 16-bit keys by radix.
        return self.comm.scatter(items, ranks.astype(np.uint16) if self.comm.size <= 2**16 else ranks)


class Blocks(Exchange):
    """Sparse 2D (Mandulak and Slota, 2025): a rank talks only to its own row and column of a grid of ranks."""

    def __init__(self, graph: Block, comm: Comm) -> None:
        self.comm, self.grid = comm, Grid(comm, graph.offsets)
        sources, targets, own = self.grid.sources, self.grid.targets, self.grid.own
        arrays = self.grid.block(graph.offsets, graph.targets, graph.keys)
        self.block = block_of(*arrays, graph.seed, sources.start, targets.start)
        self.columns, self.own = len(targets), slice(own.start - sources.start, own.stop - sources.start)

    def candidates(self, found: np.ndarray) -> np.ndarray:
        return self.grid.column.allgatherv(found[found["target"] != NOBODY]) if self.grid.column.size > 1 else found

    def pointers(self, queue: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        news = super().pointers(queue, of_rows)
        # A pointer at nobody need not travel: the stale one that it leaves leads to a vertex that is taken.
        news = news[news["target"] != NOBODY]
        return self.grid.broadcast(news, news["vertex"])

    def taken(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.grid.row.allgatherv(columns)

    def queue(self, released: np.ndarray) -> np.ndarray:
        return self.grid.column.allgatherv(released)


def _packed(vertices: np.ndarray, targets: np.ndarray) -> np.ndarray:
    pointers = np.empty(len(vertices), POINTER)
    pointers["vertex"], pointers["target"] = vertices, targets
    return pointers
