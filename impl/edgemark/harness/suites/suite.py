"""Suites: YAML files of experiments, checked whole before anything runs, and expanded to specs."""

import math
import re
from collections import ChainMap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import filterfalse, islice, product
from pathlib import Path
from typing import Any

from edgemark.analysis.measures import BY_NAME
from edgemark.analysis.scaling import COUNTS
from edgemark.common.discovery import loaded_file
from edgemark.common.errors import InputError, look_up, unknown
from edgemark.common.files import BUNDLED
from edgemark.common.parameters import Settings, memory_bytes
from edgemark.common.shapes import as_list
from edgemark.data.absent import Absent
from edgemark.data.dataset import Dataset
from edgemark.data.datasets import Generated, NoSuchFile, resolve
from edgemark.data.graphalytics import published_parameters
from edgemark.harness.sites.site import Site, here
from edgemark.harness.suites.document import DEEPEST, Document
from edgemark.harness.suites.plugins import is_manifest, registry
from edgemark.harness.suites.sizing import adapted
from edgemark.harness.suites.spec import DEFAULT_REPEATS, DEFAULT_ROUNDS, Limits, RunSpec, split_settings, threads_for
from edgemark.systems.base import System
from edgemark.workloads.base import Workload

SUITES = BUNDLED / "workflow" / "suites"
SCHEMA = BUNDLED / "workflow" / "schemas" / "suite.yaml"
MOST_RUNS = 100_000
# Folders under results/ that belong to no suite. Nor can a name have a brace, which Snakemake takes for a wildcard.
_RESERVED = ("runs", "reference")
_INHERITED = ("repeats", "rounds", "timeout", "memory")
_COUNT = rf"\b({'|'.join(COUNTS)})=(\d+)\b"


@dataclass
class Suite:
    name: str
    path: Path
    # It, and those that it includes.
    files: list[Path]
    # What to give as `suite=` to run it again.
    reference: str
    title: str
    description: str
    fresh: bool
    # Whether a missing file of the user's is left out, as a download that fails is.
    allow_absent: bool
    # Dollars for an hour of the machine.
    price: float | None
    # The `latency` in seconds and `bandwidth` in bytes a second that projections assume.
    network: dict[str, float] | None
    site: Site
    plugins: tuple[Path, ...]
    workloads: dict[str, Workload]
    systems: dict[str, type[System]]
    # The names under its key `ours`.
    ours: list[str]
    # With the defaults of their files filled in.
    experiments: list[dict[str, Any]] = field(default_factory=list)
    targets: list[dict[str, Any]] = field(default_factory=list)
    claims: list[dict[str, Any]] = field(default_factory=list)
    # Whether the report judges the published claims too.
    published_claims: bool = False
    # Under `systems` and `datasets`, what the report calls them, in its order.
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    datasets: dict[str, Dataset] = field(default_factory=dict)
    # In the order of running: systems alternate within a problem, round after round.
    specs: list[RunSpec] = field(default_factory=list)
    # (workload, system) pairs that were asked for and left out, with the reason.
    declined: dict[tuple[str, str], str] = field(default_factory=dict)

    def sides_with(self, system: type[System]) -> bool:
        """Whether the report speaks of it as ours."""
        return system.name in self.ours if self.ours else system.ours


def bundled_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SUITES.glob("*.yaml"))}


def suite_file(reference: str) -> Path:
    if (path := bundled_suites().get(reference, Path(reference))).is_file():
        return path
    name, _, setting = reference.partition(":")
    if name in bundled_suites():
        return adapted(bundled_suites()[name], setting)
    if Path(reference).suffix or "/" in reference:
        raise InputError(f"there is no suite file '{reference}'")
    raise unknown("suite", reference, bundled_suites())


