"""What a vertex program declares, and what it may call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from edgemark.common.digests import digest
from edgemark.parallel.kernels import code_digest, inlined

# Records, whose fields are attributes in compiled code. `Program` lists them.
Vertex = Any
Step = Any


class Combiner(IntEnum):
    SUM = 0
    MIN = 1
    MAX = 2

    def identity(self, kind: Any) -> Any:
        """The value that changes no other. It stands for no message."""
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


@inlined
def broadcast(vertex: Vertex, message: Any) -> None:
    """Send `message` along every arc that leaves the vertex. A later call in a superstep replaces it."""
    vertex.message = message
    vertex.sending = True


@inlined
def vote_to_halt(vertex: Vertex) -> None:
    """Sleep until a message arrives."""
    vertex.halted = True


@dataclass(frozen=True, eq=False)
class Program:
    """`compute(vertex, message, step)` runs once a superstep on each vertex that is awake or has mail.

    `message` is the combination of all that was sent to the vertex in the last superstep, or the combiner's
    identity. `vertex` has `value`, `id` and `degree`, and a field to write for each aggregator. `step` has
    `number`, `vertices`, `hub` (a vertex of the highest degree), `mean_degree`, `mean_weight`, the parameters, and
    each aggregator's total from the last superstep. The run ends when all vertices have halted and no message
    is left.
    """

    compute: Callable[[Vertex, Any, Step], None]
    value: type
    message: type
    combiner: Combiner
    initial: float = 0
    # The type in which messages are combined, where it is wider than the one in which they travel.
    combined: type | None = None
    # along(message, weight) is what arrives over an arc.
    along: Callable[[Any, float], Any] | None = None
    parameters: Mapping[str, type] = field(default_factory=dict)
    aggregators: Mapping[str, Combiner] = field(default_factory=dict)

    # The rest are promises, which let the engine do less.
    # Nearly every vertex sends in every superstep, and arcs have no weights.
    dense: bool = False
    # The combiner is MIN, `along` lowers no message, and a vertex has no use for a message that is not
    # below all earlier ones. Those are dropped.
    monotone: bool = False
    # For a monotone program, whose answer does not depend on when messages arrive: broadcasts above the
    # horizon, at first 0, are held back. When nothing else is left to do, it moves to horizon(least held, step).
    horizon: Callable[[float, Step], float] | None = None

    def __post_init__(self) -> None:
        if self.monotone and self.combiner is not Combiner.MIN:
            raise ValueError("a monotone program needs the MIN combiner")
        if self.horizon and not self.monotone:
            raise ValueError("only a monotone program can have a horizon")
        if self.dense and (self.along or self.monotone):
            raise ValueError("a dense program can neither read weights nor be monotone")

    @property
    def inbox(self) -> type:
        return self.combined or self.message

    @cached_property
    def key(self) -> str:
        """Changes with anything that goes into the compiled kernel."""
        functions = [function for function in (self.compute, self.along, self.horizon) if function]
        captured = [cell.cell_contents for function in functions for cell in function.__closure__ or ()]
        places = [(function.__qualname__, function.__code__.co_firstlineno) for function in functions]
        declared = [repr(value) for value in vars(self).values() if value not in functions]
        return digest(code_digest(*functions), places, captured, declared)
