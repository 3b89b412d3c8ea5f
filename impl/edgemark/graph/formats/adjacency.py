"""Tables with a row for each vertex: adjacency lists and dense matrices."""

import re

import numpy as np
import pyarrow.compute as pc

from edgemark.graph.entries import Entries
from edgemark.graph.formats.fields import Lines, located
from edgemark.graph.formats.matrix_market import from_matrix
from edgemark.graph.formats.roles import names_both_ends
from edgemark.graph.formats.table import Top, is_numeric, look_ahead
from edgemark.graph.formats.text import TextFile
from edgemark.graph.numbering import Words, number_names
from edgemark.graph.pieces import joined, transformed

_WHOLE = r"([.,]0*)?([eE][-+]?0+)?"


def read_adjacency_list(file: TextFile) -> Entries:
    """A vertex, perhaps with a colon, and then its neighbours."""
    top, words = look_ahead(file), Words()
    # NetworkX starts with its command line, as a comment that could be an id.
    top = top.starting_at(int(top.numbers[:1] == [1] and bool(top.says("# GMT ")) and top.lines[0].startswith("#")))
    marks = [mark for mark in "\t;|," if any(mark in top.lines[number - 1] for number in top.numbers)]

    def parse(lines: Lines) -> list[np.ndarray]:
        separator = marks[0] if marks else None
        spaced = pc.replace_substring_regex(lines.text, r"^(\s*[^\s:]+):(\s+|$)", rf"\1{separator or ' '}")
        fields, place = Lines(lines.name, pc.ascii_rtrim_whitespace(spaced), lines.numbers).ragged(separator)
        filled = (place == 0) | pc.not_equal(fields.fields, "").to_numpy(zero_copy_only=False)
        fields = fields.where(filled)
        fields.require(pc.invert(pc.starts_with(fields.fields, "{")), "{} is no vertex; a multi-line list is not read")
        return [fields.names("a vertex id"), place[filled] == 0]

    def arcs(names: np.ndarray, leading: np.ndarray) -> list[np.ndarray]:
        codes = words.coded(names)
        return [codes[leading][np.cumsum(leading) - 1][~leading], codes[~leading]]

    ends = joined(arcs(*block) for block in file.parse(parse, top.comment))
    ids, position = number_names(list(words))
    sources, targets = (transformed(position.take, column) for column in ends)
    return Entries(ids, sources, targets, None, notes=["an adjacency list: a vertex, and then its neighbours"])


def _margins(top: Top) -> tuple[bool, bool]:
    """Whether a matrix has names above its columns, and before its rows."""
    first, *rest = top.rows
    named = bool(rest) and not all(map(is_numeric, first))
    sides = [row[0] for row in rest]
    return named, named and first[1 - len(rest[0]) :][: len(sides)] == sides


def is_matrix(top: Top) -> bool:
    """Refuses a table that could as well be an edge list."""
    if len(top.rows) < 3 or names_both_ends(top.rows[0]):
        return False
    above, beside = _margins(top)
    rows = [row[beside:] for row in top.rows[above:]]
    width = len(rows[0])
    if width < 3 - beside or not all(len(row) == width and all(map(is_numeric, row)) for row in rows):
        return False
    square = len(rows) == width if top.whole else len(rows) <= width
    binary = all(re.fullmatch(f"[01]{_WHOLE}", field) for row in rows for field in row)
    hollow = square and all(re.fullmatch(f"0{_WHOLE}", row[i]) for i, row in enumerate(rows))
    if square and (binary or (beside and (hollow or width > 3 or not is_numeric(top.rows[1][0])))):
        return True
    symmetric = square and width == 4 and rows == [list(column) for column in zip(*rows, strict=True)]
    if hollow or symmetric or (square and width > 4) or (binary and max(width, len(rows)) > 3):
        message = "this could be an adjacency matrix or an edge list; say --format matrix or --format edges"
        raise top.ambiguous(top.numbers[0], message)
    return False


def read_dense_matrix(top: Top) -> Entries:
    """A zero is no arc. Ids are the names above the columns, or else count from 0."""
    if not top.rows:
        raise top.file.error("there is no matrix")
    above, beside = _margins(top)
    width = len(top.rows[above]) - beside
    if not width:
        raise located(top.file.name, top.numbers[above], "a row of a matrix needs numbers")
    names, top = top.rows[0][-width:], top.starting_at(above)

    def parse(lines: Lines) -> list[np.ndarray]:
        columns = lines.columns(top.separator, width + beside)
        matrix = np.column_stack([column.weights() for column in columns[beside:]])
        rows, places = matrix.nonzero()
        sides = columns[0].names("a vertex id") if beside else lines.numbers
        return [lines.numbers, sides, lines.numbers[rows], places.astype(np.int32), matrix[rows, places]]

    numbers, sides, lines, targets, values = joined(top.file.parse(parse, top.comment))
    sources = np.searchsorted(numbers, lines).astype(np.int32)
    entries = from_matrix((len(numbers), width), sources, targets, None if (values == 1).all() else values, 0)
    entries.notes.append("a dense adjacency matrix, whose zeros are no edges")
    if above and len(numbers) == width:
        entries.ids, position = number_names(names)
        if len(entries.ids) < width or (beside and sides.tolist() != names):
            raise located(top.file.name, min(top.above), "the columns must have distinct names, and the rows the same")
        entries.sources, entries.targets = position[sources], position[targets]
    else:
        entries.notes += top.notes
    return entries
