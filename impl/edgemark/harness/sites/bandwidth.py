"""How fast all of this machine's cores together can read memory."""

from functools import cache
from time import perf_counter

import numpy as np

from edgemark.harness.sites.machine import machine, usable_memory
from edgemark.parallel.threads import in_threads

_LEAST_BYTES, _CACHES, _TRIALS = 2**28, 8, 5


@cache
def read_bandwidth() -> float:
    """In bytes a second. As in McCalpin's STREAM, the arrays far exceed the cache, and the best trial counts."""
    cores = machine()["cores"]
    size = min(max(_CACHES * (machine()["cache_bytes"] or 0), _LEAST_BYTES * cores // 2), usable_memory() // 8)
    arrays = list(in_threads(lambda _: np.ones(size // cores // 4, np.int32), range(cores), cores))

    def trial() -> float:
        start = perf_counter()
        # Of NumPy's reductions, this one is vectorised, and needs no conversion.
        list(in_threads(np.max, arrays, cores))
        return sum(array.nbytes for array in arrays) / (perf_counter() - start)

    return max(trial() for _ in range(_TRIALS))
