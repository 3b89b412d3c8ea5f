"""PyTorch's sparse CSR tensors on a GPU. Under the simulator, it uses PyTorch's CPU device."""

import warnings
from typing import Any, ClassVar

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import simulated
from edgemark.systems.base import PRECISION, Answer, Declined, System
from edgemark.systems.libraries.power import PowerIteration, csr_on_gpu
from edgemark.systems.weighted import for_pagerank


class Torch(System):
    name = "torch"
    summary = "PyTorch's sparse CSR products on a GPU"
    workloads = on_cuda = ("pagerank", "spmm")
    packages = ("torch",)
    options: ClassVar = {"pagerank": {"precision": PRECISION}}
    on_cpu, optional = False, True

    def prepare(self, graph: Graph) -> None:
        import torch

        from edgemark.parallel.cuda.gpu import to_device

        if not (simulated() or torch.cuda.is_available()):
            raise Declined("this build of PyTorch cannot use the GPU")

        def upload(array: np.ndarray) -> Any:
            return torch.from_dlpack(to_device(array))

        real = np.dtype(f"float{self.settings.get('precision', 32)}")
        graph = for_pagerank(graph, self.params) if self.workload == "pagerank" else graph
        arrays = map(torch.from_dlpack, csr_on_gpu(graph, self.workload, real))
        with warnings.catch_warnings(action="ignore"):  # That sparse tensors are in beta.
            self.matrix = torch.sparse_csr_tensor(*arrays, size=(graph.vertices,) * 2)
        if self.workload == "pagerank":
            self.power = PowerIteration(graph, real, self.matrix, upload)
        else:
            self.dense = upload(graph.extras["dense"])

    def pagerank(self, **query: Any) -> Answer:
        ranks = self.power.run(**query)
        return lambda: _fetched(ranks)

    def spmm(self) -> Answer:
        product = self.matrix @ self.dense
        return lambda: _fetched(product)


def _fetched(tensor: Any) -> np.ndarray:
    """Into pinned memory, as our engines' answers are."""
    return np.asarray(tensor.new_empty(tensor.shape, device="cpu", pin_memory=tensor.is_cuda).copy_(tensor).numpy())
