"""Telling a table's title and header from its data. A row is passed over only where it cannot be data."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from edgemark.graph.entries import Entries
from edgemark.graph.formats.fields import COUNT, located, shortened
from edgemark.graph.formats.reading import Ambiguous, Reading
from edgemark.graph.formats.roles import ENDS, is_usual_name
from edgemark.graph.formats.table import Top, is_date, is_numeric, is_whole
from edgemark.graph.pieces import pieces

Row = list[str]


def from_data(top: Top, reading: Reading, ends: Sequence[int], is_header: Callable[[Row], bool]) -> Top:
    """`ends` are the columns that have ids unless a header says otherwise. `is_header` knows the usual names."""
    if reading.header is False or not top.rows:
        return top.starting_at(0)
    rows = top.rows
    first = above_numbers(top, ends, reading.ids == "text")
    named = next((i for i, row in enumerate(rows) if _are_words(row) and is_header(row)), None)
    if named is not None and named < first:
        first = named + 1
    elif not first:
        first = _above_words(top, named, ends, bool(reading.header))
    width = Counter(map(len, reversed(rows))).most_common()[0][0]
    for row in rows[first : first + 2]:
        if len(row) >= width or not _are_counts(row):
            break
        first += 1
    if (
        first
        and reading.header is None
        and len(row := rows[first - 1]) == width
        and row[0]
        and not _are_words(row)
        and not is_header(row)
    ):
        raise unsure_of_header(top, top.numbers[first - 1], row)
    first = max(first, bool(reading.header))
    return top.starting_at(first, bool(first) and is_header(rows[first - 1]))


def above_numbers(top: Top, ends: Sequence[int], text_ids: bool = False) -> int:
    """How many rows have words where those below have numbers. A number says nothing of ids that may be words."""
    rows = top.rows
    kinds = [tuple(is_numeric(field) or is_date(field) for field in row) for row in rows]
    usual = Counter(reversed([row for row in kinds if any(row)] or kinds or [()])).most_common()[0][0]
    numbered = not text_ids and all(usual[end : end + 1] == (True,) for end in ends)
    telling = ends if numbered else [place for place, number in enumerate(usual) if number and place not in ends]
    if not telling:
        return 0
    first = next(
        i
        for i, row in enumerate(kinds)
        if any(row[:1]) or (len(row) == len(usual) and any(row[end] for end in {*ends, *telling} if end < len(row)))
    )
    alike = [i for i in range(first) if len(rows[i]) == len(usual)]
    numbers = sum(len(row) == len(usual) and all(row[place] for place in telling) for row in kinds)
    if (
        len(alike) > min(2, numbers)
        or 2 * numbers < len(rows) - first
        or any(_recurs(rows, i, ends) for i in range(first))
    ):
        return 0
    if first and len(kinds[first - 1]) > len(kinds[first]) > 1 and all(kinds[first - 1][1 - len(kinds[first]) :]):
        raise located(
            top.file.name, top.numbers[first - 1], "this could be a title or a damaged row; start a title with #"
        )
    return first


def _above_words(top: Top, named: int | None, ends: Sequence[int], wanted: bool) -> int:
    """Where ids are words, only its names show a header, and only their width shows titles above it."""
    rows = top.rows
    width = Counter(map(len, reversed(rows))).most_common()[0][0]
    start = next(i for i, row in enumerate(rows) if len(row) >= width or (i == named))
    if top.separator is None:
        start = next(i for i, row in enumerate(rows) if len(row) == width)
    if any(_recurs(rows, i, ends) or _are_counts(rows[i]) for i in range(start)):
        return 0
    row = rows[start]
    if wanted:
        return (start if named is None else named) + 1
    if len(row) > 2 and not row[0]:  # As pandas and R leave the place above their row numbers.
        return start + 1
    if named == start or (_are_words(row) and all(map(is_usual_name, filter(None, _at(row, ends))))):
        brief = any(len(name) == 1 or re.search(r"\d", name) for name in _at(row, ends))
        like_ids = any(_form(name) in _forms(rows[start + 1 :], ends) for name in _at(row, ends))
        if (named != start or brief) and _recurs(rows, start, ends):
            return 0
        if like_ids or (named != start and top.separator is None):
            raise unsure_of_header(top, top.numbers[start], row)
        return start + 1
    under_titles = named is not None and start < named <= 2 and min(map(len, _at(rows[named], ends)), default=0) > 1
    if under_titles and named and not any(_recurs(rows, i, ends) for i in range(named + 1)):
        raise unsure_of_header(top, top.numbers[named], rows[named])
    return 0


def _are_words(row: Row) -> bool:
    return not any(is_numeric(field) or is_date(field) for field in row)


def _are_counts(row: Row) -> bool:
    return bool(row) and all(re.fullmatch(COUNT, field) for field in row)


def _at(row: Row, ends: Sequence[int]) -> Row:
    return [row[end] for end in ends if end < len(row)]


def _recurs(rows: list[Row], index: int, ends: Sequence[int]) -> bool:
    """Whether a later row has one of this one's words as an id."""
    later = {name for row in rows[index + 1 :] if row != rows[index] for name in _at(row, ends)}
    return any(name in later for name in _at(rows[index], ends) if name and not is_numeric(name))


