"""The analytics' passes over lists on a GPU, with the arcs shared out evenly.

A plain read may see a distance from earlier in the launch. That is never too low, and the atomic minimum decides.
"""

import math

from numba import cuda

from edgemark.engines.dynamic.backend import BOTTOM_UP, DEPENDANTS, PULL, PUSH, Labels
from edgemark.engines.dynamic.blocks import Blocks, Mask, column_at, is_seen, list_of
from edgemark.engines.dynamic.cuda.balance import each_piece, items_of, owner
from edgemark.parallel.cuda.gpu import Array, device_function, device_kernel, each_thread


@device_function
def _note(labels: Labels, vertex: int, found: Array, count: Array) -> None:
    if labels.marks[vertex] == 0 and cuda.atomic.exch(labels.marks, vertex, 1) == 0:
        found[cuda.atomic.add(count, 0, 1)] = vertex


@device_function
def _offer(labels: Labels, vertex: int, distance: float, found: Array, count: Array) -> None:
    if distance < labels.distances[vertex]:
        cuda.atomic.min(labels.distances, vertex, distance)
        _note(labels, vertex, found, count)


@device_kernel
def sweep(
    offsets: Array,
    step: int,
    blocks: Blocks,
    mask: Mask,
    labels: Labels,
    level: float,
    vertices: Array,
    found: Array,
    count: Array,
) -> None:
    for piece in each_piece(offsets):
        turn = 0
        for item in items_of(offsets, piece):
            turn = owner(offsets, item, turn)
            vertex, place = vertices[turn], item - offsets[turn]
            start, _, capacity = list_of(blocks, vertex)
            own = labels.distances[vertex]
            if (step == BOTTOM_UP and own <= level + 1) or not is_seen(blocks, mask, start, capacity, place):
                continue
            other = blocks.words[start + place]
            length = blocks.reals[column_at(blocks, start, capacity, 0) + place] if labels.weighted else 1.0
            if step == PUSH:
                if length < 0:
                    labels.negative[0] = 1
                else:
                    _offer(labels, other, own + length, found, count)
            elif step == PULL:
                _offer(labels, vertex, labels.distances[other] + length, found, count)
            elif step == BOTTOM_UP:
                if labels.distances[other] <= level:
                    _offer(labels, vertex, level + 1, found, count)
            elif step == DEPENDANTS:
                if own + length <= labels.distances[other] < math.inf:
                    _note(labels, other, found, count)
            elif labels.distances[other] < own and labels.distances[other] + length <= own:
                _note(labels, vertex, found, count)


@device_kernel
def spread(
    offsets: Array, pulling: int, blocks: Blocks, mask: Mask, shares: Array, vertices: Array, sums: Array
) -> None:
    """When pulling, a lane adds up what it meets in one list before it needs an atomic."""
    for piece in each_piece(offsets):
        turn, total = 0, 0.0
        for item in items_of(offsets, piece):
            before, turn = turn, owner(offsets, item, turn)
            if turn != before and total != 0:
                cuda.atomic.add(sums, vertices[before], total)
                total = 0.0
            start, _, capacity = list_of(blocks, vertices[turn])
            place = item - offsets[turn]
            if is_seen(blocks, mask, start, capacity, place):
                if pulling:
                    total += shares[blocks.words[start + place]]
                else:
                    cuda.atomic.add(sums, blocks.words[start + place], shares[vertices[turn]])
        if total != 0:
            cuda.atomic.add(sums, vertices[turn], total)


@device_kernel
def lower(distances: Array, vertices: Array, offers: Array) -> None:
    for turn in each_thread(len(vertices)):
        cuda.atomic.min(distances, vertices[turn], offers[turn])
