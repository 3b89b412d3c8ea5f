"""Typed settings of workloads, systems and generators, whether typed as KEY=VALUE or written in YAML."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from edgemark.common.errors import InputError, look_up

Settings = dict[str, Any]

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
GIB = 2**30
# A letter alone is a power of 1,024, as Slurm has it.
_UNITS = {"b": 1} | {
    f"{letter}{ending}": base**power
    for power, letter in enumerate("kmgt", 1)
    for ending, base in (("", 1024), ("ib", 1024), ("b", 1000))
}


@dataclass(frozen=True)
class Parameter:
    kind: type
    default: Any
    help: str
    least: float = -math.inf
    below: float = math.inf
    choices: tuple[Any, ...] = ()
    # For a size, the bytes that a bare number counts. One with a unit, such as 512MiB, is converted to those.
    unit: int = 0

    def parse(self, name: str, given: object) -> Any:
        text = str(given).strip()
        try:
            if self.unit and (size := re.fullmatch(r"(.*[\d.])\s*([a-z]+)", text.lower())):
                value: Any = self.kind(float(size[1]) * _UNITS[size[2]] / self.unit)
            else:
                value = _TRUTH[text.lower()] if self.kind is bool else self.kind(text)
        except (KeyError, ValueError):
            or_size = ", or a size such as 512MiB" if self.unit else ""
            raise InputError(f"{name} must be {_KINDS[self.kind]}{or_size}, not '{text}'") from None
        if self.choices:
            value = value.lower() if self.kind is str else value
            if value not in self.choices:
                raise InputError(f"{name} must be one of {', '.join(map(str, self.choices))}, not '{text}'")
        if self.kind in (int, float) and not self.least <= value < self.below:
            bounds = [f"at least {self.least}"] if self.least > -math.inf else []
            bounds += [f"below {self.below}" if self.below < math.inf else "finite"]
            raise InputError(f"{name} must be {' and '.join(bounds)}, not {text}")
        if self.kind is int and abs(value) >= 2**64:
            raise InputError(f"{name} must be a whole number of at most 64 bits")
        return value


SEED = Parameter(int, 1, "fixes every random choice", least=0, below=2**63)


def settle(parameters: Mapping[str, Parameter], given: Mapping[str, object], owner: str) -> Settings:
    """The defaults, overridden by the checked values in `given`. A default of None is left out."""
    defaults = {name: p.default for name, p in parameters.items() if p.default is not None}
    return defaults | {
        name: look_up(f"{owner} parameter", name, parameters).parse(name, value) for name, value in given.items()
    }


def assignments(texts: Iterable[str]) -> dict[str, str]:
    given = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"expected KEY=VALUE, not '{text}'")
        given[key.strip()] = value
    return given


def memory_bytes(name: str, given: object) -> int:
    """A limit on memory, where a bare number is GiB."""
    size = int(Parameter(float, None, "", least=0, below=2**30, unit=GIB).parse(name, given) * GIB)
    if not size:
        raise InputError(f"{name} must be above 0, not {given}")
    return size


def flag(name: str, given: object) -> bool:
    return bool(Parameter(bool, False, "").parse(name, given))
