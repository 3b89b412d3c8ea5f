"""Dense rows that start on cache lines."""

import numpy as np

# In float32 values.
LINE = 16


def empty_rows(count: int, dim: int) -> np.ndarray:
    """A matrix that starts on a cache line, where numpy's would have every row straddle one more."""
    room = np.empty(count * dim + LINE, np.float32)
    return room[-room.ctypes.data // 4 % LINE :][: count * dim].reshape(count, dim)
