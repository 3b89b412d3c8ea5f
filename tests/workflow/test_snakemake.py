"""Snakemake's own options mean what its users expect."""

import csv
import json
import os
import re
import shutil
import signal
import site
import sys
import zipfile
from contextlib import chdir
from pathlib import Path

import pytest
from edgemark.common.files import BUNDLED
from forks import fork, forked
from support import FAULTY_SYSTEMS, command, write

DAG = ["--snakefile", BUNDLED / "Snakefile", "--config", "suite=s.yaml", "--cores", "all"]
PAGE = Path("report/s.html")
# Imported with the suite, it breaks the drawing of the page.
BREAKS_THE_PAGE = """
import os, signal, edgemark.report.publish as page
page.publish = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL) if os.environ["BLOW"] == "kill" else 1/0
"""
# It answers what Snakemake asks, and makes a virtual environment that sees the present one's packages.
CONDA = f"""#!{sys.executable}
import json, pathlib, sys, venv
if sys.argv[1] == "env":
    given = dict(zip(sys.argv, sys.argv[1:]))
    print(given["--file"], file=open("built", "a"))
    venv.create(given["--prefix"], symlinks=True)
    (packages,) = pathlib.Path(given["--prefix"]).glob("lib/*/site-packages")
    packages.joinpath("outer.pth").write_text("import site; site.addsitedir({site.getsitepackages()[0]!r})")
facts = dict(conda_prefix="conda", platform="linux-64", get=dict(channel_priority="strict"))
print("conda 26.1.0" if sys.argv[1] == "--version" else json.dumps(facts))
"""


def suite(top="plugins: faulty.py"):
    shutil.copy(FAULTY_SYSTEMS, "faulty.py")
    experiment = "{workloads: wcc, datasets: grid:side=5, systems: trusty}"
    write("s.yaml", f"repeats: 1 / rounds: 1 / experiments: [{experiment}] / {top}")


def snakemake(*arguments):
    return forked("snakemake", *DAG, *arguments).stdout


def records():
    return {path: path.read_bytes() for path in sorted(Path("results/runs").iterdir())}


def planned(*arguments):
    """How many jobs of each rule a dry run lists."""
    return {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", snakemake("-n", *arguments), re.M)}


def summary():
    rows = csv.DictReader(snakemake("--summary").splitlines(), delimiter="\t")
    return {row["output_file"]: row for row in rows}


@pytest.fixture(scope="module")
def finished_once(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("finished")):
        suite()
        snakemake()
    return folder


@pytest.fixture
def finished(finished_once):
    """The folder after a bare `snakemake`."""
    shutil.copytree(finished_once, ".", dirs_exist_ok=True)


def test_the_lint_passes_and_a_dry_run_makes_nothing():
    suite()
    snakemake("--lint")
    assert planned()["store"] == 1 and not any(map(os.path.exists, ["results", "datasets", "logs"]))


def test_a_bare_call_builds_the_report_which_the_other_options_then_describe(finished):
    (record,) = records()
    assert planned() == {}
    assert {log.parent.name for log in Path("logs").glob("*/*") if log.read_text()} == {
        *("store", "gather", "measure", "round", "collect", "report")
    }
    rows = summary()
    assert {str(PAGE), "results/s/records.jsonl", "results/s/study.json", str(record)} <= rows.keys()
    assert all((row["status"], row["plan"]) == ("ok", "no update") for row in rows.values())
    assert all(Path(row["log-file(s)"]).exists() for row in rows.values())

    dot = snakemake("--dag")
    rules = dict(re.findall(r'(\d+)\[label = "(\w+)', dot))
    arrows = {(rules[tail], rules[head]) for tail, head in re.findall(r"(\d+) -> (\d+)", dot)}
    assert arrows == {("measure", "collect"), ("collect", "report"), ("collect", "all"), ("report", "all")}

    snakemake("--report", "all.zip")
    with zipfile.ZipFile("all.zip") as archive:
        assert PAGE.read_bytes() in map(archive.read, archive.namelist())

    with Path("faulty.py").open("a") as plugin:
        plugin.write("EDITED = True\n")
    assert planned() == {"measure": 1, "round": 1, "collect": 1, "report": 1, "all": 1, "total": 5}


def test_what_is_forced_is_made_again_and_no_record_is_overwritten(finished):
    first, (store,) = records(), Path("datasets/stores").glob("*/header.json")
    built = store.stat().st_mtime_ns
    assert planned("--forcerun", "report") == {"report": 1, "all": 1, "total": 2}
    assert planned("--forcerun", "measure")["measure"] == 1

    snakemake("runs", "--forcerun", *first)
    second = records()
    assert len(second) == 2 and first.items() < second.items()
    assert summary()[str(PAGE)]["plan"] == "update pending"

    snakemake("collect", "--forceall")
    third = records()
    assert len(third) == 3 and second.items() < third.items() and store.stat().st_mtime_ns > built
    (newest,) = third.keys() - second.keys()
    assert json.loads(Path("results/s/records.jsonl").read_text())["sitting"] == json.loads(third[newest])["sitting"]


def test_the_last_good_page_survives_a_failure_and_a_kill(finished, monkeypatch):
    good, figures = PAGE.read_bytes(), sorted(Path("results/s").glob("*/*.pdf"))
    write("breaks.py", BREAKS_THE_PAGE)
    suite(top="plugins: [faulty.py, breaks.py] / title: Renamed")
    for blow, status in ("raise", 1), ("kill", -signal.SIGKILL):
        monkeypatch.setenv("BLOW", blow)
        assert fork("snakemake", *DAG).returncode == status and PAGE.read_bytes() == good
        assert figures and all(map(Path.exists, figures))
        assert blow == "kill" or "ZeroDivisionError" in Path("logs/report/s.log").read_text()
    write("breaks.py", "")
    snakemake()
    assert "Renamed" in PAGE.read_text()


@pytest.mark.slow
def test_with_conda_the_runs_are_made_in_its_environment_which_is_built_once(monkeypatch):
    write("bin/conda", CONDA).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
    write("where.py", "import sys / print(sys.prefix, sys.argv[0], file=open('prefixes', 'a'))")
    suite(top="plugins: [faulty.py, where.py]")
    command("snakemake", *DAG, "runs", "--sdm", "conda")
    assert "Nothing to be done" in command("snakemake", *DAG, "runs", "-n", "--sdm", "conda").stdout
    assert Path("built").read_text() == f"{BUNDLED / 'environment.yml'}\n"
    (prefix,), lines = Path(".snakemake/conda").resolve().iterdir(), Path("prefixes").read_text().splitlines()
    assert all(line.startswith(f"{prefix} ") for line in lines) and any("worker" in line for line in lines)
