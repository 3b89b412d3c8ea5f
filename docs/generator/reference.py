"""The blocks of docs/reference.md. They read only what the code declares, and so are the same whatever is installed."""

import json
from collections.abc import Mapping
from typing import Any

import typer
import yaml
from edgemark.cli.describe import options_of
from edgemark.cli.main import app
from edgemark.common.parameters import Parameter
from edgemark.data.datasets import KNN
from edgemark.graph.generators import GENERATORS
from edgemark.harness.suites.manifest import shipped_manifests
from edgemark.harness.suites.suite import SCHEMA
from edgemark.systems.base import KINDS, System
from edgemark.systems.registry import SYSTEMS
from edgemark.workloads.builtin import WORKLOADS

from generator.markdown import paragraphs, table

Schema = dict[str, Any]


def blocks() -> dict[str, str]:
    return {block.__name__: block() for block in (commands, suite_keys, workloads, systems, options, generators)}


def commands() -> str:
    program: Any = typer.main.get_command(app)
    # All that `info` takes beside the dataset and --json is about reading a file.
    reading = {p.name: p for p in program.commands["info"].params if p.name not in ("dataset", "as_json")}
    sections = []
    for name, command in sorted(program.commands.items()):
        arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
        usage = " ".join(["edgemark", name, *(_argument(a) if a.required else f"[{_argument(a)}]" for a in arguments)])
        own = [parameter for parameter in command.params if parameter.name not in reading]
        reads = " It also takes the flags for [reading a file](#reading-a-file)." if own != command.params else ""
        sections += [f"### {name}", f"`{usage}`", command.help + reads, _flags(own)]
    return paragraphs(*sections, "### Reading a file", _flags(list(reading.values())))


def _argument(argument: Any) -> str:
    return str(argument.metavar or argument.name.upper())


def _flags(parameters: list[Any]) -> str:
    rows = []
    for parameter in parameters:
        if parameter.param_type_name == "argument":
            spelt = _argument(parameter)
        elif parameter.is_flag:
            spelt = "`, `".join([*parameter.opts, *parameter.secondary_opts])
        else:
            spelt = f"{parameter.opts[0]} {parameter.metavar or parameter.name.upper()}"
        default = (
            f"`{parameter.default}`" if isinstance(parameter.default, str | int | float) and parameter.default else ""
        )
        rows.append([f"`{spelt}`", parameter.help, default])
    return table("argument | meaning | default", rows)


def suite_mappings() -> dict[str, Schema]:
    top = yaml.safe_load(SCHEMA.read_bytes())
    keys = top["properties"]
    items = {"An experiment": "experiments", "A target": "targets", "A claim": "claims"}
    mappings = {"The top of the file": top, "A dataset": keys["datasets"]["additionalProperties"]}
    return mappings | {title: keys[key]["items"] for title, key in items.items()}


def suite_keys() -> str:
    sections = []
    for title, mapping in suite_mappings().items():
        required, rows = mapping.get("required", []), []
        for key, schema in mapping["properties"].items():
            default = _value(schema.get("default"))
            rows.append([f"`{key}`", schema["description"], "required" if key in required else default])
        sections += [f"### {title}", table("key | meaning | default", rows)]
    return paragraphs(*sections)


def workloads() -> str:
    sections = []
    for name, workload in sorted(WORKLOADS.items()):
        solvers = [system.name for system in _all_systems() if name in system.workloads]
        default = next(system.name for system in SYSTEMS.values() if name in system.workloads)
        others = ", ".join(f"`{solver}`" for solver in solvers if solver != default)
        sections += [f"### `{name}`", f"**{workload.title}.** {workload.definition}"]
        sections += [f"*Validation.* {workload.validation}", f"*Systems.* `{default}` by default; {others}."]
        sections.append(_parameters(workload.parameters))
    return paragraphs(*sections)


def _all_systems() -> list[type[System]]:
    kinds = list(KINDS.values())
    return sorted((SYSTEMS | shipped_manifests()).values(), key=lambda system: (kinds.index(system.kind), system.name))


def systems() -> str:
    rows = []
    for system in _all_systems():
        name = f"[`{system.name}`](#options-of-{system.name})" if options_of(system) else f"`{system.name}`"
        uses = {"threads": system.threaded, "ranks": system.distributed, "GPU": system.on_cuda}
        kind = f"{system.kind}, if named" if system.optional else system.kind
        rows.append([name, kind, system.summary, ", ".join(system.workloads), ", ".join(filter(uses.get, uses))])
    return table("system | kind | is | solves | can use", rows)


def options() -> str:
    sections = []
    for system in _all_systems():
        rows = [
            [*_parameter(*option), "all" if len(workloads) == len(system.workloads) else ", ".join(workloads)]
            for option, workloads in options_of(system).items()
        ]
        if rows:
            sections += [f"### Options of `{system.name}`", table("option | meaning | default | workloads", rows)]
    return paragraphs(*sections)


def generators() -> str:
    known = {name: (generator.summary, generator.parameters) for name, generator in GENERATORS.items()}
    rows = []
    for name, (summary, parameters) in (known | {"knn": ("[a KNN graph](knn.md)", KNN)}).items():
        for place, parameter in enumerate(parameters.items()):
            rows.append(["" if place else f"`{name}`: {summary}", *_parameter(*parameter)])
    return table("generator | parameter | meaning | default", rows)


def _parameters(parameters: Mapping[str, Parameter]) -> str:
    return table("parameter | meaning | default", (_parameter(*parameter) for parameter in parameters.items()))


def _parameter(name: str, parameter: Parameter) -> list[str]:
    choices = f" ({', '.join(map(_value, parameter.choices))})" if parameter.choices else ""
    return [f"`{name}`", parameter.help + choices, _value(parameter.default)]


def _value(value: object) -> str:
    """As it is written in a suite."""
    return "" if value is None else f"`{value if isinstance(value, str) else json.dumps(value)}`"
