"""Local clustering coefficients, as LDBC Graphalytics defines them."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.partition import offsets_of
from edgemark.workloads.base import Query
from edgemark.workloads.share import Rows, Share, SplitWorkload, scratch

# A row's hash table has at least this many slots for each neighbour, so that a stranger seldom meets one.
_SPARSE = 32


class Clustering(SplitWorkload):
    name = "lcc"
    title = "Local clustering"
    copies, edge_nanoseconds = 4, 300
    graphalytics = "LCC"
    definition = (
        "The arcs among a vertex's d distinct in- and out-neighbours, over d(d − 1), or 0 where d is below 2. "
        "An undirected edge counts as two arcs."
    )
    validation = "Every value is within 0.01% of a separate listing of the triangles."

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        arcs, degrees = arcs_among_neighbours(share)
        for answer in answers:
            share.require_close(answer, arcs / np.maximum(degrees * (degrees - 1), 1), "coefficient")

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": share.graph.edges, "mean_coefficient": share.sum(answer) / share.graph.vertices}


@lru_cache(1)
def arcs_among_neighbours(share: Share) -> tuple[np.ndarray, np.ndarray]:
    """Collective. For each own vertex, with the number of its distinct neighbours.

    Every piece of rows visits every rank, which lists the triangles whose middle corner is its own.
    """
    comm, (upward, degrees), credit = share.comm, _upward(share), np.zeros(share.size, np.int64)
    for rows, part in share.pieces(upward):
        for root in range(comm.size):
            lows, *visiting = (comm.broadcast(np.array(array), root) for array in (share.vertices(rows), *part))
            found = _opposite_arcs(*visiting, *upward, share.own.start)
            for corners, arcs in zip((lows, visiting[1]), found, strict=True):
                np.add.at(credit, *share.to_owners(corners[arcs > 0], arcs[arcs > 0]))
    return credit, degrees


def _upward(share: Share) -> tuple[Rows, np.ndarray]:
    """Each own vertex's neighbours of greater degree, weighted by the arcs that join the two; and the degrees."""
    around = share.both_ways()

    def pairs() -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        for rows, part in share.pieces(around):
            near = part.for_arcs(np.arange(rows.start, rows.stop))
            if share.graph.directed:
                both, arcs = np.unique(near << 32 | part.targets, return_counts=True)
                yield both >> 32, both & 0xFFFFFFFF, arcs
            else:
                yield near, part.targets, np.full(len(near), 2)

    degrees, lengths = np.zeros((2, share.size), np.int64)
    for near, _, _ in pairs():
        np.add.at(degrees, near, 1)
    heights, room, used = degrees << 32 | share.vertices(), int(degrees.sum()), 0
    targets, weights = scratch(room, np.int32), scratch(room, np.int8)
    for near, far, arcs in pairs():
        up = np.flatnonzero(share.fetch(heights, far) > heights[near])
        np.add.at(lengths, near[up], 1)
        targets[used : used + len(up)], weights[used : used + len(up)] = far[up], arcs[up]
        used += len(up)
    return Rows(offsets_of(lengths), targets, weights), degrees


@inlined
def _slot(table: np.ndarray, mask: np.uint64, corners: np.ndarray, vertex: int) -> np.uint64:
    """Where the table has 1 more than the vertex's place among `corners`, or else the free slot where it would."""
    slot = np.uint64(vertex) * np.uint64(0x9E3779B1) >> np.uint64(12) & mask
    while table[slot] and corners[np.uint64(table[slot] - 1)] != vertex:
        slot = slot + np.uint64(1) & mask
    return slot


@kernel
def _opposite_arcs(
    starts: np.ndarray,
    corners: np.ndarray,
    sides: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
    arcs: np.ndarray,
    first: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Meet each triangle once, at its lowest corner, and credit each corner with the arcs of the side opposite.

    The first three arrays are the lowest corners' rows, and the next three this rank's, from the vertex `first`.
    Return the credit of each of those rows, and of each of `corners`.
    """
    of_rows, of_corners = np.zeros(len(starts) - 1, np.int64), np.zeros(len(corners), np.int64)
    table, slots = np.zeros(1, np.int32), np.empty(len(corners), np.uint64)
    for low in range(len(of_rows)):
        while len(table) < _SPARSE * (starts[low + 1] - starts[low]):
            table = np.zeros(2 * len(table), np.int32)
        mask = np.uint64(len(table) - 1)
        for side in span(starts[low], starts[low + 1]):
            slots[side] = _slot(table, mask, corners, corners[side])
            table[slots[side]] = side + np.uint64(1)
        for side in span(starts[low], starts[low + 1]):
            middle = corners[side] - first
            if 0 <= middle < len(offsets) - 1:
                for far in span(offsets[middle], offsets[middle + 1]):
                    closing = table[_slot(table, mask, corners, targets[far])] - 1
                    if closing >= 0:
                        of_rows[low] += arcs[far]
                        of_corners[side] += sides[closing]
                        of_corners[closing] += sides[side]
        for side in span(starts[low], starts[low + 1]):
            table[slots[side]] = 0
    return of_rows, of_corners
