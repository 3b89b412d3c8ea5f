import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from edgemark.cli.direct import run_directly
from edgemark.common.files import BUNDLED
from edgemark.records.result_set import ResultSet
from report.studies import skip_drawing
from support import edgemark, write

SUITE = """
repeats: 1
plugins: plug.py
experiments:
  - {workloads: sssp, datasets: grid:side=4, systems: scipy, set: {source: [3, 5]}}
  - {workloads: degree, datasets: grid:side=4}
targets:
  - {measure: value, quantity: peak_bytes, workloads: sssp, datasets: grid:side=4, must: 1, goal: 2}
"""
# An import of any of these fails.
ALONE = """
import sys
layers = "harness systems workloads data engines graph parallel".split()
sys.modules.update(dict.fromkeys(["mpi4py", "numba", *(f"edgemark.{layer}" for layer in layers)]))
from edgemark.cli.main import main
main()
"""


def tables(folder):
    return {file.name: file.read_text() for file in [*Path(folder).rglob("*.csv"), *Path(folder).rglob("*.tex")]}


@pytest.mark.slow
def test_a_copied_folder_gives_the_same_page_alone_and_its_records_do_with_their_suite(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    write("s.yaml", SUITE)
    shutil.copy(BUNDLED / "examples/study/my_plugin.py", "plug.py")
    assert run_directly("s.yaml")
    for folder, names in ("elsewhere/copy", ["records.jsonl", "study.json"]), ("kept", ["records.jsonl"]):
        for name in names:
            write(f"{folder}/{name}", Path("results/s", name).read_text())
    assert str(Path.cwd()) not in Path("results/s/study.json").read_text()
    for record in ResultSet.read(Path("results/s")).records:
        assert 1e8 < record["provenance"]["bandwidth"] < 1e14
    subprocess.run([sys.executable, "-c", ALONE, "redraw", "copy"], cwd="elsewhere", check=True)
    assert Path("elsewhere/copy/report.html").read_text() == Path("report/s.html").read_text()
    assert "edgemark redraw SUITE kept" in edgemark("redraw", "kept", status=2).stderr
    shutil.rmtree("results/runs")
    skip_drawing(monkeypatch)
    edgemark("redraw", "s.yaml", "kept")
    assert tables("results/s") == tables("elsewhere/copy") == tables("kept")
    assert "source=5" in tables("kept")["targets.csv"]
    assert ResultSet.read(Path("kept")).study.name == "s"

    write("s.yaml", SUITE.replace("[3, 5]", "3"))
    edgemark("redraw", "s.yaml", "kept")
    assert "source=5" in tables("kept")["sssp-comparison.csv"]
    write("s.yaml", SUITE.replace("sssp", "bfs").replace("degree", "wcc"))
    assert "has no run that s.yaml asks for" in edgemark("redraw", "s.yaml", "kept", status=2).stderr


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("records.jsonl", lambda text: text.partition("\n")[2], "are not as they were written"),
        ("records.jsonl", lambda text: "\n{" + text, "records.jsonl, line 2: this is not JSON"),
        ("study.json", lambda text: text[:99], "study.json, line 1: this is not JSON"),
        ("study.json", lambda text: "", "are not as they were written"),
        ("study.json", lambda text: json.dumps(json.loads(text) | {"problems": 1}), "are not as they were written"),
        ("study.json", lambda text: '{"format": 2}', "newer edgemark"),
    ],
)
def test_a_damaged_result_set_is_refused(name, change, cause):
    file = Path(shutil.copytree(BUNDLED / "results/reference/real", "copy"), name)
    file.write_text(change(file.read_text()))
    assert cause in edgemark("redraw", "copy", status=2).stderr
