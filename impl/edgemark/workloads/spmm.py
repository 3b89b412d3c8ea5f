"""The adjacency matrix times a dense matrix of `dim` columns, which systems find in `graph.extras["dense"]`."""

from dataclasses import replace

import numpy as np

from edgemark.common.parameters import Settings
from edgemark.graph.csr import Graph
from edgemark.graph.store import Store
from edgemark.parallel.jit.aligned import empty_rows
from edgemark.parallel.threads import in_threads, spans
from edgemark.workloads.base import Query
from edgemark.workloads.embedding import RowsOfNumbers
from edgemark.workloads.share import Share, SplitWorkload

# Rounding walks at random, with a step for each term of a row. A step is at most this share of the weights' 2-norm.
TOLERANCE = 2e-6
_PROBES = 4


class SparseDenseProduct(RowsOfNumbers, SplitWorkload):
    name = "spmm"
    title = "Sparse-dense product"
    topic = "products"
    definition = (
        "The adjacency matrix times a seeded dense matrix in single precision: the step that force-directed "
        "embedding and graph neural networks spend their time in."
    )
    validation = (
        f"Freivalds' check in double precision: on {_PROBES} vectors that are drawn afresh, every row of the answer "
        "acts as the two factors do, up to rounding."
    )

    def graph_for(self, store: Store, params: Settings) -> Graph:
        return _with_dense(super().graph_for(store, params), params["dim"], params["seed"])

    def queries(self, graph: Graph, params: Settings) -> list[Query]:
        return [{}]

    def rehearsal_graph(self, graph: Graph) -> Graph:
        return _with_dense(super().rehearsal_graph(graph), graph.extras["dense"].shape[1], 1)

    def answer_shape(self, graph: Graph, query: Query) -> tuple[int, ...]:
        return graph.extras["dense"].shape

    def least_bytes(self, vertices: int, arcs: int, params: Settings) -> int | None:
        return 4 * arcs + 8 * vertices * params["dim"]

    def tables(self, settings: Settings) -> float:
        return 3

    def validate_share(self, share: Share, query: Query, answers: list[np.ndarray]) -> None:
        dense, rng = share.graph.extras["dense"][share.own], np.random.default_rng()
        # No entry is near zero, so a fault in one column cannot hide.
        signs = rng.choice([-1, 1], (dense.shape[1], _PROBES))
        probes = share.comm.allgather(signs * rng.uniform(1, 2, signs.shape) / np.sqrt(len(signs)))[0]

        def probed(rows: np.ndarray) -> np.ndarray:
            return np.concatenate([rows[some] @ probes for some in spans(len(rows), 2**12) or [slice(0)]])

        expected, allowed = _times_the_arcs(share, probed(dense))
        for answer in answers:
            _require_rows(share, (np.abs(probed(answer) - expected) <= allowed).all(axis=1))


def _times_the_arcs(share: Share, acted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The own rows of the adjacency matrix times `acted`, and how far rounding may take each."""
    from scipy.sparse import csr_array

    expected, allowed = np.empty((share.size, _PROBES)), np.empty((share.size, 1))
    items = acted.view(f"V{_PROBES * acted.itemsize}").ravel()
    for rows, part in share.pieces():
        arcs = len(part.targets)
        values = np.ones(arcs) if part.weights is None else part.weights.astype(np.float64)
        matrix = csr_array((values, np.arange(arcs), part.offsets), shape=(len(part.offsets) - 1, arcs))
        expected[rows] = matrix @ share.fetch(items, part.targets).view(acted.dtype).reshape(arcs, _PROBES)
        drift = np.sqrt(np.diff(part.offsets) * (matrix @ values))
        allowed[rows, 0] = TOLERANCE * drift + np.finfo(np.float32).tiny
    return expected, allowed


def _require_rows(share: Share, right: np.ndarray) -> None:
    tally = f"({share.count(~right):,} of {share.graph.vertices:,} are wrong)"
    share.refuse(~right, lambda row: f"the row of vertex {share.id_of(row)} is not that of the product {tally}")


def _with_dense(graph: Graph, dim: int, seed: int) -> Graph:
    """Uniform between -1 and 1."""
    dense = empty_rows(graph.vertices, dim)

    def fill(some: slice) -> None:
        dense[some] = 2 * np.random.default_rng([seed, some.start]).random(dense[some].shape, np.float32) - 1

    list(in_threads(fill, spans(graph.vertices, 2**12)))
    return replace(graph, extras={"dense": dense})
