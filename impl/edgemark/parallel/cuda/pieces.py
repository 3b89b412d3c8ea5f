"""Rows on a GPU, cut into pieces of bounded length, so that no warp or thread is left alone with a hub."""

from typing import NamedTuple

import numpy as np

from edgemark.parallel.cuda.gpu import PIECE, Array, device_offsets, xp


class Pieces(NamedTuple):
    """Row r has the pieces firsts[r] to firsts[r + 1]. Piece p is the arcs starts[p] to starts[p + 1], of rows[p]."""

    firsts: Array
    starts: Array
    rows: Array


def cut(offsets: Array, longest: int = PIECE, least: int = 0) -> Pieces:
    """All but a row's last piece have `longest` arcs. A row without arcs has `least` pieces."""
    firsts = device_offsets(xp.maximum((offsets[1:] - offsets[:-1] + (longest - 1)) // longest, least))
    rows = rows_of(firsts)
    starts = offsets[rows] + (xp.arange(len(rows)) - firsts[rows]) * longest
    return Pieces(firsts, xp.concatenate([starts, offsets[-1:]]), rows)


def rows_of(offsets: Array) -> Array:
    """The row of each item, where the offsets start at 0."""
    return xp.searchsorted(offsets[1:], xp.arange(int(offsets[-1])), side="right").astype(np.int32)


def offsets_in(rows: Array, count: int) -> Array:
    """The reverse: the offsets of `count` rows, from each item's row, in rising order."""
    return xp.searchsorted(rows, xp.arange(count + 1, dtype=rows.dtype))
