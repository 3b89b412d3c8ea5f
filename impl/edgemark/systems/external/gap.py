"""The GAP Benchmark Suite (Beamer, Asanović and Patterson, 2015), as built in GAP_HOME.

Its programs load a graph, time some trials, and print no answer. So a run takes the time of a trial, and its verifier's
word. Its binary format holds the reversed arcs too, which it therefore gets for free.
"""

import os
import re
import tempfile
from functools import cache
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import IO, Any, ClassVar, NoReturn

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph, transpose
from edgemark.systems.base import Answer, Declined, Evidence, System, Vouched
from edgemark.systems.external.calling import call, printed_in, start_starter
from edgemark.systems.reordering import Renumbering, with_reorder
from edgemark.workloads.base import Query, WrongAnswer

_PROGRAMS = {"pagerank": "pr_spmv", "bfs": "bfs", "sssp": "sssp", "wcc": "cc", "triangles": "tc", "betweenness": "bc"}
_DELTA = Parameter(int, None, "the width of a bucket; unless given, the fastest is sought off the clock", least=1)
# It prints a time to this, and takes this distance for infinity.
_TICK, _INFINITY = 1e-5, 2**30 - 1
_SECONDS_OF_TRIALS, _MOST_TRIALS = 0.04, 32
_DELTA_STEP = 3
# Linux may start its threads on one core, which can make a short first trial several times as long.
_BOUND = ("env", "OMP_PROC_BIND=spread")


