"""Readers of graph files. Each returns the entries as listed, and leaves merging to the views."""

from collections.abc import Sequence
from pathlib import Path

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats.edge_list import read_edge_list
from edgemark.graph.formats.graphalytics import files_of, read_graphalytics
from edgemark.graph.formats.matrix_market import BANNER, read_archive, read_matrix_market
from edgemark.graph.formats.metis import read_metis
from edgemark.graph.formats.text import open_text, plain_name

_GRAPHALYTICS = (".v", ".e", ".properties")


def read_graph(path: Path, columns: Sequence[str] | None = None) -> Entries:
    """The suffix names the format. A file with any other is an edge list, unless it has Matrix Market's banner."""
    suffix = plain_name(path).suffix.lower()
    if columns and suffix in (".tar", ".tgz", ".mtx", ".graph", ".metis", *_GRAPHALYTICS):
        raise InputError(f"`columns` is for edge lists, and the format of {path} fixes its own")
    if suffix in (".tar", ".tgz"):
        return read_archive(path)
    if suffix in _GRAPHALYTICS:
        return read_graphalytics(path)
    with open_text(path) as file:
        if suffix in (".graph", ".metis"):
            return read_metis(file)
        first = file.line()
        file.put_back([] if first is None else [first])
        if suffix == ".mtx" or (first or "").lower().startswith(BANNER):
            return read_matrix_market(file)
        return read_edge_list(file, columns)


def files_read(path: Path) -> list[Path]:
    """Every file that `read_graph` takes the graph from."""
    together = plain_name(path).suffix.lower() in _GRAPHALYTICS
    return [file for file in files_of(path) if file.exists()] if together else [path]
