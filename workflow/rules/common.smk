from edgemark.common.errors import clear_errors
from edgemark.harness.study import NOTES, RUNS, Study

with clear_errors():
    study = Study(config)


wildcard_constraints:
    stamp=r"[0-9T]+\.[0-9a-f]+",
    dataset=r"[A-Za-z0-9-]+",
    cell=r"[A-Za-z0-9-]+",


onstart:
    with clear_errors():
        study.begin()


onsuccess:
    with clear_errors():
        study.end()


def download_if_public(wildcards):
    return rules.download.output if study.is_public(wildcards.dataset) else []


def records(wildcards):
    """Which records can be reused is known only once the data is there."""
    if study.missing_data:
        checkpoints.gather.get(stamp=study.stamp)
    return list(study.record_files.values())
