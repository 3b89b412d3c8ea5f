"""The paths for graphs larger than memory, and for 64-bit ids, with their thresholds lowered."""

import os
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from edgemark.common.errors import InputError
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.data.generate import generate
from edgemark.engines import pregel
from edgemark.engines.pregel import Pregel, shard
from edgemark.graph import csr, pieces, views
from edgemark.graph.formats import text
from edgemark.graph.generators.graphs import grid
from edgemark.graph.store import open_view
from edgemark.graph.views import View
from edgemark.workloads.builtin import WORKLOADS
from support import assert_same_answer, command, examples, expected, on_ranks, query_for, solver, write

OFFLINE = Network(offline=True)
RNG = np.random.default_rng(5)
ROWS = list(zip(*(RNG.random((2, 300)) ** 2 * 40 + 1).astype(int).tolist(), RNG.normal(size=300).tolist(), strict=True))
AROUND = {u: [b if a == u else a for a, b, _ in ROWS if u in (a, b) and a != b] for u in range(1, 43)}
MTX = "%%MatrixMarket matrix coordinate"


def lines(form, rows=ROWS):
    return " / ".join(form.format(*row) for row in rows)


FILES = {
    "dense.txt": lines("{0} {1} {2}"),
    "sparse.txt": lines("{0}000000 {1}000000 {2}"),
    "late-types.txt": f"{lines('{0} {1} {2} 7')} / {2**63} 1 1 7.5",
    "words.csv": "source,target,type,weight / " + lines("v{0},v{1},r{0},{2}"),
    "out.konect": "% bip unweighted / " + lines("{0} {1}"),
    "both-ways.txt": f"# Nodes: 40 Edges: 300 / {lines('{0} {1} / {1} {0}')}",
    "skew.mtx": f"{MTX} real skew-symmetric / 40 40 300 / {lines('{0} {1} {2}')}",
    "wide.mtx": f"{MTX} complex general / 40 45 300 / {lines('{0} {1} {2} 1')}",
    "roads.gr": f"p sp 44 300 / {lines('a {0} {1} {2}')}",
    "mesh.graph": " / ".join(
        [f"42 {sum(u != v for u, v, _ in ROWS)}", *(lines("{0}", zip(a)).replace("/", "") for a in AROUND.values())]
    ),
    "kg/train.txt": lines("e{0} r{1} e{1}"),
    "kg/test.txt": lines("e{1} s{1} f{0}"),
}
SPECS = ["rmat:scale=6", "rmat:scale=7,edge_factor=2,isolated=false,directed=true"]


def lower(patch):
    patch(pieces, "PIECE", 32)
    patch(pieces, "LARGE", 100)
    patch(text, "BLOCK_CHARACTERS", 300)


def stored_files(name):
    """Every file of the store and of its views, by content."""
    store = resolve(name).store(OFFLINE)
    listed = [View(True, "file", "sum"), View(False, "abs", "max")] * store.summary["weighted"]
    for view in View(True), View(weights="random"), View(weights="unit"), *listed:
        store.view(view)
    files = (file for file in store.folder.rglob("*") if file.is_file())
    return {str(file.relative_to(store.folder)): file.read_bytes() for file in files}


@pytest.mark.parametrize("name", [*list(FILES)[:-2], "kg", *SPECS])
def test_a_store_built_in_pieces_on_disk_is_the_same_to_the_byte(name, monkeypatch):
    for file, content in FILES.items():
        write(file, content)
    name = "./kg" if name == "kg" else name
    whole, linked, link = stored_files(name), [], Path.hardlink_to
    monkeypatch.setattr(Path, "hardlink_to", lambda path, file: (linked.append(path.name), link(path, file))[1])
    monkeypatch.setenv("EDGEMARK_DATA", "pieces")
    lower(monkeypatch.setattr)
    assert stored_files(name) == whole
    assert {"sources.npy", "targets.npy"} <= set(linked)
    assert not list(Path("pieces").rglob("*scratch"))