class GAP(System):
    name = "gap"
    summary = "The GAP Benchmark Suite, in C++ and OpenMP, as built in GAP_HOME"
    workloads = threaded = tuple(_PROGRAMS)
    options: ClassVar = with_reorder(workloads, {"sssp": {"delta": _DELTA}})
    optional = starts_afresh = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        start_starter()
        self.folder, self.delta = tempfile.TemporaryDirectory(), self.settings.get("delta")
        self.file = Path(self.folder.name, "graph.wsg" if self.workload == "sssp" else "graph.sg")
        # By source, the edges that a verified run covers.
        self.covered: dict[int, int] = {}

    @classmethod
    def missing(cls) -> str:
        if "GAP_HOME" not in os.environ:
            return "not found; build github.com/sbeamer/gapbs, and set GAP_HOME to its folder"
        absent = [name for name in _PROGRAMS.values() if not os.access(_program(name), os.X_OK)]
        return f"GAP_HOME lacks {', '.join(absent)}; run make there" if absent else ""

    @classmethod
    def joins_unnamed(cls) -> bool:
        return not cls.missing()

    @classmethod
    def versions(cls) -> dict[str, str | None]:
        """It has no version, so its binaries' hash stands for one."""
        return {cls.name: None if cls.missing() else _hash_of(*map(_program, _PROGRAMS.values()))}

    def prepare(self, graph: Graph) -> None:
        self.renumbering = Renumbering.for_cache(graph, self.workload) if self.settings.get("reorder") else None
        self.graph = self.renumbering.graph if self.renumbering else graph

    def run(self, query: Query) -> Answer:
        """The first run is a process's first trial, and any other the mean of the trials after it."""
        query = self.renumbering.query(query) if self.renumbering else query
        # It sums only over sources of its own choosing, so each of ours is a trial.
        parts = [{"source": source} for source in query["sources"]] if "sources" in query else [query]
        if self.own_seconds is None:
            self._require_its_problem(query)
            with self.file.open("wb") as file:
                _serialise(file, self.graph)
            if self.workload == "sssp":
                self.reported["delta"] = self.delta = self.delta or self._fastest_delta(query)
            self.own_seconds = sum(self._trials(part, 1)[0] for part in parts)
        else:
            further = min(int(_SECONDS_OF_TRIALS / self.own_seconds) + 1, _MOST_TRIALS)
            self.own_seconds = sum(fmean(self._trials(part, 1 + further)[1:]) for part in parts)
        return Evidence(lambda: self._verify(parts))

    def _require_its_problem(self, query: Query) -> None:
        weights = self.graph.weights
        if len(query.get("sources", ())) > _MOST_TRIALS:
            raise Declined(f"it starts again for each source that is named, so it is given {_MOST_TRIALS} at most")
        if self.workload == "pagerank" and ("tolerance" in query or query["damping"] != 0.85 or weights is not None):
            raise Declined("its PageRank is compared only unweighted, at a damping of 0.85, for a count of iterations")
        if weights is not None and not ((weights == np.floor(weights)) & (weights < _INFINITY)).all():
            raise Declined("it takes only whole weights below 2^30")

    def _printed(self, query: Query, *flags: object) -> str:
        """Of two flags alike, it takes the last."""
        words = [_program(_PROGRAMS[self.workload]), "-f", self.file]
        given = {"-r": query.get("source"), "-d": self.delta, "-i": query.get("iterations")}
        given |= {"-t": 0} if self.workload == "pagerank" else {}
        words += [word for flag in given.items() if flag[1] is not None for word in flag]
        with tempfile.TemporaryDirectory() as folder:
            self.own_peak = max(call(list(map(str, [*words, *flags])), Path(folder), _BOUND), self.own_peak or 0)
            return printed_in(Path(folder))

    def _trials(self, query: Query, count: int, *flags: object) -> list[float]:
        times = re.findall(r"^Trial Time: +(\S+)", self._printed(query, "-n", count, *flags), re.MULTILINE)
        return [max(float(time), _TICK) for time in times]

    def _fastest_delta(self, query: Query) -> int:
        """Time is a valley in delta. Walk up and down it from a mean weight over the mean degree, while it falls."""
        graph = self.graph
        assert graph.weights is not None
        seconds = cache(lambda delta: min(self._trials(query, 2, "-d", delta)))
        best = int(np.clip(graph.weights.sum() * graph.vertices / max(graph.arcs, 1) ** 2, 1, _INFINITY))
        for factor in _DELTA_STEP, 1 / _DELTA_STEP:
            # Two steps ahead, so that one noisy time does not end the walk.
            while True:
                ahead = [min(max(round(best * factor**steps), 1), _INFINITY) for steps in (1, 2)]
                if (found := min(best, *ahead, key=seconds)) == best:
                    break
                best = found
        return best

    def _verify(self, parts: list[Query]) -> NoReturn:
        converged = ["-i", 1000, "-t", 1e-4] if self.workload == "pagerank" else []
        for query in parts:
            if (source := query.get("source", 0)) not in self.covered:
                printed = self._printed(query, "-n", 1, "-v", "-a", *converged)
                if not re.search(r"^Verification: +PASS", printed, re.MULTILINE):
                    raise WrongAnswer("its own verifier rejects its answer")
                self.covered[source] = self._edges_covered(query, printed)
        self.reported["edges"] = fmean(self.covered.values()) * len(parts)
        if self.workload == "triangles":
            raise Vouched("Its own verifier passed a run. It counts the total alone, and not each vertex's triangles.")
        if self.workload == "betweenness":
            raise Vouched("Its own verifier passed a run from each source. It scales its scores, in single precision.")
        if converged:
            raise Vouched(
                "Its own verifier passed a run to convergence. The timed runs make the fixed count of iterations, "
                "in single precision, and let the rank of sinks leak."
            )
        raise Vouched("Its own verifier passed a run, and its count of components or of vertices reached is SciPy's.")

    def _edges_covered(self, query: Query, printed: str) -> int:
        """Its verifier cannot tell whether it was given our problem, so the count that it prints must be SciPy's."""
        from scipy.sparse.csgraph import breadth_first_order, connected_components

        graph = self.graph
        if self.workload == "pagerank":
            return int(graph.edges * query["iterations"])
        if self.workload in ("triangles", "betweenness"):
            return graph.edges
        if self.workload == "wcc":
            right, edges = connected_components(graph.matrix(), connection="weak")[0], graph.edges
        else:
            reached = breadth_first_order(graph.matrix(), query["source"], return_predecessors=False)
            right, edges = len(reached), int(graph.degrees()[reached].sum()) // (1 if graph.directed else 2)
        counted = re.search(r"^(?:There are|BFS Tree has|SSSP Tree reaches) (\d+)", printed, re.MULTILINE)
        if counted and int(counted[1]) == right:
            return edges
        if graph.weights is not None and graph.weights.sum() >= _INFINITY:
            raise Declined("it takes a distance of 2^30 for infinity")
        raise WrongAnswer(f"it counts {counted[1] if counted else 'nothing'} where SciPy counts {right}")


def _program(name: str) -> Path:
    return Path(os.environ["GAP_HOME"], name).absolute()


@cache
def _hash_of(*programs: Path) -> str:
    return sha256(b"".join(program.read_bytes() for program in programs)).hexdigest()[:12]


def _serialise(file: IO[bytes], graph: Graph) -> None:
    """As its `.sg` and `.wsg`: a flag, the counts, then offsets, and 32-bit neighbours each beside any weight."""
    file.write(bytes([graph.directed]) + np.array([graph.arcs, graph.vertices], np.int64).tobytes())
    rows = graph.offsets, graph.targets, np.empty(0) if graph.weights is None else graph.weights
    for offsets, targets, weights in [rows, transpose(*rows, graph.vertices)] if graph.directed else [rows]:
        file.write(np.ascontiguousarray(offsets, np.int64).data)
        arcs = np.column_stack([targets, weights]) if len(weights) else targets
        file.write(np.ascontiguousarray(arcs, np.int32).data)
