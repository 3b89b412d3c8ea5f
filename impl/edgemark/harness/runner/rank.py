"""What every rank does around its work: it reads FOLDER/job.json, and reports a failure in FOLDER/error.json."""

import math
import os
import shutil
import signal
import traceback
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import Any

import psutil

from edgemark.common.errors import InputError
from edgemark.common.files import read_json, write_json
from edgemark.harness.runner.tree import ProcessTree
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.segments import abort
from edgemark.systems.base import Declined, Vouched
from edgemark.workloads.base import WrongAnswer


def serve(folder: Path, world: Callable[[], Comm], work: Callable[[Path, dict[str, Any], Comm], None]) -> None:
    job = read_json(folder / "job.json")
    # In case the supervisor is gone, and a library that hangs holds the GIL.
    signal.alarm(min(math.ceil(job["seconds"]) + 10, 2**31 - 1))
    comm = Comm()
    try:
        comm = world() if job["workers"] > 1 else comm
        if comm.size != job["workers"]:
            raise RuntimeError(
                f"expected {job['workers']} ranks and found {comm.size}: the launcher is not that of mpi4py's MPI"
            )
        if comm.rank == 0:
            Thread(target=_end_with_supervisor, args=(folder,), daemon=True).start()
        work(folder, job, comm)
    except BaseException as error:
        traceback.print_exc()
        status, message = _outcome(error, f"rank {comm.rank}: " if comm.size > 1 else "")
        write_json(folder / "error.json", {"status": status, "message": message})
        abort(comm, 1)


def _end_with_supervisor(folder: Path) -> None:
    """The supervisor holds the other end of standard input, so it closes even on `kill -9`."""
    os.read(0, 1)
    tree = ProcessTree()
    for child in psutil.Process().children():
        tree.add(child.pid)
    tree.kill()
    shutil.rmtree(folder, ignore_errors=True)
    abort(Comm(), 1)  # Without a call to MPI, in which another thread may be. The launcher ends the other ranks.


def _outcome(error: BaseException, rank: str) -> tuple[str, str]:
    if isinstance(error, Vouched):
        return "invalid", "it gives no answer, and a plug-in cannot vouch for itself"
    if isinstance(error, Declined | InputError | WrongAnswer):
        return "invalid" if isinstance(error, WrongAnswer) else "skipped", str(error)
    return "out-of-memory" if isinstance(error, MemoryError) else "failed", f"{rank}{type(error).__name__}: {error}"
