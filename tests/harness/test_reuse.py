import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from edgemark.bundle.archive import write_bundle
from edgemark.common.errors import InputError
from edgemark.common.files import PACKAGE
from edgemark.data.download import Network
from edgemark.harness.dag.collect import collect
from edgemark.harness.dag.study import Study
from edgemark.harness.runner.measure import blank_record
from edgemark.records.record import write_record
from support import write

# It prints the key after each edit of a copy of the package, and takes the edit back.
KEYS = """
import sys
from edgemark.common import digests, syntax
from edgemark.common.files import PACKAGE
from edgemark.data.datasets import resolve
from edgemark.data.download import Network
from edgemark.harness.suites import spec
from edgemark.systems.libraries.scipy import SciPy
from edgemark.workloads.builtin import WORKLOADS

dataset = resolve("grid:side=3")
run, store = spec.RunSpec(WORKLOADS["wcc"], SciPy, dataset, {}, {}), dataset.store(Network(offline=True))
for name, addition in zip(sys.argv[1::2], sys.argv[2::2]):
    text = (PACKAGE / name).read_text()
    (PACKAGE / name).write_text(addition + text)
    for cached in syntax.file_syntax, spec._referee_digest, SciPy.code_digest:
        cached.cache_clear()
    print(run.key(store))
    (PACKAGE / name).write_text(text)
"""


@pytest.mark.slow
def test_a_key_follows_the_syntax_of_all_code_that_can_change_the_record(monkeypatch):
    shutil.copytree(PACKAGE, "copy/impl/edgemark", ignore=shutil.ignore_patterns("__pycache__"))
    for name in "datasets", "workflow":
        Path("copy", name).symlink_to(PACKAGE.parents[1] / name)
    monkeypatch.setenv("PYTHONPATH", str(Path("copy/impl").resolve()))
    counting = [f"harness/runner/{name}.py" for name in ("launch", "measure", "clock", "timing", "worker")]
    counting += ["systems/libraries/scipy.py", "workloads/wcc.py"]
    idle = ["report/page.py", "systems/libraries/igraph.py", "workloads/bfs.py", "engines/pregel/engine.py"]
    harmless = [("systems/libraries/scipy.py", '# A comment\n\n"""And a docstring."""\n')]
    harmless += [("harness/runner/launch.py", "# A comment\n"), *((name, "X = 1\n") for name in idle)]
    edits = [("__init__.py", ""), *harmless, *((name, "X = 1\n") for name in counting)]
    keys = subprocess.check_output([sys.executable, "-c", KEYS, *(word for edit in edits for word in edit)]).split()
    assert set(keys[: 1 + len(harmless)]) == {keys[0]}
    assert len(set(keys)) == 1 + len(counting)


def test_the_latest_record_is_reused_whatever_its_dataset_was_called():
    def study(name):
        experiment = f"{{workloads: wcc, datasets: {name}, systems: scipy}}"
        write("s.yaml", f"datasets: {{{name}: 'grid:side=3'}} / experiments: [{experiment}]")
        found = Study({"suite": "s.yaml"})
        return found, found.suite.specs[0], found.suite.datasets[name].store(Network(offline=True))

    for name, stamp in ("zed", "20260101T000000.0000"), ("abe", "20260102T000000.0000"):
        earlier, spec, store = study(name)
        earlier.stamp, earlier.fresh = stamp, True
        write_record(earlier.file(spec), blank_record(spec, store, stamp, "failed", f"on {name}"))
    present = study("may")[0]
    (run,) = present.runs()
    assert (run.record["dataset"]["name"], run.record["message"]) == ("may", "on abe")
    collect(present)
    write("report/s.html", "")
    assert "may" in write_bundle(present.suite, Path("s.zip"), with_data=False)["datasets"]


def test_a_file_that_changes_during_a_study_is_not_measured_as_the_old_one():
    write("g.txt", "1 2")
    write("s.yaml", "experiments: [{workloads: wcc, datasets: g.txt, systems: scipy}]")
    study = Study({"suite": "s.yaml"})
    study.suite.datasets["g.txt"].store(study.network)
    (due,) = study.due()
    write("g.txt", "1 2 / 2 3")
    with pytest.raises(InputError, match="has changed since"):
        study.measure(due)
    assert not due.exists()
