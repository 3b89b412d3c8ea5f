"""Maximum flow by push-relabel with global relabelling (Goldberg and Tarjan, 1988), in its distributed form.

An arc holds its residual capacity and the height that its other end last reported. A push that turns out not to go
downhill comes back with the true height. Any push keeps a valid preflow, and only a global relabelling that reaches
no excess ends a stage, so stale heights can cost time and never the answer. The first stage moves excess to the sink,
and the second returns the rest to the source.
"""

import numpy as np

from edgemark.engines.pregel.operations import (
    Step,
    Vertex,
    edges,
    halt,
    neighbours,
    send,
    vote_to_halt,
    wake_all,
    workspace,
)
from edgemark.engines.pregel.program import Combiner, Program
from edgemark.parallel.jit.intrinsics import select
from edgemark.parallel.jit.kernels import inlined, span

_STRANDED = np.iinfo(np.int32).max
_SATURATING, _RELABELLING, _PUSHING = range(3)
# In arcs read. Pushing goes on until it has read all arcs twice, about what a global relabelling costs.
_COST_OF_A_MESSAGE = 6


@inlined
def _discharge(vertex: Vertex, step: Step) -> None:
    state, arcs, targets = vertex.value, edges(vertex), neighbours(vertex)
    while state.excess > 0 and state.height < step.vertices:
        arc = arcs[state.cursor]
        if arc.weight > 0 and arc.height < state.height:
            amount = min(state.excess, arc.weight)
            state.excess, arc.weight = state.excess - amount, arc.weight - amount
            send(vertex, targets[state.cursor], (amount, state.height, arc.back))
            vertex.effort += _COST_OF_A_MESSAGE
        elif state.cursor + 1 < len(arcs):
            state.cursor += 1
        else:
            lowest = _STRANDED - 2
            for place in span(0, len(arcs)):
                lower = (arcs[place].weight > 0) & (arcs[place].height < lowest)
                lowest, state.cursor = select(lower, arcs[place].height, lowest), select(lower, place, state.cursor)
            state.height = max(state.height, lowest + 1)
            vertex.effort += len(arcs)


@inlined
def _take_pushes(vertex: Vertex, messages: np.ndarray, step: Step) -> None:
    """A message's `excess` is a push if positive, a refused push if negative, and otherwise it only tells a height."""
    state, arcs, targets = vertex.value, edges(vertex), neighbours(vertex)
    for message in messages:
        arc = arcs[message.arc]
        arc.height = message.height
        if (message.excess > 0) & (state.height >= message.height):
            send(vertex, targets[message.arc], (-message.excess, state.height, arc.back))
            vertex.effort += _COST_OF_A_MESSAGE
        else:
            state.excess, arc.weight = state.excess + abs(message.excess), arc.weight + abs(message.excess)


@inlined
def _take_labels(vertex: Vertex, messages: np.ndarray, step: Step) -> int:
    """Return the least height that a neighbour offers. Pushes that were still on their way are kept.

    Only the source refuses them, in the first stage: it would never send that excess again.
    """
    state, arcs, offered = vertex.value, edges(vertex), _STRANDED
    for message in messages:
        arc = arcs[message.arc]
        if message.excess and vertex.id == step.source and not step.returning:
            send(vertex, neighbours(vertex)[message.arc], (-message.excess, state.height, arc.back))
        elif message.excess:
            state.excess, arc.weight = state.excess + abs(message.excess), arc.weight + abs(message.excess)
        else:
            arc.height, offered = message.height, select(arc.weight > 0, message.height + 1, offered)
    return offered


@inlined
def _announce(vertex: Vertex) -> None:
    """Tell a new label to the neighbours that have told none. They are higher, and those that have assume as much."""
    state, arcs, targets, untold, count = vertex.value, edges(vertex), neighbours(vertex), workspace(vertex), 0
    # Listing them first spares a branch that no processor could predict.
    for place in span(0, len(arcs)):
        untold[np.uint64(count)] = place
        count += arcs[place].height == _STRANDED
    for i in span(0, count):
        place, untold[i] = untold[i], 0
        arcs[place].height = state.height + 1
        send(vertex, targets[place], (0.0, state.height, arcs[place].back))
    untold[np.uint64(count)] = 0


def _push_and_relabel(vertex: Vertex, messages: np.ndarray, step: Step) -> None:
    state, arcs = vertex.value, edges(vertex)
    terminal, held = vertex.id == step.source or vertex.id == step.sink, state.excess > 0
    if not terminal:
        vote_to_halt(vertex)
        if not (len(messages) or held):
            return
    if step.phase == _SATURATING and vertex.id == step.source:
        for place, target in enumerate(neighbours(vertex)):
            if arcs[place].weight > 0:
                send(vertex, target, (arcs[place].weight, _STRANDED, arcs[place].back))
                arcs[place].weight = 0
    if state.relabelling != step.relabellings:
        state.relabelling, state.height, state.cursor = step.relabellings, _STRANDED - terminal, 0
        for arc in arcs:
            arc.height = _STRANDED
    if step.phase == _PUSHING:
        if state.height == _STRANDED and step.beyond < _STRANDED:
            state.height = step.beyond
            for arc in arcs:
                arc.height = min(arc.height, step.beyond)
        _take_pushes(vertex, messages, step)
        if not terminal:
            _discharge(vertex, step)
    else:
        offered = _take_labels(vertex, messages, step)
        if terminal:
            is_root = step.phase == _RELABELLING and vertex.id == (step.source if step.returning else step.sink)
            offered = 0 if is_root else _STRANDED
        if offered < state.height:
            state.height, vertex.found = offered, (state.excess > 0) & (not terminal)
            _announce(vertex)
    if not terminal:
        vertex.took = (state.excess > 0) - held


def _choose_phase(step: Step) -> None:
    """A relabelling ends once it has found all who hold excess, which its second superstep has counted.

    Pushing then lasts as many supersteps at least, so that some flow arrives in each turn. The vertices that the
    relabelling has not reached take the height `beyond`: they are stranded only if it ran to its end.
    """
    step.holders += step.took
    step.labelled += step.found
    step.spent += step.effort
    step.age += 1
    if step.phase == _PUSHING and step.sent and (step.age <= step.depth or step.spent < 2 * step.arcs):
        return
    if step.phase == _RELABELLING and step.sent and (step.labelled < step.holders or step.age == 1):
        return
    if step.phase == _RELABELLING and step.labelled:
        step.phase, step.depth, step.age, step.spent = _PUSHING, step.age, 0, 0
        step.beyond = step.depth if step.sent else _STRANDED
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
    message=[("excess", np.float64), ("height", np.int32), ("arc", np.uint32)],
    edge=[("weight", np.float64), ("height", np.int32), ("back", np.uint32)],
    workspace=np.uint32,
    both_ways=True,
    parameters=dict.fromkeys(["source", "sink", "arcs"], np.int64),
    aggregators=dict.fromkeys(["effort", "took", "found"], Combiner.SUM),
    master=_choose_phase,
    variables=dict.fromkeys(
        ["phase", "returning", "relabellings", "age", "depth", "beyond", "spent", "holders", "labelled"], np.int64
    ),
    checked=False,
)
