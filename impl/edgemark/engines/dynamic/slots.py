"""Which rank owns a vertex, and its slot there. Lists and the analytics know a vertex only by its slot.

A rank's first `rows` slots are its own vertices, and have lists. The others are its ghosts: the other ranks' vertices
that those lists have named. A method that passes anything between ranks is collective.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from edgemark.engines.dynamic.backend import Backend
from edgemark.engines.dynamic.batch import Array, Batch
from edgemark.graph.csr import VERTEX
from edgemark.graph.directory import UNKNOWN, Directory
from edgemark.parallel.mpi.fetch import Fetch

NO_ROW = -1
# Of consecutive ids, for each rank. More would balance a lopsided graph better, and give a mesh more ghosts.
_SPANS = 4
Finder = Callable[[Array], tuple[Array, Array]]


class Slots:
    """On one rank, where a slot is the id."""

    ghosts = bytes = 0

    def __init__(self, backend: Backend, rows: int) -> None:
        self.backend, self.rows = backend, rows

    @property
    def room(self) -> int:
        """The ids that the rows of all ranks cover."""
        return self.rows * self.backend.comm.size

    @property
    def count(self) -> int:
        return self.rows + self.ghosts

    def spans(self, ids: int) -> list[range]:
        """This rank's among the first so many ids, in the order of their rows. All ranks have equally many spans."""
        return [range(ids)]

    def row_of(self, vertex: int) -> int:
        """Or NO_ROW."""
        return vertex

    def ids(self, slots: Array) -> Array:
        return slots

    def named(self, arcs: Batch) -> Batch:
        """With ids for slots."""
        return arcs

    def routed(self, arcs: Batch, adding: bool) -> Batch:
        """The arcs of all ranks whose sources this one owns, in slots. `adding` makes ghosts of new targets."""
        return arcs

    def to_owners(self, ids: Array, *columns: Array) -> list[Array]:
        """The rows of those of all ranks' ids that this one owns, and the columns' values for them."""
        return [ids, *columns]

    def find(self, ends: Array, finder: Finder) -> tuple[Array, Array]:
        """What the owners of these arcs' sources find out about them."""
        return finder(ends)

    def read(self, own: Array, ids: Array) -> Array:
        """From a value for each row, one for each of `ids`."""
        return own[ids]

    def refresh(self, values: Array, slots: Array | None = None) -> None:
        """Copy the owners' values to the ghosts among these slots, or to all."""

    def filled(self, own: Array) -> Array:
        """From a value for each row, one for each slot."""
        return own

    def summed(self, values: Array) -> Array:
        """From a value for each slot, each row's sum over all ranks."""
        return values

    def in_order(self, own: Array, whole: bool) -> Array:
        """From a value for each row, one for each id: of the whole room, or else of the rank's equal part of it."""
        return own


