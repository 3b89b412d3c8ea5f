"""The `raw` folder of an Open Graph Benchmark dataset: edges numbered from 0, and files of counts and labels."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries, check_size
from edgemark.graph.formats.fields import Column
from edgemark.graph.formats.text import Source
from edgemark.graph.numbering import number_vertices
from edgemark.graph.pieces import joined

_NEEDED = ("edge.csv", "num-node-list.csv", "num-edge-list.csv")


def read_ogb(files: Mapping[str, Source], path: Path) -> Entries:
    if missing := [name for name in _NEEDED if name not in files]:
        raise InputError(f"{path}: an OGB folder with one kind of vertex has {missing[0]}.gz, and this one lacks it")
    unread = set(files)

    def read(name: str, width: int, convert: Callable[[Column], np.ndarray], rows: int | None) -> list[np.ndarray]:
        unread.discard(name)
        with files[name].text() as file:
            columns = joined(file.parse(lambda lines: list(map(convert, lines.columns(",", width)))))
            if rows is not None and len(columns[0]) != rows:
                raise file.error(f"the folder's counts announce {rows:,} rows, but the file has {len(columns[0]):,}")
        return columns

    counts = [read(name, 1, lambda column: column.integers("a count"), None)[0] for name in _NEEDED[1:]]
    if any(len(column) != 1 or column[0] < 0 for column in counts):
        raise InputError(f"{path} counts {len(counts[0]):,} graphs, and only an OGB dataset of one graph is read")
    vertices, edges = (int(column[0]) for column in counts)
    check_size(vertices, edges, str(path), in_pieces=True)
    sources, targets = read("edge.csv", 2, lambda column: column.positions("vertex", vertices, first=0), edges)
    entries = Entries(np.arange(vertices), sources, targets, None)
    if "edge_reltype.csv" in files:
        (types,) = read("edge_reltype.csv", 1, lambda column: column.integers("a type"), edges)
        entries.type_names, entries.types = number_vertices(types)
    if "edge_weight.csv" in files:
        (entries.weights,) = read("edge_weight.csv", 1, Column.weights, edges)
    if "edge_year.csv" in files:
        (entries.times,) = read("edge_year.csv", 1, Column.times, edges)
    if "node-label.csv" in files and _has_one_column(files["node-label.csv"]):
        (classes,) = read("node-label.csv", 1, lambda column: column.names("a class"), vertices)
        known = np.flatnonzero(classes != "nan")
        entries.label(known, classes[known])
    entries.notes.append("OGB lists an undirected edge once, and does not say which graphs are; --undirected does")
    if unread:
        entries.notes.append(f"left unread: {', '.join(sorted(unread))}")
    return entries


def _has_one_column(source: Source) -> bool:
    with source.text() as file:
        return "," not in (file.line() or "")
