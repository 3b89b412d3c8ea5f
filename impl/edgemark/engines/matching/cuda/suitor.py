"""Suitor with a warp for each proposer, in one launch.

The warp that displaces a suitor goes on for it. No warp waits for another, and the only write that has to be seen is
the compare-and-swap. A champion that another warp wrote may arrive late, but an older one is still a champion.
"""

import numpy as np
from numba import cuda

from edgemark.engines.matching.choice import LOW, NOBODY
from edgemark.engines.matching.cuda.choice import Arcs, best_champion, dethrone, open_market, outbids
from edgemark.parallel.cuda.gpu import (
    WARP,
    Array,
    device_function,
    device_kernel,
    each_thread,
    each_warp,
    from_lane,
    lane,
    launch,
    xp,
)


def suitor(arcs: Arcs) -> Array:
    """Each vertex's mate, or NOBODY."""
    vertices = len(arcs.pieces.firsts) - 1
    (offers, champions), mates = open_market(arcs, vertices), xp.empty(vertices, np.int32)
    launch(_court, vertices * WARP, arcs, offers, champions)
    launch(_accept, vertices, arcs.sources, offers, mates)
    return mates


@device_kernel
def _court(arcs: Arcs, offers: Array, champions: Array) -> None:
    for first in each_warp(len(offers)):
        if arcs.pieces.firsts[first] == arcs.pieces.firsts[first + 1]:
            continue
        arc = best_champion(arcs, champions, first)
        while arc != NOBODY:
            loser = from_lane(_propose(arcs, offers, arc) if lane() == 0 else arc, 0)
            if loser == NOBODY:
                break
            dethrone(arcs, offers, champions, loser)
            arc = best_champion(arcs, champions, np.int64(arcs.sources[loser]))


@device_function
def _propose(arcs: Arcs, offers: Array, arc: int) -> int:
    """The arc that loses: this one, or the one that it displaces, or NOBODY."""
    target, offer = arcs.targets[arc], arcs.keys[arc] & ~LOW | arc + 1
    standing = offers[target]
    while outbids(arcs, arc, standing):
        found = cuda.atomic.cas(offers, target, standing, offer)
        if found == standing:
            return int(standing & LOW) - 1
        standing = found
    return arc


@device_kernel
def _accept(sources: Array, offers: Array, mates: Array) -> None:
    for vertex in each_thread(len(mates)):
        mates[vertex] = sources[(offers[vertex] & LOW) - 1] if offers[vertex] else NOBODY
