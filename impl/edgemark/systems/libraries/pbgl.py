"""The Parallel Boost Graph Library, through our driver, under the Open MPI that Boost.MPI was built with."""

import shutil
import subprocess
import tempfile
import weakref
from functools import cache
from pathlib import Path

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined, System
from edgemark.systems.libraries.native import built, has_header
from edgemark.systems.libraries.weighted import require_no_weights

_COMPILER, _LAUNCHER = "mpicxx.openmpi", "mpiexec.openmpi"
_LIBRARIES = ["-march=native", "-lboost_graph_parallel", "-lboost_mpi", "-lboost_serialization"]


class ParallelBGL(System):
    name = "pbgl"
    summary = "The Parallel Boost Graph Library, on MPI ranks"
    workloads = ("pagerank",)
    distributed = starts_ranks = optional = True
    installer = "apt install g++ libboost-graph-parallel-dev libboost-mpi-dev"

    @classmethod
    def versions(cls) -> dict[str, str | None]:
        return {"boost": _boost_version()}

    def prepare(self, graph: Graph) -> None:
        require_no_weights(self.params)
        driver = built(Path(__file__).with_suffix(".cpp"), _LIBRARIES, _COMPILER)
        self.scratch, self.vertices = tempfile.TemporaryDirectory(), graph.vertices
        graph.offsets.tofile(Path(self.scratch.name, "offsets.bin"))
        graph.targets.tofile(Path(self.scratch.name, "targets.bin"))
        command = [_LAUNCHER, "-n", str(self.ranks), str(driver), self.scratch.name]
        self.driver = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        weakref.finalize(self, self.driver.communicate)
        if self._reply("ready") != self.ranks:
            raise RuntimeError(f"{_LAUNCHER} started unrelated ranks")

    def pagerank(self, iterations: int, damping: float, tolerance: float = 0) -> Answer:
        if tolerance:
            raise Declined("its PageRank runs a fixed number of iterations")
        print(iterations, damping, file=self.driver.stdin, flush=True)
        self.own_seconds = self._reply("seconds")
        files = [Path(self.scratch.name, f"ranks-{rank}.bin") for rank in range(self.ranks)]
        return lambda: np.concatenate([np.fromfile(file) for file in files]) / self.vertices

    def _reply(self, word: str) -> float:
        for line in self.driver.stdout or ():
            if line.startswith(word):
                return float(line.split()[1])
        raise RuntimeError(f"the driver ended with status {self.driver.wait()}")


@cache
def _boost_version() -> str | None:
    if not (shutil.which(_LAUNCHER) and has_header("boost/graph/distributed/page_rank.hpp", _COMPILER)):
        return None
    linked = subprocess.check_output([_COMPILER, "-print-file-name=libboost_graph_parallel.so"], text=True).strip()
    return Path(linked).resolve().name.partition(".so.")[2] or None
