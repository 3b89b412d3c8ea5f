"""Core numbers, by peeling (Kabir and Madduri, 2017).

For each k in turn, the vertices left with k neighbours go, in rounds. While rows are short, threads share out the
vertices. Later each takes a band of every row, so that no two write the same degree. A neighbour on another rank is
told once this rank has nothing left to do.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgemark.engines.structure.share import Share
from edgemark.graph.csr import MOST_VERTICES, VERTEX
from edgemark.parallel.jit.intrinsics import copy_items, fetch_add, prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.partition import balanced_bounds, owners_of
from edgemark.parallel.pool import LINE, claim, finish, is_shared, next_job, post

_COUNT, _SORT_OUT, _TELL, _PEEL, _PEEL_BANDS, _PAUSE = *range(5), -2
# Cells of `notes`. The round has order[_ROUND:_GONE], the next one up to _QUEUED, and _TOLD fill the inbox.
_K, _ROUND, _GONE, _TOLD, _QUEUED = *range(4), LINE
_BLOCK, _BATCH, _AHEAD = 4096, 256, 8
# In arcs: a thread's piece, and for each thread what is worth sharing and what a row needs for bands to pay.
_PIECE, _WORTH_SHARING, _WORTH_A_BAND = 2048, 256, 8


class _Peeling(NamedTuple):
    offsets: np.ndarray
    targets: np.ndarray
    first: int
    # It counts the neighbours that are left, and never falls below the vertex's core number, where it ends.
    degrees: np.ndarray
    # Each block of `left` starts with the vertices that were last seen to stay: so many, and with this least degree.
    left: np.ndarray
    staying: np.ndarray
    least: np.ndarray
    # The vertices as they go.
    order: np.ndarray
    notes: np.ndarray
    bands: np.ndarray
    # For each thread: vertices on their way to `order`, other ranks' that are to be told, and the count of those.
    batches: np.ndarray
    outboxes: np.ndarray
    sent: np.ndarray
    inbox: np.ndarray


def peel_cores(share: Share) -> np.ndarray:
    comm, pool, peeling = share.comm, share.pool, _peeling(share)
    serve, notes = partial(_serve, peeling, pool.jobs, comm.size == 1), peeling.notes
    with pool.running(partial(serve, _PAUSE)):
        serve(_COUNT, 0)
        while any(comm.allgather(notes[_QUEUED] < len(peeling.degrees))):
            remote = np.concatenate(
                [box[:sent] for box, sent in zip(peeling.outboxes, peeling.sent[:, 0], strict=True)]
            )
            peeling.sent[:] = 0
            if any(comm.allgather(len(remote))):
                comm.counters.update(rounds=1, messages=len(remote))
                told = comm.scatter(remote, owners_of(share.bounds, remote))
                peeling.inbox[: len(told)], notes[_TOLD] = told, len(told)
                serve(_TELL, 0)
            else:
                notes[_K] += 1
                serve(_SORT_OUT, 0)
    return peeling.degrees


def _peeling(share: Share) -> _Peeling:
    """Only what is written of these arrays takes memory."""
    offsets, threads, owned = share.offsets[share.first : share.last + 1], share.pool.threads, share.last - share.first
    blocks, crossing = -(-owned // _BLOCK), offsets[-1] - offsets[0] if share.comm.size > 1 else 0
    return _Peeling(
        offsets,
        share.targets,
        share.first,
        degrees=np.empty(owned, VERTEX),
        left=np.empty((blocks, _BLOCK), VERTEX),
        staying=np.empty(blocks, np.int64),
        least=np.empty(blocks, np.int64),
        order=np.empty(owned, VERTEX),
        notes=np.zeros(2 * LINE, np.int64),
        bands=np.array([0, *(share.first + balanced_bounds(offsets, threads)[1:-1]), share.graph.vertices]),
        batches=np.empty((threads, _BLOCK + 2 * LINE), VERTEX),
        outboxes=np.empty((threads, crossing), VERTEX),
        sent=np.zeros((threads, LINE), np.int64),
        inbox=np.empty(crossing, VERTEX),
    )


@kernel(allocates=False)
def _serve(peeling: _Peeling, jobs: np.ndarray, alone: bool, job: int, thread: int) -> None:
    """The leader opens `job` and those that follow from it, up to the end or until other ranks have a say."""
    while True:
        job = next_job(jobs, thread) if thread else _open(peeling, jobs, job)
        if job < 0:
            return
        low, high = claim(jobs, thread)
        while low < high:
            if job in (_COUNT, _SORT_OUT):
                for block in range(low, high):
                    _sort_out(peeling, block, job == _COUNT, peeling.batches[thread])
            else:
                _peel(peeling, job, low, high, is_shared(jobs) and job != _PEEL_BANDS, thread)
            low, high = claim(jobs, thread)
        finish(jobs, thread)
        if thread == 0:
            job = _following(peeling, job, alone)


@inlined
def _following(peeling: _Peeling, done: int, alone: bool) -> int:
    notes = peeling.notes
    if notes[_GONE] < notes[_QUEUED]:
        return _PEEL
    if not alone or notes[_GONE] == len(peeling.degrees):
        return _PAUSE
    notes[_K] += 1
    if done in (_COUNT, _SORT_OUT):  # None went, so no degree has changed.
        notes[_K] = MOST_VERTICES
        for least in peeling.least:
            notes[_K] = min(notes[_K], least)
    return _SORT_OUT


@inlined
def _open(peeling: _Peeling, jobs: np.ndarray, job: int) -> int:
    notes, threads = peeling.notes, len(peeling.batches)
    enough = _WORTH_SHARING * threads
    if job == _PAUSE:
        return job
    if job == _TELL:
        return post(jobs, job, notes[_TOLD], _PIECE, notes[_TOLD] >= enough)
    if job != _PEEL:
        return post(jobs, job, len(peeling.left), 4, len(peeling.degrees) - notes[_GONE] >= enough)
    notes[_ROUND], notes[_GONE] = notes[_GONE], notes[_QUEUED]
    count, arcs = notes[_GONE] - notes[_ROUND], notes[_K] + 4
    if count * arcs >= enough and notes[_K] >= _WORTH_A_BAND * threads:
        return post(jobs, _PEEL_BANDS, threads, 1, True)
    return post(jobs, job, count, min(_PIECE // arcs, count // threads) + 1, count * arcs >= enough)


@inlined
def _enqueue(peeling: _Peeling, batch: np.ndarray, count: int) -> None:
    if count:
        copy_items(peeling.order[fetch_add(peeling.notes, _QUEUED, count) :], batch, count)


@inlined
def _sort_out(peeling: _Peeling, block: int, is_new: bool, going: np.ndarray) -> None:
    """Keep the block's vertices that are above k, and queue those at k. The others have gone."""
    degrees, left, k = peeling.degrees, peeling.left[block], peeling.notes[_K]
    if is_new:
        peeling.staying[block] = min(len(degrees) - block * _BLOCK, _BLOCK)
        for place in span(0, peeling.staying[block]):
            row = np.uint64(block * _BLOCK) + place
            left[place], degrees[row] = row, peeling.offsets[row + np.uint64(1)] - peeling.offsets[row]
    staying, count, least = 0, 0, MOST_VERTICES
    for vertex in left[: peeling.staying[block]]:
        left[np.uint64(staying)] = going[np.uint64(count)] = vertex
        degree = degrees[np.uint32(vertex)]
        staying, count = staying + (degree > k), count + (degree == k)
        least = min(least, degree | MOST_VERTICES * (degree <= k))
    peeling.staying[block], peeling.least[block] = staying, least
    _enqueue(peeling, going, count)


