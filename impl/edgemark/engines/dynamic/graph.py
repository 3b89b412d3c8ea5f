"""The public face of the dynamic graph. All input is checked here, on all ranks, before anything changes."""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import Parameter
from edgemark.engines.dynamic import small
from edgemark.engines.dynamic.backend import Backend
from edgemark.engines.dynamic.batch import Array, Batch, checked, whole_numbers
from edgemark.engines.dynamic.blocks import DELETE, INSERT, MERGES, UPDATE, Columns
from edgemark.engines.dynamic.host import Host
from edgemark.engines.dynamic.queries import Queries
from edgemark.engines.dynamic.saving import Saved, on_all, save
from edgemark.engines.dynamic.structure import Structure
from edgemark.graph.csr import MOST_VERTICES, VERTEX, Graph
from edgemark.graph.entries import check_memory
from edgemark.graph.widths import require_narrow
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.partition import balanced_bounds
from edgemark.parallel.placement import COUNT, placed

MERGE = Parameter(str, "last", "how the weight of a repeated edge joins the old one", choices=MERGES)
_VERTICES = Parameter(int, None, "", least=0, below=MOST_VERTICES + 1)
_BYTES_PER_ID = 32
_LOADED_ARCS = 2**22
_IDS, _REAL = (np.dtype(np.int32), np.dtype(np.int64)), np.dtype(np.float64)
_MERGE_NUMBERS = {name: number for number, name in enumerate(MERGES)}


class Counts(NamedTuple):
    """Of a batch's rows on all ranks: those that met an edge, those that did not, and the loops, which are skipped."""

    present: int
    absent: int
    loops: int


