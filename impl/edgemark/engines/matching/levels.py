"""A level of a multilevel hierarchy, and the two ways to make a smaller one: contracting it, and cutting a side out."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from edgemark.engines.matching.choice import NOBODY
from edgemark.graph.csr import VERTEX, frozen
from edgemark.parallel.jit.intrinsics import prefetch, prefetch_to_write, select
from edgemark.parallel.jit.kernels import inlined, kernel, span
from edgemark.parallel.pool import ThreadPool, claim

T = TypeVar("T")

UNIT_WEIGHTS = frozen(np.empty(0))
# A thread claims about this many arcs and vertices at a time.
_PIECE = 2**14


class Level(NamedTuple):
    """Rows of an undirected graph, each in no order. A vertex's size sums the weights of those it stands for.

    A target past the rows is a ghost. `weights` is empty if they are all 1.
    """

    offsets: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    sizes: np.ndarray


@inlined
def weight_of(level: Level, arc: np.uint64) -> float:
    return float(level.weights[arc] if len(level.weights) else 1.0)


def over_rows(pool: ThreadPool, level: Level, work: Callable[[np.ndarray, int], T], rows: int | None = None) -> list[T]:
    """A parallel for, in which `work` claims the level's rows, or places in a list of so many `rows`."""
    vertices = len(level.sizes)
    piece = _PIECE * vertices // (len(level.targets) + vertices + 1) + 1
    return pool.loop(work, vertices if rows is None else rows, piece)


def gathered(pool: ThreadPool, values: np.ndarray, places: np.ndarray, missing: int) -> np.ndarray:
    """values[places], with `missing` where a place is NOBODY."""
    found = np.empty(len(places), values.dtype)
    pool.loop(partial(_gather, frozen(values), frozen(places), missing, found), len(places), 4 * _PIECE)
    return found


@kernel(allocates=False)
def _gather(
    values: np.ndarray, places: np.ndarray, missing: int, found: np.ndarray, jobs: np.ndarray, thread: int
) -> None:
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for item in span(first, stop):
            found[item] = missing if places[item] == NOBODY else values[np.uint32(places[item])]


def cut_of(level: Level, parts: np.ndarray, pool: ThreadPool | None = None) -> float:
    """Half the weight of the arcs between parts."""
    return sum(over_rows(pool or ThreadPool(1), level, partial(_crossing, level, parts))) / 2


@kernel(allocates=False)
def _crossing(level: Level, parts: np.ndarray, jobs: np.ndarray, thread: int) -> int:
    weight = 0
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return weight
        for vertex in span(first, stop):
            for arc in span(level.offsets[vertex], level.offsets[vertex + np.uint64(1)]):
                weight += int(weight_of(level, arc)) * (parts[np.uint32(level.targets[arc])] != parts[vertex])


def contract(level: Level, merged: np.ndarray, count: int, pool: ThreadPool, rows: np.ndarray | None = None) -> Level:
    """Vertex v becomes merged[v] of `count`, or is left out if that is NOBODY. Sizes and parallel arcs add up.

    Loops go. Where a level's rows are not its first vertices, `rows` says what each becomes.
    """
    rows = merged[: len(level.sizes)] if rows is None else rows
    members = _Members(np.full(count, NOBODY, VERTEX), np.empty(len(rows), VERTEX), np.zeros(count + 1, np.int64))
    _link_members(level, rows, members)
    # The room that goes unused is never touched, so it takes no memory.
    most, offsets, sizes = members.room[-1], np.zeros(count + 1, np.int64), np.empty(count, np.int64)
    loose, starts = Level(offsets, np.empty(most, VERTEX), np.empty(most), sizes), np.empty(count, np.int64)
    places, piece = np.zeros((pool.threads, count), np.int64), 4 * _PIECE * count // (most + 1) + 1
    pool.loop(partial(_contract, level, merged, members, places, loose, starts), count, piece)
    arcs = np.cumsum(offsets, out=offsets)[-1]
    coarse = Level(offsets, np.empty(arcs, VERTEX), np.empty(arcs), sizes)
    over_rows(pool, coarse, partial(_close_up, loose, starts, coarse))
    return Level(*map(frozen, coarse))


def induced(level: Level, vertices: np.ndarray) -> Level:
    """The level with only these vertices."""
    kept = np.full(len(level.sizes), NOBODY, VERTEX)
    kept[vertices] = np.arange(len(vertices))
    return contract(level, kept, len(vertices), ThreadPool(1))


class _Members(NamedTuple):
    # For each coarse vertex, a linked list of its rows.
    firsts: np.ndarray
    nexts: np.ndarray
    # The offsets that the coarse rows would have if no arcs merged, with a spare place for each member.
    room: np.ndarray


@kernel(allocates=False)
def _link_members(level: Level, rows: np.ndarray, members: _Members) -> None:
    firsts, nexts, room = members
    for vertex in range(len(rows) - 1, -1, -1):
        prefetch_to_write(firsts, rows[max(vertex - 16, 0)])
        prefetch_to_write(room, rows[max(vertex - 16, 0)] + 1)
        if rows[vertex] != NOBODY:
            row = np.uint32(rows[vertex])
            nexts[vertex], firsts[row] = firsts[row], vertex
            room[row + np.uint32(1)] += level.offsets[vertex + 1] - level.offsets[vertex] + 1
    for row in span(0, len(firsts)):
        room[row + np.uint64(1)] += room[row]


@kernel(allocates=False)
def _contract(
    level: Level,
    merged: np.ndarray,
    members: _Members,
    scratch: np.ndarray,
    coarse: Level,
    starts: np.ndarray,
    jobs: np.ndarray,
    thread: int,
) -> None:
    """Write each row's arcs from its place among `starts`, and its degree after its place in `offsets`.

    places[c] is one past the last arc written to c. If that lies in the current row, the row has such an arc.
    """
    places, end, previous = scratch[thread], 0, NOBODY
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        end, previous = end if first == previous else members.room[first], stop
        for row in range(first, stop):
            start, member, size = end, members.firsts[row], 0
            while member != NOBODY:
                following = members.nexts[member]
                prefetch(level.targets, level.offsets[max(following, 0)])
                size += level.sizes[member]
                for arc in span(level.offsets[member], level.offsets[member + 1]):
                    target = merged[np.uint32(level.targets[arc])]
                    if target != NOBODY:
                        # Without a branch, since whether an arc is new, or a loop, cannot be predicted.
                        coarse.targets[np.uint64(end)], coarse.weights[np.uint64(end)] = target, 0.0
                        place, is_loop = places[np.uint32(target)], target == row
                        new = is_loop | (np.uint64(place - start - 1) >= np.uint64(end - start))
                        place = select(new, end + 1, place)
                        places[np.uint32(target)] = select(is_loop, 0, place)
                        coarse.weights[np.uint64(place - 1)] += weight_of(level, arc)
                        end += new ^ is_loop
                member = following
            starts[row], coarse.offsets[row + 1], coarse.sizes[row] = start, end - start, size


@kernel(allocates=False)
def _close_up(loose: Level, starts: np.ndarray, coarse: Level, jobs: np.ndarray, thread: int) -> None:
    while True:
        first, stop = claim(jobs, thread)
        if first == stop:
            return
        for row in range(first, stop):
            shift = np.uint64(starts[row] - coarse.offsets[row])
            for arc in span(coarse.offsets[row], coarse.offsets[row + 1]):
                coarse.targets[arc], coarse.weights[arc] = loose.targets[arc + shift], loose.weights[arc + shift]
