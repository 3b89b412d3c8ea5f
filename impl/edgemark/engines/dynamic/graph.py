"""The public face of the dynamic graph. All input is checked here, on all ranks, before anything changes."""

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
from edgemark.parallel.partition import balanced_spans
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
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.directed, self.merge = bool(directed), MERGE.parse("merge", merge)
        self._kept = {"weights": bool(weights), "times": bool(times), "types": bool(types)}
        count = _VERTICES.parse("vertices", vertices)
        check_memory(count * _BYTES_PER_ID, f"{count:,} vertices")
        cap = None if resident is None else COUNT.parse("resident", resident)
        if folder is not None and not Path(folder).is_dir():
            raise InputError(f"there is no folder '{folder}' for the lists that are not resident")
        backend, columns = new_backend(comm, threads, device), Columns(*map(int, self._kept.values()))
        self._graph = Structure(backend, self.directed, columns, cap, None if folder is None else Path(folder))
        self._is_plain = backend.xp is np and backend.comm.size == 1 and cap is None and not (times or types)
        self._graph.insert_vertices(backend.xp.arange(count, dtype=VERTEX))

    @classmethod
    def from_graph(cls, graph: Graph, **options: Any) -> "DynamicGraph":
        """Vertex i is the one that the input called graph.ids[i]."""
        require_narrow(graph, "the dynamic graph")
        made = cls(graph.vertices, directed=graph.directed, weights=graph.weights is not None, **options)
        structure, comm = made._graph, made._graph.backend.comm
        for rows in balanced_spans(graph.offsets, graph.arcs // _LOADED_ARCS + 1):
            share = np.array_split(np.arange(rows.start, rows.stop, dtype=VERTEX), comm.size)[comm.rank]
            offsets = graph.offsets[share[0] : share[-1] + 2] if len(share) else graph.offsets[:1]
            arcs = slice(offsets[0], offsets[-1])
            ends = share.repeat(np.diff(offsets)), graph.targets[arcs], None
            weights = None if graph.weights is None else graph.weights[arcs]
            structure.change(INSERT, made._checked(ends, (weights, None, None))[0], mirrored=True)
        return made

    @classmethod
    def load(cls, path: str | Path, **options: Any) -> "DynamicGraph":
        """`options` are those of the constructor that say where the graph lives."""
        comm = Comm.of(options.get("comm"))
        saved = on_all(comm, lambda: Saved(Path(path)))
        made = cls(len(saved.living), **saved.settings, **options)
        made._graph.delete_vertices(made._graph.backend.put(np.flatnonzero(~saved.living).astype(VERTEX)))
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
        if len(ids):
            check_memory(int(ids[-1]) * _BYTES_PER_ID, f"ids up to {int(ids[-1]):,}")
        self._graph.insert_vertices(ids)

    def delete_vertices(self, ids: Any) -> None:
        """With all their edges. The others keep their ids."""
        ids = self._ids(ids, self._graph.ids)
        self._graph.delete_vertices(ids[self._graph.living[ids]])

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
        if (batch := lists.packed(sources, targets, weights, graph.living, directed)) is None:
            return None
        edges, hits = graph.change(action, batch, merge, mirrored=True)
        return Counts(hits, edges - hits, rows - edges)

    def _checked(
        self, ends: tuple[Any, Any, Any], values: tuple[Any, ...], needs_living: bool = True
    ) -> tuple[Batch, int]:
        """The batch without its loops, and how many those were."""
        graph = self._graph

        def check() -> Batch:
            batch = checked(graph.xp, graph.columns, graph.ids, ends, values)
            if needs_living and graph.vertices < graph.ids and (gone := ~graph.living[batch.ends[:, :2]]).any():
                raise InputError(f"there is no vertex {int(batch.ends[:, :2][gone][0])}; insert_vertices adds one")
            return batch

        batch = on_all(graph.backend.comm, check)
        proper = batch.ends[:, 0] != batch.ends[:, 1]
        loops = batch.size - int(graph.xp.count_nonzero(proper))
        return batch.chosen(graph.xp, proper) if loops else batch, loops

    def _ids(self, ids: Any, below: int) -> Array:
        """Those of all ranks, rising."""
        backend = self._graph.backend
        own = on_all(backend.comm, lambda: whole_numbers(backend.xp, "vertex ids", ids, below))
        return backend.xp.unique(backend.allgatherv(own.astype(VERTEX)))


def _are_weights(given: Any, sources: np.ndarray) -> bool:
    return type(given) is np.ndarray and given.dtype == _REAL and given.shape == sources.shape


def new_backend(comm: Any, threads: int | None, device: str) -> Backend:
    comm, threads, on_gpu = placed("the dynamic graph", comm, threads, device)
    if on_gpu:
        from edgemark.engines.dynamic.cuda.backend import CudaBackend

        return CudaBackend(comm)
    return Host(comm, threads)
