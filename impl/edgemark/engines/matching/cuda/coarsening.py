"""Coarsening on a GPU: rating, matching and contracting. Each level is copied to the host, which refines on it."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numba import cuda

from edgemark.common.errors import InputError
from edgemark.engines.matching.choice import LOW, NOBODY
from edgemark.engines.matching.coarsening import MANY_SINGLE, NO_PROGRESS, jitter, largest_size
from edgemark.engines.matching.cuda.choice import Arcs
from edgemark.engines.matching.cuda.dominant import locally_dominant
from edgemark.engines.matching.cuda.exchanges import Exchange
from edgemark.engines.matching.cuda.suitor import suitor
from edgemark.engines.matching.levels import Level
from edgemark.engines.matching.shares import Share, Step
from edgemark.graph.csr import frozen
from edgemark.parallel.cuda.gpu import Array, device_kernel, each_thread, launch, to_device, to_host, xp
from edgemark.parallel.cuda.pieces import cut, offsets_in, rows_of
from edgemark.parallel.mpi.comm import Comm

_MATCHERS: dict[str, Callable[[Arcs], Array]] = {
    "suitor": suitor,
    "ld": lambda arcs: locally_dominant(Exchange(arcs, len(arcs.pieces.firsts) - 1, Comm()))[0],
}


class _Level(NamedTuple):
    offsets: Array
    targets: Array
    weights: Array
    sizes: Array
    sources: Array


class Coarsener:
    """Weights must be whole numbers. Sums come in any order, and only exact ones leave both arcs of an edge alike."""

    def __init__(self, finest: Level, matcher: str = "suitor") -> None:
        if matcher not in _MATCHERS:
            raise InputError(f"on a GPU, the matcher is {' or '.join(_MATCHERS)}, not {matcher}")
        offsets, targets, weights, sizes = map(to_device, finest)
        weights = weights if len(weights) else xp.ones(len(targets), np.float64)
        self.finest, self.match = _Level(offsets, targets, weights, sizes, rows_of(offsets)), _MATCHERS[matcher]

    def steps(self, vertices: int, seed: int) -> Iterator[tuple[Step, Share]]:
        """Each coarser level, after the step that leads to it, down to about `vertices`."""
        level, largest = self.finest, largest_size(int(self.finest.sizes.sum()), vertices)
        while len(level.sizes) > vertices:
            merged = _number(self._pairs(level, largest, seed))
            if (count := int(merged.max()) + 1) > NO_PROGRESS * len(merged):
                return
            level, seed = _contract(level, merged, count), (seed + 1) % 2**63
            share = Share(Level(*(frozen(to_host(array)) for array in level[:4])))
            yield Step(to_host(merged), share.slots, *np.empty((2, 0), np.int64)), share

    def _pairs(self, level: _Level, largest: int, seed: int) -> Array:
        vertices, ratings = len(level.sizes), xp.empty(len(level.targets), np.float64)
        launch(_rate, len(ratings), level, _sums(level.sources, level.weights, vertices), largest, seed, ratings)
        mates = self.match(Arcs(cut(level.offsets), level.sources, level.targets, ratings.view(np.int64), 0, 0, seed))
        single = xp.flatnonzero(mates == NOBODY)
        if len(single) > MANY_SINGLE * vertices:
            _pair_siblings(level, largest, single, mates)
        return mates


def _sums(groups: Array, values: Array, count: int) -> Array:
    return xp.bincount(groups, weights=values.astype(np.float64, copy=False), minlength=count).astype(np.float64)


@device_kernel
def _rate(level: _Level, totals: Array, largest: int, seed: int, ratings: Array) -> None:
    """The CPU's ratings."""
    for arc in each_thread(len(ratings)):
        source, target, ratings[arc] = level.sources[arc], level.targets[arc], 0
        if level.weights[arc] > 0 and level.sizes[source] + level.sizes[target] <= largest:
            near = 1 / math.sqrt(math.sqrt(totals[source] * max(level.sizes[source], 1)))
            far = 1 / math.sqrt(math.sqrt(totals[target] * max(level.sizes[target], 1)))
            ratings[arc] = level.weights[arc] * (near * far * jitter(seed, source, target))


def _pair_siblings(level: _Level, largest: int, single: Array, mates: Array) -> None:
    """Single vertices whose heaviest edges lead to the same neighbour, or that have none, pair off by rising size."""
    favourites = xp.zeros(len(mates), np.int64)
    launch(_favour, len(level.targets), level, level.weights.astype(np.float32).view(np.int32), mates, favourites)
    keys = (LOW - (favourites[single] & LOW)) << 31 | xp.minimum(level.sizes[single], 2**31 - 1)
    order = xp.argsort(keys)
    single, families = single[order], keys[order] >> 31
    places = xp.arange(len(single)) - xp.searchsorted(families, families)
    one, other = single[:-1], single[1:]
    paired = (places[1:] & 1 == 1) & (level.sizes[one] + level.sizes[other] <= largest)
    one, other = one[paired], other[paired]
    mates[one], mates[other] = other.astype(np.int32), one.astype(np.int32)


@device_kernel
def _favour(level: _Level, weight_bits: Array, mates: Array, favourites: Array) -> None:
    """The greatest word has the heaviest weight, and among those the least target."""
    for arc in each_thread(len(level.targets)):
        if mates[level.sources[arc]] == NOBODY and weight_bits[arc] > 0:
            word = np.int64(weight_bits[arc]) << 32 | LOW - np.int64(level.targets[arc])
            cuda.atomic.max(favourites, level.sources[arc], word)


def _number(mates: Array) -> Array:
    """Each vertex's coarse vertex. They are in the order of their first members."""
    vertices = xp.arange(len(mates), dtype=np.int32)
    leads = (mates == NOBODY) | (mates > vertices)
    return (xp.cumsum(leads, dtype=np.int32) - 1)[xp.where(leads, vertices, mates)]


def _contract(level: _Level, merged: Array, count: int) -> _Level:
    """Sorting brings parallel arcs together."""
    sources, targets = merged[level.sources], merged[level.targets]
    between = xp.flatnonzero(sources != targets)
    ends = sources[between].astype(np.int64) << 32 | targets[between].astype(np.int64)
    ends, groups = xp.unique(ends, return_inverse=True)
    sources, targets = (ends >> 32).astype(np.int32), (ends & LOW).astype(np.int32)
    weights, sizes = _sums(groups, level.weights[between], len(ends)), _sums(merged, level.sizes, count)
    return _Level(offsets_in(sources, count), targets, weights, sizes.astype(np.int64), sources)
