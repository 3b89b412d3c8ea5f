"""RAPIDS cuGraph, through pylibcugraph, its layer without data frames."""

from typing import Any, ClassVar

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import simulated
from edgemark.systems.base import PRECISION, Answer, Declined, System, installed_version

# cuGraph needs a tolerance, and reads zero as its default.
_NEVER_MET = 1e-30


class CuGraph(System):
    name = "cugraph"
    summary = "RAPIDS cuGraph on a GPU"
    workloads = on_cuda = ("pagerank", "bfs", "sssp", "wcc")
    options: ClassVar = {"pagerank": {"precision": PRECISION}}
    on_cpu, optional = False, True

    @classmethod
    def versions(cls) -> dict[str, str | None]:
        """Its distribution is named after a version of CUDA."""
        name = "pylibcugraph-cu12" if installed_version("pylibcugraph-cu12") else "pylibcugraph-cu13"
        return {name: installed_version(name)}

    def prepare(self, graph: Graph) -> None:
        if simulated() or not graph.arcs:
            raise Declined("the simulator has no cuGraph" if simulated() else "it needs a graph with edges")
        import cupy
        import pylibcugraph

        self.cupy, self.library, self.symmetric = cupy, pylibcugraph, not graph.directed
        # It computes in the type of the weights, and without any in 32 bits.
        unit = graph.weights is None and self.settings.get("precision") == 64
        weights = np.ones(graph.arcs) if unit else graph.weights
        arcs = cupy.asarray(graph.sources()), cupy.asarray(graph.targets)
        vertices = cupy.arange(graph.vertices, dtype=np.int32)
        weights = None if weights is None else cupy.asarray(weights)
        # It works in a stream of its own.
        cupy.cuda.runtime.deviceSynchronize()
        self.handle = pylibcugraph.ResourceHandle()
        self.graph = pylibcugraph.SGGraph(
            self.handle,
            pylibcugraph.GraphProperties(is_symmetric=self.symmetric, is_multigraph=False),
            *arcs,
            weight_array=weights,
            vertices_array=vertices,
            store_transposed=self.workload == "pagerank",
            renumber=True,
        )

    def pagerank(self, iterations: int, damping: float, tolerance: float = 0) -> Answer:
        if not (iterations and damping):
            raise Declined("it needs at least one iteration, and some damping")
        how = damping, tolerance or _NEVER_MET, iterations, False
        found = self.library.pagerank(self.handle, self.graph, *[None] * 4, *how, fail_on_nonconvergence=False)
        return lambda: _by_vertex(*found[:2])

    def bfs(self, source: int) -> Answer:
        sources = self.cupy.asarray([source], dtype=np.int32)
        self.cupy.cuda.runtime.deviceSynchronize()
        depths, _, vertices = self.library.bfs(self.handle, self.graph, sources, self.symmetric, -1, False, False)
        return lambda: _by_vertex(vertices, depths, (np.iinfo(np.int32).max, -1))

    def sssp(self, source: int) -> Answer:
        far = np.finfo(np.float64).max
        vertices, distances, _ = self.library.sssp(self.handle, self.graph, source, far, True, False)
        return lambda: _by_vertex(vertices, distances, (far, np.inf))

    def wcc(self) -> Answer:
        found = self.library.weakly_connected_components(self.handle, self.graph, *[None] * 4, False)
        return lambda: _by_vertex(*found)


def _by_vertex(vertices: Any, values: Any, unreached: tuple[Any, Any] | None = None) -> np.ndarray:
    """`unreached` is cuGraph's value for that, and then the workload's."""
    ordered: np.ndarray = values.get()[np.argsort(vertices.get())]
    return np.where(ordered == unreached[0], unreached[1], ordered) if unreached else ordered
