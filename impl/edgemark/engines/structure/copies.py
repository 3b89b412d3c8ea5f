"""The vertices that a rank names: its own, and its ghosts."""

import numpy as np

from edgemark.graph.slots import slots_of
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.ghosts import Ghosts


class Copies(Ghosts):
    """Its `slots` are those of `ids`."""

    def __init__(self, comm: Comm, bounds: np.ndarray, ids: np.ndarray, threads: int) -> None:
        own = range(*bounds[comm.rank : comm.rank + 2])
        self.slots, ghosts = slots_of(ids, own, int(bounds[-1]), threads) if comm.size > 1 else (ids, ids[:0])
        super().__init__(comm, bounds, ghosts)

    def read(self, own: np.ndarray) -> np.ndarray:
        """From a value for each own vertex, one for each of `ids`."""
        return np.asarray(self.with_ghosts(own)[self.slots])
