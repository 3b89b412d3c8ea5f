"""Sharing out the arcs of some lists evenly, whatever their degrees.

The lists are laid end to end by `offsets`. A warp takes a piece of that line, so its lanes read neighbouring words:

    for piece in each_piece(offsets):
        turn = 0
        for item in items_of(offsets, piece):
            turn = owner(offsets, item, turn)   # item - offsets[turn] is its place in the list of vertices[turn]
"""

from typing import Any

from edgemark.parallel.cuda.gpu import PIECE, Array, device_function, each_lane, each_warp, full_grid, launch


def launch_evenly(kernel: Any, offsets: Array, *arguments: Any) -> None:
    """The host does not ask how many arcs there are. Warps that find no piece end at once."""
    launch(kernel, full_grid(), offsets, *arguments)


@device_function
def each_piece(offsets: Array) -> Any:
    return each_warp((offsets[len(offsets) - 1] + PIECE - 1) // PIECE)


@device_function
def items_of(offsets: Array, piece: int) -> Any:
    return each_lane(piece * PIECE, min((piece + 1) * PIECE, offsets[len(offsets) - 1]))


@device_function
def owner(offsets: Array, item: int, turn: int) -> int:
    """The last list that starts at or before an item, by doubling steps from one that does."""
    step = 1
    while turn + step < len(offsets) and offsets[turn + step] <= item:
        turn, step = turn + step, 2 * step
    while step > 1:
        step >>= 1
        if turn + step < len(offsets) and offsets[turn + step] <= item:
            turn += step
    return turn
