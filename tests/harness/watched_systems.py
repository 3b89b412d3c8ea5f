"""Real systems, which tell what the harness does with them."""

import itertools
import json
import os
import time
from pathlib import Path

from edgemark.systems.base import System
from edgemark.systems.libraries.graphblas import GraphBLAS
from edgemark.systems.ours.dynamic import Dynamic
from edgemark.systems.ours.multilevel import Multilevel
from edgemark.systems.ours.pregel import PregelSystem
from edgemark.systems.ours.rptrees import RPTrees
from edgemark.systems.ours.structure import Structure
from numba.core import event


class Pinned(GraphBLAS):
    """Says which cores each of its threads may run on."""

    name = "pinned"

    def run(self, query):
        answer = super().run(query)
        threads = Path("/proc/self/task").iterdir()
        Path("cores").write_text(json.dumps([[*os.sched_getaffinity(int(thread.name))] for thread in threads]))
        return answer


class Paced(PregelSystem):
    """Its runs are so long that no usual stall of the first makes it seem to keep its answer."""

    name = "paced"

    def run(self, query):
        time.sleep(0.01)
        return super().run(query)


class CompileWatcher(System):
    """Fails if numba so much as loads a kernel after the rehearsal, which is the first system made."""

    made = itertools.count()

    def prepare(self, graph):
        self.rehearsing = next(self.made) == 0
        self.watched(super().prepare, graph)

    def run(self, query):
        return self.watched(super().run, query)

    def watched(self, work, argument):
        with event.install_recorder("numba:compiler_lock") as recorder:
            result = work(argument)
        assert self.rehearsing or not recorder.buffer, "compiled in a timed phase"
        return result


class WatchedPregel(CompileWatcher, PregelSystem):
    name = "watched"


class WatchedStructure(CompileWatcher, Structure):
    name = "watched-structure"


class WatchedDynamic(CompileWatcher, Dynamic):
    name = "watched-dynamic"


class WatchedMultilevel(CompileWatcher, Multilevel):
    name = "watched-multilevel"


class WatchedTrees(CompileWatcher, RPTrees):
    name = "watched-trees"
