"""Systems whose jobs Slurm ends."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from edgemark.systems.base import System
from edgemark.systems.libraries.scipy import SciPy


class LosesItsNode(SciPy):
    """Only the first time."""

    name = "loses-its-node"

    def prepare(self, graph):
        if not Path("seen").exists():
            Path("seen").write_text(f"{tempfile.gettempdir()} {os.environ['LOADED']}")
            Path("/run/cluster/power").write_text("off\n")
            time.sleep(200)
        super().prepare(graph)


class Overstays(System):
    name = "overstays"
    workloads = ("wcc",)

    def prepare(self, graph):
        subprocess.run(["scontrol", "update", f"JobId={os.environ['SLURM_JOB_ID']}", "EndTime=now+1"], check=True)
        time.sleep(200)


class Overeats(System):
    """The supervisor cannot see the memory of ranks that srun started."""

    name = "overeats"
    workloads = ("wcc",)
    distributed = True

    def prepare(self, graph):
        self.hoard = np.ones(self.comm.rank * 3 * 2**30, np.uint8)
        time.sleep(200)
