"""The operations that a vertex program may call. They exist only in compiled code."""

from functools import wraps
from typing import Any, NoReturn
from weakref import WeakKeyDictionary

import numpy as np
from numba import TypingError, types
from numba.extending import intrinsic, overload, register_jitable

from edgemark.parallel.jit.buffers import USED, extend
from edgemark.parallel.jit.internals import counting_references
from edgemark.parallel.jit.intrinsics import array_at, constant_array_at, size_of, write_back
from edgemark.parallel.jit.kernels import Kernel, inlined

# Records, whose fields are attributes in compiled code. `Program` lists them.
Vertex = Any
Step = Any

_INLINED = {"forceinline": True} | counting_references(True)
_ARRAY_FIELDS = ("_length", "_address", "_item")
# The functions that `compiled` has seen, and whether each checks its indices.
COMPILED: WeakKeyDictionary[Kernel, bool] = WeakKeyDictionary()


def array_of(item: Any) -> np.dtype:
    """The type of a message that is an array of any length. `_item` has no value: it carries the items' type."""
    if np.dtype(item).kind not in "iuf":
        raise TypeError(f"the items of an array message are numbers, not {item}")
    return np.dtype({"names": _ARRAY_FIELDS, "formats": [np.int32, np.int64, item], "offsets": [0, 4, 4]})


def is_array(message: np.dtype) -> bool:
    return message.names == _ARRAY_FIELDS


def compiled(function: Kernel, checked: bool = False) -> Kernel:
    """Let a vertex program call `function`. Unlike an `inlined` one, it may make and return arrays."""
    register_jitable(error_model="numpy", boundscheck=checked, **_INLINED)(function)
    COMPILED.setdefault(function, checked)
    return function


def _outside(name: str) -> NoReturn:
    raise TypeError(f"{name} works only inside a vertex program")


def _by_types(choose: Kernel) -> Kernel:
    """An operation whose definition is given its arguments' numba types, and returns the code for them."""
    operation = wraps(choose)(lambda *_: _outside(choose.__name__))
    overload(operation, jit_options=_INLINED, strict=False)(choose)
    return operation


@inlined
def broadcast(vertex: Vertex, message: Any) -> None:
    """Send `message` along every arc that leaves the vertex. A later call in a superstep replaces it."""
    _write(vertex, vertex, message)
    vertex.sending = True


@inlined
def vote_to_halt(vertex: Vertex) -> None:
    """Sleep until a message arrives."""
    vertex.halted = True


@compiled
def items(message: Any) -> np.ndarray:
    """The array that an array message holds, until the superstep ends."""
    return constant_array_at(message._address, message._length, message._item)


@inlined
def halt(step: Step) -> None:
    """In the master step: end the run now."""
    step.halted = True


def _require(record: Any, field: str, operation: str, remedy: str = "no promise, such as `broadcast_only`") -> None:
    if field not in getattr(record, "fields", ()):
        raise TypingError(f"`{operation}` needs a program with {remedy}")


@_by_types
def send(vertex: Any, target: Any, message: Any) -> Any:
    """Send `message` to any vertex. It is a number, an array, or a tuple of a struct's fields."""
    _require(vertex, "_packets", "send")
    if not isinstance(target, types.Integer):
        raise TypingError(f"`send` needs a whole number for its target, not {target}")

    def implementation(vertex: Vertex, target: int, message: Any) -> None:
        if not 0 <= target < vertex.vertices:
            raise IndexError("a message was sent to a vertex that does not exist")
        _write(vertex, new_packet(vertex, target), message)

    return implementation


@_by_types
def neighbours(vertex: Any) -> Any:
    """The vertices that its arcs lead to, in rising order."""
    _require(vertex, "_packets", "neighbours")
    return lambda vertex: constant_array_at(vertex.targets_at + 4 * vertex.first_arc, vertex.degree, np.int32(0))


@_by_types
def second_neighbours(vertex: Any, arc: Any) -> Any:
    """The neighbours of neighbours(vertex)[arc]."""
    _require(vertex, "second_offsets_at", "second_neighbours", "`two_hops`")

    def implementation(vertex: Vertex, arc: int) -> np.ndarray:
        if np.uint64(arc) >= np.uint64(vertex.degree):
            raise IndexError("`second_neighbours` was asked about an arc that the vertex does not have")
        row = constant_array_at(vertex.second_rows_at + 4 * vertex.first_arc, vertex.degree, np.int32(0))[
            np.uint64(arc)
        ]
        ends = constant_array_at(vertex.second_offsets_at + 8 * row, 2, np.int64(0))
        return constant_array_at(vertex.second_targets_at + 4 * ends[0], ends[1] - ends[0], np.int32(0))

    return implementation


