"""Numbers for ids that keep arriving, such as the ghosts of a graph that changes. `slots` numbers a fixed set."""

import numpy as np

from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.kernels import kernel

UNKNOWN = -1


class Directory:
    """ids[:count] are those met so far, in the order of their numbers. An open-addressed table finds them."""

    def __init__(self) -> None:
        self.ids, self.count, self._table = np.empty(0, VERTEX), 0, np.full(1, UNKNOWN, VERTEX)

    @property
    def bytes(self) -> int:
        return self.ids.nbytes + self._table.nbytes

    def numbers(self, ids: np.ndarray, adding: bool = True) -> np.ndarray:
        """A new id gets the next number, or unless `adding` is UNKNOWN."""
        numbers, done = ids.astype(VERTEX), 0
        while True:
            done, self.count = _look_up(self._table, self.ids, self.count, numbers, done, adding)
            if done == len(numbers):
                return numbers
            known, self.ids = self.ids, np.empty(self.count * 3 // 2 + 8, VERTEX)
            self._table = np.full(2 * len(self.ids), UNKNOWN, VERTEX)
            _look_up(self._table, self.ids, 0, known.copy(), 0, True)


@kernel(allocates=False)
def _look_up(
    table: np.ndarray, known: np.ndarray, count: int, ids: np.ndarray, first: int, adding: bool
) -> tuple[int, int]:
    """Turn ids[first:] into numbers, until one finds `known` full. Return where that is, and the new count."""
    for place in range(first, len(ids)):
        cell = np.int64((random_bits(0, ids[place]) >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32))
        while table[cell] != UNKNOWN and known[table[cell]] != ids[place]:
            cell = cell + 1 if cell + 1 < len(table) else np.int64(0)
        if adding and table[cell] == UNKNOWN:
            if count == len(known):
                return place, count
            table[cell], known[count] = count, ids[place]
            count += 1
        ids[place] = table[cell]
    return len(ids), count
