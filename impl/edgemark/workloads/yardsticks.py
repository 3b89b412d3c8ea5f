"""What a matching's weight is held against: the greedy matching's, and a bound on any. Both are collective."""

from functools import lru_cache, partial

import numpy as np

from edgemark.graph import pieces
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import offsets_of
from edgemark.workloads.share import Route, Rows, Share

# The auction's most rounds, and a bid's least step as a share of the edge's weight.
_ROUNDS, _STEP = 100, 0.005


@lru_cache(1)
def greedy_weight(share: Share) -> float:
    """The heaviest edges go first, and on a tie the first in the graph. Most have lost an end by their turn.

    The first rank takes them in batches, which are no larger than its share of the edges.
    """
    comm, taken, more = share.comm, np.zeros(share.size), True
    most = min(pieces.LARGE, share.graph.edges // comm.size) // comm.size + 1
    while more:
        own = _heaviest_free(share, taken == 0, most)
        route = Route(comm, partial(np.zeros, len(own[0]), np.uint8))
        sources, targets, weights = map(route.there, own)
        counts, order = np.array(comm.allgather(len(own[0]))), np.argsort(-weights, kind="stable")
        # Beyond the last edge of a rank that has more, one may be missing.
        if more := bool((counts == most).any()):
            order = order[: _while_all_have_more(np.repeat(np.arange(comm.size), counts)[order], comm.size, most)]
        edges = order[_take_free(sources[order], targets[order])]
        for ends in sources, targets:
            rows, matched = share.to_owners(ends[edges], weights[edges])
            taken[rows] = matched
    return share.sum(taken / 2)


def _heaviest_free(share: Share, free: np.ndarray, most: int) -> list[np.ndarray]:
    """The sources, targets and weights of this rank's `most` heaviest edges that could still be matched, in order."""
    found: list[list[np.ndarray]] = []

    def kept() -> list[np.ndarray]:
        columns = [np.concatenate(column) for column in zip(*found, strict=True)]
        if len(weights := columns[2]) <= most:
            return columns
        heaviest = weights > (least := np.partition(weights, -most)[-most])
        heaviest[np.flatnonzero(weights == least)[: most - np.count_nonzero(heaviest)]] = True
        return [column[heaviest] for column in columns]

    floor = 0.0
    for rows, part in share.pieces():
        assert part.weights is not None
        sources = part.for_arcs(share.vertices(rows))
        arcs = np.flatnonzero((sources < part.targets) & (part.weights > floor) & part.for_arcs(free[rows]))
        arcs = arcs[share.fetch(free, part.targets[arcs])]
        found.append([sources[arcs], part.targets[arcs], part.weights[arcs]])
        if sum(len(columns[2]) for columns in found) > 2 * most:
            found = [kept()]
            floor = found[0][2].min()
    return kept()


@kernel
def _while_all_have_more(ranks: np.ndarray, size: int, most: int) -> int:
    """How many of the edges, which came from `ranks`, it takes until one rank has given its `most`."""
    given = np.zeros(size, np.int64)
    for edge, rank in enumerate(ranks):
        given[rank] += 1
        if given[rank] == most:
            return edge + 1
    return len(ranks)


@kernel
def _take_free(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Whether each edge in turn finds both its ends free."""
    ends, taken = set(sources[:0]), np.zeros(len(sources), np.bool_)
    for edge in range(len(sources)):
        if sources[edge] not in ends and targets[edge] not in ends:
            ends.add(sources[edge])
            ends.add(targets[edge])
            taken[edge] = True
    return taken


@lru_cache(1)
def upper_bound(share: Share) -> float:
    """No matching weighs more. It is the value of a feasible solution to the dual of the linear programme.

    Take any prices of zero or more, and let a vertex's profit be the most that an edge weighs above its other end's
    price. Then half of price plus profit, summed over the two ends of an edge, covers its weight. An auction
    (Bertsekas, 1988) only serves to find prices that make this tight.
    """
    prices, profits = _auction(share), np.zeros(share.size)
    for rows, part in share.pieces():
        gains, linked = part.weights - share.fetch(prices, part.targets), np.diff(part.offsets) > 0
        profits[rows][linked] = np.maximum.reduceat(gains, part.offsets[:-1][linked]).clip(min=0)
    return share.sum(prices / 2) + share.sum(profits / 2)


def _auction(share: Share) -> np.ndarray:
    """All bid at once, at the last round's prices, so the order in which bids arrive changes nothing."""
    prices, holders, bidding = np.zeros(share.size), np.full(share.size, -1), np.ones(share.size, bool)
    for _ in range(_ROUNDS):
        if not share.count(bidding):
            break
        bidders, bidding, raised = bidding, np.zeros(share.size, bool), prices.copy()
        for rows, part in share.pieces():
            asking = np.flatnonzero(bidders[rows])
            chosen = _chosen(part, asking)
            wanted, bids = _bids(*chosen, share.fetch(prices, chosen.targets))
            made = wanted >= 0
            arrived = share.to_owners(wanted[made], bids[made], asking[made] + share.own.start + rows.start)
            bidding[share.to_owners(_outbid(*arrived, raised, holders))[0]] = True
        prices = raised
    return prices


def _chosen(part: Rows, rows: np.ndarray) -> Rows:
    assert part.weights is not None
    lengths = part.offsets[rows + 1] - part.offsets[rows]
    offsets = offsets_of(lengths)
    arcs = np.arange(offsets[-1]) + np.repeat(part.offsets[rows] - offsets[:-1], lengths)
    return Rows(offsets, part.targets[arcs], part.weights[arcs])


@kernel
def _bids(
    offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, prices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's most profitable target, or -1, and what it bids. There is a price for each arc."""
    wanted, bids = np.full(len(offsets) - 1, -1), np.zeros(len(offsets) - 1)
    for row in range(len(wanted)):
        most = next_most = 0.0
        for arc in span(offsets[row], offsets[row + 1]):
            profit = weights[arc] - prices[arc]
            next_most = max(next_most, min(profit, most))
            if profit > most:
                wanted[row], bids[row], most = targets[arc], prices[arc] + _STEP * weights[arc], profit
        bids[row] += most - next_most
    return wanted, bids


@kernel
def _outbid(
    rows: np.ndarray, bids: np.ndarray, bidders: np.ndarray, prices: np.ndarray, holders: np.ndarray
) -> np.ndarray:
    """The highest bid holds a row, and on a tie the greatest vertex's. Return the vertices that lose."""
    losers = bidders.copy()
    for bid, row in enumerate(rows):
        if (bids[bid], bidders[bid]) > (prices[row], holders[row]):
            losers[bid], holders[row], prices[row] = holders[row], bidders[bid], bids[bid]
    return losers[losers >= 0]
