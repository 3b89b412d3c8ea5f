"""Our own import, from text to a store on disk."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.graph.pieces import spilling
from edgemark.graph.store import Store, open_view
from edgemark.graph.views import View
from edgemark.systems.base import Answer, System


class StoreSystem(System):
    name = "store"
    summary = "edgemark's readers and its graph store"
    workloads = threaded = ("ingest",)
    packages = ("pyarrow", "numpy", "numba")
    ours = True

    def prepare(self, graph: Graph) -> None:
        from edgemark.graph.formats import read_graph

        self.read = read_graph

    def ingest(self, path: str, vertices: int, directed: bool) -> Answer:
        scratch = TemporaryDirectory(prefix="edgemark-")
        with spilling(Path(scratch.name, "scratch")):
            entries = self.read(Path(path), ("source", "target"), header=False)
            entries.directed = directed
            store = Store.create(Path(scratch.name, "store"), entries)

        def degrees() -> np.ndarray:
            with scratch:
                graph, counts = open_view(store.view(View())), np.zeros(vertices, np.int64)
                counts[graph.ids] = graph.degrees()
            return counts

        return degrees
