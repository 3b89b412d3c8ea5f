"""A rank's share of a check: a range of vertices, with their rows of the answer. One process has all of them.

Arcs are read from the mapped graph a piece at a time. The pieces depend on the graph alone, and a rank takes whole
ones, so a sum over them has the same digits on any number of ranks. Every method is collective.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from edgemark.common.scratch import temporary_disk
from edgemark.graph import pieces
from edgemark.graph.csr import Graph, frozen
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.transfers import exchange
from edgemark.parallel.partition import VERTEX_COST, balanced_bounds, offsets_of, owners_of
from edgemark.parallel.threads import spans
from edgemark.workloads.base import TOLERANCE, Query, Workload, WrongAnswer

_ALONE = Comm()
# A check makes several arrays as long as its piece, so that is this many times shorter than the store's.
_FINER = 16


class Rows(NamedTuple):
    """Row i has targets[offsets[i]:offsets[i + 1]], which are vertices of the whole graph."""

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None

    def for_arcs(self, of_rows: np.ndarray) -> np.ndarray:
        """Each row's value, once for each of its arcs."""
        return np.repeat(of_rows, np.diff(self.offsets))


class Route:
    """Takes item i to ranks[i], and a reply back. On one rank nothing moves, so `ranks` is not called."""

    def __init__(self, comm: Comm, ranks: Callable[[], np.ndarray]) -> None:
        self.comm = comm
        if comm.size > 1:
            self.order, self.leaving = np.argsort(to := ranks(), kind="stable"), np.bincount(to, minlength=comm.size)
            self.arriving = comm.alltoall(self.leaving)

    def there(self, items: np.ndarray) -> np.ndarray:
        """They arrive in the order of the ranks that sent them."""
        return exchange(self.comm, items[self.order], self.leaving, self.arriving) if self.comm.size > 1 else items

    def back(self, replies: np.ndarray) -> np.ndarray:
        """From a reply to each item that arrived, one to each that left."""
        if self.comm.size == 1:
            return replies
        ordered = np.empty(len(self.order), replies.dtype)
        ordered[self.order] = exchange(self.comm, replies, self.arriving, self.leaving)
        return ordered


