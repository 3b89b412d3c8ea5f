"""Proving that a program is a relaxation: a vertex takes any message below its value, and passes it on.

Such a program ends in the same values in whatever order its messages arrive. The proof runs `compute` as Python on
symbols, once for each case that it can tell apart. A comparison that the case does not decide ends the attempt, and so
does anything else that a symbol cannot do.
"""

import dis
import inspect
import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partialmethod
from math import inf
from types import CellType, FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from edgemark.engines.pregel.operations import Step, broadcast, vote_to_halt
from edgemark.engines.pregel.program import Combiner, Program

_NUMBERS = (int, float, np.integer, np.floating)
# Instructions that look at a symbol without asking it, reach outside, or may never end.
_OPAQUE = ("IS_OP", "_NONE", "CONTAINS_OP", "MATCH_", "IMPORT_", "BACKWARD", "FOR_ITER", "EXC", "MAKE_FUNCTION")


@dataclass(frozen=True)
class Relaxation:
    # A flood starts from every vertex's id. Any other is a search, whose sources have this value, and the rest that.
    origin: float | None
    unreached: float
    # What an arc adds to a value, or None if it adds its weight.
    stride: float | None
    # The parameter that names the source. Without one, all vertices that start awake are sources.
    source: str | None

    def covers(self, program: Program, start: Sequence[int] | None, parameters: Mapping[str, Any]) -> bool:
        """Whether a run begins as the proof assumes."""
        if start is None or self.origin is None:
            return start is None
        return self.unreached == program.initial and (self.source is None or parameters[self.source] in start)

    def sources(self, start: Sequence[int] | None, parameters: Mapping[str, Any], vertices: int) -> np.ndarray:
        if self.source:
            return np.array([source] if 0 <= (source := int(parameters[self.source])) < vertices else [], np.uint32)
        return np.arange(vertices, dtype=np.uint32) if start is None else np.array(sorted(set(start)), np.uint32)

    def may_overflow(self, kind: np.dtype, vertices: int) -> bool:
        """Whether ids or sums of strides might not be exact."""
        greatest = 2**53 if kind.kind == "f" else np.iinfo(kind).max
        return bool(abs(self.origin or 0) + (self.stride or 1) * (vertices + 1) >= greatest)

    def promised(self, program: Program) -> Program:
        """With the promises that it has been proved to keep."""
        horizon = next_labels if self.origin is None else next_band if self.stride is None else None
        return program if program.monotone else _monotone(program, horizon)


def next_band(nearest: float, step: Step) -> float:
    """Near vertices go first, as in delta-stepping (Meyer and Sanders, 2003), so few go twice."""
    return nearest + 8 * step.mean_weight / step.mean_degree**1.5


def next_labels(least: float, step: Step) -> float:
    """Few of a component's labels are the first to pass, so a vertex changes seldom."""
    return 4 * least


@cache
def _monotone(program: Program, horizon: Any) -> Program:
    return replace(program, monotone=True, dense=False, horizon=horizon)


class _Unproved(Exception):
    pass


@dataclass
class _Case:
    # The sign of the message less the value, and of the vertex's id less the parameter that it is compared with.
    signs: dict[str, set[int]]
    # What was added to each message that was compared with the value, and the parameters compared with the id.
    added: set[float] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class _Symbol:
    """A number from `low` to `high`, to which a constant and perhaps an arc's weight have been added."""

    name: str
    low: float = -inf
    high: float = inf
    case: _Case | None = None
    added: float = 0
    weighted: bool = False
    __array_ufunc__ = None

    def __add__(self, other: Any) -> "_Symbol":
        if self.name == "weight" and isinstance(other, _NUMBERS):
            return _symbol(other) + self
        if _symbol(other).name == "weight" and not self.weighted and self.name != "weight":
            return replace(self, weighted=True)
        if self.name == "weight" or self.weighted or not isinstance(other, _NUMBERS) or other % 1:
            raise _Unproved
        other = _symbol(other).added
        if self.name == "constant" and 2**63 <= self.added + other < inf:  # Compiled, it would wrap around.
            raise _Unproved
        return replace(self, low=self.low + other, high=self.high + other, added=self.added + other)

    __radd__ = __add__

    def _holds(self, test: Callable[[int, int], bool], other: Any) -> bool:
        outcomes = {test(sign, 0) for sign in _signs(self, _symbol(other))}
        if len(outcomes) != 1:
            raise _Unproved
        return outcomes.pop()

    __lt__, __le__ = partialmethod(_holds, operator.lt), partialmethod(_holds, operator.le)
    __gt__, __ge__ = partialmethod(_holds, operator.gt), partialmethod(_holds, operator.ge)
    __eq__, __ne__ = partialmethod(_holds, operator.eq), partialmethod(_holds, operator.ne)

    def __bool__(self) -> bool:
        return bool(self != 0)


