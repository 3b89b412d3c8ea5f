"""USearch's hierarchical navigable small world: every vector is inserted, and then looked up."""

from typing import ClassVar

from edgemark.common.parameters import Parameter
from edgemark.systems.base import Answer
from edgemark.systems.libraries.neighbours import NeighbourLibrary, without_self


class USearch(NeighbourLibrary):
    name = "usearch"
    summary = "USearch's HNSW index"
    packages = ("usearch",)
    options: ClassVar = {
        "knn": {
            "connectivity": Parameter(int, 16, "links of a vector in the index", least=2, below=1025),
            "expansion": Parameter(int, 64, "candidates kept while inserting and searching", least=1, below=2**20),
        }
    }
    optional = True

    def knn(self, k: int, recall: float, seed: int, distance: str = "euclidean") -> Answer:
        from usearch.index import Index

        vectors, expansion = self.vectors, self.settings["expansion"]
        how = {"connectivity": self.settings["connectivity"], "expansion_add": expansion, "expansion_search": expansion}
        metric = "ip" if distance == "inner-product" else "l2sq"
        index = Index(ndim=vectors.shape[1], metric=metric, dtype="f32", **how)
        index.add(None, vectors, copy=False, threads=self.threads)
        matches = index.search(vectors, k + 1, threads=self.threads)
        found = matches.keys.astype("int64")
        for row in (matches.counts <= k).nonzero()[0]:  # Its search reached too few vectors.
            found[row] = index.search(vectors[row], k + 1, exact=True).keys
        return lambda: without_self(found)
