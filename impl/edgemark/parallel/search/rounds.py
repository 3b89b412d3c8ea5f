"""Distances from some sources, on the graph's own arrays and one array of values.

A round takes the lowest bucket of every thread. Without weights that is a level, and a large one is pulled if the
entering arcs are at hand (Beamer, Asanović and Patterson, SC 2012). With weights it is a band of distances (Meyer and
Sanders, 2003), and a thread goes straight on with the few that it puts back (bucket fusion: Zhang et al., CGO 2020).

A dense symmetric graph has most of its arcs at vertices that are near each other. While those are settled, offers
above a ceiling are dropped, and the vertices left over then pull (after Chakaravarthy et al., IPDPS 2014).
"""

import weakref
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from edgemark.parallel.jit.buffers import CAPACITY, USED, release
from edgemark.parallel.jit.intrinsics import copy_items, local_copy
from edgemark.parallel.jit.kernels import Kernel, inlined, kernel, span
from edgemark.parallel.pool import LINE, ThreadPool, claim, finish, is_shared, next_job, post
from edgemark.parallel.search.adjacency import Adjacency, degree, note_ends
from edgemark.parallel.search.buckets import BATCH, BEYOND, BUCKETS, Worker, entries_of, file, push
from edgemark.parallel.search.wide import collect, cost_of_pull, file_reached, mark, pull_above, pull_level, survey

# Jobs. A level takes PUSH; or MARK and COLLECT; or SURVEY and PULL. REFILE empties the last bucket into the rest.
# PULL, or else REOPEN, makes up for the offers that a ceiling has dropped.
_NONE, _FILL, _PUSH, _MARK, _COLLECT, _SURVEY, _PULL, _REFILE, _REOPEN = range(9)
_FINISHED = -2
# The most entries that a thread claims at a time, and that it takes back out of a bucket by itself.
_PIECE = 1024
# The words of bits that it claims at a time.
_WORDS = 128
# Arcs for each thread that make a round worth sharing, and worth cutting into many pieces.
_WORTH_SHARING, _WORTH_BALANCING = 128, 8192
# A graph with fewer arcs is searched before another thread has woken up.
_THREADED_ARCS = 150_000
# A pull stops at a vertex's first arc from the level, and reads at best about this share of the arcs that are left.
# In a web graph it reads most of them.
_EARLY_EXIT = 1 / 16
_SAMPLED = 256
# A ceiling is set once this share of the arcs is read. It pays if it lets at most that share of them through.
_BEFORE_CEILING, _MOST_LIGHT = 1 / 1024, 1 / 4

# The arcs that leave the thread's next level, and those that it has read.
_TALLY = np.dtype([("arcs", np.int64), ("read", np.int64), ("least_beyond", np.float64), ("apart", np.int64, LINE)])


class _Search(NamedTuple):
    jobs: np.ndarray
    state: np.ndarray
    workers: Worker
    # For each thread, the bucket that the round has taken from it.
    taken: np.ndarray
    # A bit for each vertex. It is set only if no later level can hold the vertex.
    settled: np.ndarray
    # As `note_ends` leaves them. The first search that pulls a level fills them in.
    ends: np.ndarray
    entering: Adjacency
    sources: np.ndarray


