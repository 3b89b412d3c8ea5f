"""Graphs from Python: loading any dataset, saving one, and going to and from SciPy, pandas and NetworkX."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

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

__all__ = [
    "Graph",
    "InputError",
    "from_networkx",
    "from_pandas",
    "from_scipy",
    "load",
    "save",
    "to_networkx",
    "to_pandas",
    "to_scipy",
]


def load(dataset: str | Path, directed: bool | None = None, columns: Sequence[str] | None = None) -> Graph:
    """The simple graph of any DATASET, mapped from its store. Of parallel edges, the lightest is kept."""
    store = resolve(str(dataset), directed, columns).store(Network.configured())
    return open_view(store.view(View(weights="file" if store.summary["weighted"] else None)))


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
    return _simple(from_network(network, "the network", weight), network.is_directed())


def to_networkx(graph: Graph) -> Any:
    import networkx

    kind = networkx.DiGraph if graph.directed else networkx.Graph
    network = networkx.empty_graph(graph.ids.tolist(), kind)
    edges = zip(*(column.tolist() for _, column in to_pandas(graph).items()), strict=True)
    (network.add_edges_from if graph.weights is None else network.add_weighted_edges_from)(edges)
    return network


def _simple(entries: Entries, directed: bool) -> Graph:
    return simple_graph(entries, View(not directed, None if entries.weights is None else "file"))
