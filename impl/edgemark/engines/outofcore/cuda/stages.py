"""Transfer, compute and transfer back, each in a stream of its own, so that copies run beside the kernels.

A stage ends only when its stream has, so the pipeline's own order is all that orders the streams.
Only a batch's distinct rows cross the bus, from and to pinned memory. The relations stay on the GPU.
"""

import numpy as np

from edgemark.engines.outofcore import stages as on_host
from edgemark.engines.outofcore.cuda.models import descend, differentiate
from edgemark.engines.outofcore.settings import Training
from edgemark.parallel.cuda.devices import synchronize
from edgemark.parallel.cuda.gpu import Array, Stream, pinned, to_device, xp


class Batch(on_host.Batch):
    # Here, of the distinct entities.
    rows: Array
    gradients: Array

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        shape, numbers = self.distinct_rows.shape, len(self.entities.all) + 2 * len(self.relations.all)
        self.distinct_rows = pinned(shape, np.float32)
        self.rows, self.gradients = xp.empty(shape, np.float32), xp.empty(shape, np.float32)
        # Each use's entity, each query's relation, and then the distinct relations: one copy for all three.
        self.outgoing, self.numbers = pinned(numbers, np.int64), xp.empty(numbers, np.int64)


class Device(on_host.Device):
    batch_kind = Batch
    # One stream computes, so every batch sees the relations as the last one left them.
    most_workers = 1

    def __init__(self, training: Training, entities: int, relations: np.ndarray) -> None:
        super().__init__(training, entities, relations)
        self.on_gpu = to_device(relations)
        self.relation_gradients = xp.zeros(len(relations), np.float32)
        self.inward, self.computing, self.outward = Stream(), Stream(), Stream()
        synchronize()

    def transfer(self, batch: Batch) -> None:  # type: ignore[override]
        lists, rows = _lists(batch), len(batch.entities.distinct)
        count = sum(map(len, lists))
        np.concatenate(lists, out=batch.outgoing[:count])
        with self.inward.running():
            batch.numbers[:count].set(batch.outgoing[:count])
            batch.rows[:rows].set(batch.distinct_rows[:rows])

    def compute(self, batch: Batch) -> None:  # type: ignore[override]
        training, ends = self.training, np.cumsum([0, *map(len, _lists(batch))]).tolist()
        uses, kinds, distinct = (batch.numbers[ends[i] : ends[i + 1]] for i in range(3))
        with self.computing.running():
            gradients = batch.gradients[: len(batch.entities.distinct)], self.relation_gradients
            loss = differentiate(training, self.margin, batch.rows, uses, self.on_gpu, kinds, *gradients)
            descend(training, self.on_gpu, distinct, self.relation_gradients)
            self.loss += self.finite(float(loss))

    def transfer_back(self, batch: Batch) -> None:  # type: ignore[override]
        rows = len(batch.entities.distinct)
        with self.outward.running():
            batch.gradients[:rows].get(out=batch.distinct_rows[:rows], blocking=False)

    def current_relations(self) -> np.ndarray:
        self.on_gpu.get(out=self.relations)
        return self.relations


def _lists(batch: Batch) -> list[np.ndarray]:
    return [batch.entities.numbers, batch.relations.all[: len(batch.relations.numbers)], batch.relations.distinct]
