from pathlib import Path

import pytest
from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED
from edgemark.harness.dag import jobs
from edgemark.harness.dag.plan import Plan
from edgemark.harness.dag.study import Study
from edgemark.harness.sites.slurm import LOGS, ending, load_site
from edgemark.harness.suites.suite import load_suite
from report.studies import published
from support import command, edgemark, write

SITE = "site: {cores: 32, memory: 64, nodes: 100, gpus: 4, account: lab, partition: big, %s}"


def asked(experiment, site=""):
    cluster = load_site(write("site.yaml", SITE % site))
    suite = write("s.yaml", f"experiments: [{{workloads: pagerank, systems: pregel, {experiment}}}]")
    (spec,) = load_suite(str(suite), cluster).specs
    return spec, jobs.for_run(spec, cluster)


def test_a_job_follows_from_its_ranks_threads_and_data():
    _, small = asked("datasets: rmat:scale=10, threads: 1")
    assert (small["nodes"], small["tasks"], small["mpi"], small["gres"]) == (1, 1, None, None)
    assert (small["slurm_account"], small["slurm_partition"]) == ("lab", "big") and "--exclusive" in small[
        "slurm_extra"
    ]
    spec, wide = asked("datasets: rmat:scale=26, ranks: 64, threads: 4")
    assert (wide["nodes"], wide["tasks"], wide["cpus_per_task"], wide["mpi"]) == (8, 64, 4, "srun")
    assert wide["mem_mb"] > small["mem_mb"] and wide["runtime"] > small["runtime"]
    assert {"--ntasks-per-node=8", "--cpu-bind=cores"} <= set(spec.site.launcher(spec.placement()))
    assert asked("datasets: rmat:scale=30, ranks: 32, threads: 1")[1]["nodes"] > 4
    assert asked("datasets: rmat:scale=10, ranks: 8, threads: 1, device: cuda")[1]["gres"] == "gpu:4"
    spec, spread = asked("datasets: rmat:scale=10, ranks: 8", "ranks_per_node: 2")
    assert (spread["nodes"], spec.threads) == (4, 16)
    _, stated = asked("datasets: rmat:scale=10, timeout: 36000, memory: 40")
    assert stated["runtime"] > 600 and stated["mem_mb"] > 40 * 1024


def test_a_fault_in_the_site_file_has_its_line():
    with pytest.raises(InputError, match="line 3: unknown key 'partiton'; did you mean 'partition'"):
        load_site(write("site.yaml", "site: /   account: a /   partiton: b"))


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***", "timeout"),
        ("error: Detected 1 oom-kill event(s) in StepId=7.batch", "out-of-memory"),
        ("error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01T00:00:00 ***", "failed"),
        ("error: *** JOB 7 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO NODE FAILURE, SEE SLURMCTLD LOG", None),
    ],
)
def test_an_ended_job_is_a_status_unless_its_node_was_lost(said, status):
    assert ending("measure", "spec", 2)[0] == "skipped"
    write(LOGS / "rule_measure/spec/7.log", said)
    assert ending("measure", "spec", 1) is None
    assert (ending("measure", "spec", 2) or [None])[0] == status


def test_what_cannot_fit_is_skipped_with_the_reason_and_its_data_is_never_made():
    experiments = ["{workloads: wcc, datasets: rmat:scale=30, systems: scipy, memory: 1}"]
    experiments += ["{workloads: wcc, datasets: rmat:scale=8, systems: pregel, ranks: 100000}"]
    write("s.yaml", f"experiments: [{', '.join(experiments)}]")
    study = Study({"suite": "s.yaml"})
    assert study.missing_data == [] and study.record_files() == []
    published(study)
    causes = Path("results/s/tables/failures.csv").read_text()
    assert "GiB of memory, and this machine has" in causes and "100000 ranks of 1 threads are more than" in causes


def test_datasets_fill_the_disk_smallest_first():
    write("s.yaml", "experiments: [{workloads: wcc, datasets: [rmat:scale=17, rmat:scale=16], systems: scipy}]")
    plan = Plan(load_suite("s.yaml"))
    vars(plan)["free_disk"] = plan.disk["rmat:scale=17"]
    assert [spec.dataset.name for spec in plan.specs] == ["rmat:scale=16"]
    assert "of disk" in next(iter(plan.left_out.values()))[1]


def test_the_paper_suite_is_planned_offline_and_nothing_is_written():
    here = edgemark("plan", "paper").stdout
    assert all(word in here for word in ("rmat:scale=28", "1024×", "Memory a rank", "core-hours", "no: it needs about"))
    large = write("site.yaml", "site: {cores: 128, memory: 512, nodes: 1024, gpus: 4}")
    assert "limit of" not in edgemark("plan", "paper", "--site", large).stdout
    command("snakemake", "--snakefile", BUNDLED / "Snakefile", "-n", "report", "--config", "suite=paper")
    assert not Path("datasets").exists() and not Path("results").exists()


def test_doctor_catches_a_launcher_that_starts_separate_jobs(monkeypatch):
    from edgemark.cli import doctor
    from edgemark.harness.sites import site

    assert doctor._mpi_fault(site.here()) == ""
    write("mpiexec", '#!/bin/sh / shift 2 / "$@" & "$@" / wait').chmod(0o755)
    monkeypatch.setattr(site, "mpiexec", lambda: "./mpiexec")
    assert "separate one-rank jobs" in doctor._mpi_fault(site.here())
