"""The layout of adjacency lists, which the CPU and the GPU share.

A vertex has two cells in `heads`: where its block starts in `words`, and its degree below its capacity. A block has
one column after another, each with room for `capacity` arcs, of which the first `degree` are in use:

    targets | types | weights | first times | last times | index

A column that is off takes no room, and only long lists have an index. `reals` is `words` seen as float64.

The index is an open-addressed table of hints at where an arc is, after a count of them. A hint is checked against the
list, so a stale one does no harm and none is ever removed: the table is rebuilt when it fills up.
"""

from typing import NamedTuple

import numpy as np

from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.kernels import inlined

NO_HINT = -1
ABSENT = -1
MERGES = ("sum", "min", "max", "first", "last")
_SUM, _MIN, _MAX, _FIRST, _LAST = range(5)
INSERT, UPDATE, DELETE, FIND = range(4)


class Columns(NamedTuple):
    """Each of the first three is 0 or 1."""

    weighted: int = 0
    timed: int = 0
    typed: int = 0
    # The least capacity that has an index. A shorter list is searched faster than a hint is followed.
    indexed_from: int = 256

    @property
    def values(self) -> int:
        return self.weighted + 2 * self.timed


class Blocks(NamedTuple):
    heads: np.ndarray
    words: np.ndarray
    reals: np.ndarray
    weighted: int
    timed: int
    typed: int
    indexed_from: int
    # For the static baseline: the three arrays are a CSR's offsets, targets and weights.
    csr: int = 0


class Mask(NamedTuple):
    """The arcs that a query sees: those whose times overlap a window, and whose type is marked in `types`."""

    by_time: int
    since: float
    until: float
    by_type: int
    types: np.ndarray


@inlined
def list_of(blocks: Blocks, vertex: int) -> tuple[int, int, int]:
    """Its start, degree and capacity."""
    if blocks.csr:
        start = blocks.heads[np.uint64(vertex)]
        return start, blocks.heads[np.uint64(vertex + 1)] - start, 0
    sizes = blocks.heads[np.uint64(2 * np.int64(vertex) + 1)]
    return blocks.heads[np.uint64(2 * np.int64(vertex))], sizes & 0xFFFFFFFF, sizes >> 32


@inlined
def column_at(blocks: Blocks, start: int, capacity: int, column: int) -> int:
    """Where a column of values starts in `reals`."""
    return start if blocks.csr else ((start + capacity * (1 + blocks.typed)) >> 1) + column * capacity


@inlined
def value_columns(blocks: Blocks) -> int:
    return blocks.weighted + 2 * blocks.timed


@inlined
def index_at(blocks: Blocks, start: int, capacity: int) -> int:
    return start + capacity * (1 + blocks.typed + 2 * value_columns(blocks))


