"""Readers of graph files. Each returns the entries as listed, and leaves merging to the views."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats import known, networks
from edgemark.graph.formats.adjacency import is_matrix, read_adjacency_list, read_dense_matrix
from edgemark.graph.formats.arrays import read_arrow, read_matlab, read_parquet, read_scipy
from edgemark.graph.formats.bundles import ARCHIVES, folder_files, read_bundle
from edgemark.graph.formats.dimacs import read_dimacs
from edgemark.graph.formats.edge_list import read_edge_list
from edgemark.graph.formats.graphalytics import SUFFIXES, files_of, read_graphalytics
from edgemark.graph.formats.matrix_market import read_matrix_market
from edgemark.graph.formats.metis import read_metis
from edgemark.graph.formats.pajek import read_pajek
from edgemark.graph.formats.reading import Ambiguous, ReadAgain, Reading
from edgemark.graph.formats.sparse_rows import read_gap, read_ligra
from edgemark.graph.formats.table import look_ahead
from edgemark.graph.formats.text import Source, TextFile, plain_name
from edgemark.graph.formats.vectors import holds_array, read_hdf5, read_vectors, read_word_vectors
from edgemark.graph.numbering import UnevenNames

_TEXT: dict[str, Callable[[TextFile], Entries]] = {
    "Matrix Market": read_matrix_market,
    "METIS": read_metis,
    "DIMACS": read_dimacs,
    "Ligra": read_ligra,
    "Pajek": read_pajek,
    "GML": networks.read_gml,
    "node-link JSON": networks.read_node_link,
    "graph6": networks.read_graph6,
    "NetworkX edge list": networks.read_attributed_edges,
    "adjacency": read_adjacency_list,
    "vectors": read_word_vectors,
}
# XML names its own encoding.
_BYTES: dict[str, Callable[[Source], Entries]] = {
    "GraphML": networks.read_graphml,
    "GEXF": networks.read_gexf,
    "GAP": read_gap,
}
_WHOLE_FILES: dict[str, Callable[[Path], Entries]] = {
    "SciPy": read_scipy,
    "MATLAB": read_matlab,
    "HDF5": read_hdf5,
    "array": lambda path: Entries.of_vectors(read_vectors(path)),
}
_FRAMES = {"Parquet": read_parquet, "Arrow": read_arrow}


def read_graph(
    path: Path,
    columns: Sequence[str] | None = None,
    header: bool | None = None,
    format: str | None = None,
    ids: str | None = None,
) -> Entries:
    """`Reading` has the meaning of the arguments."""
    reading, notes = Reading(columns, header, format, ids), list[str]()
    while True:
        try:
            entries = _read_path(path, reading)
        except ReadAgain as again:
            reading = replace(reading, **again.settled)
            notes += filter(None, [again.note])
        except UnevenNames as error:
            raise InputError(f"{path}: {error}") from error
        else:
            entries.notes += notes
            return entries


def _read_path(path: Path, reading: Reading) -> Entries:
    suffix = plain_name(path).suffix.lower()
    if path.is_dir() or suffix in ARCHIVES:
        return read_bundle(path, reading, _read_file)
    if suffix in SUFFIXES and not reading.format:
        _refuse_columns(reading, str(path))
        vertices, edges, properties = files_of(path)
        return read_graphalytics(
            Source.of(vertices), Source.of(edges), Source.of(properties) if properties.exists() else None
        )
    if holds_array(path):
        _refuse_columns(reading, str(path))
        return _WHOLE_FILES["array"](path)
    return _read_file(Source.of(path), reading)


def _read_file(source: Source, reading: Reading) -> Entries:
    name = "array" if holds_array(source.file) else reading.format or known.by_suffix(source.suffix)
    if name in _FRAMES:
        with source.on_disk() as path:
            return _FRAMES[name](path, reading)
    if name in _WHOLE_FILES:
        _refuse_columns(reading, source.name)
        with source.on_disk() as path:
            return _WHOLE_FILES[name](path)
    if name not in (*_BYTES, *known.UNREAD):
        with source.text() as file:
            name = reading.format or known.by_start(file) or name
            if name in (None, "edges", "matrix"):
                return _read_table(file, reading, source.suffix)
            if name in _TEXT:
                _refuse_columns(reading, source.name)
                return _TEXT[name](file)
    if name not in _BYTES:
        raise InputError(f"{source.name} is {name}, which is not read; save the graph as CSV, GraphML or Matrix Market")
    _refuse_columns(reading, source.name)
    return _BYTES[name](source)


def _read_table(file: TextFile, reading: Reading, suffix: str) -> Entries:
    top = look_ahead(file, reading.ids == "text")
    unsaid = not (reading.format or reading.columns)
    if reading.format == "matrix" or (unsaid and is_matrix(top)):
        return read_dense_matrix(top)
    if unsaid and suffix == ".adj":
        raise Ambiguous(
            f"{file.name}: many formats use .adj; say --format adjacency, --format matrix or --format edges"
        )
    return read_edge_list(top, reading)


def _refuse_columns(reading: Reading, name: str) -> None:
    if reading.columns:
        raise InputError(f"`columns` is for edge lists, and the format of {name} fixes its own")


def files_read(path: Path) -> list[Path]:
    """Every file that `read_graph` may take the graph from."""
    if path.is_dir():
        return folder_files(path)
    together = plain_name(path).suffix.lower() in SUFFIXES
    return [file for file in files_of(path) if file.exists()] if together else [path]
