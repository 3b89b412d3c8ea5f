"""The files that a suite is made of, laid out so that they work from any folder and name none of the author's."""

import os
import re
import sys
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from edgemark.common.digests import imported_files
from edgemark.common.files import PACKAGE
from edgemark.common.shapes import as_list
from edgemark.data.datasets import LocalFile, resolve
from edgemark.data.download import is_url
from edgemark.harness.suites.document import Document
from edgemark.harness.suites.manifest import SCHEMA as MANIFEST
from edgemark.harness.suites.manifest import build_of
from edgemark.harness.suites.plugins import is_manifest
from edgemark.harness.suites.suite import Suite, included_files, plugin_files, suite_documents
from edgemark.systems.external.recipe import named_file, placeholders

# What is installed there belongs to the machine, not to the study.
_INSTALLED = tuple(map(Path, ("/bin", "/usr", "/opt", sys.prefix)))
_NAMING_FILES = ("build", "command", "prepare", "finish", "version", "depends")


@dataclass
class Sources:
    """By place in the bundle: code and suites, as a file or as rewritten text, and the user's data."""

    root: Path
    code: dict[Path, Path | str] = field(default_factory=dict)
    data: dict[Path, Path] = field(default_factory=dict)
    _elsewhere: dict[Path, int] = field(default_factory=dict)

    def place(self, file: Path) -> Path:
        """Files that are side by side stay so."""
        file = Path(os.path.abspath(file))  # noqa: PTH100
        if file.is_relative_to(self.root):
            return file.relative_to(self.root)
        return Path("elsewhere", str(self._elsewhere.setdefault(file.parent, len(self._elsewhere) + 1)), file.name)

    def reference(self, file: Path, document: Document) -> str:
        return os.path.relpath(self.place(file), self.place(document.path).parent)

    def add(self, document: Document, content: Any) -> None:
        """A file that needs no change keeps its comments."""
        same = content == document.content
        text = document.path if same else yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
        self.code[self.place(document.path)] = text


def gather(suite: Suite, with_data: bool) -> Sources:
    path = suite.path.resolve()
    sources = Sources(Path.cwd() if path.is_relative_to(Path.cwd()) else path.parent)
    top, *included = suite_documents(path)
    for document in included:
        sources.add(document, _suite(document, sources))
    content = _suite(top, sources)
    sources.add(top, content | ({"allow_absent": True} if sources.data and not with_data else {}))
    for plugin in suite.plugins:
        if is_manifest(plugin):
            _add_manifest(Document(plugin, MANIFEST), sources)
        else:
            sources.code |= {sources.place(f): f for f in imported_files(plugin) if not f.is_relative_to(PACKAGE)}
    return sources


def _suite(document: Document, sources: Sources) -> dict[str, Any]:
    content, beside = deepcopy(document.content), document.path.parent

    def data(text: str) -> str:
        if is_url(text):  # A reviewer must not get the author's password.
            return re.sub(r"//[^/]*@", "//", text, count=1)
        if text.startswith("knn:"):
            return re.sub(r"(?<=vectors=)[^,]+", lambda given: data(given[0]), text)
        if not any(os.path.exists(path) for path in (beside / os.path.expanduser(text), text)):  # noqa: PTH110, PTH111
            return text
        dataset = resolve(text, beside=beside)
        if not isinstance(dataset, LocalFile):
            return text
        inner = dataset.path if dataset.path.is_dir() else dataset.path.parent
        folder = sources.place(dataset.path) if dataset.path.is_dir() else sources.place(dataset.path).parent
        sources.data |= {folder / file.relative_to(inner): file for file in dataset.files()}
        # A bare word would be taken for a misspelt name where its file is absent.
        reference = sources.reference(dataset.path, document)
        return reference if re.search("[./]", reference) else f"./{reference}"

    named = content.get("datasets", {})
    for name, given in named.items():
        files = (
            {key: data(given[key]) for key in ("from", "labels") if key in given} if isinstance(given, dict) else None
        )
        named[name] = data(given) if files is None else given | files
    for experiment in content.get("experiments", []):
        experiment["datasets"] = _each(experiment["datasets"], lambda name: name if name in named else data(name))
    if "plugins" in content:
        content["plugins"] = [sources.reference(file, document) for file in plugin_files(document)]
    if any(
        not file.resolve().is_relative_to(sources.root) or Path(p).is_absolute() for p, file in included_files(document)
    ):
        content["include"] = [sources.reference(file, document) for _, file in included_files(document)]
    return dict(content)


def _add_manifest(document: Document, sources: Sources) -> None:
    """What its build step makes is left out, so that a reviewer runs the source that they can read."""
    build = build_of(document)
    made = {file.resolve() for file in build.made()} if build else set()

    def word(text: Any) -> Any:
        if isinstance(text, list):
            return _each(text, word)
        file = named_file(text, document.path.parent) if isinstance(text, str) else None
        if not file or any(placeholders(text, "variable")):
            return text
        if not file.is_relative_to(document.path.parent) and any(map(file.is_relative_to, _INSTALLED)):
            return text
        carried = imported_files(file) if file.suffix == ".py" else [file]
        sources.code |= {
            sources.place(f): f for f in carried if not f.is_relative_to(PACKAGE) and f.resolve() not in made
        }
        reference = sources.reference(file, document)
        return text if os.path.normpath(text.replace("{here}", ".")) == reference else reference

    def recipe(given: Any) -> Any:
        if isinstance(given, list):
            return _each(given, word)
        return {key: _each(value, word) if key in _NAMING_FILES else value for key, value in given.items()}

    for file in build.sources() if build else []:
        if file.is_relative_to(document.path.parent) and file.resolve() not in made:
            sources.code[sources.place(file)] = file
    recipes = {name: recipe(given) for name, given in document.content["workloads"].items()}
    sources.add(document, recipe(document.content) | {"workloads": recipes})


def _each(given: Any, change: Callable[[Any], Any]) -> Any:
    return list(map(change, as_list(given))) if isinstance(given, list) else change(given)
