import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.io
import yaml
from edgemark.cli import run
from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED
from edgemark.common.syntax import file_syntax
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.graph.formats import read_graph
from edgemark.harness.runner.measure import measure
from edgemark.harness.suites.plugins import registry
from edgemark.harness.suites.spec import Limits
from edgemark.systems.external.answers import Reader
from edgemark.systems.external.exports import exported
from edgemark.workloads.base import WrongAnswer
from edgemark.workloads.builtin import WORKLOADS
from support import command, edgemark, graph_of, listed, write

# Vertices 1 and 4 are isolated.
GRAPH = graph_of([(0, 2), (2, 3)], 5, directed=False, weights=[7, 2])
SEARCH = (BUNDLED / "examples/study/my_bfs.py").read_text()
WORDS = [sys.executable, "search.py", "{graph}", "{vertices}", "{source}", "{answer}"]


def test_every_export_has_the_same_graph_with_its_isolated_vertices():
    assert (scipy.io.mmread(exported(GRAPH, "matrix-market")).toarray() == GRAPH.matrix().toarray()).all()
    metis = read_graph(exported(GRAPH, "metis"), None)
    assert len(metis.ids) == 5 and {(1, 3, 7), (3, 4, 2)} <= set(listed(metis))
    assert exported(GRAPH, "edge-list").read_text() == "0 2 7\n2 0 7\n2 3 2\n3 2 2\n"
    assert exported(GRAPH, "adjacency").read_text() == "0 2 7\n1\n2 0 7 3 2\n3 2 2\n4\n"
    plain = replace(GRAPH, weights=None)
    assert sorted(nx.read_adjlist(exported(plain, "adjacency"), nodetype=int)) == [0, 1, 2, 3, 4]
    assert exported(plain, "weighted-edge-list").read_text().startswith("0 2 1\n")
    assert np.load(exported(GRAPH, "arrays") / "offsets.npy").tolist() == [0, 1, 1, 3, 4, 4]


def test_a_graph_is_exported_once():
    written = exported(GRAPH, "metis").stat().st_mtime_ns
    assert exported(replace(GRAPH), "metis").stat().st_mtime_ns == written
    assert exported(replace(GRAPH, weights=GRAPH.weights + 1), "metis") != exported(GRAPH, "metis")


def read(workload, text, shape=(5,), first_id=0):
    form = WORKLOADS[workload].answer_form, WORKLOADS[workload].unreached
    return Reader(*form, GRAPH, shape, first_id, None).read([[write("answer", text)]]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "0 0 / 1 -1 / 2 1 / 3 2 / 4 -1",
        "3 2 / 0 0 / 2 1",
        "0 / 2147483647 / 1 / 2 / 9223372036854775807",
        "\ufeffDepths of my run / vertex,depth / 0,0\r / 2,1\r /  / 3,2\r / 4,inf",
        '# comment / "0";"0" / 2;1.0 / 3\t2e0 / 1 Infinity',
    ],
)
def test_depths_are_read_however_they_are_written(text):
    assert read("bfs", text) == [0, -1, 1, 2, -1]


def test_answers_that_name_vertices_or_arcs_are_mapped_back():
    assert read("matching", "1 3 7.0", first_id=1) == read("matching", "2 / -1 / 0 / -1 / -1") == [2, -1, 0, -1, -1]
    assert read("matching", "") == [-1] * 5
    assert read("cdlp", "5 5 / 4 1 / 3 1 / 2 2 / 1 3", first_id=1) == [2, 1, 0, 0, 4]
    assert read("maxflow", "2 3 2 / 0 2 2", shape=(4,)) == [2, 0, 2, 0]
    assert read("embedding", "2 2 / 1 3 4 / 0 1 2", shape=(2, 2)) == read("embedding", "1 2 / 3 4", shape=(2, 2))


