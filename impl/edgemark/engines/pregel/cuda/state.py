"""What a run keeps on its GPU."""

from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from edgemark.engines.pregel.program import Combiner, Program
from edgemark.engines.pregel.schedules.supersteps import record_type
from edgemark.parallel.cuda.gpu import Array, device_function

# A vertex is asleep, was woken by a message, or did not vote to halt.
ASLEEP, WOKEN, AWAKE = 0, 1, 2
# What a superstep tallies before the program's aggregators: who sent, over how many arcs, who stayed awake, the least
# message sent, and the least held back.
SENDERS, ARCS, STAYING, LEAST, HELD, TOTALS = range(6)
# The lengths of a `Frontier`'s lists.
RUNNING, SHORT, LONG = range(3)
_SUM, _MIN = int(Combiner.SUM), int(Combiner.MIN)
_STEP: dict[str, Any] = dict.fromkeys(["number", "vertices", "hub", "sent"], np.int64)
_STEP |= dict.fromkeys(["mean_degree", "mean_weight", "horizon"], np.float64)
_STEP |= dict.fromkeys(["directed", "halted", "_finished"], np.bool_)
# How many of the program's bands the horizon moves at a time, and the supersteps and arcs since it last did.
_STEP |= {"_bands": np.int64, "_supersteps": np.int64, "_arcs": np.float64}


class Vertices(NamedTuple):
    """Of a rank's own vertices, which begin at `first`. Only `outbox` has those of all ranks."""

    first: int
    values: Array
    degrees: Array
    states: Array
    # A monotone program's inboxes are never emptied. `seen` then has what each held when its vertex last ran.
    inbox: Array
    seen: Array
    outbox: Array


class Frontier(NamedTuple):
    """The work of a superstep that pushes. `lengths` and `running` have a row for even supersteps, and one for odd.

    Senders with short rows are listed from the front, and the pieces of long rows from the back.
    """

    lengths: Array
    running: Array
    senders: Array
    pieces: Array
    messages: Array


def tally_combiners(program: Program) -> tuple[Combiner, ...]:
    return Combiner.SUM, Combiner.SUM, Combiner.SUM, Combiner.MIN, Combiner.MIN, *program.aggregators.values()


def blank_tally(program: Program) -> tuple[float, ...]:
    return tuple(float(combiner.identity(np.float64)) for combiner in tally_combiners(program))


def vertex_type(program: Program) -> np.dtype:
    fields = {"value": program.value, "id": np.int64, "degree": np.int64, "message": program.message}
    return record_type(fields | {"sending": np.bool_, "halted": np.bool_}, {}, list(program.aggregators))


def step_type(program: Program) -> np.dtype:
    declared = {**program.parameters, **program.variables}
    return np.dtype((np.record, record_type(_STEP, declared, list(program.aggregators))))


@device_function
def merge(combiner: int, array: Array, index: int, value: Any) -> None:
    if combiner == _SUM:
        cuda.atomic.add(array, index, value)
    elif combiner == _MIN:
        cuda.atomic.min(array, index, value)
    else:
        cuda.atomic.max(array, index, value)
