"""Graphs from Python: loading any dataset, solving a workload, and going to and from SciPy, pandas and NetworkX."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from edgemark.analysis.tidy import results
from edgemark.common.errors import InputError
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.graph.csr import Graph
from edgemark.graph.entries import Entries
from edgemark.graph.formats.arrays import from_frame, from_sparse
from edgemark.graph.formats.networks import from_network
from edgemark.graph.formats.reading import Reading
from edgemark.graph.formats.writers import write_graph
from edgemark.graph.store import open_view
from edgemark.graph.views import View, simple_graph
from edgemark.workloads.kge import model_of
from edgemark.workloads.models import Model

if TYPE_CHECKING:
    from edgemark.harness.solve import Solver

__all__ = [
    "Graph",
    "InputError",
    "Model",
    "from_networkx",
    "from_pandas",
    "from_scipy",
    "load",
    "results",
    "save",
    "solve",
    "to_networkx",
    "to_pandas",
    "to_scipy",
    "train",
]
# For each graph that was handed out, what makes its solver on the first call.
_SOLVERS: WeakKeyDictionary[Graph, Callable[[], "Solver"]] = WeakKeyDictionary()


def load(dataset: str | Path, directed: bool | None = None, columns: Sequence[str] | None = None) -> Graph:
    """The simple graph of any DATASET, mapped from its store. Of parallel edges, the lightest is kept."""
    store = resolve(str(dataset), directed, columns).store(Network.configured())
    graph = open_view(store.view(View(weights="file" if store.summary["weighted"] else None)))
    _SOLVERS[graph] = cache(lambda: _solver_kind()(store))
    return graph


def solve(
    workload: str,
    graph: Any,
    *,
    directed: bool | None = None,
    system: str | None = None,
    threads: int | None = None,
    device: str = "cpu",
    **settings: Any,
) -> Any:
    """The answer, as a pandas Series by the graph's own ids, or a DataFrame where it has several columns.

    `graph` is a `Graph`, a NetworkX graph, a SciPy matrix, a pandas table of edges, or any DATASET. `settings` are the
    workload's parameters and the system's options.
    """
    solver = _solver(graph, directed)
    return solver.table(*solver.answer(workload, settings, system, threads, device))


def train(dataset: Any, *, threads: int | None = None, device: str = "cpu", **settings: Any) -> Model:
    """A model of a knowledge graph's training triples. `settings` are those of the workload `kge`."""
    return model_of(*_solver(dataset, None).answer("kge", settings, None, threads, device)[1:])


def save(graph: Graph, path: str | Path) -> list[str]:
    """Write an edge list, Matrix Market or METIS, by the suffix. Return notes on what the format changed."""
    sources, targets, weights = graph.edge_list()
    return write_graph(Entries(graph.ids, sources, targets, graph.directed, weights), Path(path))


def from_scipy(matrix: Any, directed: bool = True) -> Graph:
    """Entry (i, j) is the arc from i to j. A rectangular matrix is an undirected, bipartite graph."""
    return _simple(from_sparse(matrix, "the matrix"), directed)


def to_scipy(graph: Graph) -> Any:
    """A CSR array, whose row i is the vertex graph.ids[i]."""
    return graph.matrix().copy()


def from_pandas(frame: Any, directed: bool = True, columns: Sequence[str] | None = None) -> Graph:
    """An edge in each row. Columns are understood by their names, or else by `columns`, as in a file."""
    return _simple(from_frame(frame, "the data frame", Reading(columns, ids="shared" if columns else None)), directed)


def to_pandas(graph: Graph) -> Any:
    """Columns source, target and perhaps weight, with each undirected edge once."""
    from pandas import DataFrame

    sources, targets, weights = graph.edge_list()
    ends = {"source": graph.ids[sources], "target": graph.ids[targets]}
    return DataFrame(ends if weights is None else ends | {"weight": weights})


def from_networkx(network: Any, weight: str = "weight") -> Graph:
    """Nodes that are not all whole numbers become text. An edge without the attribute `weight` weighs 1."""
    return _simple(from_network(network, "the network", weight), network.is_directed(), list(network))


def to_networkx(graph: Graph) -> Any:
    import networkx

    kind = networkx.DiGraph if graph.directed else networkx.Graph
    network = networkx.empty_graph(graph.ids.tolist(), kind)
    edges = zip(*(column.tolist() for _, column in to_pandas(graph).items()), strict=True)
    (network.add_edges_from if graph.weights is None else network.add_weighted_edges_from)(edges)
    return network


def _simple(entries: Entries, directed: bool, nodes: Sequence[Any] = ()) -> Graph:
    entries.directed = directed and entries.directed is not False
    graph = simple_graph(entries, View(weights=None if entries.weights is None else "file"))
    # Parallel edges, types and times are only in the entries, whose arrays the caller may still change.
    kept = deepcopy(entries)
    _SOLVERS[graph] = cache(lambda: _solver_kind().of(kept, nodes))
    return graph


def _solver(given: Any, directed: bool | None) -> "Solver":
    if isinstance(given, str | Path):
        return _solver_kind()(resolve(str(given), directed, None).store(Network.configured()))
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    if libraries & {"scipy", "pandas"}:
        given, directed = (from_scipy if "scipy" in libraries else from_pandas)(given, directed is not False), None
    given = from_networkx(given) if "networkx" in libraries else given
    if not isinstance(given, Graph):
        raise InputError(f"a {type(given).__name__} is no graph, SciPy matrix, pandas table, path or catalogue name")
    if directed not in (None, given.directed):
        raise InputError(f"this graph is {'directed' if given.directed else 'undirected'} already")
    if given not in _SOLVERS:
        sources, targets, weights = given.edge_list()
        entries = Entries(given.ids, sources, targets, given.directed, weights, vectors=given.vectors)
        _SOLVERS[given] = cache(lambda: _solver_kind().of(entries))
    return _SOLVERS[given]()


def _solver_kind() -> "type[Solver]":
    """It imports pandas and every adapter, which a program that only loads a graph need not wait for."""
    from edgemark.harness.solve import Solver

    return Solver
