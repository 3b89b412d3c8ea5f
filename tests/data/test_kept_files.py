"""Stores of an old reader, exports that are not whole, and data folders that cannot be written."""

import os
import shutil
from pathlib import Path

import pytest
from edgemark.common.digests import digest
from edgemark.common.files import read_json, write_json
from edgemark.data.catalogue import find_entry
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.graph import derived
from edgemark.graph.store import open_view
from edgemark.graph.views import View
from edgemark.systems.external.exports import exported
from edgemark.workloads.builtin import WORKLOADS
from support import edgemark, graph_of, write


def as_old(store):
    header = read_json(store.folder / "header.json")
    del header["reader"], header["digest"]
    header["summary"]["notes"] = ["old"]
    write_json(store.folder / "header.json", header | {"digest": digest(header)})


def test_an_old_readers_store_is_built_again_unless_its_source_is_gone():
    mirror = Network(offline=True, mirror=str(write("mirror/g.txt", "1 2").parent))
    for dataset in resolve("mirror/g.txt"), resolve("https://example.invalid/g.txt"):
        as_old(dataset.store(mirror))
        assert dataset.stored(mirror) is None
        assert dataset.store(mirror).summary["notes"] == []
    as_old(dataset.store(mirror))
    Path("mirror/g.txt").unlink()
    assert dataset.store(mirror).summary["notes"] == dataset.stored().summary["notes"] == ["old"]


@pytest.mark.parametrize("kind", ["edge-list", "arrays"])
def test_an_export_that_is_not_whole_is_made_again(kind):
    graph = graph_of([(0, 1), (1, 2)], 3)
    path = exported(graph, kind)
    file = path / "targets.npy" if path.is_dir() else path
    whole, made = file.read_bytes(), file.stat().st_mtime_ns
    assert (exported(graph, kind), file.stat().st_mtime_ns) == (path, made)
    for damaged in whole[:-4], whole[:-2] + b"7\n":
        file.write_bytes(damaged)
        assert (exported(graph, kind), file.read_bytes()) == (path, whole)


def test_nothing_is_written_in_a_read_only_data_folder(monkeypatch):
    store, probe = resolve(str(write("g.txt", "1 2 5 / 2 3 6"))).store(Network()), derived.TemporaryFile
    before = {file: file.stat().st_mtime_ns for file in Path("datasets").rglob("*")}

    def refusing(dir):
        if Path(dir).resolve().is_relative_to(Path("datasets").resolve()):
            raise PermissionError(13, os.strerror(13))
        return probe(dir=dir)

    monkeypatch.setattr(derived, "TemporaryFile", refusing)
    for _ in range(2):
        graph = open_view(store.view(View(weights="file")))
        assert (graph.ids.tolist(), graph.weights.tolist()) == ([1, 2, 3], [5, 6])
        assert exported(graph, "edge-list").read_text() == "0 1 5\n1 2 6\n"
        assert Path(WORKLOADS["ingest"].inputs(store)["path"]).exists()
        other = resolve(str(shutil.copy("g.txt", "h.txt")))
        assert other.store(Network()).folder == other.stored().folder
    assert {file: file.stat().st_mtime_ns for file in Path("datasets").rglob("*")} == before


def test_snap_names_that_differ_from_their_files():
    assert find_entry("snap:ego-Facebook").url.endswith("/facebook_combined.txt.gz")
    assert find_entry("snap:soc-Pokec").url.endswith("/soc-pokec-relationships.txt.gz")
    assert find_entry("snap:ego-Twitter") == find_entry("ego-twitter")


def test_a_run_says_what_it_left_out_and_refuses_weights_that_it_cannot_take():
    graph = write("g.txt", "1 2 inf / 1 2 3 / 2 2 1 / 2 3 1")
    said = edgemark("run", "wcc", graph, "--system", "scipy", "--repeats", 1).stdout
    assert "1 loop was dropped; 1 repeated edge was merged; the weights are unused" in said
    assert "infinite weights, which sssp cannot take" in edgemark("run", "sssp", graph, status=2).stderr
