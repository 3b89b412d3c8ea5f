"""Suitor (Manne and Halappanavar, 2014): propose to the best neighbour whose standing offer you beat.

The suitor who is displaced proposes again, in the thread that displaced it. In the end all offers are mutual, and
they are the greedy matching whatever the order of the proposals was.
"""

import numpy as np

from edgemark.engines.matching.choice import (
    HAS_BID,
    LOW,
    NOBODY,
    SUITOR,
    UNDECIDED,
    Block,
    Market,
    best_arc,
    open_market,
    outbids,
    plainly_best,
)
from edgemark.engines.matching.sharing import Desk, next_piece, together
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.intrinsics import compare_and_swap, load, prefetch
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.team import Team


def suitor(block: Block, team: Team) -> np.ndarray:
    """Each vertex's mate, or NOBODY."""
    vertices = len(block.offsets) - 1
    market = open_market(block, vertices)
    together(team, vertices, _court, block, market)
    mates = np.empty(vertices, VERTEX)
    np.bitwise_and(market.offers, SUITOR, out=mates, casting="unsafe")
    mates -= 1
    return mates


@kernel(_nrt=False)
def _court(block: Block, market: Market, desk: Desk) -> None:
    """Those who have to propose again wait for the next pass over the piece, which leaves time to fetch their rows."""
    proposers, undecided = desk.room[0], desk.room[1]
    while True:
        first, count = next_piece(desk)
        if count <= 0:
            return
        for place in span(0, count):
            proposers[place] = first + np.int64(place)
        while count:
            left, hard = 0, 0
            for place in span(0, count):
                arc = plainly_best(block, market.offers, proposers[place])
                if arc >= 0:
                    left = _propose(block, market, np.int64(proposers[place]), np.uint64(arc), proposers, left)
                elif arc == UNDECIDED:
                    undecided[hard] = proposers[place]
                    hard += 1
            for place in span(0, hard):
                # It ends with a mate no worse than its own suitor, so it need not look at lighter edges.
                proposer = np.int64(undecided[place])
                arc = best_arc(block, market, proposer, max(market.offers[proposer] & ~LOW, 1))
                if arc != NOBODY:
                    left = _propose(block, market, proposer, np.uint64(arc), proposers, left)
            count = left
            for place in span(0, count):
                prefetch(block.keys, block.offsets[proposers[place]])
                prefetch(block.targets, block.offsets[proposers[place]])


@inlined
def _propose(block: Block, market: Market, proposer: int, arc: np.uint64, waiting: np.ndarray, count: int) -> int:
    """Add the loser to `waiting`, if there is one: the displaced suitor, or a late proposer. Return the new count."""
    target, key = np.uint32(block.targets[arc]), block.keys[arc]
    offer, standing, settled = key & ~LOW | proposer + 1, load(market.offers, target), False
    if key & LOW:
        market.bids[np.uint64(proposer)], offer = key, offer | HAS_BID
    while not settled:
        # The better offer is stored even if it is there already, which spares a branch.
        better, worse = max(offer, standing), min(offer, standing)
        if offer ^ standing <= LOW:
            better, worse = (offer, standing) if outbids(block, market, proposer, arc, standing) else (standing, offer)
        settled, standing = compare_and_swap(market.offers, target, standing, better)
    waiting[np.uint64(count)] = (worse & SUITOR) - 1
    return count + (worse != 0)
