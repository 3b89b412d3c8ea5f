"""Whether there is a GPU, which one a rank uses, and what it asks of it. CUDA's packages are imported only then."""

import os
from collections import Counter
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from edgemark.parallel.mpi.comm import Comm

DEVICES = ("cpu", "cuda")
SIMULATOR = "simulator"
# The kernels that this process had to compile.
COMPILED: list[str] = []
_counters: Counter[str] = Counter()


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
    if isinstance(array, np.ndarray):
        return array
    from edgemark.parallel.cuda.gpu import to_host

    return to_host(array)


def synchronize() -> None:
    """Wait for all that this process has queued on its GPU, in any stream and from any library."""
    count("synchronisations")
    drain()


def drain() -> None:
    """The same for a clock, whose waits are not the system's."""
    if not simulated():
        import cupy

        cupy.cuda.runtime.deviceSynchronize()


def count(name: str, amount: int = 1) -> None:
    _counters[name] += amount


def count_into(counters: Counter[str]) -> None:
    """From now on, add our kernels' launches there, and all copies and waits that go through CuPy."""
    global _counters
    _counters = counters
    _count_copies()


@cache
def _count_copies() -> None:
    """CuPy reads from the GPU by `get` alone: for `int(array)` too, and for the size of what a mask selects."""
    from edgemark.parallel.cuda.gpu import xp

    get, put = xp.ndarray.get, xp.ndarray.set

    def counted_get(array: Any, *how: Any, **options: Any) -> Any:
        count("bytes_to_host", array.nbytes)
        count("synchronisations", options.get("blocking", True))
        return get(array, *how, **options)

    def counted_set(array: Any, *how: Any, **options: Any) -> None:
        count("bytes_to_device", array.nbytes)
        put(array, *how, **options)

    xp.ndarray.get, xp.ndarray.set = counted_get, counted_set


def process_counters() -> dict[str, int]:
    """Of the whole process. CuPy's pool gives nothing back, so what it holds is the most that it ever did."""
    from edgemark.parallel.cuda.gpu import xp

    return {"kernels_compiled": len(COMPILED), "device_peak_bytes": xp.get_default_memory_pool().total_bytes()}


def memory() -> int:
    """The bytes that the GPU has, free or not, so that what is derived from them is the same in every run."""
    from edgemark.parallel.cuda.gpu import xp

    return int(xp.get_default_memory_pool().get_limit() or xp.cuda.runtime.memGetInfo()[1])
