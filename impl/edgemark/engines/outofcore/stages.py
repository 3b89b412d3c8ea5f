"""The five stages: load, transfer, compute, transfer back and update.

The host's stages see a batch's distinct rows. Between the transfers it is laid out as a `Device` wants it.
"""

from collections.abc import Iterator
from dataclasses import replace
from threading import Lock
from typing import Any, ClassVar

import numpy as np

from edgemark.common.errors import InputError
from edgemark.engines.outofcore.buckets import Buckets
from edgemark.engines.outofcore.buffer import Buffer
from edgemark.engines.outofcore.losses import LOSSES, penalise
from edgemark.engines.outofcore.models import MODELS, differentiate
from edgemark.engines.outofcore.orderings import Step
from edgemark.engines.outofcore.pipeline import Exhausted, Stage
from edgemark.engines.outofcore.rows import descend, gather, number, real, sum_rows, vectorised
from edgemark.engines.outofcore.settings import CPU_BATCH, Training
from edgemark.parallel.jit.hashing import random_bits
from edgemark.parallel.jit.kernels import inlined


class Numbering:
    """Places in a table, of which some repeat: all[i] == distinct[numbers[i]]."""

    def __init__(self, most: int) -> None:
        self.all, self._distinct, self._numbers = (np.empty(most, np.int64) for _ in range(3))
        self._slots = np.empty(2 << most.bit_length(), np.int32)

    def number_first(self, count: int) -> None:
        self.numbers = self._numbers[:count]
        self.distinct = self._distinct[: number(self.all[:count], self._slots, self._distinct, self.numbers)]


class Batch:
    def __init__(self, training: Training) -> None:
        most = training.rows_for(training.batch)
        self.entities, self.relations = Numbering(most), Numbering(2 * training.batch)
        # On the host: the distinct entities' vectors on the way out, and their gradients on the way back.
        self.distinct_rows = np.empty((most, training.dim), real)
        # On the device: a row for each use of an entity.
        self.rows, self.gradients = np.empty((2, most, training.dim), real)


