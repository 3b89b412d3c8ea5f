"""What CUDA back ends are written with: arrays, launches, warps, and collectives on a GPU's memory.

Importing this imports CUDA's packages, so only a back end's own modules do, and no CPU kernel's file.

A kernel loops over `each_thread` or `each_warp`, so it is right for any grid. Kernels and CuPy's operations are
queued alike on the calling thread's current stream, and so happen in the order in which they are written.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from numba import cuda

from edgemark.common.errors import InputError
from edgemark.parallel.cuda import devices
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import offsets_of

# An array in a GPU's memory.
Array = Any
SIMULATED = devices.simulated()

if SIMULATED:
    from edgemark.parallel.cuda import simulator
    from edgemark.parallel.cuda.simulator import BLOCK, MOST_BLOCKS, PIECE, WARP, xp
else:
    import cupy

    xp, WARP, BLOCK, MOST_BLOCKS = cupy, 32, 256, 2**16
    # The most arcs that a warp takes at a time.
    PIECE = 256
    # The last supersteps and the coarsest levels are small, and that is no fault.
    cuda.config.CUDA_LOW_OCCUPANCY_WARNINGS = False

_ALL_LANES = 0xFFFFFFFF
# Every kernel made so far, by name, so that the tests can compile each of them.
KERNELS: dict[str, Any] = {}


def device_kernel(function: Callable[..., None] | None = None, *, key: str = "", **options: Any) -> Any:
    """Make a kernel for `launch`. It compiles on first use, in each process. `key` tells closures apart."""
    if function is None:
        return partial(device_kernel, key=key, **options)
    name = f"{function.__module__}.{function.__name__}{key}"
    kernel = KERNELS[name] = cuda.jit(function, **options)
    kernel.known_as = name
    return kernel


def device_function(function: Callable[..., Any]) -> Any:
    return cuda.jit(function, device=True)


def launch(kernel: Any, threads: int, *arguments: Any) -> None:
    """Queue a kernel that has work for `threads` threads, or for threads / WARP warps.

    Arguments are arrays on the GPU, numbers, and tuples of those. A Python float arrives as a float64.
    """
    if blocks := min(-(-int(threads) // BLOCK), MOST_BLOCKS):
        if SIMULATED:
            simulator.launch(kernel, blocks, arguments)
        else:
            kernel[blocks, BLOCK, _numba_stream(xp.cuda.get_current_stream().ptr)](*map(_for_numba, arguments))


def _for_numba(argument: Any) -> Any:
    """numba would examine each of CuPy's arrays twice in every launch, which takes longer than most kernels do."""
    if isinstance(argument, xp.ndarray):
        strides = None if argument.flags.c_contiguous else argument.strides
        return _view(argument.data.ptr, argument.shape, strides, argument.dtype)
    if isinstance(argument, tuple):
        return getattr(argument, "_make", tuple)(map(_for_numba, argument))
    return argument


@lru_cache(maxsize=1024)
def _view(address: int, shape: tuple[int, ...], strides: tuple[int, ...] | None, dtype: np.dtype) -> Any:
    """It owns no memory, and is right for whichever array lies there now."""
    described = {"version": 3, "data": (address, False), "shape": shape, "strides": strides, "typestr": dtype.str}
    return cuda.from_cuda_array_interface(described, sync=False)


@cache
def _numba_stream(pointer: int) -> Any:
    return cuda.external_stream(pointer) if pointer else cuda.legacy_default_stream()


def to_device(array: np.ndarray, dtype: Any = None) -> Array:
    """A contiguous copy on the GPU."""
    if reason := devices.why_no_gpu():
        raise InputError(reason)
    return xp.asarray(np.ascontiguousarray(array, dtype))


def to_host(array: Array) -> np.ndarray:
    """Waits for the current stream."""
    return np.asarray(array.get())


