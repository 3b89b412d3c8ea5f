"""Our Pregel engine: as a base for users' vertex programs, and running ours."""

from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter, settle
from edgemark.engines import pregel
from edgemark.engines.pregel import Pregel, Program, Result, Saving, Transport
from edgemark.graph.csr import VERTEX, Graph
from edgemark.parallel.partition import offsets_of
from edgemark.systems.base import Answer, Declined, System
from edgemark.systems.capacities import FlowNetwork
from edgemark.systems.reordering import Renumbering
from edgemark.systems.weighted import follows_weights, for_pagerank

_SAVING = {
    "checkpoint": Parameter(str, None, "a folder to save the run in, and resume it from"),
    "every": Parameter(int, Saving.every, "supersteps between checkpoints", least=1),
}
_TRANSPORT = {
    "packing": Parameter(str, Transport.packing, "of messages", choices=("parallel", "serial", "pickle")),
    "buffers": Parameter(str, "reused", "between supersteps", choices=("reused", "fresh")),
    "budget": Parameter(
        float, Transport.budget / 2**20, "MiB that a rank packs before it sends", least=1e-6, unit=2**20
    ),
}
_PARTITION = {"partition": Parameter(str, "ranges", "of vertices among ranks", choices=("ranges", "multilevel"))}
_FORM = {
    "form": Parameter(str, "fastest", "`paper` runs the vertex program, even on one rank", choices=("fastest", "paper"))
}
_SUPERSTEPS = {"checkpoint": _SAVING["checkpoint"]} | _TRANSPORT | _FORM


class VertexSystem(System):
    """Runs `programs[workload]`. A query's `source` is awake at first, or else all vertices are.

    The program's parameters are taken from the query, and the answer is the vertices' values.
    """

    programs: ClassVar[dict[str, Program]]
    packages = ("numba", "numpy", "mpi4py")
    distributed = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "programs" in vars(cls):
            cls.workloads = cls.threaded = tuple(cls.programs)
            cls.on_cuda = tuple(workload for workload, program in cls.programs.items() if program.broadcasts)
            cls.options = vars(cls).get("options") or {
                workload: _SAVING | ({} if program.broadcasts else _TRANSPORT)
                for workload, program in cls.programs.items()
            }

    def program(self) -> Program:
        return self.programs[self.workload]

    def prepare(self, graph: Graph, bounds: np.ndarray | None = None) -> None:
        self.engine = self.engine_for(graph, bounds)

    def engine_for(self, graph: Graph, bounds: np.ndarray | None = None) -> Pregel:
        if self.device == "cuda" and "checkpoint" in self.settings:
            raise Declined("a run on a GPU keeps no checkpoints")
        # A subclass with options of its own may lack these.
        given = settle(_SAVING | _TRANSPORT, {}, self.name) | self.settings
        transport = Transport(given["packing"], int(given["budget"] * 2**20), given["buffers"] == "reused")
        saving = Saving(Path(given["checkpoint"]), given["every"]) if given.get("checkpoint") else None
        return Pregel(self.program(), graph, transport=transport, saving=saving, bounds=bounds, **self.placement)

    def run(self, query: dict[str, Any]) -> Answer:
        if hasattr(self, self.workload):
            return super().run(query)
        return self.supersteps([query["source"]] if "source" in query else None, **query).values

    def supersteps(self, start: list[int] | None = None, **query: Any) -> Result:
        result: Result = self.engine.run(start, **{name: query[name] for name in self.engine.program.parameters})
        if result.seconds_packing is not None:
            self.reported["packing_seconds"] = result.seconds_packing
        return result


