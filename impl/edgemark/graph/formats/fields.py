"""Lines of text as columns, and columns as numbers, times and names. Every error names its line."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edgemark.common.errors import InputError
from edgemark.graph.widths import vertex_type

# What is left of an empty row once a spreadsheet has saved it.
PADDING = " \t\xa0,;"
# A count in a header. Longer ones are past every limit, and past what Python converts.
COUNT = r"\d{1,18}"
NOT_TEXT = "this is not UTF-8 text; save the file as UTF-8, or give a compressed one its .gz, .bz2, .xz or .zst"
QUOTED = r'"(?:[^"]|"")*"'
TRUTHS = {"1": True, "+1": True, "true": True, "-1": False, "0": False, "false": False}
# What a spreadsheet would run, and our own such words, which an apostrophe keeps as text there.
FORMULA = r"'*[=+\-@\t\r]"


def is_sheet(name: str) -> bool:
    return bool(re.search(r"\.[ct]sv(\.\w+)?$", name, re.IGNORECASE))


def located(name: str, number: int, message: str) -> InputError:
    return InputError(f"{name}, line {number}: {message}")


def is_garbled(text: str) -> bool:
    return "\ufffd" in text or "\0" in text


def split(line: str, separator: str | None, padding: str = PADDING) -> list[str]:
    """The fields of one line. A separator of None is any run of white space."""
    line = line.rstrip(padding + "\n")
    if separator is None:
        fields = re.findall(rf"({QUOTED})(?!\S)|(\S+)", line)
        return [quoted[1:-1].replace('""', '"') if quoted else bare.strip('"') for quoted, bare in fields]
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

    def ragged(self, separator: str | None) -> tuple["Column", np.ndarray]:
        """All fields of all lines, and each one's place in its line."""
        rows, fields = self._split(separator)
        line_of = rows.value_parent_indices().to_numpy()
        return Column(self, fields, line_of), np.arange(len(line_of)) - rows.offsets.to_numpy()[line_of]

    def _split(self, separator: str | None) -> tuple[pa.Array, pa.Array]:
        if self._has_quotes():
            rows = pa.array([split(line, separator, "") for line in self.text.to_pylist()], pa.list_(pa.string()))
            fields = rows.flatten()
        elif separator:
            rows = pc.split_pattern(self.text, separator)
            fields = pc.ascii_trim_whitespace(rows.flatten())
        else:
            rows = pc.ascii_split_whitespace(pc.ascii_ltrim_whitespace(self.text))
            fields = rows.flatten()
        return rows, fields

    def _has_quotes(self) -> bool:
        content = self.text.buffers()[2]
        return content is not None and b'"' in content.to_pybytes()

    def columns(self, separator: str | None, width: int, advice: str = "", only: Sequence[int] = ()) -> list["Column"]:
        """Split lines into `width` fields, and give all or `only` some. Between separators, the last may be empty."""
        rows, fields = self._split(separator)
        widths = rows.value_lengths().to_numpy()
        if (odd := np.flatnonzero(widths > width if separator else widths != width)).size:
            found = shortened(self.text[int(odd[0])].as_py())
            raise self.error(odd[0], f"expected {width} fields, but '{found}' has {widths[odd[0]]}{advice}")
        starts = rows.offsets.to_numpy()[:-1]
        places = (pa.array(starts + place, mask=widths <= place) for place in only or range(width))
        return [Column(self, fields.take(chosen).fill_null("")) for chosen in places]


