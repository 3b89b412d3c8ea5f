"""Studies whose records a test supplies, and what the report saved of them."""

import csv
from pathlib import Path

from edgemark.harness.dag.study import Study
from edgemark.harness.record import write_record
from edgemark.harness.runner.measure import blank_record


def study_of(record_of):
    """The suite in s.yaml, with record_of(spec, store) as each record."""
    study = Study({"suite": "s.yaml"})
    stores = {name: dataset.store(study.network) for name, dataset in study.suite.datasets.items()}
    for spec, path in zip(study.suite.specs, study.record_files(), strict=True):
        write_record(path, record_of(spec, stores[spec.dataset.name]))
    return study


def made_up_study(fill):
    """fill(spec, record) gives a blank, valid record its figures, so that all on the page is known."""

    def record_of(spec, store):
        fill(spec, record := blank_record(spec, store, "20260101T000000.0000", "ok"))
        return record

    return study_of(record_of)


def rows(name):
    with Path("results/s", f"{name}.csv").open() as file:
        return list(csv.DictReader(file))