class RankSlots(Slots):
    """Spans of ids are dealt out to the ranks in turn. The ghosts' ids are kept on the host."""

    def __init__(self, backend: Backend, room: int) -> None:
        self.comm, self.get, self.put = backend.comm, backend.get, backend.put
        self.width = max(-(-room // (_SPANS * self.comm.size)), 1)
        super().__init__(backend, _SPANS * self.width)
        self._directory = Directory()
        self._all_ghosts: tuple[np.ndarray, Fetch] | None = None

    def spans(self, ids: int) -> list[range]:
        starts = range(self.comm.rank * self.width, self.room, self.comm.size * self.width)
        return [range(min(start, ids), min(start + self.width, ids)) for start in starts]

    def row_of(self, vertex: int) -> int:
        owner, row = self._places(vertex)
        return row if owner == self.comm.rank else NO_ROW

    def ids(self, slots: Array) -> Array:
        slots = self.get(slots)
        ids = slots + (slots // self.width * (self.comm.size - 1) + self.comm.rank) * self.width
        ghosts = np.flatnonzero(slots >= self.rows)
        ids[ghosts] = self._directory.ids[slots[ghosts] - self.rows]
        return self.put(ids.astype(VERTEX, copy=False))

    def named(self, arcs: Batch) -> Batch:
        ends = arcs.ends.copy()
        for end in 0, 1:
            ends[:, end] = self.ids(ends[:, end].copy())
        return Batch(ends, arcs.values)

    def routed(self, arcs: Batch, adding: bool) -> Batch:
        ends, values = self.backend.scatter(self._owners(arcs.ends[:, 0]), *arcs)
        return Batch(self._numbered(ends, adding), values)

    def to_owners(self, ids: Array, *columns: Array) -> list[Array]:
        return self.backend.scatter(*self._places(ids), *columns)

    def find(self, ends: Array, finder: Finder) -> tuple[Array, Array]:
        backend, xp, owners = self.backend, self.backend.xp, self._owners(ends[:, 0])
        asked, askers = backend.scatter(owners, ends, xp.full(len(ends), self.comm.rank, VERTEX))
        answers = backend.scatter(askers, *finder(self._numbered(asked, adding=False)))
        return Batch(*answers).chosen(xp, xp.argsort(xp.argsort(owners, kind="stable")))

    def read(self, own: Array, ids: Array) -> Array:
        return self._fetched(own, *self._plan(self.get(ids)))

    def refresh(self, values: Array, slots: Array | None = None) -> None:
        if slots is None:
            values[self.rows :] = self._fetched(values, *self._plan_for_ghosts())
        else:
            ghosts = slots[slots >= self.rows]
            values[ghosts] = self.read(values, self.ids(ghosts))

    def filled(self, own: Array) -> Array:
        return self.backend.xp.concatenate([own, self._fetched(own, *self._plan_for_ghosts())])

    def summed(self, values: Array) -> Array:
        (order, fetch), values = self._plan_for_ghosts(), self.get(values)
        np.add.at(values, fetch.wanted, fetch.to_owners(values[self.rows :][order]))
        return self.put(values[: self.rows])

    def in_order(self, own: Array, whole: bool) -> Array:
        size, turns = self.comm.size, np.arange(_SPANS)
        if whole:
            spans, order = self.backend.allgatherv(own), np.arange(size * _SPANS).reshape(size, _SPANS).T.ravel()
        else:
            counts = np.bincount((turns * size + self.comm.rank) // _SPANS, minlength=size) * self.width
            spans = self.backend.alltoallv(own, counts)
            order = ((self.comm.rank * _SPANS + turns) % size).argsort(kind="stable").argsort()
        return spans.reshape(len(order), self.width).take(self.put(order), axis=0).ravel()

    def _owners(self, ids: Any) -> Any:
        return ids // self.width % self.comm.size

    def _places(self, ids: Any) -> tuple[Any, Any]:
        """Their owners, and their rows there."""
        spans = ids // self.width
        turns = spans // self.comm.size
        return spans - turns * self.comm.size, ids - (spans - turns) * self.width

    def _numbered(self, given: Array, adding: bool) -> Array:
        """An arc to a vertex that has no slot becomes a loop, which no list has either."""
        ends = self.get(given)
        (_, sources), (owners, targets) = self._places(ends[:, 0]), self._places(ends[:, 1])
        remote = np.flatnonzero(owners != self.comm.rank)
        numbers = self._directory.numbers(ends[:, 1][remote], adding)
        targets[remote] = np.where(numbers == UNKNOWN, sources[remote], self.rows + numbers)
        ends[:, 0], ends[:, 1] = sources, targets
        if adding:
            self.ghosts, self.bytes, self._all_ghosts = self._directory.count, self._directory.bytes, None
        return self.put(ends)

    def _plan_for_ghosts(self) -> tuple[np.ndarray, Fetch]:
        self._all_ghosts = self._all_ghosts or self._plan(self._directory.ids[: self.ghosts])
        return self._all_ghosts

    def _plan(self, ids: np.ndarray) -> tuple[np.ndarray, Fetch]:
        """The order in which their values arrive, and their fetch. To that, a rank's rows follow the last rank's."""
        owners, rows = self._places(ids)
        order = owners.astype(np.min_scalar_type(self.comm.size)).argsort(kind="stable")
        bounds = np.arange(self.comm.size + 1) * self.rows
        return order, Fetch(self.comm, bounds, (bounds[owners] + rows)[order])

    def _fetched(self, own: Array, order: np.ndarray, fetch: Fetch) -> Array:
        values = np.empty(len(order), own.dtype)
        values[order] = fetch.reply(self.get(own[self.put(fetch.wanted)]))
        return self.put(values)
