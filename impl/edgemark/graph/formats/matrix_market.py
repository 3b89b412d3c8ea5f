"""Matrix Market coordinate files, alone or in a SuiteSparse archive. Entry (i, j) is the arc from i to j."""

import tarfile
from pathlib import Path, PurePosixPath

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries, check_size
from edgemark.graph.formats.fields import PADDING, Lines, joined
from edgemark.graph.formats.text import TextFile, reading

BANNER = "%%matrixmarket"
_VALUES = {"pattern": 0, "integer": 1, "real": 1, "double": 1, "complex": 2}
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")


def read_matrix_market(file: TextFile) -> Entries:
    field, symmetry = _read_banner(file)
    size = file.header("%#", "its size line").rstrip(PADDING).split()
    if len(size) != 3 or not all(number.isdecimal() for number in size):
        raise file.error("expected the size line: rows, columns and entries")
    rows, columns, announced = map(int, size)
    square = rows == columns
    if not square and symmetry != "general":
        raise file.error(f"a {symmetry} matrix must be square, not {rows:,} by {columns:,}")
    vertices, size_line = rows if square else rows + columns, file.number
    check_size(vertices, announced, f"{file.name}, line {size_line}")

    def parse(lines: Lines) -> list[np.ndarray]:
        row, column, *values = lines.columns(None, 2 + _VALUES[field])
        return [row.positions("row", rows), column.positions("column", columns)] + [
            value.reals("a value") for value in values
        ]

    sources, targets, *values = joined(file.parse(parse))
    if len(sources) != announced:
        raise file.error(f"line {size_line} announces {announced:,} entries, but the file has {len(sources):,}")
    entries = Entries(np.arange(1, vertices + 1), sources, targets, None, values[0] if values else None)
    if field == "complex":
        entries.weights = np.hypot(*values)
        entries.notes.append("complex values were replaced by their magnitudes")
    if not square:
        entries.targets, entries.directed = targets + np.int32(rows), False
        entries.notes.append(f"a {rows} by {columns} matrix, as a bipartite graph: column j is vertex {rows} + j")
    elif symmetry == "skew-symmetric" and len(values) == 1:
        entries.sources, entries.targets = np.append(sources, targets), np.append(targets, sources)
        entries.weights = np.append(values[0], -values[0])
        entries.notes.append("skew-symmetric: each entry gave two arcs, of opposite sign")
    elif symmetry != "general":
        entries.directed = False
    return entries


def _read_banner(file: TextFile) -> tuple[str, str]:
    words = file.header("", "its %%MatrixMarket line").lower().rstrip(PADDING).split()
    if len(words) != 5 or words[0].lstrip("%") != BANNER.lstrip("%") or words[1] != "matrix":
        raise file.error("expected a line such as: %%MatrixMarket matrix coordinate real general")
    layout, field, symmetry = words[2:]
    if layout != "coordinate":
        raise file.error(f"only coordinate matrices are graphs, and this one is '{layout}'")
    for word, choices in (field, _VALUES), (symmetry, _SYMMETRIES):
        if word not in choices:
            raise file.error(f"'{word}' is none of {', '.join(choices)}")
    return field, symmetry


def read_archive(path: Path) -> Entries:
    """NAME/NAME.mtx is the graph, and other matrices beside it are not. Nothing is unpacked to disk."""

    def read(member: tarfile.TarInfo) -> Entries:
        stream = archive.extractfile(member)
        assert stream
        return read_matrix_market(TextFile(f"{path}: {member.name}", stream))

    with reading(path), tarfile.open(path) as archive:
        others = []
        for member in archive:
            name = PurePosixPath(member.name)
            if member.isfile() and name.suffix.lower() == ".mtx" and not name.name.startswith("._"):
                if name.stem in (name.parent.name, path.name.split(".")[0]):
                    return read(member)
                others.append(member)
        if len(others) == 1:
            return read(others[0])
    found = ", ".join(member.name for member in others) or "no .mtx file"
    raise InputError(f"{path}: expected NAME/NAME.mtx in the archive, and found {found}")
