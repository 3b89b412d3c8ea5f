"""Some vertices' arcs as CSR, and the ways in which a shard rearranges them, on all threads."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgemark.graph.csr import VERTEX, frozen, transpose
from edgemark.graph.slots import slots_of
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.partition import balanced_spans, offsets_of
from edgemark.parallel.threads import in_threads

NO_WEIGHTS = frozen(np.empty(0))
_SAMPLED_WEIGHTS = 1024
# Fewer arcs are moved before another thread has started.
_THREADED_ARCS = 2**17


class Rows(NamedTuple):
    """`offsets` index the whole of `columns`. `weights` is empty where the program reads none."""

    offsets: np.ndarray
    columns: np.ndarray
    weights: np.ndarray

    @property
    def arcs(self) -> slice:
        return slice(int(self.offsets[0]), int(self.offsets[-1]))

    @property
    def size(self) -> int:
        return int(self.offsets[-1] - self.offsets[0])

    def frozen(self) -> "Rows":
        return Rows(*map(frozen, self))

    def unsigned(self) -> "Rows":
        """As the schedules take them: numba checks a signed index for counting from the end."""
        return self._replace(columns=self.columns.astype(VERTEX, copy=False).view(np.uint32)).frozen()


def sampled_weights(rows: Rows) -> np.ndarray:
    weights = rows.weights[rows.arcs]
    return weights[:: len(weights) // _SAMPLED_WEIGHTS | 1].copy()


def threads_for(rows: Rows, threads: int) -> int:
    return threads if rows.size >= _THREADED_ARCS else 1


def transposed(rows: Rows, columns: int, threads: int) -> Rows:
    return Rows(*transpose(*rows, columns, threads_for(rows, threads))).frozen()


def _in_spans(work: Callable[[int, int], None], rows: Rows, threads: int) -> None:
    threads = threads_for(rows, threads)
    list(in_threads(lambda some: work(some.start, some.stop), balanced_spans(rows.offsets, 2 * threads - 1), threads))


def by_slot(rows: Rows, own: range, vertices: int, threads: int) -> tuple[Rows, np.ndarray]:
    """The rows with slots for columns, and the ghosts: the vertices outside `own` that they name, in rising order."""
    slots, ghosts = slots_of(rows.columns[rows.arcs], own, vertices, threads)
    return Rows(rows.offsets - rows.offsets[0], slots, rows.weights[rows.arcs]).frozen(), ghosts


def chosen_rows(rows: Rows, chosen: np.ndarray, threads: int) -> Rows:
    offsets = offsets_of(rows.offsets[chosen + 1] - rows.offsets[chosen])
    copy = Rows(offsets, np.empty(offsets[-1], rows.columns.dtype), np.empty(offsets[-1] if len(rows.weights) else 0))
    _in_spans(lambda low, high: _copy_rows(rows.frozen(), chosen, copy, low, high), copy, threads)
    return copy


@kernel(allocates=False)
def _copy_rows(rows: Rows, chosen: np.ndarray, copy: Rows, low: int, high: int) -> None:
    for row in range(low, high):
        shift = rows.offsets[chosen[row]] - copy.offsets[row]
        for arc in range(copy.offsets[row], copy.offsets[row + 1]):
            copy.columns[arc] = rows.columns[arc + shift]
            if len(copy.weights):
                copy.weights[arc] = rows.weights[arc + shift]


def joined(outgoing: Rows, incoming: Rows, distinct: bool, threads: int) -> tuple[Rows, np.ndarray]:
    """Each vertex's arcs in both directions, in rising order of the other end, and which of them leave it.

    With `distinct`, a mutual neighbour has only the arc that leaves.
    """
    outgoing, incoming = outgoing.frozen(), incoming.frozen()
    offsets = outgoing.offsets - outgoing.offsets[0] + incoming.offsets

    def merge() -> tuple[Rows, np.ndarray, np.ndarray]:
        both = Rows(offsets, np.empty(offsets[-1], outgoing.columns.dtype), NO_WEIGHTS)
        leaving, lengths = np.empty(offsets[-1], np.bool_), np.empty(len(offsets) - 1, np.int64)
        _in_spans(lambda *ends: _merge(outgoing, incoming, distinct, both, leaving, lengths, *ends), both, threads)
        return both.frozen(), leaving, lengths

    if distinct:  # The first merge finds the rows' lengths.
        offsets = offsets_of(merge()[2])
    return merge()[:2]


@kernel(allocates=False)
def _merge(
    outgoing: Rows,
    incoming: Rows,
    distinct: bool,
    both: Rows,
    leaving: np.ndarray,
    lengths: np.ndarray,
    low: int,
    high: int,
) -> None:
    for row in range(low, high):
        out, out_end = outgoing.offsets[row], outgoing.offsets[row + 1]
        into, into_end, place = incoming.offsets[row], incoming.offsets[row + 1], both.offsets[row]
        while out < out_end or into < into_end:
            target = outgoing.columns[np.uint64(out)] if out < out_end else 2**62
            source = incoming.columns[np.uint64(into)] if into < into_end else 2**62
            leaves = target <= source
            both.columns[np.uint64(place)], leaving[np.uint64(place)] = min(target, source), leaves
            out, into, place = out + leaves, into + ((not leaves) | (distinct & (target == source))), place + 1
        lengths[row] = place - both.offsets[row]
