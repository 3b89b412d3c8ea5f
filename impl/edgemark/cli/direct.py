"""`python -m edgemark.cli.direct SUITE`: the workflow's steps one after another, for a machine without Snakemake."""

import sys
from pathlib import Path

from edgemark.common.errors import InputError
from edgemark.harness.dag.collect import collect
from edgemark.harness.dag.study import Study, as_job, page_of
from edgemark.report.publish import publish


def run_directly(suite: str) -> bool:
    """Return whether our engines were without fault. After an interruption, it goes on where it was."""
    study = Study({"suite": suite})
    study.begin()
    for note in study.missing_data:
        label, downloaded = Path(note).stem, str(Path(note).with_suffix(".downloaded"))
        if public := study.datasets[label].public:
            study.download(label, downloaded)
        study.build_store(label, [downloaded] if public else [], note)
    while due := study.due():
        for path in due:
            study.measure(path)
    collect(study)
    sound = publish(study.folder, page_of(study.suite))
    study.end_sitting()
    study.end()
    return sound


if __name__ == "__main__":
    with as_job():
        if len(sys.argv) != 2:
            raise InputError("give one suite, by name or as a file")
        sound = run_directly(sys.argv[1])
    sys.exit(0 if sound else 1)
