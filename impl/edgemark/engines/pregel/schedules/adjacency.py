"""A shard's arcs by slot, in both directions, for supersteps in which only some vertices send."""

import numpy as np

from edgemark.engines.pregel.shard import Rows, Shard
from edgemark.graph.csr import transpose
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import balanced_spans, offsets_of
from edgemark.parallel.threads import in_threads


def by_slot(shard: Shard, threads: int) -> tuple[Rows, Rows]:
    """For each own slot, the slots that send to it; and for each slot, the own slots that it sends to."""
    offsets = offsets_of(np.diff(shard.incoming.offsets)[shard.order])
    weights = np.empty(offsets[-1] if len(shard.incoming.weights) else 0)
    incoming = Rows(offsets, np.empty(offsets[-1], np.uint32), weights)

    def renumber(rows: slice) -> None:
        _renumber(shard.incoming, shard.order, shard.slot_of, incoming, rows.start, rows.stop)

    list(in_threads(renumber, balanced_spans(offsets, 4 * threads), threads))
    return incoming, incoming if shard.symmetric else Rows(*transpose(*incoming, columns=shard.slots))


@kernel
def _renumber(given: Rows, order: np.ndarray, slot_of: np.ndarray, rows: Rows, low: int, high: int) -> None:
    for row in range(low, high):
        start, end = rows.offsets[row], rows.offsets[row + 1]
        columns = given.columns[given.offsets[order[row]] :]
        slots = rows.columns[start:end]
        for arc in span(0, end - start):
            slots[arc] = slot_of[np.uint64(columns[arc])]
        if len(rows.weights):
            weights = given.weights[given.offsets[order[row]] :]
            for arc in span(0, end - start):
                rows.weights[np.uint64(start) + arc] = weights[arc]
        elif start < end:
            # A pull often ends at its first arc when that comes from the busiest neighbour.
            busiest = slots.argmin()
            slots[0], slots[busiest] = slots[busiest], slots[0]
