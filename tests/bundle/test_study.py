import json
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from edgemark.bundle.archive import open_bundle
from edgemark.bundle.review import outside_code
from edgemark.bundle.sources import gather
from edgemark.common.errors import InputError
from edgemark.harness.suites.suite import load_suite
from forks import forked
from support import BIN, edgemark, write

# Times are not tested, so only a deliberate delay may count as a regression.
LENIENT = "--tolerance", 10**9


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new))


@pytest.mark.slow
def test_an_author_runs_and_bundles_a_study_and_a_reviewer_confirms_it(monkeypatch):
    forked("edgemark", "init", "my study")
    assert "there already" in forked("edgemark", "init", "my study", status=2).stderr
    monkeypatch.chdir("my study")
    edit("study.yaml", "rounds: [1, 6]", "rounds: 1")
    edit("study.yaml", "repeats: 3", "repeats: 1")
    edit("study.yaml", "sources: 2", "sources: 1")
    forked("edgemark", "report", "study.yaml")
    page = Path("report/study.html").read_text()
    assert "Every run gave a valid answer (7 in all)" in page and "self-reported <small>wall" in page
    assert "My search needs less memory" in page
    forked("edgemark", "bundle", "study.yaml", "--output", "../study.zip")
    whole = Path("results/study/study.json").read_text()
    edit("results/study/study.json", '"price": null', '"price": 1')
    assert "not as they were written" in edgemark("bundle", "study.yaml", status=2).stderr
    assert "not the set that was written" in edgemark("compare", "results/study", "results/study").stderr
    Path("results/study/study.json").write_text(whole)

    edit("my_bfs.py", "depths[vertex] + 1", "depths[vertex] + 1 + (vertices < 100)")
    edit("my_bfs.py", "start = perf_counter()", "start = perf_counter(); __import__('time').sleep(1)")
    assert (
        "by my-bfs (1×1) have changed since the report" in forked("edgemark", "bundle", "study.yaml", status=2).stderr
    )
    assert forked("edgemark", "report", "study.yaml").stderr.count("/7]") == 2
    table = forked("edgemark", "compare", "results/study/previous", "results/study", status=1).stdout
    assert table.endswith("Regressions: 1 in status, 1 in time.\n") and "ok → invalid" in table

    monkeypatch.chdir("..")
    with zipfile.ZipFile("study.zip") as archive:
        assert not any(str(Path.cwd()).encode() in archive.read(name) for name in archive.namelist())
        assert "numba==" in archive.read("requirements.txt").decode()
        assert "not included" in archive.read("ARTIFACT.md").decode()
    refused = subprocess.run([BIN / "edgemark", "reproduce", "study.zip"], input="n\n", capture_output=True, text=True)
    assert refused.returncode == 1 and not Path("study-reproduced/results").exists()
    assert all(told in refused.stdout for told in ("the dataset mine", "python3 my_bfs.py", "my_plugin.py", "Run it?"))
    said = forked("edgemark", "reproduce", "study.zip", "--yes", *LENIENT).stdout
    assert "4 of 7 runs were made on both sides" in said and "Answer: 4 equal" in said
    assert Path("study-reproduced/comparison.html").exists()


def test_files_from_anywhere_move_into_the_bundle_and_still_make_the_suite(monkeypatch):
    home = Path.cwd()
    write("data/g.txt", "1 2")
    write("data/labels.txt", "1 a")
    write("tools/helper.py", "NAME = 'mine'")
    write("tools/plugin.py", "import helper")
    write("tools/run.sh", "#!/bin/sh")
    write("work/m.yaml", f"reads: metis / workloads: {{wcc: [sh, '{home}/tools/run.sh']}}")
    write("parts/part.yaml", "experiments: [{workloads: wcc, datasets: ../data/g.txt, systems: m}]")
    named = f"datasets: {{g: {{from: '{home}/data/g.txt', labels: ../data/labels.txt}}}}"
    top = "include: ../parts/*.yaml / plugins: [m.yaml, ../tools/plugin.py]"
    write("work/s.yaml", f"{top} / {named} / experiments: [{{workloads: bfs, datasets: g, systems: scipy}}]")
    monkeypatch.chdir("work")
    suite = load_suite("s.yaml")
    sources = gather(suite, with_data=True)
    for place, content in (sources.code | sources.data).items():
        text = content if isinstance(content, str) else content.read_text()
        assert str(home) not in text
        write(home / "moved" / place, text)
    for folder in "data", "tools", "parts":
        shutil.rmtree(home / folder)
    moved = load_suite(str(home / "moved/s.yaml"))
    assert list(map(str, moved.specs)) == list(map(str, suite.specs))
    assert "run.sh" in [file.name for file in moved.systems["m"].files()]


def test_a_bundle_has_no_password_of_a_url():
    url = "https://ann:secret@example.org/g.txt?dl=1"
    write("s.yaml", f"datasets: {{g: '{url}'}} / experiments: [{{workloads: wcc, datasets: [g, '{url}']}}]")
    (text,) = gather(load_suite("s.yaml"), with_data=False).code.values()
    assert "secret" not in text and text.count("https://example.org/g.txt?dl=1") == 2


def test_a_bundle_has_a_builds_sources_without_what_it_made_and_a_review_builds_nothing():
    write("src/tool.c", "#!/bin/sh")
    write("m.yaml", "reads: metis / build: [[cp, src/tool.c, tool], [chmod, +x, tool]] / environment: {A: b c}")
    write("m.yaml", Path("m.yaml").read_text() + "workloads: {wcc: [./tool]}")
    write("s.yaml", "plugins: m.yaml / experiments: [{workloads: wcc, datasets: grid:side=3, systems: m}]")
    told = list(outside_code({"suite": "s.yaml"}, Path()))
    assert told[0] == "m.yaml builds: cp src/tool.c tool" and "m.yaml sets: A='b c'" in told
    assert not Path("tool").exists()
    suite = load_suite("s.yaml")
    assert not suite.systems["m"].missing() and Path("tool").exists()
    assert set(map(str, gather(suite, with_data=False).code)) == {"s.yaml", "m.yaml", "src/tool.c"}


def test_an_archive_cannot_write_outside_its_folder_or_hide_compiled_code():
    index = {"format": 1, "suite": "study/s.yaml", "title": "", "datasets": {}, "packages": {}}
    with zipfile.ZipFile("b.zip", "w") as archive:
        for name in "bundle.json", "results/records.jsonl", "../escaped", "study/__pycache__/plugin.cpython-311.pyc":
            archive.writestr(name, json.dumps(index))
    open_bundle(Path("b.zip"), Path("inner"))
    assert not Path("escaped").exists() and not list(Path().rglob("*.pyc"))
    with pytest.raises(InputError, match="holds something else"):
        open_bundle(Path("b.zip"), Path())
    Path("b.zip").write_bytes(Path("b.zip").read_bytes()[:100])
    with pytest.raises(InputError, match="zip: it is damaged or cut short"):
        open_bundle(Path("b.zip"), Path("other"))
