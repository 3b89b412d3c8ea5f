"""Sparse 2D matching. Its rounds are the same on any grid, so one rank's are replayed on each."""

from collections.abc import Iterator
from math import isqrt

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.engines.matching import CANDIDATE, NOBODY, POINTER, Exchange, locally_dominant, whole
from edgemark.graph.csr import Graph
from edgemark.harness.costs.base import RankCosts, tree
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import VERTEX_COST
from edgemark.parallel.pool import ThreadPool

MODELS = "matching", "ld2d"
_COUNT_BYTES, _VERTEX_BYTES = 8, 4


class _Rounds(Exchange):
    """Runs the matching on one rank, and keeps each round's queue, its new pointers and its matched vertices."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(whole(graph), Comm())
        self.rounds: list[list[np.ndarray]] = []
        self.matched_in = np.full(graph.vertices, np.iinfo(np.int32).max, np.int32)
        locally_dominant(self, ThreadPool(1))

    def pointers(self, news: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        self.rounds.append([news["vertex"].copy(), news["target"].copy()])
        return news

    def taken(self, rows: np.ndarray, of_rows: np.ndarray) -> np.ndarray:
        self.rounds[-1].append(rows.copy())
        self.matched_in[rows] = len(self.rounds) - 1
        return rows


def covers(settings: Settings) -> bool:
    return True


def costs(graph: Graph, settings: Settings, counts: list[int]) -> Iterator[RankCosts]:
    played = _Rounds(graph)
    return (_replayed(played, RankCosts(graph, ranks)) for ranks in counts)


def _replayed(played: _Rounds, cost: RankCosts) -> RankCosts:
    """Arrays have a row for each column of the grid, which lays them out in the order of the ranks."""
    ranks, block = len(cost.rows), played.block
    height = max(rows for rows in range(1, isqrt(ranks) + 1) if ranks % rows == 0)
    width = ranks // height
    as_source, as_target = cost.owners // height, cost.owners // width

    def in_blocks(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.bincount(as_source[sources] * height + as_target[targets], minlength=ranks).reshape(width, height)

    everyone, nobody = np.arange(len(cost.owners)), np.empty(0, np.int32)
    roots, pointing = in_blocks(everyone, everyone) > 0, np.empty(len(everyone), np.int32)
    agreeing, agreement = 2 * _COUNT_BYTES * (ranks - 1) // ranks, tree(ranks)
    # Two gathers down the column, one along the row, and a broadcast from each root. Each sends a count first.
    transfers = agreement + 4 * tree(height) + 2 * tree(width) * (1 + roots.sum(axis=0).max())
    queues = [queue for queue, *_ in played.rounds]
    for number, ((queue, pointers, matched), released) in enumerate(
        zip(played.rounds, [*queues[1:], nobody], strict=True)
    ):
        arcs, candidates = np.zeros((2, width, height), np.int64)
        lists = block.offsets, block.targets, block.keys
        _scan(*lists, queue, played.matched_in, number, as_source, as_target, arcs, candidates)
        pointing[queue], news = pointers, queue[pointers != NOBODY]
        freed, pointed = in_blocks(released, pointing[released]), in_blocks(news, news)
        taken = in_blocks(matched, pointing[matched])
        down = 2 * _COUNT_BYTES + CANDIDATE.itemsize * candidates + _VERTEX_BYTES * freed
        along = _COUNT_BYTES * (1 + roots) + POINTER.itemsize * pointed + _VERTEX_BYTES * taken
        work = arcs + VERTEX_COST * np.bincount(as_source[queue], minlength=width)[:, np.newaxis]
        sent = agreeing + down * (height - 1) + along * (width - 1)
        messages = (candidates + freed) * (height - 1) + (pointed + taken) * (width - 1)
        cost.add(work.ravel(), sent.ravel(), messages.ravel(), transfers)
    cost.add(0, agreeing, 0, agreement)
    return cost


@kernel(allocates=False)
def _scan(
    offsets: np.ndarray,
    targets: np.ndarray,
    keys: np.ndarray,
    queue: np.ndarray,
    matched_in: np.ndarray,
    number: int,
    as_source: np.ndarray,
    as_target: np.ndarray,
    arcs: np.ndarray,
    candidates: np.ndarray,
) -> None:
    """For each block, count the arcs of the queued vertices, and the vertices that have an open one there."""
    for vertex in queue:
        previous, read, found = -1, arcs[as_source[vertex]], candidates[as_source[vertex]]
        for arc in span(offsets[vertex], offsets[vertex + 1]):
            target = np.uint64(targets[arc])
            place = as_target[target]
            read[np.uint64(place)] += 1
            if place != previous and keys[arc] > 0 and matched_in[target] >= number:
                found[place] += 1
                previous = place
