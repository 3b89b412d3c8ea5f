"""The buffer in a GPU's own memory. Only edges cross the bus, and partitions when they are swapped.

The GPU draws the negatives, gathers and updates, so the host queues a whole epoch without waiting, and no batch misses
an update. It trains on the CPU's batches, with the CPU's negatives.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from edgemark.engines.outofcore.buffer import Buffer
from edgemark.engines.outofcore.cuda.models import Optimizer, descend, optimizer
from edgemark.engines.outofcore.cuda.stages import Computer
from edgemark.engines.outofcore.disk import Disk, aligned
from edgemark.engines.outofcore.pipeline import Exhausted, Stage
from edgemark.engines.outofcore.settings import Layout, Training
from edgemark.engines.outofcore.stages import Host, entity_place, negative_place
from edgemark.parallel.cuda import devices
from edgemark.parallel.cuda.gpu import (
    WARP,
    Array,
    device_kernel,
    each_lane,
    each_warp,
    from_lane,
    lane,
    launch,
    new_stream,
    to_device,
    wait_for,
    xp,
)

# Of the GPU's memory, unless `memory` says otherwise.
_SHARE_OF_THE_BUFFER = 0.75
_UNCLAIMED = np.int32(-1)


class DeviceBuffer(Buffer):
    """The thread that swaps has its own stream. A partition passes through one slot on the host."""

    def __init__(self, layout: Layout, disk: Disk) -> None:
        self.stream = new_stream()
        super().__init__(layout, disk)
        # After this event, no batch that was given back touches the table.
        self.given_back = self.stream.record()
        self.passage = aligned(layout.stride) if layout.partitions > 1 else None

    def contents(self, slot: int) -> np.ndarray:
        self.stream.wait_event(self.given_back)
        with self.stream:
            return np.asarray(self.slots[slot].get(out=self._on_host()))

    def _fill(self, slot: int, fill: Callable[[np.ndarray], None]) -> None:
        fill(values := self._on_host())
        with self.stream:
            self.slots[slot].set(values)
        wait_for(self.stream.record())

    def _memory(self, values: int) -> Array:
        return xp.empty(values, np.float32)

    def _on_host(self) -> np.ndarray:
        """A table of one partition is never swapped, so no room is kept for it."""
        return aligned(self.layout.stride) if self.passage is None else self.passage


@dataclass
class _Window:
    """Its edges, where their partitions start, and the seed of each batch's negatives."""

    arrays: tuple[np.ndarray, ...] = ()
    seeds: list[int] = field(default_factory=list)


class _Uses(NamedTuple):
    """A batch's heads, tails and negatives. Of those that are one entity, the first to claim it stands for all."""

    places: Array
    claimants: Array
    rows: Array
    gradients: Array
    kinds: Array
    # For each row of the table.
    claims: Array


class _Draw(NamedTuple):
    window: Array
    starts: Array
    entities: int
    relations: int
    by_degree: float


class DeviceTable(Computer):
    buffer_kind = DeviceBuffer

    @staticmethod
    def fitted(training: Training, entities: int, edges: int) -> Training:
        training, room = Computer.fitted(training, entities, edges), devices.memory() * _SHARE_OF_THE_BUFFER
        fits = 4 * entities * (training.dim + 2) <= room
        return training if fits or training.memory or training.partitions else replace(training, memory=room / 2**20)

    def stages(self, host: Host, threads: int) -> list[Stage[Any]]:
        most, dim = self.training.rows_for(self.training.batch), self.training.dim
        with self.stream:
            numbers = xp.empty(most, np.int64), xp.empty(most, np.int64)
            rows = xp.empty((most, dim), np.float32), xp.zeros((most, dim), np.float32)
            claims = xp.full(len(host.buffer.table) // (dim + 1), _UNCLAIMED, np.int32)
            self.uses = _Uses(*numbers, *rows, xp.empty(2 * self.training.batch, np.int64), claims)
        return [Stage("load", partial(self._load, host)), Stage("compute", partial(self._train, host), urgent=True)]

    def batches(self) -> list[Any]:
        return [_Window(), _Window()]

    def _load(self, host: Host, window: _Window) -> None:
        window.arrays = next(host.windows, ())
        if not window.arrays:
            raise Exhausted
        window.seeds = [int(host.rng.integers(2**63)) for _ in range(0, len(window.arrays[0]), self.training.batch)]
        host.buffer.lent += 1
        host.loaded += len(window.seeds)

    def _train(self, host: Host, window: _Window) -> None:
        training, buffer, uses, how = self.training, host.buffer, self.uses, optimizer(self.training)
        assert isinstance(buffer, DeviceBuffer)
        with self.computing():
            edges, starts = map(to_device, window.arrays)
            draw = _Draw(edges, starts, int(buffer.layout.entities), int(host.relations), float(training.by_degree))
            for first, seed in zip(range(0, len(edges), training.batch), window.seeds, strict=True):
                count = min(training.batch, len(edges) - first)
                rows = training.rows_for(count)
                launch(_look_up, rows * WARP, buffer.table, uses, draw, first, count, rows, seed)
                self.learn(uses.rows, uses.claimants[:rows], uses.kinds[: 2 * count], uses.gradients)
                launch(_update, rows * WARP, how, buffer.table, uses, rows)
        buffer.given_back = self.stream.record()
        buffer.give_back()


@device_kernel
def _look_up(table: Array, uses: _Uses, draw: _Draw, first: int, edges: int, rows: int, seed: int) -> None:
    width = uses.rows.shape[1] + 1
    for use in each_warp(rows):
        place, claimant = 0, 0
        if lane() == 0:
            if use < 2 * edges:
                side = 0 if use < edges else 1
                edge = first + use - side * edges
                place = entity_place(draw.window[edge, 2 * side], draw.starts, width)
                uses.kinds[use] = (side * draw.relations + np.int64(draw.window[edge, 1])) * width
            else:
                place = negative_place(
                    draw.window, draw.starts, draw.entities, width, draw.by_degree, seed, use - 2 * edges
                )
            earlier = cuda.atomic.cas(uses.claims, place // width, _UNCLAIMED, np.int32(use))
            claimant = use if earlier == _UNCLAIMED else int(earlier)
            uses.places[use], uses.claimants[use] = place, claimant
        place, claimant = from_lane(place, 0), from_lane(claimant, 0)
        for j in each_lane(0, width - 1 if claimant == use else 0):
            uses.rows[use, j] = table[place + j]


@device_kernel
def _update(how: Optimizer, table: Array, uses: _Uses, rows: int) -> None:
    for use in each_warp(rows):
        if uses.claimants[use] == use:
            descend(how, table, uses.places[use], uses.gradients[use])
            uses.claims[uses.places[use] // (how.dim + 1)] = _UNCLAIMED
