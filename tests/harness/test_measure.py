import getpass
import json
import os
import socket
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.harness.runner import judging, launch
from edgemark.harness.runner.measure import measure
from edgemark.harness.runner.timing import SHORTEST_SAMPLE
from edgemark.harness.sites import site
from edgemark.harness.sites.site import Site
from edgemark.harness.suites.plugins import registry
from edgemark.harness.suites.spec import Limits, RunSpec, split_settings
from edgemark.parallel.threads import physical_cores, usable_cores
from edgemark.workloads.builtin import WORKLOADS
from edgemark.workloads.share import SplitWorkload
from support import FAULTY_SYSTEMS, has_ended, wait_until

WATCHED_SYSTEMS = Path(__file__).with_name("watched_systems.py")


def run(name, workload="wcc", dataset=None, given=None, output=None, **shape):
    plugins = (FAULTY_SYSTEMS if name in registry([FAULTY_SYSTEMS]).systems else WATCHED_SYSTEMS,)
    workload, system = WORKLOADS[workload], registry(plugins).systems[name]
    dataset = dataset or resolve("grid:side=7")
    settings = split_settings(workload, system, given or {})
    spec = RunSpec(workload, system, dataset, *settings, plugins=plugins, **{"repeats": 2} | shape)
    return measure(spec, dataset.store(Network(offline=True)), "sitting", output)


def test_a_record_has_every_phase_and_names_no_user_host_or_path():
    record = run("paced", "bfs", given={"sources": 3}, ranks=2, repeats=3)
    assert (record["status"], record["ranks"], len(set(record["params"]["source"]))) == ("ok", 2, 3)
    seconds = record["seconds"]
    assert len(seconds["run"]) == 3
    assert min(seconds["load"], seconds["prepare"], seconds["warmup"]) > 0
    assert seconds["run"][-1] * record["loops"] * record["queries"] >= 0.999 * SHORTEST_SAMPLE
    assert seconds["first"] == pytest.approx(seconds["prepare"] + seconds["warmup"])
    assert record["counters"]["messages"] == 3 * 14
    assert record["metrics"] == {"edges": 84, "reached": 49}
    assert record["peak_bytes"] > 2**20
    words = json.dumps(record).replace('"', " ").split()
    assert not [word for word in words if "/" in word or word in (getpass.getuser(), socket.gethostname())]


@pytest.mark.parametrize(
    ("system", "shape", "status", "cause"),
    [
        ("liar", {}, "invalid", "vertices 0 and 1 are connected but differ in label"),
        ("stale", {}, "invalid", "differ in label"),
        ("short", {}, "invalid", "expected numbers of shape (49,)"),
        ("crashes", {}, "failed", "Segmentation fault"),
        ("crashes", {"ranks": 2}, "failed", "crashed while"),
        ("raises", {"ranks": 3}, "failed", "rank 1: RuntimeError: cannot open secret.txt"),
        ("hogs", {"limits": Limits(bytes=2**29)}, "out-of-memory", "limit of 512 MiB"),
        ("absent", {}, "unavailable", "pip install no-such-library"),
        ("scipy", {"device": "cuda"}, "unavailable", "no cuda back end"),
        ("pregel", {"ranks": 10**6}, "skipped", "limit"),
    ],
)
def test_whatever_a_system_does_becomes_a_record_with_no_time(system, shape, status, cause):
    record = run(system, output=Path("answer"), **shape)
    assert (record["status"], record["seconds"]["run"]) == (status, [])
    assert cause in record["message"]
    assert not Path("answer").exists()


