"""Running one kernel in every thread of a team, each on the pieces of the vertices that it claims."""

from typing import NamedTuple

import numpy as np

from edgemark.parallel.jit.intrinsics import fetch_add
from edgemark.parallel.jit.kernels import Kernel, inlined
from edgemark.parallel.team import Team

# The rows of a piece stay in the cache while a thread works on it.
_PIECE = 1024
# With fewer vertices, waking a thread costs more than it saves.
_FEWEST_SHARED = 4 * _PIECE
# A thread claims many pieces at once. On a mesh, threads on adjacent pieces would fight over the same cache lines.
_CLAIMS_PER_THREAD = 16


class Desk(NamedTuple):
    vertices: int
    claim: int
    # The first vertex that no thread has claimed, and the range of this thread's claim that is still to do.
    unclaimed: np.ndarray
    own: np.ndarray
    # For two lists of a piece's vertices.
    room: np.ndarray


def together(team: Team, vertices: int, work: Kernel, *arguments: object) -> None:
    """After its `arguments`, `work` gets a Desk of its own."""
    unclaimed, claim = np.zeros(1, np.int64), max(vertices // (_CLAIMS_PER_THREAD * team.threads), _PIECE)

    def member(_: int) -> None:
        work(*arguments, Desk(vertices, claim, unclaimed, np.zeros(2, np.int64), np.empty((2, _PIECE), np.uint64)))

    if team.threads == 1 or vertices < _FEWEST_SHARED:
        member(0)
    else:
        with team.helping(member):
            member(0)


@inlined
def next_piece(desk: Desk) -> tuple[int, int]:
    """Its first vertex and its size, which is zero or less when all are taken."""
    if desk.own[0] >= desk.own[1]:
        desk.own[0] = fetch_add(desk.unclaimed, 0, desk.claim)
        desk.own[1] = min(desk.own[0] + desk.claim, desk.vertices)
    first = desk.own[0]
    desk.own[0] += _PIECE
    return first, min(desk.own[1] - first, _PIECE)
