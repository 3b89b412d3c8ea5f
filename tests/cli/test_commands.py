import json
import os
from pathlib import Path

import numpy as np
import pytest
from edgemark.cli.graphs import suite_for_graphs
from edgemark.harness.suites.suite import load_suite
from edgemark.workloads.builtin import WORKLOADS
from forks import forked
from support import command, edgemark, write


def test_run_prints_only_the_record_and_writes_the_inputs_own_ids():
    write("g.txt", "10 20 / 20 4000000000 / 5 10")
    done = command("edgemark", "run", "bfs", "g.txt", "--set", "source=10", "--ranks", 5, "--output", "out", "--json")
    record = json.loads(done.stdout)
    assert (record["status"], record["system"], record["params"]["source"]) == ("ok", "pregel", 10)
    assert Path("out").read_text() == f"5 {2**63 - 1}\n10 0\n20 1\n4000000000 2\n"


def test_components_are_written_alike_by_every_system():
    write("g.csv", "from,to / b,a / d,c / e,e")
    for system in "pregel", "scipy":
        assert "components 3" in edgemark("run", "wcc", "g.csv", "--system", system, "--output", "out").stdout
        assert Path("out").read_text() == "a a\nb a\nc c\nd c\ne e\n"


def test_a_run_says_when_it_has_drawn_weights():
    run = "run", "sssp", write("g.txt", "1 2"), "--system", "scipy", "--repeats", 1
    assert "random ones were drawn" in edgemark(*run).stdout
    assert "drawn" not in edgemark(*run, "--set", "weights=random").stdout


def test_an_answer_that_is_written_is_that_of_the_graph_as_it_is():
    def written(workload, system, *more):
        words = "run", workload, "path.txt", "--undirected", "--system", system, "--repeats", 1, "--json", *more
        return json.loads(edgemark(*words, "--output", "out").stdout)["params"], np.loadtxt("out")

    write("path.txt", " / ".join(f"{vertex} {vertex + 1}" for vertex in range(49)))
    assert written("sssp", "scipy", "--set", "source=0")[1].tolist() == [[v, v] for v in range(50)]
    assert written("embedding", "spectral", "--set", "dim=2")[0]["holdout"] == 0


@pytest.mark.parametrize(
    ("workload", "given", "added"),
    [
        ("matching", {}, {"weights": "unit"}),
        ("maxflow", {}, {"weights": "unit"}),
        ("maxflow", {"weights": "random"}, {}),
        ("betweenness", {}, {"sources": 50}),
        ("stream", {"query": "sssp"}, {"weights": "unit"}),
        ("stream", {}, {}),
    ],
)
def test_no_workload_makes_anything_up_for_an_answer(workload, given, added):
    assert WORKLOADS[workload].faithful(given, {"weighted": False, "vertices": 50}) == given | added


def test_an_output_goes_through_a_link_and_never_replaces_a_pipe():
    os.mkfifo("pipe.txt")
    assert "no ordinary file" in edgemark("convert", write("g.txt", "1 2"), "pipe.txt", status=2).stderr
    Path("link.txt").symlink_to(write("kept/old.txt", "old"))
    edgemark("convert", "g.txt", "link.txt")
    assert Path("pipe.txt").is_fifo() and Path("link.txt").is_symlink() and "old" not in Path("link.txt").read_text()


def test_a_status_other_than_ok_fails_the_command():
    done = edgemark("run", "bfs", "grid:side=3", "--timeout", 0.01, "--json", status=1)
    assert json.loads(done.stdout)["status"] == "timeout"


def test_a_run_that_cannot_fit_is_skipped_before_its_dataset_is_made():
    assert "skipped: 100000 ranks" in edgemark("run", "bfs", "rmat", "--ranks", 100_000, status=1).stderr
    assert not Path("datasets").exists()


