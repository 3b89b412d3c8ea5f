"""A GPU's stand-in under numba's simulator, as strict as the real one where that can be had cheaply.

The simulator would take a host array anywhere, and has no warps. So arrays here are numpy's behind CuPy's manners:
they do not mix with the host's, a reduction gives an array, and new memory is not zero. Warps are four real threads.
"""

import operator
import sys
from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Barrier, BrokenBarrierError, Lock, Thread, current_thread
from time import perf_counter
from types import SimpleNamespace
from typing import Any
from weakref import finalize

import numpy as np
from numba import cuda
from numba.cuda.simulator.kernel import BlockThread

WARP, BLOCK, RESIDENT_BLOCK, MOST_BLOCKS, PIECE = 4, 8, 8, 2, 8
MEMORY = 2**30
# Each kernel with the kinds of its arguments, and each of numpy's names with its keywords, as they were used.
LAUNCHES: set[tuple[str, Any]] = set()
CALLS: set[tuple[str, tuple[str, ...]]] = set()

_ARITHMETIC = "add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor", "lshift", "rshift"
_OPERATORS = [f"{way}{name}" for name in _ARITHMETIC for way in ("", "r", "i")]
_OPERATORS += ["lt", "le", "eq", "ne", "gt", "ge", "neg", "abs", "invert", "getitem", "setitem"]
# Their results have a size that depends on the data, so CuPy reads a count back.
_SIZED_BY_DATA = {"flatnonzero", "nonzero", "unique", "bincount", "repeat", "ndarray.repeat", "ndarray.nonzero"}


class _Pool:
    def __init__(self) -> None:
        self.blocks: dict[int, int] = {}
        self.peak = 0

    def note(self, memory: np.ndarray) -> None:
        if memory.base is None and id(memory) not in self.blocks:
            self.blocks[id(memory)] = memory.nbytes
            finalize(memory, self.blocks.pop, id(memory))
            self.peak = max(self.peak, sum(self.blocks.copy().values()))

    def total_bytes(self) -> int:
        return self.peak

    def get_limit(self) -> int:
        return MEMORY


_pool = _Pool()


