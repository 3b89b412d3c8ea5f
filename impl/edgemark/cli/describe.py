"""`edgemark info` and `edgemark list`."""

import json
from collections.abc import Iterable, Mapping

import yaml

from edgemark.common.parameters import Parameter
from edgemark.data.catalogue import catalogue
from edgemark.data.datasets import Dataset
from edgemark.data.download import Network
from edgemark.graph.generators import GENERATORS


def describe_dataset(dataset: Dataset, as_json: bool) -> None:
    summary = dataset.store(Network.configured()).summary
    if as_json:
        print(json.dumps({"name": dataset.name, **summary}, indent=1))
        return
    print(dataset.name)
    remarks = {
        "self_loops": " (dropped; their vertices stay)",
        "duplicates": " (merged)",
        "zero_weights": " (kept as edges)",
    }
    for name, value in summary.items():
        if name != "notes" and (
            value or name in ("vertices", "edges", "directed", "weighted", "self_loops", "duplicates")
        ):
            text = (
                ("yes" if value else "no")
                if isinstance(value, bool)
                else f"{value:,}"
                if isinstance(value, int)
                else value
            )
            print(f"  {name.replace('_', ' '):<18}{text}{remarks.get(name, '') if value else ''}")
    for note in summary["notes"]:
        print(f"  note: {note}")


def list_everything() -> None:
    from edgemark.harness.suite import bundled_suites
    from edgemark.systems import SYSTEMS
    from edgemark.workloads import WORKLOADS

    _section("Workloads", ((name, w.title, _parameters(w.parameters)) for name, w in WORKLOADS.items()))
    systems = []
    for name, system in SYSTEMS.items():
        details = [f"solves {', '.join(system.workloads)}", *filter(None, [system.missing()])]
        details += [f"{workload}: {line}" for workload, known in system.options.items() for line in _parameters(known)]
        systems.append((name, system.summary + (" (ours)" if system.ours else ""), details))
    _section("Systems", systems)
    _section("Generators", ((name, g.summary, _parameters(g.parameters)) for name, g in GENERATORS.items()))
    _section("Datasets", ((name, entry.about, []) for name, entry in catalogue().items()))
    _section(
        "Suites", ((name, yaml.safe_load(path.read_bytes())["title"], []) for name, path in bundled_suites().items())
    )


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
