"""Any executable as a system. A subclass is made for each manifest."""

import math
import os
import re
import subprocess
import tempfile
from decimal import Decimal, InvalidOperation
from functools import cache
from glob import glob
from hashlib import file_digest
from pathlib import Path
from time import perf_counter
from typing import Any, ClassVar

import numpy as np
import yaml

from edgemark.common.digests import digest
from edgemark.common.syntax import syntax_digest
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined, Evidence, NoAnswer, System
from edgemark.systems.external.answers import Reader
from edgemark.systems.external.calling import ProgramFault, call, printed_in, start_starter
from edgemark.systems.external.exports import exported
from edgemark.systems.external.recipe import UNITS, Recipe, arguments, executable, filled, named_file


class Program(System):
    manifest: ClassVar[Path]
    recipes: ClassVar[dict[str, Recipe]]
    mpi: ClassVar[bool]
    # A command that prints the version, or the version itself.
    version: ClassVar[list[str] | str]
    # Files that the commands do not name, and whose change should rerun the runs.
    depends: ClassVar[list[str]]
    starts_ranks, rehearses = True, False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        start_starter()

    @classmethod
    def files(cls) -> list[Path]:
        """The executables, scripts and other files that the manifest names."""
        commands = [command for recipe in cls.recipes.values() for command in recipe.commands]
        words = [*cls.depends, *(word for command in commands for word in command)]
        words += cls.version if isinstance(cls.version, list) else []
        found = [named_file(word, cls.manifest.parent) for word in words]
        found += [executable(command[0], cls.manifest.parent) for command in commands]
        return sorted(set(filter(None, found)))

    @classmethod
    def missing(cls) -> str:
        if absent := [name for name in cls.depends if not named_file(name, cls.manifest.parent)]:
            return f"not found: {absent[0]}"
        for recipe in cls.recipes.values():
            if unset := recipe.mentions("variable") - os.environ.keys():
                return f"not found; set {min(unset)} to where it is installed"
            for command in recipe.commands:
                found = executable(command[0], cls.manifest.parent)
                if not (found and os.access(found, os.X_OK)):
                    return f"{command[0]} is not executable" if found else f"not found: {command[0]}"
        return ""

    @classmethod
    @cache
    def versions(cls) -> dict[str, str | None]:
        if cls.missing() or isinstance(cls.version, str):
            return {cls.name: None if cls.missing() else str(cls.version)}
        try:
            command = arguments(cls.version, cls.manifest.parent, {"here": cls.manifest.parent})
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        except (OSError, subprocess.TimeoutExpired):
            return {cls.name: "unknown"}
        return {cls.name: (done.stdout or done.stderr).decode(errors="replace").strip().partition("\n")[0][:100]}

    @classmethod
    @cache
    def code_digest(cls) -> str:
        content = yaml.safe_load(cls.manifest.read_bytes())
        return digest(repr(content), sorted(map(_file_digest, cls.files())), syntax_digest(Path(__file__)))

    @classmethod
    def export(cls, workload: str, graph: Graph) -> Path:
        return exported(graph, cls.recipes[workload].reads)

    def prepare(self, graph: Graph) -> None:
        self.graph, self.recipe = graph, self.recipes[self.workload]
        for key, wanted in self.recipe.only.items():
            if (self.params | {"directed": graph.directed}).get(key) != wanted:
                raise Declined(f"it solves only {key}={wanted}".lower())
        if self.recipe.reads.endswith("edge-list") and "vertices" not in self.recipe.mentions():
            last = graph.vertices - 1
            if not graph.degrees()[last] and graph.targets.max(initial=-1) < last:
                raise Declined("the last vertex is isolated, which an edge list cannot say; pass {vertices}")
        self.prepared = tempfile.TemporaryDirectory()
        edges = len(graph.extras["triples"]) if "triples" in graph.extras else graph.edges
        self.values = self.params | self.settings
        self.values |= {"vertices": graph.vertices, "edges": edges, "arcs": graph.arcs, "directed": int(graph.directed)}
        self.values |= {"steps": math.ceil(self.values.get("epochs", 1) * edges / self.values.get("batch", 1))}
        self.values |= {"ranks": self.ranks, "threads": self.threads, "graph": self.job["exported"]}
        self.values |= {"here": self.recipe.here, "prepared": self.prepared.name}
        if self.recipe.prepare:
            self._call(self.recipe.prepare, self.values | {"folder": self.prepared.name})

    def run(self, query: dict[str, Any]) -> Answer:
        """Each run has an empty folder, so that no answer can be left from another."""
        recipe, scratch = self.recipe, tempfile.TemporaryDirectory()
        values = self.values | query | {key: query[key] + recipe.first_id for key in self.job["vertex_keys"]}
        values |= {"folder": scratch.name, "answer": Path(scratch.name, "answer")}
        for name, text in recipe.files.items():
            Path(scratch.name, name).write_text(filled(text, values), encoding="utf-8")
        start = perf_counter()
        self._call(recipe.command, values, self.job["launcher"] if self.mpi else [])
        if recipe.seconds:
            self.own_seconds = self._reported_seconds(Path(scratch.name), perf_counter() - start)
        if recipe.finish:
            start = perf_counter()
            self._call(recipe.finish, values)
            self.own_seconds = self.own_seconds and self.own_seconds + perf_counter() - start
        return Evidence(lambda: self._answer(Path(scratch.name), values))

    def _call(self, command: list[str], values: dict[str, Any], launcher: list[str] | None = None) -> None:
        peak = call(arguments(command, self.recipe.here, values), Path(values["folder"]), launcher or [])
        self.own_peak = max(self.own_peak or 0, peak)

    def _reported_seconds(self, folder: Path, wall: float) -> float:
        """Each pattern gives its greatest match, the slowest rank's. A time rounded to zero is one last digit."""
        total, output = 0.0, printed_in(folder)
        for pattern in self.recipe.seconds:
            try:
                printed = max(Decimal(found[1]) for found in re.finditer(pattern, output, re.MULTILINE))
            except (ValueError, TypeError, InvalidOperation):
                raise ProgramFault(f"it printed no time that matches {pattern}") from None
            total += float(printed or Decimal(1).scaleb(int(printed.as_tuple().exponent))) * UNITS[self.recipe.unit]
        if not 0 < total <= wall:
            raise ProgramFault(f"it reports {total:g} s for a run that took {wall:.3g} s; check `seconds` and `unit`")
        return total

    def _answer(self, folder: Path, values: dict[str, Any]) -> np.ndarray:
        recipe = self.recipe
        if not recipe.answer:
            raise NoAnswer("it writes no answer")
        # Within its folder, whose own name is then no part of a pattern.
        patterns = [filled(pattern, values | {"folder": ".", "answer": "answer"}) for pattern in recipe.answer]
        groups = [[folder / name for name in sorted(glob(pattern, root_dir=folder))] for pattern in patterns]  # noqa: PTH207
        for pattern, files in zip(recipe.answer, groups, strict=True):
            if not files or not all(map(Path.is_file, files)):
                raise NoAnswer(f"it wrote no answer to {pattern}")
        form, unreached, shape = self.job["answer"]
        return Reader(form, unreached, self.graph, tuple(shape), recipe.first_id, recipe.omitted).read(groups)


def _file_digest(path: Path) -> str:
    if path.suffix == ".py":
        return syntax_digest(path)
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
