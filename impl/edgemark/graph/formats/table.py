"""The top of a table as people save one: its comments, its separator and its first rows."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from edgemark.graph.formats.fields import DATE, NOT_TEXT, PADDING, QUOTED, is_garbled, located, split
from edgemark.graph.formats.reading import Ambiguous
from edgemark.graph.formats.text import COMMENT, SPREADSHEET_ERROR, WORDY_COMMENT, TextFile

LOOK_AHEAD = 20
# These lines are looked at in Python.
MOST_LINES_ABOVE, LONGEST_ABOVE = 100_000, 2**24
_WHOLE = re.compile(r"[-+]?\d+(\.0*|(\.\d+)?[eE]\+?\d+)?")
_NUMERIC = re.compile(
    r"[-+−]?((\d+[.,]?\d*|[.,]\d+)([ed][-+]?\d+)?|\d{1,3}((,\d{3})+(\.\d*)?|(\.\d{3}){1,2}|(\.\d{3})+,\d*))"
    r"|[-+]?(nan|inf|infinity)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Top:
    file: TextFile
    # What starts a comment in this file, and those at its top.
    comment: str
    comments: list[str]
    separator: str | None
    # The first rows, and the number of each one's line.
    rows: list[list[str]]
    numbers: list[int]
    lines: list[str]
    # Whether the file ends with these rows.
    whole: bool
    # Once the data's start is known: the rows above it by their line, and the last of them if it names the columns.
    above: dict[int, list[str]]
    header: list[str]

    def starting_at(self, first: int, named: bool = False) -> "Top":
        """Leave the file just before this row. The row above is its header if it is `named` so, or is as wide."""
        start = self.numbers[first - 1] if first else self.numbers[0] - 1 if self.rows else len(self.lines)
        self.file.put_back(self.lines[start:])
        rows, header = self.rows[first:], self.rows[first - 1] if first else []
        width = len(rows[0]) if rows else len(header)
        if len(header) == width - 1 > 1 and all(
            self.lines[n - 1].startswith(f'"{i + 1}"') for i, n in enumerate(self.numbers[first:])
        ):
            header = ["", *header]  # R writes no name above its row numbers.
        if named and header:
            blank = self.lines[start - 1].rstrip(" ").endswith(self.separator or "\n")
            header = header + ["" if blank else f"column {place + 1}" for place in range(len(header), width)]
        elif len(header) < width or (self.separator is None and len(header) > width):
            header = []
        above = dict(zip(self.numbers[:first], self.rows, strict=False))
        rows = [row + [""] * (len(header) - len(row)) for row in rows]
        return replace(self, rows=rows, numbers=self.numbers[first:], above=above, header=header)

    @property
    def notes(self) -> list[str]:
        return [f"line {number} was taken for a title or header, and is no data" for number in self.above]

    @property
    def padding_after_words(self) -> str:
        """A word may end in a comma or semicolon that is no separator, as `R&amp;` does, unless every row ends so."""
        own = "".join(mark for mark in " \t,;" if mark.isspace() or mark == self.separator)
        rows = (self.lines[number - 1].rstrip(own) for number in (*list(self.above)[-1:], *self.numbers))
        return PADDING if all(row.endswith((",", ";")) for row in rows) else own

    def says(self, pattern: str) -> re.Match[str] | None:
        return next(filter(None, (re.match(pattern, line, re.IGNORECASE) for line in self.comments)), None)

    def ambiguous(self, number: int, message: str) -> Ambiguous:
        return Ambiguous(*located(self.file.name, number, message).args)


def column_name(field: str) -> str:
    """In lower case, without punctuation, a unit in brackets, or a type as Neo4j adds one."""
    return re.sub(r"\([^()]*\)$|:(int|long|float|double|string)$|[\W_]", "", field.lower())


def is_whole(field: str) -> bool:
    return bool(_WHOLE.fullmatch(field))


def is_numeric(field: str) -> bool:
    return len(field) < 1000 and bool(_NUMERIC.fullmatch(field))


def is_date(field: str) -> bool:
    return bool(re.match(rf"{DATE}(?!\d*\.\d)", field))


def separator_of(line: str) -> str | None:
    """None stands for any run of white space, which also serves for numbers between tabs."""
    bare = re.sub(QUOTED, "x", line.rstrip(PADDING))
    words = bare.split()
    if len(words) > 1 and all(map(is_whole, words[:2])) and all(map(is_numeric, words)):
        return None
    return next((mark for mark in "\t;|," if mark in bare), None)


def look_ahead(file: TextFile, text_ids: bool = False) -> Top:
    """Of a file that is at its start."""
    lines: list[str] = []
    seen = 0
    while seen < LOOK_AHEAD and (line := file.line()) is not None:
        if len(lines) == MOST_LINES_ABOVE:
            raise file.error(f"the limit is {MOST_LINES_ABOVE:,} comments and blank lines among the first rows")
        if len(line) > LONGEST_ABOVE:
            raise file.error(f"the limit is {LONGEST_ABOVE:,} characters for each of the first rows")
        lines.append(line)
        seen += len(_uncommented([line], COMMENT))
    with_digits = [lines[i] for i in _uncommented(lines, COMMENT) if re.match(r'\s*"?[-+]?\d', lines[i])]
    numbered = any(all(map(is_numeric, split(line, separator_of(line))[:2])) for line in with_digits)
    comment = COMMENT if numbered and not text_ids else WORDY_COMMENT
    head = _uncommented(lines, comment)
    comments = [line.strip(PADDING + '"') for line in lines if re.match(comment, line)]
    if head and (is_garbled(lines[head[-1]]) or "\0" in lines[head[0]]):
        raise located(file.name, head[0 if "\0" in lines[head[0]] else -1] + 1, NOT_TEXT)
    telling = with_digits if numbered else [lines[i] for i in head]
    separator = Counter(map(separator_of, reversed(telling))).most_common()[0][0] if telling else None
    tabbed = [lines[i].split() for i in head if "\t" in lines[i]]
    # Under a header, numbers between tabs may leave cells empty.
    if separator is None and len(set(map(len, tabbed))) > 1 and not any(map(is_numeric, tabbed[0])):
        separator = "\t"
    rows = [split(lines[i], separator) for i in head]
    return Top(file, comment, comments, separator, rows, [i + 1 for i in head], lines, seen < LOOK_AHEAD, {}, [])


def _uncommented(lines: list[str], comment: str) -> list[int]:
    """Which lines are not blank, a comment, or Excel's note of the separator."""
    skipped = re.compile(rf"(?!{SPREADSHEET_ERROR})({comment}|[\s{PADDING}]*$|sep=.?$)")
    return [index for index, line in enumerate(lines) if not skipped.match(line)]
