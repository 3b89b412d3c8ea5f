"""Arcs cut into tiles, for supersteps in which every arc carries a message.

A tile holds the arcs from one block of slots into another. Both fit the cache, and 16 bits name a slot within either.
An arc is one cell, so a sweep has no loop over rows whose end it could mispredict. Cutting moves no arc out of its
block of rows, and takes rows of either direction, so it needs no transposition.
"""

from typing import NamedTuple

import numpy as np

from edgemark.engines.pregel.rows import Rows, threads_for
from edgemark.graph.pieces import PIECE, release
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import balanced_spans
from edgemark.parallel.threads import in_threads

# A block is a thread's unit of work. It grows past the cache only where the table of tiles would outgrow the slots.
_LEAST_BITS, _CACHED_BITS, _MOST_BITS = 10, 15, 16
_BLOCKS_PER_THREAD = 8
# The arcs that repay handing a thread one more piece to cut.
_LEAST_CUT = 2**18
# A tile is ordered by so many of the sender's highest bits.
_ORDERED_BITS = 10


class Tiles(NamedTuple):
    # A block has 2**bits slots.
    bits: int
    # The tile into block t from block s is cells[starts[t, s]:ends[t, s]].
    starts: np.ndarray
    ends: np.ndarray
    # The sender's place in its block, above 16 bits of the receiver's.
    cells: np.ndarray


def cut_tiles(rows: Rows, by_sender: bool, slots: int, threads: int) -> Tiles:
    """A row lists the slots that its own sends to if `by_sender`, and otherwise those that send to it."""
    count = len(rows.offsets) - 1
    bits = min((count // (_BLOCKS_PER_THREAD * threads)).bit_length() - 1, _CACHED_BITS)
    bits = min(max(bits, _LEAST_BITS, slots.bit_length() // 2 + 3), _MOST_BITS)
    firsts = np.append(rows.offsets[: count : 1 << bits], rows.offsets[-1])
    starts, ends = np.zeros((2, len(firsts) - 1, (slots >> bits) + 1), np.int64)
    cells, threads = np.empty(rows.size, np.uint32), threads_for(rows, threads)

    def cut(blocks: slice) -> None:
        _cut_blocks(rows, by_sender, Tiles(bits, starts, ends, cells), blocks.start, blocks.stop)
        release(rows.columns)
        if not by_sender:
            own = starts[blocks].ravel(), ends[blocks].ravel()
            _order_by_sender(cells, *own, 16 + bits - _ORDERED_BITS, np.empty((own[1] - own[0]).max(), np.uint32))

    pieces = max(threads * min(rows.size // (threads * _LEAST_CUT) + 1, 16), rows.size // PIECE)
    list(in_threads(cut, balanced_spans(firsts, pieces), threads))
    return Tiles(bits, starts.T.copy(), ends.T.copy(), cells) if by_sender else Tiles(bits, starts, ends, cells)


@kernel(allocates=False)
def _cut_blocks(rows: Rows, by_sender: bool, tiles: Tiles, first: int, last: int) -> None:
    """Sort each block of rows by the columns' blocks. The tables have a row for each block of rows."""
    bits, mask = np.uint64(tiles.bits), np.uint64((1 << tiles.bits) - 1)
    row_shift, column_shift = np.uint64(16 if by_sender else 0), np.uint64(0 if by_sender else 16)
    for block in range(first, last):
        low, high = block << tiles.bits, min(block + 1 << tiles.bits, len(rows.offsets) - 1)
        ends, place = tiles.ends[block], rows.offsets[low]
        for arc in span(place, rows.offsets[high]):
            ends[rows.columns[arc] >> bits] += 1
        for other in range(len(ends)):
            tiles.starts[block, other], ends[other], place = place, place, place + ends[other]
        for row in span(low, high):
            own = (row & mask) << row_shift
            for arc in span(rows.offsets[row], rows.offsets[row + np.uint64(1)]):
                column = rows.columns[arc]
                cell = ends[column >> bits]
                tiles.cells[np.uint64(cell)], ends[column >> bits] = own | (column & mask) << column_shift, cell + 1


@kernel
def _order_by_sender(cells: np.ndarray, starts: np.ndarray, ends: np.ndarray, shift: int, copy: np.ndarray) -> None:
    """In the order of their receivers, cells would wait for each other's sums, and read the messages in no order."""
    cursors, down = np.empty(1 << _ORDERED_BITS, np.int64), np.uint32(shift)
    for start, end in zip(starts, ends):  # noqa: B905 (numba has no `strict`)
        if end - start < len(cursors):
            continue
        cursors[:] = 0
        for place in span(0, end - start):
            copy[place] = cells[np.uint64(start) + place]
            cursors[copy[place] >> down] += 1
        filled = start
        for key in range(len(cursors)):
            cursors[key], filled = filled, filled + cursors[key]
        for cell in copy[: end - start]:
            cells[np.uint64(cursors[cell >> down])] = cell
            cursors[cell >> down] += 1
