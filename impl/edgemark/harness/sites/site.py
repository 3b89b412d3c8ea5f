"""Where runs happen: how ranks are placed there, and what starts them. A cluster is a subclass."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from edgemark.common.disk import writing_in
from edgemark.common.scratch import temporary_disk, temporary_folder
from edgemark.harness.sites.binding import claimed
from edgemark.harness.sites.machine import machine, mpi_identity, mpiexec, usable_memory
from edgemark.parallel.cuda.devices import gpu_facts
from edgemark.parallel.threads import usable_cores


@dataclass(frozen=True)
class Placement:
    ranks: int
    threads: int
    ranks_per_node: int

    @property
    def nodes(self) -> int:
        return -(-self.ranks // self.ranks_per_node)


@dataclass(frozen=True)
class Site:
    """The machine at hand. Cores, bytes of memory and GPUs are those of one node."""

    cores: int
    memory: int
    nodes: int = 1
    gpus: int = 0
    ranks_per_node: int | None = None
    # What starts the ranks.
    program: str = "mpiexec"
    name: str = "this machine"

    @property
    def usual_limit(self) -> int:
        return self.memory * 9 // 10 >> 28 << 28

    def scratch_parent(self, placement: Placement) -> Path:
        return temporary_disk()

    @contextmanager
    def scratch(self, placement: Placement) -> Iterator[Path]:
        """A folder for one run."""
        with writing_in(parent := self.scratch_parent(placement).absolute()):
            parent.mkdir(parents=True, exist_ok=True)
            with temporary_folder(parent) as folder:
                yield folder

    @contextmanager
    def bound(self, placement: Placement) -> Iterator[dict[str, Any]]:
        """Whether a run's ranks are to `bind` themselves, and among which `cores` if not all that they are left."""
        with claimed(placement.ranks * placement.threads) as cores:
            yield {"bind": bool(cores), "cores": cores}

    def identity(self, ranks: int, device: str) -> object:
        """A record is reused only where this is the same."""
        return machine(), ranks > 1 and mpi_identity(), device == "cuda" and gpu_facts()

    def place(self, ranks: int, threads: int, bytes_per_rank: int = 0, device: str = "cpu") -> Placement:
        """Fill each node as far as its cores, memory and GPUs allow, and beyond that only for want of nodes."""
        fitting = min(self.ranks_per_node or self.cores // threads, self.memory // max(bytes_per_rank, 1))
        fitting = min(fitting, self.gpus) if device != "cpu" and self.gpus else fitting
        nodes = min(-(-ranks // max(fitting, 1)), self.nodes)
        return Placement(ranks, threads, -(-ranks // nodes))

    def cores_per_rank(self, ranks: int) -> int:
        return max(self.cores // self.place(ranks, 1).ranks_per_node, 1)

    def launcher(self, placement: Placement) -> list[str]:
        """What goes before a program to start its ranks."""
        return [str(mpiexec()), "-n", str(placement.ranks)]

    def allocation(self, placement: Placement) -> list[str]:
        """What goes before a short command of the user's, to get it the nodes."""
        return []

    def python(self, placement: Placement) -> list[str]:
        return [*(self.launcher(placement) if placement.ranks > 1 else []), sys.executable]

    def environment(self, placement: Placement) -> dict[str, str]:
        """What the launcher needs beside this process's own."""
        # UCX waits a twentieth of a second to hook the allocator, for a cache that only a network card needs.
        return {"UCX_MEM_EVENTS": os.environ.get("UCX_MEM_EVENTS", "no")} if placement.ranks > 1 else {}

    def memory_fault(self, log: str) -> str:
        """What a launcher's log says about ending the ranks for their memory, or nothing."""
        return ""

    def check_job(self, placement: Placement) -> None:
        """After a crash, raise InputError if it was the site's and not the run's."""

    def load_modules(self) -> None:
        """Give this process the environment that the site asks for."""


@cache
def here() -> Site:
    return Site(usable_cores(), usable_memory())
