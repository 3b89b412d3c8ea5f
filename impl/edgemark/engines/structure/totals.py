"""The volumes of communities. A community is named after a vertex, whose owner keeps its total.

A rank has a slot for each community that is named after one of its own vertices, and then for each other one that it
has met. It hears of every change to those from their owners.
"""

import numpy as np

from edgemark.engines.structure.level import Level
from edgemark.graph.csr import VERTEX
from edgemark.graph.directory import Directory
from edgemark.parallel.mpi.comm import Comm
from edgemark.parallel.mpi.transfers import exchange
from edgemark.parallel.partition import owners_of

_REPORT = np.dtype([("gain", np.float64), ("name", VERTEX), ("slot", VERTEX), ("rank", VERTEX), ("is_new", bool)])
_REPLY = np.dtype([("total", np.float64), ("slot", VERTEX)])


class Totals:
    def __init__(self, level: Level) -> None:
        self.level, self.values, self.others = level, np.zeros(level.owned), Directory()
        # How many of the others their owners know to be here.
        self._announced = 0
        # For each copy of an own total: that total's slot, and the copy's rank and slot.
        self._copies = np.empty((3, 0), VERTEX)

    def slots(self, names: np.ndarray) -> np.ndarray:
        """The total in a new slot is 0 until the next `agree`."""
        slots, owned = names - VERTEX(self.level.first), self.level.owned
        if self.level.comm.size > 1:
            remote = np.flatnonzero(slots.view(np.uint32) >= owned)
            slots[remote] = owned + self.others.numbers(names[remote])
            if lacking := owned + len(self.others.ids) - len(self.values):
                self.values = np.pad(self.values, (0, lacking))
        return slots

    def names(self, slots: np.ndarray) -> np.ndarray:
        names, remote = slots + VERTEX(self.level.first), np.flatnonzero(slots >= self.level.owned)
        names[remote] = self.others.ids[slots[remote] - self.level.owned]
        return names

    def agree(self, slots: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """Collective. This rank has added `gains` to these slots. Return the own ones that other ranks added to."""
        comm, owned = self.level.comm, self.level.owned
        reports = self._reports(slots[slots >= owned], gains[slots >= owned])
        reports = _scattered(comm, reports, owners_of(self.level.bounds, reports["name"]))
        reported, new = reports["name"] - VERTEX(self.level.first), reports["is_new"]
        np.add.at(self.values, reported, reports["gain"])
        if new.any():
            self._copies = np.hstack([self._copies, [reported[new], reports["rank"][new], reports["slot"][new]]])
        changed = np.zeros(len(self.values), bool)
        changed[slots] = changed[reported] = True
        sources, ranks, places = self._copies.take(np.flatnonzero(changed.take(self._copies[0])), axis=1)
        replies = np.empty(len(sources), _REPLY)
        replies["total"], replies["slot"] = self.values[sources], places
        replies = _scattered(comm, replies, ranks.astype(np.min_scalar_type(comm.size)))
        self.values[replies["slot"]] = replies["total"]
        return np.asarray(reported[reports["gain"] > 0])

    def _reports(self, slots: np.ndarray, gains: np.ndarray) -> np.ndarray:
        """One for each of these slots of others' communities, and for each new one."""
        known, met = self.level.owned + self._announced, self.level.owned + self.others.count
        slots, places = np.unique(np.concatenate([slots, np.arange(known, met, dtype=VERTEX)]), return_inverse=True)
        reports, self._announced = np.empty(len(slots), _REPORT), self.others.count
        reports["gain"], reports["name"] = np.bincount(places[: len(gains)], gains, len(slots)), self.names(slots)
        reports["slot"], reports["rank"], reports["is_new"] = slots, self.level.comm.rank, slots >= known
        return reports


def _scattered(comm: Comm, records: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Like `Comm.scatter`, where all ranks wait for each other only once."""
    leaving = np.bincount(ranks, minlength=comm.size)
    return exchange(comm, records.take(ranks.argsort(kind="stable")), leaving, comm.alltoall(leaving))
