"""Compiling kernels with numba, through a disk cache that cannot go stale or be raced."""

import inspect
import os
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from edgemark.common.digests import digest, source_digest
from edgemark.common.files import lock

Kernel = Callable[..., Any]


def kernel(function: Kernel | None = None, *, key: str = "", **options: Any) -> Any:
    """Compile `function` on its first call, without the GIL, and keep the machine code on disk.

    numba only notices edits to the function's own file. It names cache files after the function, so a
    hash of all imported source goes into that name, with `key` for whatever else a closure holds.
    """
    if function is None:
        return partial(kernel, key=key, **options)
    function.__qualname__ = f"{function.__name__}_{digest(code_digest(function), key)}"
    for cell in function.__closure__ or ():
        if inspect.isfunction(cell.cell_contents):
            _publish(cell.cell_contents, function.__qualname__)
    return numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options)(function)


def _publish(function: Kernel, owner: str) -> None:
    """Make a nested function pickle by name. numba hashes the pickle, which by value differs in each process."""
    if "<locals>" in function.__qualname__:
        function.__module__, function.__qualname__ = __name__, f"{function.__name__}_in_{owner}"
        globals()[function.__qualname__] = function


def inlined(function: Kernel) -> Kernel:
    """Let kernels call `function` at no cost. It must allocate no array."""
    register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)
    return function


@inlined
def span(start: int, stop: int) -> range:
    """A range of unsigned indices, which numba need not check for counting from the end."""
    return range(np.uint64(start), np.uint64(stop))


def code_digest(*functions: Kernel) -> str:
    return source_digest(*(Path(inspect.getfile(function)).resolve() for function in functions))


class _OneCompilerPerNode(event.Listener):
    """Holds a file lock along with numba's own, so that one rank compiles and the rest load its result."""

    def __init__(self) -> None:
        self.depth = 0
        self.file: IO[str] | None = None

    def on_start(self, _: event.Event) -> None:
        if not self.depth:
            self.file = lock(Path(tempfile.gettempdir(), f"edgemark-{os.getuid()}-compiler.lock"))
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if not self.depth and self.file:
            self.file.close()


@cache
def compile_in_turn() -> None:
    """Call in each rank, before any kernel runs, while only one thread compiles."""
    event.register("numba:compiler_lock", _OneCompilerPerNode())