@inlined
def index_words(blocks: Blocks, capacity: int) -> int:
    """Two for the count, which keeps blocks aligned, and about one and a half for each arc. Also for arrays."""
    return (capacity >= blocks.indexed_from) * (2 + (capacity * 3 + 3) // 4 * 2)


@inlined
def block_words(blocks: Blocks, capacity: int) -> int:
    return index_at(blocks, 0, capacity) + index_words(blocks, capacity)


@inlined
def most_hints(blocks: Blocks, capacity: int) -> int:
    """At least the capacity, and never all slots, so that a probe ends."""
    return (index_words(blocks, capacity) - 2) * 7 // 8


@inlined
def capacity_for(degree: int) -> int:
    """Room to grow by an eighth, rounded up to an even number with three significant bits."""
    wanted, step = degree + (degree >> 3), 2
    while wanted > 8 * step:
        step *= 2
    return (wanted + step - 1) // step * step


@inlined
def size_class(capacity: int) -> int:
    doublings = 0
    while capacity >> doublings > 7:
        doublings += 1
    return 4 * doublings + (capacity >> doublings)


@inlined
def is_sparse(degree: int, capacity: int) -> bool:
    """Whether a list should move to a smaller block. Also for arrays."""
    return 2 * degree < capacity


@inlined
def type_at(blocks: Blocks, start: int, capacity: int, place: int) -> int:
    return np.int64(blocks.words[start + capacity + place]) if blocks.typed else 0  # type: ignore[return-value]


@inlined
def hashed(blocks: Blocks, capacity: int, target: int, kind: int) -> tuple[int, int]:
    """An arc's first slot, and the key with which its place is mixed to make the hint.

    Another arc's hint then nearly always reads as a place past the end, which costs no look at the list.
    """
    bits = random_bits(0, np.int64(kind) << 32 | np.int64(target))
    slot = (bits >> np.uint64(32)) * np.uint64(index_words(blocks, capacity) - 2) >> np.uint64(32)
    return np.int64(slot), np.int64(bits & np.uint64(0x7FFFFFFF))  # type: ignore[return-value]


@inlined
def place_of(blocks: Blocks, start: int, degree: int, capacity: int, target: int, kind: int) -> int:
    """Where an arc is in a list, or ABSENT."""
    words = blocks.words
    if capacity >= blocks.indexed_from:
        hints, slots = index_at(blocks, start, capacity) + 2, index_words(blocks, capacity) - 2
        slot, key = hashed(blocks, capacity, target, kind)
        while words[hints + slot] != NO_HINT:
            place = words[hints + slot] ^ key
            if place < degree and words[start + place] == target and type_at(blocks, start, capacity, place) == kind:
                return place
            slot = slot + 1 if slot + 1 < slots else 0
        return ABSENT
    # At most one arc matches, and a sum with no early exit becomes vector instructions.
    found, wanted = np.int32(ABSENT), np.int32(target)
    for place in range(degree):
        same = words[np.uint64(start + place)] == wanted
        if blocks.typed:
            same &= words[np.uint64(start + capacity + place)] == kind
        found = np.int32(found + np.int32(place + 1) * same)
    return np.int64(found)  # type: ignore[return-value]


@inlined
def write_arc(
    blocks: Blocks, start: int, capacity: int, place: int, ends: np.ndarray, values: np.ndarray, row: int
) -> None:
    """From a row of a batch."""
    blocks.words[start + place] = ends[row, 1]
    if blocks.typed:
        blocks.words[start + capacity + place] = ends[row, 2]
    for column in range(value_columns(blocks)):
        blocks.reals[column_at(blocks, start, capacity, column) + place] = values[row, column]


@inlined
def read_values(blocks: Blocks, start: int, capacity: int, place: int, values: np.ndarray, row: int) -> None:
    for column in range(value_columns(blocks)):
        values[row, column] = blocks.reals[column_at(blocks, start, capacity, column) + place]


@inlined
def copy_arc(
    source: Blocks, start: int, capacity: int, place: int, target: Blocks, to: int, room: int, slot: int
) -> None:
    """To `slot` of the block of capacity `room` that starts at `to`."""
    for column in range(1 + source.typed):
        target.words[to + column * room + slot] = source.words[start + column * capacity + place]
    for column in range(value_columns(source)):
        value = source.reals[column_at(source, start, capacity, column) + place]
        target.reals[column_at(target, to, room, column) + slot] = value


@inlined
def merge_arc(blocks: Blocks, start: int, capacity: int, place: int, merge: int, values: np.ndarray, row: int) -> None:
    """Fold a row of a batch into the arc that it repeats."""
    for column in range(value_columns(blocks)):
        rule = merge if column < blocks.weighted else _MIN if column == blocks.weighted else _MAX
        at, new = column_at(blocks, start, capacity, column) + place, values[row, column]
        if rule == _SUM:
            blocks.reals[at] += new
        elif rule == _LAST or (rule == _MIN and new < blocks.reals[at]) or (rule == _MAX and new > blocks.reals[at]):
            blocks.reals[at] = new


@inlined
def is_seen(blocks: Blocks, mask: Mask, start: int, capacity: int, place: int) -> bool:
    if mask.by_type:
        kind = blocks.words[start + capacity + place]
        if kind >= len(mask.types) or not mask.types[kind]:
            return False
    if mask.by_time:
        first = column_at(blocks, start, capacity, blocks.weighted) + place
        return bool(blocks.reals[first] <= mask.until and blocks.reals[first + capacity] >= mask.since)
    return True
