"""The kernels of training, with a warp for each vertex, or for each piece of a hub's pairs.

Lane l has the columns l, l + WARP and so on, so a warp reads a row in whole transactions. Kernels are compiled for
one dimension, which lets the vertex's own row, the partner's and the force all stay in registers.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from edgemark.engines.force.forces import NEAREST, REPEL, SCORE, STRONGEST, SUM
from edgemark.parallel.cuda.gpu import WARP, Array, device_function, device_kernel, each_lane, each_warp, lane, warp_sum

_ZERO, _ONE, _TWO = np.float32(0), np.float32(1), np.float32(2)
# Beyond this a sigmoid is flat.
_FLAT = np.float32(16)


class Pairs(NamedTuple):
    """Piece p is the pairs starts[p] to starts[p + 1] of rows[p], and every row has one. `weights` may be empty."""

    starts: Array
    rows: Array
    slots: Array
    weights: Array


class Minibatch(NamedTuple):
    first_row: int
    first_piece: int
    pieces: int
    step: int


@cache
def force_kernel(dim: int, by_distance: bool) -> Any:
    share = -(-dim // WARP)

    @device_function
    def load(table: Array, row: int, held: Array) -> None:
        for i in range(share):
            column = lane() + i * WARP
            held[i] = table[row, column] if column < dim else _ZERO

    @device_function
    def score(own: Array, other: Array, repels: bool) -> np.float32:
        """The factor of the partner's row in the force, or by distance that of the way to it."""
        total = _ZERO
        for i in range(share):
            total += (other[i] - own[i]) * (other[i] - own[i]) if by_distance else other[i] * own[i]
        total = warp_sum(total)
        if by_distance:
            return _TWO / ((_ONE + total) * (-max(total, NEAREST) if repels else _ONE))
        sign = -_ONE if repels else _ONE
        return sign / (_ONE + math.exp(min(sign * total, _FLAT)))

    @device_function
    def add(force: Array, factor: np.float32, own: Array, other: Array) -> None:
        for i in range(share):
            force[i] += factor * (other[i] - own[i] if by_distance else other[i])

    def add_forces(
        table: Array, pairs: Pairs, negatives: Array, scalars: Array, sums: Array, batch: Minibatch, stages: int
    ) -> None:
        """Add to `sums`. With both SCORE and SUM, a partner's row is read once and no scalar is stored."""
        own = cuda.local.array(share, np.float32)
        other = cuda.local.array(share, np.float32)
        force = cuda.local.array(share, np.float32)
        for place in each_warp(batch.pieces):
            piece, first_pair = batch.first_piece + place, pairs.starts[batch.first_piece]
            row = pairs.rows[piece]
            load(table, row, own)
            for i in range(share):
                force[i] = _ZERO
            for pair in range(pairs.starts[piece], pairs.starts[piece + 1]):
                load(table, pairs.slots[pair], other)
                if stages & SCORE:
                    factor = _ZERO if pairs.slots[pair] == row else score(own, other, False)
                    factor *= pairs.weights[pair] if len(pairs.weights) else _ONE
                else:
                    factor = scalars[pair - first_pair]
                if stages & SUM:
                    add(force, factor, own, other)
                elif lane() == 0:
                    scalars[pair - first_pair] = factor
            if stages & REPEL and (piece == 0 or pairs.rows[piece - 1] != row):
                for negative in range(negatives.shape[1]):
                    if negatives[batch.step, negative] != row:
                        load(table, negatives[batch.step, negative], other)
                        add(force, score(own, other, True), own, other)
            for i in range(share):
                if stages & SUM and lane() + i * WARP < dim:
                    cuda.atomic.add(sums, (row - batch.first_row, lane() + i * WARP), force[i])

    return device_kernel(add_forces, key=f"{dim, by_distance}", fastmath=True)


@device_kernel
def move(table: Array, sums: Array, first_row: int, rows: int, rate: np.float32) -> None:
    """It leaves `sums` at zero for the next step."""
    for place in each_warp(rows):
        square = _ZERO
        for column in each_lane(0, sums.shape[1]):
            square += sums[place, column] * sums[place, column]
        strength = math.sqrt(warp_sum(square))
        step = rate * STRONGEST / strength if strength > STRONGEST else rate
        for column in each_lane(0, sums.shape[1]):
            table[first_row + place, column] += step * sums[place, column]
            sums[place, column] = _ZERO
