"""The user's word on how to read a file, and what a reader does without it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from edgemark.common.errors import InputError

FORMATS = ("edges", "adjacency", "matrix", "vectors")
IDS = ("text", "shared", "separate")


@dataclass(frozen=True)
class Reading:
    """None leaves it to the file."""

    columns: Sequence[str] | None = None
    # Whether the first row is names or counts, and no data.
    header: bool | None = None
    format: str | None = None
    ids: str | None = None
    # Set by a reader that has found ids which are words, though they look like numbers.
    padded: bool = False


class Ambiguous(InputError):
    """Two readings of a file are plausible. The message names the flag that settles it."""


class ReadAgain(Exception):
    """Later rows show that the first were misjudged. `settled` are the fields of `Reading` that they decide."""

    def __init__(self, note: str, **settled: Any) -> None:
        self.note, self.settled = note, settled
