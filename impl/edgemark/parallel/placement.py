"""Where an engine runs: the `comm`, `threads` and `device` that every door takes."""

import os
from typing import Any

from edgemark.common.errors import InputError
from edgemark.common.parameters import Parameter
from edgemark.parallel.cuda.devices import DEVICES, choose_gpu, why_no_gpu
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.threads import usable_cores

COUNT = Parameter(int, None, "", least=1)
_DEVICE = Parameter(str, None, "", choices=DEVICES)


def placed(
    engine: str, comm: Any, threads: int | None, device: str, *, on_ranks: bool = True, on_gpu: bool = True
) -> tuple[Comm, int, bool]:
    """Collective. Check all three against what `engine` can do, and give each rank its GPU.

    Return the ranks, the threads of each, and whether it is on a GPU. With None, a node's ranks share its cores.
    """
    comm, cuda = Comm.of(comm), _DEVICE.parse("device", device) == "cuda"
    if comm.size > 1 and not on_ranks:
        raise InputError(f"{engine} runs on one rank, not {comm.size}")
    if cuda and (reason := why_no_gpu() if on_gpu else f"{engine} does not run on a GPU"):
        raise InputError(reason)
    if cuda and comm.size > 1:
        choose_gpu(comm)
    if threads is None:
        threads = max(usable_cores() // comm.allgather(os.uname().nodename).count(os.uname().nodename), 1)
    return comm, COUNT.parse("threads", threads), cuda
