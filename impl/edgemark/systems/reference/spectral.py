"""Regularised spectral embedding (Qin and Rohe, 2013), by SciPy's ARPACK. It ignores direction.

The mean degree is added to every degree. Without that, each small component takes a dimension for itself.
"""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class Spectral(System):
    name = "spectral"
    summary = "Leading eigenvectors of the regularised adjacency matrix, by scipy.sparse.linalg.eigsh"
    workloads = threaded = ("embedding",)
    packages = ("scipy", "numpy")

    def prepare(self, graph: Graph) -> None:
        matrix = graph.matrix(np.float32)
        self.matrix = matrix + matrix.T if graph.directed else matrix

    def embedding(self, dim: int, seed: int) -> Answer:
        from scipy.sparse.linalg import eigsh

        degrees = self.matrix.sum(axis=1)
        vectors = np.zeros((len(degrees), dim), np.float32)
        if degrees.any():
            scales = 1 / np.sqrt(degrees + degrees.mean())
            matrix = (self.matrix * scales * scales[:, np.newaxis]).tocsr()
            if len(degrees) <= 4 * dim + 32:
                found = np.linalg.eigh(matrix.toarray())[1][:, -dim:]
            else:
                start = np.random.default_rng(seed).random(len(degrees), np.float32)
                found = eigsh(matrix, dim, which="LA", v0=start, tol=1e-3)[1]
            # Rows have unit length, but for those that are only rounding error. One column would keep just signs.
            lengths = np.maximum(np.linalg.norm(found, axis=1, keepdims=True), 1e-4) if dim > 1 else 1
            vectors[:, : found.shape[1]] = found / lengths
        return lambda: vectors