class Host:
    """The first and the last stage, which own the entities."""

    def __init__(self, training: Training, buffer: Buffer, buckets: Buckets, relations: int) -> None:
        self.training, self.buffer, self.buckets, self.relations = training, buffer, buckets, relations
        self.staleness = self.loaded = 0

    def begin(self, steps: list[Step], rng: np.random.Generator) -> None:
        self.windows, self.rng = self._windows(steps, rng), rng
        self.work = self._batches()

    def load(self, batch: Batch) -> None:
        training, buffer, layout = self.training, self.buffer, self.buffer.layout
        if not (work := next(self.work, None)):
            raise Exhausted
        edges, window, starts = work
        rows = training.rows_for(len(edges))
        _place_edges(edges, starts, layout.width, self.relations, batch.entities.all, batch.relations.all)
        negatives, seed = batch.entities.all[2 * len(edges) : rows], int(self.rng.integers(2**63))
        _draw_negatives(window, starts, layout.entities, layout.width, float(training.by_degree), seed, negatives)
        batch.entities.number_first(rows)
        batch.relations.number_first(2 * len(edges))
        # Updates come back in order, so these are all the earlier batches whose updates this one may miss.
        self.staleness = max(self.staleness, buffer.lent - buffer.returned)
        buffer.lent += 1
        self.loaded += 1
        gather(buffer.table, batch.entities.distinct, batch.distinct_rows)

    def update(self, batch: Batch) -> None:
        rate, adagrad = real(self.training.rate), self.training.optimizer == "adagrad"
        descend(self.buffer.table, batch.entities.distinct, batch.distinct_rows, rate, adagrad)
        self.buffer.give_back()

    def _windows(self, steps: list[Step], rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Shuffled edges, with where their partitions start in the table."""
        for now, step in enumerate(steps):
            starts = self.buffer.enter(now)
            for window in self.buckets.windows(step.buckets, rng):
                yield window, starts
            self.buffer.leave()

    def _batches(self) -> Iterator[tuple[np.ndarray, ...]]:
        for window, starts in self.windows:
            for first in range(0, len(window), self.training.batch):
                yield window[first : first + self.training.batch], window, starts


class Device:
    """The three stages in the middle, on the CPU. It owns the relations, and updates them with each batch."""

    buffer_kind: ClassVar[type[Buffer]] = Buffer
    # How many batches it can compute at once, if threads are not the limit.
    most_workers: ClassVar[int | None] = None

    def __init__(self, training: Training, entities: int, relations: np.ndarray) -> None:
        self.training, self.relations, self.lock = training, relations, Lock()
        self.margin, self.loss = real(training.lead(entities)), 0.0

    @staticmethod
    def fitted(training: Training, entities: int, edges: int) -> Training:
        """With the sizes that were left to the device."""
        return replace(training, batch=training.batch or CPU_BATCH)

    def stages(self, host: Host, threads: int) -> list[Stage[Any]]:
        workers = min(self.most_workers or self.training.workers or threads, threads)
        return [
            Stage("load", host.load),
            Stage("transfer", self.transfer),
            Stage("compute", self.compute, workers, urgent=True),
            Stage("transfer_back", self.transfer_back),
            Stage("update", host.update),
        ]

    def batches(self) -> list[Any]:
        """What goes round the stages."""
        return [Batch(self.training) for _ in range(self.training.staleness + 1)]

    def transfer(self, batch: Batch) -> None:
        gather(batch.distinct_rows.reshape(-1), batch.entities.numbers * self.training.dim, batch.rows)

    def compute(self, batch: Batch) -> None:
        training, used = self.training, batch.relations
        relations, gradients = np.zeros((2, len(used.distinct), training.dim), real)
        gather(self.relations, used.distinct, relations)
        how = MODELS.index(training.model), LOSSES.index(training.loss), self.margin
        rivals = training.chunk, training.negatives, training.corrected
        loss = differentiate(*how, *rivals, batch.rows, relations, used.numbers, batch.gradients, gradients)
        if training.penalty:
            loss += penalise(real(training.penalty), batch.rows, np.arange(len(used.numbers)), batch.gradients)
            loss += penalise(real(training.penalty), relations, used.numbers, gradients)
        with self.lock:
            self.loss += self.finite(loss)
            if training.model != "dot":
                descend(self.relations, used.distinct, gradients, real(training.rate), training.optimizer == "adagrad")

    def transfer_back(self, batch: Batch) -> None:
        sum_rows(batch.gradients, batch.entities.numbers, batch.distinct_rows)

    def end_epoch(self, stages: list[Stage[Any]]) -> None:
        """Bring `loss`, `relations` and the stages' seconds up to date."""

    def finite(self, loss: float) -> float:
        if not np.isfinite(loss):
            raise InputError(f"training diverged at rate={self.training.rate:g}; try a lower one")
        return loss


@vectorised
def _place_edges(
    edges: np.ndarray, starts: np.ndarray, width: int, relations: int, entities: np.ndarray, kinds: np.ndarray
) -> None:
    """All heads and then all tails, each with the relation's vector that asks for the other end."""
    for side in range(2):
        for i in range(len(edges)):
            entities[side * len(edges) + i] = entity_place(edges[i, 2 * side], starts, width)
            kinds[side * len(edges) + i] = (side * relations + edges[i, 1]) * width


@vectorised
def _draw_negatives(
    window: np.ndarray, starts: np.ndarray, entities: int, width: int, by_degree: float, seed: int, places: np.ndarray
) -> None:
    for i in range(len(places)):
        places[i] = negative_place(window, starts, entities, width, by_degree, seed, i)


@inlined
def entity_place(entity: int, starts: np.ndarray, width: int) -> int:
    return int(starts[entity % len(starts)] + np.int64(entity // len(starts)) * width)


@inlined
def negative_place(
    window: np.ndarray, starts: np.ndarray, entities: int, width: int, by_degree: float, seed: int, i: int
) -> int:
    """An end of one of the window's edges, which draws by degree, or else any entity of that end's partition.

    A partition is thus pushed away as often as it is pulled. One that has just arrived is in all of a step's edges.
    """
    end, bits, partitions = random_bits(seed, 2 * i), random_bits(seed, 2 * i + 1), len(starts)
    entity = np.int64(window[_below(end, len(window)), 2 * np.int64(end & np.uint64(1))])
    row, partition = entity // partitions, entity % partitions
    if np.int64(bits & np.uint64(0xFFFF)) >= by_degree * 0x10000:
        row = _below(bits, (entities - partition + partitions - 1) // partitions)
    return int(starts[partition] + row * width)


@inlined
def _below(bits: np.uint64, limit: int) -> np.int64:
    return np.int64(bits >> np.uint64(32)) * limit >> 32