@_by_types
def edges(vertex: Any) -> Any:
    """The value of the arc to each of `neighbours`, to read or change."""
    _require(vertex, "edge", "edges", "a type for `edge`")
    return lambda vertex: array_at(
        vertex.edges_at + size_of(vertex.edge) * vertex.first_arc, vertex.degree, vertex.edge
    )


@_by_types
def workspace(vertex: Any) -> Any:
    """An item for every vertex of the graph, all zero, which `compute` must leave so."""
    _require(vertex, "work_item", "workspace", "a type for `workspace`")
    return lambda vertex: array_at(vertex.workspace_at, vertex.vertices, vertex.work_item)


@_by_types
def wake_all(step: Any) -> Any:
    """In the master step: have every vertex run in the next superstep."""
    _require(step, "waking", "wake_all")

    def implementation(step: Step) -> None:
        step.waking = True

    return implementation


# The rest serves the engine.


@inlined
def chunk_of(vertex: Vertex) -> Vertex:
    """The record that `vertex` is a `local_copy` of. Buffers grow there, so that a fault loses no address."""
    return array_at(vertex._chunk_at, 1, vertex)[0]


@inlined
def new_packet(vertex: Vertex, to: int) -> Any:
    vertex.written += 1
    packet = array_at(extend(chunk_of(vertex)._packets, size_of(vertex._packet)), 1, vertex._packet)[0]
    packet.to = to
    return packet


@_by_types
def put(array: Any, index: Any, item: Any) -> Any:
    """array[index] = item, without numba's slow copy of a record."""

    def number(array: np.ndarray, index: int, item: Any) -> None:
        array[index] = item

    return (lambda array, index, item: write_back(array[index], item)) if isinstance(item, types.Record) else number


def _write(vertex: Vertex, holder: Any, message: Any) -> None:
    """Set holder.message. An array's items go to the vertex's pool, where `_address` counts from its start."""
    if not isinstance(holder, np.record):
        _outside("broadcast")
    # CUDA's simulator interprets a program, on records.
    holder.message = message


@overload(_write, jit_options=_INLINED, strict=False)
def _write_message(vertex: Any, holder: Any, message: Any) -> Any:
    declared = holder.typeof("message")
    fields = tuple(name for name, _ in getattr(declared, "members", ()))

    def number(vertex: Vertex, holder: Any, message: Any) -> None:
        holder.message = message

    def array(vertex: Vertex, holder: Any, message: Any) -> None:
        written, count, pool = holder.message, len(message), chunk_of(vertex).pool
        written._length, written._address = count, pool[USED]
        copy = array_at(extend(pool, count * size_of(written._item)), count, written._item)
        for place in range(count):
            copy[place] = message[place]

    if "_address" in fields:
        if not (isinstance(message, types.UniTuple) or getattr(message, "ndim", 0) == 1):
            raise TypingError(f"the message must be an array of one dimension, not {message}")
        return array
    if not fields:
        if not isinstance(message, types.Number | types.Boolean):
            raise TypingError(f"the message must be a number, not {message}")
        if isinstance(message, types.Float) and isinstance(declared, types.Integer):
            raise TypingError(f"the message is declared as {declared}, and {message} would lose its fraction")
        return number
    if message == declared:
        return lambda vertex, holder, message: write_back(holder.message, message)
    if not (isinstance(message, types.BaseTuple) and len(message) == len(fields)):
        raise TypingError(f"the message must be a tuple of {', '.join(fields)}, not {message}")
    return lambda vertex, holder, message: _fill(holder.message, message)


@intrinsic
def _fill(typing: Any, record: Any, values: Any) -> Any:
    """Set the fields of a record, in their order, from a tuple."""
    for (name, field), value in zip(record.members, values, strict=True):
        if not typing.can_convert(value, field):
            raise TypingError(f"the message's `{name}` must be {field}, not {value}")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for place, (name, _) in enumerate(record.members):
            setter = context.get_setattr(name, types.none(record, values[place]))
            setter(builder, [arguments[0], builder.extract_value(arguments[1], place)])

    return types.none(record, values), generate
