"""Growing pairs into clusters by label propagation with a bound on size (Meyerhenke, Sanders and Schulz, 2014).

Around hubs, contracting pairs removes few arcs, and pairs vertices that have little in common.
"""

import numpy as np

from edgemark.engines.matching.levels import Level
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import kernel, span


def clustered(level: Level, merged: np.ndarray, largest: int) -> np.ndarray:
    """Each vertex's cluster, numbered from 0, starting from the groups `merged`. None grows past `largest`."""
    sizes = np.bincount(merged, level.sizes).astype(np.int64)
    # Vertices of low degree choose first.
    order = np.argsort(np.frexp(np.diff(level.offsets).astype(np.float32))[1].astype(np.int8), kind="stable")
    _sweep(level, order, largest, merged, sizes, np.zeros(len(sizes)), np.empty(len(sizes) + 1, VERTEX))
    used = np.zeros(len(sizes), bool)
    used[merged] = True
    return np.asarray((used.cumsum(dtype=VERTEX) - 1)[merged])


@kernel(allocates=False)
def _sweep(
    level: Level,
    order: np.ndarray,
    largest: int,
    clusters: np.ndarray,
    sizes: np.ndarray,
    pulls: np.ndarray,
    met: np.ndarray,
) -> None:
    """Each vertex joins the cluster that it has most weight to. `pulls` sums that weight, for the clusters `met`."""
    for vertex in order:
        own, size, count = clusters[vertex], level.sizes[vertex], 0
        for arc in span(level.offsets[vertex], level.offsets[vertex + 1]):
            cluster = np.uint32(clusters[np.uint32(level.targets[arc])])
            met[np.uint64(count)] = cluster
            count += (pulls[cluster] == 0) & (level.weights[arc] > 0)
            pulls[cluster] += level.weights[arc]
        best, strongest = own, pulls[own]
        for place in span(0, count):
            cluster = np.uint32(met[place])
            if pulls[cluster] > strongest and sizes[cluster] + size <= largest:
                best, strongest = met[place], pulls[cluster]
            pulls[cluster] = 0
        clusters[vertex] = best
        sizes[own] -= size
        sizes[best] += size
