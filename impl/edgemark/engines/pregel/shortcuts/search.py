"""Distances from some sources, on the graph's own arrays and one array of values.

Each thread keeps a pile of the vertices that it has lowered. A round takes all piles, and leaves new ones.

Without weights a round is a level. A large one of a symmetric graph is pulled (Beamer, Asanović and Patterson, SC 2012).
With weights a round takes the vertices up to a horizon (Meyer and Sanders, 2003), and a thread goes straight on to those
that it lowers within it, as in bucket fusion (Zhang et al., CGO 2020).
"""

import weakref
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from edgemark.engines.pregel.operations import compiled
from edgemark.engines.pregel.rows import Rows, sampled_weights
from edgemark.parallel.jit.buffers import ADDRESS, BUFFER, USED, extend, release
from edgemark.parallel.jit.intrinsics import array_at, compare_and_swap, prefetch, select, size_of
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.pool import LINE, ThreadPool, claim, finish, is_shared, next_job, post

_NONE, _FILL, _PUSH, _PULL = range(4)
_FINISHED = -2
# The most that a thread claims of the piles, that it takes on before the next round, and that it has loading at once.
_PIECE, _FUSED, _BATCH = 1024, 4096, 64
# Arcs for each thread that make a round worth sharing, and worth cutting into many pieces.
_WORTH_SHARING, _WORTH_BALANCING = 128, 8192
# A graph with fewer arcs is searched before another thread has woken up.
_THREADED_ARCS = 150_000
# A pull stops at a vertex's first arc from the level, and reads about this share of the arcs that are left.
_EARLY_EXIT = 1 / 16
# In a pull, a vertex's first arcs start loading this many turns before its own.
_AHEAD = 32

# A thread's pile, with the arcs that leave it (if they have no weights) or its least value, and the arcs that were read.
_PILE = np.dtype(
    [("entries", *BUFFER), ("arcs", np.int64), ("read", np.int64), ("least", np.float64), ("apart", np.int64, LINE - 6)]
)
_COUNTS = "side", "rounds", "work", "fresh_arcs"
_BAND = "horizon", "width", "least_width"


class _Search(NamedTuple):
    jobs: np.ndarray
    state: np.ndarray
    # Rounds fill piles[state.side] and read the others.
    piles: np.ndarray
    # For each thread, the entries that it is to relax in this round.
    queues: np.ndarray
    sources: np.ndarray


class Search:
    def __init__(self, rows: Rows, symmetric: bool, kind: np.dtype, stride: float | None, threads: int) -> None:
        """An arc adds `stride` to a value of the type `kind`, or its weight if that is None."""
        self.rows, self.pool = rows, ThreadPool(threads if len(rows.columns) >= _THREADED_ARCS else 1)
        self.kind, self.kernel = kind, _compile(stride is None)
        state, entry = _types(kind)
        self.blank = np.zeros(1, state)
        self.blank["stride"], self.blank["symmetric"], self.blank["fresh_arcs"] = stride or 0, symmetric, len(rows.columns)
        if stride is None:
            self.blank["width"] = self.blank["least_width"] = _band_width(rows)
        self.piles = np.zeros((2, self.pool.threads), _PILE)
        self.queues = np.empty((self.pool.threads, _FUSED + 1), entry)
        weakref.finalize(self, release, *self.piles["entries"])

    def run(self, sources: np.ndarray, origin: float, unreached: float) -> tuple[np.ndarray, int, int]:
        """The values, the rounds that read arcs, and how many arcs they read."""
        state, values = self.blank.copy(), np.empty(len(self.rows.offsets) - 1, self.kind)
        state["level"], state["unreached"] = origin, unreached
        search = _Search(self.pool.jobs, state, self.piles, self.queues, sources)
        with self.pool.running(lambda thread: self.kernel(search, self.rows, values, thread)):
            self.kernel(search, self.rows, values, 0)
        return values, int(state["rounds"][0]), int(state["work"][0])


@cache
def _types(kind: np.dtype) -> tuple[np.dtype, np.dtype]:
    state: dict[str, Any] = dict.fromkeys(_COUNTS, np.int64) | dict.fromkeys(_BAND, np.float64)
    state |= dict.fromkeys(["level", "stride", "unreached"], kind) | {"symmetric": np.bool_}
    return np.dtype(list(state.items()), align=True), np.dtype([("value", kind), ("vertex", np.uint32)])


