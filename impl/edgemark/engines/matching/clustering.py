"""Clusters by a sweep of label propagation with a bound on size (after Meyerhenke, Sanders and Schulz, 2014).

It shrinks a level further than pairs do, for one look at its arcs. Around hubs, pairs also have little in common.
A vertex that is still alone joins a neighbour's cluster, which has the slot of the vertex that began it.

Each round takes every sixteenth piece of a rank's vertices. A join within a piece happens at once, and the others wait
for the round's end. No piece reads what another writes meanwhile, so threads change nothing.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgemark.engines.matching.choice import NOBODY
from edgemark.engines.matching.levels import Level, weight_of
from edgemark.engines.matching.shares import Share
from edgemark.engines.matching.slots import Slots
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.intrinsics import prefetch, select
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.transfers import exchange
from edgemark.parallel.pool import ThreadPool, claim

_ROUNDS = 16
# A rank has up to 2^9 pieces, or more where one would otherwise exceed 2^12 vertices.
_PIECE_COUNT_BITS, _PIECE_SIZE_BITS = 9, 12
# A vertex looks at no more of its arcs than this, evenly spaced, and sums them in a hash table with so many cells.
_SAMPLED, _CELLS = 128, 2048
# Fewer arcs do not pay for waking the threads in every round.
_WORTH_SHARING = 2**18


class _Clusters(NamedTuple):
    # For each slot: its vertex's cluster, and the size of the cluster that it began, as its own rank last told it.
    labels: np.ndarray
    loads: np.ndarray
    # For each slot, and last for no neighbour at all: the cluster of those who wished to join it in vain.
    annexes: np.ndarray
    # For each own vertex: the cluster that it waits to join, or NOBODY.
    wishes: np.ndarray
    largest: int
    # A piece has two to this power of vertices.
    shift: int
    seed: int


def clustered(share: Share, largest: int, seed: int, pool: ThreadPool) -> np.ndarray:
    """Collective. The slot that leads each own vertex's cluster. None grows past `largest`."""
    level, slots = share.level, share.slots
    clusters = _Clusters(
        labels=np.arange(slots.count, dtype=VERTEX),
        loads=slots.with_ghosts(np.maximum(level.sizes, 1)),
        annexes=np.full(slots.count + 1, NOBODY, VERTEX),
        wishes=np.full(slots.owned, NOBODY, VERTEX),
        largest=largest,
        shift=min(max(slots.owned.bit_length() - _PIECE_COUNT_BITS, 0), _PIECE_SIZE_BITS),
        seed=seed,
    )
    pieces, names = (slots.owned >> clusters.shift) // _ROUNDS + 1, slots.ghosts
    tables = np.zeros((pool.threads, 3, _CELLS), np.int64)
    threads = pool.threads if len(level.targets) >= _WORTH_SHARING else 1
    # In steps of seven, so that clusters do not all grow in the direction of rising ids.
    for turn in range(seed, seed + 7 * _ROUNDS, 7):
        pool.loop(partial(_choose, level, clusters, turn % _ROUNDS, tables), pieces, 1, threads)
        _admit(level, clusters, turn % _ROUNDS)
        if share.comm.size > 1:
            _ask_owners(level, slots, clusters)
            _admit(level, clusters, turn % _ROUNDS)
            names = _tell_ghosts(slots, clusters, names)
    return clusters.labels[: slots.owned]


def _ask_owners(level: Level, slots: Slots, clusters: _Clusters) -> None:
    """Ask for other ranks' clusters, for the vertices that nobody has joined since.

    Those that are refused keep their wish, and its cluster counts as full.
    """
    labels, loads, _, wishes = clusters[:4]
    waiting = np.flatnonzero(wishes != NOBODY)
    vertices = waiting[loads[waiting] == np.maximum(level.sizes[waiting], 1)]
    vertices = vertices[np.argsort(wishes[vertices], kind="stable")]
    comm, names, sizes = slots.comm, slots.names[wishes[vertices]], loads[vertices]
    leaving = np.diff(names.searchsorted(slots.bounds))
    arriving = comm.alltoall(leaving)
    asked = exchange(comm, np.column_stack([names, sizes]).ravel(), 2 * leaving, 2 * arriving)
    admitted = exchange(comm, _grant(clusters, asked.reshape(-1, 2) - [slots.first, 0]), arriving, leaving)
    labels[vertices[admitted]] = wishes[vertices[admitted]]
    loads[vertices[admitted]] -= sizes[admitted]
    refused = wishes[vertices[~admitted]]
    wishes[waiting] = NOBODY
    wishes[vertices[~admitted]], loads[refused] = refused, clusters.largest


@kernel
def _grant(clusters: _Clusters, asked: np.ndarray) -> np.ndarray:
    """A row of `asked` is an own cluster, and the size of a vertex that would join it."""
    fits = np.empty(len(asked), np.bool_)
    for row in range(len(asked)):
        cluster, size = asked[row, 0], asked[row, 1]
        fits[row] = clusters.loads[cluster] + size <= clusters.largest
        clusters.loads[cluster] += size * fits[row]
    return fits


