"""Readers of graph files. Each returns the entries as listed, and leaves merging to the views."""

from collections.abc import Sequence
from pathlib import Path

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats.arrays import read_parquet, read_scipy
from edgemark.graph.formats.bundles import read_bundle, split_files
from edgemark.graph.formats.dimacs import read_dimacs
from edgemark.graph.formats.edge_list import read_edge_list
from edgemark.graph.formats.graphalytics import files_of, read_graphalytics
from edgemark.graph.formats.matrix_market import BANNER, read_matrix_market
from edgemark.graph.formats.metis import read_metis
from edgemark.graph.formats.text import TextFile, open_text, plain_name
from edgemark.graph.formats.vectors import holds_array, read_vectors

_GRAPHALYTICS = (".v", ".e", ".properties")
_SCIPY = (".npz", ".mat")
_TEXT = {
    ".mtx": read_matrix_market,
    ".graph": read_metis,
    ".metis": read_metis,
    ".gr": read_dimacs,
    ".max": read_dimacs,
}


def read_graph(path: Path, columns: Sequence[str] | None = None) -> Entries:
    """The suffix names the format. Any other file is an edge list, unless it has Matrix Market's banner."""

    def read_text(file: TextFile, suffix: str) -> Entries:
        first = file.line()
        file.put_back([] if first is None else [first])
        reader = read_matrix_market if (first or "").lower().startswith(BANNER) else _TEXT.get(suffix)
        return reader(file) if reader else read_edge_list(file, columns)

    suffix = plain_name(path).suffix.lower()
    if path.is_dir() or suffix in (".tar", ".tgz", ".zip"):
        return read_bundle(path, columns, read_text)
    if columns and (suffix in (*_TEXT, *_GRAPHALYTICS, *_SCIPY) or holds_array(path)):
        raise InputError(f"`columns` is for edge lists, and the format of {path} fixes its own")
    if holds_array(path):
        return Entries.of_vectors(read_vectors(path))
    if suffix in _GRAPHALYTICS:
        return read_graphalytics(path)
    if suffix in _SCIPY:
        return read_scipy(path)
    if suffix in (".parquet", ".pq"):
        return read_parquet(path, columns)
    with open_text(path) as file:
        return read_text(file, suffix)


def files_read(path: Path) -> list[Path]:
    """Every file that `read_graph` may take the graph from."""
    if path.is_dir():
        return split_files(path)
    together = plain_name(path).suffix.lower() in _GRAPHALYTICS
    return [file for file in files_of(path) if file.exists()] if together else [path]
