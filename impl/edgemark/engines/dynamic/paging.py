"""Out-of-core lists: at most `cap` arcs are in the near tier, and the rest in the far one.

Work on some vertices starts with those that are resident. The others are then exchanged, a capful at a time, for the
lists that have been resident longest. The far tier keeps its copy, so only a list that has changed is written back.
A list that alone exceeds the cap stays in the far tier, and is worked on there. The books are kept on the host.
"""

from collections.abc import Iterator

import numpy as np

from edgemark.engines.dynamic.backend import Backend
from edgemark.engines.dynamic.batch import Array, Batch
from edgemark.engines.dynamic.blocks import FIND, INSERT, Blocks
from edgemark.engines.dynamic.tier import Tier

_FAR, _CLEAN, _CHANGED = range(3)


class PagedLists:
    is_unsigned = False

    def __init__(self, backend: Backend, near: Tier, far: Tier, cap: int) -> None:
        self.xp, self.put, self.get, self.counters = backend.xp, backend.put, backend.get, backend.comm.counters
        self.near, self.far, self.cap = near, far, cap
        self.lengths = np.zeros(len(near.heads), np.int32)
        # The same on the device. On the host they are one array.
        self.degrees = self.put(self.lengths)
        self.state = np.full(len(near.heads), _FAR, np.uint8)
        # The resident vertices, oldest first, and their arcs.
        self.queue: list[np.ndarray] = []
        self.resident = 0

    @property
    def bytes(self) -> int:
        return int(self.near.bytes + self.far.heads.nbytes + self.lengths.nbytes + self.state.nbytes)

    def extend(self, vertices: int) -> None:
        self.near.extend(vertices)
        self.far.extend(vertices)
        added = 0, vertices - len(self.state)
        self.lengths, self.state = np.pad(self.lengths, added), np.pad(self.state, added, constant_values=_FAR)
        self.degrees = self.put(self.lengths)

    def compact(self) -> None:
        self.near.compact()
        self.far.compact()

    def limit(self, cap: int) -> None:
        self.cap = cap
        self._make_room(0)
        self.near.compact()

    def visit(self, vertices: Array) -> Iterator[tuple[Blocks, Array]]:
        for tier, some in self._tiers(vertices):
            yield tier.blocks, some

    def arcs(self, vertices: Array) -> Batch:
        pieces = [tier.arcs(some) for tier, some in self._tiers(vertices)]
        return Batch.joined(self.xp, pieces) if pieces else self.near.arcs(vertices[:0])

    def apply(self, action: int, batch: Batch, merge: int, met: Array | None = None) -> int:
        sources = self.get(batch.ends[:, 0].copy())
        order = (np.sort(sources.astype(np.int64) << 32 | np.arange(batch.size))) & 0xFFFFFFFF
        firsts = np.flatnonzero(np.diff(sources[order], prepend=-1))
        vertices, counts, hits = sources[order[firsts]], np.diff(firsts, append=batch.size), 0
        for tier, chosen in self._rounds(vertices, counts * (action == INSERT)):
            active, sizes = vertices[chosen], counts[chosen]
            rows = self.put(order[np.repeat(firsts[chosen] - sizes.cumsum() + sizes, sizes) + np.arange(sizes.sum())])
            piece, found = batch.chosen(self.xp, rows), self.xp.zeros(len(rows), bool)
            hits += tier.apply(action, piece, merge, found)
            if action == FIND and met is not None:
                met[rows] = found
                for column in range(batch.values.shape[1]):
                    batch.values[:, column][rows] = piece.values[:, column]
                continue
            degrees = tier.degrees[self.put(active)]
            if tier is self.near:
                self.state[active] = _CHANGED
                self.resident += int(degrees.sum()) - int(self.lengths[active].sum())
            self.lengths[active], self.degrees[self.put(active)] = self.get(degrees), degrees
        return hits

    def _tiers(self, given: Array) -> Iterator[tuple[Tier, Array]]:
        vertices = self.get(given)
        for tier, chosen in self._rounds(vertices, np.zeros(len(vertices), np.int64)):
            yield tier, self.put(vertices[chosen])

    def _rounds(self, vertices: np.ndarray, growth: np.ndarray) -> Iterator[tuple[Tier, np.ndarray]]:
        """Positions in `vertices`, in groups whose lists can each gain `growth` arcs within the cap."""
        needs = self.lengths[vertices] + growth
        waiting = needs > 0
        here = np.flatnonzero(waiting & (self.state[vertices] != _FAR))
        ready = here[growth[here].cumsum() <= self.cap - self.resident]
        if len(ready):
            yield self.near, ready
            waiting[ready] = False
        if len(ready) < len(here):
            self._evict(vertices[here[len(ready) :]])
        if len(oversized := np.flatnonzero(waiting & (needs > self.cap))):
            yield self.far, oversized
            self.far.unmap()
        if not len(remote := np.flatnonzero(waiting & (needs <= self.cap))):
            return
        remote = remote[self.get(self.far.heads[:, 0][self.put(vertices[remote])]).argsort()]
        totals, done = np.concatenate([[0], needs[remote].cumsum()]), 0
        while done < len(remote):
            end = int(np.searchsorted(totals, totals[done] + self.cap, "right")) - 1
            self._make_room(int(totals[end] - totals[done]))
            self._admit(vertices[remote[done:end]])
            yield self.near, remote[done:end]
            done = end

    def _make_room(self, arcs: int) -> None:
        """At least a quarter of the cap at a time, which pays for the look at every resident vertex."""
        if (lacking := self.resident + arcs - self.cap) > 0:
            queue = np.concatenate(self.queue)
            count = np.searchsorted(self.lengths[queue].cumsum(), max(lacking, self.cap // 4)) + 1
            self._evict(queue[:count])

    def _evict(self, vertices: np.ndarray) -> None:
        changed = vertices[self.state[vertices] == _CHANGED]
        if len(changed):
            self.far.copy(self.near, self.put(changed))
        self.near.drop(self.put(vertices))
        self.state[vertices] = _FAR
        queue = np.concatenate(self.queue)
        self.queue = [queue[self.state[queue] != _FAR]]
        self.resident -= int(self.lengths[vertices].sum())
        self.counters["arcs_written"] += int(self.lengths[changed].sum())

    def _admit(self, vertices: np.ndarray) -> None:
        self.near.copy(self.far, self.put(vertices))
        self.state[vertices] = _CLEAN
        self.queue.append(vertices)
        arcs = int(self.lengths[vertices].sum())
        self.resident += arcs
        self.counters.update(exchanges=1, arcs_read=arcs)
