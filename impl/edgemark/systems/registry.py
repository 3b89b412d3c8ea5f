"""Every adapter in the folders here. A rank imports only its own."""

from edgemark.common.discovery import modules_of, named_subclasses
from edgemark.systems.base import KINDS, System

_MODULES = [module for folder in KINDS for module in modules_of(f"edgemark.systems.{folder}")]
_BUILT_IN = [system for module in _MODULES for system in named_subclasses(module, System)]
# The first of ours that solves a workload is its default.
SYSTEMS: dict[str, type[System]] = {
    system.name: system for system in sorted(_BUILT_IN, key=lambda system: (not system.ours, system.precedence))
}
