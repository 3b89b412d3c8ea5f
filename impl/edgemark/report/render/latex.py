"""LaTeX that goes into a two-column paper unchanged. Users' text stays text."""

import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

# Points, in the narrower of IEEEtran and acmart's sigconf.
COLUMN_WIDTH, TEXT_WIDTH = 241, 506
# At \footnotesize: the mean width of a character, and the space between columns.
_CHARACTER, _GAP = 4.0, 7
# Text wraps at no fewer characters, and a block of more lines would not fit on a page.
_NARROWEST, _MOST_LINES = 14, 60

_SPELT = {character: f"\\{character}" for character in "&%$#_{}"}
_SPELT |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
_SPELT |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "—": "---", "…": r"\ldots{}"}
_SPELT |= {"`": "{`}", "’": "'", "\xa0": "~"}
_MATH = {"×": "times", "µ": "mu", "†": "dagger", "≥": "geq", "≤": "leq", "→": "to", "±": "pm", "·": "cdot"}
_MATH |= {letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθκμπρστφχψω"} | {"λ": "lambda"}
_MATH |= {letter: unicodedata.name(letter).split()[-1].title() for letter in "ΓΔΘΠΣΦΨΩ"}
_SPELT |= {symbol: rf"\ensuremath{{\{name}}}" for symbol, name in _MATH.items()} | {"−": r"\ensuremath{-}"}
# What pdfLaTeX can set in any font encoding.
_ACCENTS, _LETTERS = "\u0300\u0301\u0302\u0303\u0308\u030a\u030c", "ßæÆøØłŁçÇ²³"


def escaped(text: str) -> str:
    return "".join(map(_spelt, unicodedata.normalize("NFC", text)))


@cache
def _spelt(character: str) -> str:
    if character in _SPELT or not character.isprintable():
        return _SPELT.get(character, " ")
    letter, *accents = list(unicodedata.normalize("NFD", character))
    accented = letter.isascii() and len(accents) == 1 and accents[0] in _ACCENTS and ord(character) < 0x180
    if character.isascii() or accented or character in _LETTERS:
        return character
    # pdfLaTeX would stop at it.
    return rf"\ifdefined\Umathchar {character}\else{{[U+{ord(character):04X}]}}\fi{{}}"


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    bold: bool = False

    def lines(self, width: int, numeric: bool) -> list[str]:
        whole = f"{self.text} ({self.detail})" if self.detail else self.text
        if len(whole) <= width:
            return [whole]
        if not numeric:
            return textwrap.wrap(whole, width)
        return [*textwrap.wrap(self.text, width), *textwrap.wrap(self.detail, width)]


@dataclass(frozen=True)
class _Column:
    heading: str
    numeric: bool
    cells: Sequence[Cell]

    def characters(self, most: int) -> int:
        """Its width when no line has more than `most`."""
        lines = [line for cell in self.cells for line in cell.lines(most, self.numeric)]
        words = self.heading.split() if len(self.heading) > 9 else [self.heading]
        return max(1, *(min(len(line), most) for line in (*lines, *words)))


def tabular(headings: list[tuple[str, bool]], rows: list[list[Cell]], ruled: int) -> str:
    """No wider than the line that it is put in. `ruled` is a row that has a rule above it.

    Text wraps until the table fits across both columns. Failing that, its columns go on in further blocks.
    """
    columns = [_Column(*heading, [row[place] for row in rows]) for place, heading in enumerate(headings)]
    for most in 80, 60, 48, 40, 32, 26, 22, 18, _NARROWEST:
        widths = [column.characters(most) for column in columns]
        if _points(widths) <= TEXT_WIDTH:
            break
    groups = [[0]]
    for place in range(1, len(columns)):
        if _points([widths[inner] for inner in (*groups[-1], place)]) > TEXT_WIDTH:
            groups.append([0])
        groups[-1].append(place)
    blocks = [b for group in groups for b in _blocks([(columns[i], widths[i]) for i in group], ruled)]
    where = "one column, in a table" if _points(widths) <= COLUMN_WIDTH else "both columns, in a table*"
    where = where if len(blocks) == len(groups) else "both columns, but is too long for a float"
    return rf"% Needs \usepackage{{booktabs,graphicx}}. It fits {where}." + "\n" + "\\par\\medskip\n".join(blocks)


def _points(widths: list[int]) -> float:
    return _CHARACTER * sum(widths) + _GAP * (len(widths) - 1)


def _blocks(columns: list[tuple[_Column, int]], ruled: int) -> Iterator[str]:
    alignment = "".join("r" if column.numeric else "l" for column, _ in columns)

    def row(cells: list[tuple[list[str], bool]], anchor: str) -> str:
        stacks = (_stacked(lines, bold, side, anchor) for (lines, bold), side in zip(cells, alignment, strict=True))
        return " & ".join(stacks) + r" \\"

    def block(body: list[str]) -> str:
        head = row([(textwrap.wrap(column.heading, width), False) for column, width in columns], "b")
        lines = [
            r"\begingroup\footnotesize\setlength{\tabcolsep}{3.5pt}\sbox0{%",
            rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}%",
            r"\noindent\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi\endgroup",
        ]
        return "\n".join([*lines, ""])

    body, height = list[str](), 0
    for place in range(len(columns[0][0].cells)):
        cells = [(c.cells[place].lines(width, c.numeric), c.cells[place].bold) for c, width in columns]
        tall = max(len(lines) for lines, _ in cells)
        if body and height + tall > _MOST_LINES:
            yield block(body)
            body, height = [], 0
        body.append(("\\midrule\n" if place == ruled else "") + row(cells, "t"))
        height += tall
    yield block(body)


def _stacked(lines: list[str], bold: bool, side: str, anchor: str) -> str:
    texts = [rf"\textbf{{{escaped(line)}}}" if bold else escaped(line) for line in lines]
    if len(texts) < 2:
        return "".join(texts)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}" + r"\\".join(texts) + r"\end{tabular}"


def macros(values: Mapping[str, str]) -> str:
    """A key that is not there is an error, so that no paper keeps a number that a new run no longer has."""
    lines = [
        r"% \edgemark{KEY} gives the value that stands beside KEY below.",
        r"\providecommand{\edgemark}[1]{\ifcsname edgemark/#1\endcsname\csname edgemark/#1\endcsname",
        r"  \else\errmessage{edgemark has no result `#1'}\fi}",
        r"\def\edgemarkset#1#2{\expandafter\gdef\csname edgemark/#1\endcsname{#2}}",
        *(rf"\edgemarkset{{{key}}}{{{escaped(text)}}}" for key, text in values.items()),
    ]
    return "\n".join([*lines, ""])
