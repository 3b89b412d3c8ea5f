"""Brute force, by scikit-learn."""

import numpy as np

from edgemark.systems.base import Answer
from edgemark.systems.libraries.neighbours import NeighbourLibrary, without_self


class ScikitLearn(NeighbourLibrary):
    name = "sklearn"
    summary = "Brute force: scikit-learn's exact search"
    packages = ("scikit-learn",)

    def knn(self, k: int, recall: float, seed: int, distance: str = "euclidean") -> Answer:
        from sklearn.neighbors import NearestNeighbors

        if distance == "inner-product":
            # With one more value that makes all equally long, the nearest to a query that lacks it has the largest
            # product (Bachrach et al., RecSys 2014). That cancels too much for float32.
            squares = np.square(self.vectors, dtype=np.float64).sum(axis=1)
            search = NearestNeighbors(n_neighbors=k + 1, algorithm="brute")
            search.fit(np.column_stack([self.vectors, np.sqrt(squares.max() - squares)]))
            listed = search.kneighbors(np.column_stack([self.vectors, np.zeros(len(squares))]), return_distance=False)
            return lambda: without_self(listed)
        found = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(self.vectors).kneighbors(return_distance=False)
        return lambda: found
