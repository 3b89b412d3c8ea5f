"""Progress of long work on standard error: a bar on a terminal, an occasional line in a log."""

import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event, Thread
from time import monotonic
from typing import TextIO

QUIET_SECONDS = 0.5
LOG_SECONDS = 10
# The log of the job that this thread is doing, if any.
_JOB_LOG: ContextVar[TextIO | None] = ContextVar("JOB_LOG", default=None)
# In a process whose progress another one shows, what passes it on.
FORWARD: ContextVar[Callable[[str], object] | None] = ContextVar("FORWARD", default=None)


@dataclass
class Progress:
    """The work updates these fields, and another thread shows them."""

    label: str
    total: int | None = None
    done: int = 0
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.label}: {self.detail}" if self.detail else self.label


def say(message: str) -> None:
    print(f"edgemark: {message}", file=sys.stderr, flush=True)
    log(message)


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    """Keep what this thread says and logs in the block, and how the block failed."""
    with path.open("w", encoding="utf-8", errors="replace") as file:
        token = _JOB_LOG.set(file)
        try:
            yield
        except Exception:
            traceback.print_exc(file=file)
            raise
        finally:
            _JOB_LOG.reset(token)


def log(text: str) -> None:
    if text and (file := _JOB_LOG.get()):
        print(text, file=file, flush=True)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Progress]:
    state, finished = Progress(label, total), Event()
    show = partial(_forward, forward) if (forward := FORWARD.get()) else _draw if sys.stderr.isatty() else _log
    display = Thread(target=show, args=(state, finished), daemon=True)
    display.start()
    try:
        yield state
    finally:
        finished.set()
        display.join()


def _forward(forward: Callable[[str], object], state: Progress, finished: Event) -> None:
    while not finished.wait(QUIET_SECONDS):
        forward(str(state))


def _log(state: Progress, finished: Event) -> None:
    start = monotonic()
    while not finished.wait(LOG_SECONDS):
        share = f", {state.done / state.total:.0%}" if state.total else ""
        say(f"{state} ({monotonic() - start:.0f} s{share})")


def _draw(state: Progress, finished: Event) -> None:
    if finished.wait(QUIET_SECONDS):
        return
    from rich import console, progress

    label = progress.TextColumn("{task.description}", markup=False)
    columns = label, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    terminal = console.Console(stderr=True)
    with progress.Progress(*columns, console=terminal, transient=True, auto_refresh=False) as bar:
        task = bar.add_task(str(state), total=state.total)
        # Redrawn seldom, since the work may be a timed run on the same cores.
        while not finished.wait(QUIET_SECONDS):
            bar.update(task, description=str(state), total=state.total, completed=state.done, refresh=True)
