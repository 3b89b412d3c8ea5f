"""Fetching rows from the ranks that own them. The ids travel once, and then any number of arrays, either way."""

import numpy as np

from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.transfers import exchange


class Fetch:
    """Collective, as are its methods. Rank r owns the rows bounds[r]:bounds[r + 1]."""

    def __init__(self, comm: Comm, bounds: np.ndarray, ids: np.ndarray) -> None:
        """`ids` are the rows that this rank wants, in the order of their owners."""
        self.comm, self.arriving = comm, np.diff(np.searchsorted(ids, bounds.astype(ids.dtype)))
        # The own rows that are wanted, counted from the first: leaving[0] of them by rank 0, then those of rank 1, ...
        wanted, self.leaving = comm.alltoallv(ids, self.arriving)
        self.wanted = wanted - int(bounds[comm.rank])

    def reply(self, answers: np.ndarray) -> np.ndarray:
        """From an item for each of `wanted`, one for each of `ids`."""
        return exchange(self.comm, answers, self.leaving, self.arriving) if self.comm.size > 1 else answers

    def to_owners(self, items: np.ndarray) -> np.ndarray:
        """From an item for each of `ids`, one for each of `wanted`."""
        return exchange(self.comm, items, self.arriving, self.leaving)

    def rows(self, own: np.ndarray) -> np.ndarray:
        """From this rank's rows of a matrix, the rows `ids`."""
        width = own.shape[1]
        return self.reply(own[self.wanted].view(f"V{own.itemsize * width}").ravel()).view(own.dtype).reshape(-1, width)
