"""A batch on a GPU, with a thread for each row. The batch is sorted by arc, and then by order of arrival.

The first row of each arc acts for its repeats. `locate` finds the arcs, and gives each that is to be added or removed
a ticket among its vertex's `pending` changes. No launch reads a word that another of its threads writes, except
through atomics: the heads and the counts of hints change only in `commit`.
"""

import numpy as np
from numba import cuda

from edgemark.engines.dynamic.blocks import (
    ABSENT,
    DELETE,
    INSERT,
    Blocks,
    copy_arc,
    index_at,
    is_sparse,
    list_of,
    merge_arc,
    place_of,
    read_values,
    write_arc,
)
from edgemark.engines.dynamic.cuda.pool import add_hint, hint_room
from edgemark.parallel.cuda.gpu import Array, device_function, device_kernel, each_thread

NO_TICKET = -1
_STRUCK = -1


@device_function
def _place(blocks: Blocks, ends: Array, row: int) -> int:
    start, degree, capacity = list_of(blocks, ends[row, 0])
    return place_of(blocks, start, degree, capacity, ends[row, 1], ends[row, 2] if blocks.typed else 0)


@device_function
def _repeats(ends: Array, row: int) -> bool:
    """Whether a row has the arc of the one before it."""
    if row == 0 or row == len(ends):
        return False
    same = True
    for column in range(ends.shape[1]):
        same = same and ends[row, column] == ends[row - 1, column]
    return same


@device_function
def _enlist(vertex: int, listed: Array, count: Array) -> None:
    listed[cuda.atomic.add(count, 0, 1)] = vertex


@device_kernel
def find(blocks: Blocks, ends: Array, values: Array, met: Array) -> None:
    for row in each_thread(len(ends)):
        place = _place(blocks, ends, row)
        if place != ABSENT:
            start, _, capacity = list_of(blocks, ends[row, 0])
            met[row] = True
            read_values(blocks, start, capacity, place, values, row)


@device_kernel
def locate(
    blocks: Blocks, action: int, ends: Array, places: Array, tickets: Array, pending: Array, moving: Array, count: Array
) -> None:
    """It changes no list. For an insertion, `moving` gets each vertex whose block or index will be too small."""
    for row in each_thread(len(ends)):
        vertex, place = ends[row, 0], _place(blocks, ends, row)
        places[row], tickets[row] = place, NO_TICKET
        if not _repeats(ends, row) and action == (INSERT if place == ABSENT else DELETE):
            ticket = cuda.atomic.add(pending, vertex, 1)
            tickets[row] = ticket
            start, degree, capacity = list_of(blocks, vertex)
            if action == INSERT and ticket == min(capacity - degree, hint_room(blocks, start, capacity)):
                _enlist(vertex, moving, count)


@device_kernel
def write(blocks: Blocks, merge: int, ends: Array, values: Array, places: Array, tickets: Array) -> None:
    """Append the arcs that have tickets, and fold in the repeats one by one, so that sums round as on the CPU."""
    for first in each_thread(len(ends)):
        if not _repeats(ends, first) and (places[first] != ABSENT or tickets[first] != NO_TICKET):
            start, degree, capacity = list_of(blocks, ends[first, 0])
            place = places[first] if tickets[first] == NO_TICKET else degree + tickets[first]
            if tickets[first] == NO_TICKET:
                merge_arc(blocks, start, capacity, place, merge, values, first)
            else:
                write_arc(blocks, start, capacity, place, ends, values, first)
                add_hint(blocks, start, capacity, place)
            row = first + 1
            while values.shape[1] > 0 and _repeats(ends, row):
                merge_arc(blocks, start, capacity, place, merge, values, row)
                row += 1


@device_kernel
def strike(blocks: Blocks, ends: Array, places: Array, tickets: Array) -> None:
    for row in each_thread(len(ends)):
        if tickets[row] != NO_TICKET:
            blocks.words[list_of(blocks, ends[row, 0])[0] + places[row]] = _STRUCK


@device_kernel
def survey(
    blocks: Blocks, ends: Array, places: Array, tickets: Array, pending: Array, gaps: Array, stays: Array
) -> None:
    """A list that loses k arcs has as many gaps before its last k places as it has arcs that stay in them.

    Each ticket looks at one of those places, counted from the end.
    """
    for row in each_thread(len(ends)):
        gaps[row], stays[row] = False, False
        if tickets[row] != NO_TICKET:
            start, degree, _ = list_of(blocks, ends[row, 0])
            gaps[row] = places[row] < degree - pending[ends[row, 0]]
            stays[row] = blocks.words[start + degree - 1 - tickets[row]] != _STRUCK


@device_kernel
def fill(blocks: Blocks, ends: Array, places: Array, tickets: Array, pending: Array, gaps: Array, stays: Array) -> None:
    """`gaps` and `stays` are the rows that `survey` marked. Both are in the order of the vertices, so they pair up."""
    for turn in each_thread(len(gaps)):
        vertex, place = ends[gaps[turn], 0], places[gaps[turn]]
        start, degree, capacity = list_of(blocks, vertex)
        copy_arc(blocks, start, capacity, degree - 1 - tickets[stays[turn]], blocks, start, capacity, place)
        if pending[vertex] <= hint_room(blocks, start, capacity):
            add_hint(blocks, start, capacity, place)


@device_kernel
def commit(
    blocks: Blocks, action: int, ends: Array, tickets: Array, pending: Array, moving: Array, count: Array
) -> None:
    """Each vertex's first ticket updates its head. `moving` gets those left sparse, or short of hints."""
    for row in each_thread(len(ends)):
        if tickets[row] == 0:
            vertex = ends[row, 0]
            start, degree, capacity = list_of(blocks, vertex)
            changes, room = pending[vertex], hint_room(blocks, start, capacity)
            degree += changes if action == INSERT else -changes
            blocks.heads[2 * np.int64(vertex) + 1], pending[vertex] = capacity << 32 | degree, 0
            if changes > room or is_sparse(degree, capacity):
                _enlist(vertex, moving, count)
            elif capacity >= blocks.indexed_from:
                blocks.words[index_at(blocks, start, capacity)] += changes
