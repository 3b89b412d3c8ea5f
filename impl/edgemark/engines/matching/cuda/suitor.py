"""Suitor with a warp for each proposer, in one launch.

The warp that displaces a suitor goes on for it. No warp waits for another, and the only write that has to be seen is
the compare-and-swap. A candidate that another warp wrote may arrive late, but an older one is still a candidate.
"""

import numpy as np
from numba import cuda

from edgemark.engines.matching.choice import LOW, NOBODY
from edgemark.engines.matching.cuda.choice import Arcs, beats, best_candidate, no_offers, rescan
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
    (offers, candidates), mates = no_offers(arcs, vertices), xp.empty(vertices, np.int32)
    launch(_propose_all, vertices * WARP, arcs, offers, candidates)
    launch(_accept, vertices, arcs.sources, offers, mates)
    return mates


@device_kernel
def _propose_all(arcs: Arcs, offers: Array, candidates: Array) -> None:
    for first in each_warp(len(offers)):
        if arcs.pieces.firsts[first] == arcs.pieces.firsts[first + 1]:
            continue
        arc = best_candidate(arcs, candidates, first)
        while arc != NOBODY:
            loser = from_lane(_propose(arcs, offers, arc) if lane() == 0 else arc, 0)
            if loser == NOBODY:
                break
            rescan(arcs, offers, candidates, loser)
            arc = best_candidate(arcs, candidates, np.int64(arcs.sources[loser]))


@device_function
def _propose(arcs: Arcs, offers: Array, arc: int) -> int:
    """The arc that loses: this one, or the one that it displaces, or NOBODY."""
    target, offer = arcs.targets[arc], arcs.keys[arc] & ~LOW | arc + 1
    standing = offers[target]
    while beats(arcs, arc, standing):
        found = cuda.atomic.cas(offers, target, standing, offer)
        if found == standing:
            return int(standing & LOW) - 1
        standing = found
    return arc


@device_kernel
def _accept(sources: Array, offers: Array, mates: Array) -> None:
    for vertex in each_thread(len(mates)):
        mates[vertex] = sources[(offers[vertex] & LOW) - 1] if offers[vertex] else NOBODY
