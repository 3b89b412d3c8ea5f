"""A superstep's two kernels, compiled around the same `compute` and `along` as on the CPU.

No launch both writes messages and reads them. An inbox is only changed by atomics while mail is delivered, and a plain
read of it then may be out of date, which at worst repeats some work.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from edgemark.engines.pregel.cuda.layout import Jagged
from edgemark.engines.pregel.operations import Step
from edgemark.engines.pregel.program import Combiner, Program, combine
from edgemark.engines.pregel.schedules.supersteps import record_type
from edgemark.parallel.cuda.gpu import (
    SIMULATED,
    Array,
    device_function,
    device_kernel,
    each_thread,
    lane,
    warp_max,
    warp_min,
    warp_sum,
)

# What a superstep tallies before the program's aggregators: who sent, over how many arcs, who stayed awake, and the
# least message.
SENDERS, ARCS, STAYING, LEAST, TOTALS = range(5)
_SUM, _MIN = int(Combiner.SUM), int(Combiner.MIN)
# To numba a record is bytes, which it would put at any address. The simulator takes no alignment.
_ALIGNMENT = None if SIMULATED else 8


class Vertices(NamedTuple):
    """Of a rank's own vertices."""

    values: Array
    degrees: Array
    awake: Array
    # A monotone program's inboxes are never emptied. `seen` then has what each held when its vertex last ran.
    inbox: Array
    seen: Array
    outbox: Array


def tally_combiners(program: Program) -> tuple[Combiner, ...]:
    return Combiner.SUM, Combiner.SUM, Combiner.SUM, Combiner.MIN, *program.aggregators.values()


def vertex_type(program: Program) -> np.dtype:
    fields = {"value": program.value, "id": np.int64, "degree": np.int64, "message": program.message}
    return record_type(fields | {"sending": np.bool_, "halted": np.bool_}, {}, list(program.aggregators))


@device_function
def _merge(combiner: int, array: Array, index: int, value: Any) -> None:
    if combiner == _SUM:
        cuda.atomic.add(array, index, value)
    elif combiner == _MIN:
        cuda.atomic.min(array, index, value)
    else:
        cuda.atomic.max(array, index, value)


@cache
def compute_kernel(program: Program) -> Any:
    compute, record = device_function(program.compute), np.dtype((np.record, vertex_type(program)))
    combiners = tuple(map(int, tally_combiners(program)))
    blanks = tuple(float(combiner.identity(np.float64)) for combiner in tally_combiners(program))
    nothing, silence = program.identity(program.inbox), program.identity(program.message)
    monotone, width, aggregators = program.monotone, len(combiners), len(program.aggregators)

    def run_vertices(own: Vertices, first: int, step: Step, tallies: Array) -> None:
        vertices = cuda.local.array(1, record, _ALIGNMENT)
        tally = cuda.local.array(width, np.float64)
        for i in range(width):
            tally[i] = blanks[i]
        for slot in each_thread(len(own.values)):
            received, own.outbox[slot] = own.inbox[slot], silence
            if not monotone:
                own.inbox[slot] = nothing
            elif received < own.seen[slot]:
                own.seen[slot] = received
            else:
                received = nothing
            if not own.awake[slot] and received == nothing:
                continue
            vertex = vertices[0]
            vertex.value, vertex.id, vertex.degree = own.values[slot], first + slot, own.degrees[slot]
            vertex.sending = vertex.halted = False
            for i in range(aggregators):
                vertex.totals[i] = blanks[TOTALS + i]
            compute(vertex, received, step)
            own.values[slot], own.awake[slot] = vertex.value, not vertex.halted
            tally[STAYING] += not vertex.halted
            for i in range(aggregators):
                tally[TOTALS + i] = combine(combiners[TOTALS + i], tally[TOTALS + i], vertex.totals[i])
            if vertex.sending and own.degrees[slot]:
                own.outbox[slot], tally[LEAST] = vertex.message, min(tally[LEAST], np.float64(vertex.message))
                tally[SENDERS] += 1
                tally[ARCS] += own.degrees[slot]
        for i in range(width):
            how = combiners[i]
            total = warp_sum(tally[i]) if how == _SUM else warp_min(tally[i]) if how == _MIN else warp_max(tally[i])
            if lane() == 0 and total != blanks[i]:
                _merge(how, tallies, i, total)

    return device_kernel(run_vertices, key=program.key)


def _unchanged(message: Any, weight: float) -> Any:
    return message


@cache
def delivery_kernel(program: Program) -> Any:
    along, weighted = device_function(program.along or _unchanged), program.along is not None
    combiner, widen, monotone = int(program.combiner or 0), program.inbox.type, program.monotone
    nothing, silence = program.identity(program.inbox), program.identity(program.message)

    @device_function
    def arriving(arcs: Jagged, arc: int, message: Any) -> Any:
        return widen(along(message, arcs.weights[arc] if weighted else 1.0))

    def deliver(arcs: Jagged, pulling: bool, least: float, outbox: Array, inbox: Array) -> None:
        """A monotone program's vertex that has `least` can hear nothing better in this superstep."""
        for piece in each_thread(len(arcs.rows)):
            row = arcs.rows[piece]
            if pulling and not (monotone and inbox[row] <= least):
                mail = nothing
                for k in range(arcs.lengths[piece]):
                    arc = arcs.diagonals[k] + piece
                    message = outbox[arcs.columns[arc]]
                    if message != silence:
                        mail = widen(combine(combiner, mail, arriving(arcs, arc, message)))
                        if monotone and mail <= least:
                            break
                if mail < inbox[row] if monotone else mail != nothing:
                    _merge(combiner, inbox, row, mail)
            elif not pulling and outbox[row] != silence:
                for k in range(arcs.lengths[piece]):
                    arc = arcs.diagonals[k] + piece
                    mail = arriving(arcs, arc, outbox[row])
                    if not monotone or mail < inbox[arcs.columns[arc]]:
                        _merge(combiner, inbox, arcs.columns[arc], mail)

    return device_kernel(deliver, key=program.key)
