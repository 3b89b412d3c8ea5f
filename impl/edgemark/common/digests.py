"""Short hashes of settings and of source code, by which stored results know that they are current."""

import ast
import json
import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

from edgemark.common.doors import exports, is_door
from edgemark.common.files import PACKAGE

# Our own files are formatted, so each import begins a line. To parse only those is several times quicker.
_OUR_IMPORTS = re.compile(rb"^ *(from edgemark\S* import (?:\([^)]*\)|.*)|import edgemark.*)", re.MULTILINE)


def digest(*parts: object) -> str:
    return sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:12]


def source_digest(*files: Path) -> str:
    """Hash these Python files, and all that they import from edgemark or from files beside them."""
    return digest(sorted(_scan(file)[0] for file in imported_files(*files)))


def imported_files(*files: Path) -> set[Path]:
    """Those of `source_digest`, these files included."""
    reached, waiting = set(), [file for file in files if file.is_file()]
    while waiting:
        file = waiting.pop()
        if file not in reached:
            reached.add(file)
            waiting += _scan(file)[1]
    return reached


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, which is several times slower for visiting every expression too."""
    for block in "body", "orelse", "handlers", "finalbody", "cases":
        for statement in getattr(node, block, ()):
            yield statement
            yield from _statements(statement)


def _whole(module: str) -> list[str]:
    return [module, *exports(module).values()]


@cache
def _scan(file: Path) -> tuple[str, list[Path]]:
    """A file's hash, and the files that it imports. A door leads only to the names that are taken from it."""
    source, is_ours = file.read_bytes(), file.is_relative_to(PACKAGE)
    modules = []
    try:
        tree = ast.parse(b"\n".join(_OUR_IMPORTS.findall(source)) if is_ours else source)
    except (SyntaxError, ValueError):  # It imports nothing, and running it will say why.
        tree = ast.parse("")
    for node in () if is_door(file) else _statements(tree):
        if isinstance(node, ast.Import):
            modules += [module for alias in node.names for module in _whole(alias.name)]
        elif isinstance(node, ast.ImportFrom):
            package, behind = [node.module] if node.module else [], exports(node.module or "")
            modules += package
            for alias in node.names:
                modules += _whole(behind.get(alias.name) or ".".join([*package, alias.name]))
    imported = [found for module in modules if module.split(".")[0] == "edgemark" for found in _files_of(module)]
    if not is_ours:
        imported += (found for module in modules for found in _files_in(file.parent, module))
    return sha256(source).hexdigest(), imported


@cache
def _files_of(module: str) -> list[Path]:
    return _files_in(PACKAGE.parent, module)


def _files_in(folder: Path, module: str) -> list[Path]:
    stem = folder.joinpath(*module.split("."))
    return list(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]))
