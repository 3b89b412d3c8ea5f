"""Marius's pipeline on a GPU: the table is the host's, and a batch's distinct rows cross the bus both ways.

Each of the three middle stages only queues its work, in a stream of its own, behind an event of the stage before.
The host waits once for a batch, when it needs the gradients.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from edgemark.engines.outofcore import stages as on_host
from edgemark.engines.outofcore.cuda.models import descend_relations, differentiate
from edgemark.engines.outofcore.pipeline import Stage
from edgemark.engines.outofcore.settings import CPU_BATCH, Training
from edgemark.parallel.cuda import devices
from edgemark.parallel.cuda.gpu import Array, new_stream, pinned, to_device, wait_for, xp

# A default batch leaves an epoch so many steps, and takes this share of the GPU's memory, at most.
_FEWEST_STEPS, _SHARE_OF_A_BATCH = 256, 1 / 64


class Computer(on_host.Device):
    """It keeps the relations and the loss on the GPU, and computes in one stream, so that no batch misses another's."""

    most_workers = 1

    def __init__(self, training: Training, entities: int, relations: np.ndarray) -> None:
        super().__init__(training, entities, relations)
        self.stream, self.spells = new_stream(), list[tuple[Any, Any]]()
        with self.stream:
            self.on_gpu, self.total_loss = to_device(relations), xp.zeros(1, np.float64)
            self.relation_gradients = xp.zeros(len(relations), np.float32)
        self.seconds = 0.0

    @staticmethod
    def fitted(training: Training, entities: int, edges: int) -> Training:
        each = 4 * (5 * training.dim * training.rows_for(training.chunk) // training.chunk + 2 * training.negatives)
        largest = min(edges // _FEWEST_STEPS, int(devices.memory() * _SHARE_OF_A_BATCH) // each)
        return replace(training, batch=training.batch or max(largest - largest % training.chunk, CPU_BATCH))

    @contextmanager
    def computing(self) -> Iterator[None]:
        """The block's work is queued in the stream, and timed by the GPU."""
        with self.stream:
            began = self.stream.record()
            yield
            self.spells.append((began, self.stream.record()))

    def learn(self, rows: Array, uses: Array, kinds: Array, gradients: Array) -> None:
        arrays = rows, uses, self.on_gpu, kinds, gradients, self.relation_gradients
        self.total_loss += differentiate(self.training, self.margin, *arrays)
        descend_relations(self.training, self.on_gpu, self.relation_gradients)

    def end_epoch(self, stages: list[Stage[Any]]) -> None:
        with self.stream:
            self.loss = self.finite(float(self.total_loss[0]))
            self.total_loss.fill(0)
            self.on_gpu.get(out=self.relations)
        self.seconds += sum(xp.cuda.get_elapsed_time(*spell) for spell in self.spells) / 1000
        self.spells.clear()
        next(stage for stage in stages if stage.name == "compute").seconds = self.seconds


class Batch(on_host.Batch):
    # Here, of the distinct entities.
    rows: Array
    gradients: Array
    # Of the last stage that queued work for it.
    event: Any

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        shape, numbers = self.distinct_rows.shape, len(self.entities.all) + len(self.relations.all)
        self.distinct_rows = pinned(shape, np.float32)
        self.rows, self.gradients = xp.empty(shape, np.float32), xp.empty(shape, np.float32)
        # Each use's entity, and then each query's relation: one copy for both.
        self.outgoing, self.numbers = pinned(numbers, np.int64), xp.empty(numbers, np.int64)


class HostTable(Computer):
    def __init__(self, training: Training, entities: int, relations: np.ndarray) -> None:
        super().__init__(training, entities, relations)
        self.inward, self.outward = new_stream(), new_stream()

    def stages(self, host: on_host.Host, threads: int) -> list[Stage[Any]]:
        return [*super().stages(host, threads)[:-1], Stage("update", partial(_update, host))]

    def batches(self) -> list[Any]:
        return [Batch(self.training) for _ in range(self.training.staleness + 1)]

    def transfer(self, batch: Batch) -> None:  # type: ignore[override]
        lists = [batch.entities.numbers, batch.relations.all[: len(batch.relations.numbers)]]
        count, rows = sum(map(len, lists)), len(batch.entities.distinct)
        np.concatenate(lists, out=batch.outgoing[:count])
        with self.inward:
            batch.numbers[:count].set(batch.outgoing[:count])
            batch.rows[:rows].set(batch.distinct_rows[:rows])
        batch.event = self.inward.record()

    def compute(self, batch: Batch) -> None:  # type: ignore[override]
        uses, kinds = len(batch.entities.numbers), len(batch.relations.numbers)
        self.stream.wait_event(batch.event)
        with self.computing():
            batch.gradients.fill(0)
            self.learn(batch.rows, batch.numbers[:uses], batch.numbers[uses : uses + kinds], batch.gradients)
        batch.event = self.stream.record()

    def transfer_back(self, batch: Batch) -> None:  # type: ignore[override]
        rows = len(batch.entities.distinct)
        self.outward.wait_event(batch.event)
        with self.outward:
            batch.gradients[:rows].get(out=batch.distinct_rows[:rows], blocking=False)
        batch.event = self.outward.record()


def _update(host: on_host.Host, batch: Batch) -> None:
    wait_for(batch.event)
    host.update(batch)
