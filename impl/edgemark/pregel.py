"""Your own vertex programs, compiled, on any number of ranks and threads. docs/pregel.md describes them."""

import sys
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.common.errors import InputError
from edgemark.common.parameters import Parameter
from edgemark.engines.pregel.engine import Pregel, Saving
from edgemark.engines.pregel.program import Combiner, Program, ProgramError
from edgemark.engines.pregel.shipping import Transport
from edgemark.engines.pregel.verbs import (
    array_of,
    broadcast,
    compiled,
    edges,
    halt,
    items,
    neighbours,
    second_neighbours,
    send,
    vote_to_halt,
    wake_all,
    workspace,
)
from edgemark.graph.csr import Graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.threads import usable_cores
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

_COUNT = Parameter(int, None, "", least=1)


@dataclass(frozen=True)
class Outcome:
    rank: int
    # On rank 0, the value of every vertex and of every arc. Empty on the others.
    values: np.ndarray
    edges: np.ndarray
    supersteps: int
    # The parameters, variables and aggregators as the run left them.
    step: dict[str, Any]
    # With `log`, each aggregator's total in every superstep.
    log: dict[str, np.ndarray]


def run(
    program: Program,
    graph: Graph,
    parameters: dict[str, Any] | None = None,
    *,
    start: Sequence[int] | None = None,
    threads: int | None = None,
    checkpoint: str | Path | None = None,
    every: int = Saving.every,
    budget: int = Transport.budget,
) -> Outcome:
    """Run `program` to its end. Under `mpiexec`, every rank makes the same call."""
    from mpi4py import MPI

    comm = Comm.world()
    node = comm.mpi.Split_type(MPI.COMM_TYPE_SHARED)
    threads = max(usable_cores() // node.size, 1) if threads is None else _COUNT.parse("threads", threads)
    node.Free()
    saving = None if checkpoint is None else Saving(Path(checkpoint), _COUNT.parse("every", every))
    try:
        engine = Pregel(program, graph, comm, threads, Transport(budget=_COUNT.parse("budget", budget)), saving)
        result = engine.run(start, **parameters or {})
    except Exception as error:
        if comm.size == 1:
            raise
        if isinstance(error, ProgramError):  # Every rank has met it, so all can end in order.
            sys.exit(str(error))
        # The other ranks may be waiting for this one. An abort drops output that the launcher has not yet passed on.
        print(error if isinstance(error, InputError) else traceback.format_exc(), file=sys.stderr, flush=True)
        time.sleep(1)
        comm.mpi.Abort(1)
    values, arcs = (np.concatenate(comm.mpi.gather(own) or [own[:0]]) for own in (result.values(), result.edges()))
    step = {
        name: result.step[name].tolist() for name in (*program.parameters, *program.variables, *program.aggregators)
    }
    log = dict(zip(program.aggregators, np.array(result.log).T, strict=False))
    return Outcome(comm.rank, values, arcs, int(result.step["number"]), step, log)