def _tell_ghosts(slots: Slots, clusters: _Clusters, before: np.ndarray) -> np.ndarray:
    """From the names of the ghosts' clusters before this round, those after it.

    A ghost that joins a cluster with no slot here seems to stay, so its neighbours can still gather around it.
    """
    names = slots.reply(slots.names[clusters.labels[slots.wanted]])
    slots.to_ghosts(clusters.loads)
    moved = np.flatnonzero(names != before)
    found = slots.find(names[moved])
    clusters.labels[slots.owned + moved[found != NOBODY]] = found[found != NOBODY]
    return names


@kernel(allocates=False)
def _choose(level: Level, clusters: _Clusters, turn: int, tables: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    labels, loads, shift, table = clusters.labels, clusters.loads, clusters.shift, tables[thread]
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        piece = first * _ROUNDS + turn
        for vertex in span(piece << shift, min((piece + 1) << shift, len(level.sizes))):
            size = max(level.sizes[vertex], 1)
            if loads[vertex] == size:
                wish = _favourite(level, clusters, vertex, table)
                if wish >> shift == piece and wish < len(level.sizes) and loads[wish] + size <= clusters.largest:
                    labels[vertex], loads[vertex] = wish, 0
                    loads[wish] += size
                else:
                    clusters.wishes[vertex] = wish


@inlined
def _is_busy(level: Level, clusters: _Clusters, slot: int, piece: int) -> bool:
    """Whether the slot is in another piece of the same round."""
    apart = (slot >> clusters.shift) ^ piece
    return bool((apart & (_ROUNDS - 1) == 0) & (apart != 0) & (slot < len(level.sizes)))


@inlined
def _favourite(level: Level, clusters: _Clusters, vertex: np.uint64, table: np.ndarray) -> int:
    """The cluster with most weight to a vertex. One with room comes before any without."""
    keys, pulls, met = table[0], table[1], table[2]
    start, stop, piece = level.offsets[vertex], level.offsets[vertex + np.uint64(1)], np.int64(vertex) >> clusters.shift
    arc, stride, count = np.uint64(start), np.uint64((stop - start) // _SAMPLED + 1), 0
    while arc < np.uint64(stop):
        target = np.uint32(level.targets[arc])
        key = 1 + select(_is_busy(level, clusters, target, piece), np.int64(target), np.int64(clusters.labels[target]))
        cell = np.uint64(key * 0x9E3779B1) >> np.uint64(16) & np.uint64(_CELLS - 1)
        while keys[cell] * (keys[cell] ^ key):
            cell = (cell + np.uint64(1)) & np.uint64(_CELLS - 1)
        met[np.uint64(count)] = cell
        count += keys[cell] == 0
        keys[cell] = key
        pulls[cell] += int(weight_of(level, arc))
        arc += stride
    # The greatest word has room, then the most pull to seven bits, then the luckiest lot. It ends in the cluster.
    best, size = len(clusters.labels), max(level.sizes[vertex], 1)
    lots = random_bits(clusters.seed, vertex) | np.uint64(1)
    for place in span(0, count):
        cell = np.uint64(met[place])
        cluster, pull = keys[cell] - 1, np.int64(np.float32(pulls[cell]).view(np.int32))
        keys[cell] = pulls[cell] = 0
        load = level.sizes[cluster] if _is_busy(level, clusters, cluster, piece) else clusters.loads[np.uint64(cluster)]
        lot = np.int64(lots * np.uint64(cluster + 1) >> np.uint64(48))
        word = np.int64(load + size <= clusters.largest) << 62 | (pull ^ lot) << 31 | cluster
        best = max(best, select(pull > 0, word, 0))
    return int(best & (2**31 - 1))


@kernel(allocates=False)
def _admit(level: Level, clusters: _Clusters, turn: int) -> None:
    """Grant a round's wishes, but those that another rank must. Those who find no room join each other instead."""
    labels, loads, annexes, wishes, largest, shift, _ = clusters
    for first in range(turn << shift, len(wishes), _ROUNDS << shift):
        for vertex in span(first, min(first + (1 << shift), len(wishes))):
            wish, ahead = wishes[vertex], wishes[min(int(np.int64(vertex)) + 16, len(wishes) - 1)]
            prefetch(labels, ahead)
            prefetch(loads, ahead)
            if wish == NOBODY:
                continue
            wishes[vertex], size = NOBODY, max(level.sizes[vertex], 1)
            wish = labels[wish] if wish < len(wishes) else wish
            if loads[vertex] != size or wish == np.int64(vertex):
                continue
            if wish == len(labels) or loads[wish] + size > largest:
                annex = annexes[wish]
                if annex == NOBODY or loads[annex] + size > largest:
                    annexes[wish] = vertex
                    continue
                wish = annex
            if wish < len(wishes):
                labels[vertex], loads[vertex] = wish, 0
                loads[wish] += size
            else:
                wishes[vertex] = wish
