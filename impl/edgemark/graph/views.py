"""From entries to the simple graph that a workload asks for.

Arcs are dealt out to buckets by their source, and each bucket is sorted by itself. Large ones wait on disk.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from edgemark.common.errors import InputError
from edgemark.graph import pieces
from edgemark.graph.csr import Graph, frozen
from edgemark.graph.entries import Entries
from edgemark.graph.widths import vertex_type
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.kernels import kernel, span
from edgemark.parallel.partition import balanced_bounds, offsets_of
from edgemark.parallel.threads import in_threads

WEIGHT_CHOICES = ("file", "abs", "unit", "random")
HEAVIEST_RANDOM = 1000
_MERGES = {"min": np.minimum, "max": np.maximum, "sum": np.add}
# Buckets are made of whole groups of vertices, of which there are so few that their counts stay in the cache.
_GROUP_BITS = 14
# Up to so many, buckets are so much smaller than a piece: they then sort in the cache, and every thread gets some.
_MANY_BUCKETS, _FINER = 128, 32
_SAMPLED = 17


@dataclass(frozen=True)
class View:
    """Loops go and their vertices stay. Parallel edges become one, whose weight `merge` decides."""

    ignore_direction: bool = False
    weights: str | None = None
    merge: Literal["min", "max", "sum"] = "min"
    seed: int = 1
    reverse: bool = False

    @property
    def name(self) -> str:
        """Equal for views that give the same graph."""
        merged = f"{self.weights}-{self.merge}"
        weights = {"random": f"random-{self.seed}", "unit": "unit", None: "plain"}.get(self.weights, merged)
        return f"undirected-{weights}" if self.ignore_direction else f"reversed-{weights}" if self.reverse else weights


class _Buckets(NamedTuple):
    """Vertex u is in bucket of_group[u >> shift], which starts at the vertex firsts[bucket]."""

    of_group: np.ndarray
    shift: int
    firsts: np.ndarray
    # An arc is one number: its source's place in the bucket, above this many bits of target.
    bits: int
    directed: bool


def simple_graph(entries: Entries, view: View) -> Graph:
    directed = bool(entries.directed is None or entries.directed) and not view.ignore_direction
    listed = view.weights in ("file", "abs")
    if listed and entries.weights is None:
        raise InputError(f"weights={view.weights} needs a graph with weights; choose weights=unit or random")
    ends = (entries.targets, entries.sources) if view.reverse else (entries.sources, entries.targets)
    columns = *ends, entries.weights if listed and entries.weights is not None else np.empty(0)
    buckets = _planned(columns, len(entries.ids), directed)
    spools, offsets = _bucketed(columns, buckets), np.zeros(len(entries.ids) + 1, np.int64)

    def rows_of(bucket: int) -> list[np.ndarray]:
        first, last = buckets.firsts[bucket : bucket + 2]
        arcs, weights = (spool.array() for spool in spools[bucket])
        if listed:
            arcs, weights = _merged(arcs, np.abs(weights) if view.weights == "abs" else weights, view)
        else:
            arcs = np.require(arcs, requirements="W")
            arcs.sort()
        degrees = offsets[first + 1 : last + 1]
        targets: np.ndarray = np.empty(len(arcs), vertex_type(len(entries.ids)))
        targets = targets[: _rows(arcs, buckets.bits, degrees, targets)]
        if view.weights == "unit":
            weights = np.ones(len(targets))
        elif view.weights == "random":
            weights = _random_weights(first, degrees, targets, view.seed)
        return [targets, weights]

    targets, weights = map(frozen, pieces.joined(in_threads(rows_of, range(len(spools)))))
    np.cumsum(offsets, out=offsets)
    return Graph(frozen(offsets), targets, weights if view.weights else None, directed, entries.ids)


def _planned(columns: tuple[np.ndarray, ...], vertices: int, directed: bool) -> _Buckets:
    """Buckets of at most about a piece of entries each. A group is never split, however many arcs it has."""
    bits, items = vertices.bit_length(), len(columns[0]) + vertices
    count = max(items // pieces.PIECE, min(items * _FINER // pieces.PIECE, _MANY_BUCKETS)) + 1
    shift = max(bits - _GROUP_BITS * (count > 1), 0)
    groups = np.arange((vertices >> shift) + 1)
    sizes, each = np.full(len(groups), 1 << shift), _Buckets(groups, shift, groups, bits, directed)
    # A sample is enough to balance by, unless the buckets are as large as memory allows.
    step = 1 if pieces.is_large(items) else _SAMPLED
    sizes = sizes // step + 1
    for piece in pieces.pieces(*columns) if count > 1 else ():
        sample = (frozen(np.ascontiguousarray(column[::step])) for column in piece)
        _bucket_arcs(*sample, each, sizes, np.empty(0, np.int64), np.empty(0, columns[2].dtype))
    bounds = np.unique(balanced_bounds(offsets_of(sizes), count))
    firsts = np.minimum(bounds << shift, vertices)
    return each._replace(of_group=np.searchsorted(bounds, groups, "right") - 1, firsts=firsts)


def _bucketed(columns: tuple[np.ndarray, ...], buckets: _Buckets) -> list[list[pieces.Spool]]:
    """Each bucket's arcs and any weights, in the order of the entries."""
    on_disk = pieces.is_large(len(columns[0]))
    spools = [[pieces.Spool(on_disk), pieces.Spool(on_disk and len(columns[2]) > 0)] for _ in buckets.firsts[1:]]

    def bucket_piece(piece: tuple[np.ndarray, ...]) -> list[list[np.ndarray]]:
        sources, targets, weights = map(frozen, piece)
        sizes = np.zeros(len(spools), np.int64)
        _bucket_arcs(sources, targets, weights, buckets, sizes, np.empty(0, np.int64), np.empty(0, weights.dtype))
        # Allocated here, since numpy asks for huge pages and numba does not.
        arcs, moved = np.empty(sizes.sum(), np.int64), np.empty(sizes.sum() if len(weights) else 0, weights.dtype)
        starts = offsets_of(sizes)[:-1]
        _bucket_arcs(sources, targets, weights, buckets, starts.copy(), arcs, moved)
        return [np.split(column, starts[1:]) for column in (arcs, moved)]

    for arcs, weights in in_threads(bucket_piece, pieces.pieces(*columns)):
        for (of_arcs, of_weights), some_arcs, some_weights in zip(spools, arcs, weights, strict=True):
            of_arcs.add(some_arcs)
            of_weights.add(some_weights)
    return spools


