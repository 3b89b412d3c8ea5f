"""The latency and bandwidth between two ranks on this machine: `mpiexec -n 2 python -m edgemark.harness.sites.link`."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np

from edgemark.common.digests import digest
from edgemark.common.files import read_json, write_json
from edgemark.common.shapes import has_shape
from edgemark.harness.runner.launch import environment, launcher
from edgemark.harness.runner.tree import run_ranks
from edgemark.harness.sites.machine import machine, mpi_identity, mpiexec
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.segments import start_mpi

_LARGE_BYTES, _TRIALS, _MOST_SECONDS = 2**22, 200, 60


def measured_link(folder: Path) -> dict[str, float] | None:
    """In seconds, and bytes a second each way. It is measured once, and kept in `folder`. None where it cannot be."""
    path = folder / f"link-{digest(machine(), mpi_identity(), Path(__file__).read_bytes())}.json"
    with suppress(OSError, ValueError):
        if has_shape(kept := read_json(path), {"latency": float, "bandwidth": float}):
            return dict(kept)
    if machine()["cores"] < 2 or not mpiexec():
        return None
    command = [*launcher(2), "-P", "-m", "mpi4py", "-m", __name__]
    try:
        done = run_ranks(command, environment(1), _MOST_SECONDS)
        write_json(path, json.loads(done.stdout.rpartition("link:")[2]))
    except (subprocess.TimeoutExpired, ValueError):
        return None
    return dict(read_json(path))


def _exchange_seconds(comm: Comm, size: int) -> float:
    """MPI's own, as a stated network's would be."""
    (leaving, arriving), other, times = np.ones((2, size), np.uint8), 1 - comm.rank, []
    for _ in range(_TRIALS):
        start = perf_counter()
        comm.mpi.Sendrecv(leaving, other, recvbuf=arriving, source=other)
        times.append(perf_counter() - start)
    return median(times)


if __name__ == "__main__":
    world = start_mpi()
    latency, large = (_exchange_seconds(world, size) for size in (8, _LARGE_BYTES))
    if world.rank == 0:
        print("link:", json.dumps({"latency": latency, "bandwidth": _LARGE_BYTES / large}))
