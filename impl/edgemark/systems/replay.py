"""The loop that replays a stream, so that every system's batches and queries are timed alike."""

from collections.abc import Callable
from itertools import pairwise
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from edgemark.graph.csr import Graph
from edgemark.parallel.cuda.devices import synchronize
from edgemark.systems.base import Answer, Declined, Evidence, System


class Updates(NamedTuple):
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    types: np.ndarray | None = None

    def rows(self, chosen: slice | np.ndarray) -> "Updates":
        return self.mapped(lambda column: column[chosen])

    def mapped(self, change: Callable[[np.ndarray], Any]) -> "Updates":
        columns: list[Any] = [None if column is None else change(column) for column in self]
        return Updates(*columns)

    def both_ways(self) -> "Updates":
        """Each edge is followed by its reverse."""
        ends = np.column_stack([self.sources, self.targets])
        return Updates(ends.ravel(), ends[:, ::-1].ravel(), None if self.weights is None else self.weights.repeat(2))

    def distinct(self, directed: bool) -> "Updates":
        """Each edge once, with its last weight."""
        sources, targets = self[:2] if directed else (np.minimum(*self[:2]), np.maximum(*self[:2]))
        keys, weights = sources.astype(np.int64) << 32 | targets, None
        if self.weights is None:
            keys.sort()
            keys = keys[np.diff(keys, prepend=-1) != 0]
        else:
            keys, lasts = np.unique(keys[::-1], return_index=True)
            weights = self.weights[::-1][lasts]
        return Updates((keys >> 32).astype(np.int32), keys.astype(np.int32), weights)


class Replay:
    """A system's side of `stream`. It is made in `prepare`, which builds the starting graph and converts the batches.

    A run builds that graph again, so where there is one the system reports its own time, without that. The first run
    does so too: the harness decides from it how many runs make a sample.
    """

    merges: tuple[str, ...] = ("last",)
    keeps: tuple[str, ...] = ("weights",)

    def __init__(self, system: System, graph: Graph) -> None:
        self.system, self.graph, self.merge = system, graph, str(system.params.get("merge", "last"))
        updates = Updates(*map(graph.extras.get, Updates._fields))  # type: ignore[arg-type]
        if lacking := {"weights", "times", "types"} & graph.extras.keys() - set(self.keeps):
            raise Declined(f"its edges keep no {min(lacking)}")
        if self.merge not in self.merges:
            raise Declined(f"a repeated edge always takes the last weight, not the {self.merge}")
        self.weighted = updates.weights is not None
        self.start, *batches = (updates.rows(slice(*ends)) for ends in pairwise(graph.extras["bounds"].tolist()))
        self.sizes = np.diff(graph.extras["bounds"])[1:]
        self.batches = [
            (self.delete, self.converted(batch._replace(weights=None, times=None)))
            if deleting
            else (self.insert, self.converted(batch))
            for batch, deleting in zip(batches, graph.extras["deleting"][1:].tolist(), strict=True)
        ]
        self.begin(self.start)

    def begin(self, start: Updates) -> None:
        raise NotImplementedError

    def converted(self, batch: Updates) -> Any:
        """In the form that the library takes fastest. Nothing may be sorted or merged."""
        return batch

    def insert(self, batch: Any) -> None:
        raise NotImplementedError

    def delete(self, batch: Any) -> None:
        raise NotImplementedError

    def settle(self) -> None:
        """Finish any work that was put off. It comes before each query and at the end, and counts as updating."""

    def ask(self, query: str, source: int, **others: Any) -> Answer:
        """By the system's own method for that workload."""
        if query == "pagerank":
            return self.system.pagerank(others["iterations"], others["damping"], others["tolerance"])  # type: ignore[attr-defined]
        return getattr(self.system, query)(source)

    def edges(self) -> list[np.ndarray]:
        """The columns of this rank's part of the final graph, with an undirected edge once."""
        raise NotImplementedError

    def size(self) -> tuple[int, int] | None:
        """Its bytes and arcs, if the library tells."""
        return None

    def run(self, **query: Any) -> Answer:
        system, asked = self.system, set(self.graph.extras["asked"].tolist())
        counted = system.comm.counters.copy()
        self.begin(self.start)
        wait = synchronize if system.device == "cuda" else lambda: None
        wait()
        # The harness may have looped earlier runs, whose counts stay. The starting graph's do not.
        system.comm.counters.clear()
        system.comm.counters.update(counted)
        system.comm.barrier()
        replies, latencies, asking = [], [], 0.0
        for number, (change, batch) in enumerate(self.batches, 1):
            began = perf_counter()
            change(batch)
            if number in asked or number == len(self.batches):
                self.settle()
            wait()
            latencies.append(perf_counter() - began)
            if number in asked:
                replies.append(self.ask(**query))
                asking += perf_counter() - began - latencies[-1]
        self._report(*max(system.comm.allgather((latencies, asking)), key=lambda rank: sum(rank[0])))
        return Evidence(lambda: self._table(replies))

    def _report(self, latencies: list[float], asking: float) -> None:
        """By the clock of the rank that was longest at its updates."""
        system, updating = self.system, sum(latencies)
        if len(self.start.sources):
            system.own_seconds = updating + asking
        system.reported = {"updates_per_second": self.sizes.sum() / updating, "update_seconds": updating}
        system.reported["query_seconds"] = asking
        for share in 50, 95, 99:
            system.reported[f"p{share}_batch_seconds"] = np.percentile(np.compress(self.sizes, latencies), share)
        if (size := self.size()) and size[1]:
            system.reported["bytes_per_arc"] = size[0] / size[1]
            system.reported["bytes_per_edge"] = size[0] / size[1] * (1 if self.graph.directed else 2)

    def _table(self, replies: list[Answer]) -> np.ndarray:
        """This rank's part. The values of all queries, in turn, are cut into a run for each rank."""
        comm, columns, answers = self.system.comm, self.edges(), []
        for turn, reply in enumerate(replies):
            own, counts = np.ascontiguousarray(reply()), np.zeros(comm.size, np.int64)
            counts[(turn * comm.size + comm.rank) // len(replies)] = len(own)
            answers.append(comm.alltoallv(own, counts)[0])
        bounds = np.cumsum([len(columns[0]), *map(len, answers)])
        table = np.zeros((bounds[-1], len(columns)), np.result_type(np.int32, *columns, *answers))
        for place, column in enumerate(columns):
            table[: bounds[0], place] = column
        for turn, answer in enumerate(answers):
            rows = table[bounds[turn] : bounds[turn + 1]]
            rows[:, 0], rows[:, 1] = -1 - turn, answer
        return table
