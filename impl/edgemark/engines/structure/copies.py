"""The vertices that a rank names, and the values that pass between its ghosts and their owners."""

import numpy as np

from edgemark.graph.slots import slots_of
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.mpi.transfers import exchange


class Copies:
    """Collective, as are its methods. Rank r owns bounds[r]:bounds[r + 1], and `slots` are those of `ids`."""

    def __init__(self, comm: Comm, bounds: np.ndarray, ids: np.ndarray, threads: int) -> None:
        self.comm, own = comm, range(*bounds[comm.rank : comm.rank + 2])
        self.slots, self.ghosts = slots_of(ids, own, int(bounds[-1]), threads) if comm.size > 1 else (ids, ids[:0])
        self.owned, self.count = len(own), len(own) + len(self.ghosts)
        self._fetch = Fetch(comm, bounds, self.ghosts)

    def filled(self, own: np.ndarray) -> np.ndarray:
        """From a value for each own vertex, one for each slot."""
        if self.comm.size == 1:
            return own
        fetch = self._fetch
        return np.concatenate([own, exchange(self.comm, own[fetch.wanted], fetch.leaving, fetch.arriving)])

    def read(self, own: np.ndarray) -> np.ndarray:
        """From a value for each own vertex, one for each of `ids`."""
        return np.asarray(self.filled(own)[self.slots])

    def reduced(self, values: np.ndarray, combine: np.ufunc) -> np.ndarray:
        """Fold the values of all ranks' ghosts into those of their owners, in place, and return the own ones."""
        own, fetch = values[: self.owned], self._fetch
        combine.at(own, fetch.wanted, exchange(self.comm, values[self.owned :], fetch.arriving, fetch.leaving))
        return own
