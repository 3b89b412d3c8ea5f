"""What the systems that feed walks to gensim's skip-gram have in common."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.systems.base import System

# Fills the row of a walk that has ended.
ENDED = -1
TRAINING = {
    "window": Parameter(int, 5, "the farthest hop that counts as context", least=1, below=1000),
    "passes": Parameter(int, 1, "epochs over the walks", least=1, below=10**6),
}
WALKS = {
    "walks": Parameter(int, 10, "from each vertex", least=1, below=10**4),
    "length": Parameter(int, 40, "vertices in a walk", least=2, below=10**4),
}


class SkipGram(System):
    workloads = threaded = ("embedding",)
    packages = ("gensim", "numba", "pyarrow")

    def prepare(self, graph: Graph) -> None:
        self.graph = graph

    def walks(self, graph: Graph, samples: range, length: int, seed: int) -> np.ndarray:
        """A walk from every vertex for each sample, shuffled within it. A walk ends at a vertex without arcs."""
        from edgemark.engines.force import Block, Walkers

        walkers, stuck = Walkers(Block(graph, Comm()), self.threads), graph.degrees() == 0
        walks = np.empty((len(samples), graph.vertices, length), np.int32)
        for sample, rows in zip(samples, walks, strict=True):
            rows[:, 0] = np.random.default_rng([seed, sample]).permutation(graph.vertices)
            rows[:, 1:] = walkers.walks(length - 1, seed, sample)[rows[:, 0]]
            if stuck.any():
                rows[:, 1:][np.logical_or.accumulate(stuck[rows[:, :-1]], axis=1)] = ENDED
        return walks.reshape(-1, length)

    def trained(self, walks: np.ndarray, dim: int, seed: int, start: np.ndarray | None = None) -> np.ndarray:
        """Every vertex starts a walk. gensim reads them from a file, which is its fastest way, and free of the GIL."""
        import pyarrow as pa
        from gensim.models import Word2Vec
        from pyarrow import csv

        counts = np.bincount(walks[walks != ENDED])
        sizes = {"vector_size": dim, "window": self.settings["window"], "workers": self.threads}
        model: Any = Word2Vec(sg=1, negative=5, min_count=1, seed=seed % 2**32, **sizes)
        model.build_vocab_from_freq({str(vertex): count for vertex, count in enumerate(counts.tolist())})
        vertices = np.array(model.wv.index_to_key, np.int64)
        if start is not None:
            model.wv.vectors[:] = start[vertices]
        with tempfile.TemporaryDirectory(prefix="edgemark-") as folder:
            corpus = str(Path(folder, "walks.txt"))
            table = pa.table({str(hop): pa.array(column, mask=column == ENDED) for hop, column in enumerate(walks.T)})
            csv.write_csv(table, corpus, csv.WriteOptions(include_header=False, delimiter=" "))
            model.train(corpus_file=corpus, total_words=int(counts.sum()), epochs=self.settings["passes"])
        return np.asarray(model.wv.vectors[np.argsort(vertices)])
