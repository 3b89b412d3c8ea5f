"""A binary heap of vertices by gain, for kernels. Entries are never changed: a reader skips those that are stale."""

import numpy as np

from edgemark.parallel.jit.kernels import inlined

# Entry 0 is unused, so the children of entry i are 2i and 2i + 1.
ENTRY = np.dtype([("gain", np.float64), ("vertex", np.int64)])


@inlined
def push(heap: np.ndarray, size: int, gain: float, vertex: int) -> int:
    """Return the new size. Of equal gains the newest tends to come first, which keeps a run of moves together."""
    place, one = np.uint64(size + 1), np.uint64(1)
    while place > one and heap[place >> one].gain <= gain:
        heap[place].gain, heap[place].vertex = heap[place >> one].gain, heap[place >> one].vertex
        place >>= one
    heap[place].gain, heap[place].vertex = gain, vertex
    return size + 1


@inlined
def pop(heap: np.ndarray, size: int) -> int:
    """Remove heap[1], and return the new size."""
    gain, vertex, one = heap[size].gain, heap[size].vertex, np.uint64(1)
    place, child = one, np.uint64(2)
    while child < np.uint64(size):
        child += np.uint64(heap[child + one].gain > heap[child].gain)
        if heap[child].gain <= gain:
            break
        heap[place].gain, heap[place].vertex = heap[child].gain, heap[child].vertex
        place, child = child, child << one
    heap[place].gain, heap[place].vertex = gain, vertex
    return size - 1
