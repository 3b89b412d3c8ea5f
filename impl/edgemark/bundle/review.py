"""What a reviewer is told before anything of a bundle runs. Its files are only read."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from edgemark.bundle.archive import Index
from edgemark.common.digests import imported_files
from edgemark.common.files import PACKAGE
from edgemark.common.shapes import as_list
from edgemark.harness.suites.document import Document
from edgemark.harness.suites.manifest import SCHEMA, SHIPPED, build_of, commands_of, variables_of
from edgemark.harness.suites.plugins import is_manifest
from edgemark.harness.suites.suite import plugin_files, suite_documents
from edgemark.records.record import Record
from edgemark.systems.base import installed_version
from edgemark.systems.external.recipe import executable

_FOUNDATIONS = ("edgemark", "numpy", "numba", "mpi4py", "mpich")


def absences(index: Index, records: list[Record], folder: Path) -> Iterator[str]:
    used = {
        name for record in records if record["status"] == "ok" for name in record["provenance"].get("libraries", ())
    }
    pinned = {name.lower(): version for name, version in index["packages"].items()}
    for name in sorted(pinned.keys() & {*_FOUNDATIONS, *map(str.lower, used)}):
        if (found := installed_version(name)) != pinned[name]:
            yield f"{name} {pinned[name]}: " + (f"{found} is installed instead" if found else "not installed")
    for name, facts in index["datasets"].items():
        if lacking := [folder / file for file in facts["files"] if not (folder / file).exists()]:
            yield f"the dataset {name} (fingerprint {facts['fingerprint']}): put it at {lacking[0]} to have it run"
    for manifest in filter(is_manifest, _plugins(folder / index["suite"])):
        # A program with a build step is not there yet, and needs the tools that make it.
        build = build_of(document := Document(manifest, SCHEMA))
        programs = {command[0] for command in (build.commands if build else commands_of(document))}
        yield from (f"the program {name}" for name in sorted(programs) if not executable(name, manifest.parent))


def outside_code(index: Index, folder: Path) -> Iterator[str]:
    """From the suite's own files, not from what the index says of them."""
    for plugin in _plugins(folder / index["suite"]):
        if is_manifest(plugin):
            build = build_of(document := Document(plugin, SCHEMA))
            yield from (f"{plugin.name} builds: {shlex.join(command)}" for command in (build.commands if build else []))
            yield from (f"{plugin.name} sets: {variable}" for variable in variables_of(document))
            yield from (f"{plugin.name}: {shlex.join(command)}" for command in commands_of(document))
        else:
            yield from (
                f"the Python file {f}"
                for f in sorted({plugin, *imported_files(plugin)})
                if not f.is_relative_to(PACKAGE)
            )


def _plugins(suite: Path) -> list[Path]:
    """With the shipped manifests that it names."""
    documents = suite_documents(suite)
    experiments = [experiment for document in documents for experiment in document.content.get("experiments", [])]
    named = {name for experiment in experiments for name in as_list(experiment.get("systems", []))}
    shipped = [manifest for manifest in sorted(SHIPPED.glob("*.yaml")) if manifest.stem in named]
    return list(dict.fromkeys([*(file for document in documents for file in plugin_files(document)), *shipped]))
