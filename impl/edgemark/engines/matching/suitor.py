"""Suitor (Manne and Halappanavar, 2014): propose to the best neighbour whose standing offer you beat.

The suitor who is displaced proposes again, in the thread that displaced it. In the end all offers are mutual, and
they are the greedy matching whatever the order of the proposals was.
"""

import numpy as np

from edgemark.engines.matching.choice import LOW, NOBODY, Block, Market, best_arc, open_market, outbids
from edgemark.engines.matching.sharing import together
from edgemark.graph.csr import VERTEX
from edgemark.parallel.intrinsics import compare_and_swap, fetch_add, load
from edgemark.parallel.kernels import kernel
from edgemark.parallel.team import Team

# Below this many arcs, waking a thread costs more than it saves.
SHARED_ARCS = 50_000
_PIECES_PER_THREAD = 32


def suitor(block: Block, team: Team) -> np.ndarray:
    """Each vertex's mate, or NOBODY."""
    vertices = len(block.offsets) - 1
    market, claimed = open_market(block, vertices), np.zeros(1, np.int64)
    piece = vertices // (_PIECES_PER_THREAD * team.threads) + 1
    together(team, lambda: _propose(block, market, claimed, piece), len(block.targets) >= SHARED_ARCS)
    mates = market.offers.astype(VERTEX)
    mates -= 1
    return mates


@kernel(_nrt=False)
def _propose(block: Block, market: Market, claimed: np.ndarray, piece: int) -> None:
    offers = market.offers
    while True:
        first = fetch_add(claimed, 0, piece)
        if first >= len(offers):
            return
        for vertex in range(first, min(first + piece, len(offers))):
            proposer = vertex
            while proposer != NOBODY:
                # It ends with a mate no worse than its own suitor, so it need not look at lighter edges.
                arc = best_arc(block, market, proposer, max(offers[proposer] & ~LOW, 1))
                if arc == NOBODY:
                    break
                target, key = block.targets[arc], block.keys[arc]
                market.bids[proposer] = key
                standing, won = load(offers, target), False
                while not won and outbids(block, market, proposer, np.uint64(arc), standing):
                    won, standing = compare_and_swap(offers, target, standing, key & ~LOW | proposer + 1)
                if won:
                    proposer = (standing & LOW) - 1
