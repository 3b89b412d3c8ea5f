import json
import shutil
from pathlib import Path

import pytest
from edgemark.cli.direct import run_directly
from edgemark.cli.redraw import redraw
from edgemark.common.errors import InputError
from support import write

SUITE = """
repeats: 1
experiments:
  - {workloads: sssp, datasets: grid:side=4, systems: scipy, set: {source: [3, 5]}}
targets:
  - {measure: value, quantity: peak_bytes, workloads: sssp, datasets: grid:side=4, must: 1, goal: 2}
"""


def test_the_records_alone_give_the_same_tables_and_those_of_another_suite_are_refused(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    write("s.yaml", SUITE)
    assert run_directly("s.yaml")
    Path("kept").mkdir()
    shutil.copy("results/s/records.jsonl", "kept")
    for line in Path("kept/records.jsonl").read_text().splitlines():
        assert 1e8 < json.loads(line)["provenance"]["bandwidth"] < 1e14
    shutil.rmtree("results/runs")
    redraw("s.yaml", Path("kept"))
    first, second = (
        {f.name: f.read_text() for f in Path(where, "tables").iterdir()} for where in ("results/s", "kept")
    )
    assert first == second
    assert "source=5" in second["targets.csv"]

    write("s.yaml", SUITE.replace("[3, 5]", "3"))
    redraw("s.yaml", Path("kept"))
    assert "source=5" in Path("kept/tables/sssp-comparison.csv").read_text()
    write("s.yaml", SUITE.replace("sssp", "bfs"))
    with pytest.raises(InputError, match=r"has no run that s\.yaml asks for"):
        redraw("s.yaml", Path("kept"))
