"""Incoming arcs cut into tiles, for supersteps in which every arc carries a message.

A tile holds the arcs from one segment of slots into one block of slots. Both ranges fit the cache, and
16 bits name a slot within either. A tile lists its rows by length, which keeps loop exits predictable.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from edgemark.engines.pregel.shard import Rows, Shard
from edgemark.graph.pieces import release
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import balanced_bounds, offsets_of
from edgemark.parallel.threads import in_threads

SEGMENT_BITS = 15
BLOCK_ROWS = 2**15
# A block is a thread's unit of work, and building one takes memory in proportion to its arcs.
_BLOCKS_PER_THREAD, _BLOCK_ARCS = 8, 2**20
_SORTED_LENGTHS = 64


class Tiles(NamedTuple):
    # Block b covers the slots bounds[b]:bounds[b + 1], and has the tiles first_tile[b]:first_tile[b + 1].
    bounds: np.ndarray
    first_tile: np.ndarray
    # Tile t reads the slots from bases[t] on. It is stream[starts[t]:starts[t + 1]], where each row is
    # written as its number in the block, its length, and its columns.
    bases: np.ndarray
    starts: np.ndarray
    stream: np.ndarray


def cut_tiles(shard: Shard, threads: int) -> Tiles:
    offsets = offsets_of(np.diff(shard.incoming.offsets)[shard.order])
    even = balanced_bounds(offsets, max(_BLOCKS_PER_THREAD * threads, int(offsets[-1]) // _BLOCK_ARCS))
    cuts = [np.arange(low, high, BLOCK_ROWS) for low, high in pairwise(even)]
    bounds = np.concatenate([*cuts, [len(shard.order)]])
    segments = (shard.slots >> SEGMENT_BITS) + 1

    def cut(block: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        low, high = bounds[block : block + 2]
        arcs = offsets[high] - offsets[low]
        return _cut_block(shard.incoming, shard.order[low:high], shard.slot_of, arcs, segments)

    # Only what is written of it takes memory. Joining the blocks' streams at the end would hold them all twice.
    stream = np.empty(offsets[-1] + 2 * min(offsets[-1], len(shard.order) * segments), np.uint16)
    bases, lengths, written = [np.empty(0, np.int64)], [np.empty(0, np.int64)], 0
    for own_bases, own_lengths, own in in_threads(cut, range(len(bounds) - 1), threads):
        bases.append(own_bases.copy())
        lengths.append(own_lengths.copy())
        stream[written : written + len(own)], written = own, written + len(own)
        release(shard.incoming.columns)
    first_tile = np.cumsum([len(tiles) for tiles in bases])
    return Tiles(bounds, first_tile, np.concatenate(bases), offsets_of(np.concatenate(lengths)), stream[:written])


@kernel
def _cut_block(
    incoming: Rows, rows: np.ndarray, slot_of: np.ndarray, arcs: int, segments: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bases, lengths and stream of one block's tiles."""
    slots = np.empty(arcs, np.uint32)
    ends = np.zeros(segments + 1, np.int64)
    count = 0
    for row in rows:
        for arc in span(incoming.offsets[row], incoming.offsets[row + 1]):
            slots[count] = slot_of[np.uint64(incoming.columns[arc])]
            count += 1
    for slot in slots:
        ends[(slot >> SEGMENT_BITS) + 1] += 1
    for segment in range(segments):
        ends[segment + 1] += ends[segment]

    # Group by segment. A cell is a row and a column, and rows stay in order.
    cells = np.empty(arcs, np.uint32)
    count = 0
    for number, row in enumerate(rows):
        length = incoming.offsets[row + 1] - incoming.offsets[row]
        for arc in span(count, count + length):
            segment = slots[arc] >> SEGMENT_BITS
            cells[np.uint64(ends[segment])] = number << 16 | slots[arc] & (1 << SEGMENT_BITS) - 1
            ends[segment] += 1
        count += length

    bases, lengths = np.empty(segments, np.int64), np.empty(segments, np.int64)
    stream = np.empty(arcs + 2 * min(arcs, len(rows) * segments), np.uint16)
    tiles = written = start = 0
    for segment in range(segments):
        if start < ends[segment]:
            bases[tiles] = segment << SEGMENT_BITS
            lengths[tiles] = _write_tile(cells[start : ends[segment]], slots, stream[written:])
            tiles, written, start = tiles + 1, written + lengths[tiles], ends[segment]
    return bases[:tiles], lengths[:tiles], stream[:written]


@kernel
def _write_tile(cells: np.ndarray, row_ends: np.ndarray, stream: np.ndarray) -> int:
    """Write the rows of `cells` to `stream` by length, and return how much that took. `row_ends` is scratch."""
    rows = 0
    for cell in span(1, len(cells)):
        row_ends[rows] = cell
        rows += cells[cell] >> 16 != cells[cell - np.uint64(1)] >> 16
    row_ends[rows] = len(cells)

    places = np.zeros(_SORTED_LENGTHS + 2, np.int64)
    start = 0
    for end in row_ends[: rows + 1]:
        places[min(end - start, _SORTED_LENGTHS) + 1] += 2 + end - start
        start = end
    for length in range(_SORTED_LENGTHS + 1):
        places[length + 1] += places[length]

    start = 0
    for end in row_ends[: rows + 1]:
        row = stream[places[min(end - start, _SORTED_LENGTHS)] :]
        places[min(end - start, _SORTED_LENGTHS)] += 2 + end - start
        row[0], row[1] = cells[start] >> 16, end - start
        for i in span(0, end - start):
            row[np.uint64(2) + i] = cells[np.uint64(start) + i] & 0xFFFF
        start = end
    return int(places[-1])
