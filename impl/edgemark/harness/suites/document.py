"""A YAML file that has passed its schema, and can say on which line anything in it stands."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from edgemark.common.errors import InputError, unknown

MOST_BYTES, MOST_VALUES, DEEPEST = 2**20, 100_000, 32
_LONGEST_NUMBER = len(f"{2**64:_}")


@cache
def _validator(schema: Path) -> Draft202012Validator:
    return Draft202012Validator(yaml.safe_load(schema.read_bytes()))


class Document:
    def __init__(self, path: Path, schema: Path) -> None:
        self.path = path
        try:
            with path.open("rb") as file:
                if len(text := file.read(MOST_BYTES + 1)) > MOST_BYTES:
                    raise InputError(f"{path} is larger than the limit of {MOST_BYTES >> 20} MiB")
            self.root = yaml.compose(text, yaml.SafeLoader)
            self._check_nodes()
            self.content = yaml.safe_load(text)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{path}, line {line}: this is not valid YAML: {error.problem}") from error
        except InputError:
            raise
        # PyYAML lets the last four through, for a value that does not fit its tag and for deep nesting.
        except (OSError, yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as error:
            raise InputError(f"cannot read {path}: {error}") from error
        faults = list(_validator(schema).iter_errors(self.content))
        # A misspelt key also makes the right one look missing, and the spelling is the more useful news.
        fault = best_match([fault for fault in faults if fault.validator == "additionalProperties"] or faults)
        if fault:
            self._report(fault)

    @contextmanager
    def at(self, *keys: str | int) -> Iterator[None]:
        """Give an InputError from the block the file and line of this place."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}, line {self._line(keys)}: {error}") from error

    def _report(self, fault: ValidationError) -> None:
        place, schema = list(fault.absolute_path), fault.schema
        found: Any = fault.instance
        assert isinstance(schema, dict)
        if fault.validator == "additionalProperties":
            key = next(key for key in found if key not in schema["properties"])
            with self.at(*place, key):
                raise unknown("key", key, schema["properties"])
        name = next((f"`{key}`" for key in reversed(place) if isinstance(key, str)), "the file")
        with self.at(*place):
            if fault.validator != "required" and "title" in schema:
                raise InputError(f"{name} must be {schema['title']}, not {str(found)[:60]!r}")
            raise InputError(f"{name}: {fault.message[:200]}")

    def _line(self, keys: Sequence[str | int]) -> int:
        node: Any = self.root
        line = 0
        for key in keys:
            if isinstance(node, yaml.SequenceNode) and isinstance(key, int):
                node = node.value[key]
                line = node.start_mark.line
            elif isinstance(node, yaml.MappingNode):
                for name, value in node.value:
                    if name.value == str(key):
                        node, line = value, name.start_mark.line
        return line + 1

    def _check_nodes(self) -> None:
        """What no schema can refuse. An alias counts as all that it stands for, so one inside itself is too deep."""
        waiting = [(self.root, 0)] if self.root else []
        for node, depth in waiting:
            if fault := _fault(node, depth, len(waiting)):
                raise InputError(f"{self.path}, line {fault[0].start_mark.line + 1}: {fault[1]}")
            if isinstance(node, yaml.CollectionNode):
                children = chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value
                waiting += ((child, depth + 1) for child in children)


def _fault(node: yaml.Node, depth: int, count: int) -> tuple[yaml.Node, str] | None:
    if depth > DEEPEST or count > MOST_VALUES:
        return node, f"the file has more than the limit of {MOST_VALUES:,} values, or of {DEEPEST} levels"
    if node.tag.endswith(":float") and str(node.value).lower() == ".nan":
        return node, ".nan is not a number"
    if node.tag.endswith(":int") and len(node.value) > _LONGEST_NUMBER:
        return node, "a whole number has at most 64 bits"
    if isinstance(node, yaml.ScalarNode) and (odd := re.search(r"[\0\ud800-\udfff]", node.value)):
        return node, f"{odd[0]!a} is no character of a text"
    seen = set()
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
        # PyYAML would keep the last and drop the others in silence.
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                return key, f"`{key.value}` is given twice"
            seen.add(key.value)
    return None
