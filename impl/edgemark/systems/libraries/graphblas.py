"""SuiteSparse:GraphBLAS through python-graphblas. It defers work, so every method waits before it returns."""

from typing import Any, ClassVar

import numpy as np

from edgemark.common.parameters import Parameter
from edgemark.graph.csr import Graph
from edgemark.graph.reversal import reversed_arcs
from edgemark.systems.base import PRECISION, Answer
from edgemark.systems.reordering import Reordering, with_reorder
from edgemark.systems.replay import Replay, Updates
from edgemark.systems.weighted import for_pagerank

_DELTA = Parameter(float, 16.0, "bucket width, in mean weights per mean degree", least=0)


class GraphBLAS(Reordering):
    name = "graphblas"
    summary = "SuiteSparse:GraphBLAS, with the usual algorithms in linear algebra"
    workloads = threaded = ("pagerank", "bfs", "sssp", "wcc", "cdlp", "lcc", "triangles", "spmm", "stream")
    packages = ("python-graphblas", "suitesparse-graphblas")
    # As LAGraph's own benchmark script does.
    pins_openmp = True
    options: ClassVar = with_reorder(
        workloads,
        {
            "pagerank": {"precision": PRECISION},
            "sssp": {"delta": _DELTA},
            "stream": {"deferred": Parameter(bool, False, "whether updates stay pending until a query needs them")},
        },
    )

    def lay_out(self, graph: Graph) -> None:
        import graphblas

        graphblas.ss.config["nthreads"] = self.threads
        self.library, self.vertices, self.arcs = graphblas, graph.vertices, graph.arcs
        graph = for_pagerank(graph, self.params) if self.workload == "pagerank" else graph
        self.weighted = graph.weights is not None
        if self.workload == "stream":
            self.stream = _Updating(self, graph).run
            return
        # One value stands for all arcs. It has the vectors' type, so that a built-in kernel applies.
        kinds = {"pagerank": f"float{self.settings.get('precision')}", "bfs": "bool", "wcc": "int32"}
        kind = (kinds | {"sssp": "float64", "spmm": "float32"}).get(self.workload, "int64")
        values = np.ones(1, kind) if graph.weights is None else graph.weights.astype(kind)
        self.matrix = self._imported(graph.offsets, graph.targets, values, graph.weights is None)
        if self.workload == "spmm":
            self.dense = graphblas.Matrix.ss.import_fullr(np.array(graph.extras["dense"]), take_ownership=True)
            return
        if self.workload in ("cdlp", "lcc", "triangles"):
            # An entry counts the arcs between two vertices, in both directions.
            self.both_ways = graph.directed
            self.matrix = (self.matrix.ewise_add(self.matrix.T).new() if graph.directed else self.matrix).wait()
            return
        pulls = graph.directed and self.workload != "sssp"
        if stored := reversed_arcs(graph):
            self.transpose = self._imported(stored[0], stored[1], np.ones(1, kind), is_iso=True)
        else:
            self.transpose = (self.matrix.T.new() if pulls else self.matrix).wait()
        self.degrees = graph.degrees()
        if self.workload == "sssp" and graph.weights is not None and graph.arcs:
            self.band = self.settings["delta"] * graph.weights.mean() * np.count_nonzero(self.degrees) / graph.arcs

    def _imported(self, offsets: np.ndarray, targets: np.ndarray, values: np.ndarray, is_iso: bool) -> Any:
        return self.library.Matrix.ss.import_csr(
            nrows=self.vertices,
            ncols=self.vertices,
            indptr=offsets.astype(np.uint64),
            col_indices=targets.astype(np.uint64),
            values=values,
            is_iso=is_iso,
            sorted_cols=True,
            take_ownership=True,
        )

    def pagerank(self, iterations: int, damping: float, tolerance: float = 0) -> Answer:
        gb, real = self.library, f"float{self.settings.get('precision', 64)}"
        share = gb.Vector.from_dense(damping / np.maximum(self.degrees, 1), dtype=real)
        along = gb.semiring.plus_times if self.weighted else gb.semiring.plus_second
        # Sinks are summed 256 to a row, and the rows in double precision, or 32 bits would not be valid.
        found = np.flatnonzero(self.degrees == 0)
        shape = {"nrows": len(found) // 256 + 1, "ncols": self.vertices}
        sinks = gb.Matrix.from_coo(np.arange(len(found)) // 256, found, 1, real, **shape)
        ranks, shares = (gb.Vector.from_scalar(1 / self.vertices, self.vertices, real), gb.Vector(real, self.vertices))
        for _ in range(iterations):
            sunk = sinks.mxv(ranks, gb.semiring.plus_second).new().to_dense(0).sum(dtype=float) if len(found) else 0
            shares << ranks.ewise_mult(share, gb.binary.times)
            before = ranks.to_dense() if tolerance else None
            ranks[:] = (1 - damping + damping * sunk) / self.vertices
            ranks(gb.binary.plus) << self.transpose.mxv(shares, along)
            if tolerance and abs(ranks.to_dense() - before).sum() < tolerance:
                break
        return ranks.wait().to_dense

    def bfs(self, source: int) -> Answer:
        """Push or pull, by the rule of Beamer, Asanović and Patterson (2012), as LAGraph does."""
        gb, any_pair = self.library, self.library.semiring.any_pair[bool]
        depths = gb.Vector(np.int32, self.vertices)
        depths.ss.config["sparsity_control"] = {"bitmap"}
        frontier = gb.Vector.from_coo([source], True, size=self.vertices)
        depth, before, pulling, unexplored = 0, 0, False, self.arcs
        while size := frontier.nvals:
            depths(frontier.S) << depth
            if pulling:
                pulling = size >= before or size > self.vertices / 512
            elif size > before:
                arcs = self.degrees[frontier.to_coo(values=False, sort=False)[0].view(np.int64)].sum()
                unexplored -= arcs
                pulling = arcs > max(unexplored, self.vertices) / 8
            frontier.ss.config["sparsity_control"] = {"bitmap" if pulling else "sparse"}
            step = self.transpose.mxv(frontier, any_pair) if pulling else frontier.vxm(self.matrix, any_pair)
            frontier(~depths.S, replace=True) << step
            depth, before = depth + 1, size
        depths.wait()
        return lambda: depths.to_dense(-1)

    def sssp(self, source: int) -> Answer:
        """Delta-stepping over the min-plus semiring."""
        gb = self.library
        distances = gb.Vector.from_scalar(np.inf, self.vertices)
        distances[source] = 0
        pending = gb.Vector.from_coo([source], 0.0, size=self.vertices)
        while self.arcs and pending.nvals:
            horizon = pending.reduce(gb.monoid.min).value + self.band
            while (frontier := pending.select("<=", horizon).new()).nvals:
                pending << pending.select(">", horizon)
                offers = frontier.vxm(self.matrix, gb.semiring.min_plus).new()
                better = offers.ewise_mult(distances, gb.binary.lt).new()
                offers(better.V, replace=True) << offers
                distances(gb.binary.min) << offers
                pending(gb.binary.min) << offers
        return distances.wait().to_dense

    def wcc(self) -> Answer:
        """FastSV (Zhang, Azad and Hu, 2020). numpy does the hooking, whose indices repeat."""
        gb = self.library
        parents = np.arange(self.vertices, dtype=np.int32)
        grandparents: Any = parents.copy()
        least = gb.Vector.from_dense(parents)
        while True:
            least(gb.binary.min) << self.matrix.mxv(gb.Vector.from_dense(grandparents), gb.semiring.min_second)
            nearby = least.to_dense()
            np.minimum.at(parents, parents.copy(), nearby)
            np.minimum(parents, np.minimum(nearby, grandparents), out=parents)
            before, grandparents = grandparents, parents[parents]
            if np.array_equal(before, grandparents):
                return lambda: parents

    def cdlp(self, iterations: int) -> Answer:
        """A product with the labels' indicator matrix counts each vertex's neighbours by label, here times -2³²."""
        gb, rows = self.library, np.arange(self.vertices + 1, dtype=np.uint64)
        labels = self.first_labels(self.vertices).astype(np.uint64)
        shape = {"nrows": self.vertices, "ncols": self.vertices}
        every_label = gb.Vector.from_dense(np.arange(self.vertices))
        for _ in range(iterations):
            held = gb.Matrix.ss.import_csr(
                **shape, indptr=rows, col_indices=labels, values=np.array([-(2**32)]), is_iso=True, sorted_cols=True
            )
            scores = self.matrix.mxm(held, gb.semiring.plus_times).new()
            heard, best = scores.mxv(every_label, gb.semiring.min_plus).new().to_coo()
            labels[heard] = best & 0xFFFFFFFF
        return lambda: labels

    def lcc(self) -> Answer:
        arcs, degrees = self._arcs_among_neighbours()
        return lambda: arcs / np.maximum(degrees * (degrees - 1), 1)

    def triangles(self) -> Answer:
        arcs = self._arcs_among_neighbours()[0]
        return lambda: arcs / 2

    def _arcs_among_neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """A masked product with each edge once, from its end of lower degree, which keeps the rows short."""
        gb = self.library
        degrees = self.matrix.reduce_rowwise(gb.agg.count).new().to_dense(0)
        order = np.argsort(degrees)
        matrix = self.matrix[order, order].new()
        upward = matrix.select("triu").new()
        closing = matrix.mxm(upward.T, gb.semiring.plus_second).new(mask=matrix.S)
        arcs = np.empty(self.vertices)
        arcs[order] = closing.reduce_rowwise().new().to_dense(0) * (1 if self.both_ways else 2)
        return arcs, degrees

    def spmm(self) -> Answer:
        """Adding into a full matrix with `plus_times`, even without weights, takes its hand-vectorised kernel."""
        zeros = np.zeros(self.dense.shape, np.float32)
        product = self.library.Matrix.ss.import_fullr(zeros, take_ownership=True)
        product(self.library.binary.plus) << self.matrix.mxm(self.dense, self.library.semiring.plus_times)
        return product.wait().to_dense


class _Updating(Replay):
    """A sum or a masked copy for each batch, which keep one value for all arcs; or assignments that stay pending."""

    merges = ("sum", "min", "max", "first", "last")
    system: GraphBLAS

    def begin(self, start: Updates) -> None:
        gb = self.system.library
        self.fold = getattr(gb.binary, {"sum": "plus", "last": "second"}.get(self.merge, self.merge))
        self.matrix = self._matrix(self.converted(start)).wait()
        self.nothing = gb.Matrix(self.matrix.dtype, *self.matrix.shape)

    def converted(self, batch: Updates) -> Updates:
        batch = batch if self.graph.directed else batch.both_ways()
        return batch._replace(sources=batch.sources.astype(np.uint64), targets=batch.targets.astype(np.uint64))

    def insert(self, batch: Updates) -> None:
        new, gb = self._matrix(batch), self.system.library
        if not self.system.settings["deferred"]:
            self.matrix << self.matrix.ewise_add(new, self.fold if self.weighted else gb.binary.any)
            self.matrix.wait()
        elif self.weighted:
            self.matrix(self.fold)[:, :] << new
        else:
            self.matrix(new.S) << True

    def delete(self, batch: Updates) -> None:
        gone, unary = self._matrix(batch), self.system.library.unary
        if self.system.settings["deferred"]:
            self.matrix(gone.S)[:, :] << self.nothing
        else:
            self.matrix = self.matrix.apply(unary.identity if self.weighted else unary.one).new(mask=~gone.S).wait()

    def settle(self) -> None:
        self.matrix.wait()

    def ask(self, query: str, source: int, **others: Any) -> Answer:
        system, gb, matrix = self.system, self.system.library, self.matrix
        system.matrix, system.transpose, system.arcs = matrix, matrix.T if self.graph.directed else matrix, matrix.nvals
        ones = gb.Vector.from_scalar(1, system.vertices)
        system.degrees = matrix.mxv(ones, gb.semiring.plus_pair[np.int64]).new().to_dense(0)
        if query == "sssp" and system.arcs:
            total = matrix.reduce_scalar().value
            system.band = _DELTA.default * total * np.count_nonzero(system.degrees) / system.arcs**2
        return super().ask(query, source, **others)

    def edges(self) -> list[np.ndarray]:
        sources, targets, weights = (self.matrix if self.graph.directed else self.matrix.select("triu").new()).to_coo()
        return [sources.astype(np.int32), targets.astype(np.int32), weights][: 2 + self.weighted]

    def size(self) -> tuple[int, int]:
        return self.matrix.ss.nbytes, self.matrix.nvals

    def _matrix(self, batch: Updates) -> Any:
        build, shape = self.system.library.Matrix.from_coo, dict.fromkeys(("nrows", "ncols"), self.graph.vertices)
        return (
            build(*batch[:2], True, **shape) if batch.weights is None else build(*batch[:3], dup_op=self.fold, **shape)
        )
