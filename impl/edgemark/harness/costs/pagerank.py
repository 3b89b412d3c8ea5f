"""PageRank on the Pregel engine: a vertex's share goes once to each other rank that it has an arc to."""

from collections.abc import Iterator

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.harness.costs.base import RankCosts, tree
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import VERTEX_COST

MODELS = "pagerank", "pregel"
# A status is four doubles, which are reduced, and a share one float.
_STATUS_BYTES, _SHARE_BYTES = 32, 4


def covers(settings: Settings) -> bool:
    return not settings.keys() & {"tolerance", "checkpoint"} and settings.get("partition") != "multilevel"


def costs(graph: Graph, settings: Settings, counts: list[int]) -> Iterator[RankCosts]:
    for ranks in counts:
        cost, arriving, shares = RankCosts(graph, ranks), np.zeros(ranks, np.int64), np.zeros((ranks, ranks), np.int64)
        _count(graph.offsets, graph.targets, cost.owners, arriving, shares)
        np.fill_diagonal(shares, 0)
        status = 2 * _STATUS_BYTES * (ranks - 1) // ranks
        messages, transfers = shares.sum(axis=1), np.count_nonzero(shares, axis=1) + tree(ranks)
        # The first superstep has no shares to read, and the last sends its neighbours nothing but word of that.
        cost.add(VERTEX_COST * cost.rows, status, 0, transfers)
        sent = _SHARE_BYTES * messages + status
        cost.add(arriving + VERTEX_COST * cost.rows, sent, messages, transfers, settings["iterations"])
        yield cost


@kernel(allocates=False)
def _count(
    offsets: np.ndarray, targets: np.ndarray, owners: np.ndarray, arriving: np.ndarray, shares: np.ndarray
) -> None:
    for vertex in span(0, len(owners)):
        # Targets rise, so the arcs to one rank are side by side.
        previous, row = -1, shares[owners[vertex]]
        for arc in span(offsets[vertex], offsets[vertex + np.uint64(1)]):
            owner = owners[np.uint64(targets[arc])]
            arriving[np.uint64(owner)] += 1
            row[np.uint64(owner)] += owner != previous
            previous = owner
