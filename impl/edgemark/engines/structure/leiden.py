"""Communities by Leiden (Traag, Waltman and van Eck, 2019): move vertices, refine, and contract the refined parts.

The refinement is greedy, not random, and asks only that a part be connected. Every rank has the labels and the coarse
graphs whole, and does its share of the work on them.
"""

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.structure.moving import Level, Scratch, cut, link, moved
from edgemark.engines.structure.share import Share
from edgemark.graph.csr import VERTEX, frozen
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.pool import claim

_PIECE = 2**15


def find_communities(share: Share, resolution: float, iterations: int) -> np.ndarray:
    graph, vertices = share.graph, share.graph.vertices
    weights, volumes = np.empty(0), graph.degrees().astype(np.float64)
    if graph.weights is not None and graph.arcs:
        if not (graph.weights.min() >= 0 and np.isfinite(graph.weights.sum())):
            raise InputError("modularity needs weights that are not negative, and have a finite sum")
        weights = np.asarray(graph.weights, np.float64)
        volumes[volumes > 0] = np.add.reduceat(weights, graph.offsets[:-1][volumes > 0])
    finest, cost = Level(share.offsets, share.targets, frozen(weights), volumes), resolution / (volumes.sum() or 1)
    scratch = [
        Scratch(np.zeros(vertices), np.zeros(vertices), np.empty(vertices + 1, VERTEX))
        for _ in range(share.pool.threads)
    ]
    labels = np.arange(vertices, dtype=VERTEX)
    for _ in range(iterations):
        labels = _coarsest_vertices(share, scratch, finest, labels, float(cost))
    return labels[share.first : share.last]


def _coarsest_vertices(
    share: Share, scratch: list[Scratch], level: Level, labels: np.ndarray, cost: float
) -> np.ndarray:
    """Each vertex's vertex in the graph where nothing is left to merge. That is made of connected parts alone."""
    maps = []
    while True:
        alone, names = np.arange(len(labels), dtype=VERTEX), np.empty(len(labels), VERTEX)
        # A community is named after a member, which leaves the other members' names free.
        names[labels] = alone
        labels = moved(share, scratch, level, names[labels], cost)
        parts, count = _renumbered(moved(share, scratch, level, alone, cost, bounds=labels))
        if count == len(labels):
            break
        coarse = np.empty(count, VERTEX)
        coarse[parts] = _renumbered(labels)[0]
        level, labels = _contracted(share, scratch, level, parts, count), coarse
        maps.append(parts)
    for parts in reversed(maps):
        alone = alone[parts]
    return alone


def _renumbered(labels: np.ndarray) -> tuple[np.ndarray, int]:
    used = np.zeros(len(labels), bool)
    used[labels] = True
    return (np.cumsum(used, dtype=VERTEX) - 1)[labels], int(used.sum())


def _contracted(share: Share, scratch: list[Scratch], level: Level, parts: np.ndarray, count: int) -> Level:
    """Collective."""
    comm, (firsts, members, room) = share.comm, _members(level.offsets, parts, count)
    cuts = cut(room, comm.size * (int(room[-1]) // (comm.size * _PIECE) + 1))
    cuts = cuts[len(cuts[1:]) // comm.size * comm.rank :][: len(cuts[1:]) // comm.size + 1]
    degrees, pieces = np.zeros(count, np.int64), [(np.empty(0, VERTEX), np.empty(0))] * (len(cuts) - 1)

    def work(jobs: np.ndarray, thread: int) -> None:
        while (piece := _next_piece(jobs, thread)) >= 0:
            start, stop = cuts[piece : piece + 2]
            rows = np.empty(room[stop] - room[start], VERTEX), np.empty(room[stop] - room[start])
            arcs = _contract(level, scratch[thread], parts, firsts, members, start, stop, degrees, *rows)
            pieces[piece] = rows[0][:arcs], rows[1][:arcs]

    share.pool.loop(work, len(pieces), 1)
    own = degrees[cuts[0] : cuts[-1]], *map(np.concatenate, zip(*pieces, strict=True))
    degrees, targets, weights = map(comm.allgatherv, own) if comm.size > 1 else own
    return Level(
        frozen(offsets_of(degrees)), frozen(targets), frozen(weights), np.bincount(parts, level.volumes, count)
    )


@kernel(allocates=False)
def _next_piece(jobs: np.ndarray, thread: int) -> int:
    piece, end = claim(jobs, thread)
    return piece if piece < end else -1


@kernel
def _members(offsets: np.ndarray, parts: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Part p has members[firsts[p]:firsts[p + 1]], which have room[p + 1] - room[p] arcs."""
    firsts, room = np.zeros(count + 2, np.int64), np.zeros(count + 1, np.int64)
    for vertex, part in enumerate(parts):
        firsts[part + 2] += 1
        room[part + 1] += offsets[vertex + 1] - offsets[vertex]
    for part in range(count):
        firsts[part + 2] += firsts[part + 1]
        room[part + 1] += room[part]
    members = np.empty(len(parts), VERTEX)
    for vertex, part in enumerate(parts):
        members[firsts[part + 1]] = vertex
        firsts[part + 1] += 1
    return firsts, members, room


@kernel(allocates=False)
def _contract(
    level: Level,
    scratch: Scratch,
    parts: np.ndarray,
    firsts: np.ndarray,
    members: np.ndarray,
    start: int,
    stop: int,
    degrees: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> int:
    """Write the rows of the parts from `start` to `stop`, and return how many arcs they have."""
    arcs = 0
    for part in range(start, stop):
        count, before = np.uint64(0), arcs
        for member in members[firsts[part] : firsts[part + 1]]:
            for arc in span(level.offsets[member], level.offsets[member + 1]):
                count = link(level, scratch, arc, np.uint32(parts[np.uint32(level.targets[arc])]), count)
        for other in scratch.linked[:count]:
            targets[arcs], weights[arcs], scratch.links[other] = other, scratch.links[other], 0
            arcs += other != part
        degrees[part] = arcs - before
    return arcs
