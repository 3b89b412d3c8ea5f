from pathlib import Path

from edgemark.common.startup import collect_seldom

collect_seldom()

from edgemark.common.errors import clear_errors
from edgemark.common.progress import say
from edgemark.harness.dag import jobs
from edgemark.harness.dag.allocations import ASSIGNED, MEASURED, Allocations
from edgemark.harness.dag.executor import follow_jobs
from edgemark.harness.dag.study import NOTES, RUNS, STAMP, Study, as_job, page_of

with clear_errors():
    study = Study(config, workflow.configfiles, workflow.remote_exec)

if study.cluster:
    allocations = Allocations(study, study.cluster)
    follow_jobs()

# A job has the machine to itself. On a cluster, its resources say so.
ALL_CORES = 1 if study.cluster else workflow.cores
# By its number, the files that a round has to make. Snakemake may ask again after they are made.
ROUNDS = {}


wildcard_constraints:
    stamp=STAMP,
    dataset=r"[A-Za-z0-9-]+",
    spec=r"[A-Za-z0-9-]+",
    problem=r"[A-Za-z0-9-]+",
    number=r"\d+",


onstart:
    with clear_errors():
        study.begin()


onsuccess:
    with clear_errors():
        study.end()


def asked_of_cluster(rule):
    """A rule's resources, each as the function that Snakemake wants."""

    def one(key):
        return lambda wildcards, attempt: allocations.resources(rule, dict(wildcards.items()), attempt)[key]

    if not study.cluster:  # A function would slow every dry run, and only a cluster's jobs are tried again.
        return {"attempt": 1}
    keys = study.cluster.resources(jobs.FOR_NOTE)
    return {key: one(key) for key in keys} | {"attempt": lambda wildcards, attempt: attempt}


def download_if_public(wildcards):
    return rules.download.output if study.datasets[wildcards.dataset].public else []


def missing_data(wildcards):
    """Every target asks this first. Snakemake says what is forced only after it has read the rules."""
    forced = workflow.dag_settings
    study.force({"store", "measure"} if forced.forceall else set(map(str, forced.forcerun)))
    return study.missing_data


def records_of_round(wildcards):
    return ROUNDS[int(wildcards.number)]


def wait_for(step, **wildcards):
    """Unless it is forced, Snakemake passes over a checkpoint whose later files, such as the page, are all there."""
    workflow.dag.forcefiles.update(step.rule.expand_output({"stamp": study.stamp, **wildcards})[0])
    step.get(stamp=study.stamp, **wildcards)


def records(wildcards):
    """Which records can be reused is known only once the data is there, and each round only after the last."""
    if missing_data(wildcards):
        wait_for(checkpoints.gather)
    for number in ROUNDS:
        wait_for(checkpoints.round, number=number)
    with as_job():
        due = study.due()
    if due:
        ROUNDS[len(ROUNDS)] = allocations.notes(due, len(ROUNDS)) if study.cluster else due
        wait_for(checkpoints.round, number=len(ROUNDS) - 1)
    return study.record_files()


def list_inputs(input, log):
    Path(log[0]).write_text("".join(f"{file}\n" for file in input))


def run_allocation(wildcards, attempt, log):
    with as_job(log[0]):
        allocations.run(dict(wildcards.items()), attempt)


def collect_results(log):
    from edgemark.harness.dag.collect import collect

    with as_job(log[0]):
        collect(study)
        say(f"collected {len(study.record_files()):,} records in {study.folder}")


def draw_report(page, log):
    from edgemark.report.publish import publish

    with as_job(log[0]):
        publish(study.folder, Path(page))
        study.end_sitting()