class DynamicGraph(Queries):
    """A graph that takes batches of changes and is analysed in place. docs/dynamic.md describes it."""

    def __init__(
        self,
        vertices: int = 0,
        *,
        directed: bool = True,
        weights: bool = False,
        times: bool = False,
        types: bool = False,
        merge: str = "last",
        resident: int | None = None,
        folder: str | Path | None = None,
        comm: Any = None,
        gather: bool = True,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.directed, self.merge, self.gather = bool(directed), MERGE.parse("merge", merge), bool(gather)
        self._kept = {"weights": bool(weights), "times": bool(times), "types": bool(types)}
        count = _VERTICES.parse("vertices", vertices)
        cap = None if resident is None else COUNT.parse("resident", resident)
        if folder is not None and not Path(folder).is_dir():
            raise InputError(f"there is no folder '{folder}' for the lists that are not resident")
        backend, columns = new_backend(comm, threads, device), Columns(*map(int, self._kept.values()))
        check_memory(count * _BYTES_PER_ID // backend.comm.size, f"{count:,} vertices")
        self._graph = Structure(backend, count, self.directed, columns, cap, None if folder is None else Path(folder))
        self._is_plain = backend.xp is np and backend.comm.size == 1 and cap is None and not (times or types)

    @classmethod
    def from_graph(cls, graph: Graph, **options: Any) -> "DynamicGraph":
        """Vertex i is the one that the input called graph.ids[i]."""
        require_narrow(graph, "the dynamic graph")
        made = cls(graph.vertices, directed=graph.directed, weights=graph.weights is not None, **options)
        structure = made._graph
        for span in structure.slots.spans(graph.vertices):
            offsets = graph.offsets[span.start : span.stop + 1]
            pieces = max(structure.backend.comm.allgather(int(offsets[-1] - offsets[0]))) // _LOADED_ARCS + 1
            for first, last in pairwise((span.start + balanced_bounds(offsets, pieces)).tolist()):
                arcs, degrees = slice(*graph.offsets[[first, last]]), np.diff(graph.offsets[first : last + 1])
                ends = np.arange(first, last, dtype=VERTEX).repeat(degrees), graph.targets[arcs], None
                weights = None if graph.weights is None else graph.weights[arcs]
                structure.change(INSERT, made._checked(ends, (weights, None, None))[0], mirrored=True)
        return made

    @classmethod
    def load(cls, path: str | Path, **options: Any) -> "DynamicGraph":
        """`options` are those of the constructor that say where the graph lives."""
        comm = Comm.of(options.get("comm"))
        saved = on_all(comm, lambda: Saved(Path(path)))
        made = cls(len(saved.living), **saved.settings, **options)
        made.delete_vertices(np.flatnonzero(~saved.living[comm.rank :: comm.size]) * comm.size + comm.rank)
        for piece in range(1, saved.pieces + 1):
            columns = on_all(comm, lambda piece=piece: saved.columns(piece, comm.rank, comm.size))  # type: ignore[misc]
            made._graph.change(INSERT, made._checked(*columns)[0])
        return made

    def save(self, path: str | Path) -> None:
        save(self._graph, {"directed": self.directed, "merge": self.merge} | self._kept, Path(path))

    def insert(self, sources: Any, targets: Any, weights: Any = None, times: Any = None, types: Any = None) -> Counts:
        """Add the edges that are absent, and merge the others."""
        return self._change(INSERT, self.merge, sources, targets, weights, times, types)

    def update(
        self, sources: Any, targets: Any, weights: Any = None, times: Any = None, types: Any = None, merge: str = "last"
    ) -> Counts:
        """Merge into the edges that are present, and add none."""
        return self._change(UPDATE, MERGE.parse("merge", merge), sources, targets, weights, times, types)

    def delete(self, sources: Any, targets: Any, types: Any = None) -> Counts:
        return self._change(DELETE, self.merge, sources, targets, None, None, types)

    def insert_vertices(self, ids: Any) -> None:
        """An id that is in use already stays as it is."""
        ids = self._ids(ids, MOST_VERTICES)
        comm = self._graph.backend.comm
        last = max(comm.allgather(int(ids.max()) if len(ids) else 0))
        check_memory(last * _BYTES_PER_ID // comm.size, f"ids up to {last:,}")
        self._graph.insert_vertices(ids)

    def delete_vertices(self, ids: Any) -> None:
        """With all their edges. The others keep their ids."""
        self._graph.delete_vertices(self._ids(ids, self._graph.ids))

    def compact(self) -> None:
        """Pack the lists now, as happens by itself when the pool is full or mostly free."""
        for lists in self._graph.sides:
            lists.compact()
        self._graph.note_change()

    def _change(
        self, action: int, merge: str, sources: Any, targets: Any, weights: Any, times: Any, types: Any
    ) -> Counts:
        """A batch in the commonest form is checked by a kernel. Any other, and any fault, is left to `_checked`."""
        graph, rule = self._graph, _MERGE_NUMBERS[merge]
        if (
            self._is_plain
            and times is types is None
            and type(sources) is type(targets) is np.ndarray
            and sources.dtype in _IDS
            and targets.dtype in _IDS
            and sources.shape == targets.shape == (sources.size,)
            and (weights is None if action == DELETE or not graph.columns.weighted else _are_weights(weights, sources))
            and (counts := self._change_plainly(action, rule, sources, targets, weights))
        ):
            return counts
        values = () if action == DELETE else (weights, times, times)
        batch, loops = self._checked((sources, targets, types), values, needs_living=action == INSERT)
        rows, hits = graph.change(action, batch, rule)
        return Counts(hits, rows - hits, graph.backend.count(loops))

    def _change_plainly(
        self, action: int, merge: int, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None
    ) -> Counts | None:
        graph, lists, directed, rows = self._graph, self._graph.outgoing, self.directed, len(sources)
        if rows < lists.workers.least_work and not (graph.watchers or (directed and graph.incoming)):
            arcs, hits = small.change_edges(
                lists.books, graph.living, directed, action, merge, sources, targets, weights
            )
            if hits != small.UNDONE:
                graph.note_change(action, arcs, hits)
                edges, hits = (arcs, hits) if directed else (arcs // 2, hits // 2)
                return Counts._make((hits, edges - hits, rows - edges))
        if (batch := lists.dealt_edges(sources, targets, weights, graph.living, directed)) is None:
            return None
        edges, hits = graph.change(action, batch, merge, mirrored=True)
        return Counts(hits, edges - hits, rows - edges)

    def _checked(
        self, ends: tuple[Any, Any, Any], values: tuple[Any, ...], needs_living: bool = True
    ) -> tuple[Batch, int]:
        """The batch without its loops, and how many those were."""
        graph, comm = self._graph, self._graph.backend.comm
        batch = on_all(comm, lambda: checked(graph.xp, graph.columns, graph.ids, ends, values))
        if needs_living and graph.vertices < graph.ids:
            ids = batch.ends[:, :2].ravel()
            gone = ids[~graph.slots.read(graph.living, ids)]
            if firsts := [int(first) for some in comm.allgather(graph.backend.get(gone[:1])) for first in some]:
                raise InputError(f"there is no vertex {firsts[0]}; insert_vertices adds one")
        proper = batch.ends[:, 0] != batch.ends[:, 1]
        loops = batch.size - int(graph.xp.count_nonzero(proper))
        return batch.chosen(graph.xp, proper) if loops else batch, loops

    def _ids(self, ids: Any, below: int) -> Array:
        backend = self._graph.backend
        return on_all(backend.comm, lambda: whole_numbers(backend.xp, "vertex ids", ids, below)).astype(VERTEX)


def _are_weights(given: Any, sources: np.ndarray) -> bool:
    return type(given) is np.ndarray and given.dtype == _REAL and given.shape == sources.shape


def new_backend(comm: Any, threads: int | None, device: str) -> Backend:
    comm, threads, on_gpu = placed("the dynamic graph", comm, threads, device)
    if on_gpu:
        from edgemark.engines.dynamic.cuda.backend import CudaBackend

        return CudaBackend(comm)
    return Host(comm, threads)
