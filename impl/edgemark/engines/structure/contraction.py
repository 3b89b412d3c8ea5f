"""The next level of Leiden's hierarchy, which has a vertex for each part of this one.

A row lists its neighbours in the order in which its members' rows first name them, on any number of ranks.
"""

import numpy as np

from edgemark.engines.structure.level import Level, Rows, Scratch, Workers, bounds_of, cuts_of, link
from edgemark.graph.csr import VERTEX
from edgemark.graph.slots import slots_of
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.fetch import Fetch
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.pool import claim

# In arcs.
_PIECE = 2**15


def contracted(level: Level, parts: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, Rows]:
    """Collective. The coarse graph's cuts, and this rank's rows by them. Rank r merges bounds[r]:bounds[r + 1]."""
    comm, workers, own = level.comm, level.workers, range(*bounds[level.comm.rank : level.comm.rank + 2])
    if comm.size == 1:
        rows = _merged(workers, level.rows, parts, len(own), parts)
        return cuts_of(comm, rows.offsets), rows
    # Each rank merges the members that it has, and a part's owner then merges those rows.
    ids, slots = np.unique(level.neighbours.with_ghosts(parts), return_inverse=True)
    slots, fetch = slots.astype(VERTEX), Fetch(comm, bounds, ids)
    rows = _sent(
        comm, _renamed(_merged(workers, level.rows, slots[: level.owned], len(ids), slots), ids), fetch.arriving
    )
    targets, ghosts = slots_of(rows.targets, own, int(bounds[-1]), workers.pool.threads)
    rows, ids = rows._replace(targets=targets), np.concatenate([np.arange(own.start, own.stop, dtype=VERTEX), ghosts])
    rows = _renamed(_merged(workers, rows.frozen(), fetch.wanted, len(own), np.arange(len(ids), dtype=VERTEX)), ids)
    cuts = cuts_of(comm, rows.offsets)
    return cuts, _sent(comm, rows, np.diff(bounds_of(cuts, comm.size).clip(own.start, own.stop)))


def _renamed(rows: Rows, ids: np.ndarray) -> Rows:
    return rows._replace(targets=ids[rows.targets])


def _sent(comm: Comm, rows: Rows, counts: np.ndarray) -> Rows:
    """Collective. The first counts[0] rows go to rank 0, and so on."""
    arcs = np.diff(rows.offsets[offsets_of(counts)])
    offsets = offsets_of(comm.alltoallv(np.diff(rows.offsets), counts)[0])
    return Rows(offsets, comm.alltoallv(rows.targets, arcs)[0], comm.alltoallv(rows.weights, arcs)[0], rows.ceiling)


def _merged(workers: Workers, rows: Rows, parts: np.ndarray, count: int, labels: np.ndarray) -> Rows:
    """Row r joins the row parts[r] of `count` new ones, and a target t becomes labels[t]."""
    firsts, members, room = _members(rows.offsets, parts, count)
    cuts = np.append(room.searchsorted(np.arange(0, room[-1] + 1, _PIECE)), count)
    degrees, pieces = np.zeros(count, np.int64), [(np.empty(0, VERTEX), np.empty(0))] * (len(cuts) - 1)
    scratch = workers.scratch(len(labels))

    def work(jobs: np.ndarray, thread: int) -> None:
        while (piece := _next_piece(jobs, thread)) >= 0:
            start, stop = cuts[piece : piece + 2]
            written = np.empty(room[stop] - room[start], VERTEX), np.empty(room[stop] - room[start])
            arcs = _merge(rows, scratch[thread], labels, firsts, members, start, stop, degrees, *written)
            pieces[piece] = written[0][:arcs], written[1][:arcs]

    workers.pool.loop(work, len(pieces), 1)
    targets, weights = map(np.concatenate, zip(*pieces, strict=True))
    return Rows(offsets_of(degrees), targets, weights, rows.ceiling)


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
def _merge(
    rows: Rows,
    scratch: Scratch,
    labels: np.ndarray,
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
            for arc in span(rows.offsets[member], rows.offsets[member + 1]):
                count = link(rows, scratch, arc, np.uint32(labels[np.uint32(rows.targets[arc])]), count)
        for other in scratch.linked[:count]:
            targets[arcs], weights[arcs], scratch.links[other] = other, scratch.links[other], 0
            arcs += other != part
        degrees[part] = arcs - before
    return arcs
