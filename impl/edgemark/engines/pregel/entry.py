"""The engine on either device, and one run of it with the answer on rank 0."""

import sys
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.pregel.engine import HostPregel, Saving
from edgemark.engines.pregel.program import Program, ProgramError
from edgemark.engines.pregel.schedules.exchange import Transport
from edgemark.graph.csr import Graph
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.segments import abort, unlink_mpich_segment
from edgemark.parallel.placement import COUNT, placed


class Pregel:
    """A program and a graph, laid out once. Every rank of `comm` makes one, and calls `run` with the same arguments.

    Rank r owns the vertices bounds[r]:bounds[r + 1], which by default have equal shares of the arcs.
    """

    def __init__(
        self,
        program: Program,
        graph: Graph,
        *,
        comm: Any = None,
        threads: int | None = 1,
        device: str = "cpu",
        transport: Transport | None = None,
        saving: Saving | None = None,
        bounds: np.ndarray | None = None,
    ) -> None:
        if saving and device == "cuda":
            raise InputError("a run on a GPU keeps no checkpoints")
        comm, threads, on_gpu = placed("pregel", comm, threads, device)
        self.program, self.graph = program, graph
        if on_gpu:
            from edgemark.engines.pregel.cuda import engine

            self.backend: Any = engine.Pregel(program, graph, comm, bounds)
        else:
            self.backend = HostPregel(program, graph, comm, threads, transport or Transport(), saving, bounds)
        self.run = self.backend.run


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
    comm: Any = None,
    threads: int | None = None,
    device: str = "cpu",
    checkpoint: str | Path | None = None,
    every: int = Saving.every,
    budget: int = Transport.budget,
) -> Outcome:
    """Run `program` to its end, with the vertices `start` awake at first, or all. Every rank makes the same call.

    `comm` is all ranks that the launcher started, unless given. A `checkpoint` folder is written after `every`
    supersteps, and a rank packs `budget` bytes of messages before it sends them.
    """
    comm = Comm.world() if comm is None else Comm.of(comm)
    unlink_mpich_segment()
    saving = None if checkpoint is None else Saving(Path(checkpoint), COUNT.parse("every", every))
    try:
        transport = Transport(budget=COUNT.parse("budget", budget))
        engine = Pregel(program, graph, comm=comm, threads=threads, device=device, transport=transport, saving=saving)
        result = engine.run(start, **parameters or {})
    except Exception as error:
        if comm.size == 1:
            raise
        if isinstance(error, ProgramError):  # Every rank has met it, so all can end in order.
            sys.exit(str(error))
        # The other ranks may be waiting for this one. An abort drops output that the launcher has not yet passed on.
        print(error if isinstance(error, InputError) else traceback.format_exc(), file=sys.stderr, flush=True)
        time.sleep(1)
        abort(comm, 1)
    values, arcs = result.values(), np.empty(0) if program.edge is None else result.edges()
    if comm.size > 1:
        values, arcs = (np.concatenate(comm.mpi.gather(own) or [own[:0]]) for own in (values, arcs))
    step = {
        name: result.step[name].tolist() for name in (*program.parameters, *program.variables, *program.aggregators)
    }
    log = dict(zip(program.aggregators, np.array(result.log).T, strict=False))
    return Outcome(comm.rank, values, arcs, int(result.step["number"]), step, log)