def suite_documents(path: Path) -> list[Document]:
    """The suite's file and all that it includes, each once. Reading them runs nothing."""
    documents: dict[Path, Document] = {}

    def read(path: Path, including: set[Path]) -> None:
        document = documents[path.resolve()] = Document(path, SCHEMA)
        including = {*including, path.resolve()}
        for pattern, file in included_files(document):
            if file.resolve() in including or len(including) > DEEPEST:
                with document.at("include"):
                    raise InputError(f"'{pattern}' would include a suite in itself, or more than {DEEPEST} deep")
            if file.resolve() not in documents:
                read(file, including)

    read(path, set())
    return list(documents.values())


def plugin_files(document: Document) -> list[Path]:
    return [(document.path.parent / file).resolve() for file in as_list(document.content.get("plugins", []))]


def load_suite(reference: str, site: Site | None = None) -> Suite:
    path = suite_file(reference)
    if path.stem in _RESERVED or path.stem.startswith(".") or "{" in path.stem:
        raise InputError(f"a suite cannot be called '{path.stem}'; rename {path}")
    documents = suite_documents(path)
    top, anywhere = documents[0].content, ChainMap(*(document.content for document in documents))
    plugins = tuple(file for document in documents for file in plugin_files(document))
    for document in documents:
        with document.at("plugins"):
            for file in filterfalse(is_manifest, plugin_files(document)):
                loaded_file(file)
    known = registry(plugins)
    with documents[0].at("ours"):
        ours = [look_up("system", name, known.systems).name for name in as_list(top.get("ours", []))]
    suite = Suite(
        name=path.stem,
        path=path,
        files=[document.path for document in documents],
        reference=path.name if path.is_absolute() and reference not in bundled_suites() else reference,
        title=top.get("title", path.stem),
        description=top.get("description", ""),
        fresh=top.get("fresh", False),
        allow_absent=top.get("allow_absent", False),
        price=anywhere.get("price"),
        network=anywhere.get("network"),
        plugins=plugins,
        site=site or here(),
        workloads=known.workloads,
        systems=known.systems,
        ours=ours,
    )
    specs: dict[str, RunSpec] = {}
    asked = list(islice((spec for document in documents for spec in _specs(document, suite)), MOST_RUNS + 1))
    if len(asked) > MOST_RUNS:
        raise InputError(f"{path}: the suite has more than the limit of {MOST_RUNS:,} runs")
    for spec in asked:
        specs.setdefault(spec.identity, spec)
    if not specs:
        raise InputError(f"{path}: none of the systems can run any of the workloads")
    for name in set(suite.ours) - {spec.system.name for spec in specs.values()}:
        suite.declined["all", name] = "it is in `ours`, but no experiment has both it and a workload that it solves"
    problems = {problem: place for place, problem in enumerate(dict.fromkeys(s.problem for s in specs.values()))}
    suite.specs = sorted(specs.values(), key=lambda spec: (problems[spec.problem], spec.round))
    for document in documents:
        for number, target in enumerate(document.content.get("targets", [])):
            with document.at("targets", number):
                suite.targets.append(_checked(target, suite))
        for number, claim in enumerate(as_list(document.content.get("claims", []))):
            if claim == "published":
                suite.published_claims = True
                continue
            with document.at("claims", number):
                suite.claims.append(claim | ({"test": _checked(claim["test"], suite)} if "test" in claim else {}))
    suite.labels["systems"] = _labels(documents, "system", suite.systems)
    suite.labels["datasets"] = _labels(documents, "dataset", suite.datasets)
    return suite


def _labels(documents: list[Document], kind: str, known: dict[str, Any]) -> dict[str, str]:
    """The including file has the last word, and no two may end up with one label."""
    labels, places = dict[str, str](), dict[str, Document]()
    for document in documents:
        for name, label in document.content.get("labels", {}).get(f"{kind}s", {}).items():
            with document.at("labels", f"{kind}s", str(name)):
                look_up(kind, str(name), known)
            labels.setdefault(str(name), label)
            places.setdefault(str(name), document)
    for name, label in labels.items():
        if twin := next((other for other in known if other != name and labels.get(other, other) == label), None):
            with places[name].at("labels", f"{kind}s", name):
                raise InputError(f"{name} and {twin} would both be shown as '{label}'")
    return labels