class Search:
    def __init__(
        self,
        lists: Adjacency,
        symmetric: bool,
        kind: np.dtype,
        stride: float | None,
        threads: int,
        entering: Adjacency | None = None,
    ) -> None:
        """An arc adds `stride` to a value of the type `kind`, or its weight if that is None. No weight is negative.

        `entering` has a directed graph's arcs reversed.
        """
        self.entering, may_pull = entering or lists, symmetric or entering is not None
        threads = threads if lists.arcs >= _THREADED_ARCS else 1
        self.lists, self.pool, self.kind, self.kernel = lists, ThreadPool(threads), kind, _compile(stride is None)
        state, entry = _types(kind)
        self.blank = blank = np.zeros(1, state)
        blank["stride"], blank["may_pull"], blank["fresh_arcs"] = stride or 0, may_pull, lists.arcs
        if stride is None:
            width, light = _band_width_and_light(lists)
            blank["per_width"] = blank["most_per_width"] = 1 / width
            blank["light"] = light if symmetric else 0
        words = 0 if stride is None else -(-lists.vertices // 64)
        self.settled, self.ends = np.empty(words, np.uint64), np.empty((64 * words if may_pull else 0, 2), np.uint32)
        self.taken = np.zeros((threads, 3), np.int64)
        self.workers = Worker(
            buckets=np.zeros((threads, BUCKETS + LINE, 3), np.int64),
            tally=np.zeros((threads, 1), _TALLY),
            queue=np.empty((threads, _PIECE), entry),
            targets=np.empty((threads, BATCH + 2 * LINE), np.uint32),
            marks=np.empty((threads, words), np.uint64),
            offers=np.empty((threads, BATCH + 2 * LINE), kind),
        )
        weakref.finalize(self, release, self.taken, *self.workers.buckets)

    def run(self, sources: np.ndarray, origin: float, unreached: float) -> tuple[np.ndarray, int, int]:
        """The values, the rounds that read arcs, and how many arcs they read."""
        state, values = self.blank.copy(), np.empty(self.lists.vertices, self.kind)
        state["level"], state["base"], state["unreached"] = origin, origin, unreached
        self.workers.buckets[:, :, USED] = self.workers.marks[:] = self.settled[:] = 0
        arrays = state, self.workers, self.taken, self.settled, self.ends, self.entering, sources
        self.pool.lead(lambda jobs, thread: self.kernel(_Search(jobs, *arrays), self.lists, values, thread))
        self.blank["has_ends"] = state["has_ends"]
        return values, int(state["rounds"][0]), int(state["work"][0])


@cache
def _types(kind: np.dtype) -> tuple[np.dtype, np.dtype]:
    """Of the state and of an entry. Bucket b starts at the value base + b / per_width."""
    state: dict[str, Any] = dict.fromkeys(["bucket", "rounds", "work", "work_before", "fresh_arcs"], np.int64)
    state |= dict.fromkeys(["base", "per_width", "most_per_width", "light"], np.float64)
    state |= dict.fromkeys(["level", "stride", "unreached", "ceiling"], kind)
    state |= dict.fromkeys(["may_pull", "has_ends", "pruning"], np.bool_)
    return np.dtype(list(state.items()), align=True), np.dtype([("value", kind), ("vertex", np.uint32)])


def _band_width_and_light(lists: Adjacency) -> tuple[float, float]:
    """The more arcs lead on from where an arc ends, the sooner some path undercuts a distance.

    Quantiles of a sample stand for both weight and degree, since a few huge ones would decide a mean. The second result
    is the height of a ceiling, or 0 where none would pay.
    """
    weights, degrees = lists.sample(2 * _SAMPLED)
    weights = np.sort(weights[(weights > 1e-300) & (weights < 1e300)])
    if not len(weights):
        return 1.0, 0.0
    low, usual = np.maximum(np.sort(degrees)[[len(degrees) // 10, len(degrees) // 2]], 2)
    # The search spreads in about ten steps between usual vertices. Then one of low degree needs some arcs below it.
    share = 10 / usual + 2 / low
    light = weights[int(share * len(weights))] if share <= _MOST_LIGHT else 0
    return float(16 * weights[len(weights) // 4] / usual**1.3), float(light)


@inlined
def _worker(workers: Worker, thread: int) -> Worker:
    buckets, tally, queue, targets, offers, marks = workers
    return Worker(buckets[thread], tally[thread], queue[thread], targets[thread], offers[thread], marks[thread])


@inlined
def _exchange(one: np.ndarray, other: np.ndarray) -> None:
    for cell in range(len(one)):
        one[cell], other[cell] = other[cell], one[cell]


@inlined
def _pass_on(buckets: np.ndarray, spent: int) -> None:
    """Give a spent bucket's memory to the next that is empty, which would otherwise touch fresh pages."""
    for later in range(spent + 1, BEYOND):
        if not buckets[later, USED]:
            if buckets[later, CAPACITY] < buckets[spent, CAPACITY]:
                _exchange(buckets[later], buckets[spent])
            return


@inlined
def _take(search: _Search, bucket: int) -> int:
    """Exchange every thread's bucket for the one that the last round took, and return how many entries they hold."""
    entries = 0
    for thread in range(len(search.taken)):
        own, taken = search.workers.buckets[thread, bucket], search.taken[thread]
        taken[USED] = 0
        if own[USED]:
            _exchange(own, taken)
            entries += len(entries_of(taken, search.workers.queue[0, 0]))
    return entries


@inlined
def _measure(lists: Adjacency, worker: Worker) -> None:
    """The arcs that leave the next level: exactly for a small one, and otherwise from a sample."""
    level = entries_of(worker.buckets[0], worker.queue[0])
    stride, arcs = len(level) // _SAMPLED + 1, 0
    for place in range(0, len(level), stride):
        arcs += degree(lists, level[np.uint64(place)].vertex)
    worker.tally[0].arcs = max(arcs, stride > 1) * stride


@inlined
def _post(search: _Search, job: int, entries: int, arcs: int) -> int:
    """A small round goes in one piece a thread, which then keeps to its own side of the wave."""
    threads = len(search.taken)
    shared = arcs >= _WORTH_SHARING * threads
    pieces = 16 * threads if arcs >= _WORTH_BALANCING * threads else threads if shared else 1
    return post(search.jobs, job, entries, min(entries // pieces + 1, _PIECE), shared)


@inlined
def _next_level(search: _Search, lists: Adjacency, values: np.ndarray) -> int:
    state, tallies, arcs = search.state[0], search.workers.tally, 0
    for thread in range(len(tallies)):
        arcs, tallies[thread, 0].arcs = arcs + tallies[thread, 0].arcs, 0
    entries = _take(search, 0)
    if not arcs:
        return _FINISHED
    state.level, state.rounds, state.fresh_arcs = state.level + state.stride, state.rounds + 1, state.fresh_arcs - arcs
    is_large = state.may_pull and arcs > _EARLY_EXIT * state.fresh_arcs + lists.vertices / 4
    if is_large and (arcs > state.fresh_arcs or cost_of_pull(search.entering, values, state.level) < arcs):
        return post(search.jobs, _SURVEY, len(search.settled), _WORDS, True)
    return _post(search, _MARK if 16 * arcs > lists.vertices * len(tallies) else _PUSH, entries, arcs)


@inlined
def _lift_ceiling(search: _Search, lists: Adjacency) -> int:
    """This is sound at any time. Of the vertices that were reached and the rest, those with fewer arcs read them."""
    state = search.state[0]
    state.pruning = False
    return post(search.jobs, _PULL if 2 * state.work > lists.arcs else _REOPEN, lists.vertices, 8 * BATCH, True)


@inlined
def _next_band(search: _Search, lists: Adjacency, _: np.ndarray) -> int:
    state, tallies, least = search.state[0], search.workers.tally, np.inf
    while state.bucket < BEYOND:
        start = state.base + state.bucket / state.per_width
        if state.pruning and start >= state.ceiling:
            return _lift_ceiling(search, lists)
        if state.light and state.work > _BEFORE_CEILING * lists.arcs:
            state.pruning, state.ceiling, state.light = True, min(start + state.light, state.unreached), 0
        entries = _take(search, state.bucket)
        if entries:
            state.rounds += 1
            return _post(search, _PUSH, entries, entries * (lists.arcs // lists.vertices + 1))
        for thread in range(len(tallies)):
            _pass_on(search.workers.buckets[thread], state.bucket)
        state.bucket += 1
    entries = _take(search, BEYOND)
    if not entries:
        return _lift_ceiling(search, lists) if state.pruning else _FINISHED
    for thread in range(len(tallies)):
        least, tallies[thread, 0].least_beyond = min(least, tallies[thread, 0].least_beyond), np.inf
    # The buckets widen until the arcs that they cover outweigh the refiling.
    is_narrow = state.work - state.work_before < entries
    state.per_width = state.per_width / 4 if is_narrow else min(2 * state.per_width, state.most_per_width)
    state.base, state.bucket, state.work_before = least, 0, state.work
    return _post(search, _REFILE, entries, entries)


@inlined
def _fill(values: np.ndarray, low: int, high: int, value: Any) -> None:
    for vertex in span(low, high):
        values[vertex] = value


@inlined
def _work_on_level(
    search: _Search, lists: Adjacency, values: np.ndarray, worker: Worker, state: Any, job: int, thread: int
) -> None:
    while True:
        low, high = claim(search.jobs, thread)
        if low >= high:
            break
        if job == _FILL:
            _fill(values, low, high, state.unreached)
        elif job == _SURVEY:
            survey(values, search.settled, low, high, state)
            if not state.has_ends:
                note_ends(search.entering, search.ends, 64 * low, min(64 * high, len(values)))
        elif job == _PULL:
            for first in range(low, high, BATCH // 64):
                words = first, min(first + BATCH // 64, high)
                pull_level(search.entering, values, search.settled, search.ends, words, worker, state)
        elif job == _COLLECT:
            collect(search.workers.marks, search.settled, values, low, high, worker, state)
        else:
            for other in range(len(search.taken)):
                taken = entries_of(search.taken[other], worker.queue[0])
                entries, low, high = taken[max(low, 0) : max(high, 0)], low - len(taken), high - len(taken)
                if job == _MARK:
                    mark(lists, values, entries, worker)
                else:
                    push(lists, values, entries, worker, state, weighted=False, shared=False)
    _measure(lists, worker)


@inlined
def _work_on_band(
    search: _Search, lists: Adjacency, values: np.ndarray, worker: Worker, state: Any, job: int, thread: int
) -> None:
    like, bucket, shared = worker.queue[0], worker.buckets[state.bucket], is_shared(search.jobs)
    while True:
        low, high = claim(search.jobs, thread)
        if low >= high:
            break
        if job == _FILL:
            _fill(values, low, high, state.unreached)
        elif job == _PULL:
            for first in range(low, high, BATCH):
                pull_above(lists, values, first, min(first + BATCH, high), worker, state)
        elif job == _REOPEN:
            file_reached(values, low, high, worker, state)
        else:
            for other in range(len(search.taken)):
                taken = entries_of(search.taken[other], like)
                entries, low, high = taken[max(low, 0) : max(high, 0)], low - len(taken), high - len(taken)
                if job == _PUSH:
                    push(lists, values, entries, worker, state, weighted=True, shared=shared)
                else:
                    for entry in entries:
                        file(worker, state, entry.vertex, entry.value, weighted=True)
    while job == _PUSH and 0 < len(entries_of(bucket, like)) <= _PIECE:
        count = len(entries_of(bucket, like))
        copy_items(worker.queue, entries_of(bucket, like), count)
        bucket[USED] = 0
        push(lists, values, worker.queue[:count], worker, state, weighted=True, shared=shared)


@cache
def _compile(weighted: bool) -> Kernel:
    next_round, work = (_next_band, _work_on_band) if weighted else (_next_level, _work_on_level)

    @inlined
    def lead(search: _Search, lists: Adjacency, values: np.ndarray, done: int) -> int:
        """Open the job that follows `done`."""
        state, tallies = search.state[0], search.workers.tally
        if done == _NONE:
            return post(search.jobs, _FILL, len(values), 2**16, True)
        if done in (_MARK, _SURVEY):
            state.has_ends |= done == _SURVEY
            return post(search.jobs, _COLLECT if done == _MARK else _PULL, len(search.settled), _WORDS, True)
        if done == _FILL:
            for thread in range(len(tallies)):
                tallies[thread, 0].least_beyond = np.inf
            for source in search.sources:
                values[source] = state.level
                file(_worker(search.workers, 0), state, source, state.level, weighted)
                tallies[0, 0].arcs += degree(lists, source)
        for thread in range(len(tallies)):
            state.work, tallies[thread, 0].read = state.work + tallies[thread, 0].read, 0
        return next_round(search, lists, values)

    def thread_main(search: _Search, lists: Adjacency, values: np.ndarray, thread: int) -> None:
        job = _NONE
        while True:
            job = next_job(search.jobs, thread) if thread else lead(search, lists, values, job)
            if job < 0:
                return
            state, worker = local_copy(search.state[0]), _worker(search.workers, thread)
            work(search, lists, values, worker, state, job, thread)
            finish(search.jobs, thread)

    return kernel(thread_main, key=str(weighted), allocates=False)
