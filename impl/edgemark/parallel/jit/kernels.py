"""Compiling kernels with numba, through a disk cache that cannot go stale or be raced."""

import inspect
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable

from edgemark.common.digests import digest, source_digest
from edgemark.parallel.jit.internals import Kernel, cache_on_disk, counting_references


def kernel(function: Kernel | None = None, *, key: str = "", allocates: bool | None = None, **options: Any) -> Any:
    """Compile `function` on its first call, without the GIL, and keep the machine code on disk.

    numba only notices edits to the function's own file. It names cache files after the function, so a
    hash of all imported source goes into that name, with `key` for whatever else a closure holds.
    `allocates=False` promises that it makes no array, so that it need count no references.
    """
    if function is None:
        return partial(kernel, key=key, allocates=allocates, **options)
    function.__qualname__ = f"{function.__name__}_{digest(code_digest(function), key)}"
    for cell in function.__closure__ or ():
        if inspect.isfunction(cell.cell_contents):
            _publish(cell.cell_contents, function.__qualname__)
    options |= counting_references(allocates)
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy", **options)(function)
    if not numba.config.DISABLE_JIT:
        cache_on_disk(compiled)
    return compiled


def _publish(function: Kernel, owner: str) -> None:
    """Make a nested function pickle by name. numba hashes the pickle, which by value differs in each process."""
    if "<locals>" in function.__qualname__:
        function.__module__, function.__qualname__ = __name__, f"{function.__name__}_in_{owner}"
        globals()[function.__qualname__] = function


def inlined(function: Kernel) -> Kernel:
    """Let kernels call `function` at no cost. It must allocate no array."""
    register_jitable(forceinline=True, error_model="numpy", **counting_references(False))(function)
    return function


@inlined
def span(start: int, stop: int) -> range:
    """A range of unsigned indices, which numba need not check for counting from the end."""
    return range(np.uint64(start), np.uint64(stop))


def code_digest(*functions: Kernel) -> str:
    return source_digest(*(Path(inspect.getfile(function)).resolve() for function in functions))
