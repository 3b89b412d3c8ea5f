"""What a manifest says of one workload, and filling in its placeholders."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgemark.systems.base import Declined

# ${VARIABLE}, {name}, or {{name}} for the braces themselves.
_PLACEHOLDER = re.compile(r"\$\{(?P<variable>\w+)\}|\{(?P<literal>\{\w+\})\}|\{(?P<name>\w+)\}")
PLACES = ("graph", "answer", "folder", "prepared", "here")
COUNTS = ("vertices", "edges", "arcs", "directed", "steps", "ranks", "threads")
UNITS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class Recipe:
    # The manifest's folder.
    here: Path
    command: list[str]
    reads: str
    first_id: int
    # Patterns of files, or `stdout`. Empty for a program that writes none.
    answer: list[str]
    seconds: list[str] = field(default_factory=list)
    unit: str = "s"
    omitted: float | None = None
    prepare: list[str] = field(default_factory=list)
    finish: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    only: dict[str, Any] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)
    # By name, patterns for the figures that it prints.
    phases: dict[str, str] = field(default_factory=dict)
    counters: dict[str, str] = field(default_factory=dict)

    @property
    def commands(self) -> list[list[str]]:
        return list(filter(None, [self.prepare, self.command, self.finish]))

    def mentions(self, kind: str = "name") -> set[str]:
        texts = [*(word for command in self.commands for word in command), *self.answer, *self.files.values()]
        texts += self.environment.values()
        return {name for text in texts for name in placeholders(text, kind)}


def placeholders(text: str, kind: str = "name") -> Iterator[str]:
    return (found[kind] for found in _PLACEHOLDER.finditer(text) if found[kind])


def filled(text: str, values: Mapping[str, object]) -> str:
    """In one pass, so that a value is never itself searched."""

    def value(found: re.Match[str]) -> str:
        if found["name"] and found["name"] not in values:
            raise Declined(f"its command needs the parameter {found['name']}, which is not set")
        return str(values[found["name"]]) if found["name"] else found["literal"] or os.environ[found["variable"]]

    return _PLACEHOLDER.sub(value, text)


def arguments(command: list[str], here: Path, values: Mapping[str, object]) -> list[str]:
    """A program runs in a scratch folder, so a word that names a file beside the manifest becomes its whole path."""
    return [str(file) if (file := named_file(word, here)) else filled(word, values) for word in command]


def executable(word: str, here: Path) -> Path | None:
    found = named_file(word, here) or shutil.which(word)
    return Path(found).absolute() if found else None


def named_file(word: str, here: Path) -> Path | None:
    if set(placeholders(word)) - {"here"} or set(placeholders(word, "variable")) - os.environ.keys():
        return None
    path = here / os.path.expanduser(filled(word, {"here": here}))  # noqa: PTH111
    # Path.is_file would raise for a word that is too long to be a file's name.
    return Path(os.path.normpath(path)) if os.path.isfile(path) else None  # noqa: PTH113
