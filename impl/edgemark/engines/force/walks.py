"""Random walks whose every hop is a pure function of a seed, so that no rank or thread count changes them."""

from typing import Any

import numpy as np

from edgemark.engines.force.block import Block
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.mpi.transfers import exchange
from edgemark.parallel.threads import in_threads, spans

_PIECE = 2**16


class Walkers:
    """A hop follows an arc with a chance in proportion to its weight. A walk that cannot go on returns to its start."""

    def __init__(self, block: Block, threads: int) -> None:
        self.block, self.threads = block, threads
        self.running = _running_weights(block.offsets, block.weights, np.empty_like(block.weights))

    def walks(self, length: int, seed: int, sample: int) -> np.ndarray:
        """Collective. For each own vertex, the `length` vertices that follow it in its walk number `sample`."""
        block = self.block
        starts = np.arange(block.first, block.first + block.rows, dtype=np.int32)
        if block.comm.size == 1:
            return self._advance(starts, starts, 0, length, seed, sample)
        visited, here = np.empty((block.rows, length), np.int32), starts
        for hop in range(length):
            owners = block.owners(here)
            order = np.argsort(owners, kind="stable")
            questions = np.column_stack([starts, here])[order].view(np.int64).ravel()
            asking = np.bincount(owners, minlength=block.comm.size)
            asked = block.comm.alltoall(asking)
            origins, places = exchange(block.comm, questions, asking, asked).view(np.int32).reshape(-1, 2).T.copy()
            answers = self._advance(origins, places, hop, 1, seed, sample).ravel()
            visited[order, hop] = exchange(block.comm, answers, asked, asking)
            here = visited[:, hop]
        return visited

    def _advance(self, starts: np.ndarray, here: np.ndarray, hop: int, hops: int, seed: int, sample: int) -> np.ndarray:
        block, visited = self.block, np.empty((len(starts), hops), np.int32)

        def advance(some: slice) -> None:
            arcs = block.offsets, block.targets, self.running, block.first
            _hop(arcs, starts[some], here[some], hop, seed, sample, visited[some])

        list(in_threads(advance, spans(len(starts), _PIECE), self.threads))
        return visited


@kernel
def _running_weights(offsets: np.ndarray, weights: np.ndarray, running: np.ndarray) -> np.ndarray:
    for row in range(len(offsets) - 1 if len(weights) else 0):
        accumulate(offsets, weights, running, row)
    return running


@inlined
def accumulate(offsets: np.ndarray, weights: np.ndarray, running: np.ndarray, row: int) -> None:
    total = np.float64(0)
    for arc in range(offsets[row], offsets[row + 1]):
        total += weights[arc]
        running[arc] = total


@inlined
def hop_stream(seed: int, sample: int, hop: int) -> np.uint64:
    return random_bits(random_bits(random_bits(seed, 0), sample), hop)


@inlined
def next_vertex(
    offsets: np.ndarray, targets: np.ndarray, running: np.ndarray, row: int, stream: np.uint64, start: int
) -> int:
    """Where the walk that began at the vertex `start` goes from `row`."""
    low, high = offsets[np.uint32(row)], offsets[np.uint32(row) + 1]
    chance = np.int64(random_bits(stream, start) >> np.uint64(32))
    if low == high or (len(running) and running[high - 1] == 0):
        return start
    if len(running):
        drawn = chance / 2.0**32 * running[high - 1]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if running[middle - 1] <= drawn else (low, middle)
    return int(targets[np.uint64(low + (chance * (high - low) >> 32))])


@kernel
def _hop(
    arcs: Any, starts: np.ndarray, here: np.ndarray, done: int, seed: int, sample: int, visited: np.ndarray
) -> None:
    """Fill `visited` for the walks from `starts`, which have made `done` hops and are `here`."""
    offsets, targets, running, first = arcs
    # Walks take turns, a few hundred at a time, so that their cache misses overlap.
    for batch in range(0, len(starts), 256):
        for hop in range(visited.shape[1]):
            stream = hop_stream(seed, sample, done + hop)
            for walk in span(batch, min(batch + 256, len(starts))):
                row = (visited[walk, hop - 1] if hop else here[walk]) - first
                visited[walk, hop] = next_vertex(offsets, targets, running, row, stream, starts[walk])
