"""Finding what a package's files define, so that adding one edits no list."""

import importlib
import pkgutil
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def modules_of(package: str) -> list[ModuleType]:
    names = (found.name for found in pkgutil.iter_modules(importlib.import_module(package).__path__))
    return [importlib.import_module(f"{package}.{name}") for name in names]


def named_subclasses(module: ModuleType, base: type[T]) -> list[type[T]]:
    """Those that the module itself defines, and gives a `name`."""
    classes = [item for item in vars(module).values() if isinstance(item, type) and issubclass(item, base)]
    return [item for item in classes if item.__module__ == module.__name__ and "name" in vars(item)]
