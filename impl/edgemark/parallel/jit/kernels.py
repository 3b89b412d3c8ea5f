"""Compiling kernels with numba, through a disk cache that cannot go stale or be raced."""

import inspect
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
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
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options)(function)
    if numba.config.DISABLE_JIT:
        return compiled
    compiled._cache = _CacheInTurn(function)
    compiled.compile = partial(compiled._cache.compile, compiled.compile)
    return compiled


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


class _CacheInTurn(FunctionCache):
    """Of the processes on any hosts that miss a kernel together, one compiles it and the rest load the result.

    Each kernel has its own lock, taken caller before callee, and a hit takes none.
    """

    def __init__(self, function: Kernel) -> None:
        super().__init__(function)
        self.name, self.turn = function.__qualname__, ExitStack()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first imports its whole compiler, which is a third of a rank's start. Machine code needs only
        the runtime, and the secret of string hashes.
        """
        import numba.cpython.hashing  # noqa: F401

        rtsys.initialize(context)
        with suppress(Exception):
            if found := self._load_overload(signature, context):
                return found
        self.turn.enter_context(lock(Path(self.cache_path, f"{self.name}.lock")))
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            self.flush()
            return None

    def compile(self, original: Callable[[Any], Any], signature: Any) -> Any:
        with global_compiler_lock, self.turn:
            return original(signature)
