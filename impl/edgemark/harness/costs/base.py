"""The work, bytes and messages of a run's steps, for each rank and along the busiest ones."""

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.partition import balanced_bounds

# An amount for each rank, or the same for all.
ByRank = np.ndarray | int


class RankCosts:
    """Rank r would own the vertices bounds[r]:bounds[r + 1]. Work is counted in arcs."""

    def __init__(self, graph: Graph, ranks: int) -> None:
        self.bounds = balanced_bounds(graph.offsets, ranks)
        self.rows = np.diff(self.bounds)
        self.owners = np.repeat(np.arange(ranks, dtype=np.int32), self.rows)
        # `messages` are those of the counter: values, rows or pointers, of which one transfer carries many.
        self.work, self.sent, self.messages = np.zeros((3, ranks), np.int64)
        # Over all steps: the most work, the most bytes and the most transfers of any rank.
        self.path = np.zeros(3, np.int64)

    def add(self, work: ByRank, sent: ByRank, messages: ByRank, transfers: ByRank, times: int = 1) -> None:
        """A step, which ends when the busiest rank has finished."""
        self.work += work * times
        self.sent += sent * times
        self.messages += messages * times
        self.path += [np.max(amount) * times for amount in (work, sent, transfers)]


def tree(ranks: int) -> int:
    """The transfers, one after another, of a small collective."""
    return (ranks - 1).bit_length()
