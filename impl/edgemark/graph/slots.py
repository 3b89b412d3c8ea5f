"""A rank's own numbers for the vertices that it names: first those that it owns, and then its ghosts, both rising."""

import numpy as np

from edgemark.graph.csr import VERTEX, frozen
from edgemark.parallel.jit.intrinsics import bits_set, compare_and_swap
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import offsets_of
from edgemark.parallel.threads import in_threads, spans

# For each of a rank's columns and vertices, how many of the graph's ids it may mark at a time, with a bit each.
_MARKS = 16
# Fewer columns are numbered before another thread has started.
_PIECE = 2**17


def slots_of(columns: np.ndarray, own: range, vertices: int, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """The slot of each of `columns`, and the ghosts: the vertices outside `own` that they name.

    Ids are taken a window at a time, so that the bits that mark them take less memory than the columns do.
    """
    columns, slots, ghosts = frozen(columns), np.empty(len(columns), VERTEX), [columns[:0]]
    width = _MARKS * (len(columns) + len(own) + 64)
    for base in range(0, vertices, width):
        window = np.array([base, min(base + width, vertices), own.start, own.stop])
        ghosts.append(_number_window(columns, window, len(own) + sum(map(len, ghosts)), slots, threads))
    return slots, np.concatenate(ghosts)


def _number_window(
    columns: np.ndarray, window: np.ndarray, first_slot: int, slots: np.ndarray, threads: int
) -> np.ndarray:
    marks, pieces = np.zeros((window[1] - window[0]) // 64 + 1, np.uint64), spans(len(columns) or 1, _PIECE)

    def number(before: np.ndarray) -> None:
        list(in_threads(lambda some: _number(columns[some], window, marks, before, slots[some]), pieces, threads))

    number(np.empty(0, np.int64))
    words = np.flatnonzero(marks)
    word, bit = np.nonzero(np.unpackbits(marks[words].view(np.uint8), bitorder="little").reshape(-1, 64))
    number(first_slot + offsets_of(np.bincount(words[word], minlength=len(marks))))
    return np.asarray(window[0] + 64 * words[word] + bit, columns.dtype)


@kernel(allocates=False)
def _number(columns: np.ndarray, window: np.ndarray, marks: np.ndarray, before: np.ndarray, slots: np.ndarray) -> None:
    """Mark the window's ghosts; or, given the slots `before` each word of marks, write those of its columns."""
    base, end, first, last = window[0], window[1], window[2], window[3]
    marking = len(before) == 0
    for place in span(0, len(columns)):
        column = np.int64(columns[place])
        if base <= column < end:
            word, bit = np.uint64((column - base) >> 6), np.uint64(1) << np.uint64((column - base) & 63)
            seen, is_own = marks[word], (first <= column) & (column < last)
            if not marking:
                ghost = before[word] + bits_set(seen & (bit - np.uint64(1)))
                slots[place] = ghost + is_own * (column - first - ghost)
            while marking & (not is_own) & (seen & bit == 0):
                stored, seen = compare_and_swap(marks, word, seen, seen | bit)
                seen |= bit * np.uint64(stored)
