"""The one order on edges, and a vertex's choice of the best edge that is still open to it.

Edges compare by weight, then by a hash of their ends. The hash is one to one, so the order is total, and it keeps
equal weights from forming long chains. An edge of weight zero or less is never chosen.
"""

from typing import NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.csr import VERTEX, Graph, frozen
from edgemark.graph.widths import require_narrow
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.intrinsics import load, select
from edgemark.parallel.jit.kernels import inlined, kernel, span

NOBODY, UNDECIDED = -1, -2
# An offer is one word, for one compare-and-swap. Its high half is that of a key. Its low half holds the suitor plus
# one, and a flag if the key has more bits, which are then in `Offers.keys`. Zero is no offer.
LOW, SUITOR, LONG_KEY = 2**32 - 1, 2**31 - 1, 2**31
TAKEN = 2**63 - 1
# The vertices that a thread claims at a time. Their rows stay in its cache while it works on them.
PIECE = 1024
# A row this long that has been scanned this often becomes a heap, so a hub costs d log d however often it chooses.
_LONG_ROW, _SCANS = 32, 8
# The bits that hold a place in a row that is not long.
_PLACES = 2 * _LONG_ROW - 1


class Block(NamedTuple):
    """Row r is the vertex first_row + r, and the target t is the vertex first_column + t.

    Where those are a rank's slots, `names` has their ids in the whole graph, which break ties. Else it is empty.
    """

    offsets: np.ndarray
    targets: np.ndarray
    # The bits of the weights. Positive floats order as their bits do, and all others come out at zero or less.
    keys: np.ndarray
    first_row: int
    first_column: int
    seed: int
    names: np.ndarray = frozen(np.empty(0, VERTEX))


class Offers(NamedTuple):
    # For each column, the best offer that it has had. Offers only rise.
    best: np.ndarray
    # For each row, the whole key of its latest offer that needs it.
    keys: np.ndarray
    # For each long row: how often it was scanned, or minus one less the size of its heap.
    scans: np.ndarray
    # Positions within a row, at the row's own place. Only the pages of rows that become heaps are ever touched.
    heaps: np.ndarray


def block_of(
    offsets: np.ndarray, targets: np.ndarray, weights: np.ndarray, seed: int, first_row: int = 0, first_column: int = 0
) -> Block:
    return Block(frozen(offsets), frozen(targets), frozen(weights.view(np.int64)), first_row, first_column, seed)


def require_undirected(graph: Graph) -> None:
    require_narrow(graph, "matching")
    if graph.directed:
        raise InputError("matching and partitioning need an undirected graph")


def whole(graph: Graph, seed: int = 1) -> Block:
    """All of a graph. Without weights, every edge weighs one."""
    require_undirected(graph)
    weights = np.ones(graph.arcs) if graph.weights is None else np.asarray(graph.weights, np.float64)
    return block_of(graph.offsets, graph.targets, weights, seed)


def no_offers(block: Block, columns: int) -> Offers:
    rows, arcs = len(block.offsets) - 1, block.offsets[-1] - block.offsets[0]
    # The pages of np.zeros would be faulted in twice, since they are read before they are written.
    offers = np.full(columns, 0, np.int64)
    return Offers(offers, np.empty(rows, np.int64), np.zeros(rows, np.int32), np.empty(arcs, np.uint32))


@inlined
def tie_break(seed: int, one: int, other: int) -> np.uint64:
    return random_bits(seed, np.int64(min(one, other)) << 32 | max(one, other))


@inlined
def name_of(names: np.ndarray, vertex: int) -> int:
    return int(names[vertex] if len(names) else vertex)


@inlined
def beats(block: Block, offers: Offers, row: int, arc: np.uint64, offer: int) -> bool:
    """Whether `arc` beats `offer`, the one at its target."""
    key = block.keys[arc]
    if (key ^ offer) > LOW or offer == 0:
        return bool(key > offer)
    rival, target, rival_key = (offer & SUITOR) - 1, block.targets[arc], offer & ~LOW
    if offer & LONG_KEY:
        rival_key = load(offers.keys, rival)
        if load(offers.best, target) != offer:
            # The rival was displaced, so its key may be for another edge. A wrong yes only costs a failed swap.
            return True
    if key != rival_key:
        return bool(key > rival_key)
    return bool(tie_break(block.seed, row, target) > tie_break(block.seed, rival, target))


