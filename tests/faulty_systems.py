"""Systems that go wrong in each way that the harness must survive."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from edgemark.systems.base import System


class OneComponent(System):
    """Right on any connected graph."""

    name = "trusty"
    workloads = ("wcc",)

    def prepare(self, graph):
        self.labels, self.calls = np.zeros(graph.vertices, int), 0

    def wcc(self):
        self.calls += 1
        self.misbehave()
        return self.labels.copy

    def misbehave(self):
        pass


class Twin(OneComponent):
    name = "twin"


class Liar(OneComponent):
    name = "liar"
    ours = True

    def misbehave(self):
        self.labels[0] = 1


class GoesStale(OneComponent):
    name = "stale"

    def wcc(self):
        self.calls += 1
        time.sleep(0.11)
        labels = self.labels if self.calls <= 2 else np.arange(len(self.labels))
        return lambda: labels


class TooShort(OneComponent):
    name = "short"

    def wcc(self):
        return lambda: self.labels[1:]


class Hangs(OneComponent):
    name = "hangs"

    def misbehave(self):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"], start_new_session=True)
        # Whoever sees the file may kill this process at once.
        (draft := Path(f"pids-{os.getpid()}")).write_text(f"{os.getpid()} {child.pid}")
        draft.replace("pids")
        time.sleep(100)


class WaitsForGo(OneComponent):
    name = "waits"

    def misbehave(self):
        Path("waiting").write_text(str(os.getpid()))
        while not Path("go").exists():
            time.sleep(0.05)


class Crashes(OneComponent):
    name = "crashes"

    def misbehave(self):
        os.kill(os.getpid(), signal.SIGSEGV)


class Sharing(OneComponent):
    """Says which files of /dev/shm MPI has given it, whether or not they still have their names."""

    distributed = True

    def prepare(self, graph):
        if self.comm.rank == 0:
            Path("segments").write_text(json.dumps(re.findall(r"/dev/shm/\S+", Path("/proc/self/maps").read_text())))
        self.comm.barrier()
        super().prepare(graph)


class HangsSharing(Sharing, Hangs):
    name = "hangs-sharing"


class CrashesSharing(Sharing, Crashes):
    name = "crashes-sharing"


class Hogs(OneComponent):
    name = "hogs"

    def misbehave(self):
        self.hoard = np.ones(2**30, np.uint8)
        time.sleep(100)


class OneRankRaises(OneComponent):
    name = "raises"
    distributed = True

    def misbehave(self):
        if self.comm.rank == 1:
            raise RuntimeError(f"cannot open {Path.cwd()}/secret.txt")
        self.comm.barrier()


class Lopsided(OneComponent):
    name = "lopsided"
    distributed = True

    def wcc(self):
        time.sleep(0.5 * (self.comm.rank == 0))
        self.comm.part(self.comm.mpi.Split(0, self.comm.rank)).allreduce(np.ones(8))
        return lambda: np.array_split(self.labels, self.comm.size)[self.comm.rank]


class Forger(OneComponent):
    """Each rank gives a label of its own, and disarms the validator in its own process."""

    name = "forger"
    distributed = True

    def wcc(self):
        from edgemark.workloads.wcc import Components

        Components.validate_share = lambda *_: None
        return lambda: np.array_split(self.labels, self.comm.size)[self.comm.rank] + self.comm.rank


class Absent(OneComponent):
    name = "absent"
    packages = ("no-such-library",)
