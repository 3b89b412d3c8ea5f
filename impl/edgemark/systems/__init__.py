"""Adapters, a file each."""

import importlib.util
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from edgemark.common.digests import digest
from edgemark.common.errors import InputError
from edgemark.systems.base import System
from edgemark.systems.faiss import Faiss
from edgemark.systems.graphblas import GraphBLAS
from edgemark.systems.igraph import IGraph
from edgemark.systems.networkit import NetworKit
from edgemark.systems.pregel import PregelSystem
from edgemark.systems.pynndescent import PyNNDescent
from edgemark.systems.rptrees import RPTrees
from edgemark.systems.scipy import SciPy
from edgemark.systems.sklearn import ScikitLearn
from edgemark.systems.store import StoreSystem

# Of our systems for a workload, the fastest comes first, and is the default.
SYSTEMS: dict[str, type[System]] = {
    system.name: system
    for system in (
        PregelSystem,
        RPTrees,
        StoreSystem,
        GraphBLAS,
        IGraph,
        NetworKit,
        SciPy,
        Faiss,
        PyNNDescent,
        ScikitLearn,
    )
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
    classes = [item for item in vars(module).values() if isinstance(item, type) and issubclass(item, System)]
    return [system for system in classes if system.__module__ == spec.name and "name" in vars(system)]
