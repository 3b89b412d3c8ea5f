"""How the ranks of a locally dominant matching share the graph, and what they tell each other in a round.

Making an exchange is collective, and so is each method. Vertices have their ids in the whole graph, but for
`Sparse`, whose ranks each go by their own slots.
"""

import numpy as np

from edgemark.engines.matching.choice import NOBODY, Block, block_of, require_undirected
from edgemark.engines.matching.slots import Slots, own_rows
from edgemark.graph.csr import VERTEX, Graph
from edgemark.parallel.mpi.comm import Comm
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
        """From this block's best edge for each queued vertex, at least those of the other blocks."""
        return found[:0]

    def pointers(self, news: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        """From the new pointers of this block's rows, those of its columns, or at least all that lead to its rows."""
        return news

    def taken(self, rows: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        """From the rows that were matched within this block, all of its columns that were matched anywhere."""
        return rows

    def queue(self, released: np.ndarray) -> np.ndarray:
        """From the rows whose target in this block was taken, those whose target was taken anywhere."""
        return released

    def answer(self, of_rows: np.ndarray) -> np.ndarray:
        """From the rows' pointers, those of this rank's own vertices, by their ids in the whole graph."""
        return of_rows[self.own]


class Dense(Exchange):
    """In each round, every rank gets every pointer and the whole matching."""

    def start(self) -> None:
        self.known_pointers, self.known_mates = np.full((2, self.columns), NOBODY, VERTEX)
        self.mates = np.full(len(self.block.offsets) - 1, NOBODY, VERTEX)

    def pointers(self, news: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        before, self.known_pointers = self.known_pointers, self.comm.allgatherv(of_rows)
        changed = np.flatnonzero(self.known_pointers != before)
        return _packed(changed, self.known_pointers[changed])

    def taken(self, rows: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        self.mates[rows - self.block.first_row] = of_rows[rows - self.block.first_row]
        before, self.known_mates = self.known_mates, self.comm.allgatherv(self.mates)
        return np.flatnonzero(self.known_mates != before).astype(VERTEX)


class Sparse(Exchange):
    """A new pointer goes to the owner of its target, and a match to the ranks that hold a neighbour."""

    def __init__(self, rows: Block, slots: Slots) -> None:
        self.comm, self.slots, self.columns = slots.comm, slots, slots.count
        self.block = rows._replace(names=slots.names)
        self.first_subscriber, self.subscribers, self.their_slots = slots.subscriptions()

    @classmethod
    def of(cls, graph: Graph, comm: Comm, threads: int) -> "Sparse":
        require_undirected(graph)
        offsets, targets, weights, slots = own_rows(graph, comm, threads)
        return cls(block_of(offsets, targets, np.ones(len(targets)) if weights is None else weights, 1), slots)

    def pointers(self, news: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        slots = self.slots
        if self.comm.size == 1:
            return news
        far = news[news["target"] >= slots.owned]
        far = _packed(slots.names[far["vertex"]], slots.names[far["target"]])
        heard = self._scatter(far, owners_of(slots.bounds, far["target"]))
        return np.concatenate([news, _packed(slots.find(heard["vertex"]), heard["target"] - slots.first)])

    def taken(self, rows: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        if self.comm.size == 1:
            return rows
        starts = self.first_subscriber[rows]
        counts = self.first_subscriber[rows + 1] - starts
        places = np.arange(counts.sum()) + np.repeat(starts - offsets_of(counts)[:-1], counts)
        return np.concatenate([rows, self._scatter(self.their_slots[places], self.subscribers[places]).view(VERTEX)])

    def answer(self, of_rows: np.ndarray) -> np.ndarray:
        return of_rows if self.comm.size == 1 else np.where(of_rows == NOBODY, of_rows, self.slots.names[of_rows])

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
        return self.grid.column.allgatherv(found[found["target"] != NOBODY]) if self.grid.column.size > 1 else found[:0]

    def pointers(self, news: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        # A pointer at nobody need not travel: the stale one that it leaves leads to a vertex that is taken.
        news = news[news["target"] != NOBODY]
        return self.grid.broadcast(news, news["vertex"])

    def taken(self, rows: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        return self.grid.row.allgatherv(of_rows[rows - self.block.first_row])

    def queue(self, released: np.ndarray) -> np.ndarray:
        return self.grid.column.allgatherv(released)


def _packed(vertices: np.ndarray, targets: np.ndarray) -> np.ndarray:
    pointers = np.empty(len(vertices), POINTER)
    pointers["vertex"], pointers["target"] = vertices, targets
    return pointers
