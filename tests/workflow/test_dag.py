import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from edgemark.common.files import BUNDLED
from forks import forked
from support import BIN, FAULTY_SYSTEMS, has_ended, wait_until, write

DAG = ["--snakefile", BUNDLED / "Snakefile", "--cores", "all", "--config", "suite=s.yaml"]


def suite(systems, datasets="grid:side=5", top=""):
    shutil.copy(FAULTY_SYSTEMS, "faulty.py")
    experiment = f"{{workloads: wcc, datasets: [{datasets}], systems: [{systems}]}}"
    write("s.yaml", f"plugins: [faulty.py] / repeats: 2 / experiments: [{experiment}] / {top}")


def invoke(*config, status=0, target="report"):
    """The records that this invocation made, and what it said."""
    before = set(Path("results/runs").glob("*.json"))
    done = forked("snakemake", target, *DAG, *config, status=status)
    made = sorted(set(Path("results/runs").glob("*.json")) - before, key=lambda path: path.stat().st_mtime_ns)
    return [json.loads(path.read_text()) for path in made], done.stderr


def systems_run(*config, target="runs"):
    return [record["system"] for record in invoke(*config, target=target)[0]]


@pytest.mark.slow
def test_records_are_reused_until_something_they_depend_on_changes():
    write("g.txt", "1 2 / 2 3")
    suite("trusty, scipy", "g.txt")
    assert systems_run(target="report") == ["trusty", "scipy"]

    suite("trusty, scipy", "g.txt", top="title: Renamed / timeout: 500")
    shutil.rmtree("datasets")
    assert systems_run(target="report") == []
    assert "Renamed" in Path("report/s.html").read_text()

    with Path("faulty.py").open("a") as plugin:
        plugin.write("# edited\n")
    assert systems_run() == []
    with Path("faulty.py").open("a") as plugin:
        plugin.write("EDITED = True\n")
    assert systems_run(target="collect") == ["trusty"]
    next(Path("results/runs").glob("*scipy*")).write_text('{"format": 1, "sta')
    assert systems_run() == ["scipy"]
    write("g.txt", "1 2 / 1 3")
    assert systems_run() == ["trusty", "scipy"]


def test_launches_are_added_while_a_speed_up_is_open_and_then_reused():
    suite("trusty, twin", top="ours: [trusty, waits] / rounds: [1, 2]")
    records, said = invoke(target="collect")
    assert [(r["system"], r["round"]) for r in records] == [("trusty", 0), ("twin", 0), ("trusty", 1), ("twin", 1)]
    assert "waits has no run" in said
    assert len(Path("results/s/records.jsonl").read_text().splitlines()) == 4
    assert systems_run() == []


def test_a_fresh_suite_alternates_its_systems_and_reuses_no_finished_sitting():
    suite("trusty", top="fresh: true")
    first = invoke()[0]
    suite("trusty, scipy", top="fresh: true / rounds: 2")
    second = invoke(target="runs")[0]
    assert [(r["system"], r["round"]) for r in second] == [("trusty", 0), ("scipy", 0), ("trusty", 1), ("scipy", 1)]
    assert len({record["sitting"] for record in first + second}) == 2


def test_faults_are_marked_the_report_is_written_and_they_are_retried_on_request():
    suite("trusty, liar, crashes, absent", top="timeout: 500")
    records, said = invoke()
    assert [record["status"] for record in records] == ["ok", "invalid", "failed", "unavailable"]
    assert "is at fault: wcc on grid:side=5 by liar" in said and "OUR OWN ENGINE" not in said
    top, _, rest = Path("report/s.html").read_text().partition("<main>")
    assert "answered wrongly" in top
    assert all(record["message"] in rest for record in records)
    assert records[2]["message"] in next(Path("logs/measure").glob("*crashes*")).read_text()
    assert "liar" not in Path("results/s/tables/wcc-comparison.csv").read_text()

    suite("trusty, crashes", top="timeout: 500")
    assert systems_run() == []
    assert systems_run("retry=true") == ["crashes"]
    suite("trusty, crashes", top="timeout: 600")
    assert systems_run() == ["crashes"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.slow
def test_an_interrupted_sitting_leaves_no_process_and_is_finished_by_the_next(blow):
    suite("trusty, waits, scipy", top="fresh: true")
    with subprocess.Popen([BIN / "snakemake", *DAG], stderr=subprocess.PIPE, start_new_session=True) as dag:
        try:
            wait_until(lambda: Path("waiting").exists() and Path("waiting").read_text())
            assert "another DAG is running" in invoke(status=2)[1]
        finally:
            os.killpg(dag.pid, blow)
        assert b"Error" not in dag.communicate()[1]
    wait_until(lambda: has_ended(Path("waiting").read_text()))
    assert len(list(Path("results/runs").glob("*.json"))) == 1

    Path("go").touch()
    assert systems_run(target="collect") == ["waits", "scipy"]
    records = list(map(json.loads, Path("results/s/records.jsonl").read_text().splitlines()))
    assert [record["status"] for record in records] == ["ok"] * 3
    assert len({record["sitting"] for record in records}) == 1


def test_an_unreachable_dataset_is_left_out_and_tried_again():
    suite("scipy", "grid:side=5, karate")
    records, said = invoke()
    assert len(records) == 1
    assert len([line for line in said.splitlines() if "karate" in line]) == 1
    assert "This report lacks karate" in Path("report/s.html").read_text()

    edges = [(v, u) for v in range(1, 35) for u in range(1, v)][:78]
    header = "%%MatrixMarket matrix coordinate pattern symmetric / 34 34 78 / "
    write("karate/karate.mtx", header + " / ".join(f"{v} {u}" for v, u in edges))
    shutil.make_archive("mirror/karate", "gztar", base_dir="karate")
    assert [record["dataset"]["name"] for record in invoke("mirror=mirror")[0]] == ["karate"]
    assert "This report lacks" not in Path("report/s.html").read_text()


def test_a_malformed_file_fails_clearly_once_the_rest_is_reported():
    write("bad.txt", "1 2 / 3")
    suite("scipy", "grid:side=5, bad.txt")
    records, said = invoke(status=2)
    assert len(records) == 1
    assert "error: bad.txt, line 2" in said
    assert "bad.txt, line 2" in Path("report/s.html").read_text()


def test_a_misspelt_config_key_stops_everything_before_it_starts():
    suite("scipy")
    assert "did you mean 'offline'" in invoke("ofline=true", status=2)[1]
    assert not Path("results").exists()


def test_report_runs_a_suite_on_the_users_own_file():
    suite("scipy")
    write("my graph.csv", "a,b / b,a / c,d")
    forked("edgemark", "report", "s.yaml", "--graph", "my graph.csv", "--undirected")
    assert "my graph.csv,4,2,undirected" in Path("results/s-my-graph-csv/tables/datasets.csv").read_text()
    assert Path("report/s-my-graph-csv.html").exists()