@pytest.mark.parametrize(
    ("workload", "text", "cause"),
    [
        ("bfs", "0 0 / 5 1", "it names 5, and exported ids run from 0 to 4"),
        ("bfs", "0 0 / 2 1 / 2 1", "2 lines for the exported id 2"),
        ("pagerank", "0 0.5 / 1 0.5", "0 lines for the exported id 2"),
        ("bfs", "title / 0 0 / 2 one", "answer, line 3: '2 one' is not all numbers"),
        ("bfs", "0 0 / 2 #DIV/0!", "answer, line 2: '2 #DIV/0!' is not all numbers"),
        ("bfs", "0 0 / 2", "answer, line 2: 1 fields"),
        ("bfs", "0 0 0", "its lines have 3 numbers"),
        ("matching", "0 2 / 2 3", "matched twice"),
        ("maxflow", "0 3 1", "an arc that the graph lacks"),
    ],
)
def test_an_answer_that_cannot_be_read_is_wrong_and_says_why(workload, text, cause):
    with pytest.raises(WrongAnswer, match=cause):
        read(workload, text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("reads: metis / workloads: /   bfs: ./bfs {graph}", "line 3: `bfs` must be a list"),
        ("reads: metis / workloads: /   bsf: [a]", "line 3: unknown workload 'bsf'; did you mean 'bfs'"),
        (
            "reads: metis / workloads: /   bfs: [a, {grpah}]",
            "line 3: unknown placeholder 'grpah'; did you mean 'graph'",
        ),
        ("workloads: /   bfs: [a]", "line 2: bfs needs `reads`"),
        ("reads: metis / seconds: 'took \\d+' / workloads: {bfs: [a]}", "line 2: `seconds` needs parentheses"),
        ("reads: metis / mip: true / workloads: {bfs: [a]}", "line 2: unknown key 'mip'"),
        ("reads: metis / build: make all / workloads: {bfs: [a]}", "line 2: `build` must be a list"),
        ("reads: metis / build: [cc, [a]] / workloads: {bfs: [a]}", "line 2: `build` must be one command"),
        ("reads: metis / build: [cc, {graph}] / workloads: {bfs: [a]}", "line 2: unknown placeholder 'graph'"),
        ("reads: metis / version: [a, {graph}] / workloads: {bfs: [a]}", "line 2: unknown placeholder 'graph'"),
        ("reads: metis / environment: {A: {b}} / workloads: {bfs: [a]}", "line 2: unknown placeholder 'b'"),
        ("reads: metis / phases: {sort: x} / workloads: {bfs: [a]}", "line 2: `sort` needs parentheses"),
        ("name: scipy / reads: metis / workloads: {bfs: [a]}", "there is a system called 'scipy' already"),
    ],
)
def test_a_faulty_manifest_is_refused_with_its_line(text, cause):
    with pytest.raises(InputError, match=cause):
        registry([write("m.yaml", text)])


def manifest(source=SEARCH, **keys):
    folder = Path("my code; $(x)")
    write(folder / "search.py", source)
    content = {"reads": "edge-list", "seconds": r"took (\S+)", "workloads": {"bfs": WORDS}} | keys
    return write(folder / "mine.yaml", yaml.safe_dump(content))


def measured(path, dataset="g.txt"):
    write("g.txt", "b c / c d / x y / z z")
    settings = ["source=b" if dataset == "g.txt" else "sources=1"]
    spec = run.spec("bfs", resolve(dataset), str(path), 1, 1, "cpu", settings, 2, Limits(), [])
    return measure(spec, spec.dataset.store(Network.configured()), "s", Path("depths.txt"))


def test_a_program_gets_its_environment_and_its_own_figures_and_output_are_recorded():
    says = "import os; print('sort 3 ms'); print('sort 5 ms')\n"
    says += "print('seen', os.environ['N']); print('seen 0.5', __file__)\n"
    keys = {"phases": {"sort": r"sort (\d+)"}, "counters": {"seen": r"seen (\S+)"}, "unit": "ms"}
    record = measured(manifest(says + SEARCH, environment={"N": "{vertices}", "P": "/home/me/lib"}, **keys))
    assert (record["metrics"]["phase_sort_seconds"], record["counters"]["seen"]) == (pytest.approx(0.005), 6.5)
    assert record["output"].startswith("sort 3 ms\nsort 5 ms\nseen 6\n") and str(Path.cwd()) not in json.dumps(record)
    assert record["provenance"]["build"]["environment"] == {"N": "{vertices}", "P": "…"}


