"""Core numbers, by peeling (Kabir and Madduri, 2017).

For each k in turn, the vertices left with k neighbours go. A thread follows those that it brings down to k itself,
until they are enough to share out again. A neighbour on another rank is told in the next round.
"""

from functools import partial

import numpy as np

from edgemark.engines.structure.share import Share
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import fetch_add, prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.partition import owners_of
from edgemark.parallel.pool import claim, is_shared

# In arcs: a thread's piece, and the most that it has waiting while others could help.
_PIECE, _BACKLOG = 2048, 2**14
_AHEAD = 8


def peel_cores(share: Share) -> np.ndarray:
    comm, offsets = share.comm, share.offsets[share.first : share.last + 1]
    # A degree counts the neighbours that are left, and never falls below the vertex's core number, where it ends.
    degrees = np.subtract(offsets[1:], offsets[:-1], dtype=VERTEX, casting="unsafe")
    left, going = np.arange(len(degrees), dtype=VERTEX), np.empty(len(degrees), VERTEX)
    # Only what is written of these takes memory.
    stacks = np.empty((share.pool.threads, len(degrees)), VERTEX)
    outboxes = np.empty((share.pool.threads, offsets[-1] - offsets[0] if comm.size > 1 else 0), VERTEX)

    def peel(k: int, vertices: np.ndarray, told: bool, jobs: np.ndarray, thread: int) -> tuple[np.ndarray, np.ndarray]:
        arrays = offsets, share.targets, degrees, stacks[thread], outboxes[thread]
        backlog = _BACKLOG // (k + 4) if share.pool.threads > 1 else len(degrees)
        done, queued, sent = _peel(*arrays, share.first, k, vertices, told, backlog, jobs, thread)
        return stacks[thread, done:queued], outboxes[thread, :sent].copy()

    k = 0
    while any(comm.allgather(len(left))):
        staying, count = _sort_out(degrees, k, left, going)
        left, vertices, told = left[:staying], going[:count], False
        while any(comm.allgather(len(vertices))):
            outgoing = [vertices[:0]]
            while len(vertices):
                threads, piece = share.pool.threads_for(len(vertices) * (k + 4)), _PIECE // (k + 4) + 1
                waiting, sent = zip(
                    *share.pool.loop(partial(peel, k, vertices, told), len(vertices), piece, threads), strict=True
                )
                vertices, told, outgoing = np.concatenate(waiting), False, [*outgoing, *sent]
            remote = np.concatenate(outgoing)
            comm.counters.update(rounds=1, messages=len(remote))
            vertices, told = comm.scatter(remote, owners_of(share.bounds, remote)) - VERTEX(share.first), True
        k += 1
    return degrees


@kernel(allocates=False)
def _sort_out(degrees: np.ndarray, k: int, left: np.ndarray, going: np.ndarray) -> tuple[int, int]:
    """Keep those above k in `left`, and put those at k in `going`. The others have gone."""
    staying = count = np.uint64(0)
    for vertex in left:
        left[staying] = going[count] = vertex
        staying += np.uint64(degrees[np.uint32(vertex)] > k)
        count += np.uint64(degrees[np.uint32(vertex)] == k)
    return np.int64(staying), np.int64(count)  # type: ignore[return-value]


@inlined
def _falls_to(k: int, degrees: np.ndarray, vertex: np.uint32, shared: bool) -> bool:
    """Take a neighbour from the vertex, and return whether that was the one that brought it down to k."""
    before = degrees[vertex]
    if not shared:
        degrees[vertex] = before - (before > k)
    elif before > k:
        before = fetch_add(degrees, vertex, -1)
        if before <= k:
            fetch_add(degrees, vertex, 1)
    return bool(before == k + 1)


@kernel(allocates=False)
def _peel(
    offsets: np.ndarray,
    targets: np.ndarray,
    degrees: np.ndarray,
    queue: np.ndarray,
    outbox: np.ndarray,
    first: int,
    k: int,
    vertices: np.ndarray,
    told: bool,
    backlog: int,
    jobs: np.ndarray,
    thread: int,
) -> tuple[int, int, int]:
    """`vertices` go, or if `told` each has lost a neighbour.

    Return the span of `queue` that has yet to go, and how many of other ranks' vertices are now to be told.
    """
    done = queued = sent = 0
    shared, (start, stop) = is_shared(jobs), claim(jobs, thread)
    while start < stop or 0 < queued - done <= backlog:
        if 0 < queued - done <= backlog:
            row, done, goes = np.uint32(queue[np.uint64(done)]), done + 1, True
        else:
            row, start = np.uint32(vertices[start]), start + 1
            prefetch(targets, offsets[vertices[min(start + _AHEAD, len(vertices) - 1)]])
            goes = not told or _falls_to(k, degrees, row, shared)
            if start == stop:
                start, stop = claim(jobs, thread)
        for arc in span(offsets[row], offsets[row + np.uint64(1)] if goes else 0):
            other = np.uint32(targets[arc] - first)
            if other >= len(degrees):
                outbox[sent] = targets[arc]
                sent += 1
            elif _falls_to(k, degrees, other, shared):
                queue[np.uint64(queued)] = other
                queued += 1
    return done, queued, sent
