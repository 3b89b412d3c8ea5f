"""Calling a test module's function in other processes: the ranks of a real MPI job, or one with its own environment.

Starting a rank takes longer than most checks, so a job waits for the next call until one fails.
"""

import atexit
import importlib
import inspect
import os
import socket
import subprocess
import sys
import traceback
from contextlib import suppress
from multiprocessing.connection import Client, Connection
from pathlib import Path
from tempfile import TemporaryDirectory

from edgemark.common.startup import collect_seldom

_SECONDS, _MOST_KEPT_RANKS = 900, 4
_waiting = {}
# As the tests are collected. A job that is kept must not carry one test's variables to the next.
_VARIABLES = dict(os.environ)


def on_ranks(ranks, function, *arguments, fresh=False):
    """Call function(comm, *arguments) in each rank, and return what they printed.

    It may set edgemark's module constants, which are put back. To get new processes and this test's environment
    variables, it must be `fresh`.
    """
    return call(ranks, {}, _with_comm, name_of(function), arguments, fresh=fresh)[1]


def call(ranks, variables, function, *arguments, fresh=False):
    """What function(*arguments) returned in each rank, in any order, and what they printed."""
    key, kept = repr((ranks, variables)), not fresh and ranks <= _MOST_KEPT_RANKS
    job = _waiting.pop(key) if kept and key in _waiting else _Job(ranks, variables, kept)
    results = job.call(name_of(function), arguments)
    printed = job.log.read()
    if kept:
        _waiting[key] = job
    else:
        status, said = job.end()
        assert status == 0, printed + said
    return results, printed


def name_of(function):
    file = Path(inspect.getfile(inspect.unwrap(function))).relative_to(Path(__file__).parent)
    return ".".join(file.with_suffix("").parts), function.__name__


def named(module, name):
    return getattr(importlib.import_module(module), name)


class _Job:
    def __init__(self, ranks, variables, kept):
        from unittest.mock import patch

        from edgemark.harness.runner.launch import environment, launcher
        from edgemark.harness.sites.site import Placement, here

        with patch.dict(os.environ, _VARIABLES if kept else {}, clear=kept):
            variables = environment(1) | here().environment(Placement(ranks, 1, ranks)) | variables
        self.folder = TemporaryDirectory()
        log, address = Path(self.folder.name, "log"), f"{self.folder.name}/socket"
        with socket.create_server(address, family=socket.AF_UNIX) as server, log.open("ab") as output:
            command, self.log = [*launcher(ranks), __file__, self.folder.name], log.open(errors="replace")
            self.launcher = subprocess.Popen(
                command, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
            server.settimeout(60)
            self.ranks = [Connection(server.accept()[0].detach()) for _ in range(ranks)]

    def call(self, name, arguments):
        with suppress(EOFError, ConnectionError):
            for rank in self.ranks:
                rank.send((Path.cwd(), name, arguments))
            if all(rank.poll(_SECONDS) for rank in self.ranks):
                return [rank.recv() for rank in self.ranks]
        raise AssertionError(self.end()[1] or "the ranks gave no answer")

    def end(self):
        """The launcher's status, and what was printed last."""
        for rank in self.ranks:
            rank.close()
        with suppress(subprocess.TimeoutExpired):
            self.launcher.wait(30)
        self.launcher.terminate()
        with self.folder, self.log:
            return self.launcher.wait(), self.log.read()


@atexit.register
def _end_all():
    for job in _waiting.values():
        job.end()


def _with_comm(name, arguments):
    from edgemark.parallel.mpi.segments import start_mpi

    function = named(*name)
    before = {module: dict(vars(module)) for key, module in list(sys.modules.items()) if key.startswith("edgemark.")}
    function(start_mpi(), *arguments)
    for module, names in before.items():
        vars(module).update(names)


def _serve(folder):
    with Client(f"{folder}/socket") as test:
        while True:
            try:
                place, name, arguments = test.recv()
            except EOFError:
                return
            try:
                os.chdir(place)
                result = named(*name)(*arguments)
            except BaseException:
                traceback.print_exc()
                # With no MPI_Finalize, which would wait for the other ranks. The launcher ends those.
                os._exit(1)
            sys.stdout.flush()
            test.send(result)


if __name__ == "__main__":
    collect_seldom()
    # Straight to the file, since a launcher drops what a failing rank printed last.
    for stream in 1, 2:
        os.dup2(os.open(f"{sys.argv[1]}/log", os.O_WRONLY | os.O_APPEND), stream)
    _serve(sys.argv[1])
