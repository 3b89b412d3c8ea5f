"""An engine's door is its `__init__.py`: all that code outside its folder may import.

A door lists its names as imports under `if TYPE_CHECKING`, and each is imported when it is first asked for. So a
launch loads, and a record's key covers, only the code behind the names that it uses.
"""

import ast
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from edgemark.common.files import PACKAGE


def is_door(file: Path) -> bool:
    return file.name == "__init__.py" and file.parent.parent == PACKAGE / "engines"


@cache
def exports(module: str) -> dict[str, str]:
    """The module that defines each of a door's names. What is not a door has none."""
    file = PACKAGE.parent.joinpath(*module.split("."), "__init__.py")
    if not (is_door(file) and file.is_file()):
        return {}
    imports = [node for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.ImportFrom)]
    inside = [node for node in imports if str(node.module).startswith(module)]
    return {alias.name: str(node.module) for node in inside for alias in node.names}


def on_first_use(door: str) -> Callable[[str], Any]:
    """The `__getattr__` of the module `door`."""

    def find(name: str) -> Any:
        if name not in exports(door):
            raise AttributeError(f"module '{door}' has no attribute '{name}'")
        return getattr(import_module(exports(door)[name]), name)

    return find
