"""All that is imported from outside numba's public interface. A new numba or llvmlite is checked against this file.

`intrinsics.py` and `engines/force/rows.py` write their LLVM code with the `ir` and `cgutils` that they take from here.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

from edgemark.common.locks import lock

Kernel = Callable[..., Any]


def counting_references(counting: bool | None) -> dict[str, bool]:
    """The option without which a function can allocate no array, and views are free. With None, it is the caller's."""
    return {} if counting is None else {"_nrt": counting}


def jit_like(function: Kernel, compiled: Any) -> Any:
    """Compile `function` with the options that a user gave numba for `compiled`."""
    return numba.jit(function, locals=compiled.locals, **compiled.targetoptions)


def emit_prefetch(builder: Any, pointer: Any, for_writing: bool = False) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    for_data_soon = map(cgutils.int32_t, (int(for_writing), 3, 1))
    builder.call(hint, [builder.bitcast(pointer, cgutils.voidptr_t), *for_data_soon])


def emit_array(context: Any, builder: Any, kind: Any, address: Any, count: Any) -> Any:
    """A flat array of the type `kind`, over memory that it does not own."""
    from numba.np.arrayobj import populate_array  # A large part of the compiler, which cached kernels do not need.

    array, item = context.make_array(kind)(context, builder), context.get_data_type(kind.dtype)
    size, data = cgutils.intp_t(context.get_abi_sizeof(item)), builder.inttoptr(address, item.as_pointer())
    populate_array(array, data=data, shape=[count], strides=[size], itemsize=size, meminfo=None)
    return array._getvalue()


def cache_on_disk(compiled: Any) -> None:
    compiled._cache = _CacheInTurn(compiled.py_func)
    compiled.compile = partial(compiled._cache.compile, compiled.compile)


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
