"""What CUDA back ends are written with: arrays, launches, streams and warps.

Importing this imports CUDA's packages, so only a back end's own modules do, and no CPU kernel's file.

A kernel loops over `each_thread` or `each_warp`, so it is right for any grid. Kernels and CuPy's operations are
queued alike on the calling thread's current stream, and so happen in the order in which they are written.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import cuda

from edgemark.common.errors import InputError
from edgemark.parallel.cuda import devices
from edgemark.parallel.cuda.compiling import Kernel, Kind

# An array in a GPU's memory.
Array = Any
SIMULATED = devices.simulated()

if SIMULATED:
    from edgemark.parallel.cuda import simulator
    from edgemark.parallel.cuda.simulator import BLOCK, MOST_BLOCKS, PIECE, RESIDENT_BLOCK, WARP, xp
else:
    import cupy

    xp, WARP, BLOCK, MOST_BLOCKS = cupy, 32, 256, 2**16
    # Its threads have 80 registers each.
    RESIDENT_BLOCK = 768
    # The most arcs that a warp takes at a time.
    PIECE = 256

_ALL_LANES = 0xFFFFFFFF
# CuPy keeps the pinned memory that it has used. It copies an upload there first, which pays only for a small one.
_PINNED_UPLOAD, _PINNED_DOWNLOADS = 2**24, range(2**16, 2**31 + 1)
# Every kernel made so far, by name, so that the tests can compile each of them.
KERNELS: dict[str, Kernel] = {}


class Records:
    """Copies of a record on the GPU, which a kernel sees as an array of them."""

    def __init__(self, record: np.ndarray, count: int) -> None:
        self.dtype, self.bytes = record.dtype, to_device(np.tile(record.view(np.uint8), (count, 1)))

    def first(self) -> Any:
        return to_host(self.bytes[0]).view(self.dtype)[0]


def device_kernel(
    function: Callable[..., None] | None = None, *, key: str = "", fastmath: bool = False, resident: bool = False
) -> Any:
    """Make a kernel for `launch`. All threads of a `resident` one are on the GPU at once, so they can `sync_grid`."""
    if function is None:
        return partial(device_kernel, key=key, fastmath=fastmath, resident=resident)
    kernel = Kernel(function, key, fastmath, RESIDENT_BLOCK if resident else None)
    KERNELS[kernel.name] = kernel
    return kernel


def device_function(function: Callable[..., Any]) -> Any:
    return cuda.jit(function, device=True)


@cache
def resident_blocks() -> int:
    """The most blocks of a resident kernel: one for each multiprocessor, which keeps its barriers short."""
    return 1 if SIMULATED else int(xp.cuda.Device().attributes["MultiProcessorCount"])


def full_grid() -> int:
    """Threads that fill the GPU twice, for work whose size only the GPU knows."""
    return resident_blocks() * 16 * BLOCK


def launch(kernel: Kernel, threads: int, *arguments: Any) -> None:
    """Queue a kernel that has work for `threads` threads, or for threads / WARP warps.

    Arguments are arrays on the GPU, `Records`, numbers, and tuples of those. A Python float arrives as a float64.
    It is compiled even if there is no work, so that a rehearsal on a tiny graph leaves nothing to compile.
    """
    block = kernel.block or BLOCK
    blocks = min(-(-int(threads) // block), resident_blocks() if kernel.block else MOST_BLOCKS)
    devices.count("kernel_launches", blocks > 0)
    if SIMULATED:
        simulator.launch(kernel, blocks, _for_simulator(arguments))
        return
    words: list[Any] = []
    kinds = tuple([_flattened(argument, words) for argument in arguments])
    if kinds not in kernel.loaded:
        capability = divmod(int(xp.cuda.Device().compute_capability), 10)
        module = xp.RawModule(path=str(kernel.cubin(kinds, capability)), enable_cooperative_groups=bool(kernel.block))
        kernel.loaded[kinds] = module.get_function(kernel.entry)
    if blocks:
        kernel.loaded[kinds]((blocks,), (block,), tuple(words))


def _flattened(argument: Any, words: list[Any]) -> Kind:
    """Append the argument as numba passes it. An array begins with two pointers that a kernel does not use."""
    if isinstance(argument, xp.ndarray):
        words += 0, 0, argument.size, argument.itemsize, argument.data.ptr, *argument.shape, *argument.strides
        return argument.dtype, argument.ndim, "C" if argument.flags.c_contiguous else "A"
    if isinstance(argument, tuple):
        return getattr(argument, "_fields", None), tuple([_flattened(member, words) for member in argument])
    if isinstance(argument, Records):
        count, size = argument.bytes.shape
        words += 0, 0, count, size, argument.bytes.data.ptr, count, size
        return argument.dtype, 1, "C"
    words.append(argument)
    return np.dtype(type(argument))


def _for_simulator(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return getattr(argument, "_make", tuple)(map(_for_simulator, argument))
    return simulator.records(argument.bytes, argument.dtype) if isinstance(argument, Records) else argument


def to_device(array: np.ndarray, dtype: Any = None) -> Array:
    """A contiguous copy on the GPU."""
    if reason := devices.why_no_gpu():
        raise InputError(reason)
    array = np.ascontiguousarray(array, dtype)
    if array.nbytes <= _PINNED_UPLOAD:
        devices.count("bytes_to_device", array.nbytes)
        return xp.asarray(array)
    copy = xp.empty(array.shape, array.dtype)
    copy.set(array)
    return copy


def to_host(array: Array) -> np.ndarray:
    """Waits for the current stream."""
    room = pinned if array.nbytes in _PINNED_DOWNLOADS else np.empty
    return np.asarray(array.get(out=room(array.shape, array.dtype)))


def pinned(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Host memory that the GPU copies to and from at full speed, while the host goes on."""
    if SIMULATED:
        return xp.empty(shape, dtype).memory.copy()
    from cupyx import empty_pinned

    return np.asarray(empty_pinned(shape, dtype))


def new_stream() -> Any:
    """A queue of its own, which runs beside the others, the default one included. `with` makes it the current one."""
    return xp.cuda.Stream(non_blocking=True)


def wait_for(event: Any) -> None:
    """Have the host wait. A stream waits by its own `wait_event`, which holds up nobody else."""
    devices.count("synchronisations")
    event.synchronize()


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
    sync_block = sync_grid = simulator.sync_block
else:

    @device_function
    def from_lane(value: Any, source: int) -> Any:
        """The value that lane `source` passed."""
        return cuda.shfl_sync(_ALL_LANES, value, source)

    @device_function
    def sync_warp() -> None:
        """What a lane wrote before this, the others can read after it."""
        cuda.syncwarp(_ALL_LANES)

    @device_function
    def sync_block() -> None:
        cuda.syncthreads()

    @device_function
    def sync_grid(arrivals: Array) -> None:
        """The same for all threads of a resident kernel. `arrivals` is one int64, which is 0 at the launch."""
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            cuda.threadfence()
            everyone = (cuda.atomic.add(arrivals, 0, 1) // cuda.gridDim.x + 1) * cuda.gridDim.x
            while cuda.atomic.add(arrivals, 0, 0) < everyone:
                pass
            cuda.threadfence()
        cuda.syncthreads()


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
