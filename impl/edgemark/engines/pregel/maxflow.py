"""Maximum flow by push-relabel with global relabelling (Goldberg and Tarjan, 1988), in its distributed form.

An arc holds its residual capacity and the height that its other end last reported. A push that turns out not to go
downhill comes back with the true height. Any push keeps a valid preflow, and only a global relabelling that reaches
no excess ends a stage, so stale heights can cost time and never the answer. The first stage moves excess to the sink,
and the second returns the rest to the source.
"""

import numpy as np

from edgemark.engines.pregel.program import Combiner, Program
from edgemark.engines.pregel.verbs import (
    Step,
    Vertex,
    broadcast,
    edges,
    halt,
    neighbours,
    send,
    vote_to_halt,
    wake_all,
)
from edgemark.parallel.kernels import inlined

_STRANDED = np.iinfo(np.int32).max
_SATURATING, _RELABELLING, _PUSHING = range(3)
# In arcs read. Pushing goes on until it has read all arcs twice, about what a global relabelling costs.
_COST_OF_A_MESSAGE = 6
_WORTH_BROADCASTING = 32


@inlined
def _arc_to(targets: np.ndarray, other: int) -> int:
    """The first arc to `other`, which is the one with the capacity."""
    low, count = 0, len(targets)
    while count > 1:
        low += (count >> 1) * (targets[np.uint64(low + (count >> 1) - 1)] < other)
        count -= count >> 1
    return low


@inlined
def _discharge(vertex: Vertex, step: Step) -> None:
    state, arcs, targets = vertex.value, edges(vertex), neighbours(vertex)
    while state.excess > 0 and state.height < step.vertices:
        arc = arcs[state.cursor]
        if arc.weight > 0 and arc.height < state.height:
            amount = min(state.excess, arc.weight)
            state.excess, arc.weight = state.excess - amount, arc.weight - amount
            send(vertex, targets[state.cursor], (amount, state.height, vertex.id))
            vertex.effort += _COST_OF_A_MESSAGE
        elif state.cursor + 1 < len(arcs):
            state.cursor += 1
        else:
            lowest = _STRANDED - 1
            for place in range(len(arcs)):
                if arcs[place].weight > 0 and arcs[place].height < lowest:
                    lowest, state.cursor = arcs[place].height, place
            state.height = max(state.height, lowest + 1)
            vertex.effort += len(arcs)


@inlined
def _read(vertex: Vertex, messages: np.ndarray, step: Step) -> None:
    """A message's `excess` is a push if positive, a refused push if negative, and otherwise it only tells a height."""
    state, arcs, targets = vertex.value, edges(vertex), neighbours(vertex)
    for message in messages:
        arc = arcs[_arc_to(targets, message.id)]
        if step.phase == _PUSHING or message.excess == 0:
            arc.height = message.height
        if message.excess == 0:
            if state.height == _STRANDED and arc.weight > 0 and step.phase == _RELABELLING:
                state.height, vertex.found = message.height + 1, state.excess > 0
        elif step.phase == _PUSHING and message.excess > 0 and state.height >= message.height:
            send(vertex, message.id, (-message.excess, state.height, vertex.id))
            vertex.effort += _COST_OF_A_MESSAGE
        else:
            state.excess, arc.weight = state.excess + abs(message.excess), arc.weight + abs(message.excess)


@inlined
def _announce(vertex: Vertex) -> None:
    """Tell a new label to the neighbours that have told none. They are higher, and those that have assume as much."""
    state, arcs, targets = vertex.value, edges(vertex), neighbours(vertex)
    hub = len(arcs) > _WORTH_BROADCASTING
    if hub:
        broadcast(vertex, (0.0, state.height, vertex.id))
    for place in range(len(arcs)):
        if arcs[place].height == _STRANDED:
            arcs[place].height = state.height + 1
            if not hub and (place == 0 or targets[place] != targets[place - 1]):
                send(vertex, targets[place], (0.0, state.height, vertex.id))


def _push_and_relabel(vertex: Vertex, messages: np.ndarray, step: Step) -> None:
    state, arcs = vertex.value, edges(vertex)
    terminal, held = vertex.id == step.source or vertex.id == step.sink, state.excess > 0
    if not terminal:
        vote_to_halt(vertex)
        if not (held or len(messages)):
            return
    if step.phase == _SATURATING and vertex.id == step.source:
        for place, target in enumerate(neighbours(vertex)):
            if arcs[place].weight > 0:
                send(vertex, target, (arcs[place].weight, _STRANDED, vertex.id))
                arcs[place].weight = 0
    if state.relabelling != step.relabellings:
        state.relabelling, state.height, state.cursor = step.relabellings, _STRANDED - terminal, 0
        for arc in arcs:
            arc.height = _STRANDED
    before = state.height
    if before > 0 and step.phase == _RELABELLING and vertex.id == (step.source if step.returning else step.sink):
        state.height = 0
    _read(vertex, messages, step)
    if state.height < before:
        _announce(vertex)
    if not terminal:
        if step.phase == _PUSHING:
            _discharge(vertex, step)
        vertex.took = (state.excess > 0) - held


def _choose_phase(step: Step) -> None:
    """A relabelling ends once it has found all who hold excess.

    Pushing then lasts as many supersteps at least, so that some flow arrives in each turn.
    """
    step.holders += step.took
    step.labelled += step.found
    step.spent += step.effort
    step.age += 1
    if step.phase == _PUSHING and step.sent and (step.age <= step.depth or step.spent < 2 * step.arcs):
        return
    if step.phase == _RELABELLING and step.sent and step.labelled < step.holders:
        return
    if step.phase == _RELABELLING and step.labelled:
        step.phase, step.depth, step.age, step.spent = _PUSHING, step.age, 0, 0
        wake_all(step)
        return
    if step.phase == _RELABELLING:
        if step.returning or not step.holders:
            halt(step)
        step.returning = True
    step.phase, step.age, step.labelled, step.relabellings = _RELABELLING, 0, 0, step.relabellings + 1


# It starts with the source and the sink awake. An arc's flow is what its `weight` has lost.
MAXFLOW = Program(
    _push_and_relabel,
    value=[("excess", np.float64), ("height", np.int32), ("relabelling", np.int32), ("cursor", np.uint32)],
    message=[("excess", np.float64), ("height", np.int32), ("id", np.int32)],
    edge=[("weight", np.float64), ("height", np.int32)],
    both_ways=True,
    parameters=dict.fromkeys(["source", "sink", "arcs"], np.int64),
    aggregators=dict.fromkeys(["effort", "took", "found"], Combiner.SUM),
    master=_choose_phase,
    variables=dict.fromkeys(
        ["phase", "returning", "relabellings", "age", "depth", "spent", "holders", "labelled"], np.int64
    ),
    checked=False,
)
