"""Hashes of what source code does, which its comments, docstrings and layout do not change."""

import ast
from functools import cache
from hashlib import sha256
from pathlib import Path

from edgemark.common.digests import digest, imported_files


def syntax_digest(*files: Path) -> str:
    """Of these Python files, and all that they import from edgemark or from files beside them."""
    return digest(sorted(map(file_syntax, imported_files(*files))))


@cache
def file_syntax(file: Path) -> str:
    source = file.read_bytes()
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # Running it will say why.
        return sha256(source).hexdigest()
    _drop_docstrings(tree)
    return sha256(ast.dump(tree).encode()).hexdigest()


def _drop_docstrings(node: ast.AST) -> None:
    if isinstance(body := getattr(node, "body", None), list):
        body[:] = [line for line in body if not (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))]
        for statement in body:
            _drop_docstrings(statement)
