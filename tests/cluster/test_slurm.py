import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from edgemark.analysis.compare.changes import agree
from edgemark.common.files import BUNDLED
from edgemark.data.download import Network
from edgemark.harness.runner.measure import measure
from edgemark.harness.suites.suite import load_suite
from edgemark.parallel.mpi.segments import is_abandoned, named_segments
from edgemark.records.record import read_records
from edgemark.systems.registry import SYSTEMS
from support import BIN, FAULTY_SYSTEMS, examples, write

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(
    os.geteuid() or not shutil.which("slurmd", path=f"{os.environ['PATH']}:/usr/sbin"), reason="it needs root and Slurm"
)
# Jobs take seconds here.
HASTE = "--seconds-between-status-checks 1"


def manual(suite):
    """The commands at the top of the page, as typed in a clone."""
    for name in "Snakefile", "workflow", "profiles":
        Path(name).symlink_to(BUNDLED / name)
    lines = examples("docs/clusters.md", "")[0].replace("paper", suite).splitlines()
    return [f"{BIN}/{line.partition('#')[0]}" for line in lines]


def jobs(rule):
    """The fields that were saved of each job of a rule."""
    return [line.split()[1:] for line in Path("jobs").read_text().splitlines() if line.startswith(f"rule_{rule}")]


def on_the_login_node(*commands):
    script, older = " && ".join(commands), named_segments()
    done = subprocess.run([HERE / "slurm.sh", "sh", "-c", script], capture_output=True, text=True, timeout=1500)
    logs = [log.read_text() for log in Path(".snakemake").glob("slurm_logs/**/*.log")]
    assert done.returncode == 0, done.stdout + done.stderr[-5000:] + "".join(logs)
    assert not list(filter(is_abandoned, named_segments() - older))
    return done


def test_the_smoke_suite_runs_on_two_hosts_with_the_answers_of_one():
    # The nodes have the same real cores, so bound ranks would take turns on the first.
    write("site.yaml", "site: {ranks_per_node: 1, binding: none}")
    doctor, plan, dag = manual("smoke")
    printed = on_the_login_node(
        doctor,
        plan,
        f"{dag} {HASTE}",
        "squeue --states=all --noheader '--format=%k %h' > jobs",
        "ip -json -statistics link show port2 > traffic",
        f"{BIN}/edgemark report smoke --site site.yaml 2> again",
    ).stdout
    assert "2 × (2 cores, 6.84 GiB)" in printed, "hardware threads, and what the site keeps, are not ours"
    records, specs = read_records(Path("results/smoke/records.jsonl")), load_suite("smoke").specs
    assert [record["message"] for record in records] == [""] * len(specs)
    assert f"Every run gave a valid answer ({len(specs)} in all)" in Path("report/smoke.html").read_text()
    assert jobs("allocation") == [["NO"]] * len({spec.problem for spec in specs}), "one job each, alone on its nodes"
    assert "submitted" not in Path("again").read_text()

    spread = [(spec, record) for spec, record in zip(specs, records, strict=True) if record["nodes"] == 2]
    ours = {name for name, system in SYSTEMS.items() if system.ours and system.distributed}
    assert {spec.system.name for spec, _ in spread} == ours
    traffic = json.loads(Path("traffic").read_text())[0]["stats64"]
    sent = sum(record["counters"]["bytes_sent"] for spec, record in spread if spec.ranks == 2)
    assert traffic["rx"]["bytes"] + traffic["tx"]["bytes"] > sent > 10**6
    for spec, record in spread:
        alone = measure(replace(spec, repeats=1), spec.dataset.store(Network.configured()), "one host")
        assert alone["nodes"] == 1 and agree(alone["answer"], record["answer"]), spec
        assert alone["counters"]["bytes_sent"] == record["counters"]["bytes_sent"], spec


def test_ranks_on_two_hosts_validate_an_answer():
    """The plug-in lowers the threshold, and takes away the validation in one process."""
    write(
        "lower.py",
        "from edgemark.harness.runner import judging / from edgemark.workloads.share import SplitWorkload / "
        "judging.BY_RANKS_FROM, SplitWorkload.validate = 0, None",
    )
    write("site.yaml", "site: {ranks_per_node: 1, binding: none}")
    runs = "{workloads: wcc, datasets: 'grid:side=300', systems: [pregel, forger], ranks: 2, threads: 1, rounds: 1}"
    write("s.yaml", f"plugins: [lower.py, {FAULTY_SYSTEMS}] / repeats: 1 / experiments: [{runs}]")
    on_the_login_node(f"{manual('s.yaml')[-1]} {HASTE}")
    right, forged = read_records(Path("results/s/records.jsonl"))
    assert (right["status"], right["nodes"], right["metrics"]["components"]) == ("ok", 2, 1)
    assert forged["message"] == "vertices 0 and 45000 are connected but differ in label"


@pytest.mark.slowest
def test_a_study_outlasts_a_killed_node_jobs_that_slurm_ends_and_one_that_cannot_start(monkeypatch):
    shutil.copy(HERE / "victims.py", ".")
    write("bin/bashrc", 'module() { export LOADED="$2"; }')
    monkeypatch.setenv("BASH_ENV", str(Path("bin/bashrc").resolve()))
    site = "ranks_per_node: 1, launcher: mpiexec, nodes: 3, constraint: quiet, modules: [mpi/4], scratch: /run/local"
    write("site.yaml", f"site: {{{site}}}")
    experiments = [
        "{workloads: wcc, datasets: rmat:scale=17, systems: [pregel, loses-its-node], ranks: 2, threads: 1, rounds: 2}",
        "{workloads: wcc, datasets: rmat:scale=17, systems: [overeats, overstays], ranks: 2, rounds: 1}",
        "{workloads: bfs, datasets: rmat:scale=17, systems: pregel, ranks: 3, rounds: 1}",
    ]
    write("s.yaml", f"plugins: victims.py / repeats: 1 / memory: 0.6 / experiments: [{', '.join(experiments)}]")
    saving = "squeue --states=all --noheader '--format=%k %D %T' > jobs"
    said = on_the_login_node(f"{manual('s.yaml')[-1]} {HASTE}", saving).stderr
    records = read_records(Path("results/s/records.jsonl"))
    assert [record["status"] for record in records] == ["ok", "ok", "out-of-memory", "timeout", "ok", "ok", "skipped"]
    assert records[0]["nodes"] == 2 and jobs("store") == [["2", "COMPLETED"]]
    assert all(len(cores) == 1 for record in records[:2] for cores in record["provenance"]["binding"])
    assert ["2", "NODE_FAIL"] in jobs("allocation")
    folder, module = Path("seen").read_text().split()
    assert (Path(folder).parent, module) == (Path("/run/local"), "mpi/4")
    assert all("Slurm ended" in record["message"] for record in records[2:4])
    assert "Slurm's reason is Partition" in said and "will not start its job (Partition" in records[-1]["message"]
    assert "Slurm ended the job at its time limit" in Path("report/s.html").read_text()