def _band_width(rows: Rows) -> float:
    """The more arcs a vertex has, the sooner one of them undercuts it. A quartile is deaf to a few huge weights."""
    weights = sampled_weights(rows)
    weights = np.sort(weights[(weights > 0) & (weights < np.inf)])
    degree = max(len(rows.columns) / max(len(rows.offsets) - 1, 1), 2)
    return float(_WIDTH * weights[len(weights) // 4] / degree**_POWER) if len(weights) else 1.0


_WIDTH, _POWER = 32, 2


@compiled
def _entries(pile: Any, like: Any) -> np.ndarray:
    return array_at(pile.entries[ADDRESS], pile.entries[USED] // size_of(like), like)


@compiled
def _room(pile: Any, count: int, like: Any) -> np.ndarray:
    """Entries past the pile's end, which `_keep` adds to it."""
    room = array_at(extend(pile.entries, count * size_of(like)), count, like)
    pile.entries[USED] -= count * size_of(like)
    return room


@inlined
def _keep(pile: Any, count: int, like: Any) -> None:
    pile.entries[USED] += count * size_of(like)


@inlined
def _write(entries: np.ndarray, place: int, vertex: int, value: Any) -> None:
    entry = entries[np.uint64(place)]
    entry.vertex, entry.value = vertex, value


@inlined
def _lowered(values: np.ndarray, vertex: int, value: Any, atomically: bool) -> bool:
    old = values[vertex]
    if not atomically:
        values[vertex] = min(old, value)
        return bool(value < old)
    stored = False
    while value < old and not stored:
        stored, old = compare_and_swap(values, vertex, old, value)
    return stored


@inlined
def _degree(rows: Rows, vertex: int) -> int:
    return int(rows.offsets[vertex + np.uint64(1)] - rows.offsets[vertex])


@inlined
def _push_level(rows: Rows, values: np.ndarray, level: np.ndarray, value: Any, pile: Any) -> None:
    """Two threads may both take a vertex. They write the same value, so it is only read twice."""
    arcs, like = 0, level[0]
    for i in span(0, len(level)):
        arcs += _degree(rows, level[i].vertex)
        prefetch(rows.columns, rows.offsets[level[i].vertex])
    found, count, kept = _room(pile, min(arcs, 2 * len(values)) + 1, like), 0, 0
    for i in span(0, len(level)):
        vertex = level[i].vertex
        for arc in span(rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)]):
            target = rows.columns[arc]
            found[np.uint64(count)].vertex = target
            count += value < values[target]
        for place in span(kept, count):
            values[found[place].vertex] = value
        kept = count
    for place in span(0, count):
        pile.arcs += _degree(rows, found[place].vertex)
    pile.read += arcs
    _keep(pile, count, like)


@inlined
def _pull_level(rows: Rows, values: np.ndarray, low: int, high: int, state: Any, pile: Any, like: Any) -> None:
    found, count, arcs, read = _room(pile, high - low, like), 0, 0, 0
    level, value = state.level, state.level + state.stride
    waiting = 0
    for vertex in span(low, high):
        found[np.uint64(waiting)].vertex = vertex
        waiting += (value < values[vertex]) & (_degree(rows, vertex) > 0)
    for place in span(0, waiting):
        prefetch(rows.columns, rows.offsets[found[min(np.int64(place) + _AHEAD, waiting - 1)].vertex])
        vertex = found[place].vertex
        for arc in span(rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)]):
            read += 1
            if values[rows.columns[arc]] == level:
                values[vertex], found[np.uint64(count)].vertex = value, vertex
                count, arcs = count + 1, arcs + _degree(rows, vertex)
                break
    pile.arcs += arcs
    pile.read += read
    _keep(pile, count, like)


@inlined
def _push_band(
    rows: Rows, values: np.ndarray, taken: np.ndarray, horizon: float, queue: np.ndarray, pile: Any, shared: bool
) -> None:
    """Each entry is written both to the queue and to the pile, and counted in one. That spares a branch."""
    like, done, queued, least = queue[0], 0, 0, pile.least
    found, count = taken, len(taken)
    later = _room(pile, count + 1, like)
    while True:
        kept = 0
        for place in span(0, count):
            vertex, value = found[place].vertex, found[place].value
            is_near = (value <= horizon) & (queued < _FUSED)
            prefetch(rows.offsets, select(is_near, vertex, 0))
            _write(queue, queued, vertex, value)
            _write(later, kept, vertex, value)
            queued, kept = queued + is_near, kept + (not is_near)
        for place in span(0, kept):
            least = min(least, later[place].value)
        _keep(pile, kept, like)
        if done == queued:
            pile.least = least
            return

        first, end, arcs = done, min(done + _BATCH, queued), 0
        done = current = end
        current = first
        for place in span(first, end):
            vertex, value = queue[place].vertex, queue[place].value
            prefetch(rows.columns, rows.offsets[vertex])
            prefetch(rows.weights, rows.offsets[vertex])
            _write(queue, current, vertex, value)
            current += value == values[vertex]
            arcs += _degree(rows, vertex)
        found = later = _room(pile, arcs + 1, like)
        offers = read = 0
        for place in span(first, current):
            vertex, value = queue[place].vertex, queue[place].value
            read += _degree(rows, vertex)
            for arc in span(rows.offsets[vertex], rows.offsets[vertex + np.uint64(1)]):
                target, offer = rows.columns[arc], value + rows.weights[arc]
                _write(found, offers, target, offer)
                offers += offer < values[target]
        pile.read += read
        count = 0
        for place in span(0, offers):
            vertex, value = found[place].vertex, found[place].value
            _write(found, count, vertex, value)
            count += _lowered(values, vertex, value, shared)


