"""Brute force, by scikit-learn."""

from edgemark.systems.base import Answer
from edgemark.systems.neighbours import NeighbourLibrary


class ScikitLearn(NeighbourLibrary):
    name = "sklearn"
    summary = "Brute force: scikit-learn's exact search"
    packages = ("scikit-learn",)

    def knn(self, k: int, recall: float, seed: int) -> Answer:
        from sklearn.neighbors import NearestNeighbors

        found = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(self.vectors).kneighbors(return_distance=False)
        return lambda: found
