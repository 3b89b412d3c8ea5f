"""The half of the public class that reads the graph. Answers are numpy arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import Parameter
from edgemark.engines.dynamic.batch import MOST_TYPES, Array, Batch, checked, whole_numbers
from edgemark.engines.dynamic.blocks import Mask
from edgemark.engines.dynamic.following import FollowedRanks, FollowedSearch, enough_iterations, seen_arcs
from edgemark.engines.dynamic.saving import edge_pieces, on_all
from edgemark.engines.dynamic.slots import NO_ROW
from edgemark.engines.dynamic.structure import Structure
from edgemark.graph.csr import Graph
from edgemark.graph.entries import Entries
from edgemark.graph.views import View, simple_graph

_WHOLE = Parameter(int, None, "", least=0)
_DAMPING = Parameter(float, None, "", least=0, below=1)
_TOLERANCE = Parameter(float, None, "", least=1e-12, below=1)
Window = tuple[float | None, float | None]


class Edges(NamedTuple):
    """Columns with a row for each edge. One that the graph does not keep is None."""

    sources: np.ndarray
    targets: np.ndarray
    types: np.ndarray | None
    weights: np.ndarray | None
    first_times: np.ndarray | None
    last_times: np.ndarray | None


class Queries:
    _graph: Structure
    gather = True

    @property
    def vertices(self) -> int:
        return self._graph.vertices

    @property
    def edges(self) -> int:
        return self._graph.arcs if self._graph.directed else self._graph.arcs // 2

    @property
    def bytes(self) -> int:
        """All the memory that the ranks hold for the graph, free blocks included, but not the far tier's lists."""
        return self._graph.bytes

    @property
    def span(self) -> range:
        """The ids for which this rank gets answers."""
        graph = self._graph
        first, count = (0, graph.ids) if self.gather else (graph.backend.comm.rank * graph.slots.rows, graph.slots.rows)
        return range(min(first, graph.ids), min(first + count, graph.ids))

    def vertex_ids(self) -> np.ndarray:
        return self.span.start + np.flatnonzero(self._answer(self._graph.living))

    def degrees(self) -> np.ndarray:
        return self._answer(self._graph.outgoing.degrees.copy())

    def contains(self, sources: Any, targets: Any, types: Any = None) -> np.ndarray:
        return self._graph.backend.get(self._graph.find(self._asked(sources, targets, types))[0])

    def find(self, sources: Any, targets: Any, types: Any = None) -> Edges:
        """A row for each edge asked for. The values of an absent one are NaN."""
        ends = self._asked(sources, targets, types)
        return self._columns(Batch(*map(self._graph.backend.get, (ends, self._graph.find(ends)[1]))))

    def edge_list(self, *, window: Window | None = None, types: Any = None) -> Edges:
        """By source, target and type. An undirected edge comes once, from its lower end."""
        edges = self._seen(window, types, self.gather)
        pairs = edges.ends[:, 0].astype(np.int64) << 32 | edges.ends[:, 1]
        order = np.lexsort([edges.ends[:, 2], pairs]) if self._graph.columns.typed else pairs.argsort()
        return self._columns(edges.chosen(np, order))

    def snapshot(self, *, window: Window | None = None, types: Any = None) -> Graph:
        """A CSR with a row for every id. Of edges that differ only in type, it has the lightest."""
        edges = self._columns(self._seen(window, types, gather=True))
        entries = Entries(np.arange(self._graph.ids), edges.sources, edges.targets, self._graph.directed, edges.weights)
        return simple_graph(entries, View(weights=None if edges.weights is None else "file"))

    def bfs(self, source: int, *, window: Window | None = None, types: Any = None) -> np.ndarray:
        """Hops, or -1."""
        return self._answer(self._graph.depths(self._mask(window, types), self._source(source)))

    def sssp(self, source: int, *, window: Window | None = None, types: Any = None) -> np.ndarray:
        """Distances, or infinity. Without weights, an edge has length 1."""
        weighted = bool(self._graph.columns.weighted)
        return self._answer(self._graph.distances(self._mask(window, types), self._source(source), weighted))

    def pagerank(
        self,
        iterations: int = 30,
        damping: float = 0.85,
        tolerance: float | None = None,
        *,
        window: Window | None = None,
        types: Any = None,
    ) -> np.ndarray:
        """With a `tolerance` there is no count: it stops when all ranks change by less, in sum."""
        iterations, damping = _WHOLE.parse("iterations", iterations), _DAMPING.parse("damping", damping)
        if tolerance is not None:
            iterations = enough_iterations(damping, tolerance := _TOLERANCE.parse("tolerance", tolerance))
        return self._answer(self._graph.pagerank(self._mask(window, types), None, iterations, damping, tolerance or 0))

    # Each of these returns a function, which gives the answer for the graph as it then is by updating its last one.

    def follow_bfs(self, source: int, *, window: Window | None = None, types: Any = None) -> Callable[[], np.ndarray]:
        return self._follower(FollowedSearch(self._graph, self._mask(window, types), self._source(source), hops=True))

    def follow_sssp(self, source: int, *, window: Window | None = None, types: Any = None) -> Callable[[], np.ndarray]:
        return self._follower(FollowedSearch(self._graph, self._mask(window, types), self._source(source), hops=False))

    def follow_pagerank(
        self, damping: float = 0.85, tolerance: float = 1e-9, *, window: Window | None = None, types: Any = None
    ) -> Callable[[], np.ndarray]:
        damping, tolerance = _DAMPING.parse("damping", damping), _TOLERANCE.parse("tolerance", tolerance)
        followed = FollowedRanks(self._graph, self._mask(window, types), damping, tolerance)
        return lambda: self._answer(followed.ranks().copy())

    def _follower(self, search: FollowedSearch) -> Callable[[], np.ndarray]:
        def answer() -> np.ndarray:
            self._source(search.source)
            return self._answer(search.answer())

        return answer

    def _answer(self, own: Array) -> np.ndarray:
        """From a value for each of this rank's rows."""
        return self._graph.backend.get(self._graph.slots.in_order(own, self.gather)[: len(self.span)])

    def _source(self, given: int) -> int:
        graph, source = self._graph, int(_WHOLE.parse("source", given))
        row = graph.slots.row_of(source) if source < graph.ids else NO_ROW
        if not graph.backend.count(row != NO_ROW and graph.living[row]):
            raise InputError(f"source {source} is not a vertex of the graph")
        return source

    def _asked(self, *ends: Any) -> Array:
        graph = self._graph
        return on_all(graph.backend.comm, lambda: checked(graph.xp, graph.columns, graph.ids, ends, ()).ends)

    def _seen(self, window: Window | None, types: Any, gather: bool) -> Batch:
        mask = self._mask(window, types)
        mask = mask._replace(types=self._graph.backend.get(mask.types))
        pieces = edge_pieces(self._graph, gather)
        return Batch.joined(np, [edges.chosen(np, seen_arcs(np, mask, edges)) for edges in pieces])

    def _columns(self, batch: Batch) -> Edges:
        (sources, targets, *types), values, columns = batch.ends.T.copy(), batch.values.T.copy(), self._graph.columns
        times = (values[-2], values[-1]) if columns.timed else (None, None)
        return Edges(sources, targets, types[0] if types else None, values[0] if columns.weighted else None, *times)

    def _mask(self, window: Window | None, types: Any) -> Mask:
        columns, since, until = self._graph.columns, -np.inf, np.inf
        for name, given, kept in ("times", window, columns.timed), ("types", types, columns.typed):
            if given is not None and not kept:
                raise InputError(f"the graph keeps no {name} to filter by; create it with {name}=True")
        if window is not None:
            try:
                since, until = (float(o if end is None else end) for end, o in zip(window, (since, until), strict=True))
            except (TypeError, ValueError):
                raise InputError(f"window must be two times, either of which may be None, not {window!r}") from None
            if not since <= until:
                raise InputError(f"a window cannot run from {since} to {until}")
        listed = list(types) if isinstance(types, set | frozenset) else [] if types is None else types
        wanted = whole_numbers(np, "types", listed, MOST_TYPES)
        marked = np.zeros(int(wanted.max(initial=0)) + 2, bool)
        marked[wanted] = True
        return Mask(int(window is not None), since, until, int(types is not None), self._graph.backend.put(marked))
