"""No row is lost, two plausible readings are refused with their flag, and a known format is read as itself."""

import gzip
import json
import shutil
import struct
import zipfile
from pathlib import Path

import h5py
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from edgemark.common.errors import InputError
from edgemark.graph.entries import Entries
from edgemark.graph.formats import read_graph
from edgemark.graph.formats.labels import add_labels
from edgemark.graph.formats.reading import Ambiguous
from edgemark.graph.formats.text import COMPRESSIONS
from edgemark.graph.formats.writers import write_graph
from edgemark.workloads.base import write_columns
from scipy.io import mmwrite, savemat
from scipy.sparse import coo_array
from support import listed, write

PATH = [(10, 20), (20, 30)]
NAMES = [("ann", "bob"), ("bob", "cy")]
LONG = " / ".join(f"{i} {i + 1}" for i in range(100, 130))


@pytest.mark.parametrize(
    ("name", "content", "entries"),
    [
        ("g.txt", "s a 1 / u v 2 / v a 3", [("s", "a", 1), ("u", "v", 2), ("v", "a", 3)]),
        ("g.txt", "u v / v w", [("u", "v"), ("v", "w")]),
        ("g.txt", "cat head / head tail / tail cat", [("cat", "head"), ("head", "tail"), ("tail", "cat")]),
        ("g.txt", "node1 node2 / node2 node3", [("node1", "node2"), ("node2", "node3")]),
        ("g.txt", "ann bob / bob 2 / cy 3", [("ann", "bob"), ("bob", "2"), ("cy", "3")]),
        ("g.txt", "a b / c d / d e", [("a", "b"), ("c", "d"), ("d", "e")]),
        ("g.txt", "src_ip dst_ip / 10.0.0.1 192.168.100.200", [("10.0.0.1", "192.168.100.200")]),
        ("g.txt", '"Ann Lee" "a ""b""" / Bo "Ann Lee"', [("Ann Lee", 'a "b"'), ("Bo", "Ann Lee")]),
        ("g.csv", "caller,callee / ann,bob / bob,cy", NAMES),
        ("g.csv", "date,caller,callee / 2024-01-01,ann,bob / 2024-01-02,bob,cy", NAMES),
        ("g.csv", ",foo,bar / 0,ann,bob / 1,bob,cy", NAMES),
        ("g.tsv", "\ta\tb / 0\t10\t20 / 1\t20\t30", PATH),
        ("g.csv", "cited,citing, / 20,10,0 / 30,20,1", PATH),
        ("g.txt", "target source / 2 1 5", [(1, 2, 5)]),
        ("g.tsv", "Source\tTarget\tLabel\tId\tWeight / 1\t2\t\t0\t5", [(1, 2, 5)]),
        ("g.csv", "from,to,count,weight / 1,2,9,0.5", [(1, 2, 0.5)]),
        ("g.csv", ",0,1 / 0,10,20 / 1,20,30", PATH),
        ("g.txt", '"V1" "V2" / "1" 10 20 / "2" 20 30', PATH),
        ("g.csv", "Unnamed: 0,a,b / 5,10,20 / 9,20,30", PATH),
        ("g.csv", "from,to,edge_id / 10,20,7 / 20,30,8", PATH),
        ("g.csv", "follower_id,followee_id / 10,20 / 20,30", PATH),
        ("g.txt", "10 20 1082040961 / 20 30 1082155839", PATH),
        ("g.txt", "10 20 1082040961123 / 20 30 1082155839456", PATH),
        ("g.txt", "10 20 20240131 / 20 30 20240201", PATH),
        ("g.txt", "# src dst time / 10 20 1 / 20 30 2", PATH),
        ("g.txt", "1 2 1000000000 / 2 3 2147483647", [(1, 2, 1e9), (2, 3, 2**31 - 1)]),
        ("g.txt", "1 2 inf / 2 3 5", [(1, 2, np.inf), (2, 3, 5)]),
        ("g.txt", "31 / 2 / 10 20 / 20 30", PATH),
        ("g.txt", "3 2 / 1 2 5 / 2 3 6", [(1, 2, 5), (2, 3, 6)]),
        ("g.csv", "customer,product / 1,1 / 2,1", [("customer:1", "product:1"), ("customer:2", "product:1")]),
        ("g.csv", ":START_ID(A),:END_ID(B),w:float / 1,1,2", [("A:1", "B:1", 2)]),
        ("g.csv", "Source,Target,Type / 1,2,Directed / 2,3,Undirected", [(1, 2), (2, 3), (3, 2)]),
        ("g.csv", ",b,a / b,0,2 / a,3,0", [("b", "a", 2), ("a", "b", 3)]),
        ("g.txt", "0 1 0 / 0 0 1 / 0 0 0", [(0, 1), (1, 2)]),
        ("g.adjlist", "# c / 10: 20 / 20 30 / 30", PATH),
        ("g.txt", "WeightedAdjacencyGraph / 3 / 2 / 0 / 1 / 2 / 1 / 2 / 5 / 6", [(0, 1, 5), (1, 2, 6)]),
        ("g.txt", "c x / p edge 3 2 / e 1 2 / e 2 3", [(1, 2), (2, 3)]),
        ("g.gr", "p tw 3 2 / 1 2 / c x / 2 3", [(1, 2), (2, 3)]),
        ("g.net", '*Vertices 3 / 1 "a b" / *Arcs / 1 2 / *Edgeslist / 2 3', [("a b", "2"), ("2", "3"), ("3", "2")]),
        ("g.edges", "%MatrixMarket matrix coordinate pattern general / %3 3 1 / 1 2", [(1, 2)]),
        ("g.mtx", "%%MatrixMarket matrix coordinate integer general / % 3 3 1 / 1 2 3", [(1, 2, 3)]),
        ("g.gml", "graph [ node [ id 1 ] node [ id 2 ]" + " edge [ source 1 target 2 ]" * 2 + " ]", [(1, 2), (1, 2)]),
    ],
)
def test_a_file_is_read_as_it_was_meant(name, content, entries):
    assert listed(read_graph(write(name, content))) == entries


