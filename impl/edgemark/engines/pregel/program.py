"""What a vertex program declares."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from edgemark.common.digests import digest
from edgemark.common.errors import InputError, unknown
from edgemark.engines.pregel.constants import as_it_is, described, is_ours
from edgemark.engines.pregel.operations import Step, Vertex
from edgemark.parallel.jit.kernels import code_digest, inlined


class ProgramError(InputError):
    """A vertex program cannot be compiled or run as it is written."""


class Combiner(IntEnum):
    SUM = 0
    MIN = 1
    MAX = 2

    def identity(self, kind: Any) -> Any:
        """The value that changes no other. It stands for no message."""
        kind = np.dtype(kind).type
        if self is Combiner.SUM:
            return kind(0)
        if np.issubdtype(kind, np.floating):
            return kind(np.inf if self is Combiner.MIN else -np.inf)
        return kind(np.iinfo(kind).max if self is Combiner.MIN else np.iinfo(kind).min)


@inlined
def combine(combiner: int, first: Any, second: Any) -> Any:
    if combiner == Combiner.SUM:
        return first + second
    if combiner == Combiner.MIN:
        return second if second < first else first
    return second if second > first else first


def unchanged(value: Any, _: Any) -> Any:
    """Stands in for an `along` or a `horizon` that the program does not have."""
    return value


@dataclass(frozen=True, eq=False)
class Program:
    """`compute(vertex, messages, step)` runs once a superstep on each vertex that is awake or has messages.

    `messages` is an array of all that was sent to the vertex in the last superstep or, with a combiner, their
    combination. The run ends when all vertices have halted and no message is left. docs/pregel.md has the rest.
    """

    compute: Callable[[Vertex, Any, Step], None]
    # A type is anything that numpy.dtype takes, such as a list of (field, type).
    value: Any
    message: Any
    combiner: Combiner | None = None
    initial: Any = 0
    # Values of arcs. A number, or a struct's field `weight`, starts as the arc's weight. A field `back` starts as the
    # place of the opposite arc among those of the neighbour.
    edge: Any = None
    workspace: Any = None
    # Every arc of a directed graph is there reversed too, with a weight of zero. With `edge`, only if the graph
    # lacks that arc, so that one arc leads to each neighbour.
    both_ways: bool = False
    # It calls `second_neighbours`, so each rank keeps a copy of the arcs of its vertices' neighbours.
    two_hops: bool = False
    parameters: Mapping[str, Any] = field(default_factory=dict)
    aggregators: Mapping[str, Combiner] = field(default_factory=dict)
    # master(step) runs after every superstep, alike on all ranks. The variables are its own, and start at zero.
    master: Callable[[Step], None] | None = None
    variables: Mapping[str, Any] = field(default_factory=dict)
    # Keep the aggregators' totals of every superstep.
    log: bool = False
    # Check every index into an array.
    checked: bool = True

    # The rest are promises, which let the engine do less. `dense` and `monotone` include the first.
    # It has a combiner and a number for its value, and sends only by `broadcast`.
    broadcast_only: bool = False
    # The type in which messages are combined, where it is wider than the one in which they travel.
    combined: Any = None
    # along(message, weight) is what arrives over an arc.
    along: Callable[[Any, float], Any] | None = None
    # Nearly every vertex sends in every superstep, and arcs have no weights.
    dense: bool = False
    # The combiner is MIN, `along` lowers no message, and a vertex has no use for a message that is not
    # below all earlier ones. Those are dropped.
    monotone: bool = False
    # For a monotone program, whose answer does not depend on when messages arrive: broadcasts above the
    # horizon, at first 0, are held back. When nothing else is left to do, it moves to horizon(least held, step).
    horizon: Callable[[float, Step], float] | None = None
    # Set by the engine, on a program whose promises it has worked out. Any message then wakes its vertex, even a zero.
    inferred: bool = False

    def __post_init__(self) -> None:
        for name in "value", "message", "edge", "workspace", "combined":
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _flat_type(name, getattr(self, name)))
        needs_arcs = self.edge is not None or self.workspace is not None or self.value.names or self.two_hops
        faults = {
            "`compute` must be a plain function of (vertex, messages, step)": not inspect.isfunction(self.compute)
            or self.compute.__code__.co_argcount != 3,
            "a combiner needs messages that are numbers": self.combiner is not None and self.message.kind not in "iuf",
            "a program that only broadcasts needs a combiner": self.broadcasts and self.combiner is None,
            "a program that only broadcasts has no struct, edge values or workspace, nor `two_hops`": self.broadcasts
            and needs_arcs,
            "an edge's field `back` needs `both_ways`": "back" in self.edge_fields and not self.both_ways,
            "`along` needs `broadcast_only`": self.along and not self.broadcasts,
            "a monotone program needs the MIN combiner": self.monotone and self.combiner is not Combiner.MIN,
            "a horizon needs a monotone program with no master": self.horizon and (self.master or not self.monotone),
            "a dense program can neither read weights nor be monotone": self.dense and (self.along or self.monotone),
            "`along` cannot be used with `both_ways`": self.along and self.both_ways,
        }
        if fault := next(filter(faults.get, faults), None):
            raise ProgramError(fault)

    @property
    def broadcasts(self) -> bool:
        return self.broadcast_only or self.dense or self.monotone

    @property
    def edge_fields(self) -> tuple[str, ...]:
        return () if self.edge is None else self.edge.names or ()

    @property
    def inbox(self) -> np.dtype:
        return np.dtype(self.message if self.combined is None else self.combined)

    def identity(self, kind: np.dtype) -> Any:
        assert self.combiner is not None
        return self.combiner.identity(kind)

    @property
    def widens_silence(self) -> bool:
        """Whether "no message" would become a real one in the inbox's wider type, as an integer's extremes do."""
        return bool(self.inbox.type(self.identity(self.message)) != self.identity(self.inbox))

    def reads(self, *names: str) -> bool:
        """Whether its functions, or those that they call, may use a field or an operation of one of these names."""
        return any(name in self._text for name in names)

    def check_run(self, parameters: Mapping[str, Any], start: Sequence[int] | None, vertices: int) -> None:
        if strays := parameters.keys() - self.parameters.keys():
            raise unknown("parameter", min(strays), self.parameters)
        if missing := self.parameters.keys() - parameters.keys():
            raise ProgramError(f"the program needs a value for {', '.join(missing)}")
        if outside := [vertex for vertex in (() if start is None else start) if not 0 <= vertex < vertices]:
            raise ProgramError(f"cannot start at {outside[0]}: vertices are numbered from 0 to {vertices - 1}")

    def current(self) -> "Program":
        """What an engine runs: this program, with the values that its functions' globals have now."""
        functions = {name: function for name, function in self._functions.items() if not is_ours(function)}
        if not functions:
            return self
        if (meaning := self.meaning()) not in self._copies:
            self._copies[meaning] = replace(self, **{name: as_it_is(function) for name, function in functions.items()})
        return self._copies[meaning]

    def meaning(self) -> str:
        """Changes with what the program declares and computes, and not with the rest of its file."""
        return digest([described(getattr(self, item.name)) for item in fields(self)])

    @cached_property
    def key(self) -> str:
        """Of a `current` program. Changes with anything that goes into the compiled kernel."""
        return digest(code_digest(*self._functions.values()), self.meaning())

    @cached_property
    def _functions(self) -> dict[str, Any]:
        declared = {item.name: getattr(self, item.name) for item in fields(self)}
        return {name: value for name, value in declared.items() if inspect.isfunction(value)}

    @cached_property
    def _text(self) -> str:
        return " ".join(part for function in self._functions.values() for part in described(function))

    @cached_property
    def _copies(self) -> dict[str, "Program"]:
        return {}


def _flat_type(name: str, given: Any) -> np.dtype:
    try:
        kind = given if isinstance(given, np.dtype) else np.dtype(given, align=True)
    except (TypeError, ValueError) as error:
        raise ProgramError(f"`{name}` is not a numpy type: {error}") from error
    if kind.hasobject or not (kind.names or kind.kind in "biuf"):
        raise ProgramError(f"`{name}` must be a number or a struct of numbers and arrays of fixed size, not {kind}")
    return kind
