"""A manifest's build step, and what a record says of how a program was made. None of that names a path."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import file_digest
from pathlib import Path
from typing import Any

from edgemark.common.digests import digest
from edgemark.common.files import read_json, write_json, write_text
from edgemark.common.locks import lock
from edgemark.common.progress import progress
from edgemark.systems.external.recipe import filled, named_file

MOST_SECONDS = 3600
_SOURCE = re.compile(
    r"[^.].*\.(c|cc|cpp|cxx|cu|cuh|h|hh|hpp|hxx|f|f90|go|java|rs|mk|cmake)"
    r"|(GNUm|M|m)akefile|CMakeLists\.txt|Cargo\.(toml|lock)|go\.(mod|sum)"
)
# What builds and edgemark itself write.
_NO_SOURCES = ("build", "target", "datasets", "logs", "report", "results")
_COMPILER = re.compile(
    r"(\S*[-/])?(cc|c\+\+|gcc|g\+\+|clang(\+\+)?|icp?[cx]|nvcc|gfortran|mpi(cc|cxx|c\+\+|fort|f90)|rustc|javac)(-[\d.]+)?"
)


class BuildFault(Exception):
    """The build step did not end well."""


@dataclass(frozen=True)
class Build:
    manifest: Path
    commands: list[list[str]]
    environment: dict[str, str]

    @property
    def here(self) -> Path:
        return self.manifest.parent

    @property
    def receipt(self) -> Path:
        return self.here / ".edgemark" / f"{self.manifest.name}.built"

    def sources(self) -> list[Path]:
        """The files that its commands read, and the source code in its folder and below."""
        found = {
            named_file(word, self.here)
            for command in self.commands
            for before, word in zip(["", *command], command, strict=False)
            if before != "-o"
        }
        for folder, inner, names in os.walk(self.here):
            inner[:] = [name for name in inner if name not in _NO_SOURCES and not name.startswith(".")]
            found |= {Path(folder, name) for name in names if _SOURCE.fullmatch(name)}
        return sorted(file for file in found if file and file.is_file())

    def made(self) -> list[Path]:
        """Those files that a build wrote and the manifest names."""
        return [self.here / name for name in self._last().get("made", [])]

    def ensure(self, named: Callable[[], list[Path]]) -> dict[str, Any]:
        """Build, unless the sources and the files that the manifest has `named` are as the last build left them.

        Return the compiler and its flags.
        """

        def state() -> str:
            return digest(self.commands, self._variables(), list(map(sha256_of, [*self.sources(), *named()])))

        if self._last().get("state") != state():
            with lock(self.receipt.with_suffix(".lock")):
                if self._last().get("state") != state():
                    before = {file: file.stat().st_mtime_ns for file in named()}
                    facts = self._compiler(self._run())
                    written = [file for file in named() if before.get(file) != file.stat().st_mtime_ns]
                    # Where make found nothing to do, the program is still the last build's.
                    facts = facts if written else self._last().get("facts", facts)
                    made = sorted({os.path.relpath(file, self.here) for file in (*written, *self.made())})
                    write_json(self.receipt, {"state": state(), "made": made, "facts": facts})
        return dict(self._last()["facts"])

    def _last(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(read_json(self.receipt))
        return {}

    def _variables(self) -> dict[str, str]:
        return {name: filled(text, {"here": self.here}) for name, text in self.environment.items()}

    def _environment(self) -> dict[str, str]:
        """The `mpicc` beside the interpreter belongs to the `mpiexec` that will start the program."""
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)])
        return os.environ | {"PATH": path} | self._variables()

    def _run(self) -> list[str]:
        """Return each command, and the lines that it printed."""
        lines: list[str] = []
        for command in self.commands:
            words = [filled(word, {"here": self.here}) for word in command]
            try:
                with progress(f"Building {self.manifest.stem}"):
                    status, printed = _called(words, self.here, self._environment(), MOST_SECONDS)
            except (OSError, subprocess.TimeoutExpired) as error:
                cause = error.strerror if isinstance(error, OSError) else f"stopped after {MOST_SECONDS} s"
                raise BuildFault(f"{Path(words[0]).name}: {cause}") from error
            lines += [shlex.join(words), *printed]
            write_text(log := self.receipt.with_suffix(".log"), "\n".join([*lines, ""]))
            if status:
                cause = next((line for line in printed if "error" in line.lower()), f"exit status {status}")
                raise BuildFault(f"{cause.strip()[:300]} (see {log.relative_to(self.here)})")
        return lines

    def _compiler(self, lines: Iterable[str]) -> dict[str, Any]:
        """From the calls of a compiler among the commands, and among those that a tool such as make echoed."""
        calls = [words for words in map(str.split, lines) if words and _COMPILER.fullmatch(words[0])]
        environment = self._environment()
        calls = [words for words in calls if shutil.which(words[0], path=environment["PATH"])]
        if not calls:
            return {"compiler": None, "flags": []}
        flags = (word for call in calls for word in call if re.fullmatch(r"-(?![co]$)[^/]+", word))
        version = _called([calls[0][0], "--version"], self.here, environment, 60)[1][:1]
        return {"compiler": pathless("".join(version)), "flags": list(dict.fromkeys(flags))}


def commit_of(folder: Path) -> str | None:
    """Of the git repository that tracks files in the folder, with `-dirty` if one of them has been edited since."""

    def git(*words: str) -> list[str]:
        status, printed = _called(["git", *words], folder, dict(os.environ), 60)
        return [] if status else printed

    if not (shutil.which("git") and git("ls-files") and (head := git("rev-parse", "HEAD"))):
        return None
    return head[0] + ("-dirty" if git("status", "--porcelain", "--untracked-files=no", ".") else "")


def pathless(text: str) -> str:
    """With an ellipsis for each path that starts at the root or at a home."""
    return re.sub(r"(?:(?<![\w.}/])|(?<=-[IL]))[~/][^\s:,'\"]+", "…", text)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _called(words: list[str], folder: Path, environment: dict[str, str], seconds: float) -> tuple[int, list[str]]:
    streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(words, cwd=folder, env=environment, timeout=seconds, **streams)
    return done.returncode, done.stdout.decode(errors="replace").splitlines()
