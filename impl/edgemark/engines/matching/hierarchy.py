"""The levels of a multilevel run, and the way back down them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edgemark.engines.matching.jet import jet
from edgemark.engines.matching.refinement import search
from edgemark.engines.matching.shares import Share, Step, contracted
from edgemark.graph.csr import VERTEX
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.pool import ThreadPool

# Around hubs, a level is too dear to search once its boundary has this share of the arcs, and this many.
_SEARCHED_SHARE, _SEARCHED = 1 / 4, 2**15


@dataclass(frozen=True)
class Refiner:
    """For parts with these `limits`, of a graph with or without `hubs`."""

    limits: np.ndarray
    hubs: bool
    pool: ThreadPool

    def relaxed(self, share: Share) -> np.ndarray:
        """Large vertices need some room to move at all."""
        return self.limits + share.size // (2 * max(share.vertices, 1))

    def refine(
        self, share: Share, parts: np.ndarray, near: np.ndarray | None = None, limits: np.ndarray | None = None
    ) -> np.ndarray:
        """Collective. Improve `parts` in place. `near`, if it is known, and the result are true on the boundary.

        Searches cut a little less than rounds do, and cost nothing away from the boundary, but they go one at a time.
        """
        near, limits = parts >= 0 if near is None else near, self.relaxed(share) if limits is None else limits
        at_boundary = share.comm.allreduce(np.array([_arcs_of(share.level.offsets, near)]))[0] if self.hubs else 0
        is_dense = bool(at_boundary > max(_SEARCHED_SHARE * share.arcs, _SEARCHED))
        if share.comm.size > 1 or is_dense:
            return jet(share, parts, near, limits, is_dense, self.pool)
        return search(share.level, parts, near, limits, self.hubs)


@kernel(allocates=False)
def _arcs_of(offsets: np.ndarray, chosen: np.ndarray) -> int:
    arcs = 0
    for vertex in range(len(chosen)):
        arcs += (offsets[vertex + 1] - offsets[vertex]) * chosen[vertex]
    return arcs


class Levels:
    """Collective. steps[i] leads from level i to the next. With `forget`, no level between is kept."""

    def __init__(self, finest: Share, coarser: Iterator[tuple[Step, Share]], forget: bool, pool: ThreadPool) -> None:
        self.finest, self.top, self.pool = finest, finest, pool
        self.steps: list[Step] = []
        self.finer: list[Share | None] = []
        for step, share in coarser:
            self.steps.append(step)
            self.finer.append(None if forget else self.top)
            self.top = share

    def refined(self, parts: np.ndarray, near: np.ndarray, refiner: Refiner) -> tuple[np.ndarray, np.ndarray]:
        """Carry a partition of the top level down, once. Return it, with what is near its boundary."""
        for depth, step in reversed(list(enumerate(self.steps))):
            self.top = self.finest  # The old top goes before the next is made.
            self.top, parts = self.finer.pop() or self._made_again(depth), step.project(self.pool, parts)
            near = refiner.refine(self.top, parts, step.project(self.pool, near, 0))
        return parts, near

    def projected(self, values: np.ndarray, depth: int) -> np.ndarray:
        """From a value for each own vertex of level `depth`, one for each of the finest, or NOBODY if it is aside."""
        for step in reversed(self.steps[:depth]):
            values = step.project(self.pool, values)
        return values

    def _made_again(self, depth: int) -> Share:
        if not depth:
            return self.finest
        slots = self.steps[depth - 1].slots
        names = self.projected(np.arange(slots.first, slots.first + slots.owned, dtype=VERTEX), depth)
        return contracted(self.finest, names, slots.bounds, self.pool)[1]
