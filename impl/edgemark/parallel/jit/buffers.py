"""Memory that a kernel can grow while it writes, and that is kept from one use to the next.

A buffer is three int64 cells. An address in it, and an array over it, hold only until it next grows.
"""

import ctypes

import numpy as np
from numba import types

from edgemark.parallel.jit.intrinsics import array_at
from edgemark.parallel.jit.kernels import inlined, kernel

BUFFER = (np.int64, (3,))
# USED and CAPACITY are in bytes.
ADDRESS, USED, CAPACITY = range(3)

_realloc = types.ExternalFunction("realloc", types.int64(types.int64, types.int64))
_free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("free", ctypes.CDLL(None)))


@inlined
def extend(buffer: np.ndarray, size: int) -> int:
    """Add `size` bytes to the end, and return their address."""
    used = buffer[USED]
    if used + size > buffer[CAPACITY]:
        address = _realloc(buffer[ADDRESS], 2 * (used + size))
        if not address:
            raise MemoryError("no memory is left for messages")
        buffer[ADDRESS], buffer[CAPACITY] = address, 2 * (used + size)
    buffer[USED] = used + size
    return int(buffer[ADDRESS] + used)


@kernel
def extended(buffer: np.ndarray, size: int) -> np.ndarray:
    """For Python: add `size` bytes, and return them."""
    return array_at(extend(buffer, size), size, np.uint8(0))


@kernel
def contents(buffer: np.ndarray) -> np.ndarray:
    return array_at(buffer[ADDRESS], buffer[USED], np.uint8(0))


def release(*tables: np.ndarray) -> None:
    """Give back the memory of buffers, which are the rows of `tables`."""
    for table in tables:
        for address in filter(None, table[:, ADDRESS].tolist()):
            _free(address)
        table.fill(0)
