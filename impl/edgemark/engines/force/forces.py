"""The kernel of training. A step finds the force on each vertex of a minibatch, and then moves them all.

The force is the negative gradient. Every pair gives a scalar (SDDMM), and the force is the sum of the partners'
rows weighted by those (SpMM). Fused, both happen a tile of pairs at a time, while the rows are in the first cache.
"""

from typing import NamedTuple

import numpy as np

from edgemark.engines.force.rows import add_rows, dot, squared_distance
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import claim, finish, next_job, post

# What a pass over a minibatch does, as bits. Without FRESH it adds to the forces of an earlier pass.
SCORE, SUM, FRESH, REPEL, MOVE = 1, 2, 4, 8, 16
TILE = 16
# Rows start loading this many pairs before their turn, so every list of slots has that many spare at its end.
AHEAD = 8
# Repulsion grows without bound as points meet, so nearer ones count as being at this squared distance.
NEAREST = np.float32(0.01)
# A greater force is shortened to this, or a hub would be thrown about.
STRONGEST = np.float32(5)
_PIECE = 32
_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)


class Work(NamedTuple):
    """What the threads share. A slot is a row of `table`, whose first rows are the rank's own."""

    table: np.ndarray
    # Step s moves the rows from cuts[s] to cuts[s + 1], by rates[s], away from the slots negatives[s].
    cuts: np.ndarray
    rates: np.ndarray
    negatives: np.ndarray
    # The pairs, as CSR. `weights` may be empty.
    offsets: np.ndarray
    slots: np.ndarray
    weights: np.ndarray
    # The force on each row of a minibatch.
    sums: np.ndarray
    # For each pair of a minibatch, unless the passes are fused.
    scalars: np.ndarray
    # Whether the similarity is the t-distribution, and not the sigmoid.
    by_distance: bool


@kernel
def train(work: Work, passes: np.ndarray, first: int, last: int, jobs: np.ndarray, shared: bool, thread: int) -> None:
    """Make each of `passes` in each step from `first` up to `last`."""
    tile, own = np.zeros(TILE, np.float32), np.zeros(1, np.int32)
    job = first * len(passes) - 1
    while True:
        job = next_job(jobs, thread) if thread else job + 1
        step = job // len(passes)
        if job < 0 or step == last:
            return
        if thread == 0:
            post(jobs, job, work.cuts[step + 1] - work.cuts[step], _PIECE, shared)
        while True:
            start, stop = claim(jobs, thread)
            if start == stop:
                break
            _visit(work, passes[job % len(passes)], step, start, stop, tile, own)
        finish(jobs, thread)


@inlined
def _visit(work: Work, stages: int, step: int, start: int, stop: int, tile: np.ndarray, own: np.ndarray) -> None:
    table, sums, weights, scalars, first_row = work.table, work.sums, work.weights, work.scalars, work.cuts[step]
    for place in range(start, stop):
        row, keep = first_row + place, not stages & FRESH
        if stages == MOVE:
            strength = np.sqrt(dot(sums, place, place, place))
            own[0], tile[0] = place, work.rates[step] * min(_ONE, STRONGEST / strength)
            add_rows(table, row, True, sums, own, tile[:1], None)
            continue
        mass = _ZERO
        # Neighbours, then negatives, which are few and always fused.
        for repels in range(2 if stages & REPEL else 1):
            slots = work.negatives[step] if repels else work.slots
            pair, end = (0, len(slots) - AHEAD) if repels else (work.offsets[row], work.offsets[row + 1])
            scoring, summing = repels or stages & SCORE, stages & SUM
            while pair < end:
                count, partners = min(end - pair, TILE), slots[pair:]
                factors = tile[:count] if scoring and summing else scalars[pair - work.offsets[first_row] :][:count]
                if scoring:
                    _score(table, row, partners, count, work.by_distance, repels, tile)
                    weighted = len(weights) and not repels
                    for i in span(0, count if weighted or not summing else 0):
                        factors[i] = tile[i] * weights[pair + np.int64(i)] if weighted else tile[i]
                if scoring and summing:
                    add_rows(sums, place, keep, table, partners, factors, None)
                elif summing:
                    add_rows(sums, place, keep, table, partners, factors, AHEAD)
                for i in span(0, count if work.by_distance else 0):
                    mass += factors[i]
                pair, keep = pair + count, True
        # By distance, a pair's force is along the partner's row less this one. A row without pairs is cleared too.
        if stages & SUM and (work.by_distance or not keep):
            own[0], tile[0] = row, -mass
            add_rows(sums, place, keep, table, own, tile[:1], None)


@inlined
def _score(
    table: np.ndarray, row: int, partners: np.ndarray, count: int, by_distance: bool, repels: bool, tile: np.ndarray
) -> None:
    """The factor of each partner's row in the force on `row`, or by distance that of the way to it."""
    if by_distance:
        for i in span(0, count):
            squared = squared_distance(table, row, partners[i], partners[np.int64(i) + AHEAD])
            tile[i] = _TWO / ((_ONE + squared) * (-max(squared, NEAREST) if repels else _ONE))
    else:
        sign = -_ONE if repels else _ONE
        for i in span(0, count):
            tile[i] = dot(table, row, partners[i], partners[np.int64(i) + AHEAD])
        for i in span(0, TILE):
            tile[i] = sign / (_ONE + _exp(sign * tile[i]))
    for i in span(0, count):
        if partners[i] == row:
            tile[i] = _ZERO


@inlined
def _exp(x: np.float32) -> np.float32:
    """To five digits between -16 and 16, beyond which a sigmoid is flat. Unlike libm's, it vectorises."""
    x = min(max(x, np.float32(-16)), np.float32(16)) * np.float32(1 / 32)
    power = np.float32(1 / 24) + x * (np.float32(1 / 120) + x * np.float32(1 / 720))
    power = _ONE + x * (_ONE + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * power)))
    for _ in range(5):
        power *= power
    return power
