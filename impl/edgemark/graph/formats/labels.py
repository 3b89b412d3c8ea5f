"""Classes of vertices: `id class...` on each line, SNAP's community on each line, or an array in vertex order."""

import re
from pathlib import Path
from string import digits

import numpy as np
import pyarrow.compute as pc

from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats.fields import Lines
from edgemark.graph.formats.table import Top, column_name, is_numeric, look_ahead
from edgemark.graph.formats.text import Source
from edgemark.graph.formats.vectors import holds_array, read_array
from edgemark.graph.numbering import UnevenNames
from edgemark.graph.pieces import joined

_VERTEX_COLUMNS = ("id", "nodeid", "vertexid", "node", "vertex", "name")
_CLASS_COLUMN = r".*(class|label|communit(y|ie)|categor(y|ie)|group|topic|cluster)(e?s|id|\d*)"


def add_labels(entries: Entries, path: Path) -> None:
    if holds_array(path):
        classes = read_array(path)
        if classes.shape != entries.ids.shape:
            raise InputError(f"{path} has labels of shape {classes.shape}, for {len(entries.ids):,} vertices")
        entries.label(np.arange(len(classes)), classes.astype(np.int64 if classes.dtype.kind in "iub" else str))
        return
    communities = ".cmty" in path.name.lower()
    with Source.of(path).text() as file:
        top = look_ahead(file, entries.ids.dtype.kind == "U")
        top = top.starting_at(_first_data_row(top.rows, entries.ids))
        names = list(map(column_name, top.header))
        own = next((names.index(name) for name in _VERTEX_COLUMNS if name in names), 0)
        named = _class_columns(top, names, own)

        def parse(lines: Lines) -> list[np.ndarray]:
            fields, place = lines.ragged(top.separator)
            assert fields.line_of is not None
            if communities:
                return [fields.among(entries.ids, "the graph"), lines.numbers[fields.line_of]]
            vertices = lines.columns(top.separator, len(names), only=[own])[0] if own else fields.where(place == 0)
            filled = pc.not_equal(fields.fields, "").to_numpy(zero_copy_only=False)
            chosen = (np.isin(np.minimum(place, len(names) - 1), named) if named else place != own) & filled
            return [
                vertices.among(entries.ids, "the graph")[fields.line_of[chosen]],
                fields.where(chosen).names("a class"),
            ]

        vertices, classes = joined(file.parse(parse, top.comment))
        if not len(classes):
            raise file.error("there is no label; each line has a vertex id and then its classes")
    try:
        entries.label(vertices, classes)
    except UnevenNames as error:
        raise InputError(f"{path}: {error}") from error
    entries.notes += [f"{path.name}: {note}" for note in top.notes]
    if named and len(named) < len(names) - 1:
        entries.notes.append(f"{path.name}: the classes are those of {', '.join(top.header[i] for i in named)}")


def _first_data_row(rows: list[list[str]], ids: np.ndarray) -> int:
    """The graph tells: a row that starts with one of its vertices is data, unless it names both kinds of column."""
    for index, row in enumerate(rows):
        names = list(map(column_name, row))
        has_vertices = len(row) > 1 and any(name in _VERTEX_COLUMNS for name in names)
        has_classes = any(re.fullmatch(_CLASS_COLUMN, name) for name in names)
        is_vertex = is_numeric(row[0]) or (ids.dtype.kind == "U" and row[0] in ids)
        if has_vertices and (has_classes or not is_vertex):
            return index + 1
        # A row whose class others have too is data, of a vertex that the graph lacks.
        if is_vertex or (len(row) > 1 and any(row[1:] == other[1:] for other in rows[index + 1 :])):
            return index
    return 0


def _class_columns(top: Top, names: list[str], own: int) -> list[int]:
    """Where a header names them, other columns are something else. Beside one, Gephi's `Label` is a name to show."""
    named = [place for place, name in enumerate(names) if place != own and re.fullmatch(_CLASS_COLUMN, name)]
    if not named:
        return [place for place, name in enumerate(names) if place != own and name not in ("", *_VERTEX_COLUMNS)]
    if len(named) > 1 and "label" in names:
        shown = [row[names.index("label")] for row in top.rows if row[names.index("label")]]
        named = [place for place in named if names[place] != "label" or len(set(shown)) < len(shown)]
    if len({names[place].rstrip(digits) for place in named}) > 1:
        both = " or ".join(top.header[place] for place in named)
        raise top.ambiguous(max(top.above), f"the classes could be {both}; give --labels a file with one of them")
    return named
