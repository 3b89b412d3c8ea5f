"""What numba takes as constant from a user's function: its globals, its closure, and those of what it calls.

numba compiles a function object once, whatever becomes of these. So the engine compiles copies, and names them by
what they hold.
"""

import dis
import inspect
from collections.abc import Iterator
from enum import EnumType
from hashlib import sha256
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from edgemark.engines.pregel.operations import COMPILED, compiled
from edgemark.parallel.jit.internals import jit_like


def is_ours(value: Any) -> bool:
    """edgemark's own functions read no global that changes."""
    return str(getattr(value, "__module__", "")).startswith("edgemark.")


def described(value: Any) -> list[str]:
    """Text that changes with anything that `value` compiles to. Comments and line numbers are no part of it."""
    return list(_described(value, [], set(), is_root=True))


def as_it_is(function: Any) -> Any:
    """A copy that numba has never seen, and that no later assignment reaches."""
    return _copied(function, {})


def _described(value: Any, attributes: list[str], seen: set[int], is_root: bool = False) -> Iterator[str]:
    """Of a module, only the `attributes` that the code names count."""
    parts: Any = ()
    if isinstance(value, CodeType):
        yield value.co_code.hex() + repr(value.co_names)
        parts = value.co_consts
    elif _is_helper(value) or (is_root and inspect.isfunction(value)):
        function = getattr(value, "py_func", value)
        if id(function) not in seen:
            seen.add(id(function))
            attributes = _names(function.__code__)
            parts = function.__code__, function.__defaults__, *_closure(function), *_globals(function).values()
    elif inspect.ismodule(value):
        yield value.__name__
        for name in (name for name in attributes if name in vars(value)):
            yield from _described(vars(value)[name], [other for other in attributes if other != name], seen)
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", ())))
        parts = value
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, EnumType):
        yield repr(list(value))
    else:
        yield getattr(value, "__name__", None) or repr(value) if callable(value) else repr(value)
    for part in parts:
        yield from _described(part, attributes, seen)


def _copied(function: Any, copies: dict[int, Any]) -> Any:
    plain = getattr(function, "py_func", function)
    if id(function) not in copies:
        cells = tuple(CellType() for _ in plain.__closure__ or ())
        made = FunctionType(plain.__code__, dict(plain.__globals__), plain.__name__, plain.__defaults__, cells)
        if is_jitted(function):
            copies[id(function)] = jit_like(made, function)
        else:
            copies[id(function)] = compiled(made, COMPILED[function]) if copies else made
        attributes = _names(plain.__code__)
        made.__globals__.update({name: _held(value, attributes, copies) for name, value in _globals(plain).items()})
        for cell, value in zip(cells, _closure(plain), strict=True):
            cell.cell_contents = _held(value, attributes, copies)
    return copies[id(function)]


def _held(value: Any, attributes: list[str], copies: dict[int, Any]) -> Any:
    """What a copy holds in place of `value`. A module is replaced only to lead to copies of its helpers."""
    if not inspect.ismodule(value):
        return _copied(value, copies) if _is_helper(value) else value
    given = vars(value)
    held = {
        name: _held(given[name], [a for a in attributes if a != name], copies) for name in attributes if name in given
    }
    if all(held[name] is given[name] for name in held):
        return value
    module = ModuleType(value.__name__)
    vars(module).update(given | held)
    return module


def _is_helper(value: Any) -> bool:
    return (is_jitted(value) or (inspect.isfunction(value) and value in COMPILED)) and not is_ours(value)


def codes_in(code: CodeType) -> list[CodeType]:
    """With those of the functions and comprehensions inside it."""
    return [code, *(inner for part in code.co_consts if isinstance(part, CodeType) for inner in codes_in(part))]


def _names(code: CodeType) -> list[str]:
    return sorted({name for each in codes_in(code) for name in each.co_names})


def _globals(function: Any) -> dict[str, Any]:
    """`inspect.getclosurevars` would take the field in `step.k` for a global `k`."""
    uses = (use for code in codes_in(function.__code__) for use in dis.get_instructions(code))
    names = (use.argval for use in uses if use.opname == "LOAD_GLOBAL")
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _closure(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]
