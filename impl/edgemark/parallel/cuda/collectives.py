"""Collectives on arrays in a GPU's memory."""

import ctypes
from functools import cache

import numpy as np

from edgemark.parallel.cuda import devices
from edgemark.parallel.cuda.gpu import Array, to_device, to_host, xp
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import offsets_of


@cache
def mpi_reads_gpus() -> bool:
    """Whether MPI is CUDA-aware. MPICH and Open MPI answer the same question."""
    from mpi4py import MPI

    query = getattr(ctypes.CDLL(MPI.__file__), "MPIX_Query_cuda_support", None)
    return bool(query and query())


def alltoallv(comm: Comm, items: Array, counts: np.ndarray) -> tuple[Array, np.ndarray]:
    """Collective. `Comm.alltoallv` for a flat array on the GPU. The counts are on the host."""
    if comm.size == 1:
        return items, counts
    arriving = comm.alltoall(counts.astype(np.int64))
    return _exchanged(comm, items, counts, offsets_of(counts)[:-1], arriving), arriving


def allgatherv(comm: Comm, items: Array) -> Array:
    """Collective. `Comm.allgatherv` for a flat array on the GPU."""
    if comm.size == 1:
        return items.copy()
    arriving, counts = comm.allgather_array(np.array([len(items)]))[:, 0], np.full(comm.size, len(items))
    comm.counters["messages"] += len(items) * (comm.size - 1)
    return _exchanged(comm, items, counts, np.zeros_like(counts), arriving)


def _exchanged(comm: Comm, items: Array, counts: np.ndarray, starts: np.ndarray, arriving: np.ndarray) -> Array:
    """Straight between GPUs where MPI can do that in one piece, and otherwise through the host."""
    total = int(arriving.sum())
    most = max(comm.allgather(max(len(items), total)))
    if mpi_reads_gpus() and most * items.itemsize <= comm.largest_count:
        items, received = xp.ascontiguousarray(items), xp.empty(total, items.dtype)
        # MPI knows nothing of streams.
        devices.synchronize()
        comm.alltoallv_into(items, counts, starts, received, arriving, most)
        return received
    staged = np.empty(total, items.dtype)
    comm.alltoallv_into(to_host(items), counts, starts, staged, arriving, most)
    return to_device(staged)
