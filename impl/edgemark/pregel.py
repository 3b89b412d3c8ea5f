"""Your own vertex programs, compiled, on any number of ranks and threads. docs/pregel.md describes them."""

from edgemark.engines.pregel import (
    Combiner,
    Outcome,
    Program,
    ProgramError,
    array_of,
    broadcast,
    compiled,
    edges,
    halt,
    items,
    neighbours,
    run,
    second_neighbours,
    send,
    vote_to_halt,
    wake_all,
    workspace,
)
from edgemark.systems.ours.pregel import VertexSystem

__all__ = [
    "Combiner",
    "Outcome",
    "Program",
    "ProgramError",
    "VertexSystem",
    "array_of",
    "broadcast",
    "compiled",
    "edges",
    "halt",
    "items",
    "neighbours",
    "run",
    "second_neighbours",
    "send",
    "vote_to_halt",
    "wake_all",
    "workspace",
]
