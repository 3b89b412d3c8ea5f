"""Moving and updating the rows of a table.

A table is flat memory, and a place is where a row starts in it. A row has its vector, and then one value for
AdaGrad: the sum of its gradients' mean squares.
"""

import numpy as np

from edgemark.parallel.jit.intrinsics import copy_items, prefetch
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span

real = np.float32
_LINE, _AHEAD = 16, 4


def vectorised(function: Kernel) -> Kernel:
    """A kernel that allocates nothing, so a view of a row costs nothing, and whose sums may be reordered."""
    compiled: Kernel = kernel(function, fastmath=True, allocates=False)
    return compiled


@vectorised
def number(places: np.ndarray, slots: np.ndarray, distinct: np.ndarray, numbers: np.ndarray) -> int:
    """Fill in `distinct` and `numbers`, so that distinct[numbers] == places, and return how many are distinct.

    `slots` is a hash table's memory: a power of two, above the number of places.
    """
    mask, count = np.uint64(len(slots) - 1), 0
    for slot in span(0, len(slots)):
        slots[slot] = -1
    for i in span(0, len(places)):
        slot = (np.uint64(places[i]) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask
        while slots[slot] >= 0 and distinct[slots[slot]] != places[i]:
            slot = (slot + np.uint64(1)) & mask
        if slots[slot] < 0:
            slots[slot], distinct[count] = count, places[i]
            count += 1
        numbers[i] = slots[slot]
    return count


@vectorised
def gather(table: np.ndarray, places: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(places)):
        _fetch_ahead(table, places, i, rows.shape[1])
        copy_items(rows[i], table[places[i] :], rows.shape[1])


@vectorised
def sum_rows(rows: np.ndarray, numbers: np.ndarray, sums: np.ndarray) -> None:
    """Add up the rows that have the same number. Numbers first appear in rising order, as `number` gives them."""
    seen = 0
    for i in range(len(numbers)):
        if numbers[i] == seen:
            copy_items(sums[seen], rows[i], rows.shape[1])
            seen += 1
        else:
            add_scaled(sums[numbers[i]], real(1), rows[i])


@vectorised
def descend(table: np.ndarray, places: np.ndarray, gradients: np.ndarray, rate: np.float32, adagrad: bool) -> None:
    dim = gradients.shape[1]
    for i in range(len(places)):
        _fetch_ahead(table, places, i, dim)
        row, step = table[places[i] :], rate
        if adagrad:
            row[dim] += square(gradients[i]) / real(dim)
            step /= np.sqrt(row[dim]) + real(1e-10)
        add_scaled(row, -step, gradients[i])


@inlined
def _fetch_ahead(table: np.ndarray, places: np.ndarray, i: int, dim: int) -> None:
    place = places[min(i + _AHEAD, len(places) - 1)]
    for j in range(0, min(dim, 8 * _LINE), _LINE):
        prefetch(table, place + j)


@inlined
def square(vector: np.ndarray) -> np.float32:
    total = real(0)
    for j in span(0, len(vector)):
        total += vector[j] * vector[j]
    return total


@inlined
def add_scaled(total: np.ndarray, factor: np.float32, vector: np.ndarray) -> None:
    for j in span(0, len(vector)):
        total[j] += factor * vector[j]
