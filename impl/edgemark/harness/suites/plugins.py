"""The workloads and systems that a suite may name: built in, installed beside edgemark, or from its own files."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

from edgemark.common.discovery import installed_module, loaded_file, named_subclasses
from edgemark.common.errors import InputError, look_up
from edgemark.harness.suites.manifest import load_manifest, shipped_manifests
from edgemark.systems.base import System
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.base import Workload
from edgemark.workloads.builtin import WORKLOADS

ENTRY_POINTS = "edgemark.plugins"


@dataclass(frozen=True)
class Registry:
    workloads: dict[str, Workload]
    systems: dict[str, type[System]]

    def system_for(self, workload: Workload, name: str | None, device: str) -> type[System]:
        """The one that is named, or else the first of ours that solves it."""
        solvers = [system for system in self.systems.values() if workload.name in system.workloads]
        if not (name or solvers):
            raise InputError(f"no system solves {workload.name}")
        if not name:
            return min(solvers, key=lambda system: (not system.ours, not system.runs_on(device, workload.name)))
        system = look_up("system", name, self.systems)
        if system not in solvers:
            reason = system.declines.get(workload.name, f"it solves {', '.join(system.workloads)}")
            raise InputError(f"{system.name} cannot run {workload.name}: {reason}")
        return system


def is_manifest(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml")


def registry(files: Iterable[Path] = ()) -> Registry:
    """`files` are Python plug-ins and manifests. A user's system replaces an optional one of its name."""
    files = list(dict.fromkeys(file.resolve() for file in files))
    modules = {f"the entry point {p.name}": installed_module(p) for p in entry_points(group=ENTRY_POINTS)}
    modules |= {str(file): loaded_file(file) for file in files if not is_manifest(file)}
    workloads, systems = dict(WORKLOADS), {name: s for name, s in SYSTEMS.items() if not s.optional}
    for origin, module in modules.items():
        for workload in named_subclasses(module, Workload):
            workloads[_unused("workload", workload.name, workloads, origin)] = workload()
        for system in named_subclasses(module, System):
            systems[_unused("system", system.name, systems, origin)] = system
    for file in filter(is_manifest, files):
        system = load_manifest(file, workloads)
        systems[_unused("system", system.name, systems, str(file))] = system
    return Registry(workloads, SYSTEMS | shipped_manifests() | systems)


def _unused(kind: str, name: str, taken: Iterable[str], origin: str) -> str:
    if name in taken:
        raise InputError(f"{origin}: there is a {kind} called '{name}' already")
    return name