def included_files(document: Document) -> Iterator[tuple[str, Path]]:
    """Each with the pattern that names it."""
    for pattern in as_list(document.content.get("include", [])):
        try:
            files = [Path(pattern)] if Path(pattern).is_absolute() else sorted(document.path.parent.glob(pattern))
        except (ValueError, IndexError, OSError):  # Such as `a**`, `.` and a name that is too long.
            files = []
        if not files:
            with document.at("include"):
                raise InputError(f"there is no suite file '{pattern}' to include")
        yield from ((pattern, file) for file in files)


def _specs(document: Document, suite: Suite) -> Iterator[RunSpec]:
    named = {}
    for label, given in document.content.get("datasets", {}).items():
        entry = given if isinstance(given, dict) else {"from": given}
        with document.at("datasets", label):
            reading = entry.get("directed"), entry.get("columns"), entry.get("labels")
            hints = {key: entry.get(key) for key in ("header", "format", "ids")}
            dataset = _resolved(suite, entry["from"], *reading, document.path.parent, **hints)
            named[str(label)] = replace(dataset, name=str(label))
    for number in range(len(document.content.get("experiments", []))):
        experiment = _Experiment(document, number, suite, named)
        suite.experiments.append(experiment.given)
        yield from experiment.specs()


def _resolved(suite: Suite, text: str, *reading: Any, **hints: Any) -> Dataset:
    try:
        return resolve(text, *reading, **hints)
    except NoSuchFile:
        if not suite.allow_absent:
            raise
        return Absent(re.sub(r"[^=,]*/", "", text), None, None, None)


def _checked(asked: dict[str, Any], suite: Suite) -> dict[str, Any]:
    """A target, or a claim's test."""
    measure = BY_NAME[asked["measure"]]
    for name in as_list(asked["workloads"]):
        if measure.topic not in (None, look_up("workload", name, suite.workloads).topic):
            raise InputError(f"the measure {asked['measure']} has no meaning in {name}")
    if lacking := [key for key in measure.needs if key not in asked]:
        raise InputError(f"the measure {asked['measure']} needs `{lacking[0]}`")
    for name in as_list(asked.get("datasets", [])):
        look_up("dataset", name, suite.datasets)
    sides = (asked.get(side, {}).get("system", []) for side in ("of", "over"))
    for name in (name for names in (asked.get("rival", []), *sides) for name in as_list(names)):
        look_up("system", str(name), suite.systems)
    return asked


