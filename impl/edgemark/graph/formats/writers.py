"""Writing edge lists, Matrix Market and METIS, plain or compressed."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edgemark.common.errors import InputError
from edgemark.common.outputs import output_file
from edgemark.graph.csr import Graph
from edgemark.graph.entries import Entries
from edgemark.graph.formats.edge_list import ESCAPED
from edgemark.graph.formats.fields import FORMULA, is_sheet
from edgemark.graph.formats.header import are_numbers
from edgemark.graph.formats.table import LOOK_AHEAD
from edgemark.graph.formats.text import COMPRESSIONS, plain_name
from edgemark.graph.pieces import row_pieces
from edgemark.graph.views import View, simple_graph
from edgemark.parallel.threads import spans

_EDGE_LISTS = {".txt": "\t", ".tsv": "\t", ".el": "\t", ".edges": "\t", ".csv": ","}
_ROWS_AT_ONCE = 2**18


def write_graph(entries: Entries, path: Path, weights: str | None = None) -> list[str]:
    """The suffix names the format. Return what the user should know about the file.

    An edge list has every entry, with the input's ids. The others have the simple graph, numbered from 1.
    """
    suffix = plain_name(path).suffix.lower()
    if suffix not in (*_EDGE_LISTS, ".mtx", ".graph", ".metis"):
        raise InputError(
            f"cannot write {path}: its suffix must be .mtx, .graph, .metis or one of {', '.join(_EDGE_LISTS)}"
        )
    if entries.vectors is not None:
        raise InputError("a set of vectors is no graph; convert knn:vectors=NAME,k=10 instead")
    if suffix in _EDGE_LISTS and weights:
        raise InputError("an edge list keeps the weights as they are; `weights` is for .mtx and .graph")
    with output_file(path) as draft, COMPRESSIONS.get(path.suffix.lower(), open)(draft, "wb") as file:
        if suffix in _EDGE_LISTS:
            return _write_edge_list(file, entries, _EDGE_LISTS[suffix], is_sheet(path.name))
        chosen = weights or ("unit" if entries.weights is None else "file")
        graph = simple_graph(entries, View(weights=None if chosen == "unit" else chosen))
        (write_matrix_market if suffix == ".mtx" else write_metis)(file, graph)
    notes = []
    if graph.edges < len(entries.sources):
        notes.append("loops were dropped, and parallel edges merged into the lightest")
    if graph.ids.dtype.kind == "U" or not np.array_equal(graph.ids, np.arange(1, graph.vertices + 1)):
        with output_file(path.with_name(f"{path.name}.ids")) as draft, draft.open("wb") as file:
            write_rows(file, [as_fields(graph.ids, False, r'^"|[\n\r]')], "")
        notes.append(f"vertices were numbered from 1; line i of {path}.ids is the id of vertex i")
    return notes


def _write_edge_list(file: IO[bytes], entries: Entries, separator: str, sheet: bool) -> list[str]:
    escaped = _needs_escapes(entries)

    def written(names: np.ndarray) -> np.ndarray:
        if escaped and names.dtype.kind == "U":
            names = np.array([quote(name) if _is_frail(name) else name.replace("%", "%25") for name in names.tolist()])
        return as_fields(names, sheet, "")

    ids = written(entries.ids)
    types = None if entries.type_names is None else written(entries.type_names)[entries.types]
    listed = {"source": ids[entries.sources], "target": ids[entries.targets]}
    extra = {"weight": entries.weights, "time": entries.times, "type": types}
    columns = listed | {role: column for role, column in extra.items() if column is not None}
    file.write(b"" if entries.directed is not False else b"# Undirected graph\n")
    file.write(f"{ESCAPED}\n".encode() if escaped else b"")
    # Two columns of numbers need no header, and most programs would trip over one, unless they start as with counts.
    others = len(entries.targets) - 1
    like_counts = (
        ids.dtype.kind != "U"
        and others > 1
        and listed["target"][0] in (others, others / 2)
        and listed["source"][0] >= max(ids[entries.sources.max()], ids[entries.targets[1:].max()])
    )
    if len(columns) > 2 or ids.dtype.kind == "U" or separator == "," or escaped or like_counts:
        file.write(f"{separator.join(columns)}\n".encode())
    write_rows(file, list(columns.values()), separator)
    touched = np.zeros(len(ids), bool)
    touched[entries.sources] = touched[entries.targets] = True
    lost = len(ids) - np.count_nonzero(touched)
    return [f"an edge list has no place for the {lost:,} isolated vertices"] if lost else []


def _needs_escapes(entries: Entries) -> bool:
    """Whether our own reader would take the words of a plain edge list for others, or for numbers."""
    words = [names for names in (entries.ids, entries.type_names) if names is not None and names.dtype.kind == "U"]
    if any("" in names for names in words):
        raise InputError("an edge list cannot hold an empty id or type; write .mtx instead")
    if entries.ids.dtype.kind == "U" and len(entries.sources):
        first = entries.ids[np.column_stack([entries.sources[:LOOK_AHEAD], entries.targets[:LOOK_AHEAD]])].tolist()
        if (
            are_numbers(first)
            or are_numbers(first[: LOOK_AHEAD - 1])
            or np.isin(["source", "target"], entries.ids).any()
        ):
            return True
    return any(_is_frail(name) for names in words for name in names.tolist())


def _is_frail(name: str) -> bool:
    return bool(re.search(r"^\s|\s$|[\0-\x1f\xa0\ufffd]", name)) or not unicodedata.is_normalized("NFC", name)


def as_fields(names: np.ndarray, sheet: bool, quoted: str = r'^[#%]|^$|[\s",;|]') -> np.ndarray:
    """Words that match `quoted` get CSV's quotes. For a spreadsheet, an apostrophe keeps a formula from running."""
    if names.dtype.kind != "U":
        return names
    words = [f"'{name}" if sheet and re.match(FORMULA, name) else name for name in names.tolist()]
    return np.array(['"' + word.replace('"', '""') + '"' if re.search(quoted, word) else word for word in words], str)


