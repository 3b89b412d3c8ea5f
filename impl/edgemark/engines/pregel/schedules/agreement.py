"""How ranks agree on a superstep's outcome: by reducing a few numbers, and only as often as the program needs."""

import numpy as np

from edgemark.engines.pregel.program import Combiner, Program
from edgemark.parallel.mpi.comm import Comm

# A rank's status: how many vertices sent and stayed awake, the least message held back, and then the aggregators.
SENDERS, STAYING, LEAST_HELD, TOTALS = range(4)
# The supersteps between two looks at whether a run has ended, where nothing else is to be agreed on.
_WINDOW = 8


class Agreement:
    """Row c of `agreed` gets all ranks' statuses, reduced by the combiner c, if the program has a use for it."""

    def __init__(self, program: Program, comm: Comm, status: np.ndarray, agreed: np.ndarray) -> None:
        from mpi4py import MPI

        self.operations = {Combiner.SUM: MPI.SUM, Combiner.MIN: MPI.MIN, Combiner.MAX: MPI.MAX}
        self.comm, self.status, self.rows = comm, status, list(agreed)
        self.always = sorted({Combiner.SUM, *program.aggregators.values()})
        self.has_horizon = program.horizon is not None

    def reach(self) -> None:
        """Collective. The least message held matters only once nothing else is left to do."""
        for combiner in self.always:
            self._reduce(combiner)
        sums = self.rows[Combiner.SUM]
        if self.has_horizon and not (sums[SENDERS] or sums[STAYING]):
            self._reduce(Combiner.MIN)

    def _reduce(self, combiner: Combiner) -> None:
        """It is counted as `Comm.allreduce` counts."""
        comm = self.comm
        comm.mpi.Allreduce(self.status, self.rows[combiner], self.operations[combiner])
        comm.counters["bytes_sent"] += 2 * self.status.nbytes * (comm.size - 1) // comm.size


class Ending:
    """For a run whose ranks need to know only when it has ended.

    They wait for their neighbours alone until a window is full. They may pass the end, but nothing runs beyond it.
    """

    def __init__(self, comm: Comm) -> None:
        self.comm = comm
        self.window: list[tuple[float, float]] = []
        # Of the windows so far, up to the end: the supersteps, and those in which any vertex sent.
        self.supersteps = self.rounds = 0

    @staticmethod
    def suits(program: Program) -> bool:
        return not (program.aggregators or program.master or program.horizon or program.reads("sent", "rounds"))

    def is_found(self, senders: float, staying: float) -> bool:
        """Collective. Note this rank's latest superstep."""
        self.window.append((senders, staying))
        if len(self.window) < _WINDOW:
            return False
        everywhere, self.window = self.comm.allreduce(np.array(self.window)).tolist(), []
        for sent, awake in everywhere:
            self.supersteps, self.rounds = self.supersteps + 1, self.rounds + (sent > 0)
            if not (sent or awake):
                return True
        return False