def test_a_suite_on_a_graph_of_ones_own_leaves_out_weak_scaling():
    specs = load_suite(suite_for_graphs("scaling", [str(write("g.txt", "1 2"))], {})).specs
    assert {spec.dataset.name for spec in specs} == {"g.txt"}


def test_info():
    write("g.txt", "1 2 / 2 1 / 3 3")
    facts = json.loads(edgemark("info", "g.txt", "--undirected", "--json").stdout)
    assert [facts[key] for key in ("vertices", "edges", "directed", "weighted")] == [3, 1, False, False]
    assert "1 (dropped" in edgemark("info", "g.txt").stdout


def test_convert_renumbers_and_keeps_the_ids_beside_the_file():
    write("g.csv", "from,to / b,a / c,b")
    assert "g.graph.ids" in edgemark("convert", "g.csv", "g.graph", "--undirected").stderr
    assert (Path("g.graph").read_text(), Path("g.graph.ids").read_text()) == ("3 2\n2\n1 3\n2\n", "a\nb\nc\n")


def test_list_names_one_of_each_kind():
    words = edgemark("list").stdout.split()
    assert {"pagerank", "iterations=30:", "graphblas", "rmat", "ca-GrQc", "smoke"} <= set(words)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("report smoke --undirected", "go with --graph"),
        ("run pagernk g.txt", "did you mean 'pagerank'"),
        ("run bfs g.txt --system scipi", "did you mean 'scipy'"),
        ("run bfs g.txt --set sorce=1", "did you mean 'source'"),
        ("run bfs g.txt --set source=9", "source 9 is not a vertex"),
        ("run bfs g.txt --set source=" + "9" * 30, "is not a vertex"),
        ("run pagerank g.txt --set damping=nan", "damping must be at least 0 and below 1"),
        ("run pagerank g.txt --system igraph", "convergence"),
        ("run bfs g.txt --system scipy --ranks 2", "one rank only"),
        ("run sssp g.txt", "weights=abs"),
        ("run sssp grid:side=2 --set weights=file", "needs a graph with weights"),
        ("run bfs g.txt --output g.txt", "would overwrite"),
        ("run bfs g.txt --output no/folder", "no folder"),
        ("run wcc empty.txt", "no vertices"),
        ("run wcc bad.txt", "bad.txt, line 2"),
        ("info karate", "karate: not downloaded yet, and edgemark is offline"),
        ("run knn g.txt", "needs a set of vectors"),
        ("run bfs blobs:count=9", "knn:vectors=blobs:count=9"),
        ("run knn blobs:count=9", "k=10 needs more"),
        ("info g.txt --labels bad.txt", "bad.txt, line 2: vertex '3' is not in the graph"),
        ("info .", "expected one graph file"),
        ("convert g.txt g.graph", "--undirected"),
        ("convert g.txt g.xyz", "suffix"),
        ("convert g.txt g.txt", "would overwrite"),
        ("report --graph bad.txt", "bad.txt, line 2"),
    ],
)
def test_bad_input_gets_one_clear_line(arguments, cause):
    for name, content in ("g.txt", "1 2 -1"), ("empty.txt", ""), ("bad.txt", "1 2 / 3"):
        write(name, content)
    done = edgemark(*arguments.split(), status=2)
    assert done.stdout == ""
    assert done.stderr.splitlines()[-1].startswith("edgemark: error: ")
    assert cause in done.stderr


def test_a_misspelt_suite_is_named():
    assert "did you mean 'smoke'" in forked("edgemark", "report", "smoek", status=2).stderr


def test_doctor_passes_here_and_names_the_files_that_a_mirror_lacks(monkeypatch):
    assert "ok    MPI" in edgemark("doctor").stdout
    monkeypatch.setenv("EDGEMARK_MIRROR", str(write("mirror/karate.tar.gz", "").parent))
    said = edgemark("doctor", "--addresses", status=1).stdout
    assert "ok    https://sparse.tamu.edu/MM/Newman/karate.tar.gz" in said
    assert "the mirror has no zenios.tar.gz" in said
