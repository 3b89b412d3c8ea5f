"""The volumes of communities. A community is named after a vertex, whose owner keeps its total.

A rank has a slot for each community that is named after one of its own vertices, and then a copy of each other one that
it has met. It reports what it adds to a copy, and the owner replies to all that have one.
"""

import numpy as np

from edgemark.engines.structure.level import Level
from edgemark.graph.csr import VERTEX
from edgemark.graph.directory import Directory
from edgemark.parallel.jit.kernels import kernel
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.transfers import exchange

# A report has a gain, the community's name, and the copy's slot if that is new. A reply has a total, and its slot.
_MESSAGE = np.dtype([("volume", np.float64), ("name", VERTEX), ("slot", VERTEX)])
_NONE = -1
# Columns of a row of `copies`.
_RANK, _SLOT, _NEXT = range(3)


class Totals:
    def __init__(self, level: Level) -> None:
        self.level, self.values, self.others = level, np.zeros(level.owned), Directory()
        owned = level.owned if level.comm.size > 1 else 0
        # The values as the last `agree` left them, and how many of the others it had met.
        self._agreed, self._announced = np.zeros(owned), 0
        # For each own slot, the row of its first copy. Each row leads to the next.
        self._firsts, self._copies, self._rows = np.full(owned, _NONE, VERTEX), np.empty((0, 3), VERTEX), 0

    def slots(self, names: np.ndarray) -> np.ndarray:
        """The total in a new slot is 0 until the next `agree`."""
        slots, owned = names - VERTEX(self.level.first), self.level.owned
        if self.level.comm.size > 1:
            (remote,) = (slots.view(np.uint32) >= owned).nonzero()
            slots[remote] = owned + self.others.numbers(names[remote])
            if lacking := owned + len(self.others.ids) - len(self.values):
                self.values, self._agreed = np.pad(self.values, (0, lacking)), np.pad(self._agreed, (0, lacking))
        return slots

    def names(self, slots: np.ndarray) -> np.ndarray:
        names, (remote,) = slots + VERTEX(self.level.first), (slots >= self.level.owned).nonzero()
        names[remote] = self.others.ids[slots[remote] - self.level.owned]
        return names

    def agree(self, changed: np.ndarray) -> np.ndarray:
        """Collective. This rank has added to these slots, or to new ones. Return the own ones that others added to."""
        level, totals, new = self.level, (self.values, self._agreed), (self._announced, self.others.count)
        reports, arriving = _sent(
            level.comm, *_reports(totals, changed, level.owned, self.others.ids, new, level.bounds)
        )
        if (needed := self._rows + int(np.count_nonzero(reports["slot"] != _NONE))) > len(self._copies):
            self._copies = np.pad(self._copies, ((0, needed * 5 // 4 - len(self._copies)), (0, 0)))
        books, reported = (self._firsts, self._copies), reports["name"] - VERTEX(level.first)
        _enter(totals, books, self._rows, reports, reported, arriving)
        self._announced, self._rows = self.others.count, needed
        replies = _sent(level.comm, *_replies(totals, books, np.concatenate([changed, reported])))[0]
        slots = replies["slot"].astype(np.intp)
        self.values[slots] = self._agreed[slots] = replies["volume"]
        return np.asarray(reported[reports["volume"] > 0])


def _sent(comm: Comm, messages: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Those that arrive, and how many from each rank. Unlike in `Comm.scatter`, all wait for each other only once."""
    ordered, leaving = _by_rank(messages, ranks, comm.size)
    arriving = comm.alltoall(leaving)
    return exchange(comm, ordered, leaving, arriving), arriving


@kernel
def _by_rank(messages: np.ndarray, ranks: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    ordered, counts, nexts = np.empty(len(messages), _MESSAGE), np.zeros(size, np.int64), np.zeros(size, np.int64)
    for rank in ranks:
        counts[rank] += 1
    for rank in range(1, size):
        nexts[rank] = nexts[rank - 1] + counts[rank - 1]
    for place, rank in enumerate(ranks):
        ordered[nexts[rank]] = messages[place]
        nexts[rank] += 1
    return ordered, counts


@kernel
def _reports(
    totals: tuple[np.ndarray, np.ndarray],
    changed: np.ndarray,
    owned: int,
    names: np.ndarray,
    new: tuple[int, int],
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """One for each copy in the range `new` and each other that has changed, with the ranks that they are for."""
    (values, agreed), fresh, count = totals, new[1] - new[0], 0
    reports, ranks = np.empty(fresh + len(changed), _MESSAGE), np.empty(fresh + len(changed), VERTEX)
    for turn in range(len(reports)):
        slot = owned + new[0] + turn if turn < fresh else changed[turn - fresh]
        if turn < fresh or (slot >= owned and values[slot] != agreed[slot]):
            report, name = reports[count], names[slot - owned]
            report["volume"], report["name"] = values[slot] - agreed[slot], name
            report["slot"] = slot if turn < fresh else _NONE
            agreed[slot], ranks[count] = values[slot], np.searchsorted(bounds, name, "right") - 1
            count += 1
    return reports[:count], ranks[:count]


@kernel(allocates=False)
def _enter(
    totals: tuple[np.ndarray, np.ndarray],
    books: tuple[np.ndarray, np.ndarray],
    row: int,
    reports: np.ndarray,
    slots: np.ndarray,
    arriving: np.ndarray,
) -> None:
    """Add the gains to these slots, and list the new copies from `row` on."""
    (values, agreed), (firsts, copies), done = totals, books, 0
    for rank, count in enumerate(arriving):
        for place in range(done, done + count):
            slot = slots[place]
            # A reply is due even if the gains cancel.
            values[slot], agreed[slot] = values[slot] + reports[place]["volume"], np.nan
            if reports[place]["slot"] != _NONE:
                copies[row, _RANK], copies[row, _SLOT], copies[row, _NEXT] = rank, reports[place]["slot"], firsts[slot]
                firsts[slot], row = row, row + 1
        done += count


@kernel
def _replies(
    totals: tuple[np.ndarray, np.ndarray], books: tuple[np.ndarray, np.ndarray], slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One for each copy of those own slots that have changed, with the ranks that they are for."""
    (values, agreed), (firsts, copies), count = totals, books, 0
    replies, ranks = np.empty(len(copies), _MESSAGE), np.empty(len(copies), VERTEX)
    for slot in slots:
        if slot < len(firsts) and values[slot] != agreed[slot]:
            agreed[slot], row = values[slot], firsts[slot]
            while row != _NONE:
                replies[count]["volume"], replies[count]["slot"] = values[slot], copies[row, _SLOT]
                ranks[count], row, count = copies[row, _RANK], copies[row, _NEXT], count + 1
    return replies[:count], ranks[:count]
