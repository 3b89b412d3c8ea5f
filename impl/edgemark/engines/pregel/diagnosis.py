"""Turning numba's pages about a kernel into one line about the user's own function."""

import dis
import linecache
import re
from collections.abc import Callable, Iterator
from typing import Any

import numba
import numpy as np
from numba import NumbaError, UnsupportedBytecodeError

from edgemark.common.errors import unknown
from edgemark.engines.pregel.program import Program, ProgramError


def explained(error: Exception, program: Program, vertex: np.dtype, step: np.dtype) -> Exception:
    """Compile each of the program's functions alone, to see which is at fault, and where."""
    for function, arguments in _signatures(program, numba.from_dtype(vertex), numba.from_dtype(step)):
        code = function.__code__
        try:
            numba.njit(function).compile(arguments)
            continue
        except KeyError as missing:  # How numba says that a record has no such field.
            kinds = vertex, step, program.value, program.message, program.edge
            known = [name for kind in kinds for name in getattr(kind, "names", None) or ()]
            cause, uses = str(unknown("field", missing.args[0], known)), dis.get_instructions(code)
            lines = [use.positions.lineno for use in uses if use.argval == missing.args[0] and use.positions]
        except (NumbaError, UnsupportedBytecodeError) as own:
            cause = _cause(own)
            lines = [int(line) for line in re.findall(rf"{re.escape(code.co_filename)} \((\d+)\)", str(own))]
            lines += [getattr(getattr(own, "loc", None), "line", None)]
        line = next(filter(None, lines), code.co_firstlineno)
        source = linecache.getline(code.co_filename, line).strip()
        return ProgramError(f"{code.co_filename}, line {line}: {cause}" + (f"\n    {source}" if source else ""))
    if isinstance(error, NumbaError):
        return ProgramError(f"{program.compute.__name__} cannot be compiled: {_cause(error)}")
    return error


def _signatures(program: Program, vertex: Any, step: Any) -> Iterator[tuple[Callable[..., Any], tuple[Any, ...]]]:
    message = numba.from_dtype(program.inbox)
    received = numba.types.Array(message, 1, "C") if program.combiner is None else message
    signatures = (
        (program.compute, (vertex, received, step)),
        (program.master, (step,)),
        (program.along, (message, numba.float64)),
        (program.horizon, (numba.float64, step)),
    )
    yield from ((function, arguments) for function, arguments in signatures if function)


def _cause(error: Exception) -> str:
    text = re.sub(r"\x1b\[\d+m", "", str(error))
    if found := re.search(r"Untyped global name '(\w+)'", text):
        return f"compiled code cannot use '{found[1]}'; if it is a function of yours, put @compiled before it"
    lines = [line.strip() for line in re.sub(r"Record\(.*?;\d+;(True|False)\)(?![;\[])", "record", text).splitlines()]
    refusals = [line.removeprefix("TypingError: ") for line in lines if line.startswith("TypingError: ")]
    telling = [line for line in [*refusals[::-1], *lines] if line and not line.startswith("Failed in")]
    call = next((line.removeprefix(">>> ") for line in lines if line.startswith(">>> ")), "")
    return f"compiled code has no {call}" if call and telling[0].startswith("No implementation") else telling[0]
