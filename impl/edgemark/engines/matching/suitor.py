"""Suitor (Manne and Halappanavar, 2014): propose to the best neighbour whose standing offer you beat.

The suitor who is displaced proposes again, in the thread that displaced it. In the end all offers are mutual, and
they are the greedy matching whatever the order of the proposals was.
"""

import numpy as np

from edgemark.engines.matching.choice import HAS_BID, LOW, NOBODY, SUITOR, Block, Market, choose, open_market, outbids
from edgemark.engines.matching.sharing import Desk, next_piece, together
from edgemark.graph.csr import VERTEX
from edgemark.parallel.intrinsics import compare_and_swap, load
from edgemark.parallel.kernels import inlined, kernel, span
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
    """All of a piece choose, and then all propose. A swap between two choices would keep them from overlapping."""
    proposers, arcs = desk.rows, desk.arcs
    while True:
        first, count = next_piece(desk)
        if count <= 0:
            return
        for place in span(0, count):
            proposers[place] = first + np.int64(place)
        while count:
            choose(block, market, proposers[:count], arcs, np.bool_(True))
            hopeful = 0
            for place in span(0, count):
                proposers[np.uint64(hopeful)], arcs[np.uint64(hopeful)] = proposers[place], arcs[place]
                hopeful += arcs[place] != NOBODY
            count = 0
            for place in span(0, hopeful):
                loser = _propose(block, market, np.int64(proposers[place]), np.uint64(arcs[place]))
                proposers[np.uint64(count)] = max(loser, 0)
                count += loser != NOBODY


@inlined
def _propose(block: Block, market: Market, proposer: int, arc: np.uint64) -> int:
    """Return who has to choose again: the displaced suitor, the proposer if it came too late, or NOBODY."""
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
    return int(worse & SUITOR) - 1