@inlined
def _falls_to(k: int, degrees: np.ndarray, vertex: np.uint32, atomically: bool) -> bool:
    """Take a neighbour from the vertex, and return whether that was the one that brought it down to k."""
    before = degrees[vertex]
    if not atomically:
        degrees[vertex] = before - (before > k)
    elif before > k:
        before = fetch_add(degrees, vertex, -1)
        if before <= k:
            fetch_add(degrees, vertex, 1)
    return bool(before == k + 1)


@inlined
def _first_from(targets: np.ndarray, start: int, stop: int, bound: int) -> int:
    """Where a row reaches `bound`."""
    if start == stop or targets[np.uint64(stop - 1)] < bound:
        return stop
    size = 0 if targets[np.uint64(start)] >= bound else stop - start
    while size > 1:
        start += size // 2 * (targets[np.uint64(start + size // 2)] < bound)
        size -= size // 2
    return start + size


@inlined
def _peel(peeling: _Peeling, job: int, low: int, high: int, atomically: bool, thread: int) -> None:
    """Take from the neighbours of this piece of the round, or of this band of all of it, or from these of the inbox."""
    offsets, degrees, notes, batch = peeling.offsets, peeling.degrees, peeling.notes, peeling.batches[thread]
    k, rows, count, sent = notes[_K], peeling.order[notes[_ROUND] : notes[_GONE]], 0, peeling.sent[thread, 0]
    targets = peeling.targets
    turns = (0, 1) if job == _TELL else (0, len(rows)) if job == _PEEL_BANDS else (low, high)
    for turn in range(*turns):
        start, stop = low, high
        if job != _TELL:
            soon, row = rows[min(turn + _AHEAD, len(rows) - 1)], rows[turn]
            prefetch(offsets, rows[min(turn + 2 * _AHEAD, len(rows) - 1)])
            for arc in range(offsets[soon], min(offsets[soon + 1], offsets[soon] + 256) + 15, 16):
                prefetch(targets, arc)
            start, stop = offsets[row], offsets[row + 1]
        if job == _PEEL_BANDS:
            start = _first_from(targets, start, stop, peeling.bands[low])
            stop = _first_from(targets, start, stop, peeling.bands[high])
        for place in span(start, stop):
            target = peeling.inbox[place] if job == _TELL else targets[place]
            other = np.uint32(target - peeling.first)
            if other >= len(degrees):
                peeling.outboxes[thread, sent], sent = target, sent + 1
            elif _falls_to(k, degrees, other, atomically):
                batch[np.uint64(count)], count = other, count + 1
                if count == _BATCH:
                    _enqueue(peeling, batch, count)
                    count = 0
    peeling.sent[thread, 0] = sent
    _enqueue(peeling, batch, count)
