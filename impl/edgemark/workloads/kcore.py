"""Core numbers (Seidman, 1983)."""

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.views import View
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.partition import offsets_of
from edgemark.workloads.base import Query
from edgemark.workloads.share import Share, SplitWorkload, outbox_room


class Cores(SplitWorkload):
    name = "kcore"
    title = "Core numbers"
    edge_nanoseconds = 20
    definition = (
        "For each vertex, the greatest k such that it is in a subgraph where all have k neighbours or more. "
        "Direction is ignored."
    )
    validation = (
        "A certificate: a vertex numbered k has k neighbours that are numbered as high, and all can be removed in an "
        "order in which none has more than its number left."
    )

    def view(self, params: Settings) -> View:
        return View(ignore_direction=True)

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        for answer in answers:
            _require_certified(share, answer)

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": share.graph.edges, "degeneracy": max(share.comm.allgather(int(answer.max(initial=0))))}

    def canonical(self, graph: Graph, answer: np.ndarray) -> np.ndarray:
        return answer.astype(np.int64)


def _require_certified(share: Share, answer: np.ndarray) -> None:
    def refuse(wrong: np.ndarray, why: str) -> None:
        share.refuse(wrong, lambda row: f"vertex {share.id_of(row)} has core number {answer[row]:g}, {why}")

    refuse(~((answer >= 0) & (answer < share.graph.vertices) & (answer == np.floor(answer))), "which none can have")
    cores, left = answer.astype(np.int64), np.empty(share.size, np.int64)
    for rows, part in share.pieces():
        left[rows] = np.diff(offsets_of(share.fetch(cores, part.targets) >= part.for_arcs(cores[rows]))[part.offsets])
    refuse(left < cores, "and fewer neighbours that are numbered as high")
    _peel(share, cores, left)
    refuse(left > cores, "and is in a subgraph where all have more neighbours than that")


def _peel(share: Share, cores: np.ndarray, left: np.ndarray) -> None:
    """Remove each vertex once the neighbours `left` are no more than its number. Lower numbers have gone before."""
    gone, (limit, room) = np.zeros(share.size, bool), outbox_room(share)
    outbox = np.empty((2, room), np.int64)
    while share.count(due := (left <= cores) & ~gone):
        sent = _remove(*share.rows[:2], share.own.start, cores, left, gone, np.flatnonzero(due), limit, outbox)
        rows, numbers = share.to_owners(*outbox[:, :sent])
        np.subtract.at(left, rows[cores[rows] == numbers], 1)


@kernel
def _remove(
    offsets: np.ndarray,
    targets: np.ndarray,
    first: int,
    cores: np.ndarray,
    left: np.ndarray,
    gone: np.ndarray,
    due: np.ndarray,
    limit: int,
    outbox: np.ndarray,
) -> int:
    """Remove the rows `due`, and those that then fall due, until `limit` arcs have led to other ranks' vertices."""
    stack, sent = list(due), 0
    while stack and sent < limit:
        row = stack.pop()
        gone[row] = True
        for neighbour in targets[offsets[row] : offsets[row + 1]]:
            other = neighbour - first
            if not 0 <= other < len(cores):
                outbox[0, sent], outbox[1, sent] = neighbour, cores[row]
                sent += 1
            elif cores[other] == cores[row]:
                left[other] -= 1
                if left[other] == cores[other]:
                    stack.append(other)
    return sent