class PregelSystem(VertexSystem):
    name = "pregel"
    summary = "Vertex programs in supersteps, compiled by numba, over MPI ranks and threads or GPUs"
    ours = True
    wide = ("pagerank", "bfs", "sssp")
    programs: ClassVar = {
        "pagerank": pregel.pagerank(),
        "bfs": pregel.BFS,
        "sssp": pregel.SSSP,
        "wcc": pregel.WCC,
        "cdlp": pregel.CDLP,
        "lcc": pregel.LCC,
        "hyperanf": pregel.hyperanf(5),
        "maxflow": pregel.MAXFLOW,
    }
    options: ClassVar = {
        workload: _SAVING | (_PARTITION if program.broadcasts else _TRANSPORT) for workload, program in programs.items()
    }
    options["maxflow"] |= _FORM
    # With `partition=multilevel`, which makes each part a range of vertices.
    renumbering: Renumbering | None = None

    def program(self) -> Program:
        if self.workload == "pagerank":
            return pregel.pagerank(follows_weights(self.params), "tolerance" in self.params)
        if self.workload in ("bfs", "wcc") and self.has_shortcuts():
            return pregel.UNSIGNED_BFS if self.workload == "bfs" else pregel.LEAST_ID
        return pregel.hyperanf(self.params["bits"]) if "bits" in self.params else super().program()

    def has_shortcuts(self) -> bool:
        """Ranks, a GPU, checkpoints and a study of messages all need the supersteps."""
        is_plain = all(self.settings.get(name, known.default) == known.default for name, known in _SUPERSTEPS.items())
        return self.comm.size == 1 and self.device == "cpu" and is_plain

    def prepare(self, graph: Graph, bounds: np.ndarray | None = None) -> None:
        if self.workload == "maxflow":
            lay_out = partial(pregel.Flows, threads=self.threads) if self.has_shortcuts() else self.engine_for
            self.network: FlowNetwork[Any] = FlowNetwork(graph, lay_out)
            return
        graph = for_pagerank(graph, self.params) if self.workload == "pagerank" else graph
        if self.settings.get("partition") == "multilevel" and 1 < self.comm.size <= graph.vertices:
            parts = _multilevel_parts(graph, self.comm.size, self.threads)
            self.renumbering = Renumbering(graph, np.argsort(parts, kind="stable").astype(VERTEX))
            graph, bounds = self.renumbering.graph, offsets_of(np.bincount(parts, minlength=self.comm.size))
        super().prepare(graph, bounds)

    def run(self, query: dict[str, Any]) -> Answer:
        if self.renumbering is None:
            return super().run(query)
        answer, places, comm = super().run(self.renumbering.query(query)), self.renumbering.places, self.comm
        return lambda: np.array_split(np.concatenate(comm.allgather(answer()))[places], comm.size)[comm.rank]

    def bfs(self, source: int) -> Answer:
        result = self.supersteps([source])
        if self.engine.program is pregel.UNSIGNED_BFS:
            return partial(result.values().view, np.int32)
        return partial(result.values, replacing=(pregel.UNREACHED, -1))

    def hyperanf(self, bits: int, seed: int) -> Answer:
        gains = np.trim_zeros(np.ravel(self.supersteps(seed=seed).log), "b")
        return lambda: gains.cumsum() if self.comm.rank == 0 else np.empty(0)

    def maxflow(self, source: int, sink: int) -> Answer:
        self.engine = engine = self.network.between(source, sink)
        if self.has_shortcuts():
            flows = engine.run(source, sink)
            return lambda: flows
        result = self.supersteps([source, sink], source=source, sink=sink, arcs=engine.graph.arcs)
        return lambda: np.maximum(engine.backend.weights - result.edges()["weight"], 0)


def _multilevel_parts(graph: Graph, parts: int, threads: int) -> np.ndarray:
    """Every rank computes the same ones."""
    from edgemark.engines.matching import partition
    from edgemark.graph.entries import Entries
    from edgemark.graph.views import View, simple_graph

    pattern = simple_graph(Entries(graph.ids, *graph.edge_list()[:2], directed=False), View())
    return partition(pattern, parts, threads=threads).parts
