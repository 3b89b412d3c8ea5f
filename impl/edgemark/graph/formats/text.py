"""Text files, plain or compressed, in blocks of lines that remember their numbers."""

import bz2
import csv
import gzip
import io
import lzma
import shutil
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edgemark.common.disk import says_full
from edgemark.common.errors import InputError
from edgemark.common.progress import progress
from edgemark.graph.formats.fields import NOT_TEXT, PADDING, Lines, is_garbled, located
from edgemark.graph.pieces import scratch_folder
from edgemark.parallel.threads import in_threads

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")
P = TypeVar("P", bound=PurePath)

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": zstd.open}
BLOCK_CHARACTERS = 2**22
LONGEST_LINE = 2**28
COMMENT = r'\s*"?[#%]'
# Among ids that are words, #name is one too, and so is anything in quotes that other fields follow.
WORDY_COMMENT = r'\s*([#%]([\s#%]|$)|"[#%]([\s#%]([^"]|"")*)?"([\s,;]("")?)*$)'
# It starts like a comment, and is a damaged row.
SPREADSHEET_ERROR = r'\s*"?#(DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)'
_UNREADABLE = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    tarfile.TarError,
    zipfile.BadZipFile,
    csv.Error,
)


class TextFile:
    """Read the first lines one by one, put back those that are data, then parse the rest in blocks."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name, self.number = name, 0
        self._text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
        self._put_back: list[str] = []
        # How many `parse` has passed over in each block.
        self.comments_passed: list[int] = []

    def error(self, message: str) -> InputError:
        return located(self.name, max(self.number, 1), message)

    def line(self) -> str | None:
        line = self._put_back.pop() if self._put_back else self._rest_of_line()
        self.number += bool(line)
        return line.removesuffix("\n") if line else None

    def put_back(self, lines: list[str]) -> None:
        self._put_back += [f"{line}\n" for line in reversed(lines)]
        self.number -= len(lines)

    def rest(self) -> str:
        text = "".join(reversed(self._put_back)) + self._text.read()
        if is_garbled(text):
            raise InputError(f"{self.name}: {NOT_TEXT}")
        return text

    def header(self, comments: str, what: str, any_text: bool = False) -> str:
        """The next line that is neither blank nor a comment."""
        while (line := self.line()) is not None:
            if line.strip().strip(PADDING) and line.lstrip()[0] not in comments:
                if is_garbled(line) and not any_text:
                    raise self.error(NOT_TEXT)
                return line
        raise self.error(f"the file ends before {what}")

    def parse(
        self,
        parser: Callable[[Lines], T],
        comment: str = COMMENT,
        blanks: bool = False,
        quickly: Callable[[np.ndarray, int], T | None] | None = None,
        padding: str = PADDING,
    ) -> Iterator[T]:
        """Apply `parser` to all remaining lines, in threads. It gets one block at least, perhaps empty.

        `quickly` first gets each block's bytes and its number of lines, and may leave it to `parser`. A line loses the
        `padding` at its end, and is blank if it has nothing but PADDING.
        """

        def parse_block(block: tuple[int, int, bytes]) -> T:
            first, count, text = block
            content = np.frombuffer(text, np.uint8)
            if quickly and (parsed := quickly(content, count)) is not None:
                return parsed
            starts = np.append(0, np.flatnonzero(content == ord("\n")) + 1).astype(np.int32)
            rows = pa.StringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), pa.py_buffer(content))
            trimmed = pc.ascii_rtrim(rows, PADDING.replace("\xa0", "\n"))
            if padding != PADDING:
                trimmed = pc.if_else(pc.equal(trimmed, ""), trimmed, pc.ascii_rtrim(rows, f"{padding}\n"))
            lines = Lines(self.name, trimmed, np.arange(first, first + len(rows)))
            if b"#" in text or b"%" in text:
                marked, error = (
                    pc.match_substring_regex(lines.text, f"^{start}") for start in (comment, SPREADSHEET_ERROR)
                )
                lines = lines.where(pc.or_(pc.invert(marked), error))
                self.comments_passed.append(len(rows) - len(lines))
            return parser(lines if blanks else lines.where(pc.not_equal(lines.text, "")))

        return in_threads(parse_block, self._blocks())

    def _blocks(self) -> Iterator[tuple[int, int, bytes]]:
        text = "".join(reversed(self._put_back))
        with progress(f"Reading {self.name}") as reading:
            while True:
                more = self._text.read(BLOCK_CHARACTERS) + self._rest_of_line()
                text += more if more.endswith("\n") or not more else f"{more}\n"
                content = text.replace("\xa0", " ").encode()
                count = int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
                yield self.number + 1, count, content
                self.number += count
                reading.detail, text = f"{self.number:,} lines", ""
                if len(more) < BLOCK_CHARACTERS:
                    return

    def _rest_of_line(self) -> str:
        line = self._text.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise self.error(f"a line after this one is longer than the limit of {LONGEST_LINE:,} characters")
        return line


@dataclass(frozen=True)
class Source:
    """A file, or a member of an archive. `name` is for messages."""

    name: str
    file: PurePath
    opener: Callable[[], Any]

    @classmethod
    def of(cls, path: Path) -> "Source":
        return cls(str(path), path, partial(path.open, "rb"))

    @property
    def plain(self) -> PurePath:
        return plain_name(self.file)

    @property
    def suffix(self) -> str:
        return self.plain.suffix.lower()

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        unpack = COMPRESSIONS.get(self.file.suffix.lower(), nullcontext)
        with reading(self.name), self.opener() as packed, unpack(packed) as stream:
            yield stream

    @contextmanager
    def text(self) -> Iterator[TextFile]:
        with self.binary() as stream:
            yield TextFile(self.name, stream)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """For a library that takes only a plain file."""
        if isinstance(self.file, Path) and self.file == self.plain:
            yield self.file
            return
        with TemporaryDirectory(dir=scratch_folder()) as folder:
            path = Path(folder, self.plain.name)
            with self.binary() as stream, path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            try:
                yield path
            except InputError as error:
                raise type(error)(str(error).replace(str(path), self.name)) from error


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Name the file in whatever the system or a decompressor reports."""
    try:
        yield
    except _UNREADABLE as error:
        if says_full(error):  # Of the arrays that are written meanwhile.
            raise
        cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise InputError(f"cannot read {path}: {cause}") from error


@contextmanager
def decoding(path: Path | str, what: str) -> Iterator[None]:
    """Round a call of a library's reader, which may raise anything for a damaged file."""
    try:
        with reading(path):
            yield
    except (InputError, MemoryError, OSError):
        raise
    except Exception as error:
        raise InputError(f"cannot read {path} as {what}: {error}") from error


def open_bytes(path: Path) -> AbstractContextManager[IO[bytes]]:
    return Source.of(path).binary()


def plain_name(path: P) -> P:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path
