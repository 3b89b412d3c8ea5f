"""Our short C++ drivers for baseline libraries, built on first use."""

import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from edgemark.common.digests import digest
from edgemark.common.files import atomically
from edgemark.common.locks import lock


@cache
def has_header(header: str, compiler: str = "c++") -> bool:
    if not shutil.which(compiler):
        return False
    probe = f"#if !__has_include(<{header}>)\n#error\n#endif\n"
    return not subprocess.run([compiler, "-E", "-xc++", "-"], input=probe, text=True, capture_output=True).returncode


def built(source: Path, flags: Sequence[str], compiler: str = "c++") -> Path:
    """The program, or with `-shared -fPIC` the library, kept with the compiled Python beside `source`."""
    target = source.parent / "__pycache__" / f"{source.stem}-{digest(source.read_text(), flags, compiler)}"
    with lock(target.with_suffix(".lock")):
        if not target.exists():
            with atomically(target) as draft:
                command = [compiler, "-O3", "-DNDEBUG", str(source), "-o", str(draft), *flags]
                done = subprocess.run(command, text=True, capture_output=True)
                if done.returncode:
                    faults = [line for line in done.stderr.splitlines() if "error" in line] or [done.stderr]
                    raise RuntimeError(f"{source.name} did not compile: {faults[0][-400:]}")
    return target