def pinned(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Host memory that the GPU copies to and from at full speed, while the host goes on."""
    if SIMULATED:
        return to_host(xp.empty(shape, dtype))
    from cupyx import empty_pinned

    return np.asarray(empty_pinned(shape, dtype))


class Stream:
    """A queue of its own on the GPU, which runs beside the others, the default one included."""

    def __init__(self) -> None:
        self._stream: Any = None if SIMULATED else xp.cuda.Stream(non_blocking=True)

    @contextmanager
    def running(self) -> Iterator[None]:
        """The block's work goes into this stream, and is done when the block ends, so any stream may then use it."""
        with nullcontext() if SIMULATED else self._stream:
            try:
                yield
            finally:
                if not SIMULATED:
                    self._stream.synchronize()


def device_offsets(counts: Array) -> Array:
    offsets = xp.zeros(len(counts) + 1, np.int64)
    offsets[1:] = xp.cumsum(counts, dtype=np.int64)
    return offsets


@device_function
def each_thread(count: int) -> range:
    return range(cuda.grid(1), count, cuda.gridsize(1))


@device_function
def each_warp(count: int) -> range:
    """All lanes of a warp get the same items. Blocks are whole warps, so none is ever partial."""
    return range(cuda.grid(1) // WARP, count, cuda.gridsize(1) // WARP)


@device_function
def lane() -> int:
    return int(cuda.threadIdx.x % WARP)


@device_function
def each_lane(start: int, stop: int) -> range:
    """Lanes make different numbers of turns, so no warp-wide function may be called inside this loop."""
    return range(start + lane(), stop, WARP)


# All lanes of the warp must call these together. Values are int32, int64, float32 or float64.
if SIMULATED:
    from_lane, sync_warp = simulator.from_lane, simulator.sync_warp
else:

    @device_function
    def from_lane(value: Any, source: int) -> Any:
        """The value that lane `source` passed."""
        return cuda.shfl_sync(_ALL_LANES, value, source)

    @device_function
    def sync_warp() -> None:
        """What a lane wrote before this, the others can read after it."""
        cuda.syncwarp(_ALL_LANES)


HALVINGS = WARP.bit_length() - 1


@device_function
def warp_sum(value: Any) -> Any:
    """Every lane gets the same sum, to the last bit."""
    for step in range(HALVINGS):
        value += from_lane(value, lane() ^ (1 << step))
    return value


@device_function
def warp_min(value: Any) -> Any:
    for step in range(HALVINGS):
        value = min(value, from_lane(value, lane() ^ (1 << step)))
    return value


@device_function
def warp_max(value: Any) -> Any:
    for step in range(HALVINGS):
        value = max(value, from_lane(value, lane() ^ (1 << step)))
    return value


@cache
def mpi_reads_gpus() -> bool:
    """Whether MPI is CUDA-aware. MPICH and Open MPI answer the same question."""
    from mpi4py import MPI

    query = getattr(ctypes.CDLL(MPI.__file__), "MPIX_Query_cuda_support", None)
    return bool(query and query())


def alltoallv(comm: Comm, items: Array, counts: np.ndarray) -> tuple[Array, np.ndarray]:
    """Collective. `Comm.alltoallv` for a flat array on the GPU. The counts are on the host."""
    if comm.size == 1:
        return items, counts
    arriving = comm.alltoall(counts.astype(np.int64))
    return _exchanged(comm, items, counts, offsets_of(counts)[:-1], arriving), arriving


def allgatherv(comm: Comm, items: Array) -> Array:
    """Collective. `Comm.allgatherv` for a flat array on the GPU."""
    if comm.size == 1:
        return items.copy()
    arriving, counts = comm.allgather_array(np.array([len(items)]))[:, 0], np.full(comm.size, len(items))
    comm.counters["messages"] += len(items) * (comm.size - 1)
    return _exchanged(comm, items, counts, np.zeros_like(counts), arriving)


def _exchanged(comm: Comm, items: Array, counts: np.ndarray, starts: np.ndarray, arriving: np.ndarray) -> Array:
    """Straight between GPUs where MPI can do that in one piece, and otherwise through the host."""
    total = int(arriving.sum())
    most = max(comm.allgather(max(len(items), total)))
    if mpi_reads_gpus() and most * items.itemsize <= comm.largest_count:
        items, received = xp.ascontiguousarray(items), xp.empty(total, items.dtype)
        # MPI knows nothing of streams.
        devices.synchronize()
        comm.alltoallv_into(items, counts, starts, received, arriving, most)
        return received
    staged = np.empty(total, items.dtype)
    comm.alltoallv_into(to_host(items), counts, starts, staged, arriving, most)
    return to_device(staged)
