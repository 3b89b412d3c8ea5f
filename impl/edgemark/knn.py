"""The nearest neighbours of every vector. docs/knn.md describes them."""

from edgemark.common.errors import InputError
from edgemark.engines.knn import Neighbours, NeighbourSearch

__all__ = ["InputError", "NeighbourSearch", "Neighbours"]
