"""Vectors dealt out to ranks in blocks, and fetching rows from their owners."""

from collections.abc import Callable

import numpy as np

from edgemark.graph.narrowing import narrowed
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.partition import owners_of
from edgemark.parallel.pool import ThreadPool


class Points:
    def __init__(self, vectors: np.ndarray, comm: Comm, threads: int, distance: str = "euclidean") -> None:
        """A rank reads only its own block of `vectors`, and a few others to find their centre."""
        self.comm, self.threads, self.count = comm, threads, len(vectors)
        self.pool = ThreadPool(threads)
        self.bounds = np.arange(comm.size + 1) * self.count // comm.size
        self.first, last = self.bounds[comm.rank : comm.rank + 2].tolist()
        self.ids = np.arange(self.first, last, dtype=np.int32)
        self.vectors = narrowed(vectors, distance, slice(self.first, last), threads)

    def send_to_owners(self, records: np.ndarray) -> np.ndarray:
        """Collective. Each record goes to the rank that owns its `point`."""
        if self.comm.size == 1:
            return records
        return self.comm.scatter(records, owners_of(self.bounds, records["point"]))

    def fetch(self, ids: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """Collective, as is the result: from a row for each own point, it gives the rows of `ids`, which must rise."""
        return Fetch(self.comm, self.bounds, ids).rows
