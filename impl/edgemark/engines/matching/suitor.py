"""Suitor (Manne and Halappanavar, 2014): propose to the best neighbour whose standing offer you beat.

The suitor who is displaced proposes again, in the thread that displaced it. In the end all offers are mutual, and
they are the greedy matching whatever the order of the proposals was.
"""

from functools import partial

import numpy as np

from edgemark.engines.matching.choice import (
    LONG_KEY,
    LOW,
    NOBODY,
    PIECE,
    SUITOR,
    UNDECIDED,
    Block,
    Offers,
    beats,
    best_arc,
    best_in_short_row,
    no_offers,
)
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import compare_and_swap, load, prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import ThreadPool, claim


def suitor(block: Block, pool: ThreadPool) -> np.ndarray:
    """Each vertex's mate, or NOBODY."""
    vertices = len(block.offsets) - 1
    offers = no_offers(block, vertices)
    pool.loop(partial(_propose_all, block, offers, np.empty((pool.threads, 2, PIECE), np.uint64)), vertices, PIECE)
    mates = np.empty(vertices, VERTEX)
    pool.loop(partial(_name_suitors, offers.best, mates), vertices, 32 * PIECE)
    return mates


@kernel(allocates=False)
def _name_suitors(offers: np.ndarray, mates: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for vertex in span(first, stop):
            mates[vertex] = (offers[vertex] & SUITOR) - 1


@kernel(allocates=False)
def _propose_all(block: Block, offers: Offers, scratch: np.ndarray, jobs: np.ndarray, thread: int) -> None:
    """Those who have to propose again wait for the next pass over the piece, which leaves time to fetch their rows."""
    proposers, undecided = scratch[thread, 0], scratch[thread, 1]
    while True:
        first, stop = claim(jobs, thread)
        count = stop - first
        if count <= 0:
            return
        for place in span(0, count):
            proposers[place] = first + np.int64(place)
        while count:
            left, hard = 0, 0
            for place in span(0, count):
                arc = best_in_short_row(block, offers.best, proposers[place])
                if arc >= 0:
                    left = _propose(block, offers, np.int64(proposers[place]), np.uint64(arc), proposers, left)
                elif arc == UNDECIDED:
                    undecided[hard] = proposers[place]
                    hard += 1
            for place in span(0, hard):
                # It ends with a mate no worse than its own suitor, so it need not look at lighter edges.
                proposer = np.int64(undecided[place])
                arc = best_arc(block, offers, proposer, max(offers.best[proposer] & ~LOW, 1))
                if arc != NOBODY:
                    left = _propose(block, offers, proposer, np.uint64(arc), proposers, left)
            count = left
            for place in span(0, count):
                prefetch(block.keys, block.offsets[proposers[place]])
                prefetch(block.targets, block.offsets[proposers[place]])


@inlined
def _propose(block: Block, offers: Offers, proposer: int, arc: np.uint64, waiting: np.ndarray, count: int) -> int:
    """Add the loser to `waiting`, if there is one: the displaced suitor, or a late proposer. Return the new count."""
    target, key = np.uint32(block.targets[arc]), block.keys[arc]
    offer, standing, settled = key & ~LOW | proposer + 1, load(offers.best, target), False
    if key & LOW:
        offers.keys[np.uint64(proposer)], offer = key, offer | LONG_KEY
    while not settled:
        # The better offer is stored even if it is there already, which spares a branch.
        better, worse = max(offer, standing), min(offer, standing)
        if offer ^ standing <= LOW:
            better, worse = (offer, standing) if beats(block, offers, proposer, arc, standing) else (standing, offer)
        settled, standing = compare_and_swap(offers.best, target, standing, better)
    waiting[np.uint64(count)] = (worse & SUITOR) - 1
    return count + (worse != 0)
