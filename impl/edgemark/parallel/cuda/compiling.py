"""From a Python function to machine code for a GPU, which is kept on disk. None of this needs a GPU."""

import os
import re
from collections import namedtuple
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numba
from numba import cuda

from edgemark.common.digests import digest
from edgemark.common.files import atomically, sync
from edgemark.parallel.cuda import devices
from edgemark.parallel.jit.kernels import code_digest

# What code is compiled for: a number's dtype; an array's dtype, dimensions and layout; a tuple's fields and members.
Kind = Any


@dataclass(eq=False)
class Kernel:
    function: Callable[..., None]
    # Tells closures apart.
    key: str
    fastmath: bool
    # The threads of a block, where the compiler must leave registers for that many.
    block: int | None
    loaded: dict[Kind, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.function.__module__}.{self.function.__name__}{self.key}"

    @property
    def entry(self) -> str:
        """Its name in the machine code, and so in a profiler."""
        return f"edgemark_{self.function.__name__.lstrip('_')}"

    def ptx(self, kinds: Kind, capability: tuple[int, int]) -> str:
        options = {"cc": capability, "fastmath": self.fastmath, "launch_bounds": self.block}
        ptx: str = cuda.compile_ptx(self.function, tuple(map(_numba_type, kinds)), **options)[0]
        return ptx.replace(re.findall(r"\.entry (\S+)\(", ptx)[0], self.entry)

    def cubin(self, kinds: Kind, capability: tuple[int, int]) -> Path:
        """The file's name changes with all source that the kernel reaches, so it cannot go stale."""
        compiler = [metadata.version(package) for package in ("numba", "numba-cuda")]
        name = digest(self.name, code_digest(self.function), kinds, capability, compiler)
        caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        path = Path(caches, "edgemark", f"{self.entry}-{name}.cubin")
        if not path.exists():
            devices.COMPILED.append(self.name)
            with atomically(path) as draft:
                draft.write_bytes(assembled(self.ptx(kinds, capability), capability)[0])
                sync(draft)
        return path


def assembled(ptx: str, capability: tuple[int, int]) -> tuple[bytes, str]:
    """Machine code, and the assembler's account of registers and spills. An older driver would refuse the PTX."""
    from cuda.core import Linker, LinkerOptions, ObjectCode

    options = LinkerOptions(arch="sm_{}{}".format(*capability), ptxas_options=["-v"])
    linker = Linker(ObjectCode.from_ptx(ptx.encode()), options=options)
    return bytes(linker.link("cubin").code), linker.get_info_log()


def _numba_type(kind: Kind) -> Any:
    if not isinstance(kind, tuple):
        return numba.from_dtype(kind)
    if len(kind) == 3:
        return numba.types.Array(numba.from_dtype(kind[0]), *kind[1:])
    fields, members = kind
    return numba.types.BaseTuple.from_types(list(map(_numba_type, members)), fields and _named_tuple(fields))


@cache
def _named_tuple(fields: tuple[str, ...]) -> Any:
    return namedtuple("Argument", fields)
