"""Edge weights for a partitioner, which needs sums that are exact."""

import math

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.csr import frozen


def summable(weights: np.ndarray) -> np.ndarray:
    """The weights as whole numbers in proportion, so small that every sum of them is exact."""
    if weights.min(initial=0) < 0 or not math.isfinite(weights.max(initial=0)):
        raise InputError("partitioning needs finite weights of zero or more")
    bits = 52 - len(weights).bit_length()
    if weights.max(initial=0) < 2**bits and np.array_equal(weights, np.rint(weights)):
        return weights
    weights = without_gaps(weights, bits)
    return frozen(np.rint(np.ldexp(weights, bits - math.frexp(weights.max())[1])))


def without_gaps(weights: np.ndarray, bits: int) -> np.ndarray:
    """Where the weights span more than `bits`, narrow any great gap between one and the next heavier.

    Else one edge that must never be cut, at 1e18, would round all others to nothing.
    """
    lightest = weights.min(where=weights > 0, initial=np.inf)
    if math.ldexp(weights.max(initial=0), -bits) <= lightest:
        return weights
    values, places = np.unique(weights, return_inverse=True)
    powers = np.log2(values[values > 0])
    steps = np.minimum(np.diff(powers), bits / 2)
    if np.array_equal(steps, np.diff(powers)):
        return weights
    values[values > 0] = np.exp2(np.append(0, steps.cumsum()) - steps.sum())
    return np.asarray(values[places])
