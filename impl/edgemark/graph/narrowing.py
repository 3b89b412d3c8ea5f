"""Vectors in the float32 in which systems compute, with as little of their distances lost as may be."""

import numpy as np

from edgemark.common.errors import InputError
from edgemark.parallel.threads import in_threads, spans

DISTANCES = ("euclidean", "cosine", "inner-product")
_SAMPLE, _VALUES_AT_ONCE = 127, 2**18


def narrowed(
    vectors: np.ndarray, distance: str = "euclidean", rows: slice = slice(None), threads: int = 1
) -> np.ndarray:
    """For cosine they get unit length, so that Euclidean distance ranks them alike.

    Distances are then kept by any shift, so a coordinate that lies far from 0 for its spread is centred first. Its
    median is that of all the vectors, not only of `rows`.
    """
    if distance not in DISTANCES:
        raise InputError(f"distance must be one of {', '.join(DISTANCES)}, not '{distance}'")
    chosen = vectors[rows]
    if distance == "inner-product" or (distance == "euclidean" and vectors.itemsize == 1):
        return np.array(chosen, np.float32)

    def widened(some: np.ndarray) -> np.ndarray:
        some = np.asarray(some, np.float64)
        return some / np.linalg.norm(some, axis=1, keepdims=True).clip(1e-300) if distance == "cosine" else some

    sample = np.sort(widened(vectors[:: len(vectors) // _SAMPLE + 1]), axis=0)
    low, middle, high = (sample[len(sample) * quarters // 4] for quarters in (1, 2, 3))
    origin = np.where(np.abs(middle) > 2 * (high - low), middle, 0)
    narrow = np.empty(chosen.shape, np.float32)

    def shift(some: slice) -> None:
        np.subtract(widened(chosen[some]), origin, out=narrow[some], casting="same_kind")

    list(in_threads(shift, spans(len(chosen), _VALUES_AT_ONCE // vectors.shape[1] + 1), threads))
    return narrow


def require_directions(vectors: np.ndarray, ids: np.ndarray) -> None:
    for some in spans(len(vectors), _VALUES_AT_ONCE // vectors.shape[1] + 1):
        if not (pointing := vectors[some].any(axis=1)).all():
            raise InputError(f"vector {ids[some][pointing.argmin()]} is all zeros, so it has no cosine distance")
