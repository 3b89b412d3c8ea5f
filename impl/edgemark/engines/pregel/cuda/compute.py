"""Running the vertices of a superstep, by all threads of the grid, around the same `compute` as on the CPU."""

from typing import Any

import numpy as np
from numba import cuda

from edgemark.engines.pregel.cuda.delivery import list_runner, list_sender
from edgemark.engines.pregel.cuda.layout import Rows
from edgemark.engines.pregel.cuda.state import (
    ARCS,
    ASLEEP,
    AWAKE,
    LEAST,
    RUNNING,
    SENDERS,
    STAYING,
    TOTALS,
    Frontier,
    Vertices,
    blank_tally,
    merge,
    tally_combiners,
    vertex_type,
)
from edgemark.engines.pregel.operations import Step
from edgemark.engines.pregel.program import Combiner, Program, combine
from edgemark.parallel.cuda.gpu import (
    SIMULATED,
    Array,
    device_function,
    each_thread,
    lane,
    warp_max,
    warp_min,
    warp_sum,
)

_SUM, _MIN = int(Combiner.SUM), int(Combiner.MIN)
# To numba a record is bytes, which it would put at any address. The simulator takes no alignment.
_ALIGNMENT = None if SIMULATED else 8


@device_function
def tally_up(combiner: int, tally: Array, index: int, value: float) -> None:
    """For the whole warp. A least or greatest float is a loop of swaps, which most warps can skip."""
    value = warp_sum(value) if combiner == _SUM else warp_min(value) if combiner == _MIN else warp_max(value)
    if lane() == 0 and (value != 0 if combiner == _SUM else combine(combiner, tally[index], value) != tally[index]):
        merge(combiner, tally, index, value)


def computer(program: Program) -> Any:
    compute, record = device_function(program.compute), np.dtype((np.record, vertex_type(program)))
    combiners, blanks = tuple(map(int, tally_combiners(program))), blank_tally(program)
    nothing, silence = program.identity(program.inbox), program.identity(program.message)
    monotone, holds, aggregators = program.monotone, program.horizon is not None, len(program.aggregators)
    width = len(combiners)

    @device_function
    def receive(own: Vertices, slot: int) -> Any:
        received = own.inbox[slot]
        if not monotone:
            own.inbox[slot] = nothing
        elif received < own.seen[slot]:
            own.seen[slot] = received
        else:
            received = nothing
        return received

    def run_vertices(
        own: Vertices, arcs: Rows, frontier: Frontier, side: int, listed: bool, step: Step, totals: Array
    ) -> None:
        """The vertices that are `listed` as running, who then list the next superstep's work; or else all."""
        count, horizon = frontier.lengths[side, RUNNING] if listed else len(own.values), step.horizon
        if cuda.grid(1) - lane() >= count:
            return
        vertices = cuda.local.array(1, record, _ALIGNMENT)
        tally = cuda.local.array(width, np.float64)
        for i in range(width):
            tally[i] = blanks[i]
        for item in each_thread(count):
            slot = np.int64(frontier.running[side, item]) if listed else item
            sender, state, received = own.first + slot, own.states[slot], receive(own, slot)
            message = own.outbox[sender] if holds and own.outbox[sender] > horizon else silence
            if state == AWAKE or received != nothing:
                vertex = vertices[0]
                vertex.value, vertex.id, vertex.degree = own.values[slot], sender, own.degrees[slot]
                vertex.sending = vertex.halted = False
                for i in range(aggregators):
                    vertex.totals[i] = blanks[TOTALS + i]
                compute(vertex, received, step)
                own.values[slot] = vertex.value
                for i in range(aggregators):
                    tally[TOTALS + i] = combine(combiners[TOTALS + i], tally[TOTALS + i], vertex.totals[i])
                if vertex.sending and vertex.degree:
                    message = min(message, vertex.message) if holds else vertex.message
                    if not (holds and message > horizon):
                        tally[SENDERS] += 1
                        tally[ARCS] += vertex.degree
                        tally[LEAST] = min(tally[LEAST], np.float64(message))
                        if listed and message != silence:
                            list_sender(frontier, 1 - side, arcs, sender, message)
                if not vertex.halted:
                    tally[STAYING] += 1
                    if listed:
                        list_runner(frontier, 1 - side, slot)
                if state != (ASLEEP if vertex.halted else AWAKE):
                    own.states[slot] = ASLEEP if vertex.halted else AWAKE
            elif state != ASLEEP:
                own.states[slot] = ASLEEP
            own.outbox[sender] = message
        for i in range(width):
            tally_up(combiners[i], totals, i, tally[i])

    return device_function(run_vertices)
