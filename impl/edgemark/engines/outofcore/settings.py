"""What to train, and how the table is cut up for it."""

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from edgemark.common.errors import InputError, look_up
from edgemark.common.parameters import Parameter
from edgemark.engines.outofcore.losses import LOSSES
from edgemark.engines.outofcore.models import MODELS
from edgemark.engines.outofcore.orderings import ORDERINGS

MOST_PARTITIONS = 512
# Direct transfers need memory, offsets and lengths in whole blocks. This is one, in float32 values.
BLOCK = 1024
# Edges that are read and shuffled together.
WINDOW = 2**18
# More and smaller partitions in the same memory move slightly fewer bytes, but gain little past this.
_SLOTS_IN_A_BUDGET = 16
_CHOICES = {"model": MODELS, "loss": LOSSES, "ordering": ORDERINGS, "optimizer": ("adagrad", "sgd")}
_CHOICES |= {"form": ("corrected", "paper"), "table": ("device", "host")}
# Edges in a batch whose rows stay in a core's cache. A GPU's default is no less.
CPU_BATCH = 1000
# These defaults depend on whether the loss is corrected. They were chosen on the validation triples.
_BY_FORM: Any = None
_BY_DEVICE: Any = None
_PLAIN, _CORRECTED = {"rate": 0.2, "penalty": 0.05, "chunk": 100}, {"rate": 0.25, "penalty": 0.2, "chunk": 250}
_NUMBERS: dict[Any, type] = {int: int, int | None: int, float: float, float | None: float}
_LEAST = {"staleness": 0, "margin": 0, "rate": 0, "penalty": 0, "by_degree": 0, "seed": 0}


@dataclass(frozen=True)
class Training:
    """docs/outofcore.md explains each setting."""

    model: str = "complex"
    dim: int = 100
    epochs: int = 30
    negatives: int = 300
    loss: str = "softmax"
    margin: float = 1.0
    seed: int = 1
    optimizer: str = "adagrad"
    rate: float = _BY_FORM
    penalty: float = _BY_FORM
    batch: int = _BY_DEVICE
    chunk: int = _BY_FORM
    by_degree: float = 0.0
    staleness: int = 4
    workers: int | None = None
    partitions: int | None = None
    buffer: int | None = None
    memory: float | None = None
    ordering: str = "beta"
    prefetch: bool = True
    checkpoint: str | Path | None = None
    form: str = "corrected"
    table: str = "device"

    def __post_init__(self) -> None:
        for name, default in (_CORRECTED if self.corrected else _PLAIN).items():
            if getattr(self, name) is _BY_FORM:
                object.__setattr__(self, name, default)
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if name in _CHOICES:
                look_up(name, value, dict.fromkeys(_CHOICES[name]))
            elif value is not None and field.type in _NUMBERS:
                Parameter(_NUMBERS[field.type], None, "", least=_LEAST.get(name, 1)).parse(name, value)
        if self.model == "complex" and self.dim % 2:
            raise InputError(f"ComplEx pairs its values, so dim must be even, not {self.dim}")
        if self.by_degree > 1:
            raise InputError(f"by_degree is a share of the negatives, so it is at most 1, not {self.by_degree}")

    @property
    def corrected(self) -> bool:
        """Whether the loss makes up for what a few drawn negatives miss.

        A product of vectors scores a query's own entity highly, and a draw seldom finds it, so it is always a negative.
        The dot model and TransE could not rank it below a symmetric relation's answer, however they were trained.
        """
        return self.form == "corrected" and self.model in ("distmult", "complex")

    def lead(self, entities: int) -> float:
        """What a true score is to lead by. In a corrected softmax, each negative stands for its share of all."""
        if self.loss == "margin":
            return self.margin
        return math.log(max(entities / self.negatives, 1)) if self.corrected else 0

    def rows_for(self, edges: int) -> int:
        """Their heads and tails, and the negatives of both."""
        return 2 * edges + 2 * self.negatives * -(-edges // self.chunk)


@dataclass(frozen=True)
class Layout:
    """Entity v is row v // partitions of partition v % partitions, which mixes ids that the input kept together."""

    entities: int
    dim: int
    partitions: int = 1
    # The partitions that are trained on at once, and the further slots into which the next is prefetched.
    capacity: int = 1
    spare: int = 0

    @property
    def width(self) -> int:
        return self.dim + 1

    @property
    def stride(self) -> int:
        """The values from one partition to the next, in memory and on disk."""
        return whole_blocks(self.rows(0) * self.width)

    def rows(self, partition: int) -> int:
        return len(range(partition, self.entities, self.partitions))


def whole_blocks(values: int) -> int:
    return -(-values // BLOCK) * BLOCK


def lay_out(training: Training, entities: int, relations: int) -> Layout:
    """A table that may be in memory whole is one partition, whatever was asked."""
    whole, spare = Layout(entities, training.dim), int(training.prefetch)
    partitions, capacity = min(training.partitions or 0, entities), training.buffer
    if partitions > MOST_PARTITIONS:
        raise InputError(f"partitions must be at most {MOST_PARTITIONS}, not {partitions}")
    if training.memory:
        room = int(training.memory * 2**20) - _working_bytes(training, relations)
        if not capacity and room >= 4 * whole.stride:
            return whole
        wanted = capacity + spare if capacity else _SLOTS_IN_A_BUDGET
        counts = range(1, min(entities, MOST_PARTITIONS) + 1)
        slots = {count: room // (4 * Layout(entities, training.dim, count).stride) for count in counts}
        partitions = partitions or next((count for count in counts if slots[count] >= wanted), counts[-1])
        needed = min((capacity or 2) + spare, partitions)
        if slots[partitions] < needed:
            size = 4 * Layout(entities, training.dim, partitions).stride
            raise InputError(
                f"memory={training.memory:g} MiB is too little: the batches and a buffer of {needed} "
                f"take {(_working_bytes(training, relations) + needed * size >> 20) + 1} MiB"
            )
        capacity = capacity or min(slots[partitions], partitions) - spare
    elif capacity and not partitions:
        raise InputError("buffer counts partitions, so it needs partitions or memory as well")
    partitions = partitions or 1
    capacity = capacity or max(partitions // 4, 2)
    if capacity >= partitions:
        return whole
    if capacity < 2:
        raise InputError("buffer must be at least 2, since an edge joins two partitions")
    return Layout(entities, training.dim, partitions, capacity, spare)


def _working_bytes(training: Training, relations: int) -> int:
    """All but the buffer: each batch's three copies of its rows and two of its relations, and a window of edges."""
    edges = training.batch or CPU_BATCH
    kinds = min(2 * relations, 2 * edges)
    batch = training.rows_for(edges) * (12 * training.dim + 64) + 8 * kinds * training.dim
    return (training.staleness + 1) * batch + 8 * relations * (training.dim + 1) + 48 * WINDOW
