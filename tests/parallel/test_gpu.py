"""The layer that CUDA back ends stand on, and how the harness treats a GPU."""

import json
import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.harness.sites import site
from edgemark.harness.suites.suite import load_suite
from edgemark.parallel.cuda import devices
from gpus import compile_to_ptx, needs_gpu, on_gpu, require_simulator, simulate, uses_float64
from support import command, write


@cache
def kernels():
    from edgemark.parallel.cuda import gpu
    from edgemark.parallel.cuda.gpu import each_lane, each_thread, each_warp, lane, warp_max, warp_min, warp_sum

    @gpu.device_kernel
    def reduce_rows(rows, found):
        offsets, values = rows
        for row in each_warp(len(found)):
            total, least, most = np.float32(0), np.float32(np.inf), np.float32(-np.inf)
            for place in each_lane(offsets[row], offsets[row + 1]):
                total, least, most = total + values[place], min(least, values[place]), max(most, values[place])
            total, least, most = warp_sum(total), warp_min(least), warp_max(most)
            gpu.sync_warp()
            if lane() == row % gpu.WARP:
                found[row, 0], found[row, 1], found[row, 2] = total, least, most

    @gpu.device_kernel
    def halve(values, factor):
        for place in each_thread(len(values)):
            values[place] *= factor

    return reduce_rows, halve


