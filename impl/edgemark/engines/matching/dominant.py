"""Locally dominant matching: each free vertex points at its best free neighbour, and mutual pointers are matched.

A round works only on a queue: the vertices whose target was taken in the last one. The rounds are the same however
the graph is dealt out; an `Exchange` says which block a rank holds, and how news reaches the ranks that need it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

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
from edgemark.engines.matching.exchanges import CANDIDATE, POINTER, Exchange
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import compare_and_swap, fetch_add, prefetch, prefetch_to_write
from edgemark.parallel.jit.kernels import inlined, kernel
from edgemark.parallel.pool import ThreadPool, claim

# How many places ahead in a list memory is fetched.
_AHEAD = 8


class _Pointers(NamedTuple):
    # Where each row's vertex points, and the key of that edge.
    of_rows: np.ndarray
    keys: np.ndarray
    # Where each column's vertex points, as far as this rank has heard.
    of_columns: np.ndarray
    # For each column, a linked list of the rows that point at it.
    first_pointer: np.ndarray
    next_pointer: np.ndarray


class _List(NamedTuple):
    """Vertices that all threads append to, in no order. Each gathers a batch of its own first."""

    items: np.ndarray
    length: np.ndarray
    batches: np.ndarray


def locally_dominant(exchange: Exchange, pool: ThreadPool, most_rounds: int | None = None) -> tuple[np.ndarray, int]:
    """Collective. The mate of each of this rank's own vertices, or NOBODY, and the number of rounds.

    If it is stopped at `most_rounds`, these are pointers, and only the mutual ones are pairs.
    """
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
    batches = np.empty((pool.threads, PIECE), VERTEX)

    def each(step: Callable[..., None], items: int, *arguments: Any) -> None:
        pool.loop(partial(step, block, offers, pointers, *arguments), items, PIECE)

    def listed(step: Callable[..., None], items: int, *arguments: Any) -> np.ndarray:
        found = _List(np.empty(rows, VERTEX), np.zeros(1, np.int64), batches)
        each(step, items, *arguments, found)
        return found.items[: found.length[0]]

    rounds = 0
    exchange.start()
    while rounds != most_rounds and exchange.comm.allreduce(np.array([len(queue)]))[0]:
        rounds += 1
        found, news = np.empty(len(queue), CANDIDATE), np.empty(len(queue), POINTER)
        each(_point, len(queue), queue, found)
        _adopt(block, pointers, exchange.candidates(found))
        each(_enlist, len(queue), queue, news)
        news = exchange.pointers(news, pointers.of_rows)
        each(_hear, len(news), news)
        taken = exchange.taken(listed(_mutual, len(queue) + len(news), queue, news), pointers.of_rows)
        queue = exchange.queue(listed(_release, len(taken), taken))
    return exchange.answer(pointers.of_rows), rounds


@kernel(allocates=False)
def _point(
    block: Block,
    offers: Offers,
    pointers: _Pointers,
    queue: np.ndarray,
    found: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    """Point each queued vertex at this block's candidate for it."""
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
            pointers.of_rows[row], pointers.keys[row] = candidate.target, candidate.key


@kernel(allocates=False)
def _adopt(block: Block, pointers: _Pointers, candidates: np.ndarray) -> None:
    """Point each vertex at the best of its candidates in other blocks, if that is better."""
    for place in range(len(candidates)):
        vertex, target, key = candidates[place].vertex, candidates[place].target, candidates[place].key
        row = vertex - block.first_row
        if key > pointers.keys[row] or (
            key == pointers.keys[row]
            and tie_break(block.seed, vertex, target) > tie_break(block.seed, vertex, pointers.of_rows[row])
        ):
            pointers.of_rows[row], pointers.keys[row] = target, key


@kernel(allocates=False)
def _enlist(
    block: Block,
    offers: Offers,
    pointers: _Pointers,
    queue: np.ndarray,
    news: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    """Write each queued vertex's pointer into `news`, and add the vertex to its target's list."""
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for place in range(first, stop):
            ahead = pointers.of_rows[queue[min(place + _AHEAD, stop - 1)] - block.first_row]
            prefetch_to_write(pointers.first_pointer, ahead - block.first_column)
            row = queue[place] - block.first_row
            news[place].vertex, news[place].target = queue[place], pointers.of_rows[row]
            column = pointers.of_rows[row] - block.first_column
            if 0 <= column < len(pointers.first_pointer):
                stored, head = False, pointers.first_pointer[column]
                while not stored:
                    stored, head = compare_and_swap(pointers.first_pointer, column, head, np.int32(row))
                pointers.next_pointer[row] = head


@kernel(allocates=False)
def _hear(block: Block, offers: Offers, pointers: _Pointers, news: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for place in range(first, stop):
            pointers.of_columns[news[place].vertex - block.first_column] = news[place].target


@kernel(allocates=False)
def _mutual(
    block: Block,
    offers: Offers,
    pointers: _Pointers,
    queue: np.ndarray,
    news: np.ndarray,
    matched: _List,
    jobs: np.ndarray,
    thread: int,
) -> None:
    """List the rows of the block's new mutual pointers. Either end may have been the later one to point."""
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        count = 0
        for place in range(first, stop):
            if place < len(queue):
                vertex = queue[place]
                target = pointers.of_rows[vertex - block.first_row]
                column = target - block.first_column
                is_mutual = 0 <= column < len(offers.best) and pointers.of_columns[column] == vertex
            else:
                vertex, target = news[place - len(queue)].target, news[place - len(queue)].vertex
                row = vertex - block.first_row
                is_mutual = 0 <= row < len(pointers.of_rows) and pointers.of_rows[row] == target
            if is_mutual and compare_and_swap(offers.best, target - block.first_column, 0, TAKEN)[0]:
                matched.batches[thread, count] = vertex
                count += 1
        _append(matched, thread, count)


@kernel(allocates=False)
def _release(
    block: Block, offers: Offers, pointers: _Pointers, taken: np.ndarray, released: _List, jobs: np.ndarray, thread: int
) -> None:
    """List the vertices that pointed in vain at one of `taken`."""
    count = 0
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return _append(released, thread, count)
        for place in range(first, stop):
            ahead = pointers.first_pointer[taken[min(place + _AHEAD, stop - 1)] - block.first_column]
            prefetch(pointers.next_pointer, ahead)
            column = taken[place] - block.first_column
            offers.best[column], row = TAKEN, pointers.first_pointer[column]
            while row != NOBODY:
                released.batches[thread, count] = block.first_row + row
                count += block.first_row + row != pointers.of_columns[column]
                if count == PIECE:
                    _append(released, thread, count)
                    count = 0
                row = pointers.next_pointer[row]


@inlined
def _append(found: _List, thread: int, count: int) -> None:
    start = fetch_add(found.length, 0, count)
    for place in range(count):
        found.items[start + place] = found.batches[thread, place]
