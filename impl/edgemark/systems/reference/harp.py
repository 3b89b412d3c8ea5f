"""Our reimplementation of HARP (Chen, Perozzi, Hu and Skiena, 2018), over our coarsening and DeepWalk.

The coarsest graph is embedded first. On each finer one, a vertex starts where the coarse vertex that held it ended.
"""

from typing import ClassVar

from edgemark.graph.csr import VERTEX, Graph, frozen
from edgemark.systems.base import Answer
from edgemark.systems.libraries.skipgram import TRAINING, WALKS, SkipGram


class HarpStyle(SkipGram):
    name = "harp-style"
    summary = "Our reimplementation of HARP: DeepWalk on each level of a coarsened graph"
    options: ClassVar = {"embedding": WALKS | TRAINING}

    def prepare(self, graph: Graph) -> None:
        self.graph = self.undirected = graph
        if graph.directed:
            both = (graph.matrix() + graph.matrix().T).sorted_indices()
            arrays = both.indptr.astype(graph.offsets.dtype), both.indices.astype(VERTEX), both.data
            offsets, targets, weights = map(frozen, arrays)
            self.undirected = Graph(offsets, targets, weights, False, graph.ids)

    def embedding(self, dim: int, seed: int) -> Answer:
        from edgemark.engines.matching import coarsen

        # The rehearsal's graph has to be coarsened too, or the timed run would compile.
        levels = coarsen(self.undirected, min(100, self.graph.vertices // 2 + 1), seed=seed, threads=self.threads)
        graphs, start = [self.graph, *levels.graphs[1:]], None
        for level in reversed(range(len(graphs))):
            walks = self.walks(graphs[level], range(self.settings["walks"]), self.settings["length"], seed)
            vectors = self.trained(walks, dim, seed, start)
            start = vectors[levels.maps[level - 1]] if level else None
        return lambda: vectors