@pytest.mark.skipif(usable_cores() < 2, reason="one core validates in one process")
@pytest.mark.slow
def test_a_large_answer_of_ranks_is_validated_by_new_ranks_to_the_same_record(monkeypatch):
    def search():
        record = run("pregel", "bfs", resolve("grid:side=300"), {"sources": 2}, Path("answer"), ranks=2, repeats=1)
        return record["status"], record["metrics"], record["answer"], Path("answer").read_text()

    alone = search()
    monkeypatch.setattr(judging, "BY_RANKS_FROM", 0)
    monkeypatch.delattr(SplitWorkload, "validate")
    assert search() == alone and alone[0] == "ok"
    forged = run("forger", ranks=2, repeats=1)
    assert (forged["status"], forged["message"]) == ("invalid", "vertices 0 and 25 are connected but differ in label")


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_that_stand_by_while_one_works_are_waiting(ranks):
    shares = (record := run("lopsided", ranks=ranks, repeats=1))["shares"]
    assert record["serial"].keys() == {"prepare", "warmup", "first", "run"} and record["serial"]["run"] > 0.9
    assert shares["waiting"] > shares["communication"] > 0 and shares["compute"] < 1 / ranks + 0.2
    assert sum(shares.values()) == pytest.approx(1)


def test_other_work_on_a_runs_cores_is_recorded():
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2 * usable_cores())]
    try:
        provenance = run("trusty", threads=usable_cores())["provenance"]
        assert provenance["contention"] > 0 and provenance["disturbed"]
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


@pytest.fixture
def late_once_it_hangs(monkeypatch):
    """The supervisor's clock stands until the system hangs, and then leaps past any limit."""
    monkeypatch.setattr(launch, "monotonic", lambda: 1e12 if Path("pids").exists() else 0)


def test_a_time_out_ends_the_whole_tree(late_once_it_hangs):
    assert run("hangs")["status"] == "timeout"
    wait_until(lambda: all(map(has_ended, Path("pids").read_text().split())), seconds=60)


@pytest.mark.parametrize(("system", "status"), [("hangs", "timeout"), ("crashes", "failed")])
def test_ranks_that_are_killed_leave_no_shared_memory(system, status, late_once_it_hangs):
    assert run(f"{system}-sharing", ranks=2)["status"] == status
    segments = json.loads(Path("segments").read_text())
    assert segments and not any(Path(segment).exists() for segment in segments)


def test_a_launcher_from_another_mpi_is_caught(monkeypatch):
    monkeypatch.setattr(Site, "launcher", lambda site, placement: [])
    record = run("pregel", ranks=2)
    assert record["status"] == "failed"
    assert "expected 2 ranks and found 1" in record["message"]


@pytest.mark.skipif(len(physical_cores()) < 2, reason="it needs two cores to bind to")
@pytest.mark.parametrize(("system", "ranks"), [("lopsided", 2), ("trusty", 1)])
def test_each_rank_is_seen_on_a_core_of_its_own(monkeypatch, system, ranks):
    """Other tests may hold the cores, so these are not claimed."""
    cores = physical_cores()[::-1]
    monkeypatch.setattr(site, "claimed", lambda count: nullcontext(cores[:count]))
    assert run(system, ranks=ranks, repeats=1)["provenance"]["binding"] == [[core] for core in cores[:ranks]]


@pytest.mark.skipif(len(physical_cores()) < 2, reason="it needs two cores to bind to")
def test_a_rival_whose_authors_advise_it_has_its_threads_pinned_too(monkeypatch):
    cores = physical_cores()[:2]
    monkeypatch.setattr(site, "claimed", lambda count: nullcontext(cores))
    record = run("pinned", "pagerank", resolve("grid:side=300"), {"iterations": 2}, threads=2, repeats=1)
    assert (record["status"], record["provenance"]["binding"]) == ("ok", [sorted(cores)])
    assert all([core] in json.loads(Path("cores").read_text()) for core in cores)


@pytest.mark.skipif(sys.platform != "linux", reason="binding needs Linux")
def test_two_threads_on_one_core_are_flagged():
    cores = os.sched_getaffinity(0)
    # These are found once for a process, and other tests need the whole machine's.
    site.here(), site.machine()
    os.sched_setaffinity(0, {min(cores)})
    try:
        provenance = run("pregel", dataset=resolve("grid:side=300"), threads=2)["provenance"]
    finally:
        os.sched_setaffinity(0, cores)
    assert (provenance["binding"], provenance["oversubscribed"]) == ([[min(cores)]], True)


