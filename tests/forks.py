"""Running `edgemark` or `snakemake` in a fork of a process that has imported their libraries.

The imports take longer than a small DAG. So do its figures, which are left blank here, and the probe of the memory's
bandwidth, which is cut short. A test of those, of how a program starts, or of a variable that an import reads, such as
PYTHONPATH, needs `support.command`.
"""

import gc
import os
import runpy
import sys
from functools import cache
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryFile

import pytest
from edgemark.common.files import PACKAGE
from edgemark.common.syntax import file_syntax
from ranks import call
from report.studies import skip_drawing
from support import BIN, ended

_IMPORTED = "edgemark.cli.main", "edgemark.harness.dag.allocations", "snakemake.api"
# The variable keeps this process apart from those of other calls, which may have threads.
_APART = {"ONLY_FORKS": "1"}


def fork(program, *arguments):
    return call(1, _APART, _fork, [str(BIN / program), *map(str, arguments)], dict(os.environ))[0][0]


def forked(program, *arguments, status=0):
    return ended(fork(program, *arguments), status)


@cache
def _prepare():
    for module in _IMPORTED:
        import_module(module)
    # This finds its plug-ins.
    import_module("snakemake.cli").get_argument_parser()
    for file in PACKAGE.rglob("*.py"):
        file_syntax(file)
    skip_drawing(patch := pytest.MonkeyPatch())
    patch.setattr("edgemark.harness.sites.bandwidth._LEAST_BYTES", 2**20)
    patch.setattr("edgemark.harness.sites.bandwidth._CACHES", 0)
    gc.freeze()


def _fork(words, variables):
    _prepare()
    with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        child = get_context("fork").Process(target=_run, args=(words, variables, out, err))
        child.start()
        child.join()
        out.seek(0)
        err.seek(0)
        return CompletedProcess(words, child.exitcode, out.read(), err.read())


def _run(words, variables, out, err):
    os.dup2(out.fileno(), 1)
    os.dup2(err.fileno(), 2)
    os.environ.clear()
    os.environ.update(variables)
    os.execv, sys.argv = _become, words
    runpy.run_path(words[0], run_name="__main__")


def _become(python, words):
    """`edgemark report` becomes `python -c CODE ...`, which would import everything again."""
    assert Path(python) == Path(sys.executable)
    code, *sys.argv[1:] = words[words.index("-c") + 1 :]
    exec(code, {})
