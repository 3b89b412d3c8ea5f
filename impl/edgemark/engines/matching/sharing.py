"""Running one kernel in every thread of a team. It claims pieces of the vertices from a shared counter."""

import numpy as np

from edgemark.parallel.kernels import Kernel
from edgemark.parallel.team import Team

# The rows of a piece stay in the cache while a thread works on it.
PIECE = 1024
# With fewer vertices, waking a thread costs more than it saves.
_FEWEST_SHARED = 4 * PIECE


def together(team: Team, vertices: int, work: Kernel, *arguments: object) -> None:
    """After its `arguments`, `work` gets the counter, and room of its own for the rows and the arcs of a piece."""
    claimed = np.zeros(1, np.int64)

    def member(_: int) -> None:
        work(*arguments, claimed, np.empty(PIECE, np.uint64), np.empty(PIECE, np.int64))

    if team.threads == 1 or vertices < _FEWEST_SHARED:
        member(0)
    else:
        with team.helping(member):
            member(0)
