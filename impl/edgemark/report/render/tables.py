"""Tables, which appear on the page and are saved as CSV and LaTeX. Users' text stays text in all three."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from edgemark.analysis.results import Problem, Result
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.statistics import Estimate
from edgemark.common import units
from edgemark.common.files import slug
from edgemark.report.render import latex

_TONES = {"faster": "good", "slower": "bad"}


@dataclass(frozen=True)
class Field:
    """`text` and the smaller `detail` are for reading. `value`, if any, is what the CSV holds instead."""

    text: str
    value: float | None = None
    detail: str = ""
    # A CSS class: good, bad, warning, muted, or printed for a program's output.
    tone: str = ""
    system: str = ""
    bold: bool = False
    # On the page: the length of a bar beside it, from 0 to 1, and the view that it leads to.
    bar: float | None = None
    link: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text

    @classmethod
    def of(cls, value: Estimate | float | None, write: Callable[[float], str], detail: str = "") -> "Field":
        """An estimate has its spread as its detail, and None is blank."""
        if not isinstance(value, Estimate):
            return cls("") if value is None else cls(write(value), value, detail)
        single = "one launch" if value.launches or value.high > value.low else ""
        spread = units.spread(value.low, value.high, write) if value.samples > 1 else single
        return cls(write(value.median), value.median, detail or spread)

    @classmethod
    def muted(cls, text: str) -> "Field":
        return cls(text, tone="muted")

    @classmethod
    def naming(cls, result: Result) -> "Field":
        return cls(result.label, system=result.system)

    @classmethod
    def barred(cls, value: Estimate | float, longest: float, write: Callable[[float], str]) -> "Field":
        shown = cls.of(value, write)
        return replace(shown, bar=(shown.value or 0) / (longest or 1))


def about(problem: Problem, subject: str, title: str, number: int | None = None) -> tuple[str, str]:
    """The name and title of an exhibit of the problem's workload, or with a `number` of the problem alone."""
    name, title = f"{problem.workload.name}-{subject}", f"{problem.workload.title}: {title}"
    return (name, title) if number is None else (f"{name}-{number}-{slug(problem.name)}", f"{title} on {problem.label}")


def who(result: Result) -> tuple[Field, str]:
    return Field.naming(result), result.setting


def run_time(result: Result) -> Field:
    return Field.of(result.run, units.seconds) if result.timed else Field.muted("too few cores")


def sent(result: Result) -> Field:
    return Field.muted("not measured") if result.sent is None else Field.of(result.sent, units.size)


def ratio(speed_up: SpeedUp, detail: str = "") -> Field:
    shown = Field.of(speed_up.ratio, units.times, detail)
    text = shown.text if speed_up.one_sitting else f"{shown.text}†"
    return replace(shown, text=text, tone=_TONES.get(speed_up.verdict, ""))


@dataclass(frozen=True)
class Column:
    heading: str
    # None over text. Only the CSV shows it.
    unit: str | None = None
    system: str = ""

    @property
    def numeric(self) -> bool:
        return self.unit is not None


@dataclass
class Table:
    name: str
    title: str
    caption: str
    # Headings between " | ". One that ends in a unit in brackets, even "[]", is over numbers.
    header: str
    # Whether a first field that repeats the one above is left blank on the page.
    grouped: bool = True
    # Whether most readers do without it, so that the page shows only its title until it is opened.
    folded: bool = True
    # That of its figures' texts, if they leave it out.
    unit: str = ""
    # So many rows at the end sum up the others.
    totals: int = 0
    rows: list[list[Field]] = field(default_factory=list)

    def __post_init__(self) -> None:
        parts = (column.partition(" [") for column in self.header.split(" | "))
        self.columns = [Column(heading, unit[:-1] if bracket else None) for heading, bracket, unit in parts]

    def add_column(self, heading: str, unit: str, system: str = "") -> None:
        """One of numbers, whose heading may be a user's text."""
        self.columns.append(Column(heading, unit, system))

    def add(self, *fields: Field | str | int) -> None:
        self.rows.append(
            [f if isinstance(f, Field) else Field(f) if isinstance(f, str) else Field(f"{f:,}", f) for f in fields]
        )

    def csv(self) -> str:
        rows = [[f.text if f.value is None else f.value for f in row] for row in self.rows]
        return to_csv([f"{c.heading} [{c.unit}]" if c.unit else c.heading for c in self.columns], rows)

    def text(self) -> str:
        """For a terminal."""
        lines = [[column.heading for column in self.columns], *([printable(str(f)) for f in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [str.rjust if column.numeric else str.ljust for column in self.columns]
        padded = ([pad(text, width) for text, pad, width in zip(line, pads, widths, strict=True)] for line in lines)
        return "".join("  ".join(line).rstrip() + "\n" for line in padded)

    def latex(self) -> str:
        headings = [(column.heading, column.numeric) for column in self.columns]
        if self.unit:
            headings[0] = f"Time ({self.unit})", False
        rows = [[latex.Cell(f.text, f.detail, f.bold) for f in row] for row in self.rows]
        return latex.tabular(headings, rows, len(rows) - self.totals)


def printable(text: str) -> str:
    """With control characters spelt out, since they could hide or rewrite other lines on a terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def to_csv(columns: list[str], rows: Sequence[Sequence[object]]) -> str:
    def inert(value: object) -> object:
        """A spreadsheet would run text that starts like a formula."""
        return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([map(inert, row) for row in [columns, *rows]])
    return text.getvalue()
