"""Adapters, a file each."""

import importlib.util
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from edgemark.common.digests import digest
from edgemark.common.discovery import modules_of, named_subclasses
from edgemark.common.errors import InputError
from edgemark.systems.base import System

_BUILT_IN = [system for module in modules_of(__name__) for system in named_subclasses(module, System)]
# The first of ours that solves a workload is its default.
SYSTEMS: dict[str, type[System]] = {
    system.name: system for system in sorted(_BUILT_IN, key=lambda system: (not system.ours, system.precedence))
}


def with_plugins(files: Iterable[Path]) -> dict[str, type[System]]:
    """The built-in systems, and those that these Python files define."""
    systems = dict(SYSTEMS)
    for file in files:
        for system in _defined_in(file.resolve()):
            if systems.setdefault(system.name, system) is not system:
                raise InputError(f"{file}: there is a system called '{system.name}' already")
    return systems


@cache
def _defined_in(file: Path) -> list[type[System]]:
    spec = importlib.util.spec_from_file_location(f"edgemark_plugin_{digest(file)}", file)
    if not (file.is_file() and spec and spec.loader):
        raise InputError(f"the plug-in {file} is not a Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"the plug-in {file} cannot be loaded: {type(error).__name__}: {error}") from error
    return named_subclasses(module, System)
