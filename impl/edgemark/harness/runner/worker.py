"""One rank of a run: `python -m edgemark.harness.runner.worker FOLDER BINDING`.

It reads FOLDER/job.json, times the system, and leaves its answers and figures there. It judges nothing.
"""

import gc

# Imports make hardly any garbage, and searching them for it takes a tenth of a short launch.
gc.disable()

import atexit
import json
import os
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from edgemark.common.discovery import loaded_file, named_subclasses
from edgemark.harness.runner.clock import clocked_world
from edgemark.harness.runner.rank import serve
from edgemark.harness.runner.timing import Job, Timing
from edgemark.harness.sites.binding import bind
from edgemark.parallel.cuda.devices import choose_gpu
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.segments import host
from edgemark.parallel.threads import allowed_cores
from edgemark.systems.base import System


def measure(binding: dict[str, Any], folder: Path, job: Job, comm: Comm) -> None:
    hosts = comm.allgather(host())
    has_own_cores = binding["bind"] and bind(comm, hosts[comm.rank], binding["count"], binding["cores"])
    timing = Timing(_system(job), job, folder, comm)
    if has_own_cores and timing.system_class.pins_openmp:
        # OpenMP reads these as the library is loaded, which a system leaves to `prepare`.
        os.environ.update(OMP_PLACES="cores", OMP_PROC_BIND="spread")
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
    """The registry comes last, since importing it doubles the time that a rank takes to start."""
    files = [Path(file).resolve() for file in job["plugins"] if file.endswith(".py")]
    for module in [import_module(job["module"])] if job["module"] else list(map(loaded_file, files)):
        for system in named_subclasses(module, System):
            if system.name == job["system"]:
                return system
    from edgemark.harness.suites.plugins import registry

    return registry(map(Path, job["plugins"])).systems[job["system"]]


if __name__ == "__main__":
    atexit.register(gc.freeze)
    serve(Path(sys.argv[1]), clocked_world, partial(measure, json.loads(sys.argv[2])))