@pytest.mark.parametrize(
    ("workload", "ranks"),
    [("pagerank", 1), ("pagerank", 2), ("bfs", 2), ("sssp", 2), ("wcc", 1), ("hyperanf", 2), ("maxflow", 1)],
)
def test_nothing_is_compiled_in_a_timed_phase(workload, ranks):
    record = run("watched", workload, resolve("rmat:scale=9,directed=true"), ranks=ranks)
    assert (record["status"], record["message"]) == ("ok", "")


@pytest.mark.parametrize("dataset", ["rmat:scale=9", "grid:side=20"])
def test_triangles_are_rehearsed_for_long_rows_and_short(dataset):
    record = run("watched-structure", "triangles", resolve(dataset), repeats=1)
    assert (record["status"], record["message"]) == ("ok", "")


@pytest.mark.parametrize(("dataset", "ranks"), [("rmat:scale=12", 1), ("grid:side=100", 2)])
@pytest.mark.slow
def test_partitioning_is_rehearsed_for_large_levels_and_small(dataset, ranks):
    record = run("watched-multilevel", "partition", resolve(dataset), ranks=ranks, repeats=1)
    assert (record["status"], record["message"]) == ("ok", "")


@pytest.mark.slow
def test_a_stream_is_rehearsed_for_large_batches_and_small():
    given = {"pattern": "mixed", "batch": 5000, "batches": 2, "query": "sssp"}
    record = run("watched-dynamic", "stream", resolve("rmat:scale=12"), given, repeats=1)
    assert (record["status"], record["message"]) == ("ok", "")


@pytest.mark.parametrize("ranks", [3, 4])
@pytest.mark.slow
def test_betweenness_is_rehearsed_for_both_ways_in_which_ranks_search(ranks):
    record = run("watched-structure", "betweenness", given={"sources": 5}, ranks=ranks, repeats=1)
    assert (record["status"], record["message"]) == ("ok", "")


@pytest.mark.parametrize(
    ("system", "ranks"), [("watched-trees", 1), ("watched-trees", 3), ("faiss", 1), ("sklearn", 1)]
)
def test_neighbours_are_found_scored_and_written(system, ranks):
    record = run(system, "knn", resolve("digits"), {"k": 4}, Path("answer"), ranks=ranks, repeats=1)
    assert (record["status"], record["message"]) == ("ok", "")
    assert record["metrics"]["recall"] >= 0.95
    assert np.loadtxt("answer", int)[0].tolist() == [0, 877, 1365, 1541, 1167]


@pytest.mark.parametrize("system", ["store", "networkit", "pyarrow"])
@pytest.mark.parametrize("directed", [False, True])
def test_both_readers_build_the_datasets_graph(system, directed):
    assert run(system, "ingest", resolve("rmat:scale=8", directed), repeats=1)["status"] == "ok"


@pytest.mark.parametrize(
    ("system", "ranks", "graph"),
    [("pbgl", 3, "directed=true"), pytest.param("spark", 1, "isolated=false", marks=pytest.mark.slowest)],
)
@pytest.mark.slow
def test_the_distributed_rivals_solve_the_same_problem(system, ranks, graph):
    if missing := registry([]).systems[system].missing():
        pytest.skip(missing)
    record = run(system, "pagerank", resolve(f"rmat:scale=8,{graph}"), {"iterations": 5}, ranks=ranks, repeats=1)
    assert (record["status"], record["message"]) == ("ok", "")


def test_a_case_that_a_system_declines_is_skipped_with_the_reason():
    record = run("igraph", "lcc", resolve("rmat:scale=5,directed=true"))
    assert (record["status"], record["message"]) == ("skipped", "its clustering coefficient ignores direction")


@pytest.mark.slow
def test_our_partition_saves_bytes_and_changes_no_answer():
    mesh = resolve("geometric:vertices=2000,degree=8")
    records = [run("pregel", "sssp", mesh, {"partition": p}, ranks=3, repeats=1) for p in ("ranges", "multilevel")]
    assert [record["status"] for record in records] == ["ok", "ok"]
    assert records[1]["counters"]["messages"] < records[0]["counters"]["messages"] / 3
