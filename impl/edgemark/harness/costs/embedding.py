"""Force-directed embedding over a vertex's own arcs: the rows that are pulled, pushed and drawn as negatives."""

from collections.abc import Iterator

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.engines.force import CPU_BATCH, epochs_of
from edgemark.graph.csr import Graph
from edgemark.harness.costs.base import RankCosts
from edgemark.parallel.jit.hashing import below
from edgemark.parallel.jit.kernels import kernel, span

MODELS = "embedding", "force"
# For a reader and an owner: the rows read, counted once a step; once in all; and those that move in the last step.
_PULLS, _ROWS, _LATE = range(3)


def covers(settings: Settings) -> bool:
    """Walks give other pairs in every epoch, and counting those would take as long as training.

    The hops of a spectral start depend on the vectors, so the graph alone does not give them either.
    """
    return settings.get("form") == "paper" and not settings["walk"]


def costs(graph: Graph, settings: Settings, counts: list[int]) -> Iterator[RankCosts]:
    for ranks in counts:
        cost, reads = RankCosts(graph, ranks), np.zeros((3, ranks, ranks), np.int64)
        steps = -(-graph.vertices // (ranks * (settings.get("batch", CPU_BATCH) or graph.vertices)))
        cuts = cost.bounds[:-1, np.newaxis] + np.outer(cost.rows, np.arange(steps + 1)) // steps
        _count(graph.offsets, graph.targets, cost.owners, cuts, np.full(graph.vertices, -1), reads)
        pulls, rows, late = reads
        pushed = _pushed(pulls, rows, cost.rows, settings)
        travelling = np.where(pushed, rows, pulls)
        regular, transfers = travelling.sum(axis=0), np.minimum(travelling, steps).sum(axis=0)
        # The first epoch fills the caches, and then has nothing to push before its first step.
        filling = (pushed * (rows - late)).sum(axis=0)
        work = np.diff(graph.offsets[cost.bounds]) + settings["negatives"] * cost.rows
        for epoch in range(epochs_of(settings)):
            drawn = below(graph.vertices, steps * ranks * settings["negatives"], settings["seed"], 2 + epoch)
            owners = cost.owners[drawn].reshape(steps, ranks, -1)
            negatives = np.bincount(owners[owners != np.arange(ranks)[:, np.newaxis]], minlength=ranks)
            sent = regular + negatives + (0 if epoch else filling)
            cost.add(work, 4 * settings["dim"] * sent, sent, transfers + np.minimum(negatives, steps * (ranks - 1)))
        yield cost


def _pushed(pulls: np.ndarray, rows: np.ndarray, own: np.ndarray, settings: Settings) -> np.ndarray:
    """Whether each reader caches each owner's rows. Within a budget, those that save the most come first."""
    pushed = np.full(pulls.shape, settings["strategy"] == "push")
    if settings["strategy"] == "adaptive":
        room, readers = settings["budget"] * own.astype(float), np.arange(len(own))
        for owners in np.argsort(-pulls / np.maximum(rows, 1), kind="stable").T:
            wanted = rows[readers, owners]
            pushed[readers, owners] = fits = (wanted <= room) & (wanted < pulls[readers, owners])
            room -= wanted * fits
    return pushed


@kernel(allocates=False)
def _count(
    offsets: np.ndarray,
    targets: np.ndarray,
    owners: np.ndarray,
    cuts: np.ndarray,
    last_read: np.ndarray,
    reads: np.ndarray,
) -> None:
    steps = cuts.shape[1] - 1
    for reader in range(len(cuts)):
        for step in range(steps):
            now = reader * steps + step
            for arc in span(offsets[cuts[reader, step]], offsets[cuts[reader, step + 1]]):
                target = np.uint64(targets[arc])
                owner = owners[target]
                if owner != reader and last_read[target] < now:
                    reads[_PULLS, reader, owner] += 1
                    if last_read[target] < reader * steps:
                        reads[_ROWS, reader, owner] += 1
                        reads[_LATE, reader, owner] += targets[arc] >= cuts[owner, steps - 1]
                    last_read[target] = now
