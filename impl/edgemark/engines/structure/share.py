"""A rank's share of the work on a graph."""

import numpy as np

from edgemark.graph.csr import Graph, frozen
from edgemark.graph.slots import slots_of
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds
from edgemark.parallel.pool import ThreadPool

# Work on fewer arcs is done sooner than a thread wakes.
_WORTH_SHARING = 2**15


class Share:
    """This rank owns the vertices from `first` up to `last`."""

    def __init__(self, graph: Graph, comm: Comm, threads: int) -> None:
        self.graph, self.comm = graph, comm
        self.pool = ThreadPool(threads if graph.arcs >= _WORTH_SHARING else 1, _WORTH_SHARING)
        self.offsets, self.targets = frozen(graph.offsets), frozen(graph.targets)
        self.bounds = balanced_bounds(graph.offsets, self.comm.size)
        self.first, self.last = self.bounds[self.comm.rank : self.comm.rank + 2].tolist()

    def slots_of(self, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their numbers on this rank, where its own come first; and the others among them, in rising order."""
        return slots_of(vertices, range(self.first, self.last), self.graph.vertices, self.pool.threads)
