"""Communities by Leiden (Traag, Waltman and van Eck, 2019): move vertices, refine, and contract the refined parts.

The refinement is greedy, not random, and asks only that a part be connected. Every level is spread over the ranks,
until one is small. The rank that gets that one goes on alone.
"""

import math
from itertools import pairwise

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.structure.contraction import contracted
from edgemark.engines.structure.copies import Copies
from edgemark.engines.structure.level import Level, Rows, Workers, bounds_of, cuts_of, is_small, rounded
from edgemark.engines.structure.moving import moved
from edgemark.engines.structure.share import Share
from edgemark.graph.csr import VERTEX
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import offsets_of


def find_communities(share: Share, resolution: float, iterations: int) -> np.ndarray:
    level, volumes, total = _finest(share)
    labels = level.ids()
    for _ in range(iterations):
        labels = _coarsest_vertices(level, volumes, labels, resolution / (total or 1))
    return labels


def _finest(share: Share) -> tuple[Level, np.ndarray, float]:
    """With the volumes of this rank's vertices, and that of all."""
    comm, graph, cuts = share.comm, share.graph, cuts_of(share.comm, share.offsets[share.first : share.last + 1])
    first, last = bounds_of(cuts, comm.size)[comm.rank : comm.rank + 2]
    arcs, offsets = slice(*share.offsets[[first, last]]), share.offsets[first : last + 1] - share.offsets[first]
    weights, volumes = np.empty(0), np.diff(offsets).astype(np.float64)
    if graph.weights is not None:
        weights = np.asarray(graph.weights[arcs], np.float64)
        volumes[volumes > 0] = np.add.reduceat(weights, offsets[:-1][volumes > 0])
    # By pieces, whose sums no count of ranks changes.
    own = [float(volumes[start:stop].sum()) for start, stop in pairwise(cuts.clip(first, last) - first)]
    total = sum(comm.allreduce(np.array(own)).tolist())
    if not all(comm.allgather(weights.min(initial=0) >= 0)) or not math.isfinite(4 * total):
        raise InputError("modularity needs weights that are not negative, and have a finite sum")
    rows = Rows(offsets, share.targets[arcs], weights, math.ldexp(1, math.frexp(total)[1]))
    return Level(comm, Workers(share.pool), cuts, rows), rounded(volumes, rows.ceiling), total


def _coarsest_vertices(level: Level, volumes: np.ndarray, labels: np.ndarray, cost: float) -> np.ndarray:
    """Each vertex's vertex in the graph where nothing is left to merge. That is made of connected parts alone."""
    maps = []
    while True:
        # A community is named after its last member, which leaves the other members' names free.
        communities = level.copies(labels)
        labels = moved(level, volumes, communities.read(_largest(communities, level.ids())), cost)
        parts, bounds = _renumbered(level, moved(level, volumes, level.ids(), cost, within=labels))
        if bounds[-1] == level.vertices:
            break
        comm, (cuts, rows) = level.comm, contracted(level, parts, bounds)
        coarse = Copies(comm, bounds_of(cuts, comm.size), parts, level.workers.pool.threads)
        volumes = coarse.reduced(np.bincount(coarse.slots, volumes, coarse.count).astype(np.float64), np.add)
        labels = _largest(coarse, _renumbered(level, labels)[0])
        if is_small(cuts):
            comm, cuts = Comm(), cuts.clip(0, coarse.owned)
        level = Level(comm, level.workers, cuts, rows)
        maps.append(coarse)
    labels = level.ids()
    for coarse in reversed(maps):
        labels = coarse.read(labels)
    return labels


def _largest(groups: Copies, values: np.ndarray) -> np.ndarray:
    """For each own group, of its members' values. Those do not fall from one member to the next."""
    largest = np.zeros(groups.count, VERTEX)
    largest[groups.slots] = values
    return groups.reduced(largest, np.maximum)


def _renumbered(level: Level, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From 0, in their order; and the bounds of the new numbers whose old ones each rank owns."""
    groups = level.copies(labels)
    used = np.zeros(groups.count, bool)
    used[groups.slots] = True
    used = groups.reduced(used, np.logical_or)
    bounds = offsets_of(np.array(level.comm.allgather(np.count_nonzero(used))))
    return groups.read(np.cumsum(used, dtype=VERTEX) + VERTEX(bounds[level.comm.rank] - 1)), bounds