class _Experiment:
    """One entry of `experiments`. What it does not say, the top of its file does."""

    def __init__(self, document: Document, number: int, suite: Suite, named: dict[str, Dataset]) -> None:
        self.suite, self.document, self.place = suite, document, ("experiments", number)
        defaults = {key: document.content[key] for key in _INHERITED if key in document.content}
        self.given = defaults | document.content["experiments"][number]
        usual = [name for name, system in suite.systems.items() if system.joins_unnamed() or name in suite.ours]
        with document.at(*self.place, "workloads"):
            self.workloads = [look_up("workload", name, suite.workloads) for name in self.listed("workloads")]
        with document.at(*self.place, "systems"):
            self.systems = [look_up("system", name, suite.systems) for name in self.listed("systems", usual)]
        with document.at(*self.place, "datasets"):
            self.datasets = [self._dataset(name, named) for name in self.listed("datasets")]

    def listed(self, key: str, default: Any = None) -> list[Any]:
        return list(dict.fromkeys(as_list(self.given.get(key, default))))

    def specs(self) -> Iterator[RunSpec]:
        given, site = self.given, self.suite.site
        memory = memory_bytes("memory", given["memory"]) if "memory" in given else site.usual_limit
        rounds = sorted(map(int, self.listed("rounds", [*DEFAULT_ROUNDS])))
        alike: dict[str, Any] = {"site": site, "plugins": self.suite.plugins, "most_rounds": rounds[-1]}
        alike["repeats"] = int(given.get("repeats", DEFAULT_REPEATS))
        alike["limits"] = Limits(float(given.get("timeout", Limits.seconds)), memory)
        known = {key: None for w in self.workloads for system in self.systems for key in _keys(w, system)}
        for key in given.get("set", {}):
            with self.document.at(*self.place, "set", key):
                look_up("parameter", key, known)
        for dataset, workload, system in product(self.datasets, self.workloads, self.systems):
            if workload.name not in system.workloads:
                if workload.name in system.declines or "systems" in self.given:
                    reason = system.declines.get(workload.name, "it does not solve this workload")
                    self.suite.declined[workload.name, system.name] = reason
                continue
            settings = self._settings(workload, system, dataset)
            ways = settings, islice(self._shapes(workload, system), MOST_RUNS + 1), self._devices(workload, system)
            for (params, options), (ranks, threads), device, round_ in product(*ways, range(rounds[0])):
                if data := self._grown(dataset, ranks * threads) if given.get("weak") else dataset:
                    what = workload, system, data, params, options
                    yield RunSpec(*what, ranks, threads, device, round=round_, **alike)

    def _grown(self, dataset: Dataset, cores: int) -> Dataset | None:
        """So many times as large. RMAT has only powers of two."""
        name, counts = re.subn(_COUNT, lambda m: f"{m[1]}={int(m[2]) * cores}", dataset.name)
        name, scales = re.subn(r"\bscale=(\d+)\b", lambda m: f"scale={int(m[1]) + cores.bit_length() - 1}", name)
        with self.document.at(*self.place, "weak"):
            if not (isinstance(dataset, Generated) and counts + scales):
                raise InputError(f"`weak` needs a generator that is given one of scale, {', '.join(COUNTS)}")
            return None if scales and cores.bit_count() > 1 else self._dataset(name, {})

    def _dataset(self, name: str, named: dict[str, Dataset]) -> Dataset:
        dataset = named.get(name) or _resolved(self.suite, name, None, None, None, self.document.path.parent, named)
        if self.suite.datasets.setdefault(dataset.name, dataset) != dataset:
            raise InputError(f"two datasets are called '{dataset.name}'; name them under the suite's `datasets`")
        return dataset

    def _settings(self, workload: Workload, system: type[System], dataset: Dataset) -> list[tuple[Settings, Settings]]:
        """A key applies wherever it is known, and a list of values makes a spec of each."""
        known = _keys(workload, system)
        choices = {key: as_list(values) for key, values in self.given.get("set", {}).items() if key in known}
        if self.given.get("published"):
            choices |= {key: [value] for key, value in published_parameters(dataset, workload.graphalytics).items()}
        with self.document.at(*self.place, "set"):
            if math.prod(map(len, choices.values())) > MOST_RUNS:
                raise InputError(f"these values make more than the limit of {MOST_RUNS:,} runs")
            combinations = (dict(zip(choices, values, strict=True)) for values in product(*choices.values()))
            return [split_settings(workload, system, given) for given in combinations]

    def _devices(self, workload: Workload, system: type[System]) -> list[str]:
        """Those that it runs on. A system that is named and runs on none of them gets records that say so."""
        wanted = self.listed("device", "cpu")
        usable = [device for device in wanted if system.runs_on(device, workload.name)]
        return usable or (wanted if "systems" in self.given else [])

    def _shapes(self, workload: Workload, system: type[System]) -> Iterator[tuple[int, int]]:
        """Ranks and threads. A system runs on one of either where it cannot use more."""
        site = self.suite.site
        for ranks in _counts(self.listed("ranks", 1), site.cores) if system.distributed else [1]:
            for threads in _counts(self.listed("threads", "all"), site.cores_per_rank(ranks)):
                yield ranks, threads_for(workload, system, ranks, threads)


def _keys(workload: Workload, system: type[System]) -> set[str]:
    return {*workload.parameters, *system.options.get(workload.name, {})}


def _counts(listed: list[Any], cores: int) -> list[int]:
    powers = [2**power for power in range(cores.bit_length())]
    words = {"all": [cores], "doubling": [*powers, cores], "quadrupling": [*powers[::2], cores]}
    return sorted({int(count) for item in listed for count in words.get(item, [item])})
