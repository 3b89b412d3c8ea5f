"""Text files in blocks of lines that remember their numbers, so that every error names its line."""

import bz2
import csv
import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edgemark.common.errors import InputError
from edgemark.common.progress import progress
from edgemark.parallel.threads import in_threads

T = TypeVar("T")

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
BLOCK_CHARACTERS = 2**22
LONGEST_LINE = 2**28
# What is left of an empty row once a spreadsheet has saved it.
PADDING = " \t\xa0,;"
NOT_TEXT = "this is not UTF-8 text; save the file as UTF-8, or give a compressed one its .gz, .bz2 or .xz"


def located(name: str, number: int, message: str) -> InputError:
    return InputError(f"{name}, line {number}: {message}")


def is_garbled(text: str) -> bool:
    return "\ufffd" in text or "\0" in text


def split(line: str, separator: str | None) -> list[str]:
    """The fields of one line. A separator of None is any run of white space."""
    line = line.rstrip(PADDING + "\n")
    if separator is None:
        return [field.strip('"') for field in line.split()]
    return [field.strip() for field in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


@dataclass(frozen=True)
class Lines:
    name: str
    text: pa.Array
    numbers: np.ndarray

    def __len__(self) -> int:
        return len(self.numbers)

    def error(self, index: int, message: str) -> InputError:
        garbled = is_garbled(self.text[int(index)].as_py())
        return located(self.name, self.numbers[index], NOT_TEXT if garbled else message)

    def where(self, keep: pa.Array) -> "Lines":
        if pc.all(keep).as_py():
            return self
        return Lines(self.name, self.text.filter(keep), self.numbers[keep.to_numpy(zero_copy_only=False)])

    def columns(self, separator: str | None, width: int) -> list["Column"]:
        """Split lines that all have `width` fields."""
        if separator and pc.any(pc.match_substring(self.text, '"')).as_py():
            rows = pa.array([split(line, separator) for line in self.text.to_pylist()])
            fields = rows.flatten()
        elif separator:
            rows = pc.split_pattern(self.text, separator)
            fields = pc.utf8_trim_whitespace(rows.flatten())
        else:
            rows = pc.utf8_split_whitespace(pc.ascii_ltrim_whitespace(self.text))
            fields = pc.ascii_trim(rows.flatten(), '"')
        widths = rows.value_lengths().to_numpy()
        if (odd := np.flatnonzero(widths != width)).size:
            found = shortened(self.text[int(odd[0])].as_py())
            raise self.error(odd[0], f"expected {width} fields, but '{found}' has {widths[odd[0]]}")
        return [Column(self, fields.take(np.arange(place, len(fields), width))) for place in range(width)]


@dataclass(frozen=True)
class Column:
    """Fields, one from each line unless `line_of` gives each field's index among the lines."""

    lines: Lines
    fields: pa.Array
    line_of: np.ndarray | None = None

    def require(self, good: Any, complaint: str) -> None:
        """Raise for the first field that is not `good`. The complaint's {} stands for the field."""
        good = good if isinstance(good, np.ndarray) else good.to_numpy(zero_copy_only=False)
        if not good.all():
            index = int(good.argmin())
            field = shortened(self.fields[index].as_py())
            line = index if self.line_of is None else self.line_of[index]
            raise self.lines.error(line, complaint.replace("{}", f"'{field}'" if field else "an empty field"))

    def integers(self, what: str) -> np.ndarray:
        """As int64, or uint64 if need be. Forms such as 7.0 and 1e+05, which tools write, count as whole."""
        for kind in pa.int64(), pa.uint64():
            if (cast := _cast(self.fields, kind)) is not None:
                return cast.to_numpy()
        complaint = f"{what} must be a whole number of at most 64 bits, not {{}}"
        self.require(pc.match_substring_regex(self.fields, _NUMBER), complaint)
        values = self.fields.cast(pa.float64()).to_numpy()
        self.require((values == np.round(values)) & (np.abs(values) < 2**53), complaint)
        return values.astype(np.int64)

    def positions(self, what: str, count: int) -> np.ndarray:
        """Numbers from 1 to `count`, as positions from 0."""
        values = self.integers(what)
        self.require((values >= 1) & (values <= count), f"{what} {{}} is outside 1 to {count:,}")
        return (values - 1).astype(np.int32)

    def reals(self, what: str) -> np.ndarray:
        numbers = _cast(self.fields, pa.float64())
        if numbers is None:
            unclear = pc.match_substring_regex(self.fields, r"^[-+]?[1-9]\d{0,2},\d{3}$")
            if pc.sum(unclear) == pc.sum(pc.match_substring(self.fields, ",")):
                advice = "{} could have a decimal comma or a thousands separator; write it with a point, or neither"
                self.require(pc.invert(unclear), advice)
            fields = pc.replace_substring(pc.replace_substring(self.fields, ",", "."), "−", "-")
            fields = pc.replace_substring_regex(fields, r"(\d)[dD]([-+]?\d)", r"\1e\2")  # Fortran's exponent
            self.require(pc.match_substring_regex(fields, _NUMBER), f"{what} must be a finite number, not {{}}")
            numbers = fields.cast(pa.float64())
        values = numbers.to_numpy()
        self.require(np.isfinite(values), f"{what} must be a finite number, not {{}}")
        return values

    def times(self) -> np.ndarray:
        """Numbers as they are, and ISO dates as seconds since 1970, in UTC unless they name a zone."""
        if (whole := _cast(self.fields, pa.int64())) is not None:
            return whole.to_numpy()
        if not pc.any(pc.match_substring_regex(self.fields, DATE)).as_py():
            return self.reals("a time")
        from pandas import Timestamp, to_datetime

        dates = to_datetime(self.fields.to_pandas(), format="ISO8601", utc=True, errors="coerce")
        self.require(dates.notna().to_numpy(), "a date must be written as in 2024-01-31 or 2024-01-31T09:30, not {}")
        return (dates - Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()

    def names(self, what: str) -> np.ndarray:
        self.require(pc.match_substring_regex(self.fields, r"^[^\x00\x{fffd}]+$"), f"{what} cannot be {{}}")
        return self.fields.to_numpy(zero_copy_only=False)


_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
DATE = r"^\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}"


def _cast(fields: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        return fields.cast(kind)
    except pa.ArrowInvalid:
        return None


def shortened(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:57]}..."


class TextFile:
    """Read the first lines one by one, put back those that are data, then parse the rest in blocks."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name, self.number = name, 0
        self._text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
        self._put_back: list[str] = []

    def error(self, message: str) -> InputError:
        return located(self.name, max(self.number, 1), message)

    def line(self) -> str | None:
        line = self._put_back.pop() if self._put_back else self._rest_of_line()
        self.number += bool(line)
        return line.removesuffix("\n") if line else None

    def put_back(self, lines: list[str]) -> None:
        self._put_back += [f"{line}\n" for line in reversed(lines)]
        self.number -= len(lines)

    def header(self, comments: str, what: str) -> str:
        """The next line that is neither blank nor a comment."""
        while (line := self.line()) is not None:
            if line.strip(PADDING) and line.lstrip()[0] not in comments:
                if is_garbled(line):
                    raise self.error(NOT_TEXT)
                return line
        raise self.error(f"the file ends before {what}")

    def parse(self, parser: Callable[[Lines], T], comments: str = "#%", blanks: bool = False) -> list[T]:
        """Apply `parser` to all remaining lines, in threads. It gets one block at least, perhaps empty."""

        def parse_block(block: tuple[int, str]) -> T:
            first, text = block
            rows = pc.split_pattern(pa.array([text]), "\n").flatten()[:-1]
            lines = Lines(self.name, pc.utf8_rtrim(rows, PADDING), np.arange(first, first + len(rows)))
            if any(mark in text for mark in comments):
                comment = pc.match_substring_regex(lines.text, rf'^\s*"?[{comments}]')
                lines = lines.where(pc.invert(comment))
            return parser(lines if blanks else lines.where(pc.not_equal(lines.text, "")))

        return list(in_threads(parse_block, self._blocks()))

    def _blocks(self) -> Iterator[tuple[int, str]]:
        text = "".join(reversed(self._put_back))
        with progress(f"Reading {self.name}") as reading:
            while True:
                more = self._text.read(BLOCK_CHARACTERS) + self._rest_of_line()
                text += more if more.endswith("\n") or not more else f"{more}\n"
                yield self.number + 1, text
                self.number += text.count("\n")
                reading.detail, text = f"{self.number:,} lines", ""
                if len(more) < BLOCK_CHARACTERS:
                    return

    def _rest_of_line(self) -> str:
        line = self._text.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise self.error(f"a line after this one is longer than the limit of {LONGEST_LINE:,} characters")
        return line


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever the system or a decompressor reports."""
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"cannot read {path}: {cause}") from error


@contextmanager
def open_text(path: Path) -> Iterator[TextFile]:
    with reading(path), COMPRESSIONS.get(path.suffix.lower(), open)(path, "rb") as stream:
        yield TextFile(str(path), stream)


def plain_name(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path


def joined(blocks: list[list[np.ndarray]]) -> list[np.ndarray]:
    """Each column of the parsed blocks, end to end."""
    return [_joined(list(column)) for column in zip(*blocks, strict=True)]


def _joined(pieces: list[np.ndarray]) -> np.ndarray:
    return np.concatenate(same_sign(pieces))


def same_sign(arrays: list[np.ndarray]) -> list[np.ndarray]:
    """numpy would join int64 and uint64 as floats, and so merge distinct ids."""
    if all(array.dtype != np.uint64 for array in arrays):
        return arrays
    if any(array.min(initial=0) < 0 for array in arrays):
        raise InputError("ids cannot be both negative and above 2^63")
    return [array.astype(np.uint64) for array in arrays]
