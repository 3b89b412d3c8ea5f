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
    list(in_threads(lambda some: _mark(columns[some], window, marks), pieces, threads))
    words = np.flatnonzero(marks)
    word, bit = np.nonzero(np.unpackbits(marks[words].view(np.uint8), bitorder="little").reshape(-1, 64))
    before = first_slot + offsets_of(np.bincount(words[word], minlength=len(marks)))
    list(in_threads(lambda some: _number(columns[some], window, marks, before, slots[some]), pieces, threads))
    return np.asarray(window[0] + 64 * words[word] + bit, columns.dtype)


@kernel(allocates=False)
def _mark(columns: np.ndarray, window: np.ndarray, marks: np.ndarray) -> None:
    base, width, first, owned = window[0], np.uint64(window[1] - window[0]), window[2], np.uint64(window[3] - window[2])
    for place in span(0, len(columns)):
        within = np.uint64(columns[place] - base)
        if within < width:
            word = within >> np.uint64(6)
            seen = marks[word]
            bit = np.uint64(np.uint64(columns[place] - first) >= owned) << (within & np.uint64(63))
            while seen & bit != bit:
                stored, seen = compare_and_swap(marks, word, seen, seen | bit)
                seen |= bit * np.uint64(stored)


@kernel(allocates=False)
def _number(columns: np.ndarray, window: np.ndarray, marks: np.ndarray, before: np.ndarray, slots: np.ndarray) -> None:
    """Write the slots of the window's columns, given those `before` each word of marks."""
    base, width, first, owned = window[0], np.uint64(window[1] - window[0]), window[2], np.uint64(window[3] - window[2])
    for place in span(0, len(columns)):
        within = np.uint64(columns[place] - base)
        if within < width:
            word, below = within >> np.uint64(6), (np.uint64(1) << (within & np.uint64(63))) - np.uint64(1)
            ghost, own = before[word] + bits_set(marks[word] & below), columns[place] - first
            slots[place] = ghost + (np.uint64(own) < owned) * (own - ghost)
