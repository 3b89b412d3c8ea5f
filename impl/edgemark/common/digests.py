"""Short hashes of settings and of source code, by which stored results know that they are current."""

import ast
import json
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

from edgemark.common.doors import exports, is_door
from edgemark.common.files import PACKAGE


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
    source = file.read_bytes()
    modules = []
    try:
        tree = ast.parse(source)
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
    imported: list[Path] = []
    for module in modules:
        if module.split(".")[0] == "edgemark":
            stem = PACKAGE.parent.joinpath(*module.split("."))
        elif not file.is_relative_to(PACKAGE):
            stem = file.parent.joinpath(*module.split("."))
        else:
            continue
        imported += filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"])
    return sha256(source).hexdigest(), imported