def write_matrix_market(file: IO[bytes], graph: Graph) -> None:
    sources, targets, weights = graph.edge_list()
    kind = f"{'pattern' if weights is None else 'real'} {'general' if graph.directed else 'symmetric'}"
    file.write(f"%%MatrixMarket matrix coordinate {kind}\n{graph.vertices} {graph.vertices} {graph.edges}\n".encode())
    ends = [sources + 1, targets + 1] if graph.directed else [targets + 1, sources + 1]  # The lower triangle.
    write_rows(file, ends if weights is None else [*ends, weights], " ")


def write_metis(file: IO[bytes], graph: Graph) -> None:
    weights = graph.weights
    if graph.directed:
        raise InputError(
            "METIS files are undirected, so read the graph with --undirected, or `directed: false` in a suite"
        )
    if weights is not None and not ((weights >= 1) & (weights < 2**31) & (weights == np.round(weights))).all():
        raise InputError("METIS weights are whole numbers from 1 up; choose unit or random weights")
    file.write(f"{graph.vertices} {graph.edges}{'' if weights is None else ' 1'}\n".encode())
    for _, lists in _neighbour_lists(graph, 1):
        write_rows(file, [lists], "")


def write_adjacency(file: IO[bytes], graph: Graph) -> None:
    """A line for each vertex: its id from 0, and then its neighbours, each before its weight if it has one."""
    for rows, lists in _neighbour_lists(graph, 0):
        write_rows(file, [pc.ascii_rtrim(_joined([np.arange(rows.start, rows.stop), lists], " "), " ")], "")


def write_arcs(file: IO[bytes], graph: Graph) -> None:
    """A line for each arc, with ids from 0. An undirected edge is there both ways."""
    write_rows(file, [graph.sources(), graph.targets, *([] if graph.weights is None else [graph.weights])], " ")


def _neighbour_lists(graph: Graph, first_id: int) -> Iterator[tuple[slice, pa.Array]]:
    """In pieces by their arcs, since an Arrow array holds at most 2 GiB of text."""
    for rows, piece in row_pieces(graph):
        fields = [piece.targets + first_id, *([] if piece.weights is None else [piece.weights])]
        yield rows, pc.binary_join(pa.LargeListArray.from_arrays(piece.offsets, _joined(fields, " ")), " ")


def _joined(columns: list[np.ndarray], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*(pa.array(column).cast(pa.string()) for column in columns), separator)


def write_rows(file: IO[bytes], columns: list[np.ndarray], separator: str) -> None:
    for rows in spans(len(columns[0]), _ROWS_AT_ONCE):
        lines = _joined([column[rows] for column in columns], separator)
        file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer())
        file.write(b"\n")