@pytest.mark.parametrize(
    ("content", "flag", "settled", "count"),
    [
        ("5 3 / 0 1 / 1 2 / 2 3", "--header", {"header": True}, 3),
        ("4 4 2 / 1 2 1 / 3 4 1", "--no-header", {"header": False}, 3),
        ("Von,Nach / ann,bob / bob,cy", "--header", {"header": True}, 2),
        ("ann bob 1 / 1 2 3 / 2 3 4", "--no-header", {"header": False, "ids": "text"}, 3),
        ("source target / target shop", "--no-header", {"header": False}, 2),
        ("My graph / from to / ann bob", "--header", {"header": True}, 1),
        ("shopId,cityId / 1,1 / 2,1", "--ids", {"ids": "separate"}, 2),
        ("id,a,b / 1,10,20 / 2,20,30", "--columns", {"columns": ["ignore", "source", "target"]}, 2),
        ("1 2 1999 / 2 3 2004", "--columns", {"columns": ["source", "target", "time"]}, 2),
        ("0 2 5 / 2 0 7 / 5 7 0", "--format", {"format": "matrix"}, 6),
        ("cat 0.1 0.2 / dog 0.3 0.4", "--format", {"format": "vectors"}, 0),
    ],
)
def test_two_plausible_readings_are_refused_with_the_flag_that_settles_them(content, flag, settled, count):
    with pytest.raises(Ambiguous, match=flag):
        read_graph(write("g.txt", content))
    assert len(read_graph(Path("g.txt"), **settled).sources) == count


def test_late_ids_that_are_words_merge_with_no_number():
    assert len(read_graph(write("g.txt", f"Von Nach / {LONG} / 0100 0x65")).ids) == 33
    with pytest.raises(InputError, match=r"line 31: .*--ids text"):
        read_graph(write("g.txt", f"{LONG} / x 100"))
    assert len(read_graph(Path("g.txt"), ids="text").ids) == 32


@pytest.mark.parametrize(
    ("name", "content", "known"),
    [
        ("g.txt", "digraph g { / a -> b / }", "Graphviz"),
        ("g.hgr", "2 3 / 1 2 / 2 3", "hMETIS"),
        ("g.txt", "nodedef>name VARCHAR / a", "GDF"),
        ("g.xlsx", "PK", "spreadsheet"),
        ("g.txt", '{"elements": []}', "node-link"),
        ("g.txt", "p min 2 1 / a 1 2 0 1 1", "problem line"),
    ],
)
def test_a_format_that_is_not_read_is_refused_by_its_name(name, content, known):
    with pytest.raises(InputError, match=known):
        read_graph(write(name, content))


