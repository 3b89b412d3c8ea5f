"""Batches flow through stages, which a fixed number of threads serve side by side.

A thread takes whichever stage has a batch waiting, so a run uses the cores that it was given and no more.
The batches are made once and go round: their number bounds every queue.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from threading import Condition
from time import perf_counter
from typing import Generic, TypeVar

from edgemark.parallel.threads import on_workers

B = TypeVar("B")


class Exhausted(Exception):
    """The first stage has no more work to put in a batch."""


@dataclass
class Stage(Generic[B]):
    """Batches enter a stage in order, and up to `width` are in it at once. A free thread serves the most `urgent`."""

    name: str
    work: Callable[[B], None]
    width: int = 1
    urgent: bool = False
    seconds: float = 0.0


class Pipeline(Generic[B]):
    """One pass, until the first stage is exhausted. `cancel` must wake any stage that is waiting for something."""

    def __init__(self, stages: Sequence[Stage[B]], batches: Sequence[B], cancel: Callable[[], None]) -> None:
        self.stages, self.free, self.cancel = stages, list(batches), cancel
        # Later stages go first: the first may wait for them, and a batch stays in one core's cache.
        self.by_priority = sorted(range(len(stages)), key=lambda place: (stages[place].urgent, place), reverse=True)
        self.queues: list[dict[int, B]] = [{} for _ in stages]
        self.entered, self.running = [0] * len(stages), [0] * len(stages)
        self.exhausted = False
        self.error: BaseException | None = None
        self.changed = Condition()

    def run(self, threads: int) -> None:
        """Raises the first error of any stage, once all threads have ended."""
        with on_workers(lambda _: self._serve(), threads, caller_works=True):
            self._serve()
        if self.error:
            raise self.error

    def _serve(self) -> None:
        try:
            with self.changed:
                while not self.error:
                    place = next(filter(self._is_ready, self.by_priority), None)
                    if place is not None:
                        self._advance(place)
                    elif any(self.running):
                        self.changed.wait()
                    else:
                        return
        except BaseException as error:
            with self.changed:
                self.error = self.error or error
                self.changed.notify_all()
            self.cancel()

    def _is_ready(self, place: int) -> bool:
        waiting = self.entered[place] in self.queues[place] if place else bool(self.free) and not self.exhausted
        return waiting and self.running[place] < self.stages[place].width

    def _advance(self, place: int) -> None:
        """Take a batch through one stage. The lock is held, except during the work."""
        stage, number = self.stages[place], self.entered[place]
        batch = self.queues[place].pop(number) if place else self.free.pop()
        self.entered[place] += 1
        self.running[place] += 1
        self.changed.release()
        start = perf_counter()
        try:
            stage.work(batch)
        except Exhausted:
            self.exhausted = True
        finally:
            seconds = perf_counter() - start
            self.changed.acquire()
        if place + 1 == len(self.stages):
            self.free.append(batch)
        elif place or not self.exhausted:
            self.queues[place + 1][number] = batch
        stage.seconds += seconds
        self.running[place] -= 1
        self.changed.notify_all()
