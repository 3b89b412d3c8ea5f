"""DeepWalk (Perozzi, Al-Rfou and Skiena, 2014): random walks into skip-gram, here with negative sampling."""

from typing import ClassVar

from edgemark.systems.base import Answer
from edgemark.systems.libraries.skipgram import TRAINING, WALKS, SkipGram


class DeepWalk(SkipGram):
    name = "deepwalk"
    summary = "Compiled random walks into gensim's skip-gram"
    options: ClassVar = {"embedding": WALKS | TRAINING}

    def embedding(self, dim: int, seed: int) -> Answer:
        walks = self.walks(self.graph, range(self.settings["walks"]), self.settings["length"], seed)
        vectors = self.trained(walks, dim, seed)
        return lambda: vectors
