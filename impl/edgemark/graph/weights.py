"""Edge weights for a partitioner, which needs sums that are exact."""

import math

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.csr import frozen
from edgemark.parallel.mpi.comm import Comm


def summable(weights: np.ndarray, comm: Comm) -> np.ndarray:
    """Collective. The ranks' weights as whole numbers in proportion, so small that every sum of them is exact."""
    heaviest = weights.max(initial=0)
    if any(comm.allgather(weights.min(initial=0) < 0 or not math.isfinite(heaviest))):
        raise InputError("partitioning needs finite weights of zero or more")
    bits = 52 - sum(comm.allgather(len(weights))).bit_length()
    if all(comm.allgather(heaviest < 2**bits and np.array_equal(weights, np.rint(weights)))):
        return weights
    weights = without_gaps(weights, bits, comm)
    return frozen(np.rint(np.ldexp(weights, bits - math.frexp(max(comm.allgather(weights.max(initial=0))))[1])))


def without_gaps(weights: np.ndarray, bits: int, comm: Comm | None = None) -> np.ndarray:
    """Collective. Where the weights span more than `bits`, narrow any great gap between one and the next heavier.

    Else one edge that must never be cut, at 1e18, would round all others to nothing.
    """
    comm = Comm.of(comm)
    lightest = min(comm.allgather(weights.min(where=weights > 0, initial=np.inf)))
    if math.ldexp(max(comm.allgather(weights.max(initial=0))), -bits) <= lightest:
        return weights
    fractions, powers = np.frexp(weights)
    present = np.unique(comm.allgatherv(np.unique(powers[weights > 0])))
    steps = np.minimum(np.diff(present), max(bits // 2, 1))
    if np.array_equal(steps, np.diff(present)):
        return weights
    narrowed = np.append(0, steps.cumsum()) - steps.sum()
    return np.asarray(np.ldexp(fractions, narrowed.take(present.searchsorted(powers), mode="clip")))