@cache
def _compile(weighted: bool) -> Kernel:
    @inlined
    def lead(search: _Search, rows: Rows, values: np.ndarray, done: int) -> int:
        """Open the job that follows `done`."""
        state, like, threads = search.state[0], search.queues[0, 0], len(search.queues)
        if done == _NONE:
            return post(search.jobs, _FILL, len(values), 2**16, True)
        if done == _FILL:
            for side in range(2):
                _empty(search.piles[side])
            pile = search.piles[0, 0]
            seeds = _room(pile, len(search.sources), like)
            for place, source in enumerate(search.sources):
                values[source], pile.least = state.level, state.level
                _write(seeds, place, source, state.level)
                pile.arcs += _degree(rows, source)
            _keep(pile, len(seeds), like)
        else:
            state.level += state.stride
        entries, arcs, read, least = 0, 0, 0, np.inf
        for thread in range(threads):
            pile = search.piles[state.side, thread]
            entries, least = entries + len(_entries(pile, like)), min(least, pile.least)
            arcs, read = arcs + pile.arcs, read + pile.read
        state.work += read
        if not (entries if weighted else arcs):
            return _FINISHED
        state.side, state.rounds, state.fresh_arcs = 1 - state.side, state.rounds + 1, state.fresh_arcs - arcs
        _empty(search.piles[state.side])
        if weighted:
            # Every round goes through the piles, so the band widens until its arcs outweigh that.
            state.width = 2 * state.width if 4 * read < entries and state.rounds > 1 else max(state.width / 2, state.least_width)
            state.horizon, arcs = least + state.width, read + entries
        elif state.symmetric and arcs > _EARLY_EXIT * state.fresh_arcs + len(values) / 4:
            return post(search.jobs, _PULL, len(values), 8 * _PIECE, True)
        shared = arcs >= _WORTH_SHARING * threads
        # A small round goes in one piece a thread, which then keeps to its own side of the wave.
        pieces = 16 * threads if arcs >= _WORTH_BALANCING * threads else threads if shared else 1
        return post(search.jobs, _PUSH, entries, min(entries // pieces + 1, _PIECE), shared)

    def thread_main(search: _Search, rows: Rows, values: np.ndarray, thread: int) -> None:
        state, queue, job = search.state[0], search.queues[thread], _NONE
        while True:
            job = next_job(search.jobs, thread) if thread else lead(search, rows, values, job)
            if job < 0:
                return
            pile = search.piles[state.side, thread]
            while True:
                low, high = claim(search.jobs, thread)
                if low >= high:
                    break
                if job == _FILL:
                    unreached = state.unreached
                    for vertex in span(low, high):
                        values[vertex] = unreached
                elif not weighted and job == _PULL:
                    _pull_level(rows, values, low, high, state, pile, queue[0])
                else:
                    for other in range(len(search.queues)):
                        entries = _entries(search.piles[1 - state.side, other], queue[0])
                        taken = entries[max(low, 0) : max(high, 0)]
                        low, high = low - len(entries), high - len(entries)
                        if weighted and len(taken):
                            _push_band(rows, values, taken, state.horizon, queue, pile, is_shared(search.jobs))
                        elif not weighted and len(taken):
                            _push_level(rows, values, taken, state.level + state.stride, pile)
            finish(search.jobs, thread)

    return kernel(thread_main, key=str(weighted), allocates=False)


@inlined
def _empty(piles: np.ndarray) -> None:
    for thread in range(len(piles)):
        pile = piles[thread]
        pile.entries[USED], pile.arcs, pile.read, pile.least = 0, 0, 0, np.inf
