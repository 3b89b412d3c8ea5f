"""Vertex programs in supersteps (Malewicz et al., SIGMOD 2010), compiled, over ranks and threads."""

from typing import TYPE_CHECKING

from edgemark.common.doors import on_first_use

if TYPE_CHECKING:
    from edgemark.engines.pregel.engine import Result, Saving
    from edgemark.engines.pregel.entry import Outcome, Pregel, run
    from edgemark.engines.pregel.operations import (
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
    from edgemark.engines.pregel.program import Combiner, Program, ProgramError
    from edgemark.engines.pregel.programs.graphalytics import (
        BFS,
        CDLP,
        LCC,
        LEAST_ID,
        SSSP,
        UNREACHED,
        UNSIGNED_BFS,
        WCC,
        pagerank,
    )
    from edgemark.engines.pregel.programs.hyperanf import hyperanf
    from edgemark.engines.pregel.programs.maxflow import MAXFLOW
    from edgemark.engines.pregel.schedules.exchange import Transport
    from edgemark.engines.pregel.shortcuts.flows import Flows
else:
    __getattr__ = on_first_use(__name__)
