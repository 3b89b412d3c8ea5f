from pathlib import Path
from types import SimpleNamespace

import pytest
from edgemark.common.errors import InputError
from edgemark.common.files import BUNDLED
from edgemark.harness.dag import jobs
from edgemark.harness.dag.plan import Plan
from edgemark.harness.dag.study import Study
from edgemark.harness.sites.slurm import load_site
from edgemark.harness.suites.suite import load_suite
from edgemark.systems.libraries.pbgl import launcher_for
from forks import forked
from report.studies import published
from snakemake_executor_plugin_slurm.submit_string import get_submit_command
from snakemake_executor_plugin_slurm.utils import set_gres_string
from snakemake_executor_plugin_slurm.validation import validate_slurm_extra
from support import edgemark, write

SITE = "site: {cores: 32, memory: 64, nodes: 100, gpus: 4, account: lab, partition: big, %s}"


def asked(experiment, site=""):
    cluster = load_site(write("site.yaml", SITE % site))
    suite = write("s.yaml", f"experiments: [{{workloads: pagerank, systems: pregel, {experiment}}}]")
    (spec,) = load_suite(str(suite), cluster).specs
    return spec, cluster.resources(jobs.for_launches([spec], cluster))


def test_a_job_follows_from_its_ranks_threads_and_data():
    _, small = asked("datasets: rmat:scale=10, threads: 1")
    assert (small["nodes"], small["tasks"], small["mpi"], small["gres"]) == (1, 32, "srun", None)
    assert (small["slurm_account"], small["slurm_partition"]) == ("lab", "big") and "--exclusive" in small[
        "slurm_extra"
    ]
    spec, wide = asked("datasets: rmat:scale=26, ranks: 64, threads: 4")
    assert (wide["nodes"], wide["tasks"]) == (8, 8 * 32) and "--threads-per-core=1" in wide["slurm_extra"]
    assert wide["mem_mb"] > small["mem_mb"] and wide["runtime"] > small["runtime"]
    step = {"--ntasks-per-node=8", "--cpus-per-task=4", "--threads-per-core=1", "--cpu-bind=cores"}
    assert step <= set(spec.site.launcher(spec.placement()))
    assert asked("datasets: rmat:scale=30, ranks: 32, threads: 1")[1]["nodes"] > 4
    assert asked("datasets: rmat:scale=10, ranks: 8, threads: 1, device: cuda")[1]["gres"] == "gpu:4"
    spec, spread = asked("datasets: rmat:scale=10, ranks: 8", "ranks_per_node: 2")
    assert (spread["nodes"], spec.threads) == (4, 16)
    _, stated = asked("datasets: rmat:scale=10, timeout: 36000, memory: 40")
    assert stated["runtime"] > 600 and stated["mem_mb"] > 40 * 1024


def test_a_fault_in_the_site_file_has_its_line():
    with pytest.raises(InputError, match="line 3: unknown key 'partiton'; did you mean 'partition'"):
        load_site(write("site.yaml", "site: /   account: a /   partiton: b"))


def test_a_sites_keys_reach_sbatch_through_the_executor():
    def submitted(site):
        resources = asked("datasets: rmat:scale=10, ranks: 2, threads: 1, device: cuda", site)[1]
        given = {key: value for key, value in resources.items() if value is not None}
        job = SimpleNamespace(threads=1, resources=SimpleNamespace(get=given.get, **given))
        validate_slurm_extra(job)
        rest = dict.fromkeys(["run_uuid", "slurm_logfile", "comment_str", "account", "partition", "workdir"], "")
        return get_submit_command(job, rest) + set_gres_string(job)

    command = submitted("constraint: a&b, qos: long, gres: 'gpu:a100'")
    assert all(words in command for words in ("-C 'a&b'", "--qos=long", "--gres=gpu:a100:2"))
    assert "--gpus-per-node=v100-32:2" in submitted("gres: 'gpu:v100-32'")
    with pytest.raises(InputError, match="line 1: `sbatch` cannot set the quality of service"):
        submitted("sbatch: [--qos=long]")


def test_a_module_that_cannot_be_loaded_is_named(monkeypatch):
    monkeypatch.setenv("BASH_ENV", str(write("bashrc", 'module() { echo "no $2" >&2; false; }').resolve()))
    with pytest.raises(InputError, match="`modules` cannot be loaded: bash failed: no mpi; true"):
        load_site(write("site.yaml", SITE % "modules: ['mpi; true']")).load_modules()


def test_the_plan_holds_the_counters_of_hyperanf():
    def planned(bits, ranks):
        experiment = f"workloads: hyperanf, datasets: rmat:scale=20, ranks: {ranks}, set: {{bits: {bits}}}"
        (spec,) = load_suite(str(write("s.yaml", f"experiments: [{{{experiment}, systems: pregel}}]"))).specs
        return spec.needs().bytes_per_rank

    table = 2**20 * (2**10 - 2**4)
    assert planned(10, 1) - planned(4, 1) >= 2 * table
    assert planned(10, 8) - planned(4, 8) > 2 * table / 8 + table / 4, "those received do not fall with the ranks"


def test_the_parallel_bgl_starts_by_the_sites_launcher():
    assert launcher_for("/mpi/bin/mpicxx", ["srun", "--ntasks=4"]) == ["srun", "--ntasks=4"]
    assert launcher_for("/mpi/bin/mpicxx", ["/venv/bin/mpiexec", "-n", "4"]) == ["/mpi/bin/mpiexec", "-n", "4"]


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


@pytest.mark.slow
def test_the_paper_suite_is_planned_offline_and_nothing_is_written():
    here = edgemark("plan", "paper").stdout
    assert all(word in here for word in ("rmat:scale=28", "1024×", "Memory a rank", "core-hours", "no: it needs about"))
    large = write("site.yaml", "site: {cores: 128, memory: 512, nodes: 1024, gpus: 4}")
    assert "limit of" not in edgemark("plan", "paper", "--site", large).stdout
    forked("snakemake", "--snakefile", BUNDLED / "Snakefile", "-n", "report", "--config", "suite=paper")
    assert not Path("datasets").exists() and not Path("results").exists()


def test_doctor_catches_a_launcher_that_starts_separate_jobs(monkeypatch):
    from edgemark.cli import doctor
    from edgemark.harness.sites import site

    assert doctor._mpi_fault(site.here()) == ""
    write("mpiexec", '#!/bin/sh / shift 2 / "$@" & "$@" / wait').chmod(0o755)
    monkeypatch.setattr(site, "mpiexec", lambda: "./mpiexec")
    assert "separate one-rank jobs" in doctor._mpi_fault(site.here())
