"""The serial share of a phase, as Amdahl's law has it, from how long its cores worked.

If a phase is `serial` seconds on one core and `parallel` on all, its wall time is serial + parallel and its work
serial + cores × parallel. Both are measured, which gives the two.
"""

import os
from contextlib import suppress
from dataclasses import dataclass
from time import process_time

import psutil

from edgemark.parallel.pool import ThreadPool


@dataclass(frozen=True)
class Effort:
    wall: float
    # The seconds of all cores, without those that they are known to have spent waiting.
    work: float

    def __add__(self, other: "Effort") -> "Effort":
        return Effort(self.wall + other.wall, self.work + other.work)

    def __truediv__(self, runs: int) -> "Effort":
        return Effort(self.wall / runs, self.work / runs)

    def serial_share(self, cores: int) -> float:
        """Of the time that it would take on one core. While all cores wait, as for a disk, it is serial too."""
        parallel = min(max(self.work - self.wall, 0) / (cores - 1), self.wall)
        serial = self.wall - parallel
        return serial / (serial + cores * parallel)


def seconds_of_work(with_programs: bool) -> float:
    """So far, by this process's threads, and perhaps by the programs that it has started, which are dear to find."""
    seconds = process_time() - ThreadPool.seconds_spun + sum(os.times()[2:4])
    for child in psutil.Process().children(recursive=True) if with_programs else ():
        with suppress(psutil.Error):
            seconds += sum(child.cpu_times()[:4])
    return seconds
