"""Arrays that may be larger than memory: built by appending, mapped from a file, and read a piece at a time."""

import ctypes
import mmap
import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO
from uuid import uuid4

import numpy as np
from numba import types

from edgemark.common.errors import InputError
from edgemark.graph.csr import Graph
from edgemark.parallel.jit.kernels import inlined
from edgemark.parallel.partition import balanced_spans
from edgemark.parallel.threads import in_threads, spans

# In items: what is worked on at once, and the most that an array has before it goes to disk. No result depends on them.
PIECE, LARGE = 2**22, 2**25

_SCRATCH: ContextVar[Path | None] = ContextVar("scratch", default=None)
_madvise = types.ExternalFunction("madvise", types.int32(types.int64, types.int64, types.int32))


def is_large(count: int) -> bool:
    return count > LARGE


def scratch_folder() -> Path | None:
    return _SCRATCH.get()


@contextmanager
def spilling(folder: Path) -> Iterator[None]:
    """Within the block, large arrays are built in `folder`, which nothing else may use. They stay valid afterwards."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    token = _SCRATCH.set(folder.resolve())
    try:
        yield
    finally:
        _SCRATCH.reset(token)
        shutil.rmtree(folder, ignore_errors=True)


def release(*arrays: np.ndarray | None) -> None:
    """Take large mapped files out of this process's resident memory. The page cache keeps what it has room for."""
    for file in map(large_file, arrays):
        if file is not None:
            file.madvise(mmap.MADV_DONTNEED)


def large_file(array: np.ndarray | None) -> mmap.mmap | None:
    """The mapping that it is a part of, if that is large and read-only. Only then does releasing lose nothing."""
    mapped = _mapping(array)
    if mapped is not None and mapped.mode == "r" and is_large(mapped.size) and isinstance(mapped.base, mmap.mmap):
        return mapped.base
    return None


@inlined
def release_part(part: np.ndarray) -> None:
    """In a kernel: as `release`, for the pages of a slice that has a `large_file`."""
    within_page = np.int64(part.ctypes.data) % mmap.PAGESIZE
    _madvise(np.int64(part.ctypes.data) - within_page, within_page + part.nbytes, mmap.MADV_DONTNEED)


def release_heap() -> None:
    """glibc keeps the memory of freed pieces for later ones, until it is asked for it."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def _mapping(array: object) -> np.memmap | None:
    while isinstance(array, np.ndarray) and isinstance(array.base, np.ndarray):
        array = array.base
    return array if isinstance(array, np.memmap) else None


def pieces(*columns: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """The same piece of each column, in order. There is one at least, perhaps empty."""
    for some in spans(len(columns[0]), PIECE) or [slice(0, 0)]:
        yield tuple(column[some] for column in columns)
        release(*columns)


def row_pieces(graph: Graph) -> Iterator[tuple[slice, Graph]]:
    """Ranges of rows, each with a graph whose row 0 is the first of them. Its targets keep their numbers."""
    for rows in balanced_spans(graph.offsets, graph.arcs // PIECE + 1):
        offsets = graph.offsets[rows.start : rows.stop + 1]
        arcs = slice(offsets[0], offsets[-1])
        weights = None if graph.weights is None else graph.weights[arcs]
        yield rows, Graph(offsets - offsets[0], graph.targets[arcs], weights, graph.directed, graph.ids[rows])
        release(graph.targets, graph.weights)


class Spool:
    """An array that grows at its end, and widens its type as numpy would. While `spilling`, a large one is a file."""

    def __init__(self, on_disk: bool = False) -> None:
        self._on_disk, self._folder, self._count = on_disk, scratch_folder(), 0
        self._held: list[np.ndarray] = []
        self._path: Path | None = None
        # With no rows.
        self._like: np.ndarray | None = None

    def add(self, rows: np.ndarray) -> None:
        if self._like is None:
            self._like = rows[:0].copy()
        elif (kind := common_type(self._like, rows)) != self._like.dtype:
            before, self._like = self.array(), self._like.astype(kind)
            self.add(before)
        for (piece,) in pieces(rows):
            self._held.append(as_type(piece, self._like.dtype))
            self._count += len(piece)
            if self._folder and (self._on_disk or is_large(self._count)) and not self._like.dtype.hasobject:
                self._write(self._folder)

    def array(self) -> np.ndarray:
        """Take all that was added. A file lasts as long as its mapping."""
        held, path, count = self._held, self._path, self._count
        self._held, self._path, self._count = [], None, 0
        if path is None:
            return held[0] if len(held) == 1 else _concatenated(held, count)
        with path.open("r+b") as file:
            self._write_header(file, count)
        mapped = np.load(path, mmap_mode="r")
        weakref.finalize(mapped, path.unlink, missing_ok=True)
        return np.asarray(mapped)

    def _write(self, folder: Path) -> None:
        # Opened each time, since a view may fill more spools than a process can have files open.
        self._path = self._path or folder / f"{uuid4().hex}.npy"
        with self._path.open("ab") as file:
            if not file.tell():
                self._write_header(file, 0)
            while self._held:
                file.write(np.ascontiguousarray(self._held.pop(0)).data)

    def _write_header(self, file: IO[bytes], count: int) -> None:
        """numpy pads it to the same length for any count."""
        assert self._like is not None
        header = np.lib.format.header_data_from_array_1_0(self._like) | {"shape": (count, *self._like.shape[1:])}
        np.lib.format.write_array_header_1_0(file, header)


def _concatenated(arrays: list[np.ndarray], count: int) -> np.ndarray:
    if count <= PIECE:
        return np.concatenate(arrays)
    whole = np.empty((count, *arrays[0].shape[1:]), arrays[0].dtype)
    places = np.split(whole, np.cumsum([len(array) for array in arrays[:-1]]))
    list(in_threads(lambda part: np.copyto(places[part], arrays[part]), range(len(arrays))))
    return whole


def common_type(*arrays: np.ndarray) -> np.dtype:
    """numpy would join int64 and uint64 as floats, and so merge distinct ids."""
    kinds = {array.dtype.name for array in arrays}
    return (
        np.dtype(np.uint64) if "uint64" in kinds and kinds <= {"int32", "int64", "uint64"} else np.result_type(*arrays)
    )


def as_type(array: np.ndarray, kind: np.dtype) -> np.ndarray:
    if kind == np.uint64 != array.dtype and array.min(initial=0) < 0:
        raise InputError("ids cannot be both negative and above 2^63")
    return array.astype(kind, copy=False)


def joined(blocks: Iterable[Sequence[np.ndarray]]) -> list[np.ndarray]:
    """Each column of one or more blocks, end to end."""
    spools: list[Spool] = []
    for block in blocks:
        spools = spools or [Spool() for _ in block]
        for spool, column in zip(spools, block, strict=True):
            spool.add(column)
    return [spool.array() for spool in spools]


def stacked(arrays: Iterable[np.ndarray]) -> np.ndarray:
    return joined([array] for array in arrays)[0]


def transformed(change: Callable[..., np.ndarray], *columns: np.ndarray) -> np.ndarray:
    """change(*columns), where that treats each row by itself."""
    return stacked(change(*piece) for piece in pieces(*columns))


def save(path: Path, array: np.ndarray, scratch: Path | None) -> None:
    """As np.save. A spool's file in the folder `scratch` only gets a second name."""
    mapped = _mapping(array)
    whole = mapped is not None and mapped.__array_interface__ == array.__array_interface__
    if whole and (file := Path(getattr(mapped, "filename", ""))).parent == scratch:
        with suppress(OSError):
            return path.hardlink_to(file)
    return np.save(path, array)