def test_vectors_pass_through_the_disk_and_a_late_fault_is_found(monkeypatch):
    lower(monkeypatch.setattr)
    vectors = RNG.random((50, 6), np.float32)
    np.save("v.npy", vectors)
    np.testing.assert_array_equal(resolve("v.npy").store(OFFLINE).entries().vectors, vectors)
    vectors[43, 2] = np.nan
    np.save("v.npy", vectors)
    with pytest.raises(InputError, match="vector 43: "):
        resolve("v.npy").store(OFFLINE)


def test_generated_graphs_keep_their_fingerprints():
    assert [resolve(spec).store(OFFLINE).summary["fingerprint"] for spec in SPECS] == ["28c11097e4d5", "76c5a48f16f4"]


@pytest.mark.parametrize("name", ["rmat:scale=12,edge_factor=128", "edges.txt"])
@pytest.mark.slow
def test_building_takes_less_memory_than_the_entries_alone_would(name, monkeypatch):
    entries = 2**19
    write("edges.txt", lines("{0} {1}", RNG.integers(0, 256, (2**15, 2)).tolist()))
    for module, threshold, value in (
        (pieces, "PIECE", 2**13),
        (pieces, "LARGE", 2**14),
        (text, "BLOCK_CHARACTERS", 2**15),
    ):
        monkeypatch.setattr(module, threshold, value)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    # A smaller one takes the same path, so that no kernel is loaded while memory is traced.
    resolve(name.replace("128", "8")).store(OFFLINE)
    Path("edges.txt").write_bytes(Path("edges.txt").read_bytes() * 2**4)
    tracemalloc.start()
    try:
        assert resolve(name).store(OFFLINE).summary["entries"] == entries
        assert tracemalloc.get_traced_memory()[1] < 8 * entries
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux gives the pages back at once")
def test_pieces_of_a_mapped_file_do_not_stay_resident(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE", 2**18)
    monkeypatch.setattr(pieces, "LARGE", 2**18)
    np.save("ones.npy", np.ones(2**23, np.int64))
    ones, before = np.asarray(np.load("ones.npy", mmap_mode="r")), psutil.Process().memory_info().rss
    seen = [(piece.sum(), psutil.Process().memory_info().rss - before) for (piece,) in pieces.pieces(ones)]
    assert sum(total for total, _ in seen) == len(ones)
    assert max(grown for _, grown in seen) < ones.nbytes / 4


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux gives the pages back at once")
@pytest.mark.parametrize("mode", ["r", "c"])
def test_pagerank_leaves_mapped_offsets_out_of_resident_memory_unless_they_were_written_to(mode, monkeypatch):
    graph = views.simple_graph(grid(1000), View())
    np.save("offsets.npy", graph.offsets * (mode == "r"))
    offsets = np.load("offsets.npy", mmap_mode=mode)
    if mode == "c":
        offsets[:] = graph.offsets
    monkeypatch.setattr(pieces, "LARGE", 2**18)
    ranks = [
        Pregel(pregel.pagerank(), same, threads=2).run(iterations=3, damping=0.85).values()
        for same in (graph, replace(graph, offsets=np.asarray(offsets)))
    ]
    assert np.array_equal(*ranks)
    (resident,) = (
        part.rss for part in psutil.Process().memory_maps() if part.path == str(Path("offsets.npy").resolve())
    )
    assert (resident < offsets.nbytes / 2) == (mode == "r")


def test_entries_past_the_free_disk_are_refused_and_a_killed_builds_files_go():
    dataset = resolve("rmat:scale=10,edge_factor=1000000000000")
    left = write(dataset.folder.with_name(f".{dataset.folder.name}.scratch") / "left.npy", "")
    with pytest.raises(InputError, match="GiB of disk"):
        dataset.store(OFFLINE)
    assert not left.exists()


def test_negative_ids_and_late_ones_above_63_bits_are_refused(monkeypatch):
    lower(monkeypatch.setattr)
    with pytest.raises(InputError, match="both negative and above"):
        resolve(str(write("g.txt", f"-1 2 / {lines('{0} {1}')} / {2**63} 1"))).store(OFFLINE)


def test_a_bucket_sorts_arcs_between_vertices_past_32_bits():
    first, bits = 3 << 33, 36
    sources, targets = first + np.array([[2, 0, 2, 2], [-(2**34), 2**33, 1 - 2**32, 1 - 2**32]])
    buckets = views._Buckets(np.zeros(8, np.int64), 33, np.array([first, first + 3]), bits, True)
    arcs, degrees = np.empty(4, np.int64), np.zeros(3, np.int64)
    views._bucket_arcs(
        *map(csr.frozen, (sources, targets, np.empty(0))), buckets, np.zeros(1, np.int64), arcs, np.empty(0)
    )
    rows = np.empty(4, np.int64)
    rows = rows[: views._rows(np.sort(arcs), bits, degrees, rows)]
    assert (degrees.tolist(), rows.tolist()) == ([1, 0, 2], targets[[1, 0, 2]].tolist())


@pytest.mark.parametrize("name", ["dense.txt", "wide.mtx", "mesh.graph", SPECS[0]])
def test_more_vertices_than_the_narrow_limit_get_64_bits(name, monkeypatch):
    for file, content in FILES.items():
        write(file, content)
    narrow = open_view(resolve(name).store(OFFLINE).view(View(weights="random")))
    monkeypatch.setenv("EDGEMARK_DATA", "wide")
    monkeypatch.setattr(csr, "MOST_VERTICES", 39)
    wide = open_view(resolve(name).store(OFFLINE).view(View(weights="random")))
    assert (narrow.targets.dtype, wide.targets.dtype) == (np.int32, np.int64)
    for array in "offsets", "targets", "weights", "ids":
        np.testing.assert_array_equal(getattr(wide, array), getattr(narrow, array))
    with pytest.raises(InputError, match="addresses its messages takes at most 39 vertices"):
        Pregel(pregel.LCC, wide)
    monkeypatch.setattr(shard, "MOST_VERTICES", 39)
    with pytest.raises(InputError, match="use more ranks"):
        Pregel(pregel.pagerank(), wide)


def generate_then_solve_with_wide_ids(comm):
    lower(setattr)
    for spec in *SPECS, "rmat:scale=1,edge_factor=1", "grid:side=3", SPECS[0]:
        generate(resolve(spec), comm)
    os.environ["EDGEMARK_DATA"], csr.MOST_VERTICES = "wide", 30
    generate(resolve(SPECS[1]), comm)
    comm.barrier()
    for workload, weights in ("pagerank", None), ("sssp", "random"):
        graph = open_view(resolve(SPECS[1]).stored().view(View(weights=weights)))
        assert graph.targets.dtype == np.int64
        query = query_for(workload, source := int(graph.degrees().argmax()))
        answer = solver("pregel", workload, graph, comm)(query)
        assert_same_answer(workload, answer, expected(workload, graph, source))
        WORKLOADS[workload].validate(graph, query, [answer])


@pytest.mark.parametrize("ranks", [1, 2, pytest.param(3, marks=pytest.mark.slowest), 4])
def test_ranks_generate_the_store_of_one_process(ranks, monkeypatch):
    specs = [*SPECS, "rmat:scale=1,edge_factor=1", "grid:side=3"]
    alone = list(map(stored_files, specs))
    monkeypatch.setenv("EDGEMARK_DATA", "ranks")
    if ranks == 3:
        on_ranks(ranks, generate_then_solve_with_wide_ids, fresh=True)
    else:
        command("mpiexec", "-n", ranks, sys.executable, "-m", "edgemark.data.generate", *specs)
    assert all(resolve(spec).stored() for spec in specs)
    assert list(map(stored_files, specs)) == alone


def test_the_manuals_job_fills_the_store_and_one_that_cannot_ends_all_ranks():
    program, *arguments, spec = examples("docs/scale.md", "")[0].replace("python", sys.executable).split()
    failed = command(program, *arguments, spec, "rmat:scale=40", status=2)
    assert resolve(spec).stored().summary["entries"] == 2**20
    assert failed.stderr.count("more than the limit") == 1
