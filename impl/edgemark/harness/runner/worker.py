"""One rank of a run: `python -m edgemark.harness.runner.worker FOLDER BINDING`.

It reads FOLDER/job.json, times the system, and leaves its answers and figures there. It judges nothing.
"""

import gc

# Imports make hardly any garbage, and searching them for it takes a tenth of a short launch.
gc.disable()

import atexit
import json
import math
import os
import shutil
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

import psutil

from edgemark.common.discovery import named_subclasses
from edgemark.common.errors import InputError
from edgemark.common.files import read_json, write_json
from edgemark.harness.runner.clock import clocked_world
from edgemark.harness.runner.memory import mapped_segments, unlink
from edgemark.harness.runner.timing import Job, Timing
from edgemark.harness.sites.binding import bind
from edgemark.parallel.cuda.devices import choose_gpu
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.threads import allowed_cores
from edgemark.systems.base import Declined, System, Vouched
from edgemark.workloads.base import WrongAnswer


def measure(folder: Path, job: Job, binding: dict[str, Any], comm: Comm) -> None:
    hosts = comm.allgather(os.environ.get("SLURMD_NODENAME") or os.uname().nodename)
    if binding["bind"]:
        bind(comm, hosts[comm.rank], binding["count"], binding["cores"])
    if comm.size > 1:
        # No rank needs the name of a segment that all on its host have mapped, and without one no kill can leave it.
        mapped = zip(hosts, comm.allgather(mapped_segments(os.getpid())), strict=True)
        unlink(set.intersection(*(segments for host, segments in mapped if host == hosts[comm.rank])))
    timing = Timing(_system(job), job, folder, comm)
    # What was imported stays, so no collection need search it.
    gc.freeze()
    gc.enable()
    short_of_gpus = job["device"] == "cuda" and not choose_gpu(comm)
    if timing.system_class.rehearses:
        timing.rehearse()
    if not job["repeats"]:  # Only the compiling was wanted.
        return
    figures = timing.figures() | {"hosts": hosts, "short_of_gpus": short_of_gpus, "mpi": None}
    figures["binding"] = comm.allgather(allowed_cores())
    if comm.size > 1:
        from mpi4py import MPI

        vendor, version = MPI.get_vendor()
        figures["mpi"] = f"{vendor} {'.'.join(map(str, version))}"
    if comm.rank == 0:
        (folder / "figures.json").write_text(json.dumps(figures))


def _system(job: Job) -> type[System]:
    if job["module"]:
        return next(s for s in named_subclasses(import_module(job["module"]), System) if s.name == job["system"])
    from edgemark.harness.suites.plugins import registry

    return registry(map(Path, job["plugins"])).systems[job["system"]]


def _end_with_supervisor(folder: Path) -> None:
    """The supervisor holds the other end of standard input, so it closes even on `kill -9`."""
    os.read(0, 1)
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


def _outcome(error: BaseException, rank: str) -> tuple[str, str]:
    if isinstance(error, Vouched):
        return "invalid", "it gives no answer, and a plug-in cannot vouch for itself"
    if isinstance(error, Declined | InputError | WrongAnswer):
        return "invalid" if isinstance(error, WrongAnswer) else "skipped", str(error)
    return "out-of-memory" if isinstance(error, MemoryError) else "failed", f"{rank}{type(error).__name__}: {error}"


def main(folder: Path, binding: dict[str, Any]) -> None:
    job = read_json(folder / "job.json")
    # In case the supervisor is gone, and a library that hangs holds the GIL.
    signal.alarm(min(math.ceil(job["seconds"]) + 10, 2**31 - 1))
    comm = Comm()
    try:
        comm = clocked_world() if job["workers"] > 1 else comm
        if comm.size != job["workers"]:
            raise RuntimeError(
                f"expected {job['ranks']} ranks and found {comm.size}: the launcher is not that of mpi4py's MPI"
            )
        if comm.rank == 0:
            Thread(target=_end_with_supervisor, args=(folder,), daemon=True).start()
        measure(folder, job, binding, comm)
    except BaseException as error:
        traceback.print_exc()
        status, message = _outcome(error, f"rank {comm.rank}: " if comm.size > 1 else "")
        write_json(folder / "error.json", {"status": status, "message": message})
        if comm.size > 1:
            comm.mpi.Abort(1)
        os._exit(1)


if __name__ == "__main__":
    atexit.register(gc.freeze)
    main(Path(sys.argv[1]), json.loads(sys.argv[2]))
