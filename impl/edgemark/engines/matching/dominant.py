"""Locally dominant matching: each free vertex points at its best free neighbour, and mutual pointers are matched.

A round works only on a queue: the vertices whose target was taken in the last one. The rounds are the same however
the graph is dealt out; an `Exchange` says which block a rank holds, and how news reaches the ranks that need it.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from edgemark.engines.matching.choice import (
    NOBODY,
    PIECE,
    TAKEN,
    UNDECIDED,
    Block,
    Offers,
    best_arc,
    best_in_short_row,
    no_offers,
    tie_break,
)
from edgemark.engines.matching.exchanges import CANDIDATE, Exchange
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.pool import ThreadPool, claim


class _Pointers(NamedTuple):
    # Where each row's vertex points, and the key of that edge.
    of_rows: np.ndarray
    keys: np.ndarray
    # Where each column's vertex points, as far as this rank has heard.
    of_columns: np.ndarray
    # For each column, a linked list of the rows that point at it.
    first_pointer: np.ndarray
    next_pointer: np.ndarray


def locally_dominant(exchange: Exchange, pool: ThreadPool) -> tuple[np.ndarray, int]:
    """Collective. The mate of each of this rank's own vertices, or NOBODY, and the number of rounds."""
    block, columns = exchange.block, exchange.columns
    rows, offers = len(block.offsets) - 1, no_offers(block, columns)
    pointers = _Pointers(
        np.full(rows, NOBODY, VERTEX),
        offers.keys,
        np.full(columns, NOBODY, VERTEX),
        np.full(columns, NOBODY, VERTEX),
        np.empty(rows, VERTEX),
    )
    queue = np.arange(block.first_row, block.first_row + rows, dtype=VERTEX)
    pairs, released = np.empty((2, rows), VERTEX), np.empty(rows, VERTEX)
    rounds = 0
    exchange.start()
    while exchange.comm.allreduce(np.array([len(queue)]))[0]:
        rounds += 1
        found = np.empty(len(queue), CANDIDATE)
        pool.loop(partial(_point, block, offers, queue, found), len(queue), PIECE)
        _adopt(block, pointers, queue, exchange.candidates(found))
        matched = _mutual(block, offers, pointers, queue, exchange.pointers(queue, pointers.of_rows), pairs)
        taken = exchange.taken(pairs[0, :matched], pairs[1, :matched])
        queue = np.sort(exchange.queue(released[: _release(block, offers, pointers, taken, released)]))
    # No pointer is left that is not mutual.
    return pointers.of_rows[exchange.own], rounds


@kernel(allocates=False)
def _point(block: Block, offers: Offers, queue: np.ndarray, found: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    """Find this block's candidate for each queued vertex."""
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for place in range(first, stop):
            row, candidate = queue[place] - block.first_row, found[place]
            arc = best_in_short_row(block, offers.best, np.uint64(row))
            if arc == UNDECIDED:
                arc = best_arc(block, offers, row, np.int64(1))
            candidate.vertex, candidate.target, candidate.key = queue[place], NOBODY, 0
            if arc != NOBODY:
                candidate.target, candidate.key = block.first_column + block.targets[arc], block.keys[arc]


@kernel(allocates=False)
def _adopt(block: Block, pointers: _Pointers, queue: np.ndarray, candidates: np.ndarray) -> None:
    """Point each queued vertex at the best of its candidates."""
    for vertex in queue:
        pointers.of_rows[vertex - block.first_row], pointers.keys[vertex - block.first_row] = NOBODY, 0
    for place in range(len(candidates)):
        vertex, target, key = candidates[place].vertex, candidates[place].target, candidates[place].key
        row = vertex - block.first_row
        if key > pointers.keys[row] or (
            0 < key == pointers.keys[row]
            and tie_break(block.seed, vertex, target) > tie_break(block.seed, vertex, pointers.of_rows[row])
        ):
            pointers.of_rows[row], pointers.keys[row] = target, key
    for vertex in queue:
        row = vertex - block.first_row
        column = pointers.of_rows[row] - block.first_column
        if 0 <= column < len(pointers.first_pointer):
            pointers.next_pointer[row], pointers.first_pointer[column] = pointers.first_pointer[column], row


@kernel(allocates=False)
def _mutual(
    block: Block, offers: Offers, pointers: _Pointers, queue: np.ndarray, news: np.ndarray, pairs: np.ndarray
) -> int:
    """Count and list the block's new mutual pointers. Either end may have been the later one to point."""
    for place in range(len(news)):
        pointers.of_columns[news[place].vertex - block.first_column] = news[place].target
    count = 0
    for place in range(len(queue) + len(news)):
        vertex = queue[place] if place < len(queue) else news[place - len(queue)].target
        if 0 <= vertex - block.first_row < len(pointers.of_rows):
            target = pointers.of_rows[vertex - block.first_row]
            column = target - block.first_column
            here = 0 <= column < len(offers.best)
            if here and pointers.of_columns[column] == vertex and offers.best[column] != TAKEN:
                offers.best[column] = TAKEN
                pairs[0, count], pairs[1, count] = vertex, target
                count += 1
    return count


@kernel(allocates=False)
def _release(block: Block, offers: Offers, pointers: _Pointers, taken: np.ndarray, released: np.ndarray) -> int:
    """Count and list the vertices that pointed in vain at one of `taken`."""
    count = 0
    for vertex in taken:
        column = vertex - block.first_column
        offers.best[column] = TAKEN
        row, pointers.first_pointer[column] = pointers.first_pointer[column], NOBODY
        while row != NOBODY:
            if block.first_row + row != pointers.of_columns[column]:
                released[count] = block.first_row + row
                count += 1
            row = pointers.next_pointer[row]
    return count
