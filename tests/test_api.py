import os
from pathlib import Path

import networkit
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from edgemark import api
from edgemark.dynamic import DynamicGraph
from edgemark.graph.formats import read_graph
from edgemark.graph.formats.writers import write_graph
from scipy.io import mmread
from support import graph_of, listed, random_graph, write


def same(one, other):
    return (
        one.directed == other.directed
        and np.array_equal(*(api.to_scipy(g).toarray() for g in (one, other)))
        and one.arcs == other.arcs
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_graph_survives_every_library_and_matrix_market(seed):
    graph = random_graph(seed, directed=bool(seed % 2), weighted=seed % 3 > 0)
    assert same(api.from_scipy(api.to_scipy(graph), graph.directed), graph)
    assert same(api.from_networkx(api.to_networkx(graph)), graph)
    assert api.to_pandas(api.from_pandas(api.to_pandas(graph), graph.directed)).equals(api.to_pandas(graph))
    api.save(graph, "g.mtx.gz")
    assert same(api.load("g.mtx.gz"), graph)
    assert np.array_equal(mmread("g.mtx.gz").toarray(), api.to_scipy(graph).toarray())


def test_networkit_reads_our_metis_file():
    graph = graph_of([(0, 2), (2, 3)], 5, directed=False, weights=[4, 1_000_000])
    api.save(graph, "g.graph")
    theirs = networkit.graphio.METISGraphReader().read("g.graph")
    assert (theirs.numberOfNodes(), list(theirs.iterEdgesWeights())) == (5, [(0, 2, 4), (2, 3, 1_000_000)])
    assert same(api.load("g.graph"), graph)


@pytest.mark.parametrize("name", ["out.txt", "out.csv.bz2"])
def test_an_edge_list_keeps_every_entry_and_awkward_ids(name):
    content = 'from,to,weight,time,type / "a ""b"", c",#d,0.1,5,x y / #d,#d,1e-30,6,z / 7,#d,2,7,z'
    entries = read_graph(write("in.csv", content))
    entries.directed = False
    write_graph(entries, Path(name))
    again = read_graph(Path(name))
    assert listed(again) == [('a "b", c', "#d", 0.1), ("#d", "#d", 1e-30), ("7", "#d", 2)]
    assert (again.directed, again.times.tolist(), again.type_names.tolist()) == (False, [5, 6, 7], ["x y", "z"])


@pytest.mark.parametrize(
    "save",
    [
        lambda path: api.save(graph_of([(0, 1)], 2), path),
        lambda path: api.Model("dot", ["a"], [], np.ones((1, 2))).save(path),
        lambda path: DynamicGraph().save(path),
    ],
)
def test_saving_goes_through_a_link_and_never_replaces_a_pipe(save):
    os.mkfifo("pipe.csv")
    with pytest.raises(api.InputError, match="no ordinary file"):
        save("pipe.csv")
    Path("link.csv").symlink_to(write("kept/blob", "old"))
    save("link.csv")
    save("plain.csv")
    assert Path("pipe.csv").is_fifo() and Path("link.csv").is_symlink() and len([*Path("kept").iterdir()]) == 1
    assert Path("kept/blob").stat().st_size == Path("plain.csv").stat().st_size


def test_a_frames_ids_are_never_rounded_or_wrapped():
    with pytest.raises(api.InputError, match="row 2: a float this large"):
        api.from_pandas(pd.DataFrame({"source": [1, 1e30, 2e30], "target": [2, 3, 4]}))
    wide = pd.DataFrame({"source": np.array([2**64 - 1], np.uint64), "target": [2.0]})
    assert api.from_pandas(wide).ids.tolist() == [2, 2**64 - 1]
    assert api.from_pandas(pd.DataFrame({"source": [], "target": []}, dtype="Int64")).vertices == 0


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_a_frame_of_any_backend_is_read_and_so_is_its_parquet_file(backend):
    frame = pd.read_csv(write("g.csv", "source,target,weight,time / 1,2,0.5,7 / 2,5,3,8"), dtype_backend=backend)
    frame.to_parquet("g.parquet")
    for graph in api.from_pandas(frame), api.load("g.parquet"):
        assert (graph.ids.tolist(), graph.weights.tolist()) == ([1, 2, 5], [0.5, 3])


def test_networkx_names_and_isolated_nodes_are_kept():
    network = nx.les_miserables_graph()
    network.add_node("Nobody")
    assert nx.utils.graphs_equal(api.to_networkx(api.from_networkx(network)), network)


def test_a_frames_fault_names_its_row():
    with pytest.raises(api.InputError, match="row 2: the target is missing"):
        api.from_pandas(pd.DataFrame({"source": [1, 2], "target": [2, None]}))
