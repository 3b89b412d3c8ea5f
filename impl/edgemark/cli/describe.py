"""`edgemark info` and `edgemark list`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping

from yaml import safe_load

from edgemark.common.parameters import Parameter
from edgemark.data.catalogue import catalogue
from edgemark.data.dataset import Dataset
from edgemark.data.datasets import DIGITS, KNN
from edgemark.data.download import Network
from edgemark.graph.generators import GENERATORS
from edgemark.systems.base import System


def describe_dataset(dataset: Dataset, as_json: bool) -> None:
    summary = dataset.store(Network.configured()).summary
    if as_json:
        print(json.dumps({"name": dataset.name, **summary}, indent=1))
        return
    print(dataset.name)
    remarks = {
        "self_loops": " (dropped; their vertices stay)",
        "duplicates": " (merged)",
        "weighted": " (unused by a workload that takes no weights)",
        "zero_weights": " (kept as edges)",
    }
    always = () if summary["dimensions"] else ("edges", "directed", "weighted", "self_loops", "duplicates")
    for name, value in summary.items():
        if name in ("vertices", *always) or (value and name not in ("notes", "directed")):
            print(f"  {name.replace('_', ' '):<18}{_as_text(value)}{remarks.get(name, '') if value else ''}")
    for note in summary["notes"]:
        print(f"  note: {note}")


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {count:,}" for key, count in value.items())
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) else str(value)


def list_everything() -> None:
    from edgemark.harness.suites.plugins import registry
    from edgemark.harness.suites.suite import bundled_suites

    known = registry()
    _section("Workloads", ((name, w.title, _parameters(w.parameters)) for name, w in known.workloads.items()))
    systems = []
    for name, system in known.systems.items():
        details = [f"solves {', '.join(system.workloads)}", *filter(None, [system.missing()])]
        for (option, parameter), workloads in options_of(system).items():
            details += [f"{', '.join(workloads)}: {line}" for line in _parameters({option: parameter})]
        systems.append((name, f"{system.summary} ({system.kind})", details))
    _section("Systems", systems)
    generators = [(name, g.summary, _parameters(g.parameters)) for name, g in GENERATORS.items()]
    _section("Generators", [*generators, ("knn", "the nearest-neighbour graph of vectors", _parameters(KNN))])
    datasets: list[tuple[str, str, list[str]]] = [(DIGITS, "Vectors of handwritten digits, built in", [])]
    for name, entry in catalogue().items():
        sizes = ", ".join(f"{count:,} {kind.replace('_', ' ')}" for kind, count in entry.counts.items())
        datasets.append((name, f"{entry.about} ({sizes})", []))
    _section("Datasets", datasets)
    _section("Suites", ((name, safe_load(path.read_bytes())["title"], []) for name, path in bundled_suites().items()))


def options_of(system: type[System]) -> dict[tuple[str, Parameter], list[str]]:
    """Each once, with the workloads in which it has it."""
    found = defaultdict(list)
    for workload, own in system.options.items():
        for option in own.items():
            found[option].append(workload)
    return found


def _parameters(parameters: Mapping[str, Parameter]) -> list[str]:
    lines = []
    for name, parameter in parameters.items():
        default = "" if parameter.default is None else f"={str(parameter.default).lower()}"
        choices = f" ({'|'.join(map(str, parameter.choices))})" if parameter.choices else ""
        lines.append(f"{name}{default}: {parameter.help}{choices}")
    return lines


def _section(title: str, items: Iterable[tuple[str, str, list[str]]]) -> None:
    print(title)
    for name, summary, details in items:
        print(f"  {name:<21} {summary}", *(f"{'':<26}{line}" for line in details), sep="\n")
    print()
