"""The partitions in memory. A thread of its own follows the epoch's plan, writing back and reading ahead."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Condition, Thread
from time import perf_counter

import numpy as np

from edgemark.engines.outofcore.disk import Disk, aligned
from edgemark.engines.outofcore.orderings import Step
from edgemark.engines.outofcore.settings import Layout


class _Cancelled(Exception):
    """The epoch ended on another error."""


class Buffer:
    def __init__(self, layout: Layout, disk: Disk) -> None:
        self.layout, self.disk = layout, disk
        self.table = self._memory((layout.capacity + layout.spare) * layout.stride)
        self.slots = self.table.reshape(-1, layout.stride)
        self.free = deque(range(len(self.slots)))
        self.slot_of: dict[int, int] = {}
        self.changed = Condition()
        self.error: BaseException | None = None
        # Batches that have taken rows from the table, and those whose updates have come back, in the same order.
        self.lent = self.returned = 0
        self.swaps, self.waited = 0, 0.0

    def create(self, initialise: Callable[[int, np.ndarray], None]) -> None:
        for partition in range(self.layout.partitions):
            self.slot_of[partition] = self.free.popleft()
            self._fill(self.slot_of[partition], partial(initialise, partition))
            self._evict(partition)

    @contextmanager
    def following(self, steps: list[Step]) -> Iterator[None]:
        """An epoch, in which the loader calls `enter` and `leave` for each step. All is written back at its end."""
        # For each step that is in memory, where its partitions start. For each that was left, the batches lent by then.
        self.starts: list[np.ndarray] = []
        self.ends: list[int] = []
        mover = Thread(target=self._move, args=(steps,))
        mover.start()
        try:
            yield
        except BaseException:
            self.cancel()
            raise
        finally:
            with self._waiting():
                mover.join()
        if self.error:
            raise self.error

    def enter(self, step: int) -> np.ndarray:
        """Wait for the step's partitions. Return where each partition starts in the table, if it is one of them."""
        with self._waiting():
            self._wait_for(lambda: step < len(self.starts))
        return self.starts[step]

    def leave(self) -> None:
        with self.changed:
            self.ends.append(self.lent)
            self.changed.notify_all()

    def give_back(self) -> None:
        with self.changed:
            self.returned += 1
            if self.ends and self.returned <= self.ends[-1]:
                self.changed.notify_all()

    def cancel(self, error: BaseException | None = None) -> None:
        with self.changed:
            self.error = self.error or error or _Cancelled()
            self.changed.notify_all()

    def contents(self, slot: int) -> np.ndarray:
        """On the host."""
        return np.asarray(self.slots[slot])

    def _fill(self, slot: int, fill: Callable[[np.ndarray], None]) -> None:
        fill(self.slots[slot])

    def _memory(self, values: int) -> np.ndarray:
        return aligned(values)

    def _move(self, steps: list[Step]) -> None:
        try:
            for step in steps[: 1 + self.layout.spare]:
                self._fetch(step)
            for now, step in enumerate(steps):
                self._wait_for(lambda: now < len(self.ends) and self.ends[now] <= self.returned)  # noqa: B023
                staying = steps[now + 1].resident if now + 1 < len(steps) else ()
                for partition in set(step.resident).difference(staying):
                    self._evict(partition)
                if now + 1 + self.layout.spare < len(steps):
                    self._fetch(steps[now + 1 + self.layout.spare])
        except BaseException as error:
            self.cancel(error)

    def _fetch(self, step: Step) -> None:
        starts = np.full(self.layout.partitions, -1)
        for partition in step.resident:
            if partition not in self.slot_of:
                self.slot_of[partition] = self.free.popleft()
                self._fill(self.slot_of[partition], partial(self.disk.read, partition))
                self.swaps += bool(self.starts)
            starts[partition] = self.slot_of[partition] * self.layout.stride
        with self.changed:
            self.starts.append(starts)
            self.changed.notify_all()

    def _evict(self, partition: int) -> None:
        """A table of one partition stays, and is written only for a checkpoint."""
        if self.layout.partitions > 1 or self.disk.folder:
            self.disk.write(partition, self.contents(self.slot_of[partition]))
        if self.layout.partitions > 1:
            self.free.append(self.slot_of.pop(partition))

    def _wait_for(self, ready: Callable[[], bool]) -> None:
        with self.changed:
            self.changed.wait_for(lambda: self.error or ready())
        if self.error:
            raise self.error

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        start = perf_counter()
        yield
        self.waited += perf_counter() - start