def warps_and_collectives(comm):
    from edgemark.parallel.cuda import collectives, gpu

    reduce_rows, halve = kernels()
    counts = np.array([1, 2, 3, 4, 5, 31, 32, 33, 70])
    rows = [np.arange(count, dtype=np.float32) - count // 3 for count in counts.tolist()]
    values, found = gpu.to_device(np.concatenate(rows)), gpu.xp.empty((len(rows), 3), np.float32)
    gpu.launch(halve, len(values), values, 0.5)
    gpu.launch(halve, 0, values[:0], 0.5)
    gpu.launch(reduce_rows, len(rows) * gpu.WARP, (gpu.device_offsets(gpu.to_device(counts)), values), found)
    assert (2 * gpu.to_host(found)).tolist() == [[row.sum(), row.min(), row.max()] for row in rows]

    counts = np.arange(comm.size) * comm.rank % 3
    items = np.arange(counts.sum()) + 10 * comm.rank
    there = gpu.to_device(items)
    for direct in {False, comm.size > 1 and (gpu.SIMULATED or collectives.mpi_reads_gpus())}:
        collectives.mpi_reads_gpus = lambda direct=direct: direct
        for ours, host in (
            (lambda: collectives.alltoallv(comm, there, counts)[0], lambda: comm.alltoallv(items, counts)[0]),
            (lambda: collectives.allgatherv(comm, there), lambda: comm.allgatherv(items)),
        ):
            assert outcome(comm, ours) == outcome(comm, host)


def outcome(comm, collective):
    comm.counters.clear()
    return collective().tolist(), comm.counters["bytes_sent"], comm.counters["messages"]


def with_mistakes_that_a_gpu_would_refuse(comm):
    from edgemark.parallel.cuda import gpu

    warps_and_collectives(comm)
    host = np.arange(4.0)
    there, halve = gpu.to_device(host), kernels()[1]
    for mistake in (
        lambda: gpu.launch(halve, 4, host, 0.5),
        lambda: gpu.launch(halve, 4, there, there.sum()),
        lambda: there + host,
        lambda: host * there,
        lambda: np.asarray(there),
        lambda: gpu.xp.cumsum(host),
        lambda: range(there.argmax()),
        lambda: there.set(host.astype(np.float32)),
    ):
        with pytest.raises(TypeError):
            mistake()


@pytest.mark.slow
def test_warps_and_collectives_in_the_simulator_and_as_ptx():
    ptx = compile_to_ptx(simulate(with_mistakes_that_a_gpu_would_refuse, ranks=2), ["parallel.test_gpu"], kernels)
    (rows,), (halve,) = ptx["parallel.test_gpu.reduce_rows"], ptx["parallel.test_gpu.halve"]
    assert "shfl.sync" in rows
    assert (uses_float64(rows), uses_float64(halve)) == (False, True)


@needs_gpu
@pytest.mark.parametrize("ranks", [1, 3])
def test_warps_and_collectives_on_a_gpu(ranks):
    on_gpu(warps_and_collectives, ranks=ranks)


def copies_and_waits(comm):
    from edgemark.parallel.cuda import gpu

    there = gpu.to_device(np.arange(100))
    gpu.launch(kernels()[1], 100, there, 2)
    assert comm.counters == {"bytes_to_device": 800, "kernel_launches": 1}
    for wait in gpu.to_host, lambda array: int(array[3]), gpu.xp.flatnonzero, lambda array: array[array > 3]:
        comm.counters.clear()
        wait(there)
        assert comm.counters["synchronisations"] == 1 and comm.counters["bytes_to_host"] <= 800
    assert devices.process_counters()["device_peak_bytes"] >= 800


def test_the_simulator_counts_the_waits_that_cupy_hides():
    simulate(copies_and_waits)


@needs_gpu
def test_cupys_hidden_waits_are_counted_on_a_gpu():
    on_gpu(copies_and_waits)


def run_on_gpu(*line, status=0):
    return json.loads(command("edgemark", "run", *line, "--device", "cuda", "--json", status=status).stdout)


@needs_gpu
def test_a_second_run_compiles_no_kernel(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    first, second = (run_on_gpu("bfs", "grid:side=30")["counters"]["kernels_compiled"] for _ in range(2))
    assert first > 0 and second == 0


@needs_gpu
def test_a_full_gpu_says_how_much_was_needed(monkeypatch):
    monkeypatch.setenv("CUPY_GPU_MEMORY_LIMIT", str(2**23))
    record = run_on_gpu("bfs", "grid:side=1000", status=1)
    assert record["status"] == "out-of-memory"
    assert re.search(r"allocating [\d,]{7,} bytes", record["message"])


def test_no_system_or_engine_imports_cuda():
    engines = (f"edgemark.engines.{name}" for name in ("force.engine", "outofcore.engine", "matching.multilevel"))
    program = f"import sys, edgemark.cli.run, edgemark.pregel, {', '.join(engines)};"
    program += "print([name for name in ('cupy', 'numba.cuda', 'snakemake') if name in sys.modules])"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


PLUGIN = """
import numpy as np
from edgemark.systems.base import System

class OnlyOnGPUs(System):
    name, on_cpu = "carded", False
    workloads = on_cuda = ("wcc",)

    def prepare(self, graph):
        assert self.device == "cuda"
        self.vertices = graph.vertices

    def wcc(self):
        return lambda: np.zeros(self.vertices)
"""


def specs_of(experiment):
    write("carded.py", PLUGIN)
    experiment = {"workloads": "wcc", "datasets": "grid:side=3", "repeats": 1} | experiment
    return load_suite(
        str(write("suite.yaml", json.dumps({"plugins": ["carded.py"], "experiments": [experiment]})))
    ).specs


def test_a_system_enters_an_experiment_only_on_its_devices():
    def entered(**experiment):
        return {(spec.system.name, spec.device) for spec in specs_of(experiment)}

    assert entered(systems=["carded", "scipy"], device=["cpu", "cuda"]) == {("carded", "cuda"), ("scipy", "cpu")}
    assert "carded" not in dict(entered())
    assert "scipy" not in dict(entered(device="cuda"))
    assert specs_of({"systems": "carded"})[0].skip_reason() == ("unavailable", "carded has no cpu back end for wcc")


def test_the_gpu_is_part_of_a_key_and_no_part_of_a_cpu_key(monkeypatch):
    store, keys = resolve("grid:side=3").store(Network(offline=True)), []
    both = specs_of({"systems": ["carded", "scipy"], "device": ["cpu", "cuda"]})
    for gpu in None, {"name": devices.SIMULATOR}, {"name": "H100"}:
        monkeypatch.setattr(site, "gpu_facts", lambda gpu=gpu: gpu)
        keys.append([spec.key(store) for spec in both])
    assert [len(set(column)) for column in zip(*keys, strict=True)] == [3, 1]


def test_without_a_gpu_a_run_is_unavailable(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    record = json.loads(command("edgemark", "run", "bfs", "grid", "--device", "cuda", "--json", status=1).stdout)
    assert (record["status"], record["seconds"]["run"], record["provenance"]["card"]) == ("unavailable", [], None)
    assert "CUDA" in record["message"]


@pytest.mark.slow
def test_a_suite_runs_without_snakemake_and_a_simulated_run_meets_no_target(monkeypatch):
    require_simulator()
    write("absent/snakemake.py", "raise ImportError")
    monkeypatch.setenv("PYTHONPATH", "absent", prepend=os.pathsep)
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")
    problem = {"workloads": "wcc", "datasets": "grid:side=3"}
    target = problem | {
        "measure": "ratio",
        "of": {"device": "cuda"},
        "over": {"device": "cuda"},
        "must": 0.5,
        "goal": 1,
    }
    experiment = problem | {"systems": "carded", "device": "cuda", "repeats": 1}
    write("carded.py", PLUGIN)
    write("suite.yaml", json.dumps({"plugins": ["carded.py"], "experiments": [experiment], "targets": [target]}))
    assert "by carded (1×1, cuda): ok" in command("python", "-m", "edgemark.cli.direct", "suite.yaml").stderr
    assert "not measured" in Path("results/suite/tables/targets.csv").read_text()
    assert Path("report/suite.html").exists()