@pytest.mark.skipif(not all(map(shutil.which, ["cc", "make", "git"])), reason="there is no C compiler, make or git")
def test_a_build_runs_once_for_each_state_of_its_sources_and_the_record_says_how():
    def system():
        return registry([Path("p/m.yaml")]).systems["m"]

    write("p/m.yaml", "reads: metis / build: [make] / environment: {LEVEL: -O1} / workloads: {bfs: [./prog]}")
    write("p/Makefile", "prog: src/main.c / \techo >> count / \tcc $(LEVEL) -I$(CURDIR) src/main.c -o prog")
    write("p/src/main.c", "int main(void) { return 0; }")
    git = ["git", "-C", "p", "-c", "user.name=a", "-c", "user.email=a@b"]
    for words in ["init", "-q"], ["add", "."], ["commit", "-qm", "m"]:
        subprocess.run([*git, *words], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    made, code = system().making(), system().code_digest()
    assert made["compiler"] == subprocess.check_output(["cc", "--version"], text=True).splitlines()[0]
    assert (made["flags"], made["commit"], Path("p/count").read_text()) == (["-O1"], commit, "\n")
    assert made["sha256"] == {"prog": sha256(Path("p/prog").read_bytes()).hexdigest()}

    write("p/src/main.c", "int main(void) { return 1; }")
    assert system().code_digest() != code and system().making()["commit"] == f"{commit}-dirty"
    write("p/src/main.c", "int main(void) { return absent; }")
    assert re.match(r"its build failed: src/main.c:1:\d+: error", system().missing())
    assert Path("p/count").read_text() == "\n" * 3


def test_a_program_is_validated_in_the_inputs_ids_and_its_own_time_stands_beside_the_wall():
    record = measured(manifest(version=[sys.executable, "--version"]))
    assert record["status"] == "ok", record["message"]
    assert Path("depths.txt").read_text().startswith("b 0\nc 1\nd 2\nx 92233")
    assert all(own < wall for own, wall in zip(record["seconds"]["run"], record["seconds"]["wall"], strict=True))
    assert record["provenance"]["libraries"]["mine"].startswith("Python 3.")
    hoarding = measured(manifest("hoard = b'x' * 2**26\n" + SEARCH))
    assert record["peak_bytes"] < 2**26 < hoarding["peak_bytes"] < 2**27


@pytest.mark.parametrize(
    ("edit", "keys", "status", "cause"),
    [
        (("+ 1", "+ 2"), {}, "invalid", "vertex c"),
        (("answer.write_text", "len"), {}, "unvalidated", "it wrote no answer to {answer}"),
        (("", ""), {"answer": "none"}, "unvalidated", "it writes no answer"),
        (("start = ", "sys.exit('no licence'); start = "), {}, "failed", "ended with exit status 1: no licence"),
        (("search took", "finished in"), {}, "failed", "it printed no time"),
        (("- start:", "- start + 500:"), {}, "failed", "it reports 500 s for a run that took"),
        (("", ""), {"workloads": {"bfs": ["./absent"]}}, "unavailable", "not found: ./absent"),
        (("", ""), {"version": ["${NO_SUCH_HOME}/a"]}, "unavailable", "set NO_SUCH_HOME"),
        (("", ""), {"workloads": {"bfs": WORDS[:3]}}, "skipped", "the last vertex is isolated"),
        (("", ""), {"reads": "metis"}, "skipped", "METIS files are undirected"),
    ],
)
def test_whatever_goes_wrong_with_a_program_is_its_status(edit, keys, status, cause):
    record = measured(manifest(SEARCH.replace(*edit), **keys))
    assert (record["status"], cause in record["message"]) == (status, True), record["message"]
    assert bool(record["seconds"]["run"]) == (status == "unvalidated")
    assert bool(record["output"]) == (status not in ("unavailable", "skipped"))


def test_the_code_changes_with_any_file_that_a_manifest_names():
    def code(*arguments, **keys):
        file_syntax.cache_clear()
        return registry([manifest(*arguments, **keys)]).systems["mine"].code_digest()

    assert code() == code(SEARCH + "# A comment") != code(SEARCH + "EDITED = True")
    write("my code; $(x)/library.so", "1")
    before = code(depends="library.so")
    write("my code; $(x)/library.so", "2")
    assert code(depends="library.so") != before


@pytest.mark.skipif(not shutil.which("gcc"), reason="there is no C compiler")
@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_the_c_example_is_right_under_mpi(ranks):
    shutil.copytree(BUNDLED / "examples/mpi", "mpi")
    options = ["--system", "mpi/bfs.yaml", "--ranks", ranks, "--repeats", 1, "--set", "sources=1", "--json"]
    record = json.loads(edgemark("run", "bfs", "rmat:scale=6", *options).stdout)
    assert (record["status"], record["ranks"], record["provenance"]["libraries"]) == (
        "ok",
        ranks,
        {"mpi-bfs": "bfs 1.0"},
    )
    assert record["counters"].get("bytes_sent") == (0 if ranks == 1 else None) and not record["shares"]
    assert run._summary(record, "edges")["sent"] == ("" if ranks == 1 else "not measured")


def test_a_plug_in_is_found_through_an_entry_point(monkeypatch):
    shutil.copy(BUNDLED / "examples/study/my_plugin.py", "installed_plugin.py")
    write("mine-1.dist-info/METADATA", "Metadata-Version: 2.1 / Name: mine / Version: 1")
    write("mine-1.dist-info/entry_points.txt", "[edgemark.plugins] / mine = installed_plugin")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=":")
    assert "by my-numpy (1×1): ok" in command("edgemark", "run", "degree", "grid:side=4", "--repeats", 1).stdout
