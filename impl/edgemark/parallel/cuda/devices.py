"""Whether there is a GPU, and which one a rank uses. CUDA's packages are imported only when that is asked."""

import os
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from edgemark.parallel.mpi.comm import Comm

DEVICES = ("cpu", "cuda")
SIMULATOR = "simulator"


def simulated() -> bool:
    """Whether numba interprets kernels on the CPU. That checks their logic, and says nothing of their speed."""
    return os.environ.get("NUMBA_ENABLE_CUDASIM", "0") not in ("", "0")


@cache
def why_no_gpu() -> str:
    """Why kernels cannot run here, or nothing."""
    try:
        version = metadata.version("numba-cuda")
        if simulated():
            return ""
        import cupy
        from numba import cuda
    except ImportError:
        return "CUDA's packages are not installed; in edgemark's folder, run: pip install '.[cuda]'"
    try:
        cupy.cuda.runtime.getDeviceCount()
    except cupy.cuda.runtime.CUDARuntimeError as error:
        return f"there is no usable GPU ({error if cupy.cuda.runtime.driverGetVersion() else 'no driver'})"
    return "" if cuda.is_available() else f"numba-cuda {version} cannot use the GPU or find NVVM"


@cache
def gpu_facts() -> dict[str, Any] | None:
    """What a record says of this node's GPUs, or None. It is reused only where all of this is the same."""
    if why_no_gpu():
        return None
    compiler = {"numba-cuda": metadata.version("numba-cuda")}
    if simulated():
        return {"name": SIMULATOR, "count": 0} | compiler
    import cupy

    runtime = cupy.cuda.runtime
    facts = runtime.getDeviceProperties(0)
    return compiler | {
        "name": facts["name"].decode(),
        "count": runtime.getDeviceCount(),
        "memory_gib": round(facts["totalGlobalMem"] / 2**30),
        "driver": runtime.driverGetVersion(),
        "cupy": cupy.__version__,
    }


def choose_gpu(comm: Comm) -> bool:
    """Collective. Deal each node's GPUs out to its ranks, in turn. Return whether every rank has its own."""
    if simulated():
        return False
    import cupy
    from numba import cuda

    nodes, count = comm.allgather(os.uname().nodename), cupy.cuda.runtime.getDeviceCount()
    place = nodes[: comm.rank].count(nodes[comm.rank])
    # Both libraries use the GPU's primary context, so each can work on the other's memory.
    cupy.cuda.Device(place % count).use()
    cuda.select_device(place % count)
    # By bus id, since a launcher may have shown each rank a different GPU as its only one.
    taken = comm.allgather((nodes[comm.rank], cupy.cuda.Device().pci_bus_id))
    return len(set(taken)) == comm.size


def on_host(array: Any) -> np.ndarray:
    """An array of either device."""
    return array if isinstance(array, np.ndarray) else np.asarray(array.get())


def synchronize() -> None:
    """Wait for all that this process has queued on its GPU, in any stream and from any library."""
    if not simulated():
        import cupy

        cupy.cuda.runtime.deviceSynchronize()
