"""Suites: YAML files of experiments, checked whole before anything runs, and expanded to cells."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from edgemark.common.errors import InputError, look_up, unknown
from edgemark.common.files import BUNDLED
from edgemark.data.dataset import Dataset
from edgemark.data.datasets import resolve
from edgemark.harness.cell import DEFAULT_REPEATS, Cell, Limits, split_settings, threads_for
from edgemark.harness.document import Document
from edgemark.parallel.threads import usable_cores
from edgemark.systems import with_plugins
from edgemark.systems.base import System
from edgemark.workloads import WORKLOADS
from edgemark.workloads.base import Workload

SUITES = BUNDLED / "workflow" / "suites"
SCHEMA = BUNDLED / "workflow" / "schemas" / "suite.yaml"
MOST_CELLS = 100_000
# Folders under results/ that belong to no suite.
_RESERVED = ("runs", "reference")


@dataclass
class Suite:
    name: str
    path: Path
    # What to give as `suite=` to run it again.
    reference: str
    title: str
    description: str
    fresh: bool
    targets: list[dict[str, Any]]
    systems: dict[str, type[System]]
    datasets: dict[str, Dataset] = field(default_factory=dict)
    # In the order of running: systems alternate within a problem, round after round.
    cells: list[Cell] = field(default_factory=list)
    # (workload, system) pairs that were asked for and left out, with the reason.
    declined: dict[tuple[str, str], str] = field(default_factory=dict)


def bundled_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SUITES.glob("*.yaml"))}


def suite_file(reference: str) -> Path:
    if reference in bundled_suites():
        return bundled_suites()[reference]
    if Path(reference).is_file():
        return Path(reference)
    if Path(reference).suffix or "/" in reference:
        raise InputError(f"there is no suite file '{reference}'")
    raise unknown("suite", reference, bundled_suites())


def load_suite(reference: str) -> Suite:
    path = suite_file(reference)
    if path.stem in _RESERVED or path.stem.startswith("."):
        raise InputError(f"a suite cannot be called '{path.stem}'; rename {path}")
    document = Document(path, SCHEMA)
    top = document.content
    plugins = tuple((path.parent / file).resolve() for file in top.get("plugins", []))
    with document.at("plugins"):
        systems = with_plugins(plugins)
    suite = Suite(
        name=path.stem,
        path=path,
        reference=path.name if path.is_absolute() and reference not in bundled_suites() else reference,
        title=top.get("title", path.stem),
        description=top.get("description", ""),
        fresh=top.get("fresh", False),
        targets=top.get("targets", []),
        systems=systems,
    )
    named = {}
    for label, given in top.get("datasets", {}).items():
        spec = given if isinstance(given, dict) else {"from": given}
        with document.at("datasets", label):
            dataset = resolve(spec["from"], spec.get("directed"), spec.get("columns"), spec.get("labels"), path.parent)
        named[str(label)] = replace(dataset, name=str(label))

    cells: dict[str, Cell] = {}
    for number in range(len(top["experiments"])):
        for cell in _Experiment(document, number, suite, named).cells():
            cells.setdefault(repr((_problem(cell), str(cell), cell.round)), replace(cell, plugins=plugins))
            if len(cells) > MOST_CELLS:
                raise InputError(f"{path}: the suite has more than the limit of {MOST_CELLS:,} runs")
    if not cells:
        raise InputError(f"{path}: none of the systems can run any of the workloads")
    problems = {problem: place for place, problem in enumerate(dict.fromkeys(map(_problem, cells.values())))}
    suite.cells = sorted(cells.values(), key=lambda cell: (problems[_problem(cell)], cell.round))
    for number, target in enumerate(suite.targets):
        with document.at("targets", number):
            for name in as_list(target["workloads"]):
                look_up("workload", name, WORKLOADS)
            for name in as_list(target["datasets"]):
                look_up("dataset", name, suite.datasets)
            for name in as_list(target.get("rival", [])):
                look_up("system", name, systems)
    return suite


def as_list(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _problem(cell: Cell) -> tuple[str, str, str]:
    return cell.workload.name, cell.dataset.name, repr(cell.params)


class _Experiment:
    """One entry of `experiments`. What it does not say, the top of the suite does."""

    def __init__(self, document: Document, number: int, suite: Suite, named: dict[str, Dataset]) -> None:
        self.suite, self.document, self.place = suite, document, ("experiments", number)
        self.given = document.content | {"datasets": []} | document.content["experiments"][number]
        with document.at(*self.place, "workloads"):
            self.workloads = [look_up("workload", name, WORKLOADS) for name in self.listed("workloads")]
        with document.at(*self.place, "systems"):
            self.systems = [look_up("system", name, suite.systems) for name in self.listed("systems", [*suite.systems])]
        with document.at(*self.place, "datasets"):
            self.datasets = [self._dataset(name, named) for name in self.listed("datasets")]

    def listed(self, key: str, default: Any = None) -> list[Any]:
        return as_list(self.given.get(key, default))

    def cells(self) -> Iterator[Cell]:
        limits = Limits(seconds=float(self.given.get("timeout", Limits.seconds)))
        if "memory" in self.given:
            limits = replace(limits, bytes=int(self.given["memory"] * 2**30))
        repeats, rounds = int(self.given.get("repeats", DEFAULT_REPEATS)), int(self.given.get("rounds", 1))
        self._check_keys()
        for dataset, workload, system in product(self.datasets, self.workloads, self.systems):
            if workload.name not in system.workloads:
                if workload.name in system.declines or "systems" in self.given:
                    reason = system.declines.get(workload.name, "it does not solve this workload")
                    self.suite.declined[workload.name, system.name] = reason
                continue
            grid = product(
                self._settings(workload, system), self._shapes(workload, system), self.listed("device", "cpu")
            )
            for ((params, options), (ranks, threads), device), round_ in product(grid, range(rounds)):
                yield Cell(workload, system, dataset, params, options, ranks, threads, device, repeats, round_, limits)

    def _dataset(self, name: str, named: dict[str, Dataset]) -> Dataset:
        dataset = named.get(name) or resolve(name, beside=self.document.path.parent, also_known=named)
        if self.suite.datasets.setdefault(dataset.name, dataset) != dataset:
            raise InputError(f"two datasets are called '{dataset.name}'; name them under the suite's `datasets`")
        return dataset

    def _check_keys(self) -> None:
        known = {key for workload in self.workloads for system in self.systems for key in _keys(workload, system)}
        for key in self.given.get("set", {}).keys() - known:
            with self.document.at(*self.place, "set", key):
                raise unknown("parameter", key, known)

    def _settings(self, workload: Workload, system: type[System]) -> list[tuple[dict[str, Any], dict[str, Any]]]:
        """A key applies wherever it is known, and a list of values makes a cell of each."""
        known = _keys(workload, system)
        choices = {key: as_list(values) for key, values in self.given.get("set", {}).items() if key in known}
        with self.document.at(*self.place, "set"):
            combinations = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
            return [split_settings(workload, system, given) for given in combinations]

    def _shapes(self, workload: Workload, system: type[System]) -> Iterator[tuple[int, int]]:
        """Ranks and threads. A system runs on one of either where it cannot use more."""
        for ranks in _counts(self.listed("ranks", 1), usable_cores()) if system.distributed else [1]:
            for threads in _counts(self.listed("threads", "all"), max(usable_cores() // ranks, 1)):
                yield ranks, threads_for(workload, system, ranks, threads)


def _keys(workload: Workload, system: type[System]) -> set[str]:
    return {*workload.parameters, *system.options.get(workload.name, {})}


def _counts(listed: list[Any], cores: int) -> list[int]:
    words = {"all": [cores], "doubling": [*(2**power for power in range(cores.bit_length())), cores]}
    return sorted({int(count) for item in listed for count in words.get(item, [item])})
