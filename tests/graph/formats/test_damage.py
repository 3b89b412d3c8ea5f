"""Damaged and oversized files. Each is refused as input, or read as it was written."""

import random
import re
import shutil
import struct
import tarfile
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from edgemark.common.errors import InputError
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.graph.formats import read_graph
from edgemark.graph.formats.labels import add_labels
from edgemark.graph.formats.text import WORDY_COMMENT
from scipy.io import savemat
from scipy.sparse import csr_array, save_npz
from support import listed, write

BANNER = "%%MatrixMarket matrix coordinate real general"
MATRIX = csr_array(np.array([[0, 2.0], [3, 0]]))
ENDLESS = "9" * 5000


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("g.mtx", f"{BANNER} / {10**15} {10**15} 1", "more than the limit"),
        ("g.mtx", f"{BANNER} / 2 2 {10**15}", "GiB"),
        ("g.mtx", f"{BANNER} / 2 2 {ENDLESS}", "size line"),
        ("g.mtx", "\x1c", "ends before"),
        ("g.graph", f"{ENDLESS} 1", "METIS header"),
        ("g.graph", f"2 1 010 {2**64} / 1 2 / 1 1", "METIS header"),
        ("g.gr", f"p sp {ENDLESS} 1", "problem line"),
        ("g.txt", f"# Nodes: 2 Edges: {ENDLESS} / 1 2", "announces"),
        ("g.txt", "% bip unweighted / 1 0 / 0 1", "count from 1"),
        ("g.txt", f"% bip unweighted / {2**62} {2**62}", "below 2"),
        ("g.txt", "\n" * 100_001, "100,000 comments"),
        ("g.txt", "1" * (2**24 + 1), "characters for each"),
        ("g.s6", ":~~~~~~~~", "GiB of memory"),
        ("g.net", f"*Vertices {10**12}", "GiB of memory"),
        ("g.csv", "source,target / " + "".join(f"v{i},w / " for i in range(3000)) + "x" * 10**5 + ",w", "100 times"),
    ],
    ids=lambda value: value[-20:].strip(),
)
def test_a_file_past_a_limit_is_refused(name, content, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_graph(write(name, content))


@pytest.mark.parametrize(
    "text",
    ["rmat:scale=60", f"rmat:edge_factor={10**400}", "blobs:dim=1000000000", "http://[", "knn:vectors=" * 2000],
    ids=lambda text: text[:20],
)
def test_a_spec_past_a_limit_is_refused(text):
    with pytest.raises(InputError):
        resolve(text).store(Network(offline=True))


@pytest.mark.parametrize("name", ["g.tar.gz", "g.zip", "g.npz", "g.parquet"])
def test_a_flipped_bit_is_refused_or_changes_nothing(name):
    write("g/g.mtx", f"{BANNER} / 2 2 2 / 1 2 2 / 2 1 3")
    for kind in "gztar", "zip":
        shutil.make_archive("g", kind, base_dir="g")
    save_npz("g.npz", MATRIX)
    pd.DataFrame({"source": [1, 2], "target": [2, 1]}).to_parquet("g.parquet")
    path, rng = Path(name), random.Random(1)
    whole, right = path.read_bytes(), listed(read_graph(path))
    for place in rng.choices(range(len(whole)), k=200):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.randrange(8)]) + whole[place + 1 :])
        with suppress(InputError):
            # Parquet has no checksum.
            assert listed(read_graph(path)) == right or name == "g.parquet"


@pytest.mark.parametrize(
    ("content", "edges"),
    [
        ("source,target / a,R&amp; / ;; / R&amp;,b,, ", [("a", "R&amp;"), ("R&amp;", "b")]),
        ('source\ttarget / "a"\tJr., / Jr.,\tb', [("a", "Jr.,"), ("Jr.,", "b")]),
        ("source,target;; / a,b;; / b,c;;", [("a", "b"), ("b", "c")]),
    ],
)
def test_a_word_keeps_its_last_mark_unless_every_row_ends_in_one(content, edges):
    assert listed(read_graph(write("g.csv", content))) == edges


def test_a_matrix_of_names_alone_is_refused():
    with pytest.raises(InputError, match="line 2: a row of a matrix needs numbers"):
        read_graph(write("g.txt", "a / a"), format="matrix")


def test_parquets_checksums_are_checked_where_it_has_them():
    frame = pd.DataFrame({"source": [1], "target": [0x123456]})
    frame.to_parquet("g.parquet", write_page_checksum=True, compression=None)
    Path("g.parquet").write_bytes(Path("g.parquet").read_bytes().replace(b"\x56\x34\x12", b"\x57\x34\x12"))
    with pytest.raises(InputError, match="checksum"):
        read_graph(Path("g.parquet"))


def test_long_runs_of_blanks_and_quotes_take_no_quadratic_search():
    """Each would take many minutes."""
    assert len(read_graph(write("g.gml", "\n" * 200_000 + "#\ngraph [ node [ id 0 ] ]")).ids) == 1
    write("g.v", "1 / 2"), write("g.e", "1 2"), write("g.properties", "\n" * 10**6 + "x")
    assert listed(read_graph(Path("g.e"))) == [(1, 2)]
    assert not re.match(WORDY_COMMENT, '"# ' + '"' * 10**6 + "x")


def test_short_rows_under_a_wide_header_take_no_room_for_its_columns():
    header = ",".join(["source", "target", *(f"c{place}" for place in range(2000))])
    path = write("g.csv", header + " / 1,2" * 20_000)
    read_graph(write("warm.csv", "source,target,c / 1,2 / 1,2,3"))
    tracemalloc.start()
    try:
        assert len(read_graph(path).sources) == 20_000
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20  # A table of all would take 300 MiB.
    finally:
        tracemalloc.stop()


def test_a_long_word_among_labels_is_not_taken_for_an_id_that_it_starts_with():
    entries = read_graph(write("g.csv", "source,target / ab,cd"))
    with pytest.raises(InputError, match="line 2: vertex 'abxx"):
        add_labels(entries, write("labels.txt", "cd 1 / ab" + "x" * 1000 + " 1"))


def test_an_archives_checksum_is_checked_though_the_graph_comes_first():
    write("g/g.mtx", f"{BANNER} / 2 2 1 / 1 2 777")
    write("g/other.txt", "x" * 100_000)
    with tarfile.open("g.tar.gz", "w:gz", compresslevel=0) as archive:
        archive.add("g")
    Path("g.tar.gz").write_bytes(Path("g.tar.gz").read_bytes().replace(b"1 2 777", b"1 2 776"))
    with pytest.raises(InputError, match="damaged"):
        read_graph(Path("g.tar.gz"))


def test_an_archive_of_arrays_larger_than_memory_is_not_unpacked():
    with zipfile.ZipFile("g.npz", "w") as archive:
        archive.writestr("data.npy", "")
        archive.infolist()[0].file_size = 2**50
    with pytest.raises(InputError, match="GiB of memory"):
        read_graph(Path("g.npz"))


def test_a_file_that_crashes_scipys_reader_is_refused():
    savemat("g.mat", {"network": MATRIX})
    values = struct.pack("<II", 9, 16)  # The tag of two doubles.
    Path("g.mat").write_bytes(Path("g.mat").read_bytes().replace(values, struct.pack("<II", 0, 16)))
    with pytest.raises(InputError, match="damaged"):
        read_graph(Path("g.mat"))
