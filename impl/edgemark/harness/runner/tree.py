"""The processes that a run has started, and ending them so that nothing of theirs is left."""

import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from edgemark.parallel.mpi.segments import is_abandoned, mapped_segments, named_segments, unlink


class ProcessTree:
    """Those that their parents leave behind stay in it."""

    def __init__(self) -> None:
        self._processes: list[psutil.Process] = []
        self._older_segments, self._segments = named_segments(), set[Path]()

    def add(self, pid: int) -> None:
        """That process and all below it. An outside program may abort, so their segments are noted while they live."""
        with suppress(psutil.Error):
            root = psutil.Process(pid)
            self._processes += [
                found for found in (root, *root.children(recursive=True)) if found not in self._processes
            ]
        # Reading a process's mappings holds it up, and our own ranks' segments have no names.
        if named_segments() - self._older_segments - self._segments:
            self._segments |= self._mapped()

    def resident(self) -> int:
        return sum(map(_resident, self._processes))

    def kill(self) -> None:
        segments = self._segments | self._mapped()
        for process in self._processes:
            with suppress(psutil.Error):
                process.kill()
        # A program that died between two looks was never seen with its segments.
        unlink(segments | set(filter(is_abandoned, named_segments() - self._older_segments)))

    def _mapped(self) -> set[Path]:
        return {file for process in self._processes if process.is_running() for file in mapped_segments(process.pid)}


def run_ranks(
    command: list[str], variables: dict[str, str], seconds: float | None = None
) -> subprocess.CompletedProcess[str]:
    """As `subprocess.run`, for an MPI job outside a run. Its ranks may abort as MPI starts, before any code of ours."""
    tree, pipe = ProcessTree(), subprocess.PIPE
    with subprocess.Popen(
        command, env=variables, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, errors="replace"
    ) as job:
        try:
            printed = job.communicate(timeout=seconds)
        finally:
            if job.returncode is None:
                tree.add(job.pid)
            tree.kill()
    return subprocess.CompletedProcess(command, job.returncode, *printed)


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0
