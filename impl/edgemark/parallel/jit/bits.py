"""Sets of vertices in kernels, as a bit each in words of 64."""

import numpy as np

from edgemark.parallel.jit.intrinsics import bits_set
from edgemark.parallel.jit.kernels import inlined


@inlined
def bit_of(words: np.ndarray, vertex: np.uint32) -> np.uint64:
    return np.uint64(words[vertex >> np.uint32(6)] >> np.uint64(vertex & 63) & np.uint64(1))


@inlined
def set_bit(words: np.ndarray, vertex: np.uint32) -> None:
    words[vertex >> np.uint32(6)] |= np.uint64(1) << np.uint64(vertex & 63)


@inlined
def lowest_bit(word: np.uint64) -> np.uint64:
    return np.uint64(bits_set(~word & (word - np.uint64(1))))
