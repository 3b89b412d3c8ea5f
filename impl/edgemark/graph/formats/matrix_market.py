"""Matrix Market coordinate files. Entry (i, j) is the arc from i to j."""

import re

import numpy as np

from edgemark.graph.entries import Entries, check_size
from edgemark.graph.formats.fields import COUNT, NOT_TEXT, PADDING, Lines, is_garbled
from edgemark.graph.formats.text import TextFile
from edgemark.graph.pieces import joined, transformed
from edgemark.graph.widths import vertex_type

_VALUES = {"pattern": 0, "integer": 1, "unsigned-integer": 1, "real": 1, "double": 1, "complex": 2}
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")


def read_matrix_market(file: TextFile) -> Entries:
    field, symmetry = _read_banner(file)
    rows, columns, announced = _read_size(file)
    square = rows == columns
    if not square and symmetry != "general":
        raise file.error(f"a {symmetry} matrix must be square, not {rows:,} by {columns:,}")
    vertices, size_line = rows if square else rows + columns, file.number
    check_size(vertices, announced, f"{file.name}, line {size_line}", in_pieces=True)

    def parse(lines: Lines) -> list[np.ndarray]:
        row, column, *values = lines.columns(None, 2 + _VALUES[field])
        ends = row.positions("row", rows), column.positions("column", columns)
        unbounded = field != "complex" and symmetry != "skew-symmetric"
        reals = [value.weights() if unbounded else value.reals("a value") for value in values]
        return [end.astype(vertex_type(vertices), copy=False) for end in ends] + reals

    sources, targets, *values = joined(file.parse(parse))
    if len(sources) != announced:
        raise file.error(f"line {size_line} announces {announced:,} entries, but the file has {len(sources):,}")
    weights = transformed(lambda a, b: a + 1j * b, *values) if field == "complex" else values[0] if values else None
    entries = from_matrix((rows, columns), sources, targets, weights, first_id=1)
    if symmetry == "skew-symmetric" and len(values) == 1:
        both_ways = [sources, targets, values[0]], [targets, sources, transformed(np.negative, values[0])]
        entries.sources, entries.targets, entries.weights = joined(both_ways)
        entries.notes.append("skew-symmetric: each entry gave two arcs, of opposite sign")
    elif symmetry != "general":
        entries.directed = False
    return entries


def from_matrix(
    shape: tuple[int, int], rows: np.ndarray, columns: np.ndarray, values: np.ndarray | None, first_id: int
) -> Entries:
    height, width = shape
    entries = Entries(np.arange(height if height == width else height + width) + first_id, rows, columns, None, values)
    if values is not None and values.dtype.kind == "c":
        entries.weights = transformed(lambda some: np.abs(some).astype(np.float64), values)
        entries.notes.append("complex values were replaced by their magnitudes")
    if height != width:
        entries.targets, entries.directed = transformed(lambda some: some + int(height), columns), False
        entries.notes.append(f"a {height} by {width} matrix, as a bipartite graph: column j is vertex {height} + j")
    return entries


def _read_size(file: TextFile) -> tuple[int, int, int]:
    """Network Repository has the size in the last comment. It counts where the next line is no square size."""

    def size_in(text: str) -> tuple[int, int, int] | None:
        found = re.fullmatch(rf"\s*({COUNT})\s+({COUNT})\s+({COUNT})", text.rstrip(PADDING))
        return found and (int(found[1]), int(found[2]), int(found[3]))

    commented = None
    while (line := file.header("", "its size line", any_text=True)).lstrip()[0] in "%#":
        commented = size_in(line.lstrip("%# \t"))
    size = size_in(line)
    if commented and (not size or (size[0] != size[1] and commented[0] == commented[1] >= max(size[:2]))):
        file.put_back([line])
        return commented
    if not size:
        raise file.error(NOT_TEXT if is_garbled(line) else "expected the size line: rows, columns and entries")
    return size


def _read_banner(file: TextFile) -> tuple[str, str]:
    words = file.header("", "its %%MatrixMarket line").lower().lstrip("% \t").rstrip(PADDING).split()
    if len(words) != 5 or words[0] != "matrixmarket" or words[1] != "matrix":
        raise file.error("expected a line such as: %%MatrixMarket matrix coordinate real general")
    layout, field, symmetry = words[2:]
    if layout != "coordinate":
        raise file.error(f"only coordinate matrices are graphs, and this one is '{layout}'")
    for word, choices in (field, _VALUES), (symmetry, _SYMMETRIES):
        if word not in choices:
            raise file.error(f"'{word}' is none of {', '.join(choices)}")
    return field, symmetry
