"""Running a program to its end, through the starter."""

import atexit
import json
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from edgemark.systems.external import starter


class ProgramFault(Exception):
    """An outside program ended badly, or did not say what its manifest expects."""


@cache
def start_starter() -> subprocess.Popen[str]:
    """Call it before any clock runs, since it takes a Python's start."""
    serving = [sys.executable, "-I", "-S", starter.__file__]
    process = subprocess.Popen(serving, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(process.communicate)
    assert process.stdout
    process.stdout.readline()
    return process


def call(
    words: Sequence[str], folder: Path, launcher: Sequence[str] = (), variables: Mapping[str, str] | None = None
) -> int:
    """Run it in `folder` with `variables` added to its environment, and return its peak memory."""
    process = start_starter()
    assert process.stdout
    print(json.dumps([[*launcher, *words], str(folder), variables or {}]), file=process.stdin, flush=True)
    status, peak = json.loads(process.stdout.readline())
    if status:
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        said = [line for line in printed_in(folder).splitlines() if line.strip()][-1:]
        raise ProgramFault(": ".join([f"{Path(words[0]).name} ended with {how}", *said]))
    return int(peak)


def printed_in(folder: Path) -> str:
    return "\n".join((folder / name).read_text(encoding="utf-8", errors="replace") for name in ("stdout", "stderr"))