def _symbol(value: Any) -> _Symbol:
    if isinstance(value, _NUMBERS) and not np.isnan(value):
        number = value.item() if isinstance(value, np.generic) else value
        return _Symbol("constant", number, number, added=number)
    if not isinstance(value, _Symbol):
        raise _Unproved
    return value


def _form(value: Any) -> tuple[str, float, bool]:
    symbol = _symbol(value)
    return symbol.name, symbol.added, symbol.weighted


def _signs(one: _Symbol, other: _Symbol) -> set[int]:
    """The signs that one - other may have."""
    if one.case and one.name == "message" and _form(other) == ("value", 0, False):
        one.case.added.add(one.added)
        return one.case.signs["message"]
    if one.case and _form(one) == ("id", 0, False) and other.name.startswith("step.") and not other.added:
        one.case.sources.add(other.name.removeprefix("step."))
        return one.case.signs["id"]
    if other.name in ("message", "id") and one.name not in ("message", "id"):
        return {-sign for sign in _signs(other, one)}
    possible = {-1: one.low < other.high, 0: one.low <= other.high and other.low <= one.high, 1: one.high > other.low}
    return {sign for sign, may in possible.items() if may}


@dataclass(slots=True)
class _Vertex:
    value: Any
    id: _Symbol


def _confined(function: Any, calls: dict[Any, Any]) -> Any:
    """A copy that reaches only numbers and `calls`. Any other name is missing there."""

    def held(value: Any) -> Any:
        if inspect.ismodule(value):
            named = {name: vars(value).get(name) for name in function.__code__.co_names}
            return SimpleNamespace(**{name: held(part) for name, part in named.items() if not inspect.ismodule(part)})
        if isinstance(value, _NUMBERS):
            return value
        return next((stand_in for known, stand_in in calls.items() if known is value), _Opaque())

    code = function.__code__
    if any(word in use.opname for use in dis.get_instructions(code) for word in _OPAQUE):
        raise _Unproved
    names = {name: held(function.__globals__[name]) for name in code.co_names if name in function.__globals__}
    cells = tuple(CellType(held(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(code, names | {"__builtins__": {"min": min}}, closure=cells)


class _Opaque:
    """Stands for a global of which nothing may be asked."""

    def _refuse(self, *_: Any) -> Any:
        raise _Unproved

    __bool__ = __eq__ = __ne__ = __hash__ = _refuse


@cache
def as_relaxation(program: Program) -> Relaxation | None:
    """Of a program that only broadcasts. It assumes that no weight is negative."""
    is_watched = program.master or program.aggregators or program.log
    one_type = program.value == program.message == program.inbox and program.value.itemsize >= 4
    if is_watched or not (program.broadcasts and program.combiner is Combiner.MIN and one_type):
        return None
    try:
        return _Proof(program).relaxation()
    except Exception:  # Also the program's own mistakes, which its compilation will explain.
        return None


class _Proof:
    def __init__(self, program: Program) -> None:
        self.program, self.nothing = program, program.identity(program.value).item()
        self.sources: set[str] = set()
        self.added: set[float] = set()

    def relaxation(self) -> Relaxation:
        program, initial = self.program, self.program.value.type(self.program.initial).item()
        (origin, first_sent), (others, others_sent) = (
            self._outcome(0, initial, _symbol(self.nothing), ids) for ids in _IDS
        )
        if origin[0] == "id":
            _require(origin == first_sent == others == others_sent == ("id", 0, False) and not self.sources)
            _require(
                self._stride(_Symbol("value", high=self.nothing), -inf) == (0, False) and program.value.kind in "iu"
            )
            return Relaxation(None, initial, 0, None)
        has_source = bool(self.sources)
        unreached = others[1] if has_source else initial
        _require(origin[0] == others[0] == "constant" and first_sent and not (has_source and others_sent))
        _require(first_sent[0] == "constant" and origin[1] <= first_sent[1] and origin[1] < unreached <= self.nothing)
        added, weighted = self._stride(_Symbol("value", origin[1], unreached), first_sent[1], origin[1])
        _require(len(self.sources) == has_source and first_sent[1:] == (origin[1] + added - max(self.added), weighted))
        if weighted:
            _require(program.value == np.float64 and added == 0 == max(self.added))
        else:
            _require(added > 0 and program.value != np.float32 and origin[1] % 1 == 0)
        _require(all(program.value.type(number) == number for number in (origin[1], unreached)))
        return Relaxation(origin[1], unreached, None if weighted else added, next(iter(self.sources), None))

    def _stride(self, value: _Symbol, least: float, origin: float | None = None) -> tuple[float, bool]:
        """What is added from one vertex's value to the next, in all supersteps after the first."""
        is_float, number = self.nothing == inf, _Symbol("number", 1)
        message = _Symbol("message", least, sys.float_info.max if is_float else self.nothing - 1)
        if is_float:  # An infinite weight brings an infinite message.
            _require(self._outcome(number, value, inf, _IDS[1]) == (("value", 0, False), None))
        taken, sent = self._outcome(number, value, message, _IDS[1], -1)
        _require(sent and taken[0] == sent[0] == "message" and sent[1] >= taken[1] >= 0)
        _require(self._outcome(number, value, message, _IDS[1], 0) in [(("value", 0, False), None), (taken, None)])
        _require(self._outcome(number, value, message, _IDS[1], 1) == (("value", 0, False), None))
        if self.sources:
            for heard in (message, inf) if is_float else (message,):
                _require(self._outcome(number, origin, heard, _IDS[0]) == (_form(origin), None))
        _require(self.added == {taken[1]})
        return sent[1], sent[2]

    def _outcome(self, number: Any, value: Any, message: Any, ids: set[int], sign: int = 0) -> tuple[Any, Any]:
        """The forms of the new value, and of what arrives over each arc if anything does. The vertex must halt."""
        program, case = self.program, _Case({"message": {sign}, "id": ids}, self.added, self.sources)
        vertex = _Vertex(value, _Symbol("id", 0, 2**31 - 2, case))
        parameters = {name: _Symbol(f"step.{name}") for name, kind in program.parameters.items() if _is_whole(kind)}
        message = replace(message, case=case) if isinstance(message, _Symbol) else message
        sent, halts = list[Any](), list[Any]()
        calls = {broadcast: lambda _, message: sent.append(message), vote_to_halt: halts.append}
        _confined(program.compute, calls)(vertex, message, SimpleNamespace(number=number, **parameters))
        _require(halts)
        if not sent:
            return _form(vertex.value), None
        _require(program.value.kind == "f" or not isinstance(_symbol(sent[-1]).added, float))
        arriving = _confined(program.along, {})(_symbol(sent[-1]), _Symbol("weight")) if program.along else sent[-1]
        return _form(vertex.value), _form(arriving)


# The signs of a vertex's id less the source's: at the source, and elsewhere.
_IDS = {0}, {-1, 1}


def _is_whole(kind: Any) -> bool:
    return np.dtype(kind).kind in "iu"


def _require(fact: object) -> None:
    if not fact:
        raise _Unproved
