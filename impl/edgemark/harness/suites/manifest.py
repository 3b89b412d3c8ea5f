"""Manifests: YAML files that each make an outside program a system."""

import re
import shlex
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from edgemark.common.errors import InputError, look_up
from edgemark.common.files import BUNDLED
from edgemark.common.parameters import Parameter
from edgemark.common.shapes import as_list
from edgemark.harness.suites.document import Document
from edgemark.systems.external.build import Build
from edgemark.systems.external.exports import FORMATS
from edgemark.systems.external.program import Program
from edgemark.systems.external.recipe import COUNTS, PLACES, Recipe, placeholders
from edgemark.workloads.base import Workload
from edgemark.workloads.builtin import WORKLOADS

SCHEMA = BUNDLED / "workflow" / "schemas" / "manifest.yaml"
SHIPPED = BUNDLED / "workflow" / "manifests"
_COMMANDS = ("command", "prepare", "finish")
_PLAIN = ("unit", "omitted", "files")


@cache
def shipped_manifests() -> dict[str, type[Program]]:
    return {file.stem: load_manifest(file, WORKLOADS) for file in sorted(SHIPPED.glob("*.yaml"))}


def load_manifest(path: Path, workloads: Mapping[str, Workload]) -> type[Program]:
    """Nothing is run: the file is only read and checked."""
    document = Document(path, SCHEMA)
    top, path = document.content, path.resolve()
    options = {
        name: Parameter(type(value), value, "from its manifest") for name, value in top.get("options", {}).items()
    }
    recipes = {}
    for name, own in top["workloads"].items():
        with document.at("workloads", name):
            workload = look_up("workload", name, workloads)
            if taken := options.keys() & {*workload.parameters, *PLACES, *COUNTS}:
                raise InputError(f"`{min(taken)}` cannot be an option, since it has a meaning in {name} already")
        recipes[name] = _recipe(document, path.parent, workload, own, [*options])
    version = top.get("version", "not stated")
    if isinstance(version, list):
        with document.at("version"):
            _check_placeholders([_words(version)])
    facts = {
        "name": top.get("name", path.stem),
        "summary": top.get("summary", "An outside program"),
        "kind": Program.kind,
        "workloads": tuple(recipes),
        "options": dict.fromkeys(recipes, options),
        "threaded": tuple(name for name, r in recipes.items() if top.get("threads") or "threads" in r.mentions()),
        "distributed": top.get("mpi", False) or all("ranks" in recipe.mentions() for recipe in recipes.values()),
        "optional": path.parent == SHIPPED.resolve(),
        "manifest": path,
        "recipes": recipes,
        "mpi": top.get("mpi", False),
        "version": _words(version) if isinstance(version, list) else str(version),
        "depends": as_list(top.get("depends", [])),
        "build": build_of(document),
    }
    return type("Manifest", (Program,), facts)


def build_of(document: Document) -> Build | None:
    """It gets those variables at the top of the file that need no run to be filled in."""
    if not (given := document.content.get("build")):
        return None
    several = isinstance(given[0], list)
    with document.at("build"):
        if any(isinstance(item, list) != several for item in given):
            raise InputError("`build` must be one command, or a list of commands")
        commands = list(map(_words, given if several else [given]))
        _check_placeholders(commands)
    variables = _environment(document.content).items()
    fixed = {name: text for name, text in variables if set(placeholders(text)) <= {"here"}}
    return Build(document.path.resolve(), commands, fixed)


def _check_placeholders(commands: list[list[str]]) -> None:
    """Outside a run, only `{here}` can be filled in."""
    for name in placeholders(" ".join(word for command in commands for word in command)):
        look_up("placeholder", name, {"here": None})


def commands_of(document: Document) -> list[list[str]]:
    """All that a manifest could run once it is built, whether or not its workloads are known."""
    found = (part.get(key) for part in _parts(document) for key in ("version", *_COMMANDS))
    return [_words(command) for command in found if isinstance(command, list)]


def variables_of(document: Document) -> list[str]:
    """All that it could set, as NAME=value."""
    return [f"{name}={shlex.quote(text)}" for part in _parts(document) for name, text in _environment(part).items()]


def _parts(document: Document) -> list[dict[str, Any]]:
    entries = document.content["workloads"].values()
    return [document.content, *(own if isinstance(own, dict) else {"command": own} for own in entries)]


def _environment(part: dict[str, Any]) -> dict[str, str]:
    given = part.get("environment", {})
    texts = (str(value).lower() if isinstance(value, bool) else value for value in given.values())
    return dict(zip(given, _words(list(texts)), strict=True))


def _recipe(document: Document, here: Path, workload: Workload, own: Any, options: list[str]) -> Recipe:
    """What a workload's entry does not say, the top of the file does."""
    own = own if isinstance(own, dict) else {"command": own}
    given = document.content | own

    def place(key: str) -> tuple[str, ...]:
        return ("workloads", workload.name, key) if key in own or key not in given else (key,)

    if absent := {"command", "reads"} - given.keys():
        with document.at(*place(min(absent))):
            raise InputError(f"{workload.name} needs `{min(absent)}`")
    commands = {key: _words(given.get(key, [])) for key in _COMMANDS}
    answer = [] if given.get("answer") == "none" else _words(as_list(given.get("answer", "{answer}")))
    known = dict.fromkeys([*PLACES, *COUNTS, *workload.parameters, *workload.vertex_keys, *options])
    environment = _environment(document.content) | _environment(own)
    others = {"answer": answer, "files": [*given.get("files", {}).values()], "environment": [*environment.values()]}
    for key, texts in (commands | others).items():
        with document.at(*place(key)):
            for name in placeholders(" ".join(texts)):
                look_up("placeholder", name, known)
    with document.at(*place("seconds")):
        seconds = [_pattern("seconds", text) for text in as_list(given.get("seconds", []))]
    with document.at(*place("only")):
        limitable = workload.parameters | {"directed": Parameter(bool, None, "")}
        only = {k: look_up("parameter", k, limitable).parse(k, v) for k, v in given.get("only", {}).items()}
    plain: dict[str, Any] = {key: given[key] for key in _PLAIN if key in given} | commands
    plain["environment"] = environment
    for key in "phases", "counters":
        with document.at(*place(key)):
            plain[key] = {name: _pattern(name, text) for name, text in given.get(key, {}).items()}
    first_id = given.get("first_id", FORMATS[given["reads"]].first_id)
    return Recipe(here, reads=given["reads"], first_id=first_id, answer=answer, seconds=seconds, only=only, **plain)


def _words(listed: list[Any]) -> list[str]:
    """Without quotes, YAML takes {graph} for a mapping with one key."""
    return [f"{{{next(iter(word))}}}" if isinstance(word, dict) else str(word) for word in listed]


def _pattern(key: str, text: str) -> str:
    try:
        groups = re.compile(text).groups
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"`{key}` is not a regular expression: {error}") from error
    if not groups:
        raise InputError(f"`{key}` needs parentheses round the number, as in 'time: (\\S+)'")
    return text
