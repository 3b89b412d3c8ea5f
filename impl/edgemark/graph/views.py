"""From entries to the simple graph that a workload asks for."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph.csr import VERTEX, Graph, frozen
from edgemark.graph.entries import Entries
from edgemark.parallel.hashing import random_bits
from edgemark.parallel.kernels import kernel

WEIGHT_CHOICES = ("file", "abs", "unit", "random")
HEAVIEST_RANDOM = 1000
_MERGES = {"min": np.minimum, "max": np.maximum, "sum": np.add}


@dataclass(frozen=True)
class View:
    """Loops go and their vertices stay. Parallel edges become one, whose weight `merge` decides."""

    ignore_direction: bool = False
    weights: str | None = None
    merge: Literal["min", "max", "sum"] = "min"
    seed: int = 1

    @property
    def name(self) -> str:
        """Equal for views that give the same graph."""
        merged = f"{self.weights}-{self.merge}"
        weights = {"random": f"random-{self.seed}", "unit": "unit", None: "plain"}.get(self.weights, merged)
        return f"undirected-{weights}" if self.ignore_direction else weights


def simple_graph(entries: Entries, view: View) -> Graph:
    directed = bool(entries.directed is None or entries.directed) and not view.ignore_direction
    # Allocated here, since numpy asks for huge pages and numba does not.
    room = np.empty(len(entries.sources) * (1 if directed else 2), np.int64)
    arcs = _packed_arcs(frozen(entries.sources), frozen(entries.targets), directed, room)
    if view.weights in ("file", "abs"):
        arcs, weights = _merged(arcs, _listed_weights(entries, view, directed), view)
    else:
        arcs.sort()
        weights = None
    offsets, targets = _rows(arcs, np.zeros(len(entries.ids) + 1, np.int64), np.empty(len(arcs), VERTEX))
    if view.weights == "unit":
        weights = np.ones(len(targets))
    elif view.weights == "random":
        weights = _random_weights(offsets, targets, view.seed)
    return Graph(frozen(offsets), frozen(targets), None if weights is None else frozen(weights), directed, entries.ids)


def _listed_weights(entries: Entries, view: View, directed: bool) -> np.ndarray:
    """The weight of each of `_packed_arcs`."""
    if entries.weights is None:
        raise InputError(f"weights={view.weights} needs a graph with weights; choose weights=unit or random")
    weights = entries.weights[entries.sources != entries.targets]
    weights = np.abs(weights) if view.weights == "abs" else weights
    return weights if directed else np.repeat(weights, 2)


def _merged(arcs: np.ndarray, weights: np.ndarray, view: View) -> tuple[np.ndarray, np.ndarray]:
    # A stable order adds the two directions' weights in the same sequence, so that they stay equal.
    order = np.argsort(arcs, kind="stable" if view.merge == "sum" else None)
    arcs = arcs[order]
    firsts = np.flatnonzero(np.diff(arcs, prepend=-1))
    return arcs[firsts], _MERGES[view.merge].reduceat(weights[order], firsts)


@kernel
def _packed_arcs(sources: np.ndarray, targets: np.ndarray, directed: bool, arcs: np.ndarray) -> np.ndarray:
    """Each arc as one number that sorts by source, then target."""
    count = 0
    for entry in range(len(sources)):
        source, target = np.int64(sources[entry]), np.int64(targets[entry])
        if source != target:
            arcs[count] = source << 32 | target
            count += 1
            if not directed:
                arcs[count] = target << 32 | source
                count += 1
    return arcs[:count]


@kernel
def _rows(sorted_arcs: np.ndarray, offsets: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count, previous = 0, -1
    for arc in sorted_arcs:
        if arc != previous:
            offsets[(arc >> 32) + 1] += 1
            targets[count] = arc & 0xFFFFFFFF
            count, previous = count + 1, arc
    for vertex in range(len(offsets) - 1):
        offsets[vertex + 1] += offsets[vertex]
    return offsets, targets[:count]


@kernel
def _random_weights(offsets: np.ndarray, targets: np.ndarray, seed: int) -> np.ndarray:
    """Whole numbers from 1 up, which every library takes, and the same in both directions."""
    weights = np.empty(len(targets))
    stream = random_bits(seed, 0)
    for source in range(len(offsets) - 1):
        for arc in range(offsets[source], offsets[source + 1]):
            pair = min(source, targets[arc]) << 32 | max(source, targets[arc])
            weights[arc] = 1 + random_bits(stream, pair) % np.uint64(HEAVIEST_RANDOM)
    return weights
