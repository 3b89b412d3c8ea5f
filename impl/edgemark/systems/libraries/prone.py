"""ProNE (Zhang, Dong, Wang, Tang and Ding, 2019): a sparse factorisation, and then spectral propagation.

It is given the graph without direction, and in single precision.
"""

from typing import ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, System


class ProNE(System):
    name = "prone"
    summary = "nodevectors' ProNE: a randomised SVD, and a Chebyshev filter"
    workloads = threaded = ("embedding",)
    packages = ("nodevectors", "scikit-learn", "scipy")
    options: ClassVar = {
        "embedding": {"step": Parameter(int, 10, "terms of the filter; 1 for none", least=1, below=100)}
    }
    optional = True

    def prepare(self, graph: Graph) -> None:
        from scipy.sparse import csr_matrix

        matrix = csr_matrix(graph.matrix(np.float32))
        self.matrix = matrix + matrix.T if graph.directed else matrix

    def embedding(self, dim: int, seed: int) -> Answer:
        """The two steps of its `fit_transform`, without the dictionary of rows that it then builds."""
        from nodevectors import ProNE

        vectors = np.zeros((self.matrix.shape[0], dim), np.float32)
        if self.matrix.count_nonzero():
            model = ProNE(min(dim, len(vectors)), self.settings["step"])
            # Its SVD draws from numpy's global generator.
            np.random.seed(seed % 2**32)
            start = model.pre_factorization(self.matrix, model.n_components, model.exponent)
            found = model.chebyshev_gaussian(self.matrix, start, model.n_components, model.step, model.mu, model.theta)
            vectors[:, : model.n_components] = found
        return lambda: vectors
