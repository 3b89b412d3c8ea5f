"""Checking CUDA back ends: on a GPU where there is one, and otherwise in the simulator and as PTX.

numba chooses the simulator when it is first imported, so checks run in other processes.
"""

import importlib
import inspect
import re
import sys
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
from edgemark.parallel.cuda import devices
from edgemark.parallel.mpi.comm import Comm
from ranks import call, name_of, named
from support import graph_of, prepared

SIMULATOR = {"NUMBA_ENABLE_CUDASIM": "1"}
# `make gpu` selects the tests that have this mark. They skip without a GPU.
needs_gpu = pytest.mark.gpu
# How many times larger a check is on a GPU. Rows then span many pieces, and warps race.
LARGE = 100


def skewed(seed, size, directed=False, weights=None):
    """With a hub that has a neighbour in every other vertex, and with vertices that have none."""
    rng, vertices = np.random.default_rng(seed), 22 * size + 1
    edges = (rng.random((30 * size if size == 1 else 400 * size, 2)) ** 2 * (vertices - 2)).astype(int)
    edges = np.concatenate([edges, [(3, other)[:: 1 if other % 4 else -1] for other in range(0, vertices - 2, 2)]])
    return graph_of(edges, vertices, directed, None if weights is None else rng.choice(weights, len(edges)))


def joined(comm, rows):
    return np.concatenate(comm.allgather(devices.on_host(rows)))


def solved(comm, name, workload, graph, options=None, **query):
    return joined(comm, prepared(name, workload, graph, comm, options=options, device="cuda").run(query)())


def engine_modules(engine, *names):
    return [f"edgemark.engines.{engine}.cuda.{name}" for name in names]


def require_simulator():
    if sys.platform != "linux":
        pytest.skip("numba-cuda is installed only on Linux")


def simulate(function, *arguments, ranks=1):
    """Call function(comm, *arguments), of a test module, in the simulator. Return what it used of the GPU."""
    require_simulator()
    return set().union(*call(ranks, SIMULATOR, _simulate, ranks, name_of(function), arguments, fresh=ranks > 1)[0])


def on_gpu(function, *arguments, ranks=1):
    """The same call on a real GPU."""
    call(ranks, {}, _call, ranks, name_of(function), arguments, fresh=True)


def compile_to_ptx(used, modules, make_kernels=None):
    """By name, the PTX of each kernel for each set of argument types that `simulate` saw it launched with.

    Each is also assembled for an A100 and an H100, and may spill no register on either.
    Every kernel of `modules` must have been launched. `make_kernels` makes those that are closures.
    Where CuPy is installed, it must also have every function and keyword that was used.
    """
    maker = make_kernels and name_of(make_kernels)
    return call(1, {"NUMBA_ENABLE_CUDASIM": "0"}, _compile, used, modules, maker)[0][0]


def uses_float64(ptx):
    return bool(re.search(r"\.f64\b", ptx))


def _call(ranks, name, arguments):
    comm = Comm.world() if ranks > 1 else Comm()
    devices.choose_gpu(comm)
    devices.count_into(comm.counters)
    named(*name)(comm, *arguments)
    devices.synchronize()


def _simulate(*job):
    from edgemark.parallel.cuda.simulator import CALLS, LAUNCHES

    LAUNCHES.clear()
    _call(*job)
    return {("launch", launch) for launch in LAUNCHES} | {("call", made) for made in CALLS}


def _compile(used, modules, maker):
    try:
        _check_calls(importlib.import_module("cupy"), [made for kind, made in used if kind == "call"])
    except ImportError:
        sys.modules["cupy"] = MagicMock()
    from edgemark.parallel.cuda.compiling import assembled
    from edgemark.parallel.cuda.gpu import KERNELS
    from numba import cuda

    # numba asks the GPU for its generation whenever it meets a device function.
    cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(8, 0))
    if maker:
        named(*maker)()
    for module in modules:
        importlib.import_module(module)
    launches = {launch for kind, launch in used if kind == "launch"}
    wanted = {name for name, kernel in KERNELS.items() if kernel.function.__module__ in modules}
    assert wanted, f"there is no kernel in {modules}"
    assert not (idle := wanted - {name for name, _ in launches}), f"never launched: {sorted(idle)}"
    compiled = {name: [] for name in wanted}
    for name, kinds in launches:
        if name in wanted:
            compiled[name].append(ptx := KERNELS[name].ptx(kinds, (8, 0)))
            assert "NRT_" not in ptx, f"{name} allocates"
            for capability in (8, 0), (9, 0):
                account = assembled(ptx, capability)[1]
                assert set(re.findall(r"(\d+) bytes spill", account)) == {"0"}, f"{name}: {account}"
    return compiled


def _check_calls(cupy, calls):
    for name, keywords in calls:
        owner, _, attribute = name.rpartition(".")
        function = getattr(cupy.ndarray if owner else cupy, attribute)
        # A ufunc has no signature to ask.
        with suppress(ValueError):
            inspect.signature(function).bind_partial(**dict.fromkeys(keywords))
