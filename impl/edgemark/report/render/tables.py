"""Tables, which appear on the page and are saved as CSV and LaTeX. Users' text stays text in all three."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from edgemark.analysis.results import Problem, Result
from edgemark.analysis.speedups import SpeedUp
from edgemark.analysis.statistics import Estimate
from edgemark.common import units
from edgemark.common.files import slug

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"}
_LATEX |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "\n": " "}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "*": "{*}"}
_LATEX |= {"×": r"$\times$", "µ": r"$\mu$", "–": "--", "†": r"$\dagger$", "≥": r"$\geq$", "≤": r"$\leq$"}
_LATEX |= {"→": r"$\to$", "\r": " "}
_TONES = {"faster": "good", "slower": "bad"}


@dataclass(frozen=True)
class Field:
    """`text` and the smaller `detail` are for reading. `value`, if any, is what the CSV holds instead."""

    text: str
    value: float | None = None
    detail: str = ""
    # A CSS class: good, bad, warning or muted.
    tone: str = ""
    system: str = ""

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
    def naming(cls, system: str) -> "Field":
        return cls(system, system=system)


def about(problem: Problem, subject: str, title: str, number: int | None = None) -> tuple[str, str]:
    """The name and title of an exhibit of the problem's workload, or with a `number` of the problem alone."""
    name, title = f"{problem.workload.name}-{subject}", f"{problem.workload.title}: {title}"
    return (
        (name, title) if number is None else (f"{name}-{number}-{slug(problem.label)}", f"{title} on {problem.label}")
    )


def who(result: Result) -> tuple[Field, str]:
    return Field.naming(result.system), result.setting


def run_time(result: Result) -> Field:
    return Field.of(result.run, units.seconds) if result.timed else Field.muted("too few cores")


def ratio(speed_up: SpeedUp, detail: str = "") -> Field:
    shown = Field.of(speed_up.ratio, units.times, detail)
    text = shown.text if speed_up.one_sitting else f"{shown.text}†"
    return replace(shown, text=text, tone=_TONES.get(speed_up.verdict, ""))


@dataclass
class Table:
    name: str
    title: str
    caption: str
    # Headings between " | ". One that ends in a unit in brackets, even "[]", is over numbers. Only the CSV shows units.
    header: str
    # Whether a first field that repeats the one above is left blank on the page.
    grouped: bool = True
    # Whether only its first rows matter to most readers, so that it scrolls in a low box.
    boxed: bool = False
    rows: list[list[Field]] = field(default_factory=list)

    def add(self, *fields: Field | str | int) -> None:
        self.rows.append(
            [f if isinstance(f, Field) else Field(f) if isinstance(f, str) else Field(f"{f:,}", f) for f in fields]
        )

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each without its unit, and whether it is over numbers."""
        return [(column.partition(" [")[0], column.endswith("]")) for column in self.header.split(" | ")]

    def csv(self) -> str:
        rows = [[f.text if f.value is None else f.value for f in row] for row in self.rows]
        return to_csv([column.removesuffix(" []") for column in self.header.split(" | ")], rows)

    def text(self) -> str:
        """For a terminal."""
        lines = [[text for text, _ in self.headings], *([printable(str(f)) for f in row] for row in self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        pads = [str.rjust if numeric else str.ljust for _, numeric in self.headings]
        padded = ([pad(text, width) for text, pad, width in zip(line, pads, widths, strict=True)] for line in lines)
        return "".join("  ".join(line).rstrip() + "\n" for line in padded)

    def latex(self) -> str:
        def line(texts: Iterable[str]) -> str:
            return " & ".join(text.translate(str.maketrans(_LATEX)) for text in texts) + r" \\"

        alignment = "".join("r" if numeric else "l" for _, numeric in self.headings)
        body = [line(map(str, row)) for row in self.rows]
        head = [r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
        head += [line([text for text, _ in self.headings]), r"\midrule"]
        return "\n".join([*head, *body, r"\bottomrule", r"\end{tabular}", ""])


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
