"""RAPIDS cuGraph, through pylibcugraph, its layer without data frames."""

from typing import Any, ClassVar

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import on_host, simulated
from edgemark.systems.base import PRECISION, Answer, Declined, System, installed_version
from edgemark.systems.weighted import for_pagerank

# Its manual says that it reads a tolerance of zero as its default. Like us, it spreads the sinks' rank over all.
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
        import rmm

        from edgemark.parallel.cuda.gpu import to_device
        from edgemark.parallel.cuda.pieces import rows_of

        # Without a pool, it asks the driver for each of its temporary arrays.
        if not isinstance(rmm.mr.get_current_device_resource(), rmm.mr.PoolMemoryResource):
            rmm.mr.set_current_device_resource(rmm.mr.PoolMemoryResource(rmm.mr.CudaMemoryResource(), 0))
        graph = for_pagerank(graph, self.params) if self.workload == "pagerank" else graph
        self.cupy, self.library, self.symmetric = cupy, pylibcugraph, not graph.directed
        # It computes in the type of the weights, and without any in 32 bits.
        real = f"float{self.settings.get('precision', 64)}"
        weights = None if graph.weights is None else to_device(graph.weights).astype(real)
        if weights is None and self.settings.get("precision") == 64:
            weights = cupy.ones(graph.arcs)
        arcs = rows_of(to_device(graph.offsets)), to_device(graph.targets, np.int32)
        vertices = cupy.arange(graph.vertices, dtype=np.int32)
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
    ordered = values.copy()
    ordered[vertices] = values
    if unreached:
        ordered[ordered == unreached[0]] = unreached[1]
    return on_host(ordered)
