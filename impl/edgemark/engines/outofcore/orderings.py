"""The order in which an epoch visits the edge buckets, and the swaps that a buffer needs for it.

Bucket (i, j) holds the edges from partition i to partition j, and can be trained only while both are resident.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

Bucket = tuple[int, int]

ORDERINGS = ("beta", "hilbert", "rows", "random")


@dataclass
class Step:
    """What is in the buffer between two swaps, and the buckets to train then. A swap changes one partition."""

    resident: tuple[int, ...]
    buckets: list[Bucket] = field(default_factory=list)


def plan(ordering: str, partitions: int, capacity: int, rng: np.random.Generator) -> list[Step]:
    """An epoch's steps, with the partitions' labels shuffled. There is one more step than there are swaps."""
    if ordering == "beta":
        steps = _train_early(_beta_states(partitions, capacity))
    else:
        steps = _evict_furthest(_bucket_order(ordering, partitions, rng), capacity)
    label = rng.permutation(partitions).tolist()
    return [Step(tuple(label[p] for p in s.resident), [(label[i], label[j]) for i, j in s.buckets]) for s in steps]


def fewest_swaps(partitions: int, capacity: int) -> int:
    """A bound for every order: after the first fill, a swap lets at most capacity - 1 new pairs meet."""
    unmet = (partitions * (partitions - 1) - capacity * (capacity - 1)) // 2
    return -(-unmet // (capacity - 1)) if unmet > 0 else 0


def _beta_states(partitions: int, capacity: int) -> Iterator[tuple[int, ...]]:
    resident, waiting = list(range(capacity)), list(range(capacity, partitions))
    yield tuple(resident)
    while waiting:
        for place in range(len(waiting)):
            resident[-1], waiting[place] = waiting[place], resident[-1]
            yield tuple(resident)
        # The partitions that stayed have now met all the others, and retire.
        for slot in range(min(capacity - 1, len(waiting))):
            resident[slot] = waiting.pop(0)
            yield tuple(resident)


def _train_early(states: Iterable[tuple[int, ...]]) -> list[Step]:
    steps, trained = [], set[Bucket]()
    for resident in states:
        steps.append(Step(resident, [(i, j) for i, j in product(resident, repeat=2) if (i, j) not in trained]))
        trained.update(steps[-1].buckets)
    return steps


def _bucket_order(ordering: str, partitions: int, rng: np.random.Generator) -> list[Bucket]:
    if ordering == "hilbert":
        return [bucket for bucket in _hilbert_curve(partitions) if max(bucket) < partitions]
    rows = [divmod(bucket, partitions) for bucket in range(partitions**2)]
    return rows if ordering == "rows" else [rows[place] for place in rng.permutation(len(rows))]


def _hilbert_curve(least_side: int) -> list[Bucket]:
    curve, side = [(0, 0)], 1
    while side < least_side:
        curve = [
            *((j, i) for i, j in curve),
            *((i, j + side) for i, j in curve),
            *((i + side, j + side) for i, j in curve),
            *((2 * side - 1 - j, side - 1 - i) for i, j in curve),
        ]
        side *= 2
    return curve


def _evict_furthest(order: list[Bucket], capacity: int) -> list[Step]:
    """Belady's rule, which makes the fewest swaps for a given order: the partition needed last is the one to leave."""
    uses: dict[int, deque[int]] = {}
    for time, bucket in enumerate(order):
        for partition in set(bucket):
            uses.setdefault(partition, deque()).append(time)
    resident = list(uses)[:capacity]
    steps = [Step(tuple(resident))]
    for bucket in order:
        for partition in set(bucket).difference(resident):
            leaving = max(resident, key=lambda other: uses[other][0] if uses[other] else len(order))
            resident[resident.index(leaving)] = partition
            steps.append(Step(tuple(resident)))
        steps[-1].buckets.append(bucket)
        for partition in set(bucket):
            uses[partition].popleft()
    return steps
