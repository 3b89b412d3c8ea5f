import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from edgemark.parallel.jit.kernels import kernel
from support import on_ranks, write

USER = """
from helper import bonus
from edgemark.parallel.jit.kernels import kernel

@kernel
def score(x):
    return x + bonus()

print(score(1), sum(score.stats.cache_hits.values()))
"""
WITH_A_RUNTIME = """
import sys
import numpy as np
from edgemark.parallel.jit.kernels import kernel

@kernel
def hashed(text):
    return hash(text + "b"), np.dot(np.ones(3), np.ones(3))

code, product = hashed("a")
print(code == hash("ab"), product, "numba.np.arraymath" in sys.modules)
"""
HELPER = "from edgemark.parallel.jit.kernels import inlined\n@inlined\ndef bonus():\n    return {}"


def answer_and_hits():
    return subprocess.check_output([sys.executable, "-B", "user.py"], text=True, timeout=120).split()


def test_the_cache_is_used_until_a_function_in_another_file_changes():
    write("user.py", USER)
    write("helper.py", HELPER.format(10))
    assert answer_and_hits() == ["11", "0"]
    assert answer_and_hits() == ["11", "1"]
    write("helper.py", HELPER.format(20))
    assert answer_and_hits() == ["21", "0"]


def test_a_damaged_cache_is_compiled_again():
    write("user.py", USER)
    write("helper.py", HELPER.format(10))
    answer_and_hits()
    for pattern in "*.nbc", "*.nbi":
        (file,) = Path("__pycache__").glob(pattern)
        file.write_bytes(file.read_bytes()[:40])
        assert answer_and_hits() == ["11", "0"]
    assert answer_and_hits() == ["11", "1"]


@pytest.mark.slow
def test_a_cached_kernel_runs_without_the_compiler():
    write("user.py", WITH_A_RUNTIME)
    assert answer_and_hits() == ["True", "3.0", "True"]
    assert answer_and_hits() == ["True", "3.0", "False"]


def total(values):
    return values.sum()


def compile_together(comm):
    compiled = kernel(total)
    comm.barrier()
    assert compiled(np.arange(5)) == 10
    assert sum(comm.allgather(sum(compiled.stats.cache_misses.values()))) == 1


def test_of_several_ranks_with_an_empty_cache_only_one_compiles(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(Path("cache").resolve()))
    on_ranks(3, compile_together, fresh=True)
