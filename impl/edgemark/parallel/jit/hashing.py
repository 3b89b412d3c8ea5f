"""Random numbers as pure functions of a seed and a position, so that no rank or thread count changes them."""

from typing import Any

import numpy as np

from edgemark.parallel.jit.kernels import inlined, kernel


@inlined
def random_bits(seed: Any, position: Any) -> np.uint64:
    """The output at `position` of SplitMix64 (Steele, Lea and Flood, 2014). It can seed another stream."""
    bits = np.uint64(seed) + (np.uint64(position) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _keys(count: int, seed: int) -> np.ndarray:
    keys = np.empty(count, np.uint64)
    for position in range(count):
        keys[position] = random_bits(seed, position)
    return keys


def uniform(shape: int | tuple[int, ...], seed: int, stream: int) -> np.ndarray:
    """Numbers strictly between 0 and 1. Each stream of a seed is independent of the others."""
    keys = _keys(int(np.prod(shape)), int(_keys(stream + 1, seed)[-1] >> np.uint64(1)))
    return (((keys >> np.uint64(12)) + 0.5) / 2.0**52).reshape(shape)


def below(limit: int | np.ndarray, count: int, seed: int, stream: int) -> np.ndarray:
    """Whole numbers from 0 up to `limit`, which may differ for each."""
    return (uniform(count, seed, stream) * limit).astype(np.int64)


def normal(shape: tuple[int, ...], seed: int, stream: int) -> np.ndarray:
    from scipy.special import ndtri

    return np.asarray(ndtri(uniform(shape, seed, stream)), np.float32)


def permutation(count: int, seed: int) -> np.ndarray:
    return np.argsort(_keys(count, seed))
