"""From an input's ids, which may be any numbers or words, to positions."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.csr import frozen
from edgemark.graph.pieces import as_type, common_type, is_large, pieces, transformed
from edgemark.graph.widths import vertex_type
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.threads import in_threads

# A table of this many ids takes a little over 1 GiB.
_LONGEST_TABLE = 2**28
# Words are refused only where their array would pass both of these.
_FEW_CHARACTERS, _MOST_PADDING = 2**28, 100


class UnevenNames(InputError):
    """The message names no file, which a reader adds."""


def number_vertices(*columns: np.ndarray) -> list[np.ndarray]:
    """The distinct ids in rising order, then each column as positions among them."""
    count, kind = sum(map(len, columns)), common_type(*columns)

    def each_piece() -> Iterator[np.ndarray]:
        return (as_type(piece, kind) for column in columns for (piece,) in pieces(column) if len(piece))

    def with_positions(ids: np.ndarray, look_up: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
        width = vertex_type(len(ids))
        return [ids, *(transformed(lambda piece: look_up(piece).astype(width, copy=False), c) for c in columns)]

    if count and kind.kind in "iu":
        ends = [int(end) for both in in_threads(lambda piece: (piece.min(), piece.max()), each_piece()) for end in both]
        # Dense enough for a table, which needs no sort. Large inputs have no room for one that is mostly empty.
        if min(ends) >= 0 and max(ends) < (min(4 * count, _LONGEST_TABLE) if is_large(count) else 4 * count):
            present = np.zeros(max(ends) + 1, bool)
            list(in_threads(partial(_mark, present), map(frozen, each_piece())))
            ids = np.flatnonzero(present)
            if len(ids) == len(present) and all(column.dtype == vertex_type(len(ids)) for column in columns):
                return [ids, *columns]
            return with_positions(ids, (np.cumsum(present, dtype=vertex_type(len(ids))) - 1).take)
    from pandas import Index, factorize

    if is_large(count) and kind.kind in "iu":
        index = Index(_distinct(each_piece()))
        return with_positions(index.to_numpy(), lambda piece: index.get_indexer(as_type(piece, kind)))
    positions, ids = factorize(np.concatenate([as_type(column, kind) for column in columns]), sort=True)
    cuts = np.cumsum([len(column) for column in columns])[:-1]
    return [_as_text(ids) if ids.dtype == object else ids, *np.split(positions.astype(vertex_type(len(ids))), cuts)]


def _as_text(words: np.ndarray) -> np.ndarray:
    """All get the room of the longest, so one that is far longer than the rest would take memory in the square."""
    lengths = np.fromiter((len(str(word)) for word in words), np.int64, len(words))
    if len(words) * int(lengths.max(initial=0)) > max(_FEW_CHARACTERS, _MOST_PADDING * int(lengths.sum())):
        longest = f"'{str(words[lengths.argmax()])[:40]}...' has {lengths.max():,} characters"
        raise UnevenNames(f"{longest}, past the limit of {_MOST_PADDING} times the mean of the {len(words):,} names")
    return words.astype(str)


@kernel(allocates=False)
def _mark(present: np.ndarray, ids: np.ndarray) -> None:
    for vertex in ids:
        # Threads that only read a cache line can all keep it.
        if not present[np.uint64(vertex)]:
            present[np.uint64(vertex)] = True


def number_names(names: Sequence[str] | np.ndarray) -> list[np.ndarray]:
    """As `number_vertices` of words, which become numbers if all are written just as numbers are."""
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,18}", name) and abs(int(name)) < 2**63 for name in set(names)):
        return number_vertices(np.array(list(map(int, names)), np.int64))
    return number_vertices(np.array(names, object))


def _distinct(arrays: Iterator[np.ndarray]) -> np.ndarray:
    """In rising order. Arrays wait until they outweigh what is known, so that few sorts are long."""
    waiting: list[np.ndarray] = []
    for array in arrays:
        waiting.append(sorted_set(array))
        if sum(map(len, waiting)) > 2 * len(waiting[0]):
            waiting = [sorted_set(np.concatenate(waiting))]
    return sorted_set(np.concatenate(waiting))


def sorted_set(numbers: np.ndarray) -> np.ndarray:
    """As np.unique, whose hash table is several times slower than this sort."""
    numbers = np.sort(numbers)
    return numbers[np.append(True, numbers[1:] != numbers[:-1])[: len(numbers)]]


class Words(dict[str, int]):
    """Gives each word a code as it arrives, so that a long column of words is held as numbers."""

    def coded(self, words: np.ndarray) -> np.ndarray:
        from pandas import factorize

        positions, distinct = factorize(words)
        return np.fromiter((self.setdefault(word, len(self)) for word in distinct), np.int64, len(distinct))[positions]

    def numbered(self, *columns: np.ndarray) -> list[np.ndarray]:
        """As `number_vertices` of the words that these codes stand for."""
        names, position = number_vertices(np.array(list(self), object))
        return [names, *(transformed(position.take, column) for column in columns)]