@dataclass(frozen=True)
class Share:
    """Shares of one graph are equal, so `lru_cache(1)` keeps a reference for all runs on it."""

    graph: Graph
    comm: Comm = _ALONE

    @cached_property
    def _cuts(self) -> np.ndarray:
        return _cut(self.graph.offsets)

    @cached_property
    def _first_pieces(self) -> np.ndarray:
        return np.arange(self.comm.size + 1) * (len(self._cuts) - 1) // self.comm.size

    @cached_property
    def _own_cuts(self) -> np.ndarray:
        first, last = self._first_pieces[self.comm.rank : self.comm.rank + 2]
        return np.asarray(self._cuts[first : last + 1] - self.own.start)

    @cached_property
    def bounds(self) -> np.ndarray:
        """Rank r has the vertices bounds[r]:bounds[r + 1]."""
        return np.asarray(self._cuts[self._first_pieces])

    @cached_property
    def own(self) -> slice:
        return slice(*self.bounds[self.comm.rank : self.comm.rank + 2].tolist())

    @property
    def size(self) -> int:
        return int(self.own.stop - self.own.start)

    @property
    def rows(self) -> Rows:
        """The arcs that leave the own vertices."""
        graph = self.graph
        weights = None if graph.weights is None else frozen(graph.weights)
        return Rows(frozen(graph.offsets[self.own.start : self.own.stop + 1]), frozen(graph.targets), weights)

    def vertices(self, rows: slice | None = None) -> np.ndarray:
        """Those of some own rows, or of all."""
        rows = rows or slice(0, self.size)
        return np.arange(self.own.start + rows.start, self.own.start + rows.stop, dtype=self.graph.targets.dtype)

    def id_of(self, row: int) -> Any:
        return self.graph.ids[self.own.start + row]

    def pieces(self, of: Rows | None = None) -> Iterator[tuple[slice, Rows]]:
        """Ranges of own rows, each with its arcs. Some are empty, so that all ranks have equally many."""
        (offsets, targets, weights), cuts = of or self.rows, _cut(of.offsets) if of else self._own_cuts
        cuts = np.pad(cuts, (0, max(self.comm.allgather(len(cuts))) - len(cuts)), "edge").tolist()
        for number, (low, high) in enumerate(pairwise(cuts), 1):
            arcs = slice(offsets[low], offsets[high])
            some = None if weights is None else weights[arcs]
            yield slice(low, high), Rows(offsets[low : high + 1] - offsets[low], targets[arcs], some)
            if number % _FINER == 0:
                pieces.release(targets, weights)

    def _route(self, vertices: np.ndarray) -> tuple[Route, np.ndarray]:
        route = Route(self.comm, lambda: owners_of(self.bounds, vertices))
        arrived = route.there(vertices)
        return route, arrived - self.own.start if self.own.start else arrived

    def fetch(self, values: np.ndarray, vertices: np.ndarray) -> np.ndarray:
        """From each rank's `values` for its own vertices, those for `vertices`."""
        route, rows = self._route(vertices)
        return route.back(values.take(rows))

    def to_owners(self, vertices: np.ndarray, *columns: np.ndarray) -> tuple[np.ndarray, ...]:
        """Send each vertex's owner an item of every column. Return the own rows that were named, and their items."""
        route, rows = self._route(vertices)
        return rows, *map(route.there, columns)

    def grouped(self, pairs: Callable[[], Iterable[tuple[np.ndarray, np.ndarray]]], kind: Any) -> Rows:
        """For each own vertex, the items that any rank pairs with it. `pairs` gives vertices and items, in pieces."""
        counts = np.zeros(self.size, np.int64)
        for vertices, _ in pairs():
            np.add.at(counts, self.to_owners(vertices)[0], 1)
        offsets = offsets_of(counts)
        cursors, items = offsets[:-1].copy(), scratch(offsets[-1], kind)
        for vertices, some in pairs():
            rows, arrived = self.to_owners(vertices, some)
            items[_places(rows.astype(np.int64), cursors)] = arrived
        return Rows(offsets, frozen(items))

    def both_ways(self) -> Rows:
        """Each own vertex's out- and in-neighbours. In an undirected graph, each of them once."""

        def ends() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for rows, part in self.pieces():
                sources = part.for_arcs(self.vertices(rows))
                yield from ((sources, part.targets), (part.targets, sources))

        return self.grouped(ends, self.graph.targets.dtype) if self.graph.directed else self.rows

    def total(self, of_pieces: Iterable[float]) -> float:
        return float(sum(term for terms in self.comm.allgather(list(map(float, of_pieces))) for term in terms))

    def sum(self, values: np.ndarray) -> float:
        """Of a value for each vertex."""
        return self.total(values[low:high].sum(dtype=np.float64) for low, high in pairwise(self._own_cuts))

    def count(self, flags: np.ndarray) -> int:
        return sum(self.comm.allgather(int(np.count_nonzero(flags))))

    def refuse(self, wrong: np.ndarray, fault: Callable[[int], str]) -> None:
        """Raise WrongAnswer on all ranks, with the `fault` of the first row that is `wrong` on any."""
        faults = self.comm.allgather(fault(int(wrong.argmax())) if wrong.any() else None)
        if first := next(filter(None, faults), None):
            raise WrongAnswer(first)

    def require_close(self, answer: np.ndarray, expected: np.ndarray, what: str, tolerance: float = TOLERANCE) -> None:
        close = [np.isclose(a, b, rtol=tolerance, atol=0) for a, b in pieces.pieces(answer, expected)]
        wrong = ~np.concatenate(close)
        tally = f"({self.count(wrong):,} of {self.graph.vertices:,} are wrong)"
        self.refuse(
            wrong,
            lambda row: f"vertex {self.id_of(row)} has {what} {answer[row]:.7g} instead of {expected[row]:.7g} {tally}",
        )


class SplitWorkload(Workload):
    """Ranks can judge its answer together, each with its own rows. These three methods are collective."""

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        raise NotImplementedError

    def share_metrics(self, share: Share, query: Query, answer: np.ndarray) -> dict[str, float]:
        return {"edges": share.graph.edges}

    def canonical_share(self, share: Share, answer: np.ndarray) -> np.ndarray:
        return self.canonical(share.graph, answer)

    def validate(self, graph: Graph, query: Query, answers: list[np.ndarray]) -> None:
        self.validate_share(Share(graph), query, answers)

    def metrics(self, graph: Graph, query: Query, answer: np.ndarray) -> dict[str, float]:
        return self.share_metrics(Share(graph), query, answer)


def scratch(count: int, kind: Any) -> np.ndarray:
    """Room for an item for each arc. If that is large, it is a file with no name."""
    if not pieces.is_large(count):
        return np.empty(count, kind)
    with TemporaryFile(dir=temporary_disk()) as file:
        # A full disk is then an error here, and not a signal at some later write.
        for some in spans(count * np.dtype(kind).itemsize, pieces.PIECE):
            file.write(bytes(some.stop - some.start))
        file.flush()
        return np.asarray(np.memmap(file, kind, "r+", shape=count))


def outbox_room(share: Share) -> tuple[int, int]:
    """After how many messages a search stops to send them, and how many it can have by the end of that row."""
    limit = max(pieces.PIECE // _FINER, share.size)
    return limit, limit + int(np.diff(share.rows.offsets).max(initial=0))


def _cut(offsets: np.ndarray) -> np.ndarray:
    work = int(offsets[-1] - offsets[0]) + VERTEX_COST * len(offsets)
    return balanced_bounds(offsets, work * _FINER // pieces.PIECE + 1)


@kernel
def _places(rows: np.ndarray, cursors: np.ndarray) -> np.ndarray:
    """Replace each row by its next free place."""
    for item, row in enumerate(rows):
        rows[item] = cursors[row]
        cursors[row] += 1
    return rows
