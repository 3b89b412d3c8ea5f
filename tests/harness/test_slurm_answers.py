"""Settings and mishaps that the local cluster cannot have, on output in the form that Slurm prints."""

import asyncio
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from edgemark.common.files import write_json
from edgemark.harness.dag import executor, jobs
from edgemark.harness.dag.allocations import MEASURED, Allocations
from edgemark.harness.dag.executor import PATIENCE, Follower, endings
from edgemark.harness.dag.study import Study
from edgemark.harness.runner.measure import blank_record
from edgemark.harness.sites.slurm import load_site
from edgemark.records.record import read_record
from support import write

NODE = (
    "NodeName=n{} Arch=x86_64 CoresPerSocket=32  CPUAlloc=0 CPUTot=128 AvailableFeatures={} Gres={} OS=Linux 5 #1 SMP"
    " RealMemory=256000 Sockets=2 Boards=1 {} State=IDLE ThreadsPerCore=2 Partitions=all,gpu  CfgTRES=cpu=128,mem=250G"
)
NODES = [
    NODE.format(1, "rome,ib", "gpu:a100:2(S:0),gpu:v100:1(S:1)", "CoreSpecCount=2 MemSpecLimit=6000"),
    NODE.format(2, "milan,ib", "gpu:a100:4(S:0-1)", "CPUSpecList=0-7,64") + " Reason=Sockets=1 failed",
    NODE.format(3, "milan", "(null)", ""),
]
PARTITIONS = [
    "PartitionName=all Default=YES MaxNodes=UNLIMITED MaxTime=1-12:00:00 MaxCPUsPerNode=UNLIMITED",
    "PartitionName=gpu Default=NO MaxNodes=2 MaxTime=UNLIMITED MaxCPUsPerNode=96 MaxMemPerCPU=2000",
]


@pytest.fixture
def answers(monkeypatch):
    """answers(NAME=SCRIPT) puts those commands first on the path."""
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)
    return lambda **scripts: [
        write(f"bin/{name}", f"#!/bin/sh / {text}").chmod(0o755) for name, text in scripts.items()
    ]


@pytest.mark.parametrize(
    ("site", "size"),
    [
        ("", (59, 250000, 3, 3, 2160)),
        ("constraint: rome", (62, 250000, 1, 3, 2160)),
        ("constraint: milan&ib|intel, gres: 'gpu:a100'", (59, 256000, 1, 4, 2160)),
        ("partition: gpu, gres: 'gpu:v100'", (48, 96000, 2, 1, float("inf"))),
    ],
)
def test_a_job_can_have_the_physical_cores_and_the_memory_that_the_site_leaves(answers, site, size):
    for kind, lines in ("node", NODES), ("partition", PARTITIONS), ("config", ["ClusterName  = big"]):
        write(kind, "\n".join(lines))
    answers(scontrol='for last; do :; done; cat "$last"')
    found = load_site(write("site.yaml", f"site: {{{site}}}"))
    assert (found.cores, found.memory >> 20, found.nodes, found.gpus, found.longest_minutes) == size


def followed(checks=1):
    """What becomes of job 7 within so many checks."""
    reports, follower = [], Follower()
    snakemake = SimpleNamespace(report_job_error=lambda job, **_: reports.append(job))
    aux = {"slurm_logfile": Path("7.log")}
    job = SimpleNamespace(external_jobid="7", aux=aux, job=SimpleNamespace(output=["made"], attempt=1))

    async def follow():
        active = [job]
        for _ in range(checks):
            active = [job async for job in follower.still_active(snakemake, active)]
        return active

    if asyncio.run(follow()):
        return "waits"
    assert reports == [job]
    return next((ending.status for ending in endings(Path("made"), 2)), "runs again")