class DeviceArray:
    __array_ufunc__ = None

    def __init__(self, memory: Any) -> None:
        self.memory = np.asarray(memory)
        _pool.note(self.memory)
        if self.memory.dtype.kind not in "biuf":
            raise TypeError(f"a GPU's array cannot hold {self.memory.dtype}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in ("item", "tolist"):
            return getattr(self.get(), name)
        found = getattr(self.memory, name)
        return _on_gpu(f"ndarray.{name}", found) if callable(found) else DeviceArray(found) if name == "T" else found

    def get(self, out: np.ndarray | None = None, blocking: bool = True) -> np.ndarray:
        out = np.empty(self.memory.shape, self.memory.dtype) if out is None else out
        _copy(self.memory, out)
        return out

    def set(self, array: np.ndarray) -> None:
        _copy(array, self.memory)

    def take(self, places: Any, axis: int) -> "DeviceArray":
        """CuPy copies indices to the GPU."""
        return DeviceArray(self.memory.take(getattr(places, "memory", places), axis))

    def __array__(self, *_: Any, **__: Any) -> None:
        raise TypeError("a GPU's array was used on the host")

    def __dlpack__(self, **options: Any) -> Any:
        """For MPI."""
        return self.memory.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.memory.__dlpack_device__()

    def __len__(self) -> int:
        return len(self.memory)

    def __bool__(self) -> bool:
        return bool(self.get())

    def __int__(self) -> int:
        return int(self.get())

    def __float__(self) -> float:
        return float(self.get())


def _copy(source: np.ndarray, target: np.ndarray) -> None:
    if (source.shape, source.dtype) != (target.shape, target.dtype) or not target.flags.c_contiguous:
        raise TypeError("a transfer needs the same shape and type at both ends, and a contiguous target")
    target[...] = source


def _memory(given: Any) -> Any:
    if isinstance(given, np.ndarray):
        raise TypeError("a host array was used on the GPU")
    if isinstance(given, slice) and DeviceArray in (type(given.start), type(given.stop)):
        raise TypeError("the ends of a slice must be on the host")
    if isinstance(given, tuple | list):
        return getattr(given, "_make", type(given))(map(_memory, given))
    return given.memory if isinstance(given, DeviceArray) else given


def _wrapped(result: Any) -> Any:
    if isinstance(result, tuple | list):
        return type(result)(map(_wrapped, result))
    return DeviceArray(result) if isinstance(result, np.ndarray | np.generic) else result


def _on_gpu(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        CALLS.add((name, tuple(keywords)))
        masked = name == "ndarray.__getitem__" and getattr(arguments[1], "dtype", None) == np.bool_
        if masked or name in _SIZED_BY_DATA:
            DeviceArray(0).get()
        return _wrapped(function(*_memory(arguments), **{key: _memory(value) for key, value in keywords.items()}))

    return call


for _name in _OPERATORS:
    setattr(DeviceArray, f"__{_name}__", _on_gpu(f"ndarray.__{_name}__", getattr(np.ndarray, f"__{_name}__")))


class _Event:
    def __init__(self) -> None:
        self.time = perf_counter()

    def synchronize(self) -> None:
        pass


class _Stream:
    """All work is done at once."""

    def __init__(self, non_blocking: bool) -> None:
        pass

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        pass

    def record(self) -> _Event:
        return _Event()

    def wait_event(self, event: _Event) -> None:
        pass


class _Library:
    """Stands in for the module `cupy`."""

    ndarray = DeviceArray
    cuda = SimpleNamespace(Stream=_Stream, get_elapsed_time=lambda start, stop: 1e3 * (stop.time - start.time))

    def get_default_memory_pool(self) -> _Pool:
        return _pool

    def __getattr__(self, name: str) -> Any:
        found = getattr(np, name)
        return _on_gpu(name, found) if callable(found) and not isinstance(found, type) else found

    def asarray(self, given: Any, dtype: Any = None) -> DeviceArray:
        there = isinstance(given, DeviceArray)
        return DeviceArray(np.asarray(given.memory, dtype) if there else np.array(given, dtype))

    def empty(self, shape: Any, dtype: Any = float) -> DeviceArray:
        lengths = tuple(map(operator.index, shape)) if isinstance(shape, tuple) else operator.index(shape)
        return DeviceArray(np.full(lengths, np.nan if np.dtype(dtype).kind == "f" else 0x5A, dtype))

    def empty_like(self, like: DeviceArray) -> DeviceArray:
        return self.empty(like.shape, like.dtype)

    def argsort(self, keys: DeviceArray, kind: str = "stable") -> DeviceArray:
        return DeviceArray(np.argsort(_memory(keys), kind="stable"))

    def lexsort(self, keys: DeviceArray) -> DeviceArray:
        """CuPy takes the keys as the rows of one array."""
        return DeviceArray(np.lexsort(keys.memory))


xp: Any = _Library()

_one_launch = Lock()
# For each thread of the block, what each lane of its warp has passed to it.
_passed: list[list[SimpleQueue[Any]]] = []
_block = Barrier(BLOCK)


def _outlives_a_wait(thread: Thread) -> bool:
    thread.join(0.01)
    return Thread.is_alive(thread)


# The simulator asks this in a loop, which would take most of the time from lanes that wait for each other.
BlockThread.is_alive = _outlives_a_wait


def records(memory: DeviceArray, dtype: np.dtype) -> DeviceArray:
    view = DeviceArray(memory.memory)
    view.memory = view.memory.view(dtype)[:, 0]
    return view


def launch(kernel: Any, blocks: int, arguments: tuple[Any, ...]) -> None:
    kinds = tuple(map(_kind, arguments))
    if not blocks:
        return
    with _one_launch:
        LAUNCHES.add((kernel.name, kinds))
        _block.reset()
        _passed[:] = [[SimpleQueue() for _ in range(WARP)] for _ in range(BLOCK)]
        # Frequent switches bring out races.
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1e-5)
        try:
            _run[blocks, BLOCK](cuda.jit(kernel.function, device=True), _memory(arguments))
        finally:
            sys.setswitchinterval(interval)


@cuda.jit
def _run(kernel: Any, arguments: tuple[Any, ...]) -> None:
    with np.errstate(over="ignore"):
        kernel(*arguments)


def _kind(argument: Any) -> Any:
    """A GPU compiles for these: a dtype, with an array's dimensions and layout, or a tuple's fields and members."""
    if isinstance(argument, tuple):
        return getattr(argument, "_fields", None), tuple(map(_kind, argument))
    memory = _memory(argument)
    if not isinstance(argument, DeviceArray):
        return np.dtype(type(memory))
    if not memory.ndim:
        raise TypeError("a reduction's result is an array on the GPU: pass int() or float() of it")
    return memory.dtype, memory.ndim, "C" if memory.flags.c_contiguous else "A"


def from_lane(value: Any, source: int) -> Any:
    """Raises BrokenBarrierError if a lane stays away, where a GPU would hang or give nonsense."""
    thread = vars(current_thread())["thread_id"]
    for other in _passed[thread - thread % WARP :][:WARP]:
        other[thread % WARP].put(value)
    try:
        return [queue.get(timeout=20) for queue in _passed[thread]][source]
    except Empty:
        raise BrokenBarrierError("a lane did not join the rest of its warp") from None


def sync_warp() -> None:
    from_lane(None, 0)


def sync_block(*_: Any) -> None:
    """Also of the grid, since a resident kernel has one block here."""
    _block.wait(timeout=60)
