"""Finding the shape of a table as people save one: its separator, its title, its header and its first row."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from edgemark.graph.formats.text import NOT_TEXT, PADDING, TextFile, is_garbled, located, split

_LOOK_AHEAD = 20
_WHOLE = re.compile(r"[-+]?\d+(\.0*|(\.\d+)?[eE]\+?\d+)?")
_NUMERIC = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eEdD][-+]?\d+)?|[-+]?(nan|inf|infinity)", re.IGNORECASE)


@dataclass(frozen=True)
class Shape:
    comments: list[str]
    separator: str | None
    # The names above the columns, in lower case without punctuation, or nothing.
    header: list[str]
    # The first rows of data. The file is left just before them.
    rows: list[list[str]]
    notes: list[str]


def is_whole(field: str) -> bool:
    return bool(_WHOLE.fullmatch(field))


def is_numeric(field: str) -> bool:
    return bool(_NUMERIC.fullmatch(field))


def separator_of(line: str) -> str | None:
    """None stands for any run of white space, which also serves for numbers between tabs."""
    bare = re.sub(r'"[^"]*"', "x", line.rstrip(PADDING))
    words = bare.split()
    if len(words) > 1 and all(map(is_whole, words[:2])) and all(map(is_numeric, words)):
        return None
    return next((mark for mark in "\t;|," if mark in bare), None)


def find_shape(file: TextFile, is_header: Callable[[list[str]], bool]) -> Shape:
    """`is_header` recognises column names. Other names are told from data by standing above numbers."""
    comments: list[str] = []
    head: list[int] = []  # The lines that are neither comments nor blank.
    lines: list[str] = []
    while len(head) < _LOOK_AHEAD and (line := file.line()) is not None:
        lines.append(line)
        if re.match(r'\s*"?[#%]', line):
            comments.append(line.strip(PADDING + '"'))
        elif line.strip(PADDING) and not re.fullmatch(r"sep=.?", line.strip()):
            head.append(len(lines) - 1)
    if not head:
        return Shape(comments, None, [], [], [])
    if is_garbled(lines[head[-1]]) or "\0" in lines[head[0]]:
        raise located(file.name, head[0 if "\0" in lines[head[0]] else -1] + 1, NOT_TEXT)

    with_digits = [lines[i] for i in head if re.match(r'\s*"?[-+]?\d', lines[i])]
    separator = Counter(map(separator_of, reversed(with_digits or [lines[i] for i in head]))).most_common()[0][0]
    rows = [split(lines[i], separator) for i in head]
    names = [[re.sub(r"[\W_]", "", field.lower()) for field in row] for row in rows]
    named = next((i for i, row in enumerate(names) if is_header(row)), None)
    first = _first_data_row(rows) if named is None else named + 1
    if any(all(map(is_whole, row[:2])) for row in rows[: max(first - 1, 0)] if len(row) > 1):
        first = 0  # Data above a header: read it all, and report the line that does not fit.
    header = names[first - 1] if first and (first == len(rows) or len(rows[first - 1]) == len(rows[first])) else []
    file.put_back(lines[head[first] :] if first < len(head) else [])
    notes = [f"line {i + 1} was taken for a title or header, and is no edge" for i in head[:first]]
    return Shape(comments, separator, header, rows[first:], notes)


def _first_data_row(rows: list[list[str]]) -> int:
    """Pass over a title and a header, but over nothing that could be a row of data."""
    numeric = [[is_numeric(field) for field in row] for row in rows]
    usual = Counter(map(tuple, reversed(numeric))).most_common()[0][0]
    if not any(usual):
        usual = next((tuple(row) for row in numeric if row and row[0]), usual)
    headers = 0
    for index, row in enumerate(numeric):
        same_width = len(row) == len(usual)
        headers += same_width
        if not any(usual) or row[0] or (same_width and (any(row) or headers > 2)):
            return index if headers <= 2 or any(row) else 0
    return 0
