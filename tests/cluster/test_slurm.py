import json
import os
import shlex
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
from edgemark.records.record import read_records
from edgemark.systems.registry import SYSTEMS
from support import BIN, write

HERE = Path(__file__).parent
pytestmark = pytest.mark.skipif(
    os.geteuid() or not shutil.which("slurmd", path=f"{os.environ['PATH']}:/usr/sbin"), reason="it needs root and Slurm"
)
# This cluster has no accounting database, and its jobs take seconds.
DAG = shlex.join(map(str, [
    BIN / "snakemake", "--snakefile", BUNDLED / "Snakefile", "--profile", BUNDLED / "workflow/profiles/slurm",
    "--configfile", "site.yaml", "--slurm-status-command", "squeue", "--slurm-no-account",
    "--slurm-init-seconds-before-status-checks", 1, "--seconds-between-status-checks", 1, "--cores", "all", "report",
]))  # fmt: skip


def on_the_login_node(*commands):
    script = " && ".join(commands)
    done = subprocess.run([HERE / "slurm.sh", "sh", "-c", script], capture_output=True, text=True, timeout=1200)
    logs = [log.read_text() for log in Path(".snakemake").glob("slurm_logs/**/*.log")]
    assert done.returncode == 0, done.stdout + done.stderr[-5000:] + "".join(logs)
    return done


def test_the_smoke_suite_runs_on_two_hosts_with_the_answers_of_one():
    write("site.yaml", "site: {ranks_per_node: 1}")
    on_the_login_node(
        f"{BIN}/edgemark doctor --site site.yaml",
        f"{DAG} --config suite=smoke",
        "squeue --states=all --noheader '--format=%k %h' > jobs",
        "ip -json -statistics link show port2 > traffic",
        f"{DAG} --config suite=smoke 2> again",
    )
    records, specs = read_records(Path("results/smoke/records.jsonl")), load_suite("smoke").specs
    assert [record["message"] for record in records] == [""] * len(specs)
    assert f"Every run gave a valid answer ({len(specs)} in all)" in Path("report/smoke.html").read_text()
    timed = [line.split()[-1] for line in Path("jobs").read_text().splitlines() if line.startswith("rule_measure")]
    assert timed == ["NO"] * len(specs), "each run is one job, which shares its nodes with none"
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


def test_jobs_that_slurm_ends_are_marked_and_mpiexec_reaches_both_hosts():
    shutil.copy(HERE / "victims.py", ".")
    write("site.yaml", "site: {ranks_per_node: 1, launcher: mpiexec}")
    experiments = [
        "{workloads: wcc, datasets: rmat:scale=17, systems: pregel, ranks: 2, threads: 1}",
        "{workloads: wcc, datasets: rmat:scale=17, systems: [overstays, overeats], ranks: 2, memory: 0.3}",
    ]
    write("s.yaml", f"plugins: victims.py / repeats: 1 / experiments: [{', '.join(experiments)}]")
    on_the_login_node(
        f"{DAG} --config suite=s.yaml", "squeue --states=all --noheader --Format=Comment:11,NumNodes > jobs"
    )
    records = read_records(Path("results/s/records.jsonl"))
    assert [record["status"] for record in records] == ["ok", "timeout", "out-of-memory"], records
    assert records[0]["nodes"] == 2 and "rule_store_2" in Path("jobs").read_text().split()
    assert all("Slurm ended" in record["message"] for record in records[1:])
    assert "Slurm ended the job at its time limit" in Path("report/s.html").read_text()
