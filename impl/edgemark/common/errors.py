"""Faults that the user can mend, which are shown as a message and never as a traceback."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from typing import TypeVar

from edgemark.common.progress import say

T = TypeVar("T")


class InputError(ValueError):
    """A file, name or setting cannot be used. The message says which, and why."""


@contextmanager
def clear_errors() -> Iterator[None]:
    """At the top of a program: end it with one line for a fault that is not a bug."""
    try:
        yield
    except (InputError, OSError, MemoryError) as error:
        say(f"error: {str(error) or 'out of memory'}")
        sys.exit(2)


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is none of `known`, suggesting the nearest."""
    by_case = {choice.lower(): choice for choice in sorted(known)}
    nearest = get_close_matches(str(name).lower(), by_case, n=1)
    if nearest:
        return InputError(f"unknown {kind} '{name}'; did you mean '{by_case[nearest[0]]}'?")
    choices = f"choose from {', '.join(by_case.values())}" if by_case else "there are none to set"
    return InputError(f"unknown {kind} '{name}'; {choices}")


def look_up(kind: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise unknown(kind, name, table)
    return table[name]