@inlined
def _is_open(block: Block, offers: Offers, row: int, arc: np.uint64) -> bool:
    return beats(block, offers, row, arc, load(offers.best, np.uint32(block.targets[arc])))


@inlined
def _precedes(block: Block, row: int, arc: np.uint64, other: np.uint64) -> bool:
    if block.keys[arc] != block.keys[other]:
        return bool(block.keys[arc] > block.keys[other])
    vertex, first = name_of(block.names, block.first_row + row), block.first_column
    mine = tie_break(block.seed, vertex, name_of(block.names, first + block.targets[arc]))
    return bool(mine > tie_break(block.seed, vertex, name_of(block.names, first + block.targets[other])))


@inlined
def best_in_short_row(block: Block, offers: np.ndarray, row: np.uint64) -> int:
    """`best_arc` without the branches that cannot be predicted in a short row. Ties and long rows are UNDECIDED."""
    start, stop = block.offsets[row], block.offsets[row + np.uint64(1)]
    if start == stop:
        return NOBODY
    if stop - start > _LONG_ROW:
        return UNDECIDED
    # The high half of a key, then the arc's place: counted up in one word and down in the other, so a tie parts them.
    last, first = 0, 0
    for arc in span(start, stop):
        word = block.keys[arc] | LOW
        word = select(word >= offers[np.uint32(block.targets[arc])], word - (stop - np.int64(arc)), 0)
        last, first = max(last, word), max(first, word ^ _PLACES)
    best = select(last > 0, stop - (LOW - (last & LOW)), start)
    tied = (last ^ first != _PLACES) | (last ^ offers[np.uint32(block.targets[np.uint64(best)])] <= LOW)
    return int(select(last > 0, select(tied, UNDECIDED, best), NOBODY))


@kernel(allocates=False)
def best_arc(block: Block, offers: Offers, row: int, least: int) -> int:
    """The row's best arc that beats the offer at its target, or NOBODY. Keys below `least` need not be looked at."""
    if block.offsets[row + 1] - block.offsets[row] > _LONG_ROW:
        if not 0 <= offers.scans[row] < _SCANS:
            return _best_in_heap(block, offers, row)
        offers.scans[row] += 1
    best = NOBODY
    for arc in span(block.offsets[row], block.offsets[row + 1]):
        key = block.keys[arc]
        if key < least or not _is_open(block, offers, row, arc):
            continue
        if key > least or best == NOBODY or _precedes(block, row, arc, np.uint64(best)):
            best, least = int(np.int64(arc)), key
    return best


@inlined
def _best_in_heap(block: Block, offers: Offers, row: int) -> int:
    """An arc that is closed stays closed, so it leaves the heap for good."""
    start = block.offsets[row]
    heap, size = offers.heaps[start - block.offsets[0] :], -1 - offers.scans[row]
    unordered = 0
    if size < 0:
        size = 0
        for arc in range(start, block.offsets[row + 1]):
            if block.keys[arc] > 0 and _is_open(block, offers, row, np.uint64(arc)):
                heap[size] = arc - start
                size += 1
        unordered = size // 2
    while unordered or (size and not _is_open(block, offers, row, np.uint64(start + heap[0]))):
        if unordered:
            unordered -= 1
        else:
            size -= 1
            heap[0] = heap[size]
        place, sinking = unordered, heap[unordered]
        while 2 * place + 1 < size:
            child = 2 * place + 1
            if child + 1 < size:
                child += _precedes(block, row, np.uint64(start + heap[child + 1]), np.uint64(start + heap[child]))
            if _precedes(block, row, np.uint64(start + sinking), np.uint64(start + heap[child])):
                break
            heap[place] = heap[child]
            place = child
        heap[place] = sinking
    offers.scans[row] = -1 - size
    return start + heap[0] if size else NOBODY