def _form(name: str) -> str:
    """What n1 and n20 have in common, or a and b."""
    return "a" if len(name) == 1 and name.isalpha() else re.sub(r"\d+", "0", name) if re.search(r"\d", name) else ""


def _forms(rows: list[Row], ends: Sequence[int]) -> set[str]:
    return {_form(name) for row in rows for name in _at(row, ends)} - {""}


def unsure_of_header(top: Top, number: int, row: Row) -> Ambiguous:
    shown = shortened((top.separator or " ").join(row))
    return top.ambiguous(number, f"'{shown}' could be a header or data; say --header or --no-header")


def check_words(top: Top, roles: list[str], entries: Entries) -> None:
    """Once all is read, refuse a header whose names are vertices too, or a first edge that is like no other."""
    ends = list(map(roles.index, ENDS))
    if top.header:
        valued = {"weight", "time"} & set(roles)
        if top.header[0] and not valued and np.isin(_at(top.header, ends), entries.ids).any():
            raise unsure_of_header(top, max(top.above), top.header)
        return
    row, rest = top.rows[0], top.rows[1:]
    if not rest or not _are_words(row) or {_form(name) for name in _at(row, ends)} <= _forms(rest, ends):
        return
    degrees = np.zeros(len(entries.ids), np.int64)
    for piece in pieces(entries.sources, entries.targets):
        degrees += np.bincount(np.concatenate(piece), minlength=len(degrees))
    if degrees[entries.sources[0]] + degrees[entries.targets[0]] == 2:
        lone = sum(np.count_nonzero(degrees[u] + degrees[v] == 2) for u, v in pieces(entries.sources, entries.targets))
        unlike = any(not _form(row[end]) and all(_forms([other], [end]) for other in rest) for end in ends)
        if unlike or 2 * lone <= len(entries.sources):
            raise unsure_of_header(top, top.numbers[0], row)
        entries.notes.append(f"line {top.numbers[0]} was read as an edge; --header says that it is none")


def check_counts(top: Top, sources: np.ndarray, targets: np.ndarray, numbered: bool) -> None:
    """Once all is read, refuse counts above the data that do not fit it, or a first edge that could be such counts."""
    listed = len(sources)

    def largest() -> int:
        return max(int(column.max()) for piece in pieces(sources[1:], targets[1:]) for column in piece)

    if counts := {number: list(map(int, row)) for number, row in top.above.items() if _are_counts(row)}:
        said = {count for row in counts.values() for count in row}
        highest = max(largest() if listed > 1 else 0, int(sources[0]), int(targets[0]))
        lone_count = len(said) == 1 and said <= {highest, highest + 1} and all(len(row) == 1 for row in counts.values())
        if not (listed in said or listed / 2 in said - {1} or lone_count):
            cause = (
                f"an edge needs two vertices and the fields of those below, and this is no count of their {listed:,}"
            )
            raise located(top.file.name, min(counts), f"{cause} either; --header passes over it")
    elif numbered and listed > 2 and not top.header and _are_counts(row := top.rows[0]) and len(row) <= 3:
        *sides, edges = map(int, row)
        # Of three vertices, a first edge would too often fit by chance.
        fits = edges in (listed - 1, (listed - 1) / 2) and edges > 1 and (sides[:1] > [3] or edges > 2)
        if fits and len(set(sides)) == 1 and largest() <= sides[0]:
            message = f"'{' '.join(row)}' could be an edge, or the counts of vertices and edges"
            raise top.ambiguous(top.numbers[0], f"{message}; say --header or --no-header")


def are_numbers(ids: list[Row]) -> bool:
    """Whether the first rows' ids are numbers, so that a word among them is a fault. 007 is a word."""
    if any(re.fullmatch(r"[-+]?0[\dxX]\w*", name) for row in ids for name in row):
        return False
    reals = all(re.fullmatch(r"[-+]?\d+([.,]\d+)?", name) for name in ids[0])
    return reals or 2 * sum(all(map(is_whole, row)) for row in ids) >= len(ids)
