"""Where the ranks' time goes: computing, communicating, or waiting for each other.

A collective ends at about the same moment on all its ranks, so the least time that any spends in it is the
transfer, and the rest is waiting. The total time blocked on single messages is split alike.
A run gains nothing but two readings of the clock for each call.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.segments import start_mpi

_COLLECTIVES = ("Allgather", "Allgatherv", "Allreduce", "Alltoall", "Alltoallv", "Barrier", "Bcast", "allgather")


@dataclass
class _Log:
    # Each communicator with the seconds of its collectives, in the order of first use.
    collectives: dict[int, tuple[Any, list[float]]] = field(default_factory=dict)
    # Starting messages to single ranks, and waiting for them.
    posting: float = 0
    blocked: float = 0


_log = _Log()


def clocked_world() -> Comm:
    """All ranks, on a communicator that times its calls. So do those that are split from it."""
    from mpi4py import MPI

    class Request(MPI.Request):
        def Wait(self, status: Any = None) -> Any:
            start = perf_counter()
            done = super().Wait(status)
            _log.blocked += perf_counter() - start
            return done

    def collective(call: Callable[..., Any]) -> Callable[..., Any]:
        def timed(mpi: Any, *arguments: Any, **options: Any) -> Any:
            start = perf_counter()
            result = call(mpi, *arguments, **options)
            _log.collectives.setdefault(id(mpi), (mpi, []))[1].append(perf_counter() - start)
            return result

        return timed

    def posted(call: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            start = perf_counter()
            request = call(*arguments, **options)
            _log.posting += perf_counter() - start
            return Request(request)

        return timed

    methods = {name: collective(getattr(MPI.Intracomm, name)) for name in _COLLECTIVES}
    methods |= {name: posted(getattr(MPI.Intracomm, name)) for name in ("Isend", "Irecv")}
    methods["Split"] = collective(lambda mpi, *arguments: type(mpi)(MPI.Intracomm.Split(mpi, *arguments)))
    return Comm(type("Clocked", (MPI.Intracomm,), methods)(start_mpi().mpi))


class Clock:
    """Keeps the calls of the last block that it was entered for."""

    def __init__(self, comm: Comm) -> None:
        self.comm = comm

    def __enter__(self) -> None:
        global _log
        _log = self.log = _Log()
        self.start = perf_counter()

    def __exit__(self, *_: object) -> None:
        global _log
        self.elapsed, _log = perf_counter() - self.start, _Log()

    @property
    def inside(self) -> float:
        """This rank's seconds in MPI, which spins while it waits."""
        return self.log.posting + self.log.blocked + sum(sum(spent) for _, spent in self.log.collectives.values())

    def shares(self, slowest: float) -> dict[str, float]:
        """Collective: the mean rank's shares of the slowest rank's seconds. One that ends early waits."""
        from mpi4py import MPI

        moving = self.log.posting + min(self.comm.allgather(self.log.blocked))
        for mpi, spent in self.log.collectives.values():
            least = np.array(spent)
            if mpi != MPI.COMM_NULL:
                mpi.Allreduce(MPI.IN_PLACE, least, MPI.MIN)
            moving += least.sum()
        own = self.elapsed - self.inside, moving
        compute, communication = np.mean(self.comm.allgather(own), axis=0) / slowest
        return {"compute": compute, "communication": communication, "waiting": max(1 - compute - communication, 0)}
