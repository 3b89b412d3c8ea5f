"""Turning numba's pages about a kernel into one line about the user's own function."""

import linecache
import re
from collections.abc import Callable, Iterator
from typing import Any

import numba
from numba.core.errors import NumbaError

from edgemark.common.errors import unknown
from edgemark.engines.pregel.program import Program, ProgramError


def explained(error: NumbaError, program: Program, vertex: Any, step: Any) -> ProgramError:
    """Compile each of the program's functions alone, to see which is at fault, and where."""
    for function, arguments in _signatures(program, numba.from_dtype(vertex), numba.from_dtype(step)):
        try:
            numba.njit(function).compile(arguments)
        except Exception as own:
            text, code = re.sub(r"\x1b\[\d+m", "", str(own)), function.__code__
            places = re.findall(rf'{re.escape(code.co_filename)} \((\d+)\)|File "[^"]*", line (\d+)', text)
            line = int(
                next((inside for inside, _ in places if inside), places[-1][1] if places else code.co_firstlineno)
            )
            source = linecache.getline(code.co_filename, line).strip()
            return ProgramError(f"{code.co_filename}, line {line}: {_cause(text)}" + f"\n    {source}" * bool(source))
    return ProgramError(f"{program.compute.__name__} cannot be compiled: {_cause(str(error))}")


def _signatures(program: Program, vertex: Any, step: Any) -> Iterator[tuple[Callable[..., Any], tuple[Any, ...]]]:
    message = numba.from_dtype(program.inbox)
    yield (
        program.compute,
        (vertex, message if program.combiner is not None else numba.types.Array(message, 1, "C"), step),
    )
    others = (
        (program.master, (step,)),
        (program.along, (message, numba.float64)),
        (program.horizon, (numba.float64, step)),
    )
    yield from ((function, arguments) for function, arguments in others if function)


def _cause(text: str) -> str:
    if found := re.search(r"Field '(\w+)' was not found in record with fields \((.*?)\)", text, re.DOTALL):
        return str(unknown("field", found[1], re.findall(r"'(\w+)'", found[2])))
    if found := re.search(r"Untyped global name '(\w+)'", text):
        return f"compiled code cannot use '{found[1]}'; if it is a function of yours, put @compiled before it"
    lines = [line.strip() for line in re.sub(r"Record\(.*?;\d+;(True|False)\)(?![;\[])", "record", text).splitlines()]
    refusals = [line.removeprefix("TypingError: ") for line in lines if line.startswith("TypingError: ")]
    telling = [line for line in [*refusals[::-1], *lines] if line and not line.startswith("Failed in")]
    call = next((line.removeprefix(">>> ") for line in lines if line.startswith(">>> ")), "")
    return f"compiled code has no {call}" if call and telling[0].startswith("No implementation") else telling[0]