def _merged(arcs: np.ndarray, weights: np.ndarray, view: View) -> tuple[np.ndarray, np.ndarray]:
    # A stable order adds the two directions' weights in the same sequence, so that they stay equal.
    order = np.argsort(arcs, kind="stable" if view.merge == "sum" else None)
    arcs = arcs[order]
    firsts = np.flatnonzero(np.diff(arcs, prepend=-1))
    return arcs[firsts], _MERGES[view.merge].reduceat(weights[order], firsts)


@kernel(allocates=False)
def _bucket_arcs(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    buckets: _Buckets,
    cursors: np.ndarray,
    arcs: np.ndarray,
    moved: np.ndarray,
) -> None:
    """Write each arc at its bucket's cursor. With no room in `arcs`, the cursors only count."""
    for entry in span(0, len(sources)):
        source, target = np.int64(sources[entry]), np.int64(targets[entry])
        for _ in range(0 if source == target else 1 if buckets.directed else 2):
            bucket = np.uint64(buckets.of_group[np.uint64(source >> buckets.shift)])
            place = np.uint64(cursors[bucket])
            cursors[bucket] += 1
            if len(arcs):
                arcs[place] = (source - buckets.firsts[bucket]) << buckets.bits | target
            if len(moved):
                moved[place] = weights[entry]
            source, target = target, source


@kernel(allocates=False)
def _rows(sorted_arcs: np.ndarray, bits: int, degrees: np.ndarray, targets: np.ndarray) -> int:
    """Fill in `degrees` and `targets`, and return how many arcs are distinct."""
    count, previous = np.uint64(0), -1
    for arc in sorted_arcs:
        degrees[np.uint64(arc >> bits)] += arc != previous
        targets[count] = arc & (1 << bits) - 1
        count, previous = count + np.uint64(arc != previous), arc
    return int(count)


@kernel
def _random_weights(first: int, degrees: np.ndarray, targets: np.ndarray, seed: int) -> np.ndarray:
    """Whole numbers from 1 up, which every library takes, and the same in both directions."""
    weights, end = np.empty(len(targets)), 0
    stream = random_bits(seed, 0)
    for row in range(len(degrees)):
        source, end = first + row, end + degrees[row]
        for arc in range(end - degrees[row], end):
            pair = min(source, targets[arc]) << 32 | max(source, targets[arc])
            weights[arc] = 1 + random_bits(stream, pair) % np.uint64(HEAVIEST_RANDOM)
    return weights
