"""A warp's choice of a vertex's best open edge, in the same order on edges as on the CPU.

Each piece of a row has a candidate: an arc that no open arc of the piece precedes. A choice looks only at the row's
candidates, and a candidate that turns out closed costs a scan of its piece alone, so a hub is never rescanned whole.
"""

from typing import NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.matching.choice import LOW, NOBODY, Block, tie_break
from edgemark.parallel.cuda.gpu import (
    HALVINGS,
    PIECE,
    WARP,
    Array,
    device_function,
    device_kernel,
    each_lane,
    each_warp,
    from_lane,
    lane,
    launch,
    sync_warp,
    to_device,
    xp,
)
from edgemark.parallel.cuda.pieces import Pieces, cut, rows_of


class Arcs(NamedTuple):
    """A `Block` on the GPU, with the row of each arc."""

    pieces: Pieces
    sources: Array
    targets: Array
    keys: Array
    first_row: int
    first_column: int
    seed: int


def upload(block: Block) -> Arcs:
    start, stop = int(block.offsets[0]), int(block.offsets[-1])
    if stop - start >= LOW:
        raise InputError(f"a GPU matches fewer than {LOW:,} arcs; use more ranks")
    offsets, targets = to_device(block.offsets - start), to_device(block.targets[start:stop], np.int32)
    numbers = int(block.first_row), int(block.first_column), int(block.seed)
    return Arcs(cut(offsets), rows_of(offsets), targets, to_device(block.keys[start:stop]), *numbers)


def no_offers(arcs: Arcs, columns: int) -> tuple[Array, Array]:
    """Each column's offer, and each piece's candidate.

    An offer is the high half of a key, then its arc plus one. It names only what never changes, so whoever reads an
    offer needs no fence to see the rest. Zero is no offer, and offers only rise.
    """
    offers, candidates = xp.zeros(columns, np.int64), xp.empty(len(arcs.pieces.rows), np.int64)
    launch(_scan_all, len(candidates) * WARP, arcs, offers, candidates)
    return offers, candidates


@device_kernel
def _scan_all(arcs: Arcs, offers: Array, candidates: Array) -> None:
    for piece in each_warp(len(candidates)):
        _scan(arcs, offers, candidates, piece, NOBODY)


@device_function
def precedes(arcs: Arcs, arc: int, other: int) -> bool:
    if arcs.keys[arc] != arcs.keys[other]:
        return bool(arcs.keys[arc] > arcs.keys[other])
    return bool(_tie_break(arcs, arc) > _tie_break(arcs, other))


@device_function
def _tie_break(arcs: Arcs, arc: int) -> np.uint64:
    return tie_break(arcs.seed, arcs.first_row + arcs.sources[arc], arcs.first_column + arcs.targets[arc])


@device_function
def beats(arcs: Arcs, arc: int, offer: int) -> bool:
    if (arcs.keys[arc] ^ offer) > LOW or offer == 0:
        return bool(arcs.keys[arc] > offer)
    return bool(precedes(arcs, arc, (offer & LOW) - 1))


@device_function
def _better(arcs: Arcs, arc: int, other: int) -> int:
    return arc if other == NOBODY or (arc != NOBODY and precedes(arcs, arc, other)) else other


@device_function
def _best_of_warp(arcs: Arcs, arc: int) -> int:
    for step in range(HALVINGS):
        arc = _better(arcs, arc, from_lane(arc, lane() ^ (1 << step)))
    return arc


@device_function
def best_candidate(arcs: Arcs, candidates: Array, row: int) -> int:
    """For the whole warp, whose lanes all get the same arc, or NOBODY."""
    best = NOBODY
    for piece in each_lane(arcs.pieces.firsts[row], arcs.pieces.firsts[row + 1]):
        best = _better(arcs, candidates[piece], best)
    return int(_best_of_warp(arcs, best))


@device_function
def rescan(arcs: Arcs, offers: Array, candidates: Array, closed: int) -> None:
    """For the whole warp: give the piece of the arc `closed` a new candidate."""
    first = arcs.pieces.firsts[arcs.sources[closed]]
    _scan(arcs, offers, candidates, first + (closed - arcs.pieces.starts[first]) // PIECE, closed)


@device_function
def _scan(arcs: Arcs, offers: Array, candidates: Array, piece: int, closed: int) -> None:
    """A cached offer may be out of date, and make a closed arc look open. Going on from `closed` ensures progress."""
    best = NOBODY
    for arc in each_lane(arcs.pieces.starts[piece], arcs.pieces.starts[piece + 1]):
        eligible = arcs.keys[arc] > 0 and (closed == NOBODY or precedes(arcs, closed, arc))
        if eligible and _better(arcs, arc, best) == arc and beats(arcs, arc, offers[arcs.targets[arc]]):
            best = arc
    best = _best_of_warp(arcs, best)
    if lane() == 0:
        candidates[piece] = best
    sync_warp()
