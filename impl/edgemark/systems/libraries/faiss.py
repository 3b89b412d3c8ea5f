"""FAISS's inverted file: k-means, then an exact search of the nearest lists."""

import math
from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.systems.base import Answer
from edgemark.systems.libraries.neighbours import NeighbourLibrary, without_self


class Faiss(NeighbourLibrary):
    name = "faiss"
    summary = "FAISS's IndexIVFFlat, with √n lists"
    packages = ("faiss-cpu",)
    options: ClassVar = {"knn": {"probes": Parameter(int, 8, "lists searched for each vector", least=1, below=2**31)}}

    def knn(self, k: int, recall: float, seed: int, distance: str = "euclidean") -> Answer:
        import faiss

        faiss.omp_set_num_threads(self.threads)
        count, width = self.vectors.shape
        metric = faiss.METRIC_INNER_PRODUCT if distance == "inner-product" else faiss.METRIC_L2
        index = faiss.index_factory(width, f"IVF{math.isqrt(count)},Flat", metric)
        index.cp.seed, index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = seed % 2**31, 1, 64
        index.train(self.vectors)
        index.add(self.vectors)
        index.nprobe = self.settings["probes"]
        found = index.search(self.vectors, k + 1)[1]
        if (short := found[:, -1] < 0).any():  # The lists that were searched had too few vectors.
            found[short] = faiss.knn(self.vectors[short], self.vectors, k + 1, metric)[1]
        return lambda: without_self(found)