WRITERS = {
    "graphml": nx.write_graphml,
    "gml": nx.write_gml,
    "gexf": nx.write_gexf,
    "net": nx.write_pajek,
    "edgelist": nx.write_edgelist,
    "adjlist": nx.write_adjlist,
    "json": lambda network, path: Path(path).write_text(json.dumps(nx.node_link_data(network, edges="links"))),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
def test_what_networkx_writes_is_read_under_any_name_and_packing(suffix, kind):
    network = kind([("ann", "bob", {"weight": 0.5}), ("bob", "cy", {"weight": 2.0})])
    WRITERS[suffix](network, f"g.{suffix}")
    shutil.copy(f"g.{suffix}", "g.txt")
    with zipfile.ZipFile("g.zip", "w") as archive:
        archive.writestr(f"g.{suffix}.gz", gzip.compress(Path("g.txt").read_bytes()))
    for name in f"g.{suffix}", "g.txt", "g.zip":
        entries = read_graph(Path(name))
        assert listed(entries) == (NAMES if suffix == "adjlist" else list(network.edges(data="weight")))
        assert entries.directed == (None if suffix.endswith("list") else network.is_directed())


def test_binary_formats():
    matrix = coo_array(np.array([[0, 2], [2, 0]], np.uint64))
    mmwrite("g.mtx", matrix)
    savemat("g.mat", {"Problem": {"A": matrix.astype(float), "name": "x"}})
    assert (listed(read_graph(Path("g.mtx"))), listed(read_graph(Path("g.mat")))) == ([(2, 1, 2)], [(1, 0, 2)])
    rows = struct.pack("<3q2i", 0, 1, 1, 1, 7) + struct.pack("<3q2i", 0, 0, 1, 0, 7)
    Path("g.wsg").write_bytes(struct.pack("<?qq", True, 1, 2) + rows)
    assert listed(read_graph(Path("g.wsg"))) == [(0, 1, 7)]
    Path("g.wsg").write_bytes(struct.pack("<?qq", True, 1, 2) + rows[:-1])
    with pytest.raises(InputError, match="cut short"):
        read_graph(Path("g.wsg"))
    with h5py.File("v.hdf5", "w") as file:
        file["train"], file["test"], file.attrs["distance"] = np.eye(3), np.ones((1, 3)), "angular"
    entries = read_graph(Path("v.hdf5"))
    assert (entries.vectors.tolist(), entries.distance) == (np.eye(3).tolist(), "cosine")
    entries = read_graph(write("v.txt", "2 2 / the 0.5 1 / # 0.25 2"))
    assert (entries.ids.tolist(), entries.vectors.tolist()) == (["#", "the"], [[0.25, 2], [0.5, 1]])


def test_graphalytics_and_ogb_bundles():
    for suffix, content in {
        ".v": "1 / 2 / 3",
        ".e": "1 2",
        ".properties": "graph.g.directed = false",
        "-BFS": "",
    }.items():
        write(f"g/g{suffix}", content)
    with COMPRESSIONS[".zst"]("g.tar.zst", "wb") as file:
        file.write(Path(shutil.make_archive("g", "tar", base_dir="g")).read_bytes())
    for entries in read_graph(Path("g")), read_graph(Path("g.tar.zst")):
        assert (len(entries.ids), listed(entries), entries.directed) == (3, [(1, 2)], False)
    Path("g.tar.zst").write_bytes(Path("g.tar.zst").read_bytes()[:-3])
    with pytest.raises(InputError, match="cut short"):
        read_graph(Path("g.tar.zst"))
    for name, content in {"edge": "0,1", "num-node-list": "3", "num-edge-list": "1", "node-label": "4 / 4 / 5"}.items():
        write(f"ogb/raw/{name}.csv", content)
    entries = read_graph(Path("ogb"))
    assert (len(entries.ids), listed(entries), entries.classes.tolist()) == (3, [(0, 1)], [0, 0, 1])


@pytest.mark.parametrize(
    ("suffix", "train", "test", "triples"),
    [
        ("", "a knows b / b born 1984", "a likes b / c born 1990", "a knows b, b born 1984, a likes b, c born 1990"),
        ("", "a has tail / head opposite tail", "a has head", "a has tail, head opposite tail, a has head"),
        ("", "a b r / b c r", "c a q", "a r b, b r c, c q a"),
        ("", "r a b / r b c", "q c a", "a r b, b r c, c q a"),
        ("", "1 r 2", "2 r 1 1 / 1 r 9 -1", "1 r 2, 2 r 1"),
        ("2id", "2 / 0 1 7 / 1 2 7", "1 / 2 0 8", "0 7 1, 1 7 2, 2 8 0"),
    ],
)
def test_triples(suffix, train, test, triples):
    write(f"kg/train{suffix}.txt", train)
    write(f"kg/test{suffix}.txt", test)
    entries = read_graph(Path("kg"))
    types = entries.type_names[entries.types]
    assert ", ".join(f"{u} {kind} {v}" for (u, v), kind in zip(listed(entries), types, strict=True)) == triples


def test_numbered_triples_whose_order_is_in_doubt_are_refused():
    with pytest.raises(Ambiguous, match="--columns source,target,type"):
        read_graph(write("kg/train.txt", "0 1 0 / 1 2 0 / 2 3 1").parent)


@pytest.mark.parametrize(
    ("content", "classes"),
    [
        ("ann red / bob 2 / cy red", ["red", "2", "red"]),
        ("Wer Was / ann x / bob y / cy x", ["x", "y", "x"]),
        ("Id,Label,modularity_class / ann,A,0 / bob,B,0 / cy,C,1", [0, 0, 1]),
        ("ann 01 / bob 1 / cy 1", ["01", "1", "1"]),
    ],
)
def test_no_label_is_lost(content, classes):
    entries = read_graph(write("g.txt", "ann bob / bob cy"))
    add_labels(entries, write("l.txt", content))
    assert entries.class_names[entries.classes].tolist() == classes


def test_metis_vertex_weights():
    assert read_graph(write("g.graph", "3 1 110 2 / 1 9 5 2 / 1 3 5 1 / 1 0 5")).vertex_weights.tolist() == [9, 3, 0]
    with pytest.raises(InputError, match="vertex 3 has no weight"):
        read_graph(write("g.graph", "3 1 010 / 9 2 / 3 1"))


AWKWARD = ["Ann Lee", 'say "hi"', "a,b", "a;", "#", "# c", "%20", "=1+1", "'=1", "@bo", "-", "007", "7", "7.0", "{}"]
FRAIL = ["source", " x", "x", "a\nb", "a\tb", "a\xa0b", "Zoe\u0308", "Zo\u00eb", "*Vertices 3", "#N/A"]


@pytest.mark.parametrize("name", ["g.txt", "g.csv", "g.tsv.gz"])
def test_an_edge_list_reads_back_whatever_its_ids_hold(name):
    rng = np.random.default_rng(1)
    for _ in range(150):
        ids = np.unique(rng.choice(AWKWARD + FRAIL, 3))
        entries = Entries(ids, *rng.integers(0, len(ids), (2, 3)), None)
        write_graph(entries, Path(name))
        assert listed(read_graph(Path(name))) == listed(entries)
    like_counts = Entries(np.arange(6), np.array([5, 0, 1, 2]), np.array([3, 1, 2, 3]), None)
    write_graph(like_counts, Path(name))
    assert listed(read_graph(Path(name))) == listed(like_counts)


@pytest.mark.parametrize(("name", "separator"), [("out.txt", " "), ("out.csv", ","), ("out.tsv", "\t")])
def test_an_answer_reads_back_and_runs_in_no_spreadsheet(name, separator):
    ids = np.unique(AWKWARD)
    write_columns(Path(name), [ids, ids[::-1]])
    cells = pd.read_csv(name, sep=separator, header=None, dtype=str)[0].tolist()
    assert cells == [f"'{id}" if separator != " " and id[0] in "=@-'" else id for id in ids]
    entries = Entries(ids, np.arange(0), np.arange(0), None)
    add_labels(entries, Path(name))
    assert entries.class_names[entries.classes].tolist() == ids[::-1].tolist()
