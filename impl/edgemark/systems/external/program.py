"""Any executable as a system. A subclass is made for each manifest."""

import math
import os
import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import cache
from glob import glob
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import Any, ClassVar

import numpy as np
import yaml

from edgemark.common.digests import digest
from edgemark.common.syntax import syntax_digest
from edgemark.graph.csr import Graph
from edgemark.systems.base import Answer, Declined, Evidence, NoAnswer, System
from edgemark.systems.external.answers import Reader
from edgemark.systems.external.build import Build, BuildFault, commit_of, pathless, sha256_of
from edgemark.systems.external.calling import ProgramFault, call, printed_in, start_starter
from edgemark.systems.external.exports import exported
from edgemark.systems.external.recipe import UNITS, Recipe, arguments, executable, filled, named_file, placeholders

# Of what a program printed, the record keeps so many characters from the end.
_KEPT = 2000


class Program(System):
    manifest: ClassVar[Path]
    recipes: ClassVar[dict[str, Recipe]]
    mpi: ClassVar[bool]
    # A command that prints the version, or the version itself.
    version: ClassVar[list[str] | str]
    # Files that the commands do not name, and whose change should rerun the runs.
    depends: ClassVar[list[str]]
    build: ClassVar[Build | None]
    starts_ranks, rehearses = True, False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.phases: dict[str, list[float]] = defaultdict(list)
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
    @cache
    def _built(cls) -> tuple[dict[str, Any], str]:
        """The compiler and flags, or why there is no program. All that looks at its files asks this first."""
        if not cls.build:
            return {}, ""
        texts = [*(word for command in cls.build.commands for word in command), *cls.build.environment.values()]
        if unset := set(placeholders(" ".join(texts), "variable")) - os.environ.keys():
            return {}, f"its build needs {min(unset)} to be set"
        try:
            return cls.build.ensure(cls.files), ""
        except (BuildFault, OSError) as fault:
            return {}, f"its build failed: {fault}"

    @classmethod
    @cache
    def making(cls) -> dict[str, Any]:
        if cls.missing():
            return {}
        programs = filter(None, (executable(r.command[0], cls.manifest.parent) for r in cls.recipes.values()))
        binaries = [*programs, *(cls.build.made() if cls.build else [])]
        return cls._built()[0] | {
            "commands": [pathless(shlex.join(command)) for command in (cls.build.commands if cls.build else [])],
            "commit": None if cls.optional else commit_of(cls.manifest.parent),
            "sha256": {file.name: sha256_of(file) for file in binaries if file.is_file()},
            "environment": {name: pathless(text) for r in cls.recipes.values() for name, text in r.environment.items()},
        }

    @classmethod
    def missing(cls) -> str:
        if fault := cls._built()[1]:
            return fault
        if absent := [name for name in cls.depends if not named_file(name, cls.manifest.parent)]:
            return f"not found: {absent[0]}"
        of_version = set(placeholders(" ".join(cls.version), "variable") if isinstance(cls.version, list) else ())
        for recipe in cls.recipes.values():
            if unset := (recipe.mentions("variable") | of_version) - os.environ.keys():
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
        content, built = yaml.safe_load(cls.manifest.read_bytes()), cls._built()
        files = [*cls.files(), *(cls.build.sources() if cls.build else [])]
        return digest(repr(content), built, sorted(map(_file_digest, files)), syntax_digest(Path(__file__)))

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
        if recipe.seconds or recipe.phases or recipe.counters:
            self._read_figures(Path(scratch.name), perf_counter() - start)
        if recipe.finish:
            start = perf_counter()
            self._call(recipe.finish, values)
            self.own_seconds = self.own_seconds and self.own_seconds + perf_counter() - start
        return Evidence(lambda: self._answer(Path(scratch.name), values))

    def _call(self, command: list[str], values: dict[str, Any], launcher: list[str] | None = None) -> None:
        folder, variables = Path(values["folder"]), {n: filled(t, values) for n, t in self.recipe.environment.items()}
        try:
            peak = call(arguments(command, self.recipe.here, values), folder, launcher or [], variables)
        except ProgramFault:
            self._keep_output(folder)
            raise
        self.own_peak = max(self.own_peak or 0, peak)

    def _keep_output(self, folder: Path) -> None:
        """All of it for the run's log, and its end for the record."""
        print(output := printed_in(folder).strip(), flush=True)
        kept = output if len(output) <= _KEPT else "…\n" + output[-_KEPT:].split("\n", 1)[-1]
        Path(self.job["output"]).write_text(kept, encoding="utf-8")

    def _read_figures(self, folder: Path, wall: float) -> None:
        """Of a time's matches the greatest counts, the slowest rank's, and a counter's are added up."""
        recipe, output = self.recipe, printed_in(folder)

        def matches(what: str, pattern: str) -> list[Decimal]:
            with suppress(TypeError, InvalidOperation):
                numbers = [Decimal(found[1]) for found in re.finditer(pattern, output, re.MULTILINE)]
                if numbers and all(math.isfinite(number) for number in numbers):
                    return numbers
            self._keep_output(folder)
            raise ProgramFault(f"it printed no {what} that matches {pattern}")

        if times := [max(matches("time", pattern)) for pattern in recipe.seconds]:
            # A time that is rounded to zero is one last digit.
            total = sum(float(t or Decimal(1).scaleb(int(t.as_tuple().exponent))) for t in times) * UNITS[recipe.unit]
            if not 0 < total <= wall:
                self._keep_output(folder)
                raise ProgramFault(
                    f"it reports {total:g} s for a run that took {wall:.3g} s; check `seconds` and `unit`"
                )
            self.own_seconds = total
        for name, pattern in recipe.phases.items():
            (taken := self.phases[name]).append(float(max(matches(f"phase {name}", pattern))) * UNITS[recipe.unit])
            self.reported[f"phase_{name}_seconds"] = fmean(taken[1:] or taken)
        for name, pattern in recipe.counters.items():
            count = sum(matches(f"counter {name}", pattern))
            self.comm.counters[name] += int(count) if count == int(count) else float(count)  # type: ignore[assignment]

    def _answer(self, folder: Path, values: dict[str, Any]) -> np.ndarray:
        recipe = self.recipe
        self._keep_output(folder)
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
    return syntax_digest(path) if path.suffix == ".py" else sha256_of(path)