@dataclass(frozen=True)
class Column:
    """Fields, one from each line unless `line_of` gives each field's index among the lines."""

    lines: Lines
    fields: pa.Array
    line_of: np.ndarray | None = None

    def where(self, keep: np.ndarray) -> "Column":
        chosen = np.flatnonzero(keep)
        return Column(self.lines, self.fields.take(chosen), chosen if self.line_of is None else self.line_of[chosen])

    def require(self, good: Any, complaint: str) -> None:
        """Raise for the first field that is not `good`. The complaint's {} stands for the field."""
        good = good if isinstance(good, np.ndarray) else good.to_numpy(zero_copy_only=False)
        if not good.all():
            index = int(good.argmin())
            field = shortened(self.fields[index].as_py())
            line = index if self.line_of is None else self.line_of[index]
            raise self.lines.error(line, complaint.replace("{}", f"'{field}'" if field else "an empty field"))

    def first_with_leading_zero(self) -> int | None:
        """The line of the first field such as 007 or 0x7, which as a number would be 7."""
        zero = pc.starts_with(self.fields, "0")
        if pc.any(zero).as_py():
            padded = pc.match_substring_regex(self.fields.filter(zero), "^0[0-9xX]").to_numpy(zero_copy_only=False)
            if padded.any():
                index = np.flatnonzero(zero.to_numpy(zero_copy_only=False))[padded.argmax()]
                return int(self.lines.numbers[index if self.line_of is None else self.line_of[index]])
        return None

    def truths(self) -> np.ndarray:
        found = pc.index_in(pc.ascii_lower(self.fields), pa.array(list(TRUTHS)))
        self.require(found.is_valid(), "a row is marked 1 or -1, not {}; --columns says what else the column is")
        return np.array(list(TRUTHS.values()))[found.to_numpy()]

    def integers(self, what: str, advice: str = "") -> np.ndarray:
        """As int64, or uint64 if need be. Forms such as 7.0 and 1e+05, which tools write, count as whole."""
        for kind in pa.int64(), pa.uint64():
            if (cast := _cast(self.fields, kind)) is not None:
                return cast.to_numpy()
        complaint = f"{what} must be a whole number of at most 64 bits, not {{}}{advice}"
        self.require(pc.match_substring_regex(self.fields, _NUMBER), complaint)
        values = self.fields.cast(pa.float64()).to_numpy()
        self.require((values == np.round(values)) & (np.abs(values) < 2**53), complaint)
        return values.astype(np.int64)

    def positions(self, what: str, count: int, first: int = 1) -> np.ndarray:
        """The `count` numbers from `first`, as positions from 0."""
        values, last = self.integers(what), first + count - 1
        self.require((values >= first) & (values <= last), f"{what} {{}} is outside {first} to {last:,}")
        return (values - first).astype(vertex_type(count))

    def among(self, ids: np.ndarray, where: str) -> np.ndarray:
        """Vertex ids as positions in the rising `ids`."""
        if ids.dtype.kind == "U":  # One more letter than any id has is enough to tell a longer word from all.
            listed = self.names("a vertex id").astype(f"U{ids.itemsize // 4 + 1}")
        else:
            listed = self.integers("a vertex id").astype(ids.dtype)
        found = np.searchsorted(ids, listed)
        self.require(
            ids.take(found, mode="clip") == listed if len(ids) else found < 0, f"vertex {{}} is not in {where}"
        )
        return found.astype(vertex_type(len(ids)))

    def weights(self) -> np.ndarray:
        """`inf` is an unbounded capacity. A number too large for a float is not."""
        values = self._floats("a weight must be a finite number or inf, not {}")
        if not (good := np.isfinite(values)).all():
            spelt = pc.match_substring_regex(self.fields, _INFINITY).to_numpy(zero_copy_only=False)
            self.require(good | spelt, "a weight must be a finite number or inf, not {}")
        return values

    def reals(self, what: str) -> np.ndarray:
        complaint = f"{what} must be a finite number, not {{}}"
        values = self._floats(complaint)
        self.require(np.isfinite(values), complaint)
        return values

    def _floats(self, complaint: str) -> np.ndarray:
        numbers = _cast(self.fields, pa.float64())
        if numbers is None:
            fields = self._with_decimal_points()
            self.require(pc.match_substring_regex(fields, f"{_NUMBER}|{_INFINITY}"), complaint)
            numbers = fields.cast(pa.float64())
        return numbers.to_numpy()

    def _with_decimal_points(self) -> pa.Array:
        """One field that shows what its comma means decides for the whole column."""
        fields = pc.replace_substring(pc.utf8_normalize(self.fields, "NFKC"), "−", "-")
        fields = pc.replace_substring_regex(fields, r"[ '’](\d{3})", r"\1")
        fields = pc.replace_substring_regex(fields, r"(\d)[dD]([-+]?\d)", r"\1e\2")  # Fortran's exponent
        unclear = pc.match_substring_regex(fields, r"^[-+]?[1-9]\d{0,2},\d{3}$")
        grouped = pc.match_substring_regex(fields, r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$")
        if pc.sum(grouped) != pc.sum(pc.match_substring(fields, ",")):
            mixed = pc.match_substring_regex(fields, r"^[^,]*\.[^,]*$")
            self.require(pc.invert(mixed), "{} has a point, and other values in its column have a decimal comma")
            return pc.replace_substring(pc.replace_substring_regex(fields, r"\.(\d{3})", r"\1"), ",", ".")
        if pc.sum(grouped) == pc.sum(unclear):
            advice = "{} could have a decimal comma or a thousands separator; write it with a point, or with neither"
            self.require(pc.invert(unclear), advice)
        return pc.replace_substring(fields, ",", "")

    def times(self) -> np.ndarray:
        """Numbers as they are, and dates as seconds since 1970, in UTC unless they name a zone."""
        if (whole := _cast(self.fields, pa.int64())) is not None:
            return whole.to_numpy()
        dated = pc.match_substring_regex(self.fields, DATE)
        if not pc.any(dated).as_py():
            return self.reals("a time")
        from pandas import to_datetime

        written = self.fields.to_pandas()
        dates = to_datetime(written, format="ISO8601", utc=True, errors="coerce")
        if dates.isna().any():
            dates = to_datetime(written, format="mixed", dayfirst=self._day_comes_first(), utc=True, errors="coerce")
        self.require(pc.and_(dated, dates.notna().to_numpy()), "{} is not a date, such as 2024-01-31T09:30")
        return as_seconds(dates)

    def _day_comes_first(self) -> bool:
        parts = self.fields.to_pandas().str.extract(r"^(\d\d?)[-/.](\d\d?)[-/.]").astype(float).to_numpy()
        first_is_day, second_is_day = (parts > 12).any(axis=0)
        if first_is_day == second_is_day:
            advice = "{} could have the day or the month first; write dates as in 2024-01-31"
            self.require(np.isnan(parts[:, 0]), advice)
        return bool(first_is_day)

    def names(self, what: str) -> np.ndarray:
        self.require(pc.match_substring_regex(self.fields, r"^[^\x00\x{fffd}]+$"), f"{what} cannot be {{}}")
        fields = self.fields
        if is_sheet(self.lines.name) and pc.any(pc.starts_with(fields, "'")).as_py():
            fields = pc.replace_substring_regex(fields, f"^'({FORMULA})", r"\1", max_replacements=1)
        # In pyarrow 24 and before, `utf8_normalize` never composes a letter with its accent.
        names, accented = fields.to_numpy(zero_copy_only=False), ~np.asarray(pc.string_is_ascii(fields))
        names[accented] = [normalize("NFC", name) for name in names[accented]]
        return names


_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_INFINITY = r"^\+?(?i:inf|infinity)$"
DATE = r"^(\d{1,4}[-/.]\d\d?[-/.]\d\d?|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d|[A-Za-z]{3,9}\.? \d\d?,? \d{4})"


def _cast(fields: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        return fields.cast(kind)
    except pa.ArrowInvalid:
        return None


def shortened(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:57]}..."


def as_seconds(dates: Any) -> np.ndarray:
    """A pandas series of dates in UTC, since the start of 1970."""
    return np.asarray((dates.dt.tz_localize(None) - np.datetime64(0, "s")).dt.total_seconds())