@pytest.mark.parametrize(
    ("squeue", "sacct", "log", "outcome"),
    [
        ("7|NODE_FAIL|NodeDown", "", "", "runs again"),
        ("7|PREEMPTED|None", "", "", "runs again"),
        ("", "7|PREEMPTED", "", "runs again"),
        ("", "", "", "runs again"),
        ("7|FAILED|NonZeroExitCode", "", "edgemark: error: the disk of results is full", "runs again"),
        ("", "7|CANCELLED by 1000", "", "failed"),
        ("", "7|TIMEOUT", "", "timeout"),
        ("7|OUT_OF_MEMORY|OutOfMemory", "", "", "out-of-memory"),
        ("7|FAILED|NonZeroExitCode", "", "error: Detected 1 oom-kill event(s) in StepId=7.batch", "out-of-memory"),
        ("7|SUSPENDED|None", "", "", "waits"),
    ],
)
def test_slurm_is_asked_how_a_job_ended(answers, squeue, sacct, log, outcome):
    answers(squeue=f"echo '{squeue}'", sacct=f"echo '{sacct}'" if sacct else "exit 1")
    write("7.log", log)
    assert followed() == outcome


@pytest.mark.parametrize(
    ("reason", "outcome"),
    [
        ("QOSMaxWallDurationPerJobLimit", "skipped"),
        ("AssocMaxGRESPerNode", "skipped"),
        ("QOSMaxNodePerUserLimit", "waits"),
        ("ReqNodeNotAvail, Reserved for maintenance", "waits"),
    ],
)
def test_a_reason_to_wait_is_shown_once_and_a_final_one_ends_the_job(answers, capsys, reason, outcome):
    answers(squeue=f"echo '7|PENDING|{reason}'", scancel='echo "$@" > cancelled')
    assert followed(PATIENCE) == outcome and Path("cancelled").exists() == (outcome == "skipped")
    assert capsys.readouterr().err.count(f"Slurm's reason is {reason}") == 1


def test_a_controller_that_does_not_answer_ends_no_job(answers):
    answers(squeue="exit 1")
    assert followed() == "waits"


@pytest.fixture
def job(monkeypatch):
    """job(attempt) runs the job of a close contest on 1 and 2 nodes, and gives its nodes and the systems launched."""
    site = write("site.yaml", "site: {cores: 1, memory: 64, nodes: 2}")
    experiment = "{workloads: wcc, datasets: grid:side=3, systems: [scipy, pregel], ranks: 2, rounds: [1, 2]}"
    write("s.yaml", f"experiments: [{experiment}]")
    launched, given = [], ({"suite": "s.yaml", "site": {}}, [site])

    def measure(spec, store, sitting):
        launched.append(spec.system.name)
        return blank_record(spec, store, sitting, "ok") | {"seconds": {"first": 1, "prepare": 0, "run": [1]}}

    monkeypatch.setattr("edgemark.harness.dag.study.measure", measure)
    monkeypatch.setattr("edgemark.harness.dag.study.read_bandwidth", lambda: 1)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    login = Study(*given)
    login.suite.specs[0].dataset.store(login.network)
    (label,) = (assigning := Allocations(login, login.cluster)).problems
    wildcards = {"stamp": login.stamp, "problem": label, "number": "0"}
    assigning.assign(label, (note := Path(MEASURED.format(**wildcards))).with_suffix(".assigned"))

    def run(attempt):
        nodes, study = assigning.resources("allocation", wildcards, attempt)["nodes"], Study(*given, in_job=True)
        launched.clear()
        Allocations(study, study.cluster).run(wildcards, attempt)
        return nodes, launched

    run.login, run.note = login, note
    return run


def test_one_job_makes_all_rounds_of_a_problem_in_turn(job):
    assert job(1) == (2, ["scipy", "pregel"] * 2) and job.login.due() == []


def test_a_job_stops_before_a_launch_that_its_time_might_cut_short(job, monkeypatch):
    clock = iter([0, 0, 2 * jobs.BASE_SECONDS])
    monkeypatch.setattr("edgemark.harness.dag.allocations.monotonic", lambda: next(clock))
    assert job(1) == (2, ["scipy", "pregel"]) and len(job.login.due()) == 2


def test_after_a_refusal_the_first_launch_is_tried_alone_and_only_then_blamed(job):
    assert job(2) == (1, ["scipy"])
    (wide,) = job.login.due()
    assert job(3) == (1, []) and read_record(wide)["status"] == "skipped"


def test_a_job_that_lost_its_node_leaves_no_record_of_that(job):
    write_json(executor._note(job.note, 1), None)
    assert job(2) == (2, ["scipy", "pregel"] * 2)
